"""How BKT is fitted and steps are labelled."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from justlearned.settings.section import Section

LOWEST, HIGHEST = 0.001, 0.999
"""The bounds on every fitted parameter."""
NEAREST_TO_CERTAIN = 1e-6
"""How near to 0 or 1 a supplied value may be. Certainty would make some answers impossible."""

Supplied = Annotated[float, Field(ge=NEAREST_TO_CERTAIN, le=1 - NEAREST_TO_CERTAIN)]


class FixedValues(Section):
    prior: Supplied | None = None
    """Use this prior and do not fit it."""
    learn: Supplied | None = None
    """Use this learn rate and do not fit it."""
    guess: Supplied | None = None
    """Use this guess and do not fit it. `max_guess` does not apply."""
    slip: Supplied | None = None
    """Use this slip and do not fit it. `max_slip` does not apply."""
    forget: float | None = Field(default=None, ge=0, le=1 - NEAREST_TO_CERTAIN)
    """Use this forget rate and do not fit it."""


class BktSettings(Section):
    objective: Literal["likelihood", "squared_error"] = "likelihood"
    """What the fit optimises."""
    search: Literal["optimiser", "grid"] = "optimiser"
    """A deterministic multi-start optimiser, or the paper's grid."""
    max_guess: float = Field(default=0.3, ge=LOWEST, le=1)
    """The upper bound on guess. 1 lifts it."""
    max_slip: float = Field(default=0.3, ge=LOWEST, le=1)
    """The upper bound on slip. 1 lifts it."""
    shrinkage: float = Field(default=5, ge=0, le=1e6)
    """How many imagined observations pull each KC's parameters toward the pooled values, and each
    class's toward its KC's. 0 is the plain objective, which also lets errors lead to mastery."""
    forgetting: bool = False
    """Fit a rate at which a known KC becomes unknown."""
    guess_slip_by: str | None = Field(default=None, min_length=1)
    """Fit guess and slip per value of this column: `problem`, `step`, `is_choice` or one of
    `input.keep`."""
    learn_by: str | None = Field(default=None, min_length=1)
    """Fit the learn rate per value of this column."""
    learn_by_pair: str | None = Field(default=None, min_length=1)
    """Fit the learn rate per pair of this column's previous and current value on the KC."""
    student_prior: bool = False
    """Let a student's first answer on a KC choose between two fitted priors."""
    contextual: Literal["none", "guess_slip", "learn"] = "none"
    """Trace a second time, with guess and slip, or the learn rate, estimated for each step."""
    fixed: FixedValues = FixedValues()
    """Values to use for every KC."""
    fixed_by_kc: dict[str, FixedValues] = Field(default_factory=dict)
    """Values to use for the KCs named, as in `{"Add fractions" = {guess = 0.2}}`. They override
    `fixed`."""
    intervals: bool = False
    """Add a 95% profile-likelihood interval for each parameter to `kc_params`."""

    @property
    def limits_errors(self) -> bool:
        """Whether the fit keeps unbroken errors from leading to mastery."""
        return self.shrinkage > 0 and self.search == "optimiser"

    @property
    def counts_studies(self) -> bool:
        """Whether study trials are chances to learn. The other ways of fitting leave them out."""
        return (self.objective, self.search, self.intervals) == ("likelihood", "optimiser", False)

    @property
    def learn_column(self) -> str | None:
        return self.learn_by or self.learn_by_pair

    @property
    def class_columns(self) -> tuple[str, ...]:
        """The columns of the steps that the model reads beside the answers."""
        return tuple(dict.fromkeys(filter(None, (self.guess_slip_by, self.learn_column))))

    @property
    def has_classes(self) -> bool:
        return bool(self.class_columns) or self.student_prior

    def plain(self) -> "BktSettings":
        """Plain BKT, with this one's way of fitting and its bounds."""
        shared = {"objective", "search", "max_guess", "max_slip", "shrinkage"}
        return BktSettings(**self.model_dump(include=shared))

    def fixed_for(self, kc: str | None) -> dict[str, float]:
        """The values supplied for one KC, by parameter."""
        layers = (self.fixed, self.fixed_by_kc.get(kc or "", self.fixed))
        return {name: value for layer in layers for name, value in layer if value is not None}

    @model_validator(mode="after")
    def _choices_go_together(self) -> Self:
        classes = "guess_slip_by, learn_by, learn_by_pair and student_prior"
        squared = self.objective != "likelihood"
        supplied = (self.fixed, *self.fixed_by_kc.values())
        forgets = self.forgetting or any(values.forget for values in supplied)
        clashes = {
            "choose learn_by or learn_by_pair, not both": self.learn_by and self.learn_by_pair,
            f"{classes} need objective = likelihood": self.has_classes and squared,
            "forgetting needs search = optimiser": forgets and self.search == "grid",
            "intervals need objective = likelihood": self.intervals and squared,
            f"intervals do not cover {classes}": self.intervals and self.has_classes,
        }
        if found := [message for message, clash in clashes.items() if clash]:
            raise ValueError("; ".join(found))
        return self


class LabelSettings(Section):
    reading: Literal["posterior", "after", "before"] = "posterior"
    """Which knowledge estimate stands for the paper's P(L n)."""
    lookahead: Annotated[int, Field(ge=1, le=10**9)] | Literal["all"] = 2
    """How many later answers on the KC a label uses. `all` uses however many there are."""
