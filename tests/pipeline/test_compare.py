import shutil

import pytest

import justlearned
from justlearned.pipeline.compare import CONTEXTUAL, contextual_predictions
from justlearned.pipeline.job import open_job
from justlearned.settings import layered
from justlearned.stages.steps import roll_up
from justlearned.stages.survey import survey_log
from justlearned.tables.destination import destination_of
from stored import read


@pytest.mark.parametrize(
    "only", [["forgetting", "adjusted"], pytest.param([], marks=pytest.mark.slow)]
)
def test_compare_writes_a_row_for_each_variant(plain_run, tmp_path, only):
    out = shutil.copytree(plain_run, tmp_path / "results")
    justlearned.compare(out, {"detector": {"folds": 2}}, only)
    table = read(out, "bkt_comparison").set_index("variant")
    assert {"standard", *(only or CONTEXTUAL)} <= set(table.index)
    steps = read(out, "steps")
    in_sample = ((steps["correct"] - steps["p_correct"]) ** 2).mean() ** 0.5
    assert in_sample < table.loc["standard", "rmse"] < in_sample + 0.03
    assert table["auc"].between(0.55, 0.9).all()
    assert table["log_loss"].is_unique
    in_sample = ((steps["correct"] - steps["p_correct_adjusted"]) ** 2).mean() ** 0.5
    assert in_sample < table.loc["adjusted", "rmse"] < table.loc["standard", "rmse"]


@pytest.mark.slow
def test_flipping_an_answer_leaves_its_contextual_prediction_unchanged(spark, plain_run, tmp_path):
    transactions = justlearned.open_results(plain_run).table("transactions")
    survey = survey_log(transactions)
    actions = roll_up(transactions, survey).selectExpr(
        "*", "int(pmod(hash(student_id), 2)) AS fold"
    )
    student, number = read(plain_run, "steps").loc[2, ["student_id", "step_number"]]
    flip = f"student_id = '{student}' AND action_number = {number}"
    flipped = actions.selectExpr(
        "* EXCEPT (outcome)",
        f"if({flip}, if(outcome = 'correct', 'incorrect', 'correct'), outcome) AS outcome",
    )
    with open_job(spark, destination_of(tmp_path)) as job:
        before, after = (
            contextual_predictions(job, job.keep("actions", rows), survey, layered(), [*CONTEXTUAL])
            for rows in (actions, flipped)
        )
        for name in CONTEXTUAL:
            both = before[name].join(after[name], ["student_id", "kc", "step_number"])
            both = both.where(f"student_id = '{student}'")
            gap = both.select(
                "step_number", before[name].p_correct - after[name].p_correct
            ).collect()
            assert max(abs(change) for step, change in gap if step <= number) < 1e-12
            assert max(abs(change) for step, change in gap if step > number) > 0.01
