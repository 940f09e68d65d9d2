"""Means and their differences, with errors that take the student, not the step, as the unit."""

from typing import Any

import numpy as np
from scipy import sparse, special

from justlearned.kernels.arrays import Floats, Indices

USUAL_Z = 1.96
"""The standard errors on each side of a 95% interval."""


def means_by_level(
    student: Indices, level: Indices, totals: Floats, weights: Floats, n_levels: int
) -> tuple[Floats, sparse.csc_array]:
    """Each level's sum of `totals` over its sum of `weights`, and how far each student moves that.

    The influences have a row a student and a column a level. A level with no weight has NaN.
    """
    weight = np.bincount(level, weights, n_levels)
    weight[weight == 0] = np.nan
    means = np.bincount(level, totals, n_levels) / weight
    influence = np.nan_to_num((totals - means[level] * weights) / weight[level])
    shape = (int(student.max(initial=0)) + 1, n_levels)
    return means, sparse.csc_array((influence, (student, level)), shape)


def variances_from_first(influences: sparse.csc_array) -> Floats:
    """For each level's difference from the first. A student may be in both."""
    own, shared = influences.power(2).sum(axis=0), influences.T @ influences[:, [0]].toarray()[:, 0]
    return np.asarray(np.maximum(own + own[0] - 2 * shared, 0))


def t_test(estimate: Floats, variance: Floats, n_students: Floats) -> tuple[Floats, Floats, Floats]:
    """The ends of a 95% interval, and a two-sided p-value. NaN if the students do not vary."""
    freedom = np.where((n_students > 1) & (variance > 1e-20), n_students - 1, np.nan)
    error = np.sqrt(variance * n_students / freedom)
    margin = special.stdtrit(freedom, 0.975) * error
    p_value = 2 * special.stdtr(freedom, -np.abs(estimate) / error)
    return estimate - margin, estimate + margin, p_value


def mean_with_interval(totals: Floats, weights: Floats) -> tuple[float, float, float]:
    """From the sums of each cluster of students."""
    mean = totals.sum() / weights.sum()
    variance = np.square(totals - mean * weights).sum() / weights.sum() ** 2
    low, high, _ = t_test(np.array(mean), variance, np.array(np.count_nonzero(weights)))
    return float(mean), float(low), float(high)


def share_interval(share: Any, n_students: Any) -> tuple[Any, Any]:
    """Wilson's 95% interval, which holds near 0 and 1. For numbers or for arrays of them."""
    pull = USUAL_Z**2 / n_students
    centre, margin = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (centre - margin) / (1 + pull), (centre + margin) / (1 + pull)


def benjamini_hochberg(p_values: Floats) -> Floats:
    """q-values, with NaN left out. Written out, as importing scipy.stats slows a small run."""
    rising = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    scaled = p_values[rising] * len(rising) / np.arange(1, len(rising) + 1)
    q_values = np.full(len(p_values), np.nan)
    q_values[rising] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q_values
