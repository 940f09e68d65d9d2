"""Minimises one KC's objective by L-BFGS with a diagonal preconditioner.

It is compiled because SciPy's overhead, on each of a log's many KCs, costs more than the objective.
"""

import numpy as np

from justlearned.kernels.adjusted.model import N_VALUES, Posterior
from justlearned.kernels.adjusted.objective import Objective, loss_at
from justlearned.kernels.arrays import Floats
from justlearned.kernels.compiled import compiled

TOLERANCE = 5e-3
"""The search ends when the loss's slope along its next move is less than this."""
_MEMORY = 12


@compiled
def search(objective: Objective, point: Floats, found: Posterior, most_passes: int) -> float:
    """Moves `point` to an optimum, and returns the loss there. `found` is for that point too."""
    size = len(point)
    gradient, trial, trial_gradient = np.empty(size), np.empty(size), np.empty(size)
    moves, changes = np.zeros((_MEMORY, size)), np.zeros((_MEMORY, size))
    loss = loss_at(objective, point, found, gradient)
    scale = _preconditioner(objective, found)
    n_moves, caution = 0, 1.0
    for _ in range(most_passes):
        direction = _direction(gradient, scale, moves, changes, n_moves)
        slope, furthest = -_dot(gradient, direction), 1.0
        if slope < TOLERANCE:
            break
        for i in range(size):
            furthest = max(furthest, abs(direction[i]))
        length = caution / furthest  # no logit moves by more than 1 at a time
        for i in range(size):
            trial[i] = point[i] + length * direction[i]
        trial_loss = loss_at(objective, trial, found, trial_gradient)
        if not trial_loss < loss - 1e-4 * length * slope:
            caution *= 0.3
            continue
        # A move along which the loss bends downward would spoil later directions.
        if _dot(trial_gradient, direction) > -slope:
            for i in range(size):
                moves[n_moves % _MEMORY, i] = trial[i] - point[i]
                changes[n_moves % _MEMORY, i] = trial_gradient[i] - gradient[i]
            n_moves += 1
        for i in range(size):
            point[i], gradient[i] = trial[i], trial_gradient[i]
        loss, caution = trial_loss, 1.0
    return loss if caution == 1.0 else loss_at(objective, point, found, gradient)


@compiled
def _preconditioner(objective: Objective, found: Posterior) -> Floats:
    """One over each coordinate's curvature: its prior's, plus the sum of its squared scores."""
    curvature = np.ones(N_VALUES + len(objective.prior.ease))
    for step in range(len(found.residual)):
        curvature[N_VALUES + objective.item[step]] += found.residual[step] ** 2
    for i in range(N_VALUES):
        curvature[i] = 1.0 / objective.prior.sd[i] ** 2
        for curve in range(len(found.scores)):
            curvature[i] += found.scores[curve, i] ** 2
    for i in range(len(curvature)):
        curvature[i] = 1.0 / curvature[i]
    return curvature


@compiled
def _direction(
    gradient: Floats, scale: Floats, moves: Floats, changes: Floats, n_moves: int
) -> Floats:
    """Nocedal's two-loop recursion, over the latest moves and the gradient's changes along them."""
    direction, amounts = np.zeros(len(gradient)), np.empty(_MEMORY)
    _add(direction, -1.0, gradient)
    oldest = max(0, n_moves - _MEMORY)
    for move in range(n_moves - 1, oldest - 1, -1):
        at = move % _MEMORY
        amounts[at] = _dot(moves[at], direction) / _dot(moves[at], changes[at])
        _add(direction, -amounts[at], changes[at])
    for i in range(len(direction)):
        direction[i] *= scale[i]
    for move in range(oldest, n_moves):
        at = move % _MEMORY
        excess = _dot(changes[at], direction) / _dot(moves[at], changes[at])
        _add(direction, amounts[at] - excess, moves[at])
    return direction


@compiled
def _dot(a: Floats, b: Floats) -> float:
    product = 0.0
    for i in range(len(a)):
        product += a[i] * b[i]
    return product


@compiled
def _add(target: Floats, times: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += times * source[i]
