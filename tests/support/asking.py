"""Asks the queries, and compares their rows with what is expected."""
import json
from datetime import datetime, timezone

import pytest

UTC = {"TZ": "UTC"}


def epoch(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=timezone.utc).timestamp())


def ask(census, *arguments, env=UTC, **options):
    """The rows as dictionaries, and the notes."""
    done = census.run("query", *arguments, "--format", "json", env=env, **options)
    return json.loads(done.stdout), done.stderr


def answer(census, columns, *arguments, **options):
    """The rows as tuples of these columns, whose names are separated by spaces."""
    rows, _ = ask(census, *arguments, **options)
    return [tuple(row[name] for name in columns.split()) for row in rows]


def near(rows):
    return [pytest.approx(tuple(row), rel=1e-7, abs=1e-10) for row in rows]


def import_jobs(census, jobs):
    """Each job is its id, cluster, user, project, name, start, seconds, nodes and cores."""
    def stamp(seconds):
        return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")

    lines = ["JobID|Cluster|User|Account|Partition|JobName|Submit|Start|End|NNodes|NCPUS|State"]
    for job, cluster, user, project, name, started, seconds, nodes, cores in jobs:
        times = [stamp(started - 60), stamp(started), stamp(started + seconds)]
        fields = [job, cluster, user, project, "batch", name, *times, nodes, cores, "COMPLETED"]
        lines.append("|".join(map(str, fields)))
    path = census.folder / "jobs.txt"
    path.write_text("\n".join(lines) + "\n")
    census.run("jobs", "import", "--timezone", "UTC", path)
