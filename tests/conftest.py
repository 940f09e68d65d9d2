import os
import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings
from pyspark.cloudpickle import CloudPickler

from justlearned.settings.spark import SparkSettings

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--engine", choices=("embedded", "spark"), default="embedded")


def pytest_collection_modifyitems(config, items):
    """pyspark cannot hold both engines at once, so each has a pytest process of its own."""
    other = {"embedded": "needs_spark", "spark": "needs_embedded"}[config.getoption("engine")]
    config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker(other)])
    items[:] = [item for item in items if not item.get_closest_marker(other)]


@pytest.fixture(scope="session")
def spark(request):
    """The session of the engine under test, which every command in this process then uses."""
    if request.config.getoption("engine") == "embedded":
        from justlearned.engines.embedded.session import embedded_session

        return embedded_session(SparkSettings(cores=2))
    from justlearned.engines.spark.session import spark_session

    if not (shutil.which("java") or os.environ.get("JAVA_HOME") or os.environ.get("NO_SKIPPING")):
        pytest.skip("the tests of real Spark need Java")
    # On logs this small, the optimising compiler costs more than it saves.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=512m")
        return spark_session(SparkSettings(memory="3g", cores=2))


@pytest.fixture(scope="session", autouse=True)
def _send_no_index_to_a_task():
    """Sail's threads share what a UDF captures, and two first lookups at once break an Index."""
    reduce = CloudPickler.reducer_override

    def refuse_an_index(pickler, value):
        assert not isinstance(value, pd.Index), "capture an array, and build the Index in the task"
        return reduce(pickler, value)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CloudPickler, "reducer_override", refuse_an_index)
        yield


@pytest.fixture(autouse=True)
def _stay_on_the_engine(request, monkeypatch):
    if request.config.getoption("engine") == "spark":
        request.getfixturevalue("spark")
    else:
        refuse = lambda *_: pytest.fail("mark this test needs_spark")  # noqa: E731
        monkeypatch.setattr("justlearned.engines.choice.EngineChoice._spark", refuse)


@pytest.fixture(scope="session")
def shared():
    """Other people's logs and answers, which cannot be redistributed with the project."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real logs are not beside this checkout, in ../shared")
    return folder


@pytest.fixture(scope="session")
def demo_run(spark, tmp_path_factory):
    """The results of a small simulated DataShop log. Tests must not change them."""
    import justlearned

    folder = tmp_path_factory.mktemp("demo")
    justlearned.simulate(folder / "log.txt", students=60, multi_kc_share=0.1)
    return justlearned.run(folder / "log.txt", folder / "results", {"input": {"keep": ["Class"]}})


@pytest.fixture(scope="session")
def plain_log(tmp_path_factory):
    """A small simulated log with one row per action, as text."""
    import justlearned

    path = tmp_path_factory.mktemp("plain") / "log.csv"
    # BKT fits this world so badly that, even on a small log, the detector finds much to correct.
    world = {"gradual": True, "ability_sd": 1.5, "multi_kc_share": 0.15}
    justlearned.simulate(path, 90, kcs=3, problems_per_kc=4, steps_per_student=45, **world)
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture(scope="session")
def plain_run(spark, plain_log, tmp_path_factory):
    """The folder of that log's results. Tests change only copies of it."""
    import justlearned

    folder = tmp_path_factory.mktemp("plain_run")
    plain_log.to_csv(folder / "log.csv", index=False)
    justlearned.run(folder / "log.csv", folder / "results")
    return folder / "results"
