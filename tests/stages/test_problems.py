import pytest
from scipy.stats import false_discovery_control

from adjusted_runs import problems_of, simulated_steps, traced
from justlearned.stages.curves import problems
from justlearned.stages.workspace import Workspace

COLUMNS = ["student_id", "kc", "problem", "step", "step_number", "correct", "ability_elsewhere"]


def in_spark(spark, steps):
    return spark.createDataFrame(
        traced(steps)[[*COLUMNS, "p_correct_adjusted"]].assign(p_correct=0.5)
    )


def test_a_planted_problem_is_found_in_a_kc_that_is_split(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(problems, "STRATUM_ROWS", 7000)
    steps = simulated_steps(tmp_path, 1500, 3, course=True, kcs=3, effective_problem=0.5)
    steps.loc[steps["kc"] == "Order decimals", ["problem", "step"]] = None
    steps.loc[steps["problem"] == "P2-1", ["problem", "step"]] = None
    summary = problems.summarise_problems(in_spark(spark, steps), Workspace(200_000)).toPandas()

    (planted,) = summary.query("stands_out and effect > 0").itertuples()
    unsplit = problems_of(steps).set_index("problem").loc["P1-1"]
    assert planted.problem == "P1-1"
    assert planted.effect == pytest.approx(unsplit["effect"], abs=0.05)
    assert planted.standard_error == pytest.approx(unsplit["standard_error"], rel=0.25)
    tested = summary.dropna(subset="p_value")
    assert list(tested["q_value"]) == pytest.approx(false_discovery_control(tested["p_value"]))
    counted = steps.groupby("problem")["student_id"].agg(["nunique", "size"])
    reported = summary.set_index("problem").sort_index()[["n_students", "n_steps"]]
    assert reported.to_numpy().tolist() == counted.to_numpy().tolist()


def test_logs_with_no_problems_or_no_later_answers(spark, tmp_path):
    steps = in_spark(spark, simulated_steps(tmp_path, 5, 0, kcs=1).query("opportunity == 1"))
    rows = problems.summarise_problems(steps, Workspace(5)).collect()
    assert sum(row["n_steps"] for row in rows) == 5
    assert {(row["effect"], row["stands_out"]) for row in rows} == {(None, False)}
    unnamed = steps.drop("problem").selectExpr("*", "CAST(null AS string) AS problem")
    assert problems.summarise_problems(unnamed, Workspace(5)).count() == 0
