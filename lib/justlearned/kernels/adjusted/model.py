"""The model's parameters, its inputs and outputs, and the chance of a right answer.

    logit P(right) = the item's ease + ability_weight * ability + spread * talent +- gap / 2

Ability is measured on the student's other KCs. Talent is what is left over for this KC: a standard
normal that is never seen. Each of the eight lanes holds one value of it, a Gauss-Hermite node.
"""

import math
from typing import NamedTuple

import numpy as np

from justlearned.kernels.arrays import Answers, Floats, Indices
from justlearned.kernels.compiled import compiled
from justlearned.kernels.lanes import WIDTH, Lanes, load, total

ABILITY_WEIGHT, GAP, SPREAD, PRIOR, PRIOR_SLOPE, LEARN, LEARN_SLOPE, LEARN_SPREAD, TREND = range(9)
"""Places in a KC's `values`. PRIOR and LEARN are logits, and their slopes are on ability. Only the
rivals have the last two."""
N_VALUES = 9

SUDDEN, GRADUAL, STREAKS = range(3)
"""How a student's state changes. SUDDEN is the adjusted model, and the others are its rivals."""

TALENTS, _weights = np.polynomial.hermite_e.hermegauss(WIDTH)
TALENT_SHARES = _weights / _weights.sum()


class Curves(NamedTuple):
    """The steps of one KC's curves, laid end to end."""

    starts: Indices
    """Where each curve starts, and where the last ends."""
    correct: Answers
    ability: Floats
    """One for each curve."""


class Rates(NamedTuple):
    """In place of those that a KC's values give."""

    prior: Floats
    """One for each curve."""
    learn: Floats
    """One for each step."""


class Posterior(NamedTuple):
    """What a pass over some curves finds. The first two have a row a curve, and the rest a step."""

    log_likelihood: Floats
    scores: Floats
    """The slope of the log-likelihood in each of the values."""
    residual: Floats
    """Its slope in the step's ease: the answer, less its chance given all the answers."""
    p_learned: Floats
    """P(not known at this step, and known at the next), given all the answers."""
    p_known: Floats
    """Given all the answers."""


def empty_posterior(curves: Curves) -> Posterior:
    n_curves = len(curves.starts) - 1
    by_step = np.zeros((3, len(curves.correct)))
    return Posterior(np.zeros(n_curves), np.zeros((n_curves, N_VALUES)), *by_step)


@compiled
def sigmoid(logit: float) -> float:
    return 1.0 / (1.0 + math.exp(-logit))


@compiled
def talent_odds(values: Floats) -> Lanes:
    """What each talent multiplies the odds of a right answer by, before any step up."""
    odds = np.empty(WIDTH)
    for lane in range(WIDTH):
        odds[lane] = math.exp(values[SPREAD] * TALENTS[lane] - values[GAP] / 2)
    return load(odds, 0)


@compiled
def prior_for(values: Floats, ability: float) -> float:
    return sigmoid(values[PRIOR] + values[PRIOR_SLOPE] * ability)


@compiled
def learn_for(values: Floats, ability: float) -> float:
    return sigmoid(values[LEARN] + values[LEARN_SLOPE] * ability)


@compiled
def score_student(scores: Floats, by_talent: Lanes, ability: float) -> None:
    """Completes a curve's scores, given PRIOR's, LEARN's and its residuals summed by talent."""
    scores[ABILITY_WEIGHT] = total(by_talent) * ability
    scores[SPREAD] = total(by_talent * load(TALENTS, 0))
    scores[PRIOR_SLOPE], scores[LEARN_SLOPE] = scores[PRIOR] * ability, scores[LEARN] * ability
