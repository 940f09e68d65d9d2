"""Judges whether the rows that repeat a problem are retries or steps."""

import math

import numpy as np

from justlearned.errors import JustLearnedError
from justlearned.kernels.arrays import Indices
from justlearned.logs.actions import PROBLEM_STEP, later_attempts
from justlearned.logs.columns import Fields, Mask, codes_of, sorted_by

JUDGED_ROWS = 50_000
"""A larger log is judged by this many rows, taken student by student."""
_BEYOND_CHANCE = 3.3  # standard deviations: one log in two thousand


def judge_repeats(fields: Fields, rows: Indices, grain: str) -> str | None:
    """The `input.repeats` that these rows call for, if any. They are actions, in order."""
    if len(rows) > JUDGED_ROWS:
        student = codes_of(fields, rows, "student_id")
        rows = rows[student <= np.searchsorted(np.bincount(student).cumsum(), JUDGED_ROWS)]
    return _judge_attempts(fields, rows) if grain == "attempt" else _judge_problems(fields, rows)


def look_like_retries(again: Mask, is_right: Mask) -> bool:
    """Whether going again follows wrong answers far more often than right ones, and not by chance.

    In a log too short to beat chance, it must follow most wrong answers and no right one.
    """
    n, n_after_wrong, n_wrong = again.sum(), (again & ~is_right).sum(), (~is_right).sum()
    share = n_wrong / max(1, len(is_right))
    if n < 2 or n_after_wrong * (1 - share) <= 3 * (n - n_after_wrong) * share:
        return False
    beats_chance = n_after_wrong - n * share > _BEYOND_CHANCE * math.sqrt(n * share * (1 - share))
    return bool(beats_chance or n == n_after_wrong >= 0.75 * n_wrong)


def _judge_problems(fields: Fields, rows: Indices) -> str | None:
    rows = rows[sorted_by(codes_of(fields, rows, "student_id"))]
    stays = np.ones(max(0, len(rows) - 1), bool)
    for name in set(PROBLEM_STEP) & set(fields):
        stays &= np.diff(codes_of(fields, rows, name)) == 0
    has_no_kc = fields["kc"].equals("")[rows]
    is_same_kc = (np.diff(codes_of(fields, rows, "kc")) == 0) | has_no_kc[1:] | has_no_kc[:-1]
    is_right = fields["outcome"].equals("correct")[rows[:-1]]
    if not look_like_retries(stays & is_same_kc, is_right):
        return None
    after_wrong, after_right = stays[~is_right].mean(), stays[is_right].mean()
    if after_wrong >= 0.5 and after_right <= 0.05 and stays.sum() >= 10:
        return "retries"
    raise JustLearnedError(
        f"The same problem follows at once after {after_wrong:.0%} of wrong answers and "
        f"{after_right:.0%} of right ones. If those rows are retries, --set input.repeats=retries, "
        "and if problems have several steps, name them in input.columns.step. If each row is a "
        "step of its own, --set input.repeats=steps."
    )


def _judge_attempts(fields: Fields, rows: Indices) -> str | None:
    """A retry seldom follows a right answer. Where many do, `attempt` counts something else."""
    order, is_later = later_attempts(fields, rows)
    attempt, is_right = fields["attempt"].numbers(), fields["outcome"].equals("correct")
    is_retry = is_later[1:] & ~np.isnan(attempt[rows[order[1:]]])
    n_after_right = (is_retry & is_right[rows[order[:-1]]]).sum()
    if n_after_right < max(3, 0.25 * is_retry.sum()):
        return None
    rows = rows[sorted_by(codes_of(fields, rows, "student_id", "kc"))]
    is_same_curve = np.diff(codes_of(fields, rows, "student_id", "kc")) == 0
    if (np.diff(attempt[rows])[is_same_curve] == 1).all():
        return "steps"  # it counts practice on the KC
    raise JustLearnedError(
        f"Of the rows that the attempt column makes retries, {n_after_right / is_retry.sum():.0%} "
        "follow a right answer, so it may count something else. If each row is a step, --set "
        "input.repeats=steps. If they are retries, --set input.repeats=retries."
    )
