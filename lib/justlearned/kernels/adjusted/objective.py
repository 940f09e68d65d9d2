"""One KC's negative log posterior and its gradient, at a point.

A point is the KC's values, then each item's ease. It holds the gap on an unbounded scale, on
which 0 is a gap of LEAST_GAP + 1.
"""

import math
from typing import NamedTuple

import numpy as np

from justlearned.kernels.adjusted.climbs import LONGEST_CURVE, trace_climbs
from justlearned.kernels.adjusted.jumps import trace_jumps
from justlearned.kernels.adjusted.model import (
    GAP,
    GRADUAL,
    N_VALUES,
    TREND,
    Curves,
    Posterior,
    sigmoid,
)
from justlearned.kernels.arrays import Floats, Indices
from justlearned.kernels.compiled import compiled

LEAST_GAP = 1.5
"""A smaller step up cannot be told from chance, so the model would find one anywhere."""
_LOG_OPPORTUNITY = np.log(np.arange(1.0, LONGEST_CURVE + 1))


class Prior(NamedTuple):
    """Normal priors. An item's ease has SD 1 around `ease + traits @ weights`, and the weights
    are normal too, so they are solved for and not searched."""

    mean: Floats
    sd: Floats
    """Of each value. An SD of 0 holds the value where the search starts it."""
    ease: Floats
    traits: Floats
    """A row an item: 1, and how late in practice it comes."""
    to_weights: Floats
    """The ridge regression that gives the weights: (eases - ease) @ to_weights."""
    most_gap: float


class Objective(NamedTuple):
    curves: Curves
    item: Indices
    """Each step's."""
    form: int
    prior: Prior


@compiled
def values_at(point: Floats, most_gap: float) -> Floats:
    values, room = np.empty(N_VALUES), most_gap - LEAST_GAP
    for i in range(N_VALUES):
        values[i] = point[i]
    values[GAP] = LEAST_GAP + room * sigmoid(point[GAP] - math.log(room - 1.0))
    return values


@compiled
def loss_at(objective: Objective, point: Floats, found: Posterior, gradient: Floats) -> float:
    """Fills in `gradient`, and `found` with scores that are slopes in the point's own terms."""
    _trace(objective, point, found)
    loss = 0.0
    gradient[:] = 0.0
    for curve in range(len(found.scores)):
        loss -= found.log_likelihood[curve]
        for i in range(N_VALUES):
            gradient[i] -= found.scores[curve, i]
    for step in range(len(found.residual)):
        gradient[N_VALUES + objective.item[step]] -= found.residual[step]
    return loss + _penalty(objective.prior, point, gradient)


@compiled
def _trace(objective: Objective, point: Floats, found: Posterior) -> None:
    """TREND adds to the logit in proportion to log(opportunity), up to LONGEST_CURVE."""
    curves, item, form, prior = objective
    starts, values = curves.starts, values_at(point, prior.most_gap)
    by_item, by_opportunity = np.empty(len(point) - N_VALUES), np.empty(LONGEST_CURVE)
    for i in range(len(by_item)):
        by_item[i] = math.exp(point[N_VALUES + i])
    for t in range(LONGEST_CURVE):
        by_opportunity[t] = math.exp(values[TREND] * _LOG_OPPORTUNITY[t])
    odds = np.empty(len(item))
    for curve in range(len(starts) - 1):
        for step in range(starts[curve], starts[curve + 1]):
            t = min(step - starts[curve], LONGEST_CURVE - 1)
            odds[step] = by_item[item[step]] * by_opportunity[t]

    if form == GRADUAL:
        trace_climbs(curves, odds, values, found)
    else:
        trace_jumps(curves, odds, values, form, found, None)

    stretch = (
        (values[GAP] - LEAST_GAP) * (prior.most_gap - values[GAP]) / (prior.most_gap - LEAST_GAP)
    )
    for curve in range(len(starts) - 1):
        by_trend = 0.0
        for step in range(starts[curve], starts[curve + 1]):
            t = min(step - starts[curve], LONGEST_CURVE - 1)
            by_trend += found.residual[step] * _LOG_OPPORTUNITY[t]
        found.scores[curve, TREND] = by_trend
        found.scores[curve, GAP] *= stretch


@compiled
def _penalty(prior: Prior, point: Floats, gradient: Floats) -> float:
    """The prior's part of the loss, whose slopes are added to `gradient`."""
    loss = level = slope = 0.0
    for i in range(N_VALUES):
        if prior.sd[i] > 0:
            z = (point[i] - prior.mean[i]) / prior.sd[i]
            loss += z * z / 2
            gradient[i] += z / prior.sd[i]
    for i in range(len(prior.ease)):
        level += prior.to_weights[i, 0] * (point[N_VALUES + i] - prior.ease[i])
        slope += prior.to_weights[i, 1] * (point[N_VALUES + i] - prior.ease[i])
    for i in range(len(prior.ease)):
        offset = point[N_VALUES + i] - prior.ease[i]
        unexplained = offset - level * prior.traits[i, 0] - slope * prior.traits[i, 1]
        loss += offset * unexplained / 2
        gradient[N_VALUES + i] += unexplained
    return loss
