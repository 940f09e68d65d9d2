"""What the stages need to know of a log beforehand: its size, and which fields it fills."""

from collections.abc import Collection
from dataclasses import dataclass

from pyspark.sql import DataFrame

from justlearned.errors import JustLearnedError
from justlearned.features.evidence import ABOVE_ZERO, ANY_VALUE, with_derived

_INFORMS = dict.fromkeys(ANY_VALUE, "true") | {
    name: f"double({name}) > 0 AND double({name}) <= {most}" for name, most in ABOVE_ZERO.items()
}
_OPTIONAL = (
    *_INFORMS,
    *("hierarchy", "problem", "problem_view", "step", "attempt", "kept"),
    *("action_id", "sequence", "sequence_rest"),
)


@dataclass(frozen=True)
class LogProfile:
    grain: str
    n_actions: int
    filled: frozenset[str]
    """The optional fields that have a value in some graded action."""
    supplied: frozenset[str]
    """The fields that carry information, and so can be read by features."""
    has_studies: bool

    @classmethod
    def of(
        cls,
        grain: str,
        n_actions: int,
        filled: Collection[str],
        informative: Collection[str],
        has_studies: bool,
    ) -> "LogProfile":
        return cls(
            grain,
            n_actions,
            frozenset(_OPTIONAL) & {*filled},
            with_derived(informative),
            has_studies,
        )

    def lacks(self, field: str) -> bool:
        return field in _OPTIONAL and field not in self.filled


def profile_log(transactions: DataFrame) -> LogProfile:
    """By one pass over stored transactions. A new log is profiled as it is read."""
    # Each is null if the field always is, and otherwise says whether it carries information.
    tests = (
        f"max(if(outcome IS NULL OR {name} IS NULL, null, {_INFORMS.get(name, 'false')})) AS {name}"
        for name in _OPTIONAL
    )
    totals = ("count(outcome) AS n", "min(grain) AS grain", "max(grain) AS other_grain")
    rows = transactions.where("outcome IS NOT NULL OR is_study")
    log = rows.selectExpr(*totals, "count(is_study) AS n_studies", *tests).collect()[0]
    if log["grain"] != log["other_grain"]:
        raise JustLearnedError(
            f"These logs form their steps in different ways (by {log['grain']} and by "
            f"{log['other_grain']}). Export them in one form, or run each into its own results."
        )
    filled = [name for name in _OPTIONAL if log[name] is not None]
    informative = [name for name in filled if log[name]]
    return LogProfile.of(
        log["grain"] or "step", log["n"], filled, informative, log["n_studies"] > 0
    )
