"""`mpicensus sql`."""
import json
import subprocess

import pytest

from support.paths import TOOL


def test_formats(site):
    sql = "SELECT 1 AS n, 0.5 AS x, 'a,b' AS t, NULL AS nothing_known"
    assert site.run("sql", "--format", "csv", sql).stdout == 'n,x,t,nothing_known\n1,0.5,"a,b",\n'
    assert json.loads(site.run("sql", "--format", "json", sql).stdout) == [
        {"n": 1, "x": 0.5, "t": "a,b", "nothing_known": None}]
    assert site.run("sql", "-", input=sql).stdout.split()[-4:] == ["1", "0.5", "a,b", "-"]


def test_no_rows_still_gives_the_header(site):
    sql = "SELECT app FROM runs WHERE 0"
    assert site.run("sql", "--format", "csv", sql).stdout == "app\n"
    assert json.loads(site.run("sql", "--format", "json", sql).stdout) == []


@pytest.mark.parametrize("sql", [
    "DELETE FROM run", "DELETE FROM runs", "UPDATE run SET ranks = 0 RETURNING id",
    "WITH x AS (SELECT 1) INSERT INTO name (text) SELECT * FROM x", "DROP VIEW runs",
    "CREATE TEMP TABLE t (a)", "ATTACH 'other.db' AS other", "VACUUM INTO 'copy.db'", "VACUUM",
    "PRAGMA user_version = 9", "PRAGMA journal_mode = DELETE", "PRAGMA wal_checkpoint", "ANALYZE",
    "BEGIN EXCLUSIVE", "SELECT load_extension('x')", "SELECT 1; DELETE FROM run"])
def test_nothing_can_be_written(site, tmp_path, sql):
    before = site.db.read_bytes()
    done = site.run("sql", sql, code=None, cwd=tmp_path)
    assert done.returncode in (1, 2) and not done.stdout
    assert site.db.read_bytes() == before and not list(tmp_path.iterdir())


@pytest.mark.parametrize("sql, last_line", [
    ("SELECT count(*) FROM pragma_table_info('calls')", "8"),
    ("-- a comment\nSELECT sum(value) FROM json_each('[1, 2]'); -- another", "3"),
    ("SELECT sum(column1) FROM (VALUES (9223372036854775807), (5), (-6))", "9223372036854775806"),
    ("SELECT sum(column1) FROM (VALUES (9223372036854775807), (9223372036854775807))",
     "1.84467440737096e+19"),
    ("SELECT sum(column1) OVER (ROWS 1 PRECEDING) FROM (VALUES (0.5), (2), (3))", "5"),
    ("SELECT sum(NULL) IS NULL", "1")])
def test_reading(site, sql, last_line):
    assert site.run("sql", "--format", "csv", sql).stdout.splitlines()[-1] == last_line


def test_rows_leave_as_they_come(site):
    endless = "WITH RECURSIVE n (i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    command = [TOOL, "sql", "--config", "/dev/null", "--db", site.db, "--format", "csv", endless]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert [process.stdout.readline() for _ in range(3)] == ["i\n", "1\n", "2\n"]
        process.stdout.close()


def test_an_error_names_its_cause(site):
    assert "no such column: ap" in site.run("sql", "SELECT ap FROM runs", code=1).stderr
