"""The same tables from every way of running. `make test-platforms` builds what these need."""

import shutil
import subprocess
import sys
import time

import psutil
import pytest

import clusters
import justlearned
from clusters import DIST, ROOT, environment
from stored import HELD_OUT, assert_same, read, saved, set_back, traces

pytestmark = pytest.mark.slow
CHILD = "Stu_000001"

# Serverless compute refuses all of these.
WITHOUT_CACHING = """
from pyspark.sql.connect.conf import RuntimeConf
from pyspark.sql.connect.dataframe import DataFrame
from justlearned.cli import main
DataFrame.cache = DataFrame.persist = DataFrame.checkpoint = DataFrame.localCheckpoint = None
RuntimeConf.set = None
main()
"""


@pytest.fixture
def log(plain_run):
    return plain_run.parent / "log.csv"


def call(*line, cwd, env=None):
    ended = subprocess.run(line, cwd=cwd, env=env or environment(), capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr[-3000:]
    return ended.stdout


def start_until(words, line, cwd, env):
    """The process, once its progress has shown these words."""
    process = psutil.Popen(
        line, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert any(words in progress for progress in process.stdout)
    return process


def test_a_standalone_cluster_that_loses_an_executor(log, plain_run, tmp_path):
    assert subprocess.run(
        [clusters.BARE_PYTHON, "-c", "import justlearned"], check=False
    ).returncode
    with clusters.standalone_cluster(tmp_path) as cluster:
        line, env = clusters.submit_command(cluster.url, "run")
        job = start_until("detector ...", [*line, log, "--out", tmp_path / "out"], tmp_path, env)
        time.sleep(3)
        (executor,) = (it for it in cluster.workers[0].children() if it.name() == "java")
        executor.kill()
        rest, _ = job.communicate()
        assert job.returncode == 0, rest[-3000:]
    assert "Lost executor" in rest
    assert_same(tmp_path / "out", plain_run)


def test_spark_connect_without_caching_into_a_folder_and_a_schema(
    plain_log, log, plain_run, tmp_path
):
    halves = [saved(plain_log[half::2], tmp_path / f"{half}.csv") for half in (0, 1)]
    with clusters.connect_server(tmp_path) as url:

        def remotely(*arguments):
            env = environment(SPARK_REMOTE=url, TZ="America/Los_Angeles")
            return call(sys.executable, "-c", WITHOUT_CACHING, *arguments, cwd=tmp_path, env=env)

        remotely("run", log, "--out", "out")
        remotely("run", halves[0], "--schema", "nightly", "--model", "out")
        remotely("update", halves[1], "--schema", "nightly")
        remotely("report", "--schema", "nightly", "--html", "report.html")
        remotely("validate", "--schema", "nightly")
        remotely("compare", "--schema", "nightly", "--variant", "forgetting")
        assert "90" in remotely(
            "sql", "--schema", "nightly", "SELECT count(*) FROM student_summary"
        )
        assert_same(tmp_path / "out", plain_run)
        in_catalog = tmp_path / "spark-warehouse/nightly.db"
        assert_same(in_catalog, plain_run, ["steps", "curves"], ignoring=HELD_OUT)
        remotely("erase", "--schema", "nightly", CHILD)
    assert not traces(in_catalog, CHILD)


def test_the_databricks_floor_versions(plain_log, log, plain_run, tmp_path):
    floor = ROOT / ".venv-floor/bin/justlearned"
    env = {key: value for key, value in environment().items() if key != "SPARK_HOME"}
    if "FLOOR_JAVA_HOME" in env:
        env["JAVA_HOME"] = env["FLOOR_JAVA_HOME"]
    call(floor, "run", log, "--out", "out", cwd=tmp_path, env=env)
    assert_same(tmp_path / "out", plain_run)
    more = saved(plain_log.head(99).assign(student_id="new"), tmp_path / "more.csv")
    call(floor, "update", more, "--out", "out", cwd=tmp_path, env=env)
    call(floor, "report", "out", "--html", "report.html", cwd=tmp_path, env=env)
    assert "new" in set(read(tmp_path / "out", "student_summary")["student_id"])


def test_installs_with_no_java_run_every_command_outside_the_checkout(
    plain_log, log, plain_run, tmp_path
):
    call(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    pip, command = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/justlearned"
    night = saved(plain_log.head(99).assign(student_id="new"), tmp_path / "night.csv")
    (wheel,) = DIST.glob("*.whl")
    for out, source in {"wheel": wheel.as_uri(), "git": f"git+file://localhost{ROOT}"}.items():
        call(pip, "install", f"justlearned[embedded] @ {source}", cwd=tmp_path)
        assert not list(tmp_path.glob("venv/**/*.jar"))

        def without_java(*arguments):
            return call(command, *arguments, cwd=tmp_path, env={"PATH": ""})

        without_java("simulate", f"{out}.txt", "--students", "5")
        without_java("inspect", log, "--set", "input.where=attempt < 9")
        without_java("run", log, "--out", out)
        assert_same(tmp_path / out, plain_run)
        without_java("update", night, "--out", out)
        without_java("validate", out)
        without_java("compare", out)
        without_java("report", out, "--html", f"{out}.html")
        assert "91" in without_java("sql", out, "SELECT count(*) FROM student_summary")
        without_java("export", out, f"{out} files", "--format", "xlsx")
        without_java("erase", out, CHILD)
        assert not traces(tmp_path / out, CHILD)
        call(pip, "uninstall", "--yes", "justlearned", cwd=tmp_path)

    call(
        pip,
        "install",
        f"justlearned[embedded] @ {wheel.as_uri()}",
        "nbclient",
        "ipykernel",
        cwd=tmp_path,
    )
    for notebook in ROOT.glob("notebooks/*.ipynb"):
        copy, env = (
            shutil.copy(notebook, tmp_path),
            {"PATH": str(pip.parent), "HOME": str(tmp_path)},
        )
        call(pip.with_name("jupyter-execute"), copy, cwd=tmp_path, env=env)


def test_the_spark_install_runs_on_both_engines(log, plain_run, tmp_path):
    call(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    (wheel,) = DIST.glob("*.whl")
    call(
        tmp_path / "venv/bin/pip", "install", f"justlearned[spark] @ {wheel.as_uri()}", cwd=tmp_path
    )
    for engine in ("auto", "spark"):
        line = (tmp_path / "venv/bin/justlearned", "run", log, "--out", engine, "--engine", engine)
        assert ("Engine: Spark" in call(*line, cwd=tmp_path)) == (engine == "spark")
        assert_same(tmp_path / engine, plain_run)


@pytest.mark.parametrize("engine", ["embedded", "spark"])
def test_a_real_driver_shuts_out_a_rival_and_is_killed_while_publishing(
    log, plain_run, tmp_path, engine
):
    out = shutil.copytree(plain_run, tmp_path / "out")
    set_back(out, days=31)
    line = [sys.executable, "-m", "justlearned", "run", log, "--out", out, "--engine", engine]
    driver = start_until("ingest ...", [*line, "--preset", "paper"], tmp_path, environment())
    driver.suspend()
    with pytest.raises(justlearned.JustLearnedError, match=f"process {driver.pid}"):
        justlearned.run(log, out)
    driver.resume()
    assert any("publish ..." in progress for progress in driver.stdout)
    while len(list(out.glob("*/_delta_log/*2.json"))) < 5:
        time.sleep(0.002)
    clusters.kill_tree(driver)

    survivor = justlearned.open_results(out)
    assert survivor.run.run_number == 1
    assert {row.scored_by for row in survivor.table("curves").collect()} == {"enhanced"}
    call(*line, cwd=tmp_path)
    assert_same(out, plain_run)


def test_a_local_catalog_outlives_the_command(log, tmp_path):
    command, place = (sys.executable, "-m", "justlearned"), ("--schema", "spark_catalog.mine")
    for _ in range(2):
        call(*command, "run", log, *place, "--stop-after", "bkt", cwd=tmp_path)
    assert "2" in call(*command, "sql", *place, "SELECT max(run_number) FROM runs", cwd=tmp_path)
