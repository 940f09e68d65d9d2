"""M5' feature selection for linear regression, as Weka and RapidMiner do it."""

import numpy as np

from justlearned.kernels.arrays import Floats
from justlearned.kernels.moments import Moments

RIDGE = 1e-8
COLLINEAR_STRENGTH = 1.5
_NEGLIGIBLE = 1e-10


def select_features(moments: Moments) -> list[int]:
    """The columns to keep, in order."""
    varies = np.diag(moments.cross) > _NEGLIGIBLE**2 * moments.weight * moments.mean**2
    if not varies[-1]:
        return []
    spread = np.where(varies, np.sqrt(np.diag(moments.cross)), 1)
    correlations = moments.cross / np.outer(spread, spread)
    kept = _independent(correlations, np.flatnonzero(varies[:-1]).tolist())
    strengths, error = _fit(correlations, kept, moments.n)
    while kept and strengths.max() > COLLINEAR_STRENGTH:
        del kept[strengths.argmax()]
        strengths, error = _fit(correlations, kept, moments.n)

    error_scale = (moments.n - len(kept) - 1) / error
    score = error * error_scale + 2 * (len(kept) + 1)
    while kept:
        fewer = np.delete(kept, strengths.argmin()).tolist()
        strengths, error = _fit(correlations, fewer, moments.n)
        fewer_score = error * error_scale + 2 * (len(fewer) + 1)
        if fewer_score >= score:
            break
        kept, score = fewer, fewer_score
    return kept


def least_squares(moments: Moments) -> tuple[Floats, float]:
    """Weights and intercept, for columns that `select_features` has kept."""
    spread = np.sqrt(np.diag(moments.cross)[:-1])
    correlations = moments.cross[:-1, :-1] / np.outer(spread, spread)
    weights = np.linalg.solve(correlations, moments.cross[:-1, -1] / spread) / spread
    return weights, float(moments.mean[-1] - weights @ moments.mean[:-1])


def _independent(correlations: Floats, candidates: list[int]) -> list[int]:
    """Drops each column that those before it determine exactly."""
    kept: list[int] = []
    left = correlations.copy()
    for column in candidates:
        if left[column, column] > _NEGLIGIBLE:
            kept.append(column)
            left -= np.outer(left[column], left[column]) / left[column, column]
    return kept


def _fit(correlations: Floats, columns: list[int], n: int) -> tuple[Floats, float]:
    """Each column's strength, and the share of the target's variance left unexplained."""
    among, with_target = correlations[np.ix_(columns, columns)], correlations[columns, -1]
    weights = np.linalg.solve(among + np.eye(len(columns)) * RIDGE / (n - 1), with_target)
    error = 1 - 2 * weights @ with_target + weights @ among @ weights
    return np.abs(weights), max(float(error), np.finfo(float).eps)
