"""Job records for tests.

    import_jobs(census, job(17, user="user1", cores=4, seconds=3600))
"""
import csv
import io

from support.paths import ROOT
from support.records import STARTED

SAMPLES = ROOT / "tests/jobs/samples"


def job(job_id, started=STARTED, seconds=3600, **columns):
    """A row of the plain CSV. None is unknown, so `ended=None` makes a running job."""
    return {"job_id": job_id, "cluster": "alpha", "user": "user1", "project": None,
            "partition": None, "name": None, "state": None, "leader": None,
            "submitted": started - 60, "started": started, "ended": started + seconds,
            "seconds": seconds, "nodes": 1, "cores": 4} | columns


def import_text(census, text, *options, **how):
    return census.run("jobs", "import", "--timezone", "UTC", *options, "-", input=text, **how)


def import_jobs(census, *jobs, options=()):
    text = io.StringIO()
    writer = csv.DictWriter(text, jobs[0])
    writer.writeheader()
    writer.writerows(jobs)
    return import_text(census, text.getvalue(), *options)


def all_jobs(census):
    return census.rows("SELECT * FROM jobs ORDER BY cluster, job_id, submitted, started")
