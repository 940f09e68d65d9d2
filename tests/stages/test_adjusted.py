import pandas as pd
import pytest

from adjusted_runs import hashed, traced, with_share_learned
from justlearned.adjusted.verdicts import judge_kcs
from justlearned.model import Model
from justlearned.settings import Settings
from justlearned.stages.curves import verdicts
from justlearned.stages.knowledge.adjusted import CURVE, fit_adjusted, predict_adjusted
from justlearned.stages.workspace import Workspace
from justlearned.tables.adjusted import ADJUSTED_FIELDS
from stored import read


def test_a_run_gives_what_the_same_stages_give_in_pandas(demo_run):
    # Spark's hash decides the order of curves, and so the folds of the verdicts.
    stored = demo_run.table("steps").selectExpr("*", CURVE).toPandas()
    again = traced(hashed(stored).assign(curve=stored["curve"]))
    names = [field.name for field in ADJUSTED_FIELDS]
    pd.testing.assert_frame_equal(stored[names], again[names], atol=1e-9)
    curves = read(demo_run.destination, "curves")
    judged, summary = (
        judge_kcs(with_share_learned(again, curves)),
        read(demo_run.destination, "kc_summary"),
    )
    pd.testing.assert_frame_equal(summary[judged.columns], judged, check_dtype=False, atol=1e-6)
    assert summary["verdict"].nunique() > 1


def test_the_summary_leads_with_the_tables_counts(demo_run):
    kcs, curves = (read(demo_run.destination, name) for name in ("kc_summary", "curves"))
    summary, statuses = demo_run.run.summary, curves["status"].value_counts()
    n_learning = (~kcs["verdict"].isin(["no_learning", "cannot_tell"])).sum()
    assert summary[0].startswith(f"KCs that show learning: {n_learning} of {len(kcs)} ")
    (line,) = (line for line in summary if line.startswith("Curves"))
    for status, words in {"learned": "here", "knew_it": "already", "not_yet": "yet"}.items():
        assert f"{words}: {statuses[status]:,} ({statuses[status] / len(curves):.0%})" in line
    assert f"Unclear: {statuses['unclear']:,} " in line


def test_a_large_kc_is_judged_on_a_sample(demo_run, monkeypatch):
    monkeypatch.setattr(verdicts, "MOST_STEPS", 600)
    found = verdicts.find_verdicts(
        demo_run.table("steps"), demo_run.table("curves"), Workspace(1)
    ).toPandas()
    both = read(demo_run.destination, "kc_summary").dropna(subset="rise").merge(found, on="kc")
    is_same = (both["rise_x"] - both["rise_y"]).abs() < 1e-9
    assert is_same[both["n_steps"] <= 600].all()
    assert not is_same[both["n_steps"].idxmax()]


@pytest.mark.parametrize("rows", ["", "WHERE false"])
def test_a_model_of_one_answer_or_none_serves_unseen_kcs_and_items(spark, rows):
    columns = "steps(student_id, kc, problem, step, step_number, correct)"
    training = spark.sql(
        f"SELECT * FROM VALUES ('s', 'k', 'p', string(null), 1L, 1) {columns} {rows}"
    )
    unseen = spark.sql(
        f"VALUES ('t', 'k', 'q', 'a', 1L, 0), ('t', 'new', null, null, 2L, 0) {columns}"
    )
    model = fit_adjusted(training, Model(Settings(), frozenset(), ""), Workspace(1))
    predicted = predict_adjusted(
        unseen.selectExpr("*", "0 AS cluster"), model, Workspace(2)
    ).toPandas()
    assert predicted["p_correct"].between(0.3, 0.8).tolist() == [True, True]
