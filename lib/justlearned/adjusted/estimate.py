"""Fits one form of the model to one KC's practice."""

from dataclasses import dataclass

import numpy as np

from justlearned.adjusted.practice import Practice
from justlearned.kernels.adjusted.model import N_VALUES, Posterior, empty_posterior
from justlearned.kernels.adjusted.objective import Objective, Prior, values_at
from justlearned.kernels.adjusted.search import search
from justlearned.kernels.arrays import Floats

MOST_PASSES = 200


@dataclass(frozen=True)
class Fit:
    form: int
    prior: Prior
    point: Floats
    loss: float
    posterior: Posterior

    @property
    def values(self) -> Floats:
        return values_at(self.point, self.prior.most_gap)

    @property
    def eases(self) -> Floats:
        return self.point[N_VALUES:]

    @property
    def weights(self) -> Floats:
        """How far the eases lie from what the prior expected: in level, and slope on lateness."""
        return np.asarray((self.eases - self.prior.ease) @ self.prior.to_weights)

    def posterior_of(self, practice: Practice) -> Posterior:
        """For other students of the same KC."""
        return fit(practice, self.form, self.prior, self.point, most_passes=0).posterior


def fit(
    practice: Practice,
    form: int,
    prior: Prior,
    start: Floats | None = None,
    most_passes: int = MOST_PASSES,
) -> Fit:
    """The most probable point, searched for from `start` or else from the prior's means."""
    point = np.concatenate([prior.mean, prior.ease]) if start is None else start.copy()
    posterior = empty_posterior(practice.curves)
    objective = Objective(practice.curves, practice.item, form, prior)
    return Fit(form, prior, point, search(objective, point, posterior, most_passes), posterior)
