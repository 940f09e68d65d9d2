"""One cheap look at the transactions: how many there are, and which fields they fill."""

from collections.abc import Collection
from dataclasses import dataclass

from pyspark.sql import DataFrame

from justlearned.errors import JustLearnedError
from justlearned.features.timing import LONGEST_SECONDS

# For each field, what shows that the log really records it. A tutor with no hints leaves
# `is_help` false throughout, and its help features would be columns of zeros.
_EVIDENCE = {
    "time": "true",
    "school_clock": "true",
    "element": "true",
    "is_choice": "true",
    "is_number": "true",
    "kc_names": "cardinality(kc_names) > 0",
    "seconds": f"seconds > 0 AND seconds <= {LONGEST_SECONDS}",
    "step_seconds": f"step_seconds > 0 AND step_seconds <= {LONGEST_SECONDS}",
    "step_errors": "true",
    "step_hints": "step_hints > 0",
    **{flag: flag for flag in ("is_help", "bottom_out", "near_bottom_out", "is_scaffold")},
    "asked_scaffold": "true",
}
_CARRIED = ("hierarchy", "problem", "step", "kept")
_DERIVED_FIELDS = {"time": "epoch", "seconds": "seconds_z"}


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


def survey_log(transactions: DataFrame, may_share_ids: bool = True) -> Survey:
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
    return Survey(
        grain=found["grain"] or "step",
        n_actions=found["n"],
        shares_ids=may_share_ids and shares_ids(graded),
        present=with_derived({name for name in _EVIDENCE if found[name] is not None}),
        supplied=with_derived({name for name in _EVIDENCE if found[name]}),
        empty=frozenset(name for name in (*_EVIDENCE, *_CARRIED) if found[name] is None),
    )


def shares_ids(rows: DataFrame) -> bool:
    ids = rows.where("action_id IS NOT NULL").selectExpr("xxhash64(student_id, action_id) AS id")
    return bool(ids.selectExpr("count(id) > count(DISTINCT id)").collect()[0][0])


def with_derived(fields: Collection[str]) -> frozenset[str]:
    return frozenset([*fields, *(new for old, new in _DERIVED_FIELDS.items() if old in fields)])
