"""Every feature, on a log small enough to work by hand."""

from datetime import UTC, datetime

import pytest

from justlearned.features.catalog import all_features, available_features
from justlearned.settings.detector import FeatureSettings
from justlearned.stages.features.time_norms import add_time_z, fit_time_norms
from justlearned.stages.features.windows import compute_features
from justlearned.stages.steps.profile import profile_log
from justlearned.stages.steps.roll_up import roll_up, step_rows
from justlearned.stages.workspace import Workspace
from justlearned.tables.detector import TIME_NORMS
from justlearned.tables.frames import frame_of
from justlearned.tables.logs import TRANSACTIONS

MONDAY_14_59 = int(datetime(2024, 1, 8, 14, 59, tzinfo=UTC).timestamp())
FLAGS = ("bottom_out", "near_bottom_out", "is_scaffold", "asked_scaffold", "is_choice", "is_number")
# when, problem, step, outcome, KCs, element, seconds, flags
ACTIONS = [
    (0, "p1", "a", "incorrect", "", "e1", 10, "is_number"),  # 1: x, by its later correct action
    (10, "p1", "a", "hint", "", "e1", 20, "near_bottom_out"),
    (20, "p1", "a", "incorrect", "z", "e1", 30, ""),
    (25, "p1", "", None, "", "e1", 5, ""),  # a page view
    (30, "p1", "b", "correct", "xy", "e2", 15, "is_choice"),  # 4: two KCs
    (40, "p1", "a", "hint", "", "e1", 40, "bottom_out"),  # a return, after the next step began
    (50, "p1", "a", "correct", "x", "e1", 700, ""),
    (70, "p2", "a", "hint", "y", "e1", 5, "bottom_out asked_scaffold"),  # 7
    (80, "p3", "a", "incorrect", "", "e3", 5, "is_scaffold"),  # 8: no KC
    (85, "p3", "a", "incorrect", "", "e3", 5, "is_scaffold"),
    (90, "p4", "a", "incorrect", "x", "e3", 25, "is_scaffold"),  # 10
    (99, "p5", "a", "incorrect", "x", "e4", 20, ""),  # 11
    (100, "p6", "a", "correct", "x", "e4", 20, "is_scaffold"),  # 12
]
NORMS = [
    {"problem": "p1", "step": "a", "mean": 20.0, "sd": 10.0},
    {"kc": "x", "mean": 20.0, "sd": 5.0},
]
# z by action: -1 0 1 | -1 | 2 none | none | none none | 1 | 0 | 0
_ = None
# fmt: off
STEPS = [(1, "x"), (4, "x"), (4, "y"), (7, "y"), (10, "x"), (11, "x"), (12, "x")]
EXPECTED = {
    "first_correct":            [0, 1, 1, 0, 0, 0, 1],
    "first_wrong":              [1, 0, 0, 0, 1, 1, 0],
    "first_help":               [0, 0, 0, 1, 0, 0, 0],
    "answer_chosen":            [0, 1, 1, 0, 0, 0, 0],
    "answer_filled":            [1, 0, 0, 1, 1, 1, 1],
    "answer_number":            [1, 0, 0, 0, 0, 0, 0],
    "answer_string":            [0, 1, 1, 1, 1, 1, 1],
    "saw_bottom_out":           [0, 0, 0, 1, 0, 0, 0],
    "saw_near_bottom_out":      [1, 0, 0, 0, 0, 0, 0],
    "scaffold":                 [0, 0, 0, 0, 1, 0, 1],
    "ends_in_scaffold":         [0, 0, 0, 1, 0, 1, 0],
    "ends_in_unasked_scaffold": [0, 0, 0, 0, 0, 1, 0],
    "kc_scaffolds":             [0, 0, 0, 0, 0, 1, 1],
    "first_seconds":            [10, 15, 15, 5, 25, 20, 20],
    "first_seconds_z":          [-1, -1, -1, _, 1, 0, 0],
    "seconds_z_last_3":         [-1, 0, 0, 2, 1, 1, 1],
    "seconds_z_last_5":         [-1, -1, -1, 2, 1, 1, 1],
    "seconds_since_kc":         [_, 10, _, 40, 40, 9, 1],
    "in_school_hours":          [1, 1, 1, 0, 0, 0, 0],
    "not_correct_last_5":       [1, 3, 3, 3, 4, 5, 4],
    "not_correct_last_8":       [1, 3, 3, 5, 6, 6, 6],
    "help_last_5":              [0, 1, 1, 2, 1, 1, 0],
    "help_last_8":              [0, 1, 1, 3, 2, 2, 2],
    "bottom_out_last_8":        [0, 0, 0, 2, 2, 2, 2],
    "same_element_last_5":      [1, 1, 1, 4, 3, 1, 2],
    "stuck_on_element":         [0, 0, 0, 0, 1, 0, 0],
    "kc_opportunities":         [0, 1, 0, 1, 2, 3, 4],
    "kc_not_correct":           [0, 1, 0, 0, 1, 2, 3],
    "kc_share_not_correct":     [_, 1, _, 0, 1 / 2, 2 / 3, 3 / 4],
    "kc_errors_per_step":       [_, 2, _, 0, 1, 1, 1],
    "kc_help_per_step":         [_, 1, _, 0, 1, 2 / 3, 2 / 4],
    "kc_seconds":               [0, 60, 0, 15, 115, 140, 160],
    "steps_attempted":          [0, 1, 1, 2, 4, 5, 6],
    "errors_on_step":           [2, 0, 0, 0, 1, 1, 0],
    "hints_on_step":            [1, 0, 0, 1, 0, 0, 0],
    "solved_on_step":           [0, 1, 1, 0, 0, 0, 1],
    "seconds_on_step":          [60, 15, 15, 5, 25, 20, 20],
    "actions_since_kc":         [_, 1, _, 3, 4, 1, 1],
    # With p_correct .4 on x and .8 on y, the steps' surprises are -.4, .4, -.8, -.4, -.4, .6.
    "ability":                  [-.4 / 11, 0, 0, -.8 / 13, -1.2 / 14, -1.6 / 15, -1 / 16],
    "accuracy":                 [-.5 / 5, 0, 0, -.5 / 7, -1 / 8, -1.5 / 9, -1 / 10],
    "surprise_last_5":          [-.4, 0, 0, -.4, -1.2, -1.6, -.2],
    "surprise_last_25":         [-.4, 0, 0, -.8, -1.2, -1.6, -1],
    "kc_surprise":              [-.4, .2, .2, -.6, -.2, -.6, 0],
}
# fmt: on


def transaction(student, position, when, problem, step, outcome, kcs, element, seconds, flags):
    return {
        **{"student_id": student, "file_number": 0, "position": position, "grain": "view"},
        **{"problem": problem, "step": step, "outcome": outcome, "kcs": list(kcs)},
        **{"element": element, "seconds": float(seconds), "is_help": outcome == "hint"},
        "time": datetime.fromtimestamp(MONDAY_14_59 + when, UTC),
        "school_clock": MONDAY_14_59 + when + (5 * 86_400 if student == "on Saturday" else 0),
        **{flag: flag in flags.split() for flag in FLAGS},
    }


@pytest.fixture(scope="module")
def actions(spark):
    # Backwards, and beside a twin, to show that neither row order nor other students matter.
    rows = [
        transaction(student, position, *action)
        for position, action in enumerate(reversed(ACTIONS))
        for student in ("s", "on Saturday")
    ]
    transactions = frame_of(spark, TRANSACTIONS, rows)
    profile = profile_log(transactions)
    return roll_up(transactions, profile, Workspace(1)), profile


@pytest.fixture(scope="module")
def steps(spark, actions):
    actions, profile = actions
    traced = step_rows(actions).selectExpr(
        "student_id", "kc", "step_number", "correct", "if(kc = 'x', .4D, .8D) AS p_correct"
    )
    timed = add_time_z(actions, frame_of(spark, TIME_NORMS, NORMS))
    features = available_features(FeatureSettings(), profile.supplied)
    rows = compute_features(actions, timed, traced, features, Workspace(1)).collect()
    return {(row.student_id, row.step_number, row.kc): row for row in rows}


def test_every_feature_has_a_worked_case():
    assert {f.name for f in all_features(FeatureSettings()) if f.stored} == set(EXPECTED)


def test_the_steps_are_the_ones_with_a_kc(steps):
    assert sorted(key[1:] for key in steps if key[0] == "s") == STEPS


@pytest.mark.parametrize("name", EXPECTED)
def test_feature(steps, name):
    assert [steps["s", *step][name] for step in STEPS] == pytest.approx(EXPECTED[name])


def test_weekends_are_not_school_hours(steps):
    assert steps["on Saturday", 1, "x"].in_school_hours == 0


def test_norms_need_five_timed_actions_and_leave_out_absences(actions):
    norms = {(n.problem, n.kc): n for n in fit_time_norms(actions[0]).collect()}
    assert set(norms) == {("p1", None), (None, "x"), (None, "y")}
    step = norms["p1", None]
    assert (step.n_actions, step.mean, step.sd) == (8, 25, pytest.approx((1000 / 7) ** 0.5))
    assert norms[None, "y"].mean == 10


def test_a_log_of_bare_answers_supplies_no_time_or_help_feature():
    names = {feature.name for feature in available_features(FeatureSettings(), set())}
    assert {"first_correct", "kc_errors_per_step", "ability"} <= names
    assert not names & {"kc_seconds", "help_last_5", "same_element_last_5", "ends_in_scaffold"}
