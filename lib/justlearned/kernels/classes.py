"""Fits a KC whose parameters differ by class, from eight starting points at a time.

A KC can have thousands of classes, too many for the optimiser's matrix of curvatures, so this is
expectation-maximisation with momentum. Each step names the slots that hold its parameters.
"""

import math
from typing import NamedTuple

import numpy as np

from justlearned.kernels.arrays import (
    FORGET,
    GUESS,
    LEARN,
    PRIOR,
    SLIP,
    Answers,
    Floats,
    Indices,
    SmallIndices,
)
from justlearned.kernels.belief import advance, chances, observe, predict, rescale
from justlearned.kernels.compiled import compiled
from justlearned.kernels.lanes import WIDTH, Lanes, lane_rows, load, spread, store, where
from justlearned.kernels.objective import add_loss, penalty

MOST_PASSES = 500
TOLERANCE = 2e-6
"""A start is finished when a pass gains less than this for each step."""

UNSCORED = -1
"""In place of a guess slot: the answer was an input, so it is neither scored nor evidence."""


class Steps(NamedTuple):
    """One KC's sequences, laid end to end."""

    correct: Answers
    starts: Indices
    counts: Indices
    uses: SmallIndices
    """A row a step and a column a parameter: the slot."""


class Slots(NamedTuple):
    """One KC's parameters, an entry each."""

    low: Floats
    high: Floats
    centre: Floats
    """What shrinkage pulls toward."""
    starts: Floats
    """A row of lanes each."""


def fit_classes(steps: Steps, slots: Slots, shrinkage: float) -> tuple[Floats, Floats]:
    """Each slot's value; then the log-likelihood, the squared error and whether it converged."""
    work = lane_rows(4, len(slots.low))
    work[:2] = slots.starts
    beliefs, scores = lane_rows(2 * np.diff(steps.starts).max()), lane_rows(4)
    tolerance = TOLERANCE * float(steps.counts @ np.diff(steps.starts))
    _climb(steps, slots, shrinkage, tolerance, work, beliefs, scores)
    best = np.argmax(scores[0] > scores[0].max() - 1e-6)  # rounding must not decide a tie
    return work[0, :, best], scores[1:, best]


@compiled
def _climb(
    steps: Steps,
    slots: Slots,
    shrinkage: float,
    tolerance: float,
    work: Floats,
    beliefs: Floats,
    scores: Floats,
) -> None:
    """Improve the values in `work[0]`. `scores` gets the objective, then what a fit returns."""
    values, previous, successes, trials = work[0], work[1], work[2], work[3]
    low, high, centre, _ = slots
    reached, streak, calm = spread(-math.inf), spread(0.0), spread(0.0)
    for done in range(1, MOST_PASSES + 1):
        imagined = _imagine(values, centre, shrinkage, successes, trials)
        likelihood, error = _expect(steps, values, successes, trials, beliefs)
        gain, reached = likelihood + imagined - reached, likelihood + imagined
        calm = where(max(gain, 0.0 - gain) < tolerance, calm + 1.0, 0.0)
        for row, score in enumerate((reached, likelihood, error, calm > 1.0)):
            store(scores, row, score)
        leader = -math.inf
        for lane in range(WIDTH):
            leader = max(leader, scores[0, lane])
        in_the_race = reached + 30.0 * max(gain, 0.0 - gain) > leader - 1e-9
        if done == MOST_PASSES or not (calm < 2.0) * in_the_race:
            return
        streak = where(gain < 0.0, 0.0, streak + 1.0)  # an overshoot drops the momentum
        _maximise(
            successes, trials, low, high, max(streak - 1.0, 0.0) / (streak + 1.0), previous, values
        )


@compiled
def _imagine(
    values: Floats, centre: Floats, shrinkage: float, successes: Floats, trials: Floats
) -> Lanes:
    """Start the counts from shrinkage's imagined observations, and return their log-likelihood."""
    total = spread(0.0)
    for slot in range(len(values)):
        store(successes, slot, spread(shrinkage * centre[slot]))
        store(trials, slot, spread(shrinkage))
        total -= penalty(load(values, slot), centre[slot], shrinkage, False)
    return total


@compiled
def _maximise(
    successes: Floats,
    trials: Floats,
    low: Floats,
    high: Floats,
    momentum: Lanes,
    previous: Floats,
    values: Floats,
) -> None:
    for slot in range(len(values)):
        seen = load(trials, slot)
        rate = where(seen > 1e-12, load(successes, slot) / seen, load(values, slot))
        rate = min(max(rate, low[slot]), high[slot])
        ahead = rate + momentum * (rate - load(previous, slot))
        # Near 0 or 1, where a value is slow to come back from, momentum goes at most half the way.
        ahead = min(max(ahead, 0.5 * rate), 0.5 * (1.0 + rate))
        store(values, slot, min(max(ahead, low[slot]), high[slot]))
        store(previous, slot, rate)


@compiled
def _expect(
    steps: Steps,
    values: Floats,
    successes: Floats,
    trials: Floats,
    beliefs: Floats,
) -> tuple[Lanes, Lanes]:
    """Add each slot's expected counts. Returns the log-likelihood and the squared error."""
    correct, starts, counts, uses = steps
    loss, product, error = spread(0.0), spread(1.0), spread(0.0)
    for sequence in range(len(counts)):
        first, end, count = starts[sequence], starts[sequence + 1], float(counts[sequence])
        known = load(values, uses[first, PRIOR])
        unknown, depth = 1.0 - known, spread(0.0)
        for step in range(first, end):
            if uses[step, GUESS] != UNSCORED:
                guess, slip = load(values, uses[step, GUESS]), load(values, uses[step, SLIP])
                p, q = predict(known, unknown, guess, slip)
                right, wrong = count * correct[step], count * (1 - correct[step])
                loss, product = add_loss(loss, product, p, q, right, wrong, False)
                error, _ = add_loss(error, spread(1.0), p, q, right, wrong, True)
                if_known, if_not = chances(int(correct[step]), guess, slip)
                known, unknown = observe(known, unknown, if_known, if_not)
            store(beliefs, 2 * (step - first), known)
            store(beliefs, 2 * (step - first) + 1, unknown)
            learn, forget = load(values, uses[step, LEARN]), load(values, uses[step, FORGET])
            known, unknown = advance(known, unknown, learn, forget)
            unknown, depth = rescale(unknown, depth)
        _look_back(correct, uses, first, end, count, values, beliefs, successes, trials)
    return math.log(product) - loss, error


@compiled
def _look_back(
    correct: Answers,
    uses: SmallIndices,
    first: int,
    end: int,
    count: float,
    values: Floats,
    beliefs: Floats,
    successes: Floats,
    trials: Floats,
) -> None:
    """Share a sequence's students among the states, last step first, from the stored posteriors."""
    last = 2 * (end - 1 - first)
    knowing, not_knowing = count * load(beliefs, last), count * load(beliefs, last + 1)
    for step in range(end - 1, first - 1, -1):
        if step < end - 1:
            known, unknown = (
                load(beliefs, 2 * (step - first)),
                load(beliefs, 2 * (step - first) + 1),
            )
            learn, forget = load(values, uses[step, LEARN]), load(values, uses[step, FORGET])
            next_known, next_unknown = advance(known, unknown, learn, forget)
            per_known, per_unknown = (
                knowing * (1.0 / next_known),
                not_knowing * (1.0 / next_unknown),
            )
            learned, forgot = per_known * (unknown * learn), per_unknown * (known * forget)
            knowing = forgot + per_known * (known * (1.0 - forget))
            not_knowing = learned + per_unknown * (unknown * (1.0 - learn))
            _count(successes, trials, uses[step, LEARN], learned, not_knowing)
            _count(successes, trials, uses[step, FORGET], forgot, knowing)
        if uses[step, GUESS] != UNSCORED:
            _count(successes, trials, uses[step, GUESS], not_knowing * correct[step], not_knowing)
            _count(successes, trials, uses[step, SLIP], knowing * (1 - correct[step]), knowing)
    _count(successes, trials, uses[first, PRIOR], knowing, spread(count))


@compiled
def _count(successes: Floats, trials: Floats, slot: int, succeeded: Lanes, tried: Lanes) -> None:
    store(successes, slot, load(successes, slot) + succeeded)
    store(trials, slot, load(trials, slot) + tried)
