"""A site that is set up by the commands of docs/deployment.md, on the private machine."""
import csv
import io
import re
import shutil
from pathlib import Path

from support.mpi import OPEN_MPI
from support.paths import BUILD, ROOT

SPOOL = Path("/var/shared/mpicensus/spool")
DATA = Path("/var/lib/mpicensus")


def guide_sections():
    """The shell commands under each heading."""
    parts = re.split(r"(?m)^## (.*)\n", (ROOT / "docs/deployment.md").read_text())
    return {heading: "".join(re.findall(r"(?s)```sh\n(.*?)```", text))
            for heading, text in zip(parts[1::2], parts[2::2])}


class Deployment:
    def __init__(self, slurm, smtp_url):
        self.slurm = slurm
        self.values = {"SPOOL": str(SPOOL), "RESTD": slurm.url, "SMTP": smtp_url,
                       "DOMAIN": "example.org"}
        shutil.copy(ROOT / "tests/site/systemctl", "/usr/local/bin")

    def follow(self, heading):
        """Runs the commands of the section whose heading starts so, and gives their output."""
        (script,) = [text for name, text in guide_sections().items() if name.startswith(heading)]
        assert script
        return self.slurm.run("bash", "-euo", "pipefail", "-c", script, cwd=BUILD,
                              env=self.values | OPEN_MPI).stdout

    def census(self, *arguments, user="mpicensus", **options):
        return self.slurm.run("mpicensus", *arguments, user=user, **options)

    def table(self, *arguments):
        return list(csv.DictReader(io.StringIO(self.census(*arguments, "--format", "csv").stdout)))

    def rows(self, sql):
        return [tuple(row.values()) for row in self.table("sql", sql)]

    def cron(self, task, **options):
        """Runs the task's line of the installed crontab, whether or not it is switched on."""
        ((user, command),) = re.findall(rf"(?m)^#?(?:[*/\d]+ +){{5}}(\w+) (.* {task})$",
                                        Path("/etc/cron.d/mpicensus").read_text())
        return self.slurm.run("sh", "-c", command, user=user, env={"PATH": "/usr/bin:/bin"},
                              **options)


def append(path, text):
    with open(path, "a") as file:
        file.write(text)
