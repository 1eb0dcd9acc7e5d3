"""The configuration file and the command line, as people write them."""
import re

import pytest

from support.census import tool
from support.paths import ROOT

CLEAN = "[site]\nname = Tromsø Centre\ndb = /data/census.db\n"


def value(path, key):
    return tool("config", key, "--config", path).stdout


@pytest.mark.parametrize("saved", [
    CLEAN.encode(),
    CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    CLEAN.replace("\n", "\r").encode(),
    CLEAN.encode("utf-16"),
    CLEAN.encode("cp1252"),
    CLEAN.encode().replace(b"Centre", b"Centre # caf\xe9"),
    '; ours\n\n [ SITE ]\n  Name: "Tromsø Centre" # long\n\tDB=/data/census.db ; x'.encode(),
    CLEAN.replace(" ", "\xa0").encode(),
], ids=["clean", "windows", "cr", "utf-16", "cp1252", "mixed", "loose", "no-break spaces"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    path = tmp_path / "site.conf"
    path.write_bytes(saved)
    assert value(path, "site.name") == "Tromsø Centre\n"
    assert value(path, "site.db") == "/data/census.db\n"


def test_paths_may_be_long_relative_and_repeated(tmp_path):
    path = tmp_path / "site.conf"
    long = "/" + "/".join(["folder"] * 100)
    path.write_text(f"[ingest]\nspool = near\nspool = {long}\n")
    assert value(path, "ingest.spool").split() == [f"{tmp_path}/near", long]


@pytest.mark.parametrize("text, message", [
    ("[site]\n\ntimzone = UTC", ":3: 'timzone' is not a key of [site]; did you mean 'timezone'?"),
    ("[sight]\ndb = x", ":2: 'db' is not a key of [sight]; did you mean it under [site]?"),
    ("db = x", ":1: 'db' is not a key of []; did you mean it under [site]?"),
    ("[site]\nformat = jsn", ":2: format: 'jsn' is not one of table|csv|json; did you mean 'json'"),
    ("[site]\neager_limit = big", ":2: eager_limit: 'big' is not a size, such as"),
    ("[site]\ntimezone = Mars/Base", ":2: timezone: 'Mars/Base' is not a time zone"),
    ("[site]\njust words", ":2: expected [section] or key = value"),
    ("[site]\nname = " + "x" * 5000, ":2: the line is longer than 4096 bytes"),
    ("[site]\0", " is not a text file"),
], ids=range(9))
def test_a_mistake_is_named_by_file_and_line(tmp_path, text, message):
    path = tmp_path / "site.conf"
    path.write_text(text)
    assert f"{path}{message}" in tool("config", "--config", path, code=1).stderr


def test_the_example_states_the_real_defaults(tmp_path):
    path = tmp_path / "site.conf"
    path.write_text(re.sub(r"(?m)^#(\w)", r"\1", tool("help", "settings").stdout))
    stated = tool("config", "--format", "csv", "--config", path.name, cwd=tmp_path).stdout
    defaults = tool("config", "--format", "csv").stdout
    assert ",set," in stated
    assert stated.replace(",set,", ",default,") == defaults.replace(",set,", ",default,")


def test_the_page_of_settings_is_current():
    page = tool("help", "settings", "--as", "markdown").stdout
    assert (ROOT / "docs/configuration.md").read_text() == page, "run `make docs`"


def test_every_command_has_help_with_examples():
    names = re.findall(r"(?m)^  (\w+(?: \w+)?)  ", tool("--help").stdout)
    assert {"ingest", "jobs import", "doctor"} <= set(names)
    for name in names:
        text = tool(*name.split(), "--help").stdout
        assert f"mpicensus {name}" in text.split("Examples:")[1]
    assert re.fullmatch(r"mpicensus \d+\.\d+\.\d+\n", tool("--version").stdout)


@pytest.mark.parametrize("words, message", [
    (["qeury"], "did you mean 'query'?"),
    (["jobs", "imprt"], "did you mean 'jobs import'?"),
    (["config", "--fromat", "csv"], "did you mean 'format'?"),
    (["config", "--format"], "--format needs a value"),
    (["config", "--format", "xml"], "--format: 'xml' is not one of"),
    (["config", "a", "b"], "does not expect 'b'"),
])
def test_wrong_usage_exits_with_2(words, message):
    done = tool(*words, code=2)
    assert message in done.stderr and not done.stdout
