"""Forwarding from a node's own spool to the central one."""
import fcntl
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.collector import output
from support.paths import BUILD
from support.slurm import wait_until

SCRIPTS = BUILD / "libexec/mpicensus"
NAME = "ab" * 16 + ".mpicensus"


class Node:
    def __init__(self, folder):
        self.local = folder / "local"
        self.central = folder / "central"
        for spool in self.local, self.central:
            spool.mkdir()
            spool.chmod(0o1733)
        (folder / "collector.conf").write_text(f"# lines may end in CR\rspool = {self.local}\r")
        (folder / "rollout.conf").write_text(f"central_spool = {self.central}\n")
        self.env = os.environ | {"AP_SITE_FILE": str(folder / "collector.conf")}

    def forward(self, *wrapper, code=0):
        done = subprocess.run([*wrapper, SCRIPTS / "forward"], env=self.env, capture_output=True,
                              text=True, timeout=30)
        assert code is None or done.returncode == code, done.stderr
        return done.stderr

    def left(self):
        return sorted(path.name for path in self.local.rglob("*.mpicensus"))


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act for another user")
def test_a_record_keeps_its_owner_and_finds_its_shard(node):
    (node.central / "ab").mkdir()
    (node.central / "ab").chmod(0o3733)
    (node.local / NAME).write_text("record")
    os.chown(node.local / NAME, 12345, 12345)
    node.forward()
    copy = node.central / "ab" / NAME
    assert copy.read_text() == "record"
    assert (copy.stat().st_uid, copy.stat().st_mode) == (12345, 0o100640)
    assert node.left() == []


def test_the_shards_of_the_local_spool_are_forwarded_too(node):
    (node.local / "ab").mkdir()
    (node.local / "ab" / NAME).write_text("record" * 30000)
    node.forward()
    assert (node.central / NAME).read_text() == "record" * 30000


@pytest.mark.parametrize("name", ["forward-records", "read-settings"])
def test_the_nodes_programs_need_only_libc(name):
    assert re.findall(r"NEEDED +(\S+)", output("objdump", "-p", SCRIPTS / name)) == ["libc.so.6"]


def test_links_fifos_and_drafts_stay(node, tmp_path):
    (tmp_path / "private").write_text("private")
    (node.local / "soft.mpicensus").symlink_to(tmp_path / "private")
    os.link(tmp_path / "private", node.local / "hard.mpicensus")
    os.mkfifo(node.local / "fifo\033[2J\n.mpicensus")
    (node.local / ".draft.mpicensus").write_text("half")
    (node.local / NAME).write_text("record")
    said = node.forward()
    assert said.count("is left alone") == 3 and "fifo?[2J?.mpicensus" in said
    assert [path.name for path in node.central.iterdir()] == [NAME]


def test_nothing_is_lost_while_the_centre_is_down(node):
    (node.local / NAME).write_text("record")
    node.central.rmdir()
    assert "stay on this node" in node.forward(code=1)
    node.central.mkdir()
    node.forward()
    assert (node.central / NAME).read_text() == "record"


@pytest.mark.parametrize("fault", ["write:error=ENOSPC:when=1", "fsync:error=EIO",
                                   "fsync:signal=KILL:when=1", "unlinkat:signal=KILL"])
def test_after_a_fault_the_newest_snapshot_arrives(node, fault):
    (node.local / NAME).write_text("snapshot")
    node.forward("strace", "-o", os.devnull, "-e", f"inject={fault}", code=None)
    assert node.left() == [NAME]
    (node.local / NAME).write_text("final")
    node.forward()
    assert (node.central / NAME).read_text() == "final"
    assert node.left() == []


def test_a_second_forwarder_leaves_the_work_to_the_first(node):
    node.forward()
    (node.local / NAME).write_text("record")
    held = os.open(node.local / ".forwarding", os.O_RDONLY)
    fcntl.flock(held, fcntl.LOCK_EX)
    node.forward()
    os.close(held)
    assert node.left() == [NAME]


def test_the_epilog_forwards_in_the_background(node):
    (node.local / NAME).write_text("record")
    subprocess.run([SCRIPTS / "epilog"], env=node.env, check=True)
    wait_until((node.central / NAME).exists, "the record", 30)
    assert (node.central / NAME).read_text() == "record"


def test_the_forwarder_outlives_the_epilogs_process_group(tmp_path):
    """Slurm kills that group as soon as the epilog ends, which may be before its child has run."""
    nodes = [Node(Path(tempfile.mkdtemp(dir=tmp_path))) for _ in range(100)]
    as_slurm = 'setsid "$0" & wait $! && { kill -KILL -- -$! 2>/dev/null; true; }'
    on_one_cpu = "taskset", "-c", str(min(os.sched_getaffinity(0)))
    for node in nodes:
        (node.local / NAME).write_text("record")
        subprocess.run([*on_one_cpu, "bash", "-c", as_slurm, SCRIPTS / "epilog"], env=node.env,
                       check=True)
    wait_until(lambda: all((node.central / NAME).exists() for node in nodes), "every record", 30)
