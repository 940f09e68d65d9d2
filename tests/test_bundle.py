"""What can be checked of the Databricks bundle without a workspace."""

from importlib.metadata import distribution
from pathlib import Path

import pytest
import yaml
from databricks.bundles.jobs import Job

from justlearned.cli import _parser
from justlearned.settings import load_settings

CONF = Path(__file__).parents[1] / "conf"
BUNDLE = yaml.safe_load((CONF / "databricks.yml").read_text())


@pytest.mark.parametrize("target", BUNDLE["targets"])
@pytest.mark.parametrize("name", BUNDLE["resources"]["jobs"])
def test_each_job_is_valid_and_calls_a_real_command(name, target):
    base = BUNDLE["resources"]["jobs"][name]
    compute = BUNDLE["targets"][target]["resources"]["jobs"][name]
    (task,), (placed,) = base["tasks"], compute["tasks"]
    assert task["task_key"] == placed["task_key"]
    job = Job.from_dict(base | compute | {"tasks": [task | placed]})  # refuses unknown keys

    places = [e.environment_key for e in job.environments]
    places += [cluster.job_cluster_key for cluster in job.job_clusters]
    assert places == [placed.get("environment_key") or placed["job_cluster_key"]]
    wheel = task["python_wheel_task"]
    assert wheel["entry_point"] in distribution(wheel["package_name"]).entry_points.names
    assert _parser().parse_args(wheel["parameters"]).schema == "${var.schema}"
    if job.schedule:
        assert len(job.schedule.quartz_cron_expression.split()) == 6


@pytest.mark.parametrize("path", sorted(CONF.rglob("*.toml")), ids=lambda path: path.name)
def test_each_example_of_settings_loads(path):
    assert load_settings(config=path).chosen()
