"""The product's SQL on whichever SQLite is in use. `make check-rhel8` runs this on 3.26, with the
command `sqlite3` of that version too."""
import csv
import io
import json
import re
import shutil
import sqlite3
import subprocess

import pytest

from support.census import tool
from support.interface import corrected
from support.paths import ROOT

RELEASE = ROOT / "tests/fixtures/1.0"
ANSWERS = json.loads((RELEASE / "answers.json").read_text())
FOLDERS = "advice db ingest model queries reports site tune".split()
SQL_FILES = sorted(str(path.relative_to(ROOT)) for folder in FOLDERS
                   for path in (ROOT / folder).rglob("*.sql")
                   if path.parent.name not in ("migrations", "questions"))
# These read the temporary views and the functions of a query session, which sqlite3 lacks.
IN_SESSION = "queries/", "tune/"
# What the program provides for the others, and what stands in for it here.
STAND_INS = {"SELECT %s": "SELECT 1", "AND %s": "AND 1", "%s)": ")", "%d": "1",
             "is_covered(": "coalesce(", "FROM scope_job": "FROM job"}
NEEDS = {"site/forget/rows.sql": "site/forget/selection.sql"}


def shell(db, sql, *options):
    return subprocess.run(["sqlite3", "-init", "/dev/null", *options, db], input=sql, text=True,
                          capture_output=True)


def statements(text):
    pending = ""
    for line in text.splitlines(keepends=True):
        pending += "" if line.startswith("--") else line
        if sqlite3.complete_statement(pending):
            yield pending.strip()
            pending = ""
    assert not pending.strip(), "a statement lacks its semicolon"


def complaints(db, text, *options):
    """What SQLite says on compiling each statement. Temporary tables and views are really made."""
    parts = list(statements(text))
    made = [part for part in parts if part.startswith("CREATE TEMP")]
    views = re.findall(r"CREATE TEMP VIEW (?:IF NOT EXISTS )?(\w+)", text)
    compiled = [part for part in parts if part not in made] + [f"SELECT * FROM {v};" for v in views]
    return shell(db, "\n".join(made + [f"EXPLAIN {part}" for part in compiled]), *options).stderr


def unknown_functions(text):
    """Asks for each word before a bracket, as SQLite stops at a statement's first unknown table."""
    ours = re.findall(r'"(\w+)"', "".join(p.read_text() for p in (ROOT / "queries").glob("*.c")
                                          if "sqlite3_context" in p.read_text()))
    called = set(re.findall(r"(\w+)\(", re.sub(r"--.*|'[^']*'", "", text))) - set(ours)
    said = shell(":memory:", "".join(f"SELECT {name}(1);\n" for name in called)).stderr
    return set(re.findall(r"no such function: (\w+)", said)) - {"json_each", "pragma_table_info"}


@pytest.fixture
def release(tmp_path):
    return shutil.copytree(RELEASE, tmp_path / "release")


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    folder = shutil.copytree(RELEASE, tmp_path_factory.mktemp("migrated") / "release")
    tool("feedback", "--config", "mpicensus.conf", "--out", "drafts", cwd=folder)
    return folder


@pytest.mark.parametrize("name", SQL_FILES)
def test_every_statement_compiles(migrated, name):
    text = (ROOT / name).read_text()
    db = migrated / ("census.db.mail" if name.startswith("reports/mail/") else "census.db")
    if name.startswith(IN_SESSION):
        filled = re.sub(r"""('[^']*'|--.*)|%[!.\d]*[sdgw]""", lambda found: found[1] or "x",
                        re.sub(r"(AS \(?)%s([;)])", r"\1SELECT 1\2", text.replace("*%s", "*")))
        assert not re.search("syntax error|unrecognized token", complaints(db, filled))
        assert unknown_functions(text) == set()
    else:
        text = ((ROOT / NEEDS[name]).read_text() if name in NEEDS else "") + text
        for old, new in STAND_INS.items():
            text = text.replace(old, new)
        attach = (f"ATTACH '{migrated}/census.db' AS old; "
                  f"ATTACH '{migrated}/census.db.mail' AS history")
        assert complaints(db, text, "-cmd", attach) == ""


def test_those_checks_notice_a_fault(migrated):
    assert "syntax error" in complaints(migrated / "census.db", "SELECT 1 FROM nowhere NEWER THAN;")
    assert unknown_functions("SELECT newer(1), abs(1), file_name(1) FROM nowhere;") == {"newer"}


def cells(text, number=float):
    return [[number(float(word)) if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]\d+)?", word) else word
             for word in row] for row in csv.reader(io.StringIO(text))]


def test_plain_sqlite_reads_every_view_before_and_after_migrating(release):
    db = release / "census.db"
    for name in "runs", "calls", "sizes", "jobs", "counters":
        stored = (release / f"views/{name}.csv").read_text()
        read = shell(db, f"SELECT * FROM {name};", "-csv", "-header").stdout
        assert cells(read) == cells(stored, pytest.approx)
    names = tool("sql", "--db", db, "--format", "csv",
                 "SELECT name FROM sqlite_master WHERE type = 'view'").stdout.split()[1:]
    assert "runs" in names
    assert shell(db, "".join(f"SELECT * FROM {name};\n" for name in names)).stderr == ""


# That answer left out the waits, and so was no upper bound.
@pytest.mark.parametrize("command", sorted(set(ANSWERS) - {"savings --max-size 256"}))
def test_queries_answer_as_the_release_did_on_sqlite_3_40(migrated, command):
    rows = [corrected(row) for row in ANSWERS[command]]
    now = tool("query", *command.split(), "--db", migrated / "census.db", "--format", "csv",
               env={"TZ": "UTC"}).stdout
    width = rows[0].count(",") + 1
    assert [row[:width] for row in cells(now)] == cells("\n".join(rows), pytest.approx)


def test_an_older_sqlite_is_refused_at_the_start(release, tmp_path):
    """The library is the real one, made to give another version."""
    source = ('int sqlite3_libversion_number(void) { return 3025003; }\n'
              'const char *sqlite3_libversion(void) { return "3.25.3"; }\n')
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "older.so"],
                   input=source, text=True, check=True)
    done = tool("query", "apps", "--db", release / "census.db", code=1,
                env={"LD_PRELOAD": str(tmp_path / "older.so")})
    assert "needs SQLite 3.26 or later, and has loaded 3.25.3" in done.stderr


def test_an_older_sqlite_is_refused_by_the_compiler(tmp_path):
    (tmp_path / "sqlite3.h").write_text("#include_next <sqlite3.h>\n#undef SQLITE_VERSION_NUMBER\n"
                                        "#define SQLITE_VERSION_NUMBER 3025003\n")
    glib = subprocess.check_output(["pkg-config", "--cflags", "glib-2.0"], text=True).split()
    done = subprocess.run(["cc", "-fsyntax-only", f"-I{tmp_path}", "-I.", *glib, "db/open.c"],
                          cwd=ROOT, capture_output=True, text=True)
    assert done.returncode and "needs SQLite 3.26 or later" in done.stderr
