from pathlib import Path

import pytest
from hypothesis import settings

from justlearned.settings.spark import SparkSettings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def spark():
    from justlearned.session import spark_session

    # On logs this small, the optimising compiler costs more than it saves.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=512m")
        return spark_session(SparkSettings(memory="3g", cores=2))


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
    import pandas as pd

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
