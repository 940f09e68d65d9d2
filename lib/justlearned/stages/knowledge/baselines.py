"""Held-out predictions from AFM and PFA."""

import pandas as pd
from pyspark.sql import DataFrame

from justlearned.baselines.factors import (
    MOST_STEPS,
    design_of,
    fit_without_each_fold,
    predict_by_fold,
)
from justlearned.stages.steps.sampling import some_students
from justlearned.stages.workspace import Workspace


def predict_baseline(steps: DataFrame, model: str, n_folds: int, workspace: Workspace) -> DataFrame:
    """Each step's `correct`, `cluster` and `p_correct`, from a fit without its `fold`."""
    hashes = ("xxhash64(student_id) AS student", "xxhash64(kc) AS kc")
    columns = (*hashes, "step_number", "correct", "fold", "cluster")
    sample = some_students(steps, MOST_STEPS / steps.count()).selectExpr(*columns)
    training = (
        sample.toArrow()
        .sort_by([(it, "ascending") for it in ("student", "step_number", "kc")])
        .to_pandas()
    )
    numbers, kcs = pd.factorize(training["kc"].to_numpy())
    design = design_of(training.assign(kc_number=numbers), model, len(kcs))
    weights = fit_without_each_fold(design, model, training["fold"].to_numpy(), n_folds)

    def predict(bucket: pd.DataFrame) -> pd.DataFrame:
        numbered = bucket.assign(kc_number=pd.Index(kcs).get_indexer(pd.Index(bucket["kc"])))
        own = design_of(numbered, model, len(kcs))
        p_correct = predict_by_fold(own, weights, bucket["fold"].to_numpy())
        return bucket[["correct", "cluster"]].assign(p_correct=p_correct)

    by_student = workspace.in_buckets(steps.selectExpr(*columns), "student")
    return by_student.applyInPandas(predict, "correct int, cluster int, p_correct double")
