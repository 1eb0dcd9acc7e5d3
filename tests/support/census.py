"""A spool and a database in a scratch folder, driven through the mpicensus command."""
import os
import sqlite3
import subprocess
from contextlib import closing

from support.paths import TOOL


def tool(*arguments, code=0, env=None, timeout=120, **options):
    """Runs mpicensus without the machine's configuration, and checks its exit code."""
    done = subprocess.run([str(word) for word in (TOOL, *arguments)], capture_output=True,
                          env=os.environ | {"MPICENSUS_CONFIG": os.devnull} | (env or {}),
                          text=True, errors="replace", timeout=timeout, **options)
    assert code is None or done.returncode == code, f"exit {done.returncode}: {done.stderr}"
    return done


class Census:
    def __init__(self, folder):
        self.folder = folder
        self.spool = folder / "spool"
        self.db = folder / "census.db"
        self.spool.mkdir(parents=True)

    def run(self, *arguments, **options):
        """Runs a command on this database."""
        return tool(*arguments, "--db", self.db, **options)

    def ingest(self, *arguments, **options):
        return self.run("ingest", "--once", "--settle", 0, "--spool", self.spool, *arguments,
                        **options)

    def rows(self, sql, *values):
        """Asks the database as any other SQLite client would."""
        with closing(sqlite3.connect(f"file:{self.db}?mode=ro", uri=True)) as db:
            return db.execute(sql, values).fetchall()

    def row(self, sql, *values):
        (row,) = self.rows(sql, *values)
        return row

    def value(self, sql, *values):
        (value,) = self.row(sql, *values)
        return value
