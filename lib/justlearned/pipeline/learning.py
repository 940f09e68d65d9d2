"""What a run found about learning, in the plain words with which its summary begins."""

from collections import Counter
from collections.abc import Iterator, Mapping

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

NEEDS_REFIT = (
    "These results have no adjusted model, so statuses, verdicts and new moments of learning are "
    "null. To get them, refit: `justlearned run --out DIR`, with no LOG."
)
LEARNING_VERDICTS = {"sudden": "suddenly", "gradual": "gradually", "shape_unclear": "in an unclear way"}


def learning_lines(tables: Mapping[str, DataFrame]) -> list[str]:
    """From `kc_summary` and `problem_summary`."""
    kcs = tables["kc_summary"].toArrow().to_pylist()
    return [_curves(kcs), *_kcs(kcs), _problems(tables["problem_summary"])]


def _curves(kcs: list[dict]) -> str:
    n_curves = sum(kc["n_students"] for kc in kcs)

    def mean(column: str) -> float:
        return float(sum(kc[column] * kc["n_students"] for kc in kcs) / n_curves)

    learned, knew, not_yet = (mean(f"percent_{each}") for each in ("learned", "knew_it", "not_yet"))
    return (
        f"Learning: of {n_curves:,} curves (one student on one KC), {learned:.0f}% show a clear "
        f"step up. In {knew:.0f}% the student knew the KC already, in {not_yet:.0f}% they have not "
        f"learned it yet, and {abs(100 - learned - knew - not_yet):.0f}% are unclear. Counting "
        f"unsure steps up by their probability, about {mean('p_learned'):.0%} have one."
    )


def _kcs(kcs: list[dict]) -> Iterator[str]:
    verdicts = Counter(kc["verdict"] for kc in kcs)
    shapes = [f"{verdicts[each]:,} {how}" for each, how in LEARNING_VERDICTS.items() if verdicts[each]]
    n_learned = sum(verdicts[each] for each in LEARNING_VERDICTS)
    listed = f" ({', '.join(shapes)})" if shapes else ""
    yield (
        f"KCs learned with practice: {n_learned:,} of {len(kcs):,}{listed}. "
        f"Not learned: {verdicts['no_learning']:,}. Cannot tell: {verdicts['cannot_tell']:,}."
    )
    reasons = Counter(kc["verdict_reason"] for kc in kcs if kc["verdict"] == "cannot_tell")
    for reason, count in sorted(reasons.items(), key=lambda each: (-each[1], each[0])):
        yield f"  {count:,}: {reason}"


def _problems(problems: DataFrame) -> str:
    totals = (
        "count(*)",
        "count(effect)",
        "count_if(stands_out AND effect > 0)",
        "count_if(stands_out AND effect < 0)",
        "percentile_approx(50 * (effect_high - effect_low), 0.5)",
    )
    n_named, n_tested, n_more, n_less, margin = problems.agg(*map(F.expr, totals)).collect()[0]
    if not n_named:
        return "The log names no problems, so easier problems later on would look like learning."
    if not n_tested:
        return "Problems: none has enough students, in varied enough orders, to test what it teaches."
    found = f"{n_more:,} taught more than the rest of their KC, and {n_less:,} less"
    return (
        f"Problems: of {n_tested:,} that could be tested, {found if n_more + n_less else 'none stood out'}. "
        f"A typical one's effect on the chance of learning is known to within {margin:.0f} points."
    )
