"""How BKT is fitted and steps are labelled."""

from typing import Literal

from justlearned.settings.section import Section


class BktSettings(Section):
    objective: Literal["likelihood", "squared_error"] = "likelihood"
    """What the fit optimises."""
    search: Literal["optimiser", "grid"] = "optimiser"
    """A deterministic multi-start optimiser, or the paper's grid."""
    max_guess: float = 0.3
    """The upper bound on guess."""
    max_slip: float = 0.3
    """The upper bound on slip."""


class LabelSettings(Section):
    reading: Literal["posterior", "after", "before"] = "posterior"
    """Which knowledge estimate stands for the paper's P(L n)."""
