"""Accounts for every row read, and stops a run whose log is in doubt."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from justlearned.errors import JustLearnedError
from justlearned.logs.reasons import Reason
from justlearned.settings.input import InputSettings

_NAMED_OUTCOMES = 10
_COMPARED_KCS = 20_000
_REASONS = {reason.text: reason for reason in Reason}


def mark_duplicates(rows: DataFrame, stored: DataFrame | None = None) -> DataFrame:
    """Marks later repeats of an action and its KCs, and repeats of what is `stored` already."""
    same = ["action_id", "student_id", "kcs"]
    window = f"PARTITION BY {', '.join(same)}, status ORDER BY file_number, position"
    repeats = f"row_number() OVER ({window}) > 1"
    names = rows.columns
    if stored is not None:
        theirs = stored.join(rows.select("student_id").distinct(), "student_id", "semi")
        known = theirs.where("action_id IS NOT NULL").select(*same).distinct()
        rows = rows.join(known.withColumn("is_stored", F.lit(True)), same, "left")
        repeats = f"({repeats} OR is_stored)"
    status = f"IF(status = 'used' AND action_id IS NOT NULL AND {repeats}, 'duplicate', status)"
    return rows.selectExpr(*(f"{status} AS status" if name == "status" else name for name in names))


@dataclass
class RowCounts:
    used: int = 0
    blank: int = 0
    filtered: int = 0
    duplicate: int = 0
    rejected: dict[str, int] = field(default_factory=dict)
    """By reason."""
    examples: dict[str, str] = field(default_factory=dict)
    """The first rejected row and its source, by reason."""
    graded: int = 0
    correct: int = 0
    partial_credit: int = 0
    """Graded rows with a score between 0 and 1."""
    graded_without_kc: int = 0
    bad_seconds: int = 0
    """Graded rows whose duration is not a number."""
    ungraded: dict[str, int] = field(default_factory=dict)
    """By outcome as written. The rarest are summed under (other)."""
    kcs: list[str] = field(default_factory=list, repr=False)
    """The KCs of graded rows, or many of them."""

    @property
    def read(self) -> int:
        return self.used + self.blank + self.filtered + self.duplicate + sum(self.rejected.values())

    def lines(self) -> list[str]:
        skipped = {
            "blank": self.blank,
            "filtered out": self.filtered,
            "duplicate": self.duplicate,
            "rejected": sum(self.rejected.values()),
        }
        parts = "".join(f", {count:,} {name}" for name, count in skipped.items() if count)
        lines = [f"{self.read:,} rows read: {self.used:,} used{parts}."]
        lines += [f"Rejected for {why}: {count:,}." for why, count in self.rejected.items()]
        if self.ungraded:
            lines.append(f"Not graded (see input.outcomes): {_tally(self.ungraded)}.")
        if self.partial_credit:
            lines.append(f"With partial credit (see input.min_score): {self.partial_credit:,}.")
        if self.graded_without_kc:
            lines.append(f"Graded but with no KC: {self.graded_without_kc:,}.")
        if self.bad_seconds:
            lines.append(f"With a duration that is not a number, left out: {self.bad_seconds:,}.")
        if alike := _alike(self.kcs):
            lines.append(f"These look alike but count as different KCs: {alike}.")
        return lines


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _alike(kcs: Iterable[str]) -> str:
    groups = defaultdict(list)
    for kc in kcs:
        groups[unicodedata.normalize("NFKC", kc).casefold().rstrip(".")].append(repr(kc))
    return "; ".join([" and ".join(group) for group in groups.values() if len(group) > 1][:3])


def count_rows(staged: DataFrame) -> RowCounts:
    """One pass over the rows of `Log.rows`, of which only a few lines reach the driver."""
    is_graded = "status = 'used' AND outcome IS NOT NULL"
    is_fraction = "outcome != 'hint' AND substr(outcome_text, 1, 2) IN ('0.', '0,')"
    kinds = staged.selectExpr(
        "status",
        "reason",
        "bad_seconds",
        f"IF({is_graded}, outcome, NULL) AS outcome",
        f"{is_graded} AND {is_fraction} AND rtrim('0.,', outcome_text) != '' AS partial",
        f"IF({is_graded}, kcs, NULL) AS kcs",
        "IF(status = 'used' AND outcome IS NULL, left(outcome_text, 40), NULL) AS written",
        "IF(reason IS NULL, NULL, concat(lpad(string(file_number), 10, '0'), "
        "lpad(string(position), 19, '0'), source, ': ', left(text, 300))) AS example",
    )
    groups = kinds.groupBy("status", "reason", "outcome", "partial", "kcs", "written").agg(
        F.expr("count(*) AS n"),
        F.expr("count_if(bad_seconds) AS bad_seconds"),
        F.expr("min(example) AS example"),
    )
    commonest = "sort_array(collect_list(struct(-n AS minus, written)))"
    totals = (
        groups.coalesce(1)
        .groupBy("status", "reason", "outcome")
        .agg(
            F.expr("sum(n) AS n"),
            F.expr("sum(bad_seconds) AS bad_seconds"),
            F.expr("sum(IF(partial, n, 0)) AS partial"),
            F.expr("sum(IF(size(kcs) = 0, n, 0)) AS without_kc"),
            F.expr("substr(min(example), 30) AS example"),
            F.expr(f"slice({commonest}, 1, {_NAMED_OUTCOMES}) AS written"),
            F.expr(f"slice(array_distinct(flatten(collect_list(kcs))), 1, {_COMPARED_KCS}) AS kcs"),
        )
    )
    return _counts(sorted(totals.collect(), key=lambda total: -total.n))


def _counts(totals: list[Row]) -> RowCounts:
    by_status: Counter[str] = Counter()
    for total in totals:
        by_status[total.status] += total.n
    graded = [total for total in totals if total.outcome]
    ungraded = {}
    for total in totals:
        if total.status == "used" and not total.outcome:
            ungraded = {text or "(empty)": -minus for minus, text in total.written}
            if other := total.n - sum(ungraded.values()):
                ungraded["(other)"] = other
    return RowCounts(
        used=by_status["used"],
        blank=by_status["blank"],
        filtered=by_status["filtered"],
        duplicate=by_status["duplicate"],
        rejected={total.reason: total.n for total in totals if total.reason},
        examples={total.reason: total.example for total in totals if total.reason},
        graded=sum(total.n for total in graded),
        correct=sum(total.n for total in graded if total.outcome == "correct"),
        partial_credit=sum(total.partial for total in graded),
        graded_without_kc=sum(total.without_kc for total in graded),
        bad_seconds=sum(total.bad_seconds for total in graded),
        ungraded=ungraded,
        kcs=sorted({kc for total in graded for kc in total.kcs}),
    )


def check_rows(counts: RowCounts, settings: InputSettings, allow_nothing_new: bool = False) -> None:
    """Raises if the log should not be published. An update may well bring nothing to grade."""
    for why in counts.rejected:
        if _REASONS[why].stops:
            raise JustLearnedError(_about(why, counts))
    if Reason.SCORE.text in counts.rejected and counts.correct == counts.graded:
        raise JustLearnedError(
            f"The outcomes are not coded 0 and 1. {_about(Reason.SCORE.text, counts)}"
        )
    rejected = sum(counts.rejected.values())
    considered = rejected + counts.used + counts.duplicate
    if rejected > settings.max_rejected_share * considered:
        raise JustLearnedError(
            f"{rejected:,} of {considered:,} rows cannot be used, which is over the "
            f"{settings.max_rejected_share * 100:g}% of input.max_rejected_share. "
            + _about(max(counts.rejected, key=counts.rejected.__getitem__), counts)
        )
    if not allow_nothing_new and not counts.duplicate:
        _require_steps(counts)


def _about(why: str, counts: RowCounts) -> str:
    rows = "1 row has" if counts.rejected[why] == 1 else f"{counts.rejected[why]:,} rows have"
    shown = "".join(c if c.isprintable() else " " for c in counts.examples[why])
    return f"{rows} {why}. {_REASONS[why].remedy}\nThe first is in {shown}"


def _require_steps(counts: RowCounts) -> None:
    if counts.graded > counts.graded_without_kc:
        return
    if counts.graded:
        problem = "No graded row has a KC. Check --kc-model, or input.columns.kc."
    elif counts.used:
        problem = (
            f"No row is graded: the outcomes are {_tally(counts.ungraded)}. Check the outcome "
            "column, or say what they mean, as in --set input.outcomes.WORD=correct."
        )
    elif counts.filtered:
        problem = "Every row was filtered out. Check input.where and input.main_problems_only."
    else:
        problem = "The log has a header but no rows that can be used. Export it again."
    raise JustLearnedError(problem)
