"""What was found about learning, in the plain words that open a run's summary and the report."""

from collections import Counter
from collections.abc import Iterator

from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from justlearned.adjusted.verdicts import LEARNING_VERDICTS
from justlearned.stages.curves.status import STATUSES

NEEDS_REFIT = (
    "This model predates the adjusted model, so statuses, verdicts and new moments of learning are "
    "null. To get them, refit: `justlearned run --out DIR`, with no LOG."
)
_SHAPES = dict(zip(LEARNING_VERDICTS, ("sudden", "gradual", "of unclear shape"), strict=True))


def learning_lines(kc_summary: DataFrame, problem_summary: DataFrame) -> list[str]:
    curves = (f"sum(round(percent_{each} * n_students / 100)) AS {each}" for each in STATUSES)
    totals = ("count(*) AS kcs", "sum(n_students) AS curves", *curves)
    groups = kc_summary.groupBy("verdict", "verdict_reason").agg(*map(F.expr, totals)).collect()
    if any(group["verdict"] is None for group in groups):
        return [NEEDS_REFIT]
    return [*_kcs(groups), _curves(groups), _problems(problem_summary)] if groups else []


def _kcs(groups: list[Row]) -> Iterator[str]:
    kcs: Counter[str] = Counter()
    for group in groups:
        kcs[group["verdict"]] += group["kcs"]
    shapes = ", ".join(f"{kcs[each]:,} {words}" for each, words in _SHAPES.items() if kcs[each])
    yield (
        f"KCs that show learning: {sum(kcs[each] for each in _SHAPES):,} of {kcs.total():,}"
        f"{f' ({shapes})' if shapes else ''}. No learning: {kcs['no_learning']:,}. "
        f"Cannot tell: {kcs['cannot_tell']:,}."
    )
    for group in sorted(groups, key=lambda each: (-each["kcs"], each["verdict_reason"])):
        if group["verdict"] == "cannot_tell":
            yield f"  Cannot tell for {group['kcs']:,}: {group['verdict_reason']}"


def _curves(groups: list[Row]) -> str:
    n_curves, *counts = (int(sum(g[name] for g in groups)) for name in ("curves", *STATUSES))
    learned, knew_it, not_yet, unclear = (
        f"{count:,} ({count / n_curves:.0%})" for count in (*counts, n_curves - sum(counts))
    )
    return (
        f"Curves, one for each student and KC: {n_curves:,}. The student probably learned it here: "
        f"{learned}. Knew it already: {knew_it}. Not yet: {not_yet}. Unclear: {unclear}."
    )


def _problems(problems: DataFrame) -> str:
    totals = (
        "count(*)",
        "count(effect)",
        "count_if(stands_out AND effect > 0)",
        "count_if(stands_out AND effect < 0)",
        "median(effect_high - effect_low)",
    )
    n_named, n_tested, n_more, n_less, width = problems.agg(*map(F.expr, totals)).collect()[0]
    if not n_named:
        return "The log names no problems, so easier problems later on would look like learning."
    if not n_tested:
        return "No problem could be tested: that needs enough students, varied orders and learning."
    found = "None stood out."
    if n_more + n_less:
        found = f"Teaching more than their KC's others: {n_more:,}. Less: {n_less:,}."
    return (
        f"Problems tested: {n_tested:,} of {n_named:,}. {found} Effects on the chance of learning "
        f"are typically known to within {50 * width:.0f} points, so smaller ones are easily missed."
    )
