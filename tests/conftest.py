from pathlib import Path

import pytest
from hypothesis import settings

from justlearned.settings.spark import SparkSettings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def spark():
    from justlearned.session import spark_session

    return spark_session(SparkSettings(memory="3g", cores=2))


@pytest.fixture(scope="session")
def shared():
    """Other people's logs and answers, which cannot be redistributed with the project."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real logs are not beside this checkout, in ../shared")
    return folder
