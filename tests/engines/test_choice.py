"""Which engine a command gets. Each case has a process of its own."""

import shutil
import signal
import subprocess
import sys
import time

import pytest
from deltalake import DeltaTable

import justlearned
from engine_runs import without_spark
from justlearned.engines.engine import NeedsSparkError
from justlearned.engines.failures import explain
from justlearned.engines.spark.session import why_not_started
from justlearned.errors import JustLearnedError
from justlearned.pipeline import method
from stored import versions

EMBEDDED = {"spark": {"engine": "embedded"}}


def without_java(folder, *arguments):
    (folder / "log.csv").write_text("student_id,kc,correct\n" + "s,k,0\ns,k,1\n" * 3)
    line = [sys.executable, "-m", "justlearned", *arguments]
    return subprocess.run(line, cwd=folder, env={"PATH": ""}, capture_output=True, text=True)


def test_with_no_java_a_run_is_embedded_and_says_so(tmp_path):
    ended = without_java(tmp_path, "run", "log.csv", "--out", "my results")
    assert "Engine: embedded" in ended.stdout
    assert all(line.endswith((" ...", " s")) for line in ended.stderr.splitlines())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["log.csv", "my results"]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["log.csv", "--out", "out", "--engine=spark"], ""),
        (["log.csv", "--schema", "mine"], ""),
        (["log.csv", "--out", "out", "--set", "detector.model=boosted"], "boosted needs Spark. "),
        (["file:/log.csv", "--out", "out"], "URI needs Spark. "),
        (
            ["log", "--out", "out"],
            "No log was found at log, and a table of that name needs Spark. ",
        ),
    ],
)
def test_with_no_java_what_needs_spark_says_why(tmp_path, arguments, reason):
    ended = without_java(tmp_path, "run", *arguments)
    assert ended.returncode == 1
    assert f"{reason}Spark needs Java 17 or 21" in ended.stderr.splitlines()[-1]
    assert "Traceback" not in ended.stderr


@pytest.mark.needs_embedded
@pytest.mark.slow
def test_a_log_past_the_memory_goes_to_spark_unless_embedded_was_asked_for(
    plain_run, tmp_path, monkeypatch
):
    def no_spark(_):
        raise JustLearnedError("It is not here.")

    out = shutil.copytree(plain_run, tmp_path / "out")
    monkeypatch.setattr(method, "BYTES_OF_AN_ACTION", 10**12)
    monkeypatch.setattr("justlearned.engines.choice.EngineChoice._spark", no_spark)
    with pytest.raises(JustLearnedError, match=r"of this size.*needs Spark. It is not here"):
        justlearned.run([], out)
    assert versions(out) == versions(plain_run)
    assert justlearned.run([], out, EMBEDDED).run.status == "complete"
    with pytest.raises(NeedsSparkError, match="--engine spark"):
        justlearned.run([], f"file:{out}", EMBEDDED)


# Where the interrupt lands is left to no chance, since in gRPC it may or may not leave a lock held.
INTERRUPTED = """
import signal, threading
from justlearned import interrupts
from justlearned.cli import main
from justlearned.pipeline import method
from justlearned.tables.lease import Lease

def interrupt(*_):
    if {is_stuck}:
        interrupts.SECONDS_TO_TIDY_UP, Lease.check = 0.1, lambda _: threading.Event().wait()
    signal.raise_signal(signal.SIGINT)

method.fit_norms = interrupt
main()
"""


@pytest.mark.parametrize("is_stuck", [False, True])
def test_ctrl_c_ends_a_run_and_frees_its_lease_if_it_can(plain_run, tmp_path, is_stuck):
    out = shutil.copytree(plain_run, tmp_path / "out")
    line = [sys.executable, "-c", INTERRUPTED.format(is_stuck=is_stuck), "run", "--out", out]
    run = subprocess.run(line, capture_output=True, text=True, timeout=60)
    assert run.returncode == 1
    assert run.stderr.strip().endswith("The last complete run is unchanged.")
    assert DeltaTable(out / "justlearned_lease").version() == (2 if is_stuck else 3)
    assert versions(out) == versions(plain_run)


@pytest.mark.needs_embedded
def test_the_engine_outlives_an_interrupted_notebook_cell(spark):
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)
    time.sleep(0.3)
    assert spark.range(3).count() == 3


def test_the_embedded_engine_keeps_to_its_memory(tmp_path):
    justlearned.simulate(tmp_path / "large.txt", 300)
    limit = ("--engine=embedded", "--set", "spark.memory=1m")
    ended = without_java(tmp_path, "run", "large.txt", "--out", "out", *limit)
    assert "Allow more memory" in ended.stderr.splitlines()[-1]


@pytest.mark.needs_spark
def test_embedded_is_refused_beside_a_spark_session(plain_run):
    with pytest.raises(JustLearnedError, match="already has a Spark session"):
        justlearned.open_results(plain_run, settings=EMBEDDED)


@pytest.mark.needs_spark
@pytest.mark.slow
def test_one_program_moves_to_spark_and_keeps_its_earlier_results(plain_run, tmp_path):
    program = f"""
import justlearned
from justlearned.report import write_report
first = justlearned.run({str(plain_run.parent / "log.csv")!r}, "first")
steps = first.table("steps")
boosted = {{"detector": {{"model": "boosted", "trees": 2, "folds": 2}}}}
second = justlearned.run({str(plain_run.parent / "log.csv")!r}, "second", boosted)
write_report(first, "report.html")
print(first.run.summary[-1], second.run.summary[-1], steps.count() == second.table("steps").count())
"""
    env = without_spark()
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=env)
    assert printed.split()[1::4] == [b"embedded", b"Spark"]
    assert printed.split()[-1] == b"True"


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ("java.lang.UnsupportedOperationException: getSubject is not supported", "too new"),
        ("java.lang.ClassNotFoundException: jdk.internal.ref.Cleaner", "too new"),
        ("java.lang.UnsupportedClassVersionError: org/apache/spark/launcher/Main", "too old"),
        ("FileNotFoundException: HADOOP_HOME and hadoop.home.dir are unset.", "winutils.exe"),
    ],
)
def test_a_spark_that_cannot_start_is_explained(output, words):
    assert words in why_not_started(output)


def test_a_missing_engine_is_explained():
    assert "[embedded]" in explain(ModuleNotFoundError(name="pyspark"))
    assert explain(ValueError()) is None
