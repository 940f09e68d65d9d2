"""Accounts for every row read, and stops a run whose log is in doubt."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from justlearned.errors import JustLearnedError
from justlearned.features.evidence import count_evidence
from justlearned.logs.reasons import Reason
from justlearned.settings.input import InputSettings

_NAMED_OUTCOMES = 10
_KCS_OF_A_BATCH = 2_000
_EXAMPLE = ("file_number", "position", "source", "text")
LEFT_OUT = ("blank", "filtered", "erased", "duplicate", "corrected", "rejected")
"""Each status but `used`. One row is `corrected` for each version that another replaces."""
_REASONS = {reason.text: reason for reason in Reason}


@dataclass
class RowCounts:
    by_status: Counter[str] = field(default_factory=Counter)
    rejected: Counter[str] = field(default_factory=Counter)
    """By reason."""
    graded: Counter[str] = field(default_factory=Counter)
    """By kind: `all`, `correct`, `partial_credit`, `bad_seconds` and `no_kc`."""
    ungraded: Counter[str] = field(default_factory=Counter)
    """By outcome as written."""
    kcs: Counter[str] = field(default_factory=Counter, repr=False)
    """The graded rows of each KC, or of many."""
    filled: Counter[str] = field(default_factory=Counter, repr=False)
    """The graded rows that have a value, by field."""
    recorded: Counter[str] = field(default_factory=Counter, repr=False)
    """Those of them in which it carries information."""
    carried: Counter[str] = field(default_factory=Counter, repr=False)
    """Those that have a cell for an extra column of `steps`, by its name."""
    studies: Counter[str] = field(default_factory=Counter, repr=False)
    """The study trials among the ungraded rows, under `all`."""
    examples: dict[str, list[Any]] = field(default_factory=dict)
    """By reason, the first rejected row: its file number, its position, and itself."""

    def add(self, other: Mapping[str, Any]) -> None:
        """Takes in the `vars` of another count."""
        for name, counts in other.items():
            if name != "examples":
                getattr(self, name).update(counts)
        for why, example in other["examples"].items():
            self.examples[why] = min(example, self.examples.get(why, example))

    def lines(self) -> list[str]:
        left_out = (f", {self.by_status[it]:,} {it}" for it in LEFT_OUT if self.by_status[it])
        parts = "".join(left_out).replace("filtered", "filtered out")
        parts = parts.replace("erased", "of erased students")
        lines = [f"{self.by_status.total():,} rows read: {self.by_status['used']:,} used{parts}."]
        lines += [f"Rejected for {why}: {count:,}." for why, count in self.rejected.most_common()]
        if self.ungraded:
            lines.append(f"Not graded (see input.outcomes): {_tally(self.ungraded)}.")
        remarks = {
            "partial_credit": "With partial credit (see input.min_score)",
            "no_kc": "Graded but with no KC",
            "bad_seconds": "With a duration that is not a number, left out",
        }
        lines += [
            f"{said}: {self.graded[it]:,}." for it, said in remarks.items() if self.graded[it]
        ]
        if alike := _alike(sorted(self.kcs)):
            lines.append(f"These look alike but count as different KCs: {alike}.")
        return lines


def count_rows(rows: pa.RecordBatch | pa.Table) -> RowCounts:
    """For rows as the reader gives them, with their `source`, `file_number` and `position`."""
    is_used = pc.equal(rows["status"], "used")
    is_graded = pc.and_(is_used, rows["outcome"].is_valid())
    graded = rows if pc.all(is_graded).as_py() else rows.filter(is_graded)
    ungraded = rows["outcome_text"].filter(pc.xor(is_used, is_graded)).fill_null("(empty)")
    is_answer = pc.not_equal(graded["outcome"], "hint")
    kinds = {
        "all": graded["outcome"].is_valid(),
        "correct": pc.equal(graded["outcome"], "correct"),
        "partial_credit": pc.and_(graded["partial_credit"], is_answer),
        "bad_seconds": graded["bad_seconds"],
        "no_kc": pc.equal(pc.list_value_length(graded["kcs"]), 0),
    }
    counts = RowCounts(
        _counter(rows["status"]),
        _counter(rows["reason"]),
        Counter({kind: pc.sum(holds, min_count=0).as_py() for kind, holds in kinds.items()}),
        _counter(pc.utf8_slice_codeunits(ungraded, 0, 40)),
        Counter(dict(_counter(pc.list_flatten(graded["kcs"])).most_common(_KCS_OF_A_BATCH))),
        *count_evidence(graded),
        _counter(_keys(graded["kept"])) if "kept" in graded.schema.names else Counter(),
        +Counter(all=len(rows["is_study"].filter(is_used).drop_null())),
    )
    for why in counts.rejected:
        first = rows.slice(pc.index(rows["reason"], why).as_py(), 1)
        number, position, source, text = (first[name][0].as_py() for name in _EXAMPLE)
        counts.examples[why] = [number, position, f"{source}: {text[:300]}"]
    return counts


def _keys(maps: pa.Array | pa.ChunkedArray) -> pa.Array:
    return (maps.combine_chunks() if isinstance(maps, pa.ChunkedArray) else maps).keys


def _counter(values: pa.Array) -> Counter[str]:
    names, counts = pc.value_counts(values.drop_null()).flatten()
    return Counter(dict(zip(names.to_pylist(), counts.to_pylist(), strict=True)))


def _tally(counts: Counter[str]) -> str:
    named = dict(sorted(counts.items(), key=lambda it: (-it[1], it[0]))[:_NAMED_OUTCOMES])
    named["(other)"] = counts.total() - sum(named.values())
    return ", ".join(f"{count:,} {name}" for name, count in named.items() if count)


def _alike(kcs: Iterable[str]) -> str:
    groups = defaultdict(list)
    for kc in kcs:
        groups[unicodedata.normalize("NFKC", kc).casefold().rstrip(".")].append(repr(kc))
    return "; ".join([" and ".join(group) for group in groups.values() if len(group) > 1][:3])


def check_rows(counts: RowCounts, settings: InputSettings) -> None:
    """Raises if the rejected rows cast doubt on the log."""
    for why in sorted(counts.rejected, key=list(_REASONS).index):
        if _REASONS[why].stops:
            raise JustLearnedError(_about(why, counts))
    if Reason.SCORE.text in counts.rejected and counts.graded["correct"] == counts.graded["all"]:
        raise JustLearnedError(
            f"The outcomes are not coded 0 and 1. {_about(Reason.SCORE.text, counts)}"
        )
    rejected = counts.rejected.total()
    considered = rejected + counts.by_status["used"] + counts.by_status["duplicate"]
    if rejected > settings.max_rejected_share * considered:
        raise JustLearnedError(
            f"{rejected:,} of {considered:,} rows cannot be used, which is over the "
            f"{settings.max_rejected_share * 100:g}% of input.max_rejected_share. "
            + _about(counts.rejected.most_common()[0][0], counts)
        )


def _about(why: str, counts: RowCounts) -> str:
    return about(_REASONS[why], counts.rejected[why], counts.examples[why][-1])


def about(reason: Reason, n_rows: int, first: str) -> str:
    rows = "1 row has" if n_rows == 1 else f"{n_rows:,} rows have"
    if reason is Reason.LONG_LINE:  # each task sees a piece of it, so there is no true count
        rows = "The log has"
    shown = "".join(c if c.isprintable() else " " for c in first)
    return f"{rows} {reason.text}. {reason.remedy}\nThe first is in {shown}"


def require_steps(counts: RowCounts, settings: InputSettings) -> None:
    if counts.graded["all"] > counts.graded["no_kc"]:
        return
    if counts.graded["all"] and settings.kc_map:
        problem = "No graded row's problem is in input.kc_map. Check that both name problems alike."
    elif counts.graded["all"]:
        problem = "No graded row has a KC. Check --kc-model, or input.columns.kc."
    elif counts.ungraded:
        problem = (
            f"No row is graded: the outcomes are {_tally(counts.ungraded)}. Check the outcome "
            "column, or say what they mean, as in --set input.outcomes.WORD=correct."
        )
    elif counts.by_status["erased"]:
        problem = "The log has no students but those who were erased from this destination."
    elif counts.by_status["filtered"]:
        problem = "Every row was filtered out. Check input.where and input.main_problems_only."
    else:
        problem = "The log has a header but no rows that can be used. Export it again."
    raise JustLearnedError(problem)
