from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adjusted_runs import (
    SHAPE_WORLDS,
    assist09_steps,
    grid_steps,
    hashed,
    shuffled,
    simulated_steps,
    verdicts_of,
    wrong_verdicts,
)
from bkt_truth import log_of
from justlearned.adjusted.verdicts import LEARNING_VERDICTS
from marks import slow


def verdicts(tmp_path, truth, students=1000, seed=0, **world):
    return verdicts_of(simulated_steps(tmp_path, students, seed, **SHAPE_WORLDS[truth] | world))


@pytest.mark.parametrize(
    ("truth", "expected"),
    [
        ("sudden", "sudden"),
        ("gradual", "gradual"),
        ("none", "no_learning"),
        ("streaks", "no_learning"),
    ],
)
@pytest.mark.parametrize("mastery_stopping", [*slow(False), True])
def test_most_verdicts_are_right_and_none_is_wrong(tmp_path, truth, expected, mastery_stopping):
    found = verdicts(tmp_path, truth, mastery_stopping=mastery_stopping)["verdict"]
    assert not wrong_verdicts(found, truth).any()
    assert Counter(found)[expected] >= 7


@pytest.mark.parametrize("truth", ["sudden", *slow("streaks", "gradual", "none")])
def test_a_fixed_order_can_show_only_sudden_learning(tmp_path, truth):
    found = verdicts(tmp_path, truth, order="hard_to_easy")
    assert set(found["verdict"]) - {"cannot_tell"} == ({"sudden"} if truth == "sudden" else set())
    assert found["verdict_reason"].str.contains("fixed order").all()
    assert found["rise"].isna().all()


@pytest.mark.slow
def test_the_rise_is_what_the_answers_show_where_nothing_else_changes(tmp_path):
    steps = simulated_steps(tmp_path, 2000, 1, course=True, gradual=True, kcs=6)
    shares = 100 * steps.pivot_table("correct", "kc", "opportunity")
    found = verdicts_of(steps).set_index("kc")
    assert list(found["rise"]) == pytest.approx(list(shares[10] - shares[1]), abs=4)


@pytest.mark.slow
def test_the_rises_interval_covers_zero_where_there_are_only_streaks(tmp_path):
    found = verdicts(tmp_path, "streaks", 200, kcs=100, mastery_stopping=True)
    assert 0.9 <= ((found["rise_low"] < 0) & (found["rise_high"] > 0)).mean() < 1


@pytest.mark.parametrize(
    ("moments", "noise", "verdicts"),
    [
        ((1, 9), 0, ["sudden"]),
        ((12, 25), 0.02, ["sudden"]),
        ((30, 40), 0.15, ["cannot_tell"]),
    ],
)
def test_clean_or_late_jumps_are_never_no_learning(moments, noise, verdicts):
    rng = np.random.default_rng(0)
    knows = np.arange(moments[1] + 10) >= rng.integers(*moments, (1, 300, 1))
    answers = knows ^ (rng.random(knows.shape) < noise)
    assert list(verdicts_of(grid_steps(answers, in_order=False))["verdict"]) == verdicts


def judged(sequences):
    log = log_of(sequences).assign(problem=None, step=None, step_number=lambda log: log.index)
    return verdicts_of(hashed(log)).iloc[0]


@pytest.mark.parametrize(
    ("sequences", "reason"),
    [
        (["0011"] * 19, "Fewer than 20"),
        (["0", "1"] * 500, "Fewer than 20"),
        (["00", "01", "10", "11"] * 2000, "too soon"),
        (["010101", "101010"] * 12, "too few answers"),
        (["110100", "111000", "101010"] * 100, "get worse"),
    ],
)
def test_it_says_why_it_cannot_tell(sequences, reason):
    found = judged(sequences)
    assert found["verdict"] == "cannot_tell"
    assert reason in found["verdict_reason"]


@settings(max_examples=40)
@given(st.lists(st.text("01", min_size=1, max_size=40), min_size=1, max_size=4), st.integers(1, 60))
def test_any_answers_get_a_verdict_that_its_rise_bears_out(sequences, copies):
    found = judged(sequences * copies)
    if found["verdict"] in LEARNING_VERDICTS:
        assert 0 <= found["rise_low"] <= found["rise"] <= found["rise_high"] <= 100
    elif found["verdict"] == "no_learning":
        assert found["rise_high"] < 5
    else:
        assert found["verdict"] == "cannot_tell"
    assert not abs(found["z_over_gradual"] or 0) > 1000


@pytest.mark.slow
def test_a_real_log_shows_learning_until_it_is_shuffled(shared):
    steps = assist09_steps(shared)
    real, control = (verdicts_of(each)["verdict"] for each in (steps, shuffled(steps, 0)))
    assert real.isin(LEARNING_VERDICTS).sum() > 60
    assert control.isin(LEARNING_VERDICTS).sum() <= 1
