"""Beck and Gong's (2013) wheel-spinning: no three right in a row within the first ten."""

import numpy as np

from justlearned.kernels.arrays import Floats, Indices

OPENING, STREAK = 10, "111"


def spins_wheels(opening: str) -> bool | None:
    """From a curve's first `OPENING` answers, such as "0110". None while it is too early to say."""
    if STREAK in opening:
        return False
    return len(opening) == OPENING or None


def curves_spinning(correct: Floats, bounds: Indices) -> list[bool | None]:
    """For curves laid end to end. Each opening is read as a binary number, behind a leading 1."""
    lengths = np.minimum(np.diff(bounds), OPENING)
    to_go = np.repeat(bounds[:-1] + lengths - 1, np.diff(bounds)) - np.arange(len(correct))
    bits = (correct * (to_go >= 0)).astype(np.int64) << np.maximum(to_go, 0)
    openings, which = np.unique(
        np.add.reduceat(bits, bounds[:-1]) + 2**lengths, return_inverse=True
    )
    return list(np.array([spins_wheels(f"{it:b}"[1:]) for it in openings], object)[which])
