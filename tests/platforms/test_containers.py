"""Jobs of an ordinary user in the real Apptainer and Charliecloud, with folders as images."""
import os
import pwd
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.census import Census
from support.collector import behaviour, output, program, read_records
from support.mpi import execute
from support.paths import BUILD, ROOT

TOOLS = Path(os.environ["CONTAINER_TOOLS"])
OLD_GLIBC = TOOLS / "x86_64-conda-linux-gnu/sysroot"
WAYS = {
    "prolog": 'eval "$("$PREFIX"/libexec/mpicensus/task-prolog)"',
    "login": '. "$PREFIX"/share/mpicensus/profile.sh',
    "module": 'export MODULEPATH=$PREFIX/share/mpicensus/modulefiles; '
              f'eval "$({TOOLS}/lmod/lmod/libexec/lmod sh load mpicensus)"',
}


class Site:
    """The nodes' half of mpicensus, Apptainer, and an ordinary user with folders as images."""

    def __init__(self, folder):
        self.folder = folder
        self.prefix = folder / "opt"
        self.user = pwd.getpwnam("daemon") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        subprocess.run(["packaging/install", "collector"], cwd=ROOT, check=True, env=os.environ | {
            "BUILD": str(BUILD), "PREFIX": str(self.prefix), "SYSCONFDIR": f"{self.prefix}/etc"})
        self.spool = Census(folder).spool
        self.spool.chmod(0o3733)
        self.site_file = self.prefix / "etc/mpicensus/collector.conf"
        self.site_file.write_text(f"spool = {self.spool}\n")
        for name in "work", "data":
            (folder / name).mkdir()
        (folder / "data/input").write_text("the user's input\n")
        os.chown(folder / "work", self.user.pw_uid, self.user.pw_gid)

    def image(self, name, *programs):
        """Holds the programs in /usr/bin, and the libraries that they need."""
        image = self.folder / "work" / name
        for folder in "dev", "etc", "usr/bin":
            (image / folder).mkdir(parents=True)
        for file in "etc/passwd", "etc/group":
            (image / file).touch()
        for path in map(shutil.which, programs):
            shutil.copy(path, image / "usr/bin")
            for library in (word for word in output("ldd", path).split() if word[0] == "/"):
                (image / library[1:]).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(library, image / library[1:])
        return image

    def configure(self, binds_us_in):
        """With the lines that the manual gives."""
        page = (ROOT / "docs/containers.md").read_text().splitlines(keepends=True)
        ours = "".join(line for line in page if line.startswith("bind path"))
        ours = ours.replace("/usr/", f"{self.prefix}/").replace("= /etc/", f"= {self.prefix}/etc/")
        (self.folder / "apptainer.conf").write_text(
            "mount home = no\nmount tmp = no\n"
            + ours.replace("/shared/mpicensus/spool", str(self.spool)) * binds_us_in)

    def job(self, script, way=None):
        switch = ["setpriv", f"--reuid={self.user.pw_uid}", f"--regid={self.user.pw_gid}",
                  "--clear-groups"] * (os.geteuid() == 0)
        work = self.folder / "work"
        return execute([*switch, "env", "-i", f"PATH={TOOLS}/bin:/usr/bin:/bin", f"HOME={work}",
                        f"PREFIX={self.prefix}", f"AP_SITE_FILE={self.site_file}",
                        f"APPTAINER_CONFIG_FILE={self.folder}/apptainer.conf",
                        "sh", "-c", f"{WAYS.get(way, ':')}; {script}"], cwd=work, code=None)

    def unharmed(self, script, way="prolog"):
        """Gives the output, which is as at a site without mpicensus."""
        done = self.job(script, way)
        configuration = (self.folder / "apptainer.conf").read_text()
        self.configure(False)
        bare = self.job(script)
        (self.folder / "apptainer.conf").write_text(configuration)
        assert bare.returncode == 0, bare.stderr
        assert behaviour(done) == behaviour(bare)
        return done.stdout


@pytest.fixture(scope="module")
def installed():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        site = Site(Path(folder))
        site.image("bare", "cat", "getconf", "printenv")
        site.configure(False)
        built = site.job("apptainer build --sandbox plain bare")
        assert built.returncode == 0, built.stderr
        shutil.copytree(OLD_GLIBC, site.image("old"), dirs_exist_ok=True, symlinks=True,
                        ignore=shutil.ignore_patterns("*.a", "share", "include", "locale", "gconv"))
        yield site


@pytest.fixture(params=[False, True], ids=["not bound", "bound"])
def site(request, installed):
    installed.is_bound = request.param
    installed.configure(request.param)
    for path in installed.spool.iterdir():
        path.unlink()
    return installed


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("script", [
    "apptainer exec -B ../data:/data plain cat /data/input",
    "apptainer exec --contain -B ../data:/data plain cat /data/input",
    "apptainer exec --cleanenv -B ../data:/data plain cat /data/input",
    "APPTAINER_BIND=../data:/data apptainer exec plain cat /data/input",
    "APPTAINER_BINDPATH=../data:/data apptainer exec plain cat /data/input",
    "SINGULARITY_BIND=../data:/data singularity exec plain cat /data/input",
])
def test_a_job_keeps_its_binds_and_prints_nothing_new(site, way, script):
    assert site.unharmed(script, way) == "the user's input\n"


@pytest.mark.parametrize("image", ["plain", "bare"])
@pytest.mark.parametrize("command", [
    "LD_PRELOAD=$LD_PRELOAD:libc.so.6 apptainer exec",
    "APPTAINERENV_LD_PRELOAD=libc.so.6 apptainer exec",
    "SINGULARITYENV_LD_PRELOAD=libc.so.6 singularity exec",
    "apptainer exec --env LD_PRELOAD=libc.so.6",
])
def test_a_job_keeps_its_preloads(site, image, command):
    script = f"{command} {image} printenv LD_PRELOAD"
    done = site.job(script, "prolog")
    ours = f":{site.prefix}/lib/libmpicensus.so" * site.is_bound
    assert (done.stdout, done.stderr) == (f"libc.so.6{ours}\n", site.job(script).stderr)


@pytest.mark.parametrize("way, command", [
    (None, "apptainer exec"),
    ("prolog", "AP_DISABLE=1 apptainer exec"),
    ("prolog", "apptainer exec --env AP_DISABLE=1"),
    ("prolog", "APPTAINERENV_LD_PRELOAD= apptainer exec"),
])
def test_a_job_that_is_not_in_or_opts_out_has_no_preload(site, way, command):
    variables = site.job(f"{command} plain printenv", way).stdout
    assert "APPTAINER_NAME=plain" in variables
    assert re.findall("(?m)^LD_PRELOAD=(.*)", variables) == ([""] if way else [])


def test_an_image_keeps_its_own_preload(site):
    """In the form that Apptainer gives to a Dockerfile's ENV."""
    image = site.folder / f"work/own-{site.is_bound}"
    shutil.copytree(site.folder / "work/plain", image, symlinks=True)
    (image / ".singularity.d/env/10-docker2singularity.sh").write_text(
        'export LD_PRELOAD="${LD_PRELOAD:-"libc.so.6"}"\n')
    ours = f":{site.prefix}/lib/libmpicensus.so" * site.is_bound
    done = site.job(f"apptainer exec {image} printenv LD_PRELOAD", "prolog")
    assert done.stdout == f"libc.so.6{ours}\n"


def test_charliecloud_gets_only_the_users_preloads(installed):
    for folder in "proc", "sys", "tmp", "home":
        (installed.folder / "work/plain" / folder).mkdir(exist_ok=True)
    script = "LD_PRELOAD=${LD_PRELOAD:+$LD_PRELOAD:}libc.so.6 USER=user1 ch-run ./plain --"
    assert installed.unharmed(f"{script} printenv LD_PRELOAD") == "libc.so.6\n"


def test_a_musl_image_runs(site, tmp_path):
    image = site.image(f"musl-{site.is_bound}")
    (tmp_path / "main.c").write_text('#include <stdio.h>\nint main(void) { puts("musl"); }\n')
    subprocess.run(["musl-gcc", tmp_path / "main.c", "-o", image / "usr/bin/getconf"], check=True)
    (image / "lib").mkdir()
    shutil.copy(*Path("/lib").glob("ld-musl-*"), image / "lib")
    assert site.unharmed(f"apptainer exec {image} getconf") == "musl\n"
    by_hand = "LD_PRELOAD=$PREFIX/lib/libmpicensus.so AP_DISABLE=1"
    assert site.unharmed(f"{by_hand} apptainer exec {image} getconf", None) == "musl\n"


def recorded(site, tmp_path):
    census = Census(tmp_path)
    for path in site.spool.iterdir():
        shutil.move(path, census.spool)
    census.ingest()
    return census.rows("""SELECT status, ranks_recorded, nodes, calls FROM runs
                          JOIN calls USING (run_id) WHERE function = 'MPI_Allreduce'""")


@pytest.mark.parametrize("way", WAYS)
def test_ranks_in_containers_are_recorded_where_the_site_binds_us_in(site, way, tmp_path):
    shutil.copy(program("mpich", "workload.c"), site.folder / "work")
    site.unharmed("UCX_TLS=self,sysv mpiexec.mpich -n 2 apptainer exec -B /usr,workload:/workload "
                  "plain /workload", way)
    assert len(read_records(site.spool)) == site.is_bound
    assert recorded(site, tmp_path) == [("complete", 2, 1, 10)] * site.is_bound


def test_an_image_with_glibc_2_17_runs(site):
    assert site.unharmed("apptainer exec old getconf GNU_LIBC_VERSION") == "glibc 2.17\n"
