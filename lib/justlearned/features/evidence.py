"""What shows that a log really records a field.

A tutor with no hints leaves `is_help` false throughout, and its help features would be all zeros.
"""

from collections import Counter
from collections.abc import Collection

import pyarrow as pa

from justlearned.features.timing import LONGEST_SECONDS

ANY_VALUE = (
    "time",
    "school_clock",
    "element",
    "is_choice",
    "is_number",
    "kc_names",
    "step_errors",
    "asked_scaffold",
)
ABOVE_ZERO = {
    **dict.fromkeys(("seconds", "step_seconds"), LONGEST_SECONDS),
    **dict.fromkeys(
        ("step_hints", "is_help", "bottom_out", "near_bottom_out", "is_scaffold"), 2**31
    ),
}
"""With the most that counts."""
_DERIVED = {"time": "epoch", "seconds": "seconds_z"}


def count_evidence(graded: pa.RecordBatch | pa.Table) -> tuple[Counter[str], Counter[str]]:
    """By field, the actions that have a value, and those in which it carries information."""
    filled = +Counter({it: len(graded) - graded[it].null_count for it in graded.schema.names})
    recorded = Counter({name: filled[name] for name in ANY_VALUE})
    for name in filled.keys() & ABOVE_ZERO.keys():
        values = graded[name].drop_null().to_numpy(zero_copy_only=False)
        recorded[name] = int(((values > 0) & (values <= ABOVE_ZERO[name])).sum())
    return filled, +recorded


def with_derived(fields: Collection[str]) -> frozenset[str]:
    return frozenset([*fields, *(new for old, new in _DERIVED.items() if old in fields)])
