"""`make install` and `make uninstall`, staged under DESTDIR."""
import os
import re
import subprocess

import pytest

from support.census import tool
from support.paths import BUILD, ROOT

(SYSCONFDIR,) = re.findall(r'SYSCONFDIR "(.*)"', (BUILD / "gen/build_info.h").read_text())


def make(goal, stage, prefix="/opt/census"):
    return subprocess.run(["make", goal, f"BUILD={os.path.relpath(BUILD, ROOT)}",
                           f"PREFIX={prefix}", f"DESTDIR={stage}", f"SYSCONFDIR={SYSCONFDIR}"],
                          cwd=ROOT, capture_output=True, text=True)


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    done = make("install", stage)
    assert done.returncode == 0, done.stderr
    return stage / "opt/census"


def test_the_files_name_the_prefix_and_not_the_stage(tree):
    assert "ExecStart=/opt/census/bin/mpicensus ingest" in (
        tree / "lib/systemd/system/mpicensus-ingest.service").read_text()
    for path in *tree.glob("lib/systemd/*/*"), *tree.glob("share/mpicensus/**/*"):
        assert path.is_dir() or not re.search(f"/usr/local|{tree}", path.read_text())
    assert "bin/census-synth" not in files(tree)


def test_every_command_has_a_man_page_with_its_options(tree):
    for name in re.findall(r"(?m)^  (\w+(?: \w+)?)  ", tool("--help").stdout):
        page = (tree / f"share/man/man1/mpicensus-{name.replace(' ', '-')}.1").read_text()
        for option in re.findall(r"(?m)^  (--[\w-]+)", tool(*name.split(), "--help").stdout):
            assert option in page.replace("\\-", "-")
    assert "keep_backups" in (tree / "share/man/man5/mpicensus.conf.5").read_text()


@pytest.mark.parametrize("line, wanted", [
    ("doc", ["doctor"]),
    ("jobs ", ["import", "sync"]),
    ("jobs import --timez", ["--timezone"]),
    ("query --format ", ["csv", "json", "table"]),
    ("query mpi-", ["mpi-fraction"]),
    ("ingest --db ", []),
])
def test_completion(tree, line, wanted):
    script = """. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _mpicensus "$1"; echo "${COMPREPLY[@]}" """
    done = subprocess.run(["bash", "-c", script, "bash",
                           tree / "share/bash-completion/completions/mpicensus",
                           tree / "bin/mpicensus", *line.split(" ")],
                          capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (wanted, "")


def test_changed_configuration_outlives_an_upgrade_and_an_uninstall(tmp_path):
    assert make("install", tmp_path).returncode == 0
    changed = tmp_path / SYSCONFDIR.lstrip("/") / "mpicensus/rollout.conf"
    changed.write_text("percent = 5\n")
    assert make("install", tmp_path).returncode == 0
    assert make("uninstall", tmp_path).returncode == 0
    assert files(tmp_path) == {str(changed.relative_to(tmp_path))}
    assert changed.read_text() == "percent = 5\n"


def test_a_prefix_that_cannot_be_preloaded_is_refused(tmp_path):
    done = make("install", tmp_path, prefix="/opt/my census")
    assert done.returncode != 0 and "LD_PRELOAD" in done.stderr and not files(tmp_path)
