"""Says which KCs' fits deserve doubt, and why."""

from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from justlearned.kernels.arrays import FORGET, GUESS, LEARN, SLIP, Floats
from justlearned.kernels.error_limit import ERROR_LIMIT, most_learn
from justlearned.kernels.optimiser import Bounds
from justlearned.kernels.prefix_tree import Sequences
from justlearned.tables.knowledge import PARAMETERS

FEWEST_STUDENTS = 10
USUAL_MASTERY = 0.95


def counts_and_flags(
    sequences: Sequences, points: Floats, bounds: Bounds, converged: NDArray[Any]
) -> dict[str, Any]:
    """The columns `n_students`, `n_steps`, `flags` and `doubtful`."""
    correct, starts, counts, kc_starts = sequences
    n_students = np.add.reduceat(counts, kc_starts[:-1])
    n_steps = np.add.reduceat(counts * np.diff(starts), kc_starts[:-1])
    fixed = bounds.low == bounds.high
    fitted = ~fixed.all(axis=1)
    doubts = {
        "few_students": n_students < FEWEST_STUDENTS,
        "all_right": np.minimum.reduceat(correct, starts[kc_starts[:-1]]) == 1,
        "all_wrong": np.maximum.reduceat(correct, starts[kc_starts[:-1]]) == 0,
        "no_second_opportunity": n_steps == n_students,
        "not_converged": converged == 0,
    }
    doubts = {name: raised & fitted for name, raised in doubts.items()}
    # A right answer then counts against knowing, or knowing now counts against knowing next.
    doubts["degenerate"] = (points[:, GUESS] + points[:, SLIP] >= 1) | (
        points[:, LEARN] + points[:, FORGET] > 1
    )
    _, learn, *others = points.T
    doubts["errors_reach_mastery"] = learn >= most_learn(USUAL_MASTERY, *others)
    on_bound = ~fixed & (np.minimum(points - bounds.low, bounds.high - points) < 1e-9)
    on_bound[:, LEARN] |= ~fixed[:, LEARN] & (abs(learn - most_learn(ERROR_LIMIT, *others)) < 1e-9)
    supplied = fixed & (points > 0)
    flags = (
        doubts
        | {f"{name}_on_bound": on_bound[:, i] for i, name in enumerate(PARAMETERS)}
        | {f"{name}_fixed": supplied[:, i] for i, name in enumerate(PARAMETERS)}
    )
    raised = np.column_stack(list(flags.values())).tolist()
    return {
        "n_students": n_students,
        "n_steps": n_steps,
        "flags": [",".join(compress(flags, row)) for row in raised],
        "doubtful": np.logical_or.reduce(list(doubts.values())),
    }
