"""The Additive Factors Model (AFM) and Performance Factors Analysis (PFA).

    AFM: logit P(right) = the student's ability + over the step's KCs (ease + rate * opportunities)
    PFA: logit P(right) = over the step's KCs (ease + gain * right answers + loss * wrong answers)

Counts are of the student's earlier steps on the KC. A KC's weights are shared ones plus its own, so
a KC that the fit did not see gets the shared ones. A student that it did not see has ability 0.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special

from justlearned.bkt.practice import run_starts
from justlearned.kernels.arrays import Floats, Indices
from justlearned.kernels.logistic import fit_logistic
from justlearned.logs.columns import joint_codes

BASELINES = ("afm", "pfa")
MOST_STEPS = 1_000_000
"""A larger log is sampled by student, since each fit holds all its steps in memory."""

SHARED_SD, EASE_SD, SLOPE_SD, ABILITY_SD = 10.0, 1.5, 0.3, 1.0
"""The priors on the weights, in logits."""


class Design(NamedTuple):
    """A row a step, however many KCs it has."""

    terms: sparse.csr_array
    """1 and each count, summed over the step's KCs. Then each of those again, for every KC."""
    correct: Floats
    student: Indices
    step: Indices
    """For each row of the frame that it was made from, its row here."""
    precision: Floats


def design_of(steps: pd.DataFrame, model: str, n_kcs: int) -> Design:
    """From whole students' `student`, `step_number`, `correct` and `kc_number`, or -1 if unseen."""
    student, _ = pd.factorize(steps["student"])
    kc, correct = steps["kc_number"].to_numpy(), steps["correct"].to_numpy(np.float64)
    step = joint_codes(student, steps["step_number"].to_numpy())
    n_right, n_wrong = _earlier_answers(steps, student)
    counts = [np.ones(len(step)), *([n_right + n_wrong] if model == "afm" else [n_right, n_wrong])]

    def summed(values: Floats, column: Indices, width: int) -> sparse.csr_array:
        return sparse.csr_array((values, (step, column)), (step.max() + 1, width))

    shared = [summed(count, np.zeros_like(kc), 1) for count in counts]
    own = [summed(count * (kc >= 0), np.maximum(kc, 0), n_kcs) for count in counts]
    sds = [SHARED_SD] * len(counts) + [EASE_SD] * n_kcs + [SLOPE_SD] * n_kcs * (len(counts) - 1)
    example = np.zeros(step.max() + 1, np.int64)
    example[step] = np.arange(len(step))
    terms = sparse.hstack([*shared, *own], "csr")
    return Design(terms, correct[example], student[example], step, np.array(sds) ** -2)


def _earlier_answers(steps: pd.DataFrame, student: Indices) -> tuple[Floats, Floats]:
    """The student's right and wrong answers on the KC, before each row."""
    curve = joint_codes(student, pd.factorize(steps["kc"])[0])
    order = np.lexsort((steps["step_number"].to_numpy(), curve))
    starts, correct = run_starts(curve[order]), steps["correct"].to_numpy(np.float64)[order]
    first, right_so_far = np.repeat(starts[:-1], np.diff(starts)), np.cumsum(correct) - correct
    n_right, n_steps = np.empty((2, len(order)))
    n_right[order], n_steps[order] = (
        right_so_far - right_so_far[first],
        np.arange(len(order)) - first,
    )
    return n_right, n_steps - n_right


def fit_without_each_fold(design: Design, model: str, row_folds: Indices, n_folds: int) -> Floats:
    """A row of weights a fold. `row_folds` is by row of the frame, and students stay in one."""
    fold = np.zeros(len(design.correct), np.int64)
    fold[design.step] = row_folds
    terms, precision = design.terms, design.precision
    if model == "afm":
        students = sparse.csr_array((np.ones(len(fold)), (np.arange(len(fold)), design.student)))
        terms = sparse.hstack([terms, students], "csr")
        precision = np.append(precision, np.full(students.shape[1], ABILITY_SD**-2))
    weights, fits = np.zeros(len(precision)), []
    for held_out in range(n_folds):
        training = np.flatnonzero(fold != held_out)
        weights = fit_logistic(terms[training], design.correct[training], precision, weights)
        fits.append(weights[: len(design.precision)])
    return np.array(fits)


def predict_by_fold(design: Design, weights: Floats, row_folds: Indices) -> Floats:
    """P(right) for each row of the frame, from the weights that left out its fold."""
    logits = (design.terms @ weights.T)[design.step, row_folds]
    return np.asarray(np.clip(special.expit(logits), 1e-9, 1 - 1e-9))
