"""What the live detector tells a tutor."""

from typing import NamedTuple


class Estimate(NamedTuple):
    """For one KC of a step. A field has the value of the batch column of that name."""

    kc: str
    opportunity: int
    p_known_after: float
    p_j: float
    revised: bool
    """True if this replaces the estimate given at an earlier action on the same step."""
    p_correct_adjusted: float | None
    """The chance that the adjusted model gave the step's first answer of being right."""
    p_correct: float
    """The same, from BKT."""
    mastered: bool
    wheel_spinning: bool | None
    pooled: bool
    """True if the model never saw this KC, as when its name is mistyped."""


class Knowledge(NamedTuple):
    """A student's standing on one KC."""

    n_opportunities: int
    p_known: float
    mastered: bool
    wheel_spinning: bool | None
    pooled: bool


class Chance(NamedTuple):
    """Of a right first answer to a candidate problem. With several KCs, it is their mean."""

    p_correct: float
    """From BKT."""
    p_correct_adjusted: float | None
    """Allows for the problem's difficulty and the student's ability, and so predicts better."""
    pooled: bool
    """True if the model never saw one of its KCs."""
