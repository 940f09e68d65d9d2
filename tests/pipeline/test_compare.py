import shutil

import pytest
from pyspark.sql import functions as F

import justlearned
from justlearned.model import Model
from justlearned.pipeline.compare import CONTEXTUAL, contextual_predictions
from justlearned.settings import layered
from justlearned.stages.steps.profile import profile_log
from justlearned.stages.steps.roll_up import roll_up
from justlearned.stages.workspace import Workspace
from log_reading import materialize
from stored import read


@pytest.mark.parametrize(
    "only", [["forgetting", "adjusted", "afm"], pytest.param([], marks=pytest.mark.slow)]
)
def test_compare_writes_a_row_for_each_variant(plain_run, tmp_path, only):
    out = shutil.copytree(plain_run, tmp_path / "results")
    justlearned.compare(out, {"detector": {"folds": 2}}, only)
    table = read(out, "bkt_comparison").set_index("variant")
    assert {"standard", *(only or ["pfa", "student_prior"])} <= set(table.index) - set(CONTEXTUAL)
    assert (
        table.loc["adjusted", "low"]
        < table.loc["adjusted", "difference"]
        < table.loc["adjusted", "high"]
        < 0
    )
    assert table["auc"].between(table["auc_low"], table["auc_high"]).all()
    steps = read(out, "steps")
    in_sample = ((steps["correct"] - steps["p_correct"]) ** 2).mean() ** 0.5
    assert in_sample < table.loc["standard", "rmse"] < in_sample + 0.03
    assert table["auc"].between(0.55, 0.9).all()
    assert table["log_loss"].is_unique
    in_sample = ((steps["correct"] - steps["p_correct_adjusted"]) ** 2).mean() ** 0.5
    assert in_sample < table.loc["adjusted", "rmse"] < table.loc["standard", "rmse"]


@pytest.mark.slow
def test_the_costly_variants_run_on_request(plain_run, tmp_path):
    out, asked = shutil.copytree(plain_run, tmp_path / "results"), {*CONTEXTUAL, "learn_by_pair"}
    justlearned.compare(out, {"detector": {"folds": 2}}, asked)
    table = read(out, "bkt_comparison")
    assert set(table["variant"]) == {"standard", *asked}
    assert table["log_loss"].is_unique
    assert table["auc"].between(0.55, 0.9).all()


@pytest.mark.slow
def test_flipping_an_answer_leaves_its_contextual_prediction_unchanged(plain_run):
    transactions = justlearned.open_results(plain_run).table("transactions")
    profile, workspace = profile_log(transactions), Workspace(1, materialize)
    actions = roll_up(transactions, profile, workspace)
    actions = actions.selectExpr("*", "int(pmod(hash(student_id), 2)) AS fold")
    student, number = read(plain_run, "steps").loc[2, ["student_id", "step_number"]]
    flip = f"student_id = '{student}' AND action_number = {number}"
    other = F.expr(f"if({flip}, if(outcome = 'correct', 'incorrect', 'correct'), outcome)")
    unfitted = Model(layered(), profile.supplied, "")
    before, after = (
        contextual_predictions(rows, range(2), unfitted, [*CONTEXTUAL], workspace)
        for rows in (actions, actions.withColumn("outcome", other))
    )
    for name in CONTEXTUAL:
        own = (it[name].where(f"student_id = '{student}'").toPandas() for it in (before, after))
        first, second = (
            it.set_index(["step_number", "kc"])["p_correct"].sort_index() for it in own
        )
        gap = (first - second).abs()
        assert gap.loc[:number].max() < 1e-12
        assert gap.loc[number + 1 :].max() > 0.01
