"""By property: under any filter, and after any change, the queries agree with the plain views."""
import random
from bisect import bisect_left, bisect_right
from datetime import datetime, timezone

import pytest

from support.asking import answer, ask, epoch, import_jobs, near
from support.census import Census
from support.records import call, parts, write

RUNS = 600
FIRST, DAYS = epoch("2026-01-20"), 45
USERS = {"user1": "fluids", "user2": "fluids", "user3": "metals"}
PATHS = ["/opt/solver", "/home/user2/solver", "/opt/ocean", "/opt/rare"]
SIZED = ["MPI_Allreduce", "MPI_Allreduce_c", "MPI_Bcast", "MPI_Isend", "MPI_Recv"]
LEVELS = ["single", "funneled", "serialized", "multiple"]
FILTERS_PER_CHECK = 6
FILE_NAME = "replace(executable, rtrim(executable, replace(executable, '/', '')), '')"


def random_run(dice, job):
    """The two records of a run. One user's runs are enough to get blocks of their own."""
    seconds = dice.choice([20, 600, 3600, 7200])
    functions = [call(name, dice.randrange(1, 10**6), seconds * dice.random() / 4,
                      dice.choice([0, 8, 100, 256, 5000, 1 << 20]), dice.choice([2, 4]))
                 for name in SIZED if dice.random() < 0.7]
    level = dice.choice(LEVELS)
    user, path = ("user1", PATHS[0]) if dice.random() < 0.6 else (
        dice.choice(list(USERS)), dice.choices(PATHS, [5, 5, 5, 1])[0])
    return parts(ranks_per_node=dice.choice([1, 2]), seconds=seconds, job=job, user=user,
                 executable=path, cluster=dice.choices(["alpha", "beta"], [5, 1])[0],
                 started=FIRST + dice.randrange(DAYS * 86400), counters={"PAPI_TOT_CYC": job},
                 thread_required=level, thread_provided=level,
                 functions=functions + [call("MPI_Wait", 10, seconds / 100)])


def job_of(part):
    """Half of the jobs have too few cores for their run, which is then scaled down."""
    job = int(part["job"]["id"])
    return (job, part["job"]["cluster"], part["user"], USERS[part["user"]], "job",
            part["ranks"]["started_us"][0] // 10**6, part["ranks"]["ns"][0] // 10**9, 2,
            1 if job % 2 else 4)


def production(others, share):
    """Of the other filters, only the period and the cluster bear on an executable's share."""
    scope = " AND ".join(["1"] + [condition for words, condition in others
                                  if words[0] in ("--from", "--to", "--cluster")])
    return ["--production", "--production-share", share], f"""seconds >= 60 AND {FILE_NAME} IN (
        SELECT {FILE_NAME} FROM runs WHERE {scope} GROUP BY 1
        HAVING sum(core_hours) >= {share} * (SELECT sum(core_hours) FROM runs WHERE {scope}))"""


def random_filter(dice, census):
    """Options, and the same as a condition on the view `runs`."""
    def moment():
        at = FIRST + dice.randrange(DAYS * 86400)
        return datetime.fromtimestamp(at, timezone.utc).isoformat(), at

    (early, first), (late, last) = sorted([moment(), moment()])
    choices = [(["--from", early], f"started >= {first}"), (["--to", late], f"started < {last}"),
               dice.choice([(["--min-ranks", 4], "ranks >= 4"),
                            (["--max-ranks", 2], "ranks <= 2")]),
               (["--min-seconds", 600], "seconds >= 600"), (["--field", "CFD"], "field = 'CFD'"),
               (["--partition", "batch"], "partition = 'batch'"),
               (["--complete"], "status = 'complete'")]
    for kind in "cluster", "user", "project", "app":
        names = census.rows(f"SELECT DISTINCT {kind} FROM runs WHERE {kind} NOTNULL ORDER BY 1")
        (name,) = dice.choice(names or [("none",)])
        choices.append(([f"--{kind}", name], f"{kind} = '{name}'"))
    picked = dice.sample(choices, dice.choice([0, 1, 1, 2, 3]))
    if dice.random() < 0.3:
        picked.append(production(picked, dice.choice([0, 0.05, 0.2])))
    return [word for words, _ in picked for word in words], \
        " AND ".join([condition for _, condition in picked] or ["1"])


# A function's part of its run's core-hours.
CALL_HOURS = "calls.seconds / mpi_seconds * mpi_fraction * core_hours"

# A query, its columns, and the same from the views. {} stands for the chosen runs.
PAIRS = [
    ("functions --by app", "app function calls bytes seconds core_hours",
     f"""SELECT app, replace(function, '_c', ''), sum(calls),
                CASE WHEN sum(bytes_sent) OR NOT sum(bytes_received) THEN sum(bytes_sent) END,
                sum(calls.seconds),
                sum({CALL_HOURS})
         FROM calls JOIN {{}} USING (run_id) GROUP BY 1, 2"""),
    ("collectives --by user", "user function calls bytes",
     """SELECT user, replace(function, '_c', ''), sum(calls), sum(bytes_sent)
        FROM calls JOIN {} USING (run_id) WHERE class = 'collective' GROUP BY 1, 2"""),
    ("p2p", "function calls seconds",
     """SELECT function, sum(calls), sum(calls.seconds)
        FROM calls JOIN {} USING (run_id) WHERE class = 'p2p' GROUP BY 1"""),
    ("app-mix --view classes", "app mpi_core_hours collective_share",
     f"""SELECT app, sum({CALL_HOURS}),
                sum({CALL_HOURS} * (class = 'collective')) / sum({CALL_HOURS})
         FROM calls JOIN {{}} USING (run_id) GROUP BY 1"""),
    ("imbalance --by cluster", "cluster core_hours mpi_core_hours",
     "SELECT cluster, sum(core_hours), sum(core_hours * mpi_fraction) FROM {} GROUP BY 1"),
    ("savings --function Bcast --min-size 8 --max-size 256 --faster 50%", "saved_core_hours",
     """SELECT sum(sizes.seconds / mpi_seconds * mpi_fraction * core_hours) / 2
        FROM sizes JOIN {} USING (run_id)
        WHERE function = 'MPI_Bcast' AND low BETWEEN 8 AND 256 GROUP BY NULL"""),
    ("message-sizes --function Allreduce --at 256", "cdf ccdf",
     """SELECT total(messages * (high <= 256)) / sum(messages),
               total(messages * (low >= 256)) / sum(messages)
        FROM sizes JOIN {} USING (run_id) WHERE function LIKE 'MPI_Allreduce%' GROUP BY NULL"""),
    ("features --by cluster", "cluster feature runs",
     """SELECT cluster, 'large counts', count(*) FROM calls JOIN {} USING (run_id)
        WHERE function = 'MPI_Allreduce_c' GROUP BY 1
        UNION ALL
        SELECT cluster, 'nonblocking point-to-point', count(*) FROM calls JOIN {} USING (run_id)
        WHERE function = 'MPI_Isend' GROUP BY 1"""),
    ("threads --view combinations", "required apps runs core_hours",
     "SELECT thread_required, count(DISTINCT app), count(*), sum(core_hours) FROM {} GROUP BY 1"),
    ("overview --view runs --by month", "month runs users core_hours collective_share partial_runs",
     """SELECT strftime('%Y-%m', started, 'unixepoch'), count(*), count(DISTINCT user),
               sum(core_hours),
               sum(core_hours * mpi_fraction * collective_seconds / mpi_seconds)
                   / sum(core_hours * mpi_fraction),
               sum(status = 'partial')
        FROM {} GROUP BY 1"""),
    ("mpi-fraction --weight core-hours --at 0.2", "cdf",
     "SELECT total(core_hours * (mpi_fraction <= 0.2)) / sum(core_hours) FROM {} GROUP BY NULL"),
    ("message-sizes --view bins", "low comm_low messages seconds",
     """SELECT low, comm_low, sum(messages), sum(sizes.seconds) FROM sizes JOIN {} USING (run_id)
        WHERE function != 'MPI_Recv' GROUP BY 1, 2"""),
    ("apps", "app runs users core_hours mpi_fraction mean_fraction",
     """SELECT app, count(*), count(DISTINCT user), sum(core_hours),
               sum(core_hours * mpi_fraction) / sum(core_hours), avg(mpi_fraction)
        FROM {} GROUP BY 1"""),
    ("counters --by month", "month total",
     """SELECT strftime('%Y-%m', started, 'unixepoch'),
               sum(job_id * iif(status = 'complete', 2, 1)) FROM {} GROUP BY 1"""),
]


def check_mean_sizes(census, options, runs):
    means = sorted(mean for mean, in census.rows(
        f"""SELECT 1.0 * sum(bytes_sent) / sum(calls) FROM calls JOIN {runs} USING (run_id)
            WHERE function LIKE 'MPI_Allreduce%' GROUP BY run_id"""))
    expected = [(mean, bisect_right(means, mean) / len(means),
                 1 - bisect_left(means, mean) / len(means)) for mean in sorted(set(means))]
    assert answer(census, "value cdf ccdf", "message-sizes", "--view", "runs", "--function",
                  "Allreduce", *options) == near(expected), options


def check(census, dice):
    for _ in range(FILTERS_PER_CHECK):
        options, condition = random_filter(dice, census)
        runs = f"(SELECT * FROM runs WHERE {condition})"
        for query, columns, sql in PAIRS:
            rows, _ = ask(census, *query.split(), *options)
            # `features` also lists those that no run used.
            got = sorted(tuple(row[name] for name in columns.split())
                         for row in rows if row.get("runs") != 0)
            assert got == near(sorted(census.rows(sql.replace("{}", runs)))), (query, options)
        check_mean_sizes(census, options, runs)


@pytest.fixture(scope="module")
def changed_site(tmp_path_factory):
    """Takes a site through each kind of change, and checks it after each."""
    census, dice = Census(tmp_path_factory.mktemp("changed")), random.Random(5)
    runs = [random_run(dice, job) for job in range(1, RUNS + 1)]
    write(census.spool, *(first for first, _ in runs), *(second for _, second in runs[::2]))
    census.ingest("--trust-user")
    assert census.value("SELECT count(*) FROM rollup_key WHERE user AND block") > 0
    check(census, dice)

    write(census.spool, *(second for _, second in runs[1::4]))
    census.ingest("--trust-user")
    assert census.value("SELECT sum(status = 'partial') FROM runs") == RUNS // 4
    check(census, dice)

    before = census.value("SELECT sum(core_hours) FROM runs")
    import_jobs(census, [job_of(first) for first, _ in runs[:-100]])
    assert census.value("SELECT sum(core_hours) FROM runs") < 0.9 * before
    check(census, dice)

    (census.folder / "apps.csv").write_text("/home/*/solver, Own solver, CFD\nrare, ocean, Seas\n")
    (census.folder / "site.ini").write_text("[apps]\npatterns = apps.csv\n")
    census.run("apps", "relabel", "--config", census.folder / "site.ini")
    assert census.value("SELECT count(*) FROM runs WHERE app = 'Own solver'") > 0
    check(census, dice)
    return census


def test_pruning_keeps_the_sums_and_says_what_it_cannot_answer(changed_site):
    census = changed_site
    questions = [[*query.split(), *options.split()]
                 for query in ("functions", "message-sizes", "savings", "counters", "features")
                 for options in ("", "--user user2", "--project metals", "--app ocean",
                                 "--cluster beta", "--production", "--from 2026-02-01",
                                 "--by user")]
    before = [ask(census, *question) for question in questions]
    census.run("prune", "--before", "2026-02-15", env={"TZ": "UTC"})
    assert census.value("SELECT count(DISTINCT run_id) FROM calls") < 0.6 * RUNS
    for question, (rows, notes) in zip(questions, before):
        assert ask(census, *question) == ([pytest.approx(row) for row in rows], notes), question
    assert "been pruned" in ask(census, "functions", "--from", "2026-02-07")[1]
    assert "been pruned" in ask(census, "message-sizes", "--view", "runs")[1]
    assert "pruned" not in ask(census, "functions", "--from", "2026-02-20")[1]
