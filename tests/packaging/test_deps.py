"""`make deps` on systems with dnf or zypper. Scripts stand in for those two, and for rpm."""
import shutil
import subprocess

import pytest

from support.paths import ROOT

MANAGERS = pytest.mark.parametrize("manager", ["dnf", "zypper"])


def deps(folder, manager, *goals, installed="gcc", unknown="none"):
    """Gives how the script ended, and the packages that it installed."""
    scripts = {"id": "echo 0", "rpm": f'case $4 in {installed}) ;; *) exit 1 ;; esac',
               manager: f'case " $* " in *" {unknown} "*) exit 1 ;; esac; '
                        f'[ "$1 $2" = "install -y" ] && shift 2 && echo "$@" >>{folder}/log'}
    for name, text in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (folder / name).chmod(0o755)
    for name in "dirname", "sed":
        (folder / name).symlink_to(shutil.which(name))
    (folder / "log").touch()
    done = subprocess.run([ROOT / "scripts/install-packages", *goals], env={"PATH": folder},
                          capture_output=True, text=True)
    return done, (folder / "log").read_text().split()


@pytest.mark.parametrize("manager, sqlite", [("dnf", "sqlite-devel"), ("zypper", "sqlite3-devel")])
def test_it_installs_what_is_missing(tmp_path, manager, sqlite):
    done, packages = deps(tmp_path, manager, "rpm")
    assert (done.returncode, done.stderr) == (0, "")
    assert {sqlite, "rpm-build", "papi-devel"} <= set(packages) and "gcc" not in packages


@MANAGERS
def test_it_goes_on_without_an_optional_package(tmp_path, manager):
    done, packages = deps(tmp_path, manager, unknown="mpich-devel")
    assert (done.returncode, done.stderr) == (0, "Going on without mpich-devel.\n")
    assert "papi-devel" in packages


@pytest.mark.parametrize("manager, repository", [("dnf", "EPEL"), ("zypper", "Package Hub")])
def test_it_names_the_repositories_if_a_package_is_not_found(tmp_path, manager, repository):
    done, _ = deps(tmp_path, manager, unknown="glib2-devel")
    assert done.returncode == 1 and repository in done.stderr


@MANAGERS
def test_it_says_that_the_tests_need_debian(tmp_path, manager):
    done, packages = deps(tmp_path, manager, "check")
    assert (done.returncode, packages) == (1, []) and "needs Debian" in done.stderr
