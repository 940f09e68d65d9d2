"""Forward and backward passes for the models whose state jumps: SUDDEN and STREAKS.

Given a talent, each is BKT with a guess and slip for every step. A belief is two sets of lanes,
`known` and `unknown`, in proportion to the joint probability of talent, state and answers so far.
"""

import math

import numpy as np

from justlearned.kernels.adjusted.model import (
    ABILITY_WEIGHT,
    GAP,
    LEARN,
    PRIOR,
    STREAKS,
    TALENT_SHARES,
    Curves,
    Posterior,
    Rates,
    learn_for,
    prior_for,
    score_student,
    talent_odds,
)
from justlearned.kernels.arrays import Answers, Floats, Indices
from justlearned.kernels.belief import advance, chances
from justlearned.kernels.compiled import compiled
from justlearned.kernels.lanes import WIDTH, Lanes, load, spread, store, total

_RESCALE = 1e30
_FLOOR = 1e-250
"""No state's weight falls below this, so that a very long curve can still come back to it."""

# The rows that the forward pass leaves for the backward one, at each step.
_KNOWN, _UNKNOWN, _GUESS, _SLIP = range(4)
_ROWS = 4


@compiled
def trace_jumps(
    curves: Curves, odds: Floats, values: Floats, form: int, found: Posterior, rates: Rates | None
) -> None:
    """Fills in `found`, but with `rates` not its scores. `odds` is exp(ease), by step."""
    starts, correct, ability = curves
    longest = 0
    for curve in range(len(ability)):
        longest = max(longest, starts[curve + 1] - starts[curve])
    memory = np.empty((longest * _ROWS, WIDTH))
    talents, jump = talent_odds(values), math.exp(values[GAP])

    for curve in range(len(ability)):
        prior, learn = prior_for(values, ability[curve]), learn_for(values, ability[curve])
        forget = 0.0
        if rates is not None:
            prior = rates.prior[curve]
        if form == STREAKS:  # at the learn rate, the state is drawn afresh from the prior
            learn, forget = learn * prior, learn * (1.0 - prior)
        own = talents * math.exp(values[ABILITY_WEIGHT] * ability[curve])
        known, unknown = _first_belief(prior)
        log_scale = 0.0
        for step in range(starts[curve], starts[curve + 1]):
            guess, slip = _guess_and_slip(own * odds[step], jump)
            known, unknown, log_factor = _observe(known, unknown, correct[step], guess, slip)
            log_scale += log_factor
            for row, lanes in enumerate((known, unknown, guess, slip)):
                store(memory, (step - starts[curve]) * _ROWS + row, lanes)
            if rates is not None:
                learn = rates.learn[step]
            known, unknown = advance(known, unknown, learn, forget)
        evidence = total(known + unknown)
        found.log_likelihood[curve] = math.log(evidence) - log_scale
        ups, downs, by_talent = _look_back(
            curves, curve, learn, forget, memory, known / evidence, unknown / evidence, found, rates
        )
        scores = found.scores[curve]
        scores[PRIOR] = found.p_known[starts[curve]] - prior
        if form == STREAKS:
            scores[PRIOR] += ups * (1.0 - prior) - downs * prior
        scores[LEARN] = (ups + downs) * (1.0 - learn - forget)
        score_student(scores, by_talent, ability[curve])


@compiled
def _look_back(
    curves: Curves,
    curve: int,
    learn: float,
    forget: float,
    memory: Floats,
    knowing: Lanes,
    not_knowing: Lanes,
    found: Posterior,
    rates: Rates | None,
) -> tuple[float, float, Lanes]:
    """Carries each state's probability, given all the answers, from the curve's end to its start.

    Returns the log-likelihood's slopes in log(learn) and log(forget), and the residuals by talent.
    """
    first, end = curves.starts[curve], curves.starts[curve + 1]
    above, below, falls = spread(0.0), spread(0.0), spread(0.0)
    n_learned = n_known = 0.0
    for step in range(end - 1, first - 1, -1):
        if rates is not None:
            learn = rates.learn[step]
        at = (step - first) * _ROWS
        known, unknown = load(memory, at + _KNOWN), load(memory, at + _UNKNOWN)
        next_known, next_unknown = advance(known, unknown, learn, forget)
        per_known, per_unknown = knowing / next_known, not_knowing / next_unknown
        learned, forgot = per_known * unknown * learn, per_unknown * known * forget
        knowing = forgot + per_known * known * (1.0 - forget)
        not_knowing = learned + per_unknown * unknown * (1.0 - learn)
        residual_above = knowing * (curves.correct[step] - 1.0 + load(memory, at + _SLIP))
        residual_below = not_knowing * (curves.correct[step] - load(memory, at + _GUESS))

        found.p_learned[step], found.p_known[step] = total(learned), total(knowing)
        found.residual[step] = total(residual_above + residual_below)
        above, below, falls = above + residual_above, below + residual_below, falls + forgot
        n_learned, n_known = n_learned + found.p_learned[step], n_known + found.p_known[step]
    found.scores[curve, GAP] = total(above - below) / 2
    ups = (n_learned - learn * (end - first - n_known)) / (1.0 - learn)
    return ups, (total(falls) - forget * n_known) / (1.0 - forget), above + below


@compiled
def predict_step(
    belief: Floats, is_first: bool, values: Floats, ease: float, ability: float, correct: int
) -> float:
    """SUDDEN's chance of a right answer, from the ability so far. Then updates `belief`."""
    known, unknown = load(belief, 0), load(belief, 1)
    if is_first:
        known, unknown = _first_belief(prior_for(values, ability))
    odds = talent_odds(values) * math.exp(ease + values[ABILITY_WEIGHT] * ability)
    guess, slip = _guess_and_slip(odds, math.exp(values[GAP]))
    p_correct = total(known * (1.0 - slip) + unknown * guess) / total(known + unknown)
    known, unknown, _ = _observe(known, unknown, correct, guess, slip)
    known, unknown = advance(known, unknown, learn_for(values, ability), 0.0)
    store(belief, 0, known)
    store(belief, 1, unknown)
    return float(p_correct)


@compiled
def predict_curves(
    starts: Indices, correct: Answers, values: Floats, ease: Floats, ability: Floats
) -> Floats:
    """`predict_step` along each curve. `ease` and `ability` are by step."""
    belief, p_correct = np.zeros((2, WIDTH)), np.empty(len(correct))
    for curve in range(len(starts) - 1):
        for step in range(starts[curve], starts[curve + 1]):
            p_correct[step] = predict_step(
                belief, step == starts[curve], values, ease[step], ability[step], int(correct[step])
            )
    return p_correct


@compiled
def _first_belief(prior: float) -> tuple[Lanes, Lanes]:
    shares = load(TALENT_SHARES, 0)
    return shares * prior, shares * (1.0 - prior)


@compiled
def _guess_and_slip(odds: Lanes, jump: float) -> tuple[Lanes, Lanes]:
    """From the odds of a right answer before the step up, which multiplies them by `jump`."""
    return odds / (1.0 + odds), 1.0 / (1.0 + odds * jump)


@compiled
def _observe(
    known: Lanes, unknown: Lanes, correct: int, guess: Lanes, slip: Lanes
) -> tuple[Lanes, Lanes, float]:
    """The belief after an answer, and the log of any factor that it was scaled up by."""
    if_known, if_not = chances(correct, guess, slip)
    known, unknown = max(known * if_known, _FLOOR), max(unknown * if_not, _FLOOR)
    if known + unknown > 1.0 / _RESCALE:
        return known, unknown, 0.0
    return known * _RESCALE, unknown * _RESCALE, math.log(_RESCALE)
