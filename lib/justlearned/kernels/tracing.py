"""The forward pass, with parameters of its own at every step."""

import math

import numpy as np

from justlearned.kernels.arrays import Answers, Floats, Indices
from justlearned.kernels.belief import RESCALE, advance, chances, observe, rescale
from justlearned.kernels.compiled import compiled

Belief = tuple[float, float, float]
"""Known, unknown and depth, as `belief` explains. The first is P(known)."""

READINGS = ("before", "posterior", "after")


@compiled
def first_belief(prior: float) -> Belief:
    return prior, 1.0 - prior, 0.0


@compiled
def after_studying(belief: Belief, studied: float) -> Belief:
    """`studied` is the chance of learning in some study trials."""
    known, unknown = advance(belief[0], belief[1], studied, 0.0)
    return min(known, 1.0), unknown, belief[2]


@compiled
def update(
    before: Belief,
    correct: int,
    learn: float,
    guess: float,
    slip: float,
    forget: float,
    student_prior: float,
) -> tuple[Belief, Belief]:
    """One answer's posterior, and the belief after the chance to learn.

    `student_prior` is NaN, except where a first answer chooses the posterior outright.
    """
    known, unknown, depth = before
    if math.isnan(student_prior):
        if_known, if_not = chances(correct, guess, slip)
        known, unknown = observe(known, unknown, if_known, if_not)
    else:
        known, unknown = student_prior, 1.0 - student_prior
    next_known, next_unknown = advance(known, unknown, learn, forget)
    next_unknown, next_depth = rescale(next_unknown, depth)
    # Rounding can pass 1 by a hair.
    return (min(known, 1.0), unknown, depth), (min(next_known, 1.0), next_unknown, next_depth)


@compiled
def p_unknown(belief: Belief) -> float:
    """1 - P(known), without the cancellation."""
    return min(belief[1], 1.0) if belief[2] == 0 else belief[1] * math.pow(RESCALE, belief[2])


def trace(starts: Indices, correct: Answers, parameters: Floats) -> Floats:
    """For sequences laid end to end: [reading, known | unknown | log odds of unknown, step].

    `parameters` has a row a step: prior, learn, guess, slip, forget, student_prior and studied.
    """
    beliefs = np.empty((len(READINGS), 3, len(correct)))
    _trace(starts, correct, parameters, beliefs)
    known, unknown, depth = beliefs.swapaxes(0, 1)
    log_odds = np.log(unknown / known) + depth * math.log(RESCALE)
    np.minimum(unknown, 1.0, out=unknown)
    deep = depth > 0
    with np.errstate(under="ignore"):
        unknown[deep] *= RESCALE ** depth[deep]
    beliefs[:, 2] = log_odds
    return beliefs


@compiled
def _trace(starts: Indices, correct: Answers, parameters: Floats, beliefs: Floats) -> None:
    for sequence in range(len(starts) - 1):
        before = first_belief(parameters[starts[sequence], 0])
        for step in range(starts[sequence], starts[sequence + 1]):
            _, learn, guess, slip, forget, student_prior, studied = parameters[step]
            before = after_studying(before, studied)
            posterior, after = update(
                before, int(correct[step]), learn, guess, slip, forget, student_prior
            )
            for reading, belief in enumerate((before, posterior, after)):
                for part in range(3):
                    beliefs[reading, part, step] = belief[part]
            before = after
