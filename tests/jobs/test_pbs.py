"""What a job of PBS or Torque held, and for how long."""
import pytest

from support.census import Census
from support.jobs import import_text

JOB = "user=user1 queue=q ctime=1773470000 start=1773471600"
HOUR = "end=1773475200 Exit_status=0"


def entry(kind, text, job_id="101.pbs1"):
    return f"03/14/2026 12:00:00;{kind};{job_id};{text}\n"


@pytest.mark.parametrize("hosts, nodes, cores, node_list", [
    ("n1/0+n1/1+n1/2+n1/3 Resource_List.ncpus=1", 1, 4, "n1"),
    ("n1/0-27+n2/0-27 total_execution_slots=56", 2, 56, "n1,n2"),
    ("n1/0-3,8,10-11", 1, 7, "n1"),
    ("n1/0*32+n1/1*32+n2/0", 2, 65, "n1,n2"),
])
def test_cores_by_slot_range_or_count(census, hosts, nodes, cores, node_list):
    import_text(census, entry("E", f"{JOB} {HOUR} exec_host={hosts}"))
    assert census.row("SELECT nodes, cores, node_list FROM jobs") == (nodes, cores, node_list)


@pytest.mark.parametrize("mark, state", [("owner=user1@head", "TIMEOUT"), ("", "FAILED")])
def test_only_torque_ends_a_job_at_its_time_limit_with_minus_11(census, mark, state):
    import_text(census, entry("E", f"{JOB} {mark} end=1773475200 Exit_status=-11"))
    assert census.value("SELECT state FROM jobs") == state


@pytest.mark.parametrize("wall_time, core_hours", [("01:00:00", 64), ("00:00:00", 320)])
def test_a_suspended_job_holds_no_cores(census, wall_time, core_hours):
    import_text(census, entry("E", f"{JOB} exec_host=n1/0*64 end=1773489600 Exit_status=0 "
                                   f"resources_used.walltime={wall_time}"))
    assert census.value("SELECT core_hours FROM jobs") == core_hours


def test_a_reservation_is_no_job(census):
    import_text(census, entry("A", "", "R55.pbs1") + entry("D", "", "S56.pbs1") + entry("A", ""))
    assert census.rows("SELECT job_id FROM jobs") == [("101.pbs1",)]


@pytest.mark.parametrize("step", [1, -1])
def test_an_exclusive_node_counts_whole_whichever_day_is_read_first(tmp_path, step):
    census = Census(tmp_path)
    asked = f"{JOB} exec_host=n1/0*4 Resource_List.ncpus=4 Resource_List.place=excl"
    days = [entry("S", f"{asked} resource_assigned.ncpus=128"), entry("E", f"{asked} {HOUR}")]
    for day in days[::step]:
        import_text(census, day)
    for _ in "imported", "rebuilt":
        assert census.rows("SELECT cores, core_hours, state FROM jobs") == [(128, 128, "COMPLETED")]
        census.run("rebuild")
