"""The kernels' array types, the order of BKT's parameters, and runs within flat arrays."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
SmallIndices = NDArray[np.int32]
Answers = NDArray[np.int8]

PRIOR, LEARN, GUESS, SLIP, FORGET = range(5)
N_PARAMETERS = 5
STUDENT_PRIOR, STUDIED = 5, 6
"""Further columns in tracing. STUDIED is P(learning in the study trials just before the step)."""


def starts_of(lengths: Indices) -> Indices:
    return np.concatenate([[0], np.cumsum(lengths)])


def positions_of(origins: Indices, lengths: Indices) -> Indices:
    """The positions in the runs that start at `origins`, run after run."""
    starts = starts_of(lengths)
    positions = np.repeat(origins - starts[:-1], lengths)
    positions += np.arange(starts[-1])
    return positions
