"""95% profile-likelihood intervals, which stay within the bounds and need no symmetry."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from justlearned.kernels.arrays import Floats
from justlearned.kernels.objective import Objective
from justlearned.kernels.optimiser import Bounds, optimise
from justlearned.kernels.prefix_tree import Forest

_DROP = 1.920729410347062  # half the 95th percentile of chi-squared with one degree of freedom
_HALVINGS = 14


def profile_intervals(
    forest: Forest, bounds: Bounds, objective: Objective, points: Floats
) -> Floats:
    """[low | high, KC, parameter]: how far each can go, with the rest refitted."""
    worst = optimise(forest, bounds, objective).loss + _DROP
    ends = np.stack(bounds)

    def acceptable(parameter: int, values: Floats) -> NDArray[np.bool_]:
        low, high = bounds.low.copy(), bounds.high.copy()
        low[:, parameter] = high[:, parameter] = values
        return optimise(forest, Bounds(low, high), objective).loss <= worst

    free = np.flatnonzero((bounds.low < bounds.high).any(axis=0)).tolist()
    for end, parameter in product(ends, free):
        outside = end[:, parameter]
        inside = np.where(acceptable(parameter, outside), outside, points[:, parameter])
        for _ in range(_HALVINGS):
            middle = (inside + outside) / 2
            fits = acceptable(parameter, middle)
            inside, outside = np.where(fits, middle, inside), np.where(fits, outside, middle)
        end[:, parameter] = outside
    return ends
