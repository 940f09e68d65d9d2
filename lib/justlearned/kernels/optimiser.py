"""Fits each KC by bounded Fisher scoring and then BFGS, from eight starting points at once."""

import math
from typing import NamedTuple

import numpy as np

from justlearned.kernels.arrays import (
    FORGET,
    GUESS,
    LEARN,
    N_PARAMETERS,
    Floats,
    Indices,
    SmallIndices,
)
from justlearned.kernels.compiled import compiled
from justlearned.kernels.error_limit import ERROR_LIMIT, most_learn, penalise_excess
from justlearned.kernels.lanes import WIDTH, Lanes, lane_rows, load, spread, store, where
from justlearned.kernels.objective import DERIVATIVE_ROWS, GRADIENT, STATE_ROWS, Objective, evaluate
from justlearned.kernels.prefix_tree import N_RIGHT, N_WRONG, Forest

MOST_PASSES = 200
TOLERANCE = 1e-4
"""A start is finished when its next step promises less than this."""
SMALL_TREE = 500
ROUNDS = 2
"""Rounds of starts where local optima are common: with forgetting, and on a small tree."""
_FISHER_PASSES = 8
"""Where BKT is far from the truth, Fisher's curvature is too, and steps by it then crawl."""
_STIFFNESS = 20.0
"""Of the error limit's penalty, for each answer. It leaves an excess of about 0.001."""


class Bounds(NamedTuple):
    """A row a KC and a column a parameter. Equal bounds fix a value."""

    low: Floats
    high: Floats


class Fits(NamedTuple):
    points: Floats
    loss: Floats
    converged: Indices


def starting_points(rounds: int) -> Floats:
    """[round, parameter, lane]: evenly scattered shares of the way from low bound to high."""
    ratio = 1.1347241384015194  # x^6 = x + 1, the golden ratio's kin in five dimensions
    steps = ratio ** -np.arange(1.0, N_PARAMETERS + 1)
    shares = (0.5 + np.arange(rounds * WIDTH)[:, None] * steps) % 1
    shares **= [1, 2, 1, 1, 3]  # rates of learning and forgetting are usually low
    return np.ascontiguousarray(shares.reshape(rounds, WIDTH, N_PARAMETERS).swapaxes(1, 2))


_STARTS = starting_points(ROUNDS)


def optimise(forest: Forest, bounds: Bounds, objective: Objective) -> Fits:
    """Each KC's best parameters."""
    n_kcs, free = len(bounds.low), bounds.low < bounds.high
    rugged = (np.diff(forest.roots) < SMALL_TREE) | free[:, FORGET]
    rounds = np.where(rugged & free.any(axis=1), ROUNDS, 1)
    fits = Fits(bounds.low.copy(), np.full(n_kcs, np.inf), np.zeros(n_kcs, np.int64))
    states = lane_rows(forest.n_slots * STATE_ROWS)
    work = (_STARTS, states, lane_rows(2, N_PARAMETERS), lane_rows(2, DERIVATIVE_ROWS), fits)
    _optimise(forest, bounds, objective, rounds, 0.0, *work)
    if objective.limits_errors:
        # Few KCs pass the limit. They are fitted again under a penalty, then put exactly on it.
        learn, others = fits.points[:, LEARN], fits.points.T[GUESS:]
        over = free[:, LEARN] & (learn > most_learn(ERROR_LIMIT, *others))
        fits.loss[over] = np.inf
        _optimise(forest, bounds, objective, rounds * over, _STIFFNESS, *work)
        learn[:] = np.maximum(
            np.minimum(learn, most_learn(ERROR_LIMIT, *others)), bounds.low[:, LEARN]
        )
    return fits


def loss_at(forest: Forest, points: Floats, objective: Objective) -> Floats:
    """Each KC's loss at the parameters given."""
    return optimise(forest, Bounds(points, points), objective).loss


@compiled
def _optimise(
    forest: Forest,
    bounds: Bounds,
    objective: Objective,
    rounds: Indices,
    stiffness: float,
    starts: Floats,
    states: Floats,
    points: Floats,
    derivatives: Floats,
    fits: Fits,
) -> None:
    nodes, roots, _ = forest
    for kc in range(len(rounds)):
        tree, low, high = nodes[roots[kc] : roots[kc + 1]], bounds.low[kc], bounds.high[kc]
        n_answers = 0.0
        for node in range(len(tree) if stiffness else 0):
            n_answers += tree[node, N_RIGHT] + tree[node, N_WRONG]
        for attempt in range(rounds[kc]):
            for i in range(N_PARAMETERS):
                store(points[1], i, low[i] + (high[i] - low[i]) * load(starts[attempt], i))
            loss, unfinished = _descend(
                tree, low, high, objective, stiffness * n_answers, states, points, derivatives
            )
            store(states, 0, loss)
            store(states, 1, unfinished)
            for lane in range(WIDTH):
                if states[0, lane] < fits.loss[kc] - 1e-9:  # rounding must not decide a tie
                    fits.loss[kc], fits.converged[kc] = states[0, lane], states[1, lane] == 0
                    for i in range(N_PARAMETERS):
                        fits.points[kc, i] = points[0, i, lane]


@compiled
def _descend(
    tree: SmallIndices,
    low: Floats,
    high: Floats,
    objective: Objective,
    stiffness: float,
    states: Floats,
    points: Floats,
    derivatives: Floats,
) -> tuple[Lanes, Lanes]:
    """Go downhill from `points[1]`, leaving the best in `points[0]`."""
    best, trial, at_best, at_trial = points[0], points[1], derivatives[0], derivatives[1]
    lowest, damping, promised = spread(math.inf), spread(1.0), spread(0.0)
    for n_passes in range(MOST_PASSES):
        loss = evaluate(tree, trial, objective, states, at_trial)
        if stiffness:
            loss += penalise_excess(trial, stiffness, at_trial)
        if n_passes >= _FISHER_PASSES:
            _update_curvature(best, trial, at_best, at_trial, states)
        better = loss < lowest
        as_promised = lowest - loss > 0.25 * promised
        damping *= where(as_promised, 0.25, where(better, 2.0, 8.0))
        lowest = min(loss, lowest)
        for row in range(N_PARAMETERS):
            store(best, row, where(better, load(trial, row), load(best, row)))
        for row in range(DERIVATIVE_ROWS):
            store(at_best, row, where(better, load(at_trial, row), load(at_best, row)))
        damping = max(damping, 1e-3)
        promised = _propose(best, at_best, damping, low, high, trial)
        if not promised > TOLERANCE:
            break
    return lowest, promised > TOLERANCE


@compiled
def _update_curvature(
    best: Floats, trial: Floats, at_best: Floats, at_trial: Floats, expected: Floats
) -> None:
    """Correct the curvature by how the gradient changed from `best` to `trial`, and give it to
    both. This is BFGS, with Powell's damping to keep the curvature positive."""
    expected_along = seen_along = spread(0.0)
    for i in range(N_PARAMETERS):
        change = spread(0.0)
        for j in range(N_PARAMETERS):
            change += load(at_best, i * N_PARAMETERS + j) * (load(trial, j) - load(best, j))
        store(expected, i, change)
        step = load(trial, i) - load(best, i)
        expected_along += step * change
        seen_along += step * (load(at_trial, GRADIENT + i) - load(at_best, GRADIENT + i))
    is_flat, moved = seen_along < 0.2 * expected_along, expected_along > 1e-12
    trust = where(is_flat, 0.8 * expected_along / (expected_along - seen_along), 1.0)
    seen_along = trust * seen_along + (1.0 - trust) * expected_along
    for i in range(N_PARAMETERS):  # the trial's own curvature is not needed, so it lends its room
        seen = load(at_trial, GRADIENT + i) - load(at_best, GRADIENT + i)
        store(at_trial, i, trust * seen + (1.0 - trust) * load(expected, i))
    for row in range(GRADIENT):
        i, j = divmod(row, N_PARAMETERS)
        gained = load(at_trial, i) * load(at_trial, j) / seen_along
        lost = load(expected, i) * load(expected, j) / expected_along
        store(at_best, row, load(at_best, row) + where(moved, gained - lost, 0.0))
    for row in range(GRADIENT):
        store(at_trial, row, load(at_best, row))


@compiled
def _propose(
    best: Floats, derivatives: Floats, damping: Lanes, low: Floats, high: Floats, trial: Floats
) -> Lanes:
    """Minimise the damped quadratic model within the bounds, one parameter at a time, into
    `trial`. Returns the fall in loss that the model promises."""
    promised = spread(0.0)
    for i in range(N_PARAMETERS):
        store(trial, i, load(best, i))
    for _ in range(12):
        for i in range(N_PARAMETERS):
            if low[i] == high[i]:
                continue
            curvature, value = load(derivatives, i * N_PARAMETERS + i), load(trial, i)
            stiffness = damping * curvature + 1e-9
            slope = load(derivatives, GRADIENT + i) + stiffness * (value - load(best, i))
            for j in range(N_PARAMETERS):
                slope += load(derivatives, i * N_PARAMETERS + j) * (load(trial, j) - load(best, j))
            curvature += stiffness
            moved = min(max(value - slope * (1.0 / curvature), low[i]), high[i])
            promised -= (moved - value) * (slope + 0.5 * curvature * (moved - value))
            store(trial, i, moved)
    return promised
