import numpy as np
import pandas as pd
import pytest
from scipy import stats

from justlearned.settings.curves import CurveSettings
from justlearned.stages.curves.measures import measure_curves
from justlearned.stages.curves.summaries import spikiness_metrics, summarise_kcs, summarise_students
from justlearned.stages.workspace import Workspace

SCHEMA = (
    "student_id string, kc string, opportunity int, correct int, p_j double, p_j_label double, "
    "p_known_after double, p_j_adjusted double, p_known_adjusted double"
)
SPIKE = [
    (1, 0, 0.1, 0.4, 0.2, 0.10, 0.05),
    (2, 0, 0.1, 0.1, 0.3, 0.20, 0.15),
    (3, 0, 0.6, 0.1, 0.4, 0.45, 0.35),
    (4, 1, 0.2, 0.15, 0.95, 0.10, 0.80),
    (5, 1, 0.1, None, 0.9, 0.02, 0.90),
    (6, 1, 0.1, None, 0.99, 0.50, 0.92),
]


@pytest.fixture(scope="module")
def steps(spark):
    rows = [("ann", "a", *row) for row in reversed(SPIKE)]
    rows += [("ann", "b", 1, 1, 0.3, None, 0.5, 0.1, 0.6)]
    rows += [("bob", "a", n, 1, 0.0, 0.0, 0.7, 0.0, 1.0) for n in range(1, 7)]
    return spark.createDataFrame(pd.DataFrame(rows, dtype=object), SCHEMA).selectExpr(
        "*", "p_known_adjusted AS p_known_hindsight"
    )


def by_key(frame, *key):
    return {tuple(row[name] for name in key): row.asDict() for row in frame.collect()}


def test_curves_and_summaries_match_a_case_worked_by_hand(steps):
    measured = measure_curves(steps, CurveSettings(), Workspace(13), "enhanced")
    curves = by_key(measured, "student_id", "kc")
    assert curves["ann", "a"] == pytest.approx(
        {
            **{"student_id": "ann", "kc": "a", "n_opportunities": 6, "n_correct": 3},
            **{"final_knowledge": 0.99, "scored_by": "enhanced", "spikiness": 3, "area": 1.2},
            **{"shape": "single_spike", "n_peaks": 1, "peak_at": 3, "peak_height": 0.6},
            **{"peak_distance": None, "mastered_at": 4, "practice_after_mastery": 2},
            **{
                "moment_of_learning": 3,
                "p_moment": 0.45,
                "status": "learned",
                "mastered": True,
                "p_learned": 0.87,
            },
            **{"p_known_from_start": 0.05, "p_never_learned": 0.08, "wheel_spinning": False},
        }
    )
    lone = curves["ann", "b"]
    assert [lone[name] for name in ("spikiness", "shape", "p_moment", "mastered_at")] == [None] * 4
    assert (curves["bob", "a"]["spikiness"], curves["bob", "a"]["shape"]) == (None, "constant")

    ann = by_key(summarise_students(measured), "student_id")[("ann",)]
    assert ann == pytest.approx(
        {
            **{"student_id": "ann", "n_kcs": 2, "n_steps": 7, "percent_correct": 400 / 7},
            **{"n_curves": 1, "spikiness": 3, "final_knowledge": (0.99 + 0.5) / 2},
            **{
                "percent_learned": 50,
                "percent_knew_it": 0,
                "percent_not_yet": 0,
                "p_learned": 0.87 / 2,
            },
            **{"percent_mastered": 50, "practice_after_mastery": 2, "percent_wheel_spinning": None},
        }
    )
    kc = by_key(summarise_kcs(measured), "kc")[("a",)]
    assert (kc["n_students"], kc["n_curves"], kc["percent_correct"]) == (2, 1, 75)


def test_a_curve_of_labels_ends_with_the_last_label(steps):
    settings = CurveSettings(source="label", min_opportunities=4)
    curve = by_key(measure_curves(steps, settings, Workspace(13), "enhanced"), "student_id", "kc")[
        "ann", "a"
    ]
    assert (curve["scored_by"], curve["shape"]) == ("label", "immediate_drop")
    assert curve["spikiness"] == pytest.approx(0.4 * 4 / 0.75)


def metrics_of(spark, values):
    """Each student has one curve with these values, and a short one that must count for nothing."""
    schema = "spikiness double, final_knowledge double, n_correct double, student_id string"
    rows = pd.DataFrame(values, columns=list("abc")).assign(d=lambda rows: rows.index.astype(str))
    short = rows.assign(a=np.nan, b=rows.index % 3 / 2, c=rows.index % 2 * 100.0)
    curves = spark.createDataFrame(pd.concat([rows, short]), schema)
    return spikiness_metrics(curves.selectExpr("*", "student_id AS kc", "100 AS n_opportunities"))


def test_the_link_with_knowledge_matches_scipy(spark):
    values = np.random.default_rng(0).normal(size=(40, 3)) @ [[1, 0, 0], [0.3, 1, 0], [0.4, 0.5, 1]]
    spiky, known, correct = values.T
    figures = metrics_of(spark, [*values, (np.nan, 9, 9)])
    fit = stats.linregress(spiky, known)
    rest = [each - np.polyval(np.polyfit(correct, each, 1), correct) for each in (spiky, known)]
    assert figures["spikiness_knowledge_r"] == pytest.approx(fit.rvalue)
    assert figures["spikiness_knowledge_f"] == pytest.approx((fit.slope / fit.stderr) ** 2)
    assert figures["spikiness_knowledge_p"] == pytest.approx(fit.pvalue)
    assert figures["spikiness_knowledge_partial_r"] == pytest.approx(stats.pearsonr(*rest)[0])
    assert figures["kc_spikiness_sd"] == pytest.approx(spiky.std(ddof=1))
    assert figures["student_spikiness_max"] == spiky.max()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([(np.nan, 1.0, 1.0)], set()),
        ([(2.0, 0.5, 50.0)], set()),
        ([(2.0, 0.1, 10.0), (2.0, 0.2, 30.0), (2.0, 0.4, 20.0)], set()),
        ([(float(n), n / 10, 10.0 * n) for n in range(1, 6)], {"spikiness_knowledge_r"}),
    ],
)
def test_undefined_figures_are_left_out(spark, values, expected):
    assert {name for name in metrics_of(spark, values) if "knowledge" in name} == expected
