"""How well a few measures of each student foretell an outside score."""

import numpy as np

from justlearned.kernels.agreement import MOST_CLUSTERS, Sums, resamples
from justlearned.kernels.arrays import Floats, Indices


def held_out_fit(measures: Floats, scores: Floats, folds: Indices) -> Floats:
    """Each student's score, as predicted by a regression on the students of the other folds."""
    terms = np.column_stack([np.ones(len(scores)), measures])
    predicted = np.empty(len(scores))
    for fold in np.unique(folds):
        weights, *_ = np.linalg.lstsq(terms[folds != fold], scores[folds != fold])
        predicted[folds == fold] = terms[folds == fold] @ weights
    return predicted


def residuals(columns: Floats, covariates: Floats) -> Floats:
    """What a regression on the covariates leaves of each column. Mere rounding becomes 0."""
    terms = np.column_stack([np.ones(len(columns)), covariates])
    left = columns - terms @ np.linalg.lstsq(terms, columns)[0]
    return np.asarray(left * (left.std(axis=0) > 1e-9 * abs(columns).max(axis=0)))


def resampled_r(measure: Floats, scores: Floats, seed: int) -> Floats:
    """Pearson's r, then its value in each bootstrap resample. One seed gives the same resamples."""
    p, y = measure - measure.mean(), scores - scores.mean()
    group = np.arange(len(y)) % MOST_CLUSTERS
    sums = Sums(
        *(
            np.bincount(group, part).astype(float)
            for part in (np.ones(len(y)), y, y * y, p, p * p, p * y)
        )
    )
    with np.errstate(all="ignore"):
        return sums.total(resamples(len(sums.n), seed)).r
