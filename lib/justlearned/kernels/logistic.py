"""Logistic regression on sparse terms, with a normal prior on each weight."""

import numpy as np
from scipy import sparse, special
from scipy.sparse.linalg import cg

from justlearned.kernels.arrays import Floats

_MOST_STEPS = 100
_TOLERANCE = 1e-6
"""The fit ends when Newton's method expects to gain less than this, in nats."""


def fit_logistic(
    terms: sparse.csr_array, correct: Floats, precision: Floats, start: Floats
) -> Floats:
    """The most probable weights. There is one optimum, so `start` changes only the time taken."""

    def loss_at(weights: Floats) -> float:
        logits = terms @ weights
        return float(np.logaddexp(0, logits).sum() - correct @ logits + precision @ weights**2 / 2)

    weights, loss, by_term = start, loss_at(start), terms.T.tocsr()
    for _ in range(_MOST_STEPS):
        chance = special.expit(terms @ weights)
        gradient = by_term @ (correct - chance) - precision * weights
        weighted = by_term.copy()
        weighted.data *= (chance * (1 - chance))[weighted.indices]
        curvature = weighted @ terms + sparse.diags_array(precision)
        move, _ = cg(curvature, gradient, rtol=1e-4, M=sparse.diags_array(1 / curvature.diagonal()))
        while (gain := gradient @ move) > _TOLERANCE and (trial := loss_at(weights + move)) > loss:
            move /= 2
        if gain <= _TOLERANCE:
            return np.asarray(weights + move)
        weights, loss = weights + move, trial
    return weights
