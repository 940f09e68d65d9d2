"""Relates each student's curve measures to an outside score."""

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.kernels.agreement import with_interval
from justlearned.kernels.prediction import held_out_fit, resampled_r

BASELINES = ("final_knowledge", "percent_correct")
CURVE_MEASURES = ("spikiness", "peak_height", "area", "n_peaks")
FEWEST_STUDENTS = 20


def student_measures(curves: DataFrame, student_summary: DataFrame) -> DataFrame:
    """Means over the curves long enough for spikiness. Null for a student who has none."""
    means = (F.avg(name).alias(name) for name in CURVE_MEASURES)
    measures = curves.where("spikiness IS NOT NULL").groupBy("student_id").agg(*means)
    return student_summary.select("student_id", *BASELINES).join(measures, "student_id", "left")


def relate_to_scores(students: pd.DataFrame, n_folds: int, seed: int) -> dict[str, float]:
    """Each measure's r with `score`, and what the curve measures add to the baselines."""
    students = students.sort_values("student_id")
    scores = students["score"].to_numpy(np.float64)
    folds = np.random.default_rng(seed).permutation(len(scores)) % n_folds

    def held_out_r(*measures: str) -> np.ndarray:
        fit = held_out_fit(students[list(measures)].to_numpy(np.float64), scores, folds)
        return resampled_r(fit, scores, seed)

    resampled = {
        f"{name}_r": resampled_r(students[name].to_numpy(np.float64), scores, seed)
        for name in (*CURVE_MEASURES, *BASELINES)
    }
    baseline, both = held_out_r(*BASELINES), held_out_r(*BASELINES, *CURVE_MEASURES)
    resampled |= {"baseline_r": baseline, "with_curves_r": both, "added_r": both - baseline}
    resampled["added_by_spikiness_r"] = held_out_r(*BASELINES, "spikiness") - baseline
    figures: dict[str, float] = {}
    for name, values in resampled.items():
        figures |= with_interval(name, values)
    return {name: value for name, value in figures.items() if np.isfinite(value)}
