"""The build refuses what is older than the manual says, and names it."""
import os
import re
import subprocess

import pytest

from support.paths import ROOT

MANUAL = (ROOT / "docs/installing.md").read_text()
OLDEST = dict(re.findall(r"(?m)^\| (\w+) \| ([\d.]+) \|", MANUAL))
MODULES = {"GLib": "glib-2.0", "SQLite": "sqlite3", "jansson": "jansson", "zstd": "libzstd",
           "curl": "libcurl"}
MACROS = {"GCC": ("__GNUC__", "__GNUC_MINOR__"), "glibc": ("__GLIBC__", "__GLIBC_MINOR__")}


def pretend(folder, name, version):
    """Makes the build see this version, by a file for pkg-config or a header read first."""
    header = folder / "version.h"
    header.write_text("#include <features.h>\n")
    if name in MODULES:
        (folder / f"{MODULES[name]}.pc").write_text(f"Name: x\nDescription:\nVersion: {version}\n")
    else:
        header.write_text(header.read_text() + "".join(
            f"#undef {macro}\n#define {macro} {number}\n"
            for macro, number in zip(MACROS[name], version.split("."))))
    return subprocess.run(["make", "libraries", f"CPPFLAGS=-w -include {header}"], cwd=ROOT,
                          env=os.environ | {"PKG_CONFIG_PATH": str(folder)}, text=True,
                          capture_output=True)


@pytest.mark.parametrize("name", [*MODULES, *MACROS])
def test_the_oldest_version_passes_and_the_one_before_is_refused(tmp_path, name):
    assert pretend(tmp_path, name, OLDEST[name]).returncode == 0
    start, _, last = OLDEST[name].rpartition(".")
    refused = pretend(tmp_path, name, f"{start}.{int(last) - 1}")
    assert refused.returncode != 0
    assert re.search(f"{MODULES.get(name, name)} (>= )?{OLDEST[name]}", refused.stderr)


@pytest.mark.parametrize("recipe", ["spack_repo/mpicensus/packages/mpicensus/package.py", "*.eb"])
def test_the_recipes_name_this_version_and_every_library(recipe):
    (path,) = (ROOT / "packaging").glob(recipe)
    text = path.read_text().lower()
    (version,) = re.findall(r"(?m)^VERSION := (.*)", (ROOT / "Makefile").read_text())
    named = re.findall(r"""(?:version\("|version = '|mpicensus-)([\d.]+\d)""", text)
    assert set(named) == {version}
    (libraries,) = re.findall(r"(?m)^LIBRARIES := (.*)", (ROOT / "mk/tool.mk").read_text())
    names = [re.sub(r"^lib|[-.\d]+$", "", library) for library in libraries.split()]
    assert [name for name in names if not re.search(f"""["'](lib)?{name}\\b""", text)] == []
