"""Predicts with a sum of regression trees held as flat arrays."""

import numpy as np

from justlearned.kernels.arrays import Floats, Indices
from justlearned.kernels.compiled import compiled


@compiled
def sum_of_trees(
    rows: Floats,
    roots: Indices,
    column: Indices,
    value: Floats,
    right: Indices,
) -> Floats:
    """Nodes are in pre-order. `value` is a split's threshold, or a leaf's (column -1) output."""
    total = np.zeros(len(rows))
    for row in range(len(rows)):
        for node in roots:
            while column[node] >= 0:
                node = node + 1 if rows[row, column[node]] <= value[node] else right[node]
            total[row] += value[node]
    return total
