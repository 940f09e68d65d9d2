"""The choices that define a simulated tutor and its students."""

from typing import Any, Self

from pydantic import Field, ValidationError

from justlearned.errors import JustLearnedError
from justlearned.settings.section import Section


class World(Section):
    """Each field is a keyword of `simulate` and an option of the command."""

    kcs: int = Field(24, ge=1)
    """KCs in the curriculum. The nth is started about 1/n as often as the first."""
    problems_per_kc: int = Field(10, ge=1)
    """Problems of each KC. A student meets them in random order before any repeats."""
    steps_per_student: int = Field(150, ge=1)
    """The mean. Students take between half and one and a half times as many."""
    first_student: int = Field(1, ge=0)
    """The first student's number. Raise it for a second log with new students."""
    ability_sd: float = Field(0.6, ge=0, le=5)
    """Spread of ability, in log odds. It moves prior, learning rate and answers."""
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
    gradual: bool = False
    """Knowledge grows a little at each opportunity, and counts as known from one half."""
    forget: float = Field(0.0, ge=0, le=1)
    """Chance of forgetting a known KC after each opportunity."""
    effective_problem: float = Field(0.0, ge=0, le=1)
    """Extra chance of learning from one planted problem, P1-1."""
    largest_kc_share: float = Field(0.0, ge=0, le=1)
    """Share of problems that go to the first KC, mastered or not."""
    tiny_kcs: int = Field(0, ge=0)
    """Further KCs, each with three problems done by one student."""
    longest_student: int = Field(0, ge=0)
    """Give the first student this many steps."""
    longest_sequence: int = Field(0, ge=0)
    """Give the last student this many steps, all on the first KC."""

    @classmethod
    def of(cls, choices: dict[str, Any]) -> Self:
        """Check the choices, reporting every bad one at once."""
        try:
            world = cls(**choices)
        except ValidationError as error:
            faults = "".join(f"\n  {fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
            raise JustLearnedError(f"Fix these options (see docs/simulator.md):{faults}") from None
        nuisances = {"ability_sd": 0.0, "difficulty_sd": 0.0, "scaffold_share": 0.0}
        return world.model_copy(update=nuisances) if world.exact_bkt else world
