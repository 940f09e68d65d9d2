"""The likelihood of the GRADUAL rival, in which the logit climbs the gap a little at a time.

After t opportunities a student has climbed 1 - exp(-rate * t) of it. The log of the rate is
LEARN + LEARN_SLOPE * ability + LEARN_SPREAD * pace, where pace is a standard normal on three nodes.
As in SUDDEN, a share of the students are at the top from the start.
"""

import math

import numpy as np

from justlearned.kernels.adjusted.model import (
    ABILITY_WEIGHT,
    GAP,
    LEARN,
    LEARN_SLOPE,
    LEARN_SPREAD,
    PRIOR,
    TALENT_SHARES,
    Curves,
    Posterior,
    prior_for,
    score_student,
    talent_odds,
)
from justlearned.kernels.arrays import Floats
from justlearned.kernels.compiled import compiled
from justlearned.kernels.lanes import WIDTH, load, spread, store, total

LONGEST_CURVE = 30
"""Probabilities are multiplied without rescaling, so curves must be cut to this."""

PACES, _weights = np.polynomial.hermite_e.hermegauss(3)
PACE_SHARES = _weights / _weights.sum()
_KNEW = len(PACES)
_PATHS = _KNEW + 1
"""A student follows one path: a pace, or knowing from the start."""


@compiled
def trace_climbs(curves: Curves, odds: Floats, values: Floats, found: Posterior) -> None:
    """Fills in the log-likelihood, scores and residuals of `found`. `odds` is as for jumps."""
    starts, correct, ability = curves
    talents, gap = talent_odds(values), values[GAP]
    surprises, weights = np.empty((_PATHS * LONGEST_CURVE, WIDTH)), np.empty((_PATHS, WIDTH))
    left, rates = np.empty((_PATHS, LONGEST_CURVE)), np.zeros(_PATHS)

    for curve in range(len(starts) - 1):
        first, n_steps = starts[curve], starts[curve + 1] - starts[curve]
        prior = prior_for(values, ability[curve])
        log_rate = values[LEARN] + values[LEARN_SLOPE] * ability[curve]
        at_top = talents * math.exp(values[ABILITY_WEIGHT] * ability[curve] + gap)

        evidence = 0.0
        for path in range(_PATHS):
            share, to_climb = prior, 0.0
            if path != _KNEW:
                share, to_climb = (1.0 - prior) * PACE_SHARES[path], 1.0
                rates[path] = math.exp(log_rate + values[LEARN_SPREAD] * PACES[path])
            weight, decay = load(TALENT_SHARES, 0) * share, math.exp(-rates[path])
            for t in range(n_steps):
                p_wrong = 1.0 / (1.0 + at_top * (odds[first + t] * math.exp(-gap * to_climb)))
                answer = correct[first + t]
                weight *= answer + (1.0 - 2.0 * answer) * p_wrong
                store(surprises, path * LONGEST_CURVE + t, answer - 1.0 + p_wrong)
                left[path, t] = to_climb
                to_climb *= decay
            store(weights, path, weight)
            evidence += total(weight)
        found.log_likelihood[curve] = math.log(evidence)

        scores, by_talent = found.scores[curve], spread(0.0)
        scores[:] = 0.0
        found.residual[first : first + n_steps] = 0.0
        for path in range(_PATHS):
            p_path = load(weights, path) / evidence
            by_gap = by_rate = 0.0
            for t in range(n_steps):
                surprise = p_path * load(surprises, path * LONGEST_CURVE + t)
                residual = total(surprise)
                found.residual[first + t] += residual
                by_talent += surprise
                by_gap += residual * (0.5 - left[path, t])
                by_rate += residual * gap * left[path, t] * rates[path] * t
            scores[GAP] += by_gap
            if path == _KNEW:
                scores[PRIOR] = total(p_path) - prior
            else:
                scores[LEARN] += by_rate
                scores[LEARN_SPREAD] += by_rate * PACES[path]
        score_student(scores, by_talent, ability[curve])
