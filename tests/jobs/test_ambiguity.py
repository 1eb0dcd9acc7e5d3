"""A row is stored as it was meant, or refused with the cause."""
import random

import pytest

from support.jobs import import_text

TIMES = "1773484200|1773487800"


def test_a_bar_that_two_columns_could_hold_is_refused(census):
    done = import_text(census, (
        "JobIDRaw|Start|End|JobName|User|Account|Partition|SubmitLine\n"
        f"111|{TIMES}|wrap|user1|proj1|batch|sbatch --wrap ./solve | tee log\n"
        f"112|{TIMES}|plain|user1|proj1|batch|sbatch job.sh\n"), code=1)
    assert "input:2: the row can be read in more than one way" in done.stderr
    assert "JobName or SubmitLine" in done.stderr
    assert census.rows("SELECT job_id, user, project FROM jobs") == [("112", "user1", "proj1")]


@pytest.mark.parametrize("command", [
    "prepare &&\nsolve", "\n".join(f"step{i}" for i in range(20)), "prepare\nsolve | tee log",
    "solve | tee log\nclean"])
def test_a_command_over_several_lines_is_read_where_the_other_columns_settle_it(census, command):
    import_text(census, "JobIDRaw|User|SubmitLine|Start|End|NCPUS|JobName\n"
                        f"201|user1|{command}|{TIMES}|8|first\n202|user2|x|{TIMES}|4|second\n")
    assert census.rows("SELECT job_id, user, name, core_hours FROM jobs") == [
        ("201", "user1", "first", 8), ("202", "user2", "second", 4)]


@pytest.mark.parametrize("seed", range(20))
def test_no_order_of_columns_and_no_free_text_stores_a_wrong_job(census, seed):
    chance = random.Random(seed)
    free = ["JobName", "SubmitLine", "WorkDir"]
    columns = ["JobIDRaw", "User", "Account", "Partition", "Start", "End", "NCPUS"] + free
    chance.shuffle(columns)

    def row(number):
        cells = {"JobIDRaw": number, "User": "user1", "Account": "proj1", "Partition": "batch",
                 "Start": 1773484200, "End": 1773487800, "NCPUS": 8} | dict.fromkeys(free, "text")
        if number % 3 == 0:
            cells[chance.choice(free)] = "a" + "".join(
                chance.choice("|\n") + "word" for _ in range(chance.randint(1, 3)))
        return "|".join(str(cells[column]) for column in columns) + "\n"

    import_text(census, "|".join(columns) + "\n" + "".join(map(row, range(1, 60))), code=None)
    assert census.rows("SELECT DISTINCT user, project, partition, core_hours FROM jobs") == [
        ("user1", "proj1", "batch", 8)]
    assert {int(job_id) for job_id, in census.rows("SELECT job_id FROM jobs")} <= set(range(1, 60))


@pytest.mark.parametrize("header, separator", [
    ("JobName|JobIDRaw|User|Start|End|NCPUS", "|"), ("name,job_id,user,started,ended,cores", ",")])
def test_a_bad_row_is_not_taken_for_a_comment(census, header, separator):
    rows = f"#first|1|user1|{TIMES}|8\n# the next|week\n#second|2|user1|{TIMES}|many\n"
    done = import_text(census, header + "\n" + rows.replace("|", separator), code=1)
    assert "input:4: " in done.stderr and "'many'" in done.stderr
    assert "1 bad row left out" in done.stdout
    assert census.rows("SELECT job_id, name FROM jobs") == [("1", "#first")]


def test_ids_that_a_spreadsheet_gave_a_point_are_refused(census):
    done = import_text(census, f"JobIDRaw|JobID|User|Start|End|NCPUS\n1.0|1|user1|{TIMES}|2048.0\n",
                       code=1)
    assert "'1.0' is the id of a step" in done.stderr and "spreadsheet" in done.stderr
    assert census.value("SELECT count(*) FROM jobs") == 0


@pytest.mark.parametrize("text, code, cause", [
    ("JobID|Start|End\n", 0, "a header and no rows"),
    ("job_id,started,ended\n", 0, "a header and no rows"),
    ('{"jobs": []}', 0, "its list of jobs is empty"),
    ("03/14/2026 10:00:01;Q;1.pbs1;queue=q\n", 0, "no job ends in it"),
    (f"JobID|Start|End\n7.0|{TIMES}\n7.batch|{TIMES}\n", 1, "2 of its rows are steps"),
], ids=range(5))
def test_a_file_that_gives_no_job_says_why(census, text, code, cause):
    assert cause in import_text(census, text, code=code).stderr
