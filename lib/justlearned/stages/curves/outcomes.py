"""Relates each student's curve measures to an outside score."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.kernels.agreement import with_interval
from justlearned.kernels.arrays import Floats
from justlearned.kernels.prediction import held_out_fit, resampled_r, residuals

BASELINES = ("final_knowledge", "percent_correct")
CURVE_MEASURES = ("spikiness", "peak_height", "area", "n_peaks")
ADJUSTED_MEASURES = ("ability", "p_learned", "percent_not_yet")
FEWEST_STUDENTS = 20
COVARIATE = "covariate "
"""Starts the name of each covariate's column."""


def student_measures(steps: DataFrame, curves: DataFrame, student_summary: DataFrame) -> DataFrame:
    """The curve measures are means over the curves that have a spikiness, and null with none."""
    means = [
        F.expr(f"avg(if(spikiness IS NULL, null, {name})) AS {name}") for name in CURVE_MEASURES
    ]
    by_curve = curves.groupBy("student_id").agg(*means)
    by_step = steps.groupBy("student_id").agg(F.avg("ability_elsewhere").alias("ability"))
    students = student_summary.select("student_id", *BASELINES, "p_learned", "percent_not_yet")
    return students.join(by_curve, "student_id", "inner").join(by_step, "student_id", "inner")


def relate_to_scores(
    students: pd.DataFrame, additions: dict[str, Sequence[str]], n_folds: int, seed: int
) -> dict[str, float]:
    """Each measure's r with `score`, also given any covariates, and what some add to the baselines.

    `additions` has sets of measures, by the name of the figure for what they add.
    """
    students = students.sort_values("student_id")
    scores = students["score"].to_numpy(np.float64)
    covariates = [name for name in students.columns if name.startswith(COVARIATE)]
    folds = np.random.default_rng(seed).permutation(len(scores)) % n_folds

    def values(*names: str) -> Floats:
        return students[list(names)].to_numpy(np.float64)

    def held_out_r(*measures: str) -> Floats:
        return resampled_r(
            held_out_fit(values(*covariates, *measures), scores, folds), scores, seed
        )

    resampled = {"baseline_r": held_out_r(*BASELINES)}
    for name in dict.fromkeys(chain(*additions.values(), BASELINES)):
        resampled[f"{name}_r"] = resampled_r(values(name)[:, 0], scores, seed)
        if covariates:
            measure, score = residuals(values(name, "score"), values(*covariates)).T
            resampled[f"{name}_partial_r"] = resampled_r(measure, score, seed)
    if covariates:
        resampled["covariates_r"] = held_out_r()
    for name, measures in additions.items():
        resampled[name] = held_out_r(*BASELINES, *measures) - resampled["baseline_r"]
    if "added_r" in additions:
        resampled["with_curves_r"] = resampled["baseline_r"] + resampled["added_r"]
    figures: dict[str, float] = {}
    for name, each in resampled.items():
        figures |= with_interval(name, each)
    return {name: value for name, value in figures.items() if np.isfinite(value)}
