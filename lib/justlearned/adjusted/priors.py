"""What each fit assumes before it sees the answers. All are normal, given as a mean and an SD."""

import numpy as np
from scipy.special import logit

from justlearned.adjusted.practice import Practice
from justlearned.kernels.adjusted.model import (
    ABILITY_WEIGHT,
    GAP,
    GRADUAL,
    LEARN,
    LEARN_SLOPE,
    LEARN_SPREAD,
    N_VALUES,
    PRIOR,
    PRIOR_SLOPE,
    SPREAD,
    STREAKS,
    SUDDEN,
    TREND,
)
from justlearned.kernels.adjusted.objective import Prior
from justlearned.kernels.arrays import Floats

Normals = dict[int, tuple[float, float]]
"""By value. One that is not listed is 0. GAP's is on the search's scale: about log(gap - 1.5)."""

_VAGUE: Normals = {
    ABILITY_WEIGHT: (0.7, 0.5),
    GAP: (0, 1),
    SPREAD: (0.5, 0.5),
    PRIOR: (0, 1.5),
    PRIOR_SLOPE: (0, 0.5),
    LEARN: (-2, 1.5),
    LEARN_SLOPE: (0, 0.5),
}
_FLAT: Normals = _VAGUE | {GAP: (0.3, 1), PRIOR: (0, 3), LEARN: (-6, 0), LEARN_SLOPE: (0, 0)}
"""Next to nobody learns, and all may be at one level."""
_BY_FORM: dict[int, Normals] = {
    SUDDEN: _VAGUE,
    GRADUAL: _VAGUE | {LEARN_SPREAD: (0.4, 0.3)},
    STREAKS: _VAGUE | {TREND: (0, 1), LEARN_SLOPE: (0, 0)},
}
MOST_GAP = 10.0
_MOST_STREAK_GAP = 5.0
"""With a larger gap, a streak could stand in for all of a step up, and leave the trend at 0."""
_BETWEEN_KCS = {
    ABILITY_WEIGHT: 0.2,
    GAP: 0.35,
    SPREAD: 0.21,
    PRIOR: 0.7,
    PRIOR_SLOPE: 0.2,
    LEARN: 0.7,
    LEARN_SLOPE: 0.2,
}
"""The SDs of a KC's values around the pooled ones."""

# The SDs of the weights on an item's traits: the level of all the eases, and lateness.
_VAGUE_LEVEL, _LEVEL_BETWEEN_KCS, _LATENESS = 1.5, 0.7, 2.0
_LATEST_PLACE, _PLACES_A_UNIT, _IMAGINED_VISITS = 20, 5, 20


def standalone_prior(practice: Practice, form: int) -> Prior:
    """Vague, and owing nothing to the other KCs."""
    share = (practice.correct.sum() + 1) / (len(practice) + 2)
    ease = np.full(practice.n_items, logit(share))
    prior = _prior(_BY_FORM[form], ease, _traits(practice), _VAGUE_LEVEL)
    return prior._replace(most_gap=_MOST_STREAK_GAP) if form == STREAKS else prior


def without_learning(prior: Prior) -> Prior:
    mean, sd = _means_and_sds(_FLAT)
    return prior._replace(mean=mean, sd=sd)


def pooled_prior(practice: Practice, kc: np.ndarray, kc_logit: Floats) -> Prior:
    """For all KCs as one. `kc` numbers each step's KC, and `kc_logit` is of its share correct."""
    ease = np.zeros(practice.n_items)
    ease[practice.item] = kc_logit
    return _prior(_VAGUE, ease, _traits(practice, kc), _VAGUE_LEVEL)


def kc_prior(practice: Practice, kc_logit: float, pooled: Floats, weights: Floats) -> Prior:
    """Centred on the pooled fit's point and its weights."""
    normals = {value: (pooled[value], sd) for value, sd in _BETWEEN_KCS.items()}
    traits = _traits(practice)
    return _prior(normals, kc_logit + traits @ weights, traits, _LEVEL_BETWEEN_KCS)


def _prior(normals: Normals, ease: Floats, traits: Floats, level_sd: float) -> Prior:
    precision = traits.T @ traits + np.diag([level_sd**-2, _LATENESS**-2])
    return Prior(
        *_means_and_sds(normals), ease, traits, traits @ np.linalg.inv(precision), MOST_GAP
    )


def _means_and_sds(normals: Normals) -> tuple[Floats, Floats]:
    mean, sd = np.array([normals.get(i, (0, 0)) for i in range(N_VALUES)], np.float64).T.copy()
    return mean, sd


def _traits(practice: Practice, kc: np.ndarray | None = None) -> Floats:
    """For each item 1, and how much later than its KC's average it comes, shrunk if it is rare.

    Eases may follow that lateness freely. Where problems come in a fixed order, a rise in the share
    correct is then no evidence of learning: only students' rising at different times is.
    """
    place = np.minimum(practice.place, _LATEST_PLACE)
    average = place.mean() if kc is None else (np.bincount(kc, place) / np.bincount(kc))[kc]
    later = np.bincount(practice.item, place - average, practice.n_items)
    visits = np.bincount(practice.item, minlength=practice.n_items)
    lateness = later / (visits + _IMAGINED_VISITS) / _PLACES_A_UNIT
    return np.column_stack([np.ones(practice.n_items), lateness])
