"""Fits the adjusted model: all KCs as one on a sample, then each KC, around that or alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from justlearned.adjusted.ability import measure_ability, smoothed_share
from justlearned.adjusted.fit import Fit, fit
from justlearned.adjusted.model import KcModel
from justlearned.adjusted.practice import Practice, in_sample, practice_by
from justlearned.adjusted.priors import VAGUE_MEANS, kc_prior, pooled_prior, standalone_prior
from justlearned.kernels.adjusted.model import GAP, LEARN, N_VALUES, SUDDEN
from justlearned.kernels.adjusted.objective import values_at
from justlearned.kernels.arrays import Floats

POOLED_STEPS = 60_000
MOST_KC_STEPS = 400_000
"""A larger KC is fitted on a sample of its curves, which bounds a worker's memory."""
FEWEST_TO_STAND_ALONE = 20
STANDING_ALONE_COST = 2.0
"""How much better, in nats, a KC's fit under the vague priors must be, since they allow more."""
_WELL_SHUFFLED = 0.75
_FLAT_START = (0.3, -5.0)


@dataclass(frozen=True)
class KcCounts:
    """The whole log's counts. Elsewhere a KC goes by `kc_number`, its place here."""

    kcs: pd.Index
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
        return KcModel(share_correct, ease, values_at(self.point))


def steps_to_fit(steps: pd.DataFrame, counts: KcCounts) -> pd.DataFrame:
    """Of some whole students' steps, those that the fits read, with their ability."""
    kc = counts.kcs.get_indexer(pd.Index(steps["kc"]))
    _, ability = measure_ability(steps, counts.shares[kc])
    curve = steps["curve"].to_numpy()
    is_pooled = in_sample(curve, POOLED_STEPS / counts.n_steps.sum())
    measured = steps[["curve", "step_number", "item", "correct"]].assign(
        kc_number=kc, ability=ability, is_pooled=is_pooled
    )
    return measured[in_sample(curve, MOST_KC_STEPS / counts.n_steps[kc])]


def fit_pooled(steps: pd.DataFrame, counts: KcCounts) -> Pooled:
    if steps.empty:
        return Pooled(VAGUE_MEANS, np.zeros(2))
    (practice,) = practice_by(steps, np.zeros(len(steps), np.int64))
    kc = steps["kc_number"].to_numpy()[practice.row]
    prior = pooled_prior(practice, pd.factorize(kc)[0], logit(counts.shares[kc]))
    fitted = fit(practice, SUDDEN, prior)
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
    if len(practice.curves.ability) < FEWEST_TO_STAND_ALONE:
        return like_the_rest
    vague = standalone_prior(practice, SUDDEN)
    fits = [fit(practice, SUDDEN, vague)]
    if practice.variety_of_order < _WELL_SHUFFLED:
        # "Nobody learns" and "everyone learns at once" can then both be optima.
        flat = np.concatenate([vague.mean, vague.ease])
        flat[[GAP, LEARN]] = _FLAT_START
        fits.append(fit(practice, SUDDEN, vague, flat))
    alone = min(fits, key=lambda each: each.loss)
    return alone if alone.loss + STANDING_ALONE_COST < like_the_rest.loss else like_the_rest
