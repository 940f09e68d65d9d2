"""How well the run's measures of each student foretell an outside score, as figures and lines."""

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.errors import JustLearnedError
from justlearned.logs.scores import Scores
from justlearned.model import Model
from justlearned.pipeline.job import Job
from justlearned.pipeline.summary import figure_rows, with_interval
from justlearned.stages.curves import find_curves
from justlearned.stages.curves.outcomes import (
    ADJUSTED_MEASURES,
    BASELINES,
    COVARIATE,
    CURVE_MEASURES,
    FEWEST_STUDENTS,
    relate_to_scores,
    student_measures,
)
from justlearned.stages.curves.summaries import summarise_students
from justlearned.stages.workspace import Workspace
from justlearned.tables.results import Results
from justlearned.text import printable

_ALL = "all_"
"""Starts the figures that cover every student with a score, not only those with a long curve."""
_ADDED_BY_CURVES = {"added_r": CURVE_MEASURES, "added_by_spikiness_r": ("spikiness",)}
_LABELS = {
    "covariates_r": "covariates alone",
    "baseline_r": "knowledge and percent correct",
    "added_by_adjusted_r": "added by the adjusted measures",
    "added_r": "added by the curve measures",
    "added_by_spikiness_r": "added by spikiness alone",
}


def against_scores(
    job: Job, model: Model[DataFrame], previous: Results, scores: Scores
) -> tuple[dict[str, float], list[str]]:
    matched, n_in_log = _matched(job, model, previous, scores)
    scored = matched.dropna(
        subset=[it for it in matched if it not in (*CURVE_MEASURES, *ADJUSTED_MEASURES)]
    )
    with_curves = scored.dropna(subset=list(CURVE_MEASURES))
    figures: dict[str, float] = {
        "all_n_students": len(scored),
        "n_students": len(with_curves),
        "n_ids_not_in_log": len(scores.by_student) - len(matched),
        "n_students_not_in_file": n_in_log - len(matched),
        "n_without_score_or_curve": len(matched) - len(with_curves),
    }
    lacking = "one, or a covariate" if scores.covariates else "one"
    matching = (
        f"Students with a score: {len(scored):,}. Without {lacking}: "
        f"{n_in_log - len(scored):,}. Ids not in the run: {figures['n_ids_not_in_log']:,}."
    )
    if len(scored) < FEWEST_STUDENTS:
        raise JustLearnedError(
            f"Too few students have a score: {FEWEST_STUDENTS} are needed. {matching} Check that "
            "the ids are spelt as in the log, or name their column with --student-column NAME."
        )
    lines = [*_about(scores), matching]
    folds, seed = model.settings.detector.folds, model.settings.detector.seed
    adjusted = ADJUSTED_MEASURES if model.adjusted else ()
    of_all = relate_to_scores(
        scored, {"added_by_adjusted_r": adjusted} if adjusted else {}, folds, seed
    )
    figures |= {_ALL + name: value for name, value in of_all.items()}
    lines += _lines(f"All {len(scored):,}", (*BASELINES, *adjusted), of_all, scores)
    if len(with_curves) < FEWEST_STUDENTS:
        return figures, [
            *lines,
            f"Spikiness is not tested: only {len(with_curves)} have a curve long enough.",
        ]
    figures |= (of_some := relate_to_scores(with_curves, dict(_ADDED_BY_CURVES), folds, seed))
    who = f"The {len(with_curves):,} with a long curve"
    shown = CURVE_MEASURES if len(with_curves) == len(scored) else (*BASELINES, *CURVE_MEASURES)
    return figures, lines + _lines(who, shown, of_some, scores)


def _matched(
    job: Job, model: Model[DataFrame], previous: Results, scores: Scores
) -> tuple[pd.DataFrame, int]:
    """The listed students' measures, scores and covariates; and how many students the run has."""
    # A student outside the training run has no fold, and `p_j` is held out for them already.
    steps = previous.table("steps").withColumn("p_j", F.coalesce("p_j_cv", "p_j"))
    curves = find_curves(steps, model, Workspace(steps.count(), job.materialize))
    measures = job.materialize(
        "measures", student_measures(steps, curves, summarise_students(curves))
    )
    ids = pa.table({"student_id": pa.array(scores.by_student, pa.string())})
    matched = (
        measures.join(job.spark.createDataFrame(ids), "student_id", "semi").toArrow().to_pandas()
    )
    columns = {"score": scores.by_student} | {
        COVARIATE + it: each for it, each in scores.covariates.items()
    }
    for name, by_student in columns.items():
        matched[name] = matched["student_id"].map(by_student)
    return matched, measures.count()


def _about(scores: Scores) -> list[str]:
    covariates = f" Covariates: {', '.join(scores.covariates)}." * bool(scores.covariates)
    codes = ", ".join(f"{code:g}" for code in sorted(set(scores.coded)))
    coded = [f"Scores treated as missing, being {codes}: {len(scores.coded):,}."] * bool(codes)
    return [printable(f"The score is {scores.name}.{covariates}"), *coded]


def _lines(
    who: str, measures: tuple[str, ...], figures: dict[str, float], scores: Scores
) -> list[str]:
    def row(name: str) -> str:
        partial = with_interval(figures, f"{name}_partial_r") * bool(scores.covariates)
        return f"  {name:<32}{with_interval(figures, f'{name}_r'):<28}{partial}".rstrip()

    heading = f"{who:<34}{'r (95% interval)':<28}{'given the covariates' * bool(scores.covariates)}"
    together = {label: name for name, label in _LABELS.items() if name in figures}
    predicting = (
        f"Predicting their score, out of fold{', with the covariates' * bool(scores.covariates)}:"
    )
    return [heading.rstrip(), *map(row, measures), predicting, *figure_rows(together, figures)]
