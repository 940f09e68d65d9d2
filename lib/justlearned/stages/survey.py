"""One cheap look at the transactions: how many there are, and which fields they fill."""

from collections.abc import Collection
from dataclasses import dataclass

from pyspark.sql import DataFrame

from justlearned.errors import JustLearnedError
from justlearned.features.evidence import ABOVE_ZERO, ANY_VALUE, with_derived
from justlearned.logs.spark.checks import shares_ids

_EVIDENCE = dict.fromkeys(ANY_VALUE, "true") | {
    name: f"double({name}) > 0 AND double({name}) <= {most}" for name, most in ABOVE_ZERO.items()
}
_CARRIED = ("hierarchy", "problem", "step", "kept")


@dataclass(frozen=True)
class Survey:
    grain: str
    n_actions: int
    shares_ids: bool
    """Whether any action has several rows."""
    present: frozenset[str]
    """Fields that some graded action fills."""
    supplied: frozenset[str]
    """Those of them that carry information."""
    empty: frozenset[str]
    """Fields that are null in every graded action."""


def survey_log(transactions: DataFrame) -> Survey:
    evidence = [f"max(if({n} IS NULL, null, {test})) AS {n}" for n, test in _EVIDENCE.items()]
    evidence += [f"max(if({name} IS NULL, null, true)) AS {name}" for name in _CARRIED]
    graded = transactions.where("outcome IS NOT NULL")
    totals = ("count(*) AS n", "min(grain) AS grain", "max(grain) AS other_grain")
    found = graded.selectExpr(*totals, *evidence).collect()[0]
    if found["grain"] != found["other_grain"]:
        raise JustLearnedError(
            f"These logs form their steps in different ways (by {found['grain']} and by "
            f"{found['other_grain']}). Export them in one form, or run each into its own results."
        )
    filled = {name for name in (*_EVIDENCE, *_CARRIED) if found[name] is not None}
    recorded = {name for name in _EVIDENCE if found[name]}
    return survey_of(
        found["grain"] or "step", found["n"], shares_ids(graded, found["n"]), filled, recorded
    )


def survey_of(
    grain: str, n_actions: int, shares_ids: bool, filled: Collection[str], recorded: Collection[str]
) -> Survey:
    present = with_derived({name for name in _EVIDENCE if name in filled})
    empty = frozenset(name for name in (*_EVIDENCE, *_CARRIED) if name not in filled)
    return Survey(grain, n_actions, shares_ids, present, with_derived(recorded), empty)
