"""The array types of the knowledge kernels, and the order of BKT's parameters in them."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
SmallIndices = NDArray[np.int32]
Answers = NDArray[np.int8]

PRIOR, LEARN, GUESS, SLIP, FORGET = range(5)
N_PARAMETERS = 5
