"""Every part that touches a spool trusts the same shard folders, and no folder of a user's."""
import os
import subprocess

import pytest

from support.census import tool
from support.collector import any_mpi, observe, program, with_private_mounts
from support.paths import BUILD
from support.records import record, write

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to be several users")

DAEMON, USER1, USER2 = 60100, 60101, 60102
SHARDS = [f"{number:02x}" for number in range(256)]
each_kind = pytest.mark.parametrize("owner, is_link, is_trusted", [
    (DAEMON, False, True), (0, False, True), (USER2, False, False), (DAEMON, True, False),
], ids=["the daemon's", "root's", "a user's", "a link"])


def make_shards(census, owner, is_link, names=("ab",)):
    """Returns the folder in which they really are."""
    os.chown(census.spool, DAEMON, DAEMON)
    census.spool.chmod(0o3733)
    parent = census.folder / "elsewhere" if is_link else census.spool
    for name in names:
        (parent / name).mkdir(parents=True)
        os.chown(parent / name, owner, DAEMON)
        (parent / name).chmod(0o3733)
        if is_link:
            (census.spool / name).symlink_to(parent / name)
    return parent


def places(census):
    return ["spool" if path.parent == census.spool else "shard"
            for path in census.folder.rglob("*.mpicensus")]


@any_mpi
@each_kind
def test_the_collector(census, mpi, owner, is_link, is_trusted):
    make_shards(census, owner, is_link, SHARDS)
    observe(census, mpi, program(mpi, "workload.c"))
    assert places(census) == ["shard" if is_trusted else "spool"]


@any_mpi
def test_the_collector_in_a_container_where_all_other_users_look_alike(census, mpi):
    make_shards(census, USER2, False, SHARDS)
    observe(census, mpi, *with_private_mounts("true"), program(mpi, "endings.c"), "at-once",
            ranks=1)
    assert places(census) == ["spool"]


def forward(census, name):
    local = census.folder / "local"
    local.mkdir()
    (path,) = write(local, record())
    os.chown(path, USER1, USER1)
    path.rename(local / name)
    subprocess.run([BUILD / "libexec/mpicensus/forward-records", local, census.spool], check=True)


@each_kind
def test_the_forwarder(census, owner, is_link, is_trusted):
    make_shards(census, owner, is_link)
    forward(census, "ab" * 16 + ".mpicensus")
    assert places(census) == ["shard" if is_trusted else "spool"]
    census.ingest()
    assert census.value("SELECT user FROM runs") == str(USER1)


def test_the_forwarder_uses_no_folder_that_ingest_does_not_read(census):
    make_shards(census, DAEMON, False, ["xy"])
    forward(census, "xyz.mpicensus")
    assert places(census) == ["spool"]


@each_kind
def test_ingest(census, owner, is_link, is_trusted):
    write(make_shards(census, owner, is_link) / "ab", record())
    census.ingest()
    assert census.value("SELECT count(*) FROM runs") == is_trusted


@each_kind
def test_init_and_the_doctor(census, owner, is_link, is_trusted):
    shard = make_shards(census, owner, is_link) / "ab"
    config = "--config", census.folder / "site.conf"
    init = "init", *config, "--account", "root", "--spool", census.spool, "--db", census.db
    tool(*init)
    with open(census.folder / "site.conf", "a") as file:
        file.write("[jobs]\nsacct = true\n")
    shard.chmod(0o777)
    findings = " ".join(tool("doctor", *config, "--launcher", "none", code=1).stdout.split())
    assert ("ab has mode 0777" if is_trusted else "is no shard of the site's") in findings

    done = tool(*init, "--shards", code=0 if is_trusted else 1)
    assert is_trusted or "spool/ab is not a folder of the spool's owner" in done.stderr
    assert shard.stat().st_mode & 0o7777 == (0o3733 if is_trusted else 0o777)
