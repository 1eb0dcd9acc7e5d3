"""Usage as Prometheus metrics, and the dashboard, both held against the real promtool."""
import itertools
import json
import re
import subprocess
import time

import pytest

from support.jobs import import_jobs, job
from support.paths import ROOT
from support.records import call, record, write

DASHBOARD = json.loads((ROOT / "grafana/mpicensus.json").read_text())
RECENTLY = int(time.time()) - 7200


def metrics(census):
    return census.run("status", "--format", "prometheus", "--spool", census.spool, code=None).stdout


def samples(text):
    pairs = [line.removeprefix("mpicensus_").rsplit(" ", 1) for line in text.split("\n")[:-1]
             if not line.startswith("#")]
    assert len(dict(pairs)) == len(pairs)
    return {name: float(value) for name, value in pairs}


def promtool(*words, **options):
    done = subprocess.run(["promtool", *map(str, words)], capture_output=True, text=True, **options)
    return done.returncode, done.stdout + done.stderr


def check(text):
    """The one name with "hours" is of a ratio, and sites' alerts may rely on it."""
    code, said = promtool("check", "metrics", input=text)
    assert (code, said) == (0, "") or (code == 3 and re.fullmatch(
        'mpicensus_coverage_core_hours_ratio use base unit "seconds" instead of "hours"\n', said))


@pytest.fixture
def site(census):
    """LAMMPS has 400 core-seconds, with 20 of waiting and 40 of transfer. Alice's own has 200.
    LAMMPS holds 2 GPUs, and a job with no run holds 1."""
    allreduce = call("MPI_Allreduce", 4000, 60, 8, 4, samples=[[8, 4, 1, 4, 4, 10**7]])
    where = {"started": RECENTLY, "seconds": 100, "cluster": "alpha", "project": "secret"}
    write(census.spool,
          record(4, job=1, executable="/bin/lmp", functions=[allreduce], partition="big", **where),
          record(2, user="alice", executable="/home/alice/alice_sim", mpi=0.05, **where),
          record(started=RECENTLY - 30 * 86400))
    import_jobs(census, job(1, RECENTLY, 100, partition="big", gpus=2),
                job(2, RECENTLY, 100, gpus=1))
    census.ingest("--trust-user")
    return census


def test_the_gauges_are_the_recent_runs_sums(site):
    text = metrics(site)
    check(text)
    wanted = {
        "usage_period_seconds": 7 * 86400, "usage_runs": 2, "usage_partial_runs": 0,
        "usage_users": 2, "usage_core_seconds": 600, "usage_mpi_core_seconds": 70,
        "usage_mpi_ratio": 70 / 600, "usage_wait_core_seconds": 20,
        "usage_transfer_core_seconds": 40, 'usage_cluster_runs{cluster="alpha"}': 2,
        'usage_partition_core_seconds{partition="big"}': 400,
        'usage_partition_core_seconds{partition="unknown"}': 200,
        'usage_library_core_seconds{library="MPICH 4.0.2"}': 600,
        'usage_app_wait_core_seconds{app="LAMMPS"}': 20,
        'usage_app_core_seconds{app="unidentified"}': 200,
        'usage_verdict_core_seconds{verdict="compute"}': 200,
        'usage_thread_level_runs{thread_level="single"}': 2,
        'usage_function_core_seconds{function="MPI_Allreduce"}': 70,
        "usage_job_gpu_seconds": 300, "usage_gpu_seconds": 200, "usage_mpi_gpu_seconds": 30,
        'usage_app_gpu_seconds{app="LAMMPS"}': 200, 'usage_app_mpi_gpu_seconds{app="LAMMPS"}': 30}
    found = samples(text)
    assert {name: found.get(name) for name in wanted} == pytest.approx(wanted)
    assert 'usage_app_wait_core_seconds{app="unidentified"}' not in found
    assert 'usage_app_gpu_seconds{app="unidentified"}' not in found
    assert RECENTLY + 7200 <= found["status_timestamp_seconds"] <= time.time()
    assert not re.search("alice|user1|secret", text)


def test_labels_are_bounded_and_stay_text(census):
    odd = ['a"b\\c\nd', "(other)", "x" * 100 + "1", "x" * 100 + "2"]
    write(census.spool, *(record(started=RECENTLY, partition=name, seconds=100 - number)
                          for number, name in enumerate([*odd, *map(str, range(40))])))
    census.ingest()
    text = metrics(census)
    check(text)
    found = samples(text)
    runs = {name.split('"', 1)[1][:-2]: value for name, value in found.items()
            if name.startswith("usage_partition_runs")}
    assert len(runs) == 20 and sum(runs.values()) == found["usage_runs"] == 44
    assert (runs[r'a\"b\\c d'], runs["x" * 64], runs["(other)"]) == (1, 2, 24)


def test_a_label_with_a_users_name_counts_as_other(census):
    """Alice ran long ago, and Bob has only a job. "al" and "4" are users too, but name nothing."""
    write(census.spool, record(user="alice"), record(user="al"), record(user="4"),
          record(started=RECENTLY, partition="pi_bob.b-gpu", cluster="alice"),
          record(started=RECENTLY, partition="general", cluster="alpha"))
    import_jobs(census, job(1, RECENTLY, user="bob.b"))
    census.ingest("--trust-user")
    text = metrics(census)
    assert not re.search("alice|bob", text)
    assert set(re.findall(r'_runs{((?:cluster|partition|library)=.*)}', text)) == {
        'cluster="(other)"', 'cluster="alpha"', 'partition="(other)"', 'partition="general"',
        'library="MPICH 4.0.2"'}


def test_a_quiet_period_has_no_runs_and_no_share(census):
    write(census.spool, record())
    census.ingest()
    text = metrics(census)
    check(text)
    assert samples(text)["usage_runs"] == 0 and "usage_mpi_ratio" not in text
    assert "gpu_seconds" not in text


def test_gpu_jobs_count_without_any_run(census):
    import_jobs(census, job(1, RECENTLY, 100, gpus=2))
    found = samples(metrics(census))
    assert {name: value for name, value in found.items() if "gpu" in name} == pytest.approx(
        {"usage_job_gpu_seconds": 200, "usage_gpu_seconds": 0})


def test_the_panels_fit_the_grid_and_ask_for_what_they_draw():
    panels = DASHBOARD["panels"]
    assert len({panel["id"] for panel in panels}) == len(panels)
    cells = []
    for panel in panels:
        x, y, width, height = (panel["gridPos"][name] for name in "xywh")
        cells += itertools.product(range(x, x + width), range(y, y + height))
        assert x + width <= 24 and panel["datasource"]["uid"] == "${datasource}"
        over_time = panel["type"] == "timeseries"
        for target in panel["targets"]:
            assert (target["range"], target["instant"]) == (over_time, not over_time)
        # Grafana writes "No data" in the colour of the first step.
        thresholds = panel["fieldConfig"]["defaults"].get("thresholds")
        assert not thresholds or thresholds["steps"][0]["color"] != "green"
    assert len(set(cells)) == len(cells)


def test_every_expression_of_the_dashboard_finds_our_metrics(site):
    """Prometheus's own engine gets the samples, and each answer must have its legend's label."""
    config = site.folder / "sync.conf"
    config.write_text("[jobs]\nsacct = true\nbackfill = 1min\n")
    site.run("jobs", "sync", "--config", config)
    series = []
    for name, value in samples(metrics(site)).items():
        name, _, labels = name.partition("{")
        series.append({"series": f'mpicensus_{name}{{instance="here",{labels or "}"}',
                       "values": f"{value:f}"})
    (variable,) = [item for item in DASHBOARD["templating"]["list"] if item["type"] == "query"]
    asked = [re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()]
    for panel in DASHBOARD["panels"]:
        asked += [(target["expr"].replace("$instance", "here").replace("$__range", "30d"),
                   "".join(re.findall(r"{{(\w+)}}", target["legendFormat"])) or "instance")
                  for target in panel["targets"]]
    has_label = 'min(label_replace({}, "has", "yes", "{}", ".+") * 0) by (has)'
    cases = [{"expr": has_label.format(*pair),
              "exp_samples": [{"labels": '{has="yes"}', "value": 0}]} for pair in asked]
    path = site.folder / "dashboard.yml"
    path.write_text(json.dumps({"tests": [
        {"interval": "1m", "input_series": series, "promql_expr_test": cases}]}))
    code, said = promtool("test", "rules", path)
    assert code == 0 and len(cases) > 20, said
