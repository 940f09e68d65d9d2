"""The few lines with which a run ends."""

from collections import Counter
from collections.abc import Iterator
from statistics import median

from pyspark.sql import DataFrame

from justlearned.features.catalog import all_features
from justlearned.model import Model
from justlearned.pipeline.method import Analysis
from justlearned.stages.curves.fixes import KINDS
from justlearned.stages.curves.learning import NEEDS_REFIT, learning_lines
from justlearned.tables.detector import overall_figures


def describe(
    analysis: Analysis, reading: list[str], is_new: bool
) -> tuple[dict[str, int], list[str]]:
    """Counts for `runs`, and the lines: what was found, what was read, and the fits' quality."""
    model = analysis.model
    counts: dict[str, int] = {}
    lines = [*_findings(analysis, is_new), *reading]
    if (steps := analysis.tables.get("steps")) is not None:
        counts = count_steps(steps)
        lines += [*_steps(counts), *_unavailable(model)]
    if is_new and "kc_params" in model.tables:
        lines += _doubtful(model)
    lines += _quality(model) if is_new else []
    if not is_new:
        lines += [f"The model and its quality figures are those of run {model.trained_by}."]
    if analysis.stopped_after:
        why = f": {analysis.why_stopped}" if analysis.why_stopped else ", as asked"
        lines += [f"Stopped after {analysis.stopped_after}{why}."]
    return counts, lines


def count_steps(steps: DataFrame) -> dict[str, int]:
    by_curve = steps.groupBy("student_id", "kc", "pooled").count()
    totals = (
        "coalesce(sum(count), 0) AS steps",
        "count(DISTINCT student_id) AS students",
        "count(DISTINCT kc) AS kcs",
        "count(DISTINCT if(pooled, kc, null)) AS unseen_kcs",
    )
    return by_curve.selectExpr(*totals).collect()[0].asDict()


def _findings(analysis: Analysis, is_new: bool) -> list[str]:
    if not (is_new or analysis.model.adjusted):
        return [NEEDS_REFIT]
    if "kc_summary" not in analysis.tables:
        return []
    lines = learning_lines(analysis.tables["kc_summary"], analysis.tables["problem_summary"])
    if kinds := Counter(kind for (kind,) in analysis.tables["fixes"].select("kind").collect()):
        listed = ", ".join(f"{kinds[kind]:,} {kind}" for kind in KINDS if kinds[kind])
        lines.append(f"Things to fix, in the table fixes: {listed}.")
    return lines


def _steps(counts: dict[str, int]) -> Iterator[str]:
    yield "Steps: {steps:,}. Students: {students:,}. KCs: {kcs:,}.".format(**counts)
    if counts["unseen_kcs"]:
        yield (
            f"KCs that the model has not seen: {counts['unseen_kcs']:,}. They got pooled "
            "parameters, and are marked in steps.pooled."
        )


def _unavailable(model: Model[DataFrame]) -> Iterator[str]:
    available = {feature.name for feature in model.features}
    every = all_features(model.settings.features)
    if names := [each.name for each in every if each.stored and each.name not in available]:
        yield f"Features that the log cannot supply: {', '.join(names)}."


def _doubtful(model: Model[DataFrame]) -> Iterator[str]:
    fits = model.rows("kc_params")
    n_kcs, n_doubtful = len(fits), sum(row["doubtful"] for row in fits)
    where = " (see kc_params.flags)" if n_doubtful else ""
    yield f"BKT fits: {n_kcs:,}. Doubtful: {n_doubtful:,}{where}."
    if studied := [row for row in fits if row["study_learn"] is not None]:
        at_trial, at_step = (median(row[it] for row in studied) for it in ("study_learn", "learn"))
        yield (
            f"KCs with study trials: {len(studied):,}. Their median learn rate is {at_trial:.2f} "
            f"at a study trial, and {at_step:.2f} at a step."
        )


def _quality(model: Model[DataFrame]) -> Iterator[str]:
    figures = overall_figures(model.rows("metrics"))
    if figures:
        yield f"{'Out of fold':<21}{'r (95% interval)':<25}gain over bkt_only"
    for name, own in figures.items():
        note = "  <- p_j" if name == model.detector else ""
        yield f"  {name:<19}{with_interval(own, 'r'):<25}{with_interval(own, 'gain')}{note}"
    own = figures.get(model.detector or "", {})
    if (r := own.get("spikiness_knowledge_r")) is not None:
        partial = own.get("spikiness_knowledge_partial_r")
        control = (
            "" if partial is None else f"; given percent correct on the same curves, {partial:.2f}"
        )
        yield f"Spikiness against final knowledge: r = {r:.2f}{control}."


def figure_rows(names: dict[str, str], figures: dict[str, float]) -> list[str]:
    return [f"  {label:<32}{with_interval(figures, name)}" for label, name in names.items()]


def with_interval(figures: dict[str, float], name: str) -> str:
    if name not in figures:
        return "undefined"
    low, high = (figures.get(f"{name}_{end}", 0) for end in ("low", "high"))
    return f"{figures[name]:.3f}" + (f" ({low:.3f} to {high:.3f})" if low != high else "")
