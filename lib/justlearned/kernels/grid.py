"""The paper's grid search: every point at 0.01, then every point within 0.009 of the best at 0.001.

It finds the best of the three million points without visiting most. Interval arithmetic gives a
loss that no point in a box of the grid can beat, and a box whose bound is no better than a known
point is dropped. The optimiser supplies the first known point. Of points that tie, one is kept.
"""

import math
from functools import partial

import numpy as np

from justlearned.kernels.arrays import GUESS, LEARN, PRIOR, SLIP, Floats, Indices, SmallIndices
from justlearned.kernels.belief import rescale
from justlearned.kernels.compiled import compiled
from justlearned.kernels.lanes import WIDTH, Lanes, lane_rows, load, spread, store
from justlearned.kernels.objective import Objective, add_loss, penalty
from justlearned.kernels.optimiser import Bounds, Fits, loss_at, optimise
from justlearned.kernels.prefix_tree import ANSWER, N_RIGHT, N_WRONG, SOURCE, TARGET, Forest

_AXES = 4  # the grid has no forgetting
_COARSE, _FINE, _REACH = 10, 1, 9  # in thousandths, as are the corners of a box
_LOOSENESS = (0.4, 1.0, 1.0, 1.0)


def search_grid(forest: Forest, bounds: Bounds, objective: Objective) -> Fits:
    """Each KC's best grid point.

    Baker's program stops a step short of the top prior, learn and guess, so it can refine around
    another coarse point, and end lower by luck. Where that point differs, it is refined too.
    """
    first = np.ceil(bounds.low[:, :_AXES] * 1000 - 1e-9)
    last = np.floor(bounds.high[:, :_AXES] * 1000 + 1e-9)
    bottom, top = np.ceil(first / _COARSE) * _COARSE, np.floor(last / _COARSE) * _COARSE
    best_in = partial(_best_in, forest, bounds, objective)

    def refined(near: Floats, top: Floats, kcs: Indices) -> tuple[Floats, Floats]:
        coarse = best_in(kcs, (bottom, top), _COARSE, np.clip(near, bottom, top))
        around = np.maximum(coarse - _REACH, first), np.minimum(coarse + _REACH, last)
        return coarse, _points(best_in(kcs, around, _FINE, coarse), bounds)

    near = np.round(optimise(forest, bounds, objective).points[:, :_AXES], 2) * 1000
    coarse, ours = refined(near, top, np.arange(len(near)))
    short = np.minimum(top, np.maximum(bottom, top - [_COARSE, _COARSE, _COARSE, 0]))
    _, bakers = refined(coarse, short, np.flatnonzero((coarse > short).any(axis=1)))
    loss, bakers_loss = loss_at(forest, ours, objective), loss_at(forest, bakers, objective)
    points = np.where((bakers_loss < loss)[:, None], bakers, ours)
    return Fits(points, np.minimum(loss, bakers_loss), np.ones(len(points), np.int64))


def _points(thousandths: Floats, bounds: Bounds) -> Floats:
    """An axis with no grid point, such as a fixed value's, takes its nearest bound."""
    return np.clip(np.pad(np.round(thousandths), ((0, 0), (0, 1))) / 1000, *bounds)


def _best_in(
    forest: Forest,
    bounds: Bounds,
    objective: Objective,
    kcs: Indices,
    corners: tuple[Floats, Floats],
    spacing: int,
    known: Floats,
) -> Floats:
    """For these KCs the box's best point, if it beats the known one. For the rest, that one."""
    boxes = np.hstack([np.minimum(*corners), corners[1]]).astype(np.int64)
    best = np.round(known)
    losses = loss_at(forest, _points(best, bounds), objective)
    stack = np.zeros((64 * WIDTH, 2 * _AXES), np.int64)
    scratch = lane_rows(2 * _AXES + 1), lane_rows(4 * forest.n_slots)
    for kc in kcs:
        tree = forest.nodes[forest.roots[kc] : forest.roots[kc + 1]]
        stack[0], low, high = boxes[kc], bounds.low[kc], bounds.high[kc]
        _search(tree, low, high, objective, spacing, stack, *scratch, losses[kc], best[kc])
    return best


@compiled
def _search(
    tree: SmallIndices,
    low: Floats,
    high: Floats,
    objective: Objective,
    spacing: int,
    stack: Indices,
    corners: Floats,
    states: Floats,
    lowest: float,
    best: Floats,
) -> None:
    """Bound the stack's boxes eight at a time, and halve those that might hold a better point."""
    size = 1
    while size:
        taken = min(size, WIDTH)
        size -= taken
        for lane in range(WIDTH):
            for column in range(2 * _AXES):
                value, axis = stack[size + min(lane, taken - 1), column] / 1000, column % _AXES
                corners[column, lane] = min(max(value, low[axis]), high[axis])
        store(corners, 2 * _AXES, _bound(tree, corners, objective, states, lowest))
        kept = size
        for lane in range(taken):
            if corners[2 * _AXES, lane] >= lowest - 1e-11 * (1.0 + lowest):
                continue
            if _loosest_axis(stack[size + lane]) >= 0:
                _copy(stack[size + lane], stack[kept])
                kept += 1
            else:  # a single point's bound is its loss
                lowest = corners[2 * _AXES, lane]
                for axis in range(_AXES):
                    best[axis] = stack[size + lane, axis]
        for row in range(size, kept):
            _halve(stack[row], stack[kept + row - size], spacing)
        size += 2 * (kept - size)


@compiled
def _copy(box: Indices, into: Indices) -> None:
    for column in range(2 * _AXES):
        into[column] = box[column]


@compiled
def _halve(box: Indices, other_half: Indices, spacing: int) -> None:
    axis = _loosest_axis(box)
    _copy(box, other_half)
    middle = box[axis] + (box[_AXES + axis] - box[axis]) // (2 * spacing) * spacing
    box[_AXES + axis], other_half[axis] = middle, middle + spacing


@compiled
def _loosest_axis(box: Indices) -> int:
    """The axis whose width is likely to cost the bound most, or -1 for a point. Only speed rests
    on the choice."""
    loosest, most = -1, 0.0
    for axis in range(_AXES):
        first, last = box[axis], box[_AXES + axis]
        effect = _LOOSENESS[axis] * (last - first) / math.sqrt(first + last + 1.0)
        if effect > most:
            loosest, most = axis, effect
    return loosest


@compiled
def _bound(
    tree: SmallIndices, corners: Floats, objective: Objective, states: Floats, enough: float
) -> Lanes:
    """A loss that no point in the box can beat. Stops early once every lane has passed `enough`.

    It follows the lowest and highest odds of knowing, which each answer maps in a rising line.
    """
    squared, shrinkage, pooled, _ = objective
    loss, product = spread(0.0), spread(1.0)
    for axis in range(_AXES):
        nearest = min(max(load(corners, axis), pooled[axis]), load(corners, _AXES + axis))
        loss += penalty(nearest, pooled[axis], shrinkage, squared)
    prior, learn = load(corners, PRIOR), load(corners, LEARN)
    guess, slip = load(corners, GUESS), load(corners, SLIP)
    top_prior, top_learn = load(corners, _AXES + PRIOR), load(corners, _AXES + LEARN)
    top_guess, top_slip = load(corners, _AXES + GUESS), load(corners, _AXES + SLIP)
    stay, top_stay = 1.0 / (1.0 - learn), 1.0 / (1.0 - top_learn)
    if_wrong, top_if_wrong = stay * slip / (1.0 - guess), top_stay * top_slip / (1.0 - top_guess)
    if_right, top_if_right = stay * (1.0 - top_slip) / top_guess, top_stay * (1.0 - slip) / guess
    odds, top_odds = prior / (1.0 - prior), top_prior / (1.0 - top_prior)
    depth = top_depth = spread(0.0)

    for node in range(len(tree)):
        if node > 0:
            at, answer = 4 * tree[node, SOURCE], float(tree[node, ANSWER])
            factor = answer * if_right + (1.0 - answer) * if_wrong
            top_factor = answer * top_if_right + (1.0 - answer) * top_if_wrong
            odds, depth = _in_range(load(states, at) * factor + learn * stay, load(states, at + 1))
            top_odds = load(states, at + 2) * top_factor + top_learn * top_stay
            top_odds, top_depth = _in_range(top_odds, load(states, at + 3))
        for offset, value in enumerate((odds, depth, top_odds, top_depth)):
            store(states, 4 * tree[node, TARGET] + offset, value)

        most, least = 1.0 / (1.0 + odds), 1.0 / (1.0 + top_odds)  # of P(unknown)
        gap, top_gap = 1.0 - top_slip - guess, 1.0 - slip - top_guess
        lowest_p = 1.0 - top_slip - max(gap * most, gap * least)
        highest_p = 1.0 - slip - min(top_gap * most, top_gap * least)
        right, wrong = float(tree[node, N_RIGHT]), float(tree[node, N_WRONG])
        p = min(max(lowest_p, right / (right + wrong)), highest_p)
        loss, product = add_loss(loss, product, p, 1.0 - p, right, wrong, squared)
        if not loss < enough:
            break
    return loss if squared else loss - math.log(product)


@compiled
def _in_range(odds: Lanes, depth: Lanes) -> tuple[Lanes, Lanes]:
    """`rescale`, for the odds of knowing."""
    if (odds > 1e80) + depth:
        unknown, depth = rescale(1.0 / odds, depth)
        return 1.0 / unknown, depth
    return odds, depth
