"""Writes reports, and reads them back."""
import csv
import html
import re
import subprocess

from support.paths import BUILD

SYNTH = BUILD / "bin/census-synth"


def synthetic_site(census, runs):
    jobs = census.folder / "jobs.txt"
    subprocess.run([SYNTH, "--runs", str(runs), "--spool", census.spool, "--jobs", jobs],
                   check=True, capture_output=True)
    census.run("jobs", "import", "--timezone", "UTC", jobs)
    census.ingest("--trust-user")
    return census


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


class Report:
    def __init__(self, census, folder, *options):
        self.folder = folder
        self.page = folder / "index.html"
        self.done = census.run("report", "--out", folder, *options, env={"TZ": "UTC"})
        self.html = self.page.read_text()
        self.text = words(self.html.split("<body>")[1])
        self.figures = re.findall(r"<figure>(?:(?!</figure>).)*<svg.*?</figure>", self.html, re.S)

    def table(self, name):
        with open(self.folder / f"{name}.csv", newline="") as file:
            return list(csv.DictReader(file))

    def everything(self):
        """The text of all its files."""
        return "".join(path.read_text() for path in self.folder.iterdir())
