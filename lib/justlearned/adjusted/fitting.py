"""Fits the adjusted model: all KCs as one on a sample, then each KC, around that or alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from justlearned.adjusted.ability import measure_ability, smoothed_share
from justlearned.adjusted.estimate import Fit, fit
from justlearned.adjusted.model import KcModel
from justlearned.adjusted.practice import FEWEST_STUDENTS, Practice, in_sample, practice_by
from justlearned.adjusted.priors import (
    MOST_GAP,
    kc_prior,
    pooled_prior,
    standalone_prior,
    without_learning,
)
from justlearned.kernels.adjusted.model import N_VALUES, PRIOR, SUDDEN
from justlearned.kernels.adjusted.objective import Prior, values_at
from justlearned.kernels.arrays import Floats

POOLED_STEPS = 60_000
MOST_KC_STEPS = 400_000
"""A larger KC is fitted on a sample of its curves, which bounds a worker's memory."""
STANDING_ALONE_COST = 2.0
"""How much better, in nats, a KC's fit under the vague priors must be, since they allow more."""
MOSTLY_FIXED = 0.75
"""An order with less variety than this needs evidence of learning beyond a rising share correct."""
LEARNING_COST = 4.0
"""How much better, in nats, a fit with learning must then be than one without."""


@dataclass(frozen=True)
class KcCounts:
    """The whole log's counts. Elsewhere a KC goes by `kc_number`, its place here."""

    kcs: list[str]
    n_steps: Floats
    n_correct: Floats

    @property
    def overall_share(self) -> float:
        return float(smoothed_share(self.n_correct.sum(), self.n_steps.sum(), 0.5))

    @property
    def shares(self) -> Floats:
        return np.asarray(smoothed_share(self.n_correct, self.n_steps, self.overall_share))


@dataclass(frozen=True)
class Pooled:
    point: Floats
    weights: Floats

    def model(self, share_correct: float) -> KcModel:
        ease = float(logit(share_correct) + self.weights[0])
        return KcModel(share_correct, ease, values_at(self.point, MOST_GAP))


def steps_to_fit(steps: pd.DataFrame, counts: KcCounts) -> pd.DataFrame:
    """Of some whole students' steps, those that the fits read, with their ability."""
    kc = pd.Index(counts.kcs).get_indexer(pd.Index(steps["kc"]))
    _, ability = measure_ability(steps, counts.shares[kc])
    curve = steps["curve"].to_numpy()
    is_pooled = in_sample(curve, POOLED_STEPS / counts.n_steps.sum())
    measured = steps[["curve", "step_number", "item", "correct"]].assign(
        kc_number=kc, ability=ability, is_pooled=is_pooled
    )
    return measured[in_sample(curve, MOST_KC_STEPS / counts.n_steps[kc])]


def fit_pooled(steps: pd.DataFrame, counts: KcCounts) -> Pooled:
    if steps.empty:
        return Pooled(np.zeros(N_VALUES), np.zeros(2))
    (practice,) = practice_by(steps, np.zeros(len(steps), np.int64))
    kc = steps["kc_number"].to_numpy()[practice.row]
    prior = pooled_prior(practice, pd.factorize(kc)[0], logit(counts.shares[kc]))
    fitted = _best(_vague_fits(practice, prior))
    return Pooled(fitted.point[:N_VALUES], fitted.weights)


def fit_kcs(
    steps: pd.DataFrame, counts: KcCounts, pooled: Pooled
) -> tuple[list[dict[str, Any]], pd.DataFrame]:
    """For some whole KCs, the rows of `adjusted_params`, and each `item` with its `ease`."""
    kc_numbers, shares = steps["kc_number"].to_numpy(), counts.shares
    rows, ease = [], np.empty(len(steps))
    for practice in practice_by(steps, kc_numbers):
        kc = kc_numbers[practice.row[0]]
        fitted = _fit_kc(practice, shares[kc], pooled)
        own = KcModel(shares[kc], float(fitted.eases.mean()), fitted.values)
        rows.append(own.as_row(counts.kcs[kc]))
        ease[practice.row] = fitted.eases[practice.item]
    return rows, steps[["item"]].assign(ease=ease).drop_duplicates("item")


def _fit_kc(practice: Practice, share_correct: float, pooled: Pooled) -> Fit:
    """Pooling helps a KC that is like the rest. It would make a flat KC among them seem learned."""
    prior = kc_prior(practice, logit(share_correct), pooled.point, pooled.weights)
    like_the_rest = fit(practice, SUDDEN, prior)
    if len(practice.curves.ability) < FEWEST_STUDENTS:
        return like_the_rest
    alone = _vague_fits(practice, standalone_prior(practice, SUDDEN))
    return _best([(like_the_rest, -STANDING_ALONE_COST), *alone])


def _vague_fits(practice: Practice, prior: Prior) -> list[tuple[Fit, float]]:
    """Fits to choose from, each with a cost to add to its loss.

    In a fixed order, "everyone learns at once, and then problems get harder" can fit as well as
    "nobody learns". Without evidence either way, nobody learns.
    """
    learning = fit(practice, SUDDEN, prior)
    if practice.variety_of_order >= MOSTLY_FIXED:
        return [(learning, 0)]
    flat = without_learning(prior)
    # The second search starts with nearly all students at the upper level, and eases to match.
    one_level = np.concatenate([flat.mean, flat.ease - 1.4])
    one_level[PRIOR] = 5
    flat_fits = [(fit(practice, SUDDEN, flat, start), 0) for start in (None, one_level)]
    return [(learning, LEARNING_COST), *flat_fits]


def _best(fits: list[tuple[Fit, float]]) -> Fit:
    return min(fits, key=lambda each: each[0].loss + each[1])[0]
