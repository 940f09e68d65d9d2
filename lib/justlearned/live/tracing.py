"""One step of BKT, giving the values that batch tracing gives."""

from collections.abc import Sequence
from typing import Any

from justlearned.kernels.tracing import READINGS, Belief, p_unknown, update


def as_belief(saved: Sequence[float]) -> Belief:
    """A restored state has lists for tuples."""
    return saved[0], saved[1], saved[2]


def p_correct(p_known: float, guess: float, slip: float) -> float:
    return p_known * (1 - slip) + (1 - p_known) * guess


def trace_step(
    before: Sequence[float], step: dict[str, Any], student_prior: float, reading: str
) -> Belief:
    """Fills in the step's knowledge from its `correct` and parameters. Returns the new belief."""
    belief = as_belief(before)
    learn = step["learn"]
    posterior, after = update(
        belief, step["correct"], learn, step["guess"], step["slip"], step["forget"], student_prior
    )
    unknown = p_unknown((belief, posterior, after)[READINGS.index(reading)])
    step["p_known_before"], step["p_known_after"] = belief[0], after[0]
    step["p_unknown"], step["p_j_bkt"] = unknown, unknown * learn
    return after
