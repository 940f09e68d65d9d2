"""Tests whether students do better after one problem than after the others of its KC.

Students are compared only with others who answered the same later step, so that step's difficulty
cancels. The answer to the problem itself is never used: it depends on the problem's difficulty,
and adjusting for it would make hard problems look like teachers.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from justlearned.kernels.arrays import Floats, Indices

LATER_ANSWERS = 2
MASTERED = 0.95
"""From here on a student has little left to learn, and the answer may end their practice."""
FEWEST_TO_ADJUST = 5
"""With fewer problems, a trend with difficulty cannot be told from the effects themselves."""
_CURVES_AT_ONCE = 4096
_RECENT_STEPS, _FADING = 8, 0.7


class Practice(NamedTuple):
    """Steps in order of curve (a student on a KC) and opportunity. Codes count from 0."""

    kc: Indices
    curve: Indices
    problem: Indices
    """Differs between KCs, like `item`."""
    item: Indices
    """The problem and step."""
    correct: Floats
    known_before: Floats


class Evidence(NamedTuple):
    """Sums by problem, which add up over separate sets of students."""

    n_compared: Floats
    score: Floats
    information: Floats
    """The effect is score / information."""
    clustered_variance: Floats
    pooled_variance: Floats
    """The score's variance if answers were independent, and as variable as the KC's in general."""


def weigh_problems(steps: Practice) -> Evidence:
    """A score test for each problem, in a regression on prior knowledge and the later step."""
    n_problems = int(steps.problem.max()) + 1
    start, later, lag = _later_answers(steps)
    if not len(start):
        return Evidence(*np.zeros((len(Evidence._fields), n_problems)))
    kc, curve, problem = steps.kc[start], steps.curve[start], steps.problem[start]
    cell = steps.item[later] * LATER_ANSWERS + lag
    before = [steps.known_before[start], _recent_ease(steps, start)]
    residual = _residuals(steps.correct[later], before, cell, kc)

    size = np.bincount(cell)[cell]
    shares = sparse.csr_array((1 / size, (cell, problem)), shape=(cell.max() + 1, n_problems))
    contrast = (1 - shares[cell, problem]).round(12)
    # Taking out a cell's mean shrinks its residuals, most of all in small cells.
    unshrunk = residual * np.sqrt(size / np.maximum(size - 1, 1))
    spread = _ratio(np.bincount(kc, unshrunk**2), np.bincount(kc, size > 1))
    return Evidence(
        n_compared=count_curves(curve[contrast > 0], problem[contrast > 0], n_problems),
        score=_totals(problem, residual, n_problems),
        information=_totals(problem, contrast, n_problems),
        clustered_variance=_clustered_variance(unshrunk, curve, problem, cell, shares),
        pooled_variance=_totals(problem, contrast * spread[kc], n_problems),
    )


def count_curves(curve: Indices, problem: Indices, n_problems: int) -> Floats:
    """How many different students each problem has."""
    pairs = np.sort(curve * n_problems + problem)
    distinct = pairs[np.diff(pairs, prepend=-1) != 0]
    return np.bincount(distinct % n_problems, minlength=n_problems).astype(np.float64)


def judge_problems(evidence: Evidence, difficulty: Floats) -> dict[str, Floats]:
    """Effects and their tests, for problems that all have some evidence."""
    effect = evidence.score / evidence.information
    # When a few students all answer rightly, their own residuals understate the noise.
    variance = np.maximum(evidence.clustered_variance, evidence.pooled_variance)
    variance = variance / evidence.information**2
    if np.count_nonzero(difficulty) >= FEWEST_TO_ADJUST:
        slope, slope_variance = _trend(difficulty, effect, variance)
        effect = effect - slope * difficulty
        variance = variance + slope_variance * difficulty**2
    error = np.sqrt(variance)
    p_value = 2 * special.stdtr(evidence.n_compared - 1, -np.abs(effect) / error)
    return {"effect": effect, "standard_error": error, "p_value": p_value}


def centred(values: Floats, group: Indices) -> Floats:
    """Each value less the mean of its group."""
    return values - _ratio(np.bincount(group, values), np.bincount(group))[group]


def _later_answers(steps: Practice) -> tuple[Indices, Indices, Indices]:
    """Pairs the first step of each visit to a problem, before mastery, with the answers after."""
    opens = (np.diff(steps.curve, prepend=-1) != 0) | (np.diff(steps.problem, prepend=-1) != 0)
    starts = np.flatnonzero(opens)
    start = np.repeat(starts[:-1], LATER_ANSWERS)
    lag = np.tile(np.arange(LATER_ANSWERS), len(starts) - 1)
    later = np.repeat(starts[1:], LATER_ANSWERS) + lag
    exists = np.append(steps.curve, np.full(LATER_ANSWERS, -1))[later] == steps.curve[start]
    counts = exists & (steps.known_before[start] < MASTERED)
    return start[counts], later[counts], lag[counts]


def _recent_ease(steps: Practice, start: Indices) -> Floats:
    """How easy the student's latest steps were, by which BKT has overrated their knowledge.

    A student who meets a hard problem now has had the easier ones before, so without this the
    hard problem would take the blame for the overrating.
    """
    ease = centred(steps.correct - centred(steps.correct, steps.item), steps.kc)
    first = np.searchsorted(steps.curve, steps.curve[start])
    recent = np.zeros(len(start))
    for back in range(1, _RECENT_STEPS + 1):
        recent += _FADING**back * ease[np.maximum(start - back, 0)] * (start - back >= first)
    return recent


def _residuals(correct: Floats, covariates: list[Floats], cell: Indices, kc: Indices) -> Floats:
    """What is left after a mean for each cell, and a slope on each covariate for each KC."""
    columns = [centred(column, cell) for column in (*covariates, correct)]
    while len(columns) > 1:
        x, *rest = columns
        squares = np.bincount(kc, x * x)
        columns = [y - _ratio(np.bincount(kc, x * y), squares)[kc] * x for y in rest]
    return columns[0]


def _clustered_variance(
    residual: Floats, curve: Indices, problem: Indices, cell: Indices, shares: sparse.csr_array
) -> Floats:
    """Each student adds to a problem's score by doing it, and takes from it as a comparison."""
    n_curves, (n_cells, n_problems) = curve.max() + 1, shares.shape
    own = sparse.csr_array((residual, (curve, problem)), shape=(n_curves, n_problems))
    by_cell = sparse.csr_array((residual, (curve, cell)), shape=(n_curves, n_cells))
    variance = np.zeros(n_problems)
    for first in range(0, n_curves, _CURVES_AT_ONCE):
        block = slice(first, first + _CURVES_AT_ONCE)
        parts = own[block] - by_cell[block] @ shares
        variance += np.bincount(parts.indices, parts.data**2, n_problems)
    return variance


def _trend(difficulty: Floats, effect: Floats, variance: Floats) -> tuple[float, float]:
    """The least-absolute-deviations slope and its variance. A few real effects do not move it.

    Tutors that stop at mastery keep more able students on after a hard problem, and so leave
    such a trend even when every problem teaches alike.
    """
    varies = difficulty != 0
    leverage = np.abs(difficulty[varies]) / np.sqrt(variance[varies])
    slopes = effect[varies] / difficulty[varies]
    median = np.quantile(slopes, 0.5, weights=leverage, method="inverted_cdf")
    return float(median), float(np.pi / 2 / (leverage**2).sum())


def _totals(group: Indices, values: Floats, n_groups: int) -> Floats:
    return np.asarray(np.bincount(group, values, n_groups), np.float64)


def _ratio(above: np.ndarray, below: np.ndarray) -> Floats:
    """0 where there is nothing but rounding to divide by."""
    return np.asarray(np.divide(above, below, out=np.zeros(len(above)), where=below > 1e-12))
