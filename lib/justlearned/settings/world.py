"""The choices that define a simulated tutor and its students."""

from typing import Any, Literal, Self

from pydantic import Field, ValidationError

from justlearned.errors import JustLearnedError
from justlearned.settings.section import Section

_COURSE: dict[str, Any] = {
    "kcs": 12,
    "problems_per_kc": 12,
    "ability_sd": 0.75,
    "talent_sd": 0.45,
    "difficulty_sd": 1.0,
    "scaffold_share": 0.0,
    "mastery_stopping": False,
}
_EXACT_BKT = dict.fromkeys(
    ("ability_sd", "talent_sd", "drift", "difficulty_sd", "scaffold_share"), 0.0
)


class World(Section):
    """Each field is a keyword of `simulate` and an option of the command."""

    course: bool = False
    """Everyone does each problem once, answering by the adjusted model. It changes defaults."""
    kcs: int = Field(24, ge=1)
    """KCs in the curriculum. The nth is started about 1/n as often as the first."""
    problems_per_kc: int = Field(10, ge=1)
    """Problems of each KC. A student meets them all before any repeats."""
    order: Literal["random", "fixed", "easy_to_hard", "hard_to_easy"] = "random"
    """Of a KC's problems: random, fixed, easy_to_hard or hard_to_easy. A slope spans 2 log odds."""
    out_of_turn: float = Field(0.0, ge=0, le=1)
    """In an order that is not random, the chance that a random problem comes next instead."""
    interleaved: int = Field(3, ge=1)
    """KCs that a student works on at a time."""
    steps_per_student: int = Field(150, ge=1)
    """The mean. Students take between half and one and a half times as many."""
    first_student: int = Field(1, ge=0)
    """The first student's number. Raise it for a second log with new students."""
    ability_sd: float = Field(0.6, ge=0, le=5)
    """Spread of ability, in log odds. It moves prior, learning rate and answers."""
    talent_sd: float = Field(0.0, ge=0, le=5)
    """Spread of a student's talent for each KC, in log odds. It moves answers only."""
    drift: float = Field(0.0, ge=0, le=5)
    """Spread of a random change in ability at each step, in log odds. It moves answers only."""
    difficulty_sd: float = Field(0.5, ge=0, le=5)
    """Spread of problem difficulty, in log odds. It moves answers, never learning."""
    scaffold_share: float = Field(0.1, ge=0, le=1)
    """Share of problems on which a miss leads to two scaffold steps."""
    multi_kc_share: float = Field(0.0, ge=0, le=1)
    """Share of problems that also need a second KC."""
    mastery_stopping: bool = True
    """End a KC after five right in a row. Otherwise its length ignores the answers."""
    exact_bkt: bool = False
    """No ability, difficulty or scaffolds; times, hints and retries say nothing of knowledge."""
    learning: bool = True
    """Without it, the learning rate is 0."""
    streaks: float = Field(0.0, ge=0, le=1)
    """Chance that knowledge is drawn afresh from the prior after an opportunity."""
    gradual: bool = False
    """Knowledge grows a little at each opportunity, and counts as known from one half."""
    forget: float = Field(0.0, ge=0, le=1)
    """Chance of forgetting a known KC after each opportunity."""
    effective_problem: float = Field(0.0, ge=0, le=1)
    """Extra chance of learning from one planted problem, P1-1."""
    experiment: Literal["none", "between", "within"] = "none"
    """Treat every other student (between), or every other KC of each student (within)."""
    treatment_effect: float = Field(0.0, ge=-5, le=5)
    """What the treatment adds to the log odds of learning."""
    largest_kc_share: float = Field(0.0, ge=0, le=1)
    """Share of problems that go to the first KC, mastered or not."""
    tiny_kcs: int = Field(0, ge=0)
    """Further KCs, each with three problems done by one student."""
    longest_student: int = Field(0, ge=0)
    """Give the first student this many steps."""
    longest_sequence: int = Field(0, ge=0)
    """Give the last student this many steps, all on the first KC."""

    @property
    def has_experiment(self) -> bool:
        return self.experiment != "none"

    @property
    def is_within_students(self) -> bool:
        return self.experiment == "within"

    @classmethod
    def of(cls, choices: dict[str, Any]) -> Self:
        """Check the choices, reporting every bad one at once."""
        try:
            world = cls(**(_COURSE if choices.get("course") else {}) | choices)
        except ValidationError as error:
            faults = "".join(f"\n  {fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
            raise JustLearnedError(f"Fix these options (see docs/simulator.md):{faults}") from None
        return world.model_copy(update=_EXACT_BKT) if world.exact_bkt else world
