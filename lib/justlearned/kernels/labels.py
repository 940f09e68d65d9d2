"""P(just learned), given any number of later answers, in time that does not depend on the number.

An opportunity is a 2 by 2 matrix: P(its answer, and the next state | this state). The evidence in
a run of answers is the product of their matrices. All is in logarithms, as long runs underflow.
"""

import math

import numpy as np

from justlearned.kernels.arrays import FORGET, GUESS, LEARN, SLIP, STUDIED, Answers, Floats, Indices
from justlearned.kernels.belief import chances
from justlearned.kernels.compiled import compiled

Matrix = tuple[float, float, float, float]
"""Logs of: known to known, known to unknown, unknown to known, unknown to unknown."""

_IDENTITY = (0.0, -math.inf, -math.inf, 0.0)


def labels(log_odds_unknown: Floats, evidence: Floats, parameters: Floats) -> tuple[Floats, Floats]:
    """P(just learned) and P(known) at each step, given its `later_evidence`."""
    learned, known = np.empty((2, len(evidence)))
    _label(log_odds_unknown, evidence, parameters, learned, known)
    return learned, known


def opportunity_matrices(correct: Answers, parameters: Floats) -> Floats:
    """A `Matrix` a step, each scaled so that its first entry is 1."""
    matrices = np.empty((len(correct), 4))
    _fill_matrices(correct, parameters, matrices)
    with np.errstate(divide="ignore"):
        return np.log(matrices, out=matrices)


def later_evidence(starts: Indices, matrices: Floats, lookahead: int) -> Floats:
    """log P(the next answers | not known at the first of them) / P(the same | known), a step.

    Near the end of a sequence it uses as many answers as are left.
    """
    evidence = np.zeros(len(matrices))
    _slide(starts, matrices, lookahead, evidence)
    return evidence


@compiled
def _fill_matrices(correct: Answers, parameters: Floats, matrices: Floats) -> None:
    for step in range(len(correct)):
        learn, forget = parameters[step, LEARN], parameters[step, FORGET]
        guess, slip = parameters[step, GUESS], parameters[step, SLIP]
        if_known, if_not = chances(int(correct[step]), guess, slip)
        ratio = if_not / (if_known * (1.0 - forget))
        matrices[step, 0], matrices[step, 1] = 1.0, forget / (1.0 - forget)
        studied = parameters[
            step, STUDIED
        ]  # whoever learns in a study trial answers as one who knew
        for to_state, chance in enumerate((learn, 1.0 - learn)):
            matrices[step, 2 + to_state] = (
                studied * matrices[step, to_state] + (1.0 - studied) * ratio * chance
            )


@compiled
def _slide(starts: Indices, matrices: Floats, lookahead: int, evidence: Floats) -> None:
    """In blocks as long as the window, a window is one block's tail and the next one's head."""
    for sequence in range(len(starts) - 1):
        end = starts[sequence + 1]
        for block in range(starts[sequence] + 1, end, lookahead):
            block_end = min(block + lookahead, end)
            head = _IDENTITY
            for first in range(block, block_end):
                evidence[first - 1] = _ratio(head, 0.0)
                if first + lookahead < end and first + 1 < block_end:
                    head = _product(head, _matrix(matrices, first + lookahead))
            tail = _IDENTITY
            for first in range(block_end - 1, block - 1, -1):
                tail = _product(_matrix(matrices, first), tail)
                evidence[first - 1] = _ratio(tail, evidence[first - 1])


@compiled
def _matrix(matrices: Floats, step: int) -> Matrix:
    return matrices[step, 0], matrices[step, 1], matrices[step, 2], matrices[step, 3]


@compiled
def _product(a: Matrix, b: Matrix) -> Matrix:
    scale = _log_sum(a[0] + b[0], a[1] + b[2])
    return (
        0.0,
        _log_sum(a[0] + b[1], a[1] + b[3]) - scale,
        _log_sum(a[2] + b[0], a[3] + b[2]) - scale,
        _log_sum(a[2] + b[1], a[3] + b[3]) - scale,
    )


@compiled
def _ratio(run: Matrix, evidence_after: float) -> float:
    """The evidence at the start of a run, given the evidence in what follows it."""
    return _log_sum(run[2], run[3] + evidence_after) - _log_sum(run[0], run[1] + evidence_after)


@compiled
def _log_sum(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))


@compiled
def _label(
    log_odds: Floats, evidence: Floats, parameters: Floats, learned: Floats, known: Floats
) -> None:
    for step in range(len(evidence)):
        learn, forget = parameters[step, LEARN], parameters[step, FORGET]
        # The logs of each path's weight, but for its transition. Knowing throughout has 0.
        learns, stays_unknown = log_odds[step], log_odds[step] + evidence[step]
        forgets = evidence[step] if forget > 0 else -math.inf
        top = max(max(0.0, forgets), max(learns, stays_unknown))
        knew = (1.0 - forget) * math.exp(-top) + forget * math.exp(forgets - top)
        just = learn * math.exp(learns - top)
        total = knew + just + (1.0 - learn) * math.exp(stays_unknown - top)
        learned[step], known[step] = just / total, knew / total
