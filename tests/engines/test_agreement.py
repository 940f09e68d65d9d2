"""The engines give the same tables, and either continues the other's. This process has Spark."""

import shutil
from pathlib import Path

import pytest

import justlearned
from engine_runs import embedded
from justlearned.cli import main
from justlearned.tables.catalog import TABLES
from justlearned.tables.destination import destination_of
from justlearned.tables.lease import Lease
from stored import assert_same, read, saved, versions

pytestmark = pytest.mark.needs_spark
COLUMNS = Path(__file__).parents[2] / "conf/columns"


def assert_agree(folder, other):
    filled = [name for name in TABLES if len(read(folder, name)) or len(read(other, name))]
    assert_same(folder, other, set(filled) - {"coefficients"}, tolerance=1e-9)
    # Nearly collinear terms trade weight with the order of the sums. The scores do not move.
    assert_same(folder, other, ["coefficients"], tolerance=1e-7)


def test_they_agree(plain_run, tmp_path):
    embedded("run", plain_run.parent / "log.csv", "--out", tmp_path / "embedded")
    assert_agree(tmp_path / "embedded", plain_run)


@pytest.mark.slow
def test_each_continues_the_other(plain_log, plain_run, tmp_path):
    first, second = tmp_path / "embedded first", shutil.copytree(plain_run, tmp_path / "second")
    embedded("run", plain_run.parent / "log.csv", "--out", first)
    night = saved(plain_log.head(200).assign(student_id="new"), tmp_path / "night.csv")
    assert justlearned.update(night, first).run.summary[-1].startswith("Engine: Spark")
    assert "Engine: embedded" in embedded("update", night, "--out", second).stdout
    assert_agree(first, second)
    assert justlearned.open_results(second).table("transactions").count() == len(plain_log) + 200


@pytest.mark.slow
def test_they_share_one_lease(spark, plain_run, tmp_path):
    out = shutil.copytree(plain_run, tmp_path / "out")
    with Lease(spark, destination_of(out), "on Spark").held():
        assert "Another run is writing" in embedded("run", "--out", out, check=False).stderr
    assert versions(out) == versions(plain_run)


@pytest.mark.slow
def test_a_table_with_deletion_vectors_is_left_to_spark(spark, plain_run, tmp_path):
    out = shutil.copytree(plain_run, tmp_path / "out")
    steps = f"delta.`{out}/steps`"
    spark.sql(f"ALTER TABLE {steps} SET TBLPROPERTIES (delta.enableDeletionVectors = true)")
    spark.sql(f"DELETE FROM {steps} WHERE opportunity = 1")
    for command in (["sql", out, "SELECT * FROM steps"], ["inspect", out / "steps"]):
        assert "needs Spark" in embedded(*command, check=False).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        "datashop/geometry_transactions.txt --kc-model Textbook",
        "datashop/tones_transactions.txt --kc-model Default",
        "datashop/statistics_transactions.txt.gz --kc-model Default",
        "datashop/ds96_transactions.txt",
        "datashop/ds96_transactions_resaved.csv",
        "datashop/ds96_steps.txt",
        "datashop/ds96_steps_resaved.txt",
        "kdd/cognitive_tutor.csv",
        "assistments/2009_two_skills.csv",
        "assistments/2009_fifteen_students.csv",
        "assistments/2009_collapsed_from_r.csv",
        "plain/assist09_*.tsv --config {}/assist09.toml",
        "plain/assist17_actions_*.csv --config {}/assist17_actions.toml",
    ],
    ids=lambda it: it.split()[0],
)
def test_they_agree_on_a_real_log(shared, tmp_path, arguments):
    log, *options = (word.format(COLUMNS) for word in arguments.split())
    main(["run", f"{shared}/data/{log}", *options, "--out", f"{tmp_path}/spark"])
    embedded("run", f"{shared}/data/{log}", *options, "--out", tmp_path / "embedded")
    assert_agree(tmp_path / "embedded", tmp_path / "spark")
