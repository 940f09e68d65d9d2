"""The BKT update, written once: for one student in tracing, and for eight lanes in fitting.

P(known) and P(unknown) are both carried, because 1 - P(known) rounds small values to zero. Even so
a thousand right answers would underflow P(unknown), and no later wrong ones could bring it back.
So a belief has a depth: the true P(unknown) is `unknown * RESCALE ** depth`. At any depth above 0,
`unknown` is too small to change a sum, and the formulas hold as they are.
"""

from justlearned.kernels.compiled import compiled
from justlearned.kernels.lanes import Lanes

RESCALE = 1e-40
_SINK_BELOW = 1e-80
_RISE_ABOVE = 1e-35


@compiled
def chances(correct: int, guess: Lanes, slip: Lanes) -> tuple[Lanes, Lanes]:
    """The probability of this answer if the KC is known, and if it is not."""
    wrong, sign = 1.0 - correct, 2.0 * correct - 1.0  # arithmetic, as a branch would be a coin toss
    return (1.0 - wrong) - sign * slip, wrong + sign * guess


@compiled
def predict(known: Lanes, unknown: Lanes, guess: Lanes, slip: Lanes) -> tuple[Lanes, Lanes]:
    """The probabilities of a right answer and of a wrong one."""
    return known * (1.0 - slip) + unknown * guess, known * slip + unknown * (1.0 - guess)


@compiled
def observe(known: Lanes, unknown: Lanes, if_known: Lanes, if_not: Lanes) -> tuple[Lanes, Lanes]:
    """Bayes' rule, given an answer's `chances`."""
    known, unknown = known * if_known, unknown * if_not
    scale = 1.0 / (known + unknown)
    return known * scale, unknown * scale


@compiled
def advance(known: Lanes, unknown: Lanes, learn: Lanes, forget: Lanes) -> tuple[Lanes, Lanes]:
    """The chance to learn, or to forget, that follows an answer."""
    return known * (1.0 - forget) + unknown * learn, known * forget + unknown * (1.0 - learn)


@compiled
def rescale(unknown: Lanes, depth: Lanes) -> tuple[Lanes, Lanes]:
    """Keep `unknown` in range by changing the depth."""
    if not (unknown < _SINK_BELOW or depth > 0.0):
        return unknown, depth
    sink = 1.0 * (unknown < _SINK_BELOW)
    rise = 1.0 * (depth > 0.0) * (unknown > _RISE_ABOVE)
    return unknown * (1.0 - sink - rise + sink / RESCALE + rise * RESCALE), depth + sink - rise
