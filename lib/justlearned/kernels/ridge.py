"""How hard to pull the enhanced detector back toward plain BKT arithmetic."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from justlearned.kernels.arrays import Floats
from justlearned.kernels.m5 import least_squares
from justlearned.kernels.moments import Moments

STRENGTHS = (30.0, 100.0, 300.0, 1e3, 3e3, 1e4, 3e4, 1e5, 1e6, 1e20)
"""In steps: a weight is halved when the log has about this many. The last leaves plain BKT."""
_LEAST_VARIANCE = 1e-3


def choose_penalty(folds: Sequence[Moments], n_blocks: int) -> Floats:
    """The strongest penalty that cross-validates within a standard error of the best.

    Taking the best itself did worse than plain BKT on logs of a few students.
    The columns come in equal blocks: one basis, then that basis times each input.
    """
    grams = [fold.uncentred for fold in folds]
    total = np.sum(grams, axis=0)
    unit = _unit_penalty(total[:-1, :-1], n_blocks) / sum(fold.n for fold in folds)
    if len(folds) == 1:
        return STRENGTHS[-1] * unit
    errors = np.array(
        [[_held_out_error(total - g, g, strength * unit) for g in grams] for strength in STRENGTHS]
    )
    excess = errors - errors[errors.sum(axis=1).argmin()]
    as_good = excess.mean(axis=1) <= excess.std(axis=1, ddof=1) / np.sqrt(len(folds))
    return STRENGTHS[int(np.flatnonzero(as_good)[-1])] * unit


def solve_directly(moments: Moments, with_intercept: bool) -> tuple[Floats, float]:
    """The least-squares weights and intercept."""
    if with_intercept:
        return least_squares(moments)
    return solve_through_origin(moments.uncentred), 0.0


def solve_through_origin(gram: Floats) -> Floats:
    return np.linalg.solve(gram[:-1, :-1], gram[:-1, -1]).astype(np.float64)


def _held_out_error(training: Floats, held_out: Floats, penalty: Floats) -> float:
    residual = np.append(solve_through_origin(training + np.pad(penalty, (0, 1))), -1)
    return float(residual @ held_out @ residual)


def _unit_penalty(gram: Floats, n_blocks: int) -> Floats:
    """Ridge as if each input were centred and scaled, so that its units do not matter."""
    width = len(gram) // n_blocks
    blocks = []
    for start in range(0, len(gram), width):
        block = gram[start : start + width, start : start + width]
        size = max(block[0, 0], 1e-30)
        means = np.append(1, block[0, 1:] / size)
        # The floor keeps a flag that is almost never set from taking a huge weight.
        variances = np.maximum(np.diag(block) / size - means**2, _LEAST_VARIANCE)
        blocks.append(size * (np.outer(means, means) + np.diag(variances)))
    return np.asarray(block_diag(*blocks))
