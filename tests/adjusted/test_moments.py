"""The adjusted model against simulated truth, and on real logs."""

import numpy as np
import pandas as pd
import pytest

from adjusted_runs import (
    ORDERS,
    against_truth,
    assist09_steps,
    auc,
    curves_of,
    fitted,
    hashed,
    mixed_course,
    one_level_steps,
    shuffled,
    simulated_steps,
    traced,
    with_bkt,
)
from justlearned.adjusted import fitting
from marks import slow


@pytest.mark.parametrize("order", [*slow(*ORDERS[:2]), ORDERS[2]])
def test_moments_are_found_in_any_order_of_problems(tmp_path, order):
    found = against_truth(simulated_steps(tmp_path, 1000, 1, course=True, order=order))
    assert 0.88 < found["found"] < 1.1
    assert found["true_auc"] - 0.015 < found["auc"] < found["true_auc"]
    assert found["precision"] > 0.8
    assert found["recall"] > 0.5
    assert found["auc"] > found["bkt_auc"] + 0.02


@pytest.mark.parametrize("seed", [0, *slow(*range(1, 20))])
def test_easier_problems_are_not_taken_for_learning(tmp_path, seed):
    world = {"course": True, "order": "hard_to_easy", "learning": False}
    found = against_truth(simulated_steps(tmp_path, 1000, seed, **world))
    assert found["per_curve"] < 0.05 < 0.15 < found["bkt_per_curve"]
    assert found["called"] < 0.01


@pytest.mark.parametrize(("students", "kcs", "sd"), [(1000, 1, 0), (300, 6, 0.75), (100, 12, 1)])
def test_nor_is_chance_where_students_have_no_two_levels(students, kcs, sd):
    for seed in range(6):
        steps = traced(one_level_steps(seed, students, kcs, sd))
        assert steps["p_j_adjusted"].sum() / students / kcs < 0.1


@pytest.mark.slow
def test_a_flat_kc_borrows_no_learning_from_the_others(tmp_path):
    steps = traced(mixed_course(tmp_path, 1000, 0, n_flat=4, order="hard_to_easy"))
    flat, rest = steps[steps["is_flat"]], steps[~steps["is_flat"]]
    assert flat["p_j_adjusted"].sum() / flat["curve"].nunique() < 0.1
    assert rest["p_j_adjusted"].sum() > 0.85 * rest["learned"].sum()


def test_learning_on_other_kcs_at_the_same_time_hides_none(tmp_path):
    found = against_truth(simulated_steps(tmp_path, 500, 2, course=True, interleaved=12))
    assert found["found"] == pytest.approx(1, abs=0.07)


@pytest.mark.parametrize(
    ("world", "named"), [({"kcs": 1}, True), ({"multi_kc_share": 0.3}, True), ({}, False)]
)
def test_one_kc_several_kcs_a_step_and_no_problem_names(tmp_path, world, named):
    steps = simulated_steps(tmp_path, 500, 3, steps_per_student=40, **{"kcs": 6} | world)
    found = against_truth(steps if named else hashed(steps.assign(problem=None, step=None)))
    assert found["found"] == pytest.approx(1, abs=0.12)
    assert found["auc"] > found["bkt_auc"] - 0.005


def test_a_kc_too_large_for_a_worker_is_fitted_on_a_sample(tmp_path, monkeypatch):
    steps = simulated_steps(tmp_path, 2000, 4, course=True, kcs=2)
    whole = traced(steps)["p_j_adjusted"]
    monkeypatch.setattr(fitting, "MOST_KC_STEPS", 8000)
    sampled = traced(steps)["p_j_adjusted"]
    assert 0.98 < whole.corr(sampled) < 1 - 1e-6


@pytest.mark.slow
def test_it_predicts_held_out_students_of_a_real_log(shared):
    steps = assist09_steps(shared)
    folds = [steps["student"] % 6 == fold for fold in range(6)]
    held_out = pd.concat(traced(steps[fold], fitted(steps[~fold])) for fold in folds)
    assert auc(held_out["p_correct_adjusted"], held_out["correct"]) > 0.775


@pytest.mark.slow
def test_statuses_on_a_real_log_agree_with_the_answers_and_vanish_when_shuffled(shared):
    steps = assist09_steps(shared)
    curves, control = (curves_of(with_bkt(traced(each))) for each in (steps, shuffled(steps, 0)))
    no_right, no_wrong = (
        curves.query("n_correct == 0"),
        curves.query("n_correct == n_opportunities"),
    )
    assert set(no_right["status"]) <= {"not_yet", "unclear"}
    assert no_right["mastered_at"].isna().all()
    assert set(no_wrong["status"]) <= {"knew_it", "unclear"}
    assert curves["moment_of_learning"].notna().equals(curves["status"] == "learned")
    assert (
        np.mean(control["status"] == "learned")
        < 0.005
        < 0.1
        < np.mean(curves["status"] == "learned")
    )
