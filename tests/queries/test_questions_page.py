"""The commands on the manual's page of questions work as they are written."""
import re
import shlex

import pytest

from support.census import tool
from support.paths import ROOT

COMMANDS = [shlex.split(text) for text in
            re.findall(r"`mpicensus ([^`]+)`", (ROOT / "docs/questions.md").read_text())]


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_command(site, command):
    if command[0] in ("query", "sql"):
        assert site.run(*command).stdout.strip()
        return
    words = command[:command.index("--")] if "--" in command else command
    text = tool(*words[:2 if words[0] in ("jobs", "tune") else 1], "--help").stdout
    assert [word for word in words if word.startswith("--") and f"  {word} " not in text] == []
