import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adjusted_runs import curves_of, hashed, traced, with_bkt
from bkt_truth import log_of, model_of
from bkt_truth import traced as bkt_traced
from justlearned.stages.curves.status import mastery_of, status_of


def mastery(answers, values):
    steps = bkt_traced(log_of([answers]), model_of(values))
    arrays = {name: steps[name].to_numpy(float) for name in ("correct", "p_known_after")}
    found = mastery_of(arrays, np.array([0, len(steps)]), 0.95)
    return np.nan_to_num(found["mastered_at"][0]), found["mastered"][0]


@pytest.mark.parametrize(
    ("answers", "values", "expected"),
    [
        ("0111", (0.3, 0.2, 0.2, 0.1), (4, True)),
        ("011100000", (0.3, 0.2, 0.2, 0.1), (4, False)),
        ("000000000", (0.1, 0.8, 0.1, 0.3), (0, False)),  # errors alone take knowledge to 1
        ("01", (0.999, 0.2, 0.2, 0.3), (2, True)),
    ],
)
def test_mastery_needs_a_right_answer_and_can_be_lost(answers, values, expected):
    assert mastery(answers, values) == expected


@pytest.mark.parametrize(
    ("answers", "adjusted", "bkt", "status", "moment"),
    [
        ("0011", (0, 0.1, 0.8, 0.9), 0.5, "learned", 2),
        ("0011", (0, 0.1, 0.5, 0.6), 0.5, "unclear", None),
        ("1110", (0, 0.8, 0.8, 0.9), 0.5, "unclear", None),
        ("0100", (0, 0.8, 0.8, 0.9), 0.5, "unclear", None),
        ("1111", (0.2, 0.5, 0.6, 0.7), 0.9, "knew_it", None),
        ("1101", (0.2, 0.5, 0.6, 0.7), 0.9, "unclear", None),
        ("0111", (0.1, 0.1, 0.1, 0.2), 0.9, "unclear", None),
        ("1101", (0.9, 0.9, 0.9, 0.9), 0.9, "knew_it", None),
        ("0001", (0.9, 0.9, 0.9, 0.9), 0.9, "unclear", None),
        ("0000", (0.9, 0.9, 0.9, 0.9), 0.1, "not_yet", None),
        ("0100", (0.1, 0.1, 0.1, 0.2), 0.2, "not_yet", None),
        ("0100", (0.1, 0.1, 0.4, 0.6), 0.2, "unclear", None),
        ("0000", (0.1, 0.1, 0.4, 0.6), 0.2, "not_yet", None),
        ("1111", (0.1, 0.1, 0.1, 0.2), 0.2, "unclear", None),
        ("0011", (np.nan,) * 4, 0.1, None, None),
    ],
)
def test_each_status(answers, adjusted, bkt, status, moment):
    steps = {
        "correct": np.array(list(answers), float),
        "p_known_adjusted": np.array(adjusted, float),
        "p_j_adjusted": np.diff(adjusted, append=1),
        "p_known_hindsight": np.full(4, bkt),
    }
    found = status_of(steps, np.array([0, 4]), np.array([False]))
    assert found["status"].to_pylist() == [status]
    assert np.nan_to_num(found["moment_of_learning"]) == [moment or 0]


@settings(max_examples=40)
@given(st.lists(st.text("01", min_size=1, max_size=12), min_size=1, max_size=30))
def test_no_status_goes_against_the_answers(sequences):
    log = log_of(sequences).assign(problem=None, step=None, step_number=lambda log: log.index)
    curves = curves_of(with_bkt(traced(hashed(log))))
    parts = curves[["p_known_from_start", "p_learned", "p_never_learned"]]
    assert parts.sum(axis=1).tolist() == pytest.approx([1] * len(curves))
    for curve in curves.itertuples():
        answers = np.array(list(sequences[int(curve.student_id[1:])]), int)
        assert pd.notna(curve.moment_of_learning) == (curve.status == "learned")
        if curve.status == "learned":
            before, after = np.split(answers, [int(curve.moment_of_learning)])
            assert after.mean() > before.mean()
        assert answers.any() or not (curve.mastered or curve.status == "knew_it")
        assert curve.status != "not_yet" or not (answers.all() or curve.mastered)
