"""Reduces steps to counted sequences in Spark, and fits them many KCs to a task."""

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.bkt.fitting import POOLED_ANSWERS, fit_kcs, fit_pooled
from justlearned.bkt.practice import from_counts
from justlearned.errors import JustLearnedError
from justlearned.kernels.arrays import Floats
from justlearned.settings.knowledge import BktSettings
from justlearned.stages.buckets import bucket_count, by_buckets
from justlearned.tables.frames import Keep
from justlearned.tables.knowledge import CLASS_PARAMS, KC_PARAMS, PARAMETERS

_NO_FOLD = -1
_TYPES = {"fold": "int"} | {
    field.name: field.type for field in KC_PARAMS.fields + CLASS_PARAMS.fields
}


def fit_folds(
    steps: DataFrame, settings: BktSettings, n_rows: int, keep: Keep, held_out: bool
) -> DataFrame:
    """The rows of kc_params (`parameter` is null) and of class_params, in one frame.

    With `held_out` there is one model for each `fold` of the steps, fitted to the other folds.
    """
    sequences = keep("bkt_sequences", _counted_sequences(steps, settings, held_out))
    pooled = _pooled_values(sequences, settings, held_out)

    def fit(bucket: pd.DataFrame) -> pd.DataFrame:
        return _fit_bucket(bucket, pooled, settings)

    schema = ", ".join(f"`{name}` {kind}" for name, kind in _TYPES.items())
    buckets = by_buckets(sequences, F.xxhash64("kc"), bucket_count(n_rows))
    fitted = keep("bkt_fit", buckets.applyInPandas(fit, schema))
    return fitted.unionByName(_pooled_rows(steps, pooled), allowMissingColumns=True)


def class_values(steps: DataFrame, settings: BktSettings) -> list[str]:
    """SQL for each class column as text, named `class_0`, `class_1`."""
    for column in settings.class_columns:
        if column not in steps.columns:
            raise JustLearnedError(
                f"The bkt settings name the class column {column!r}, which the steps lack. "
                "Use problem, step or is_choice, or list the column in input.keep."
            )
    quoted = (column.replace("`", "``") for column in settings.class_columns)
    return [f"coalesce(cast(`{name}` AS string), '') AS class_{i}" for i, name in enumerate(quoted)]


def _counted_sequences(steps: DataFrame, settings: BktSettings, held_out: bool) -> DataFrame:
    classes = [f"class_{i}" for i in range(len(settings.class_columns))]
    fold = "fold" if held_out else "0 AS fold"
    # One number an answer sorts much faster than a struct.
    numbered = "cast(step_number AS bigint) * 2 + cast(correct AS int) AS answer"
    narrow = steps.selectExpr("student_id", "kc", fold, numbered, *class_values(steps, settings))
    item = f"struct(answer, {', '.join(classes)})" if classes else "answer"
    gathered = narrow.groupBy("student_id", "kc", "fold").agg(
        F.expr(f"sort_array(collect_list({item})) AS steps")
    )
    answers = "steps.answer" if classes else "steps"
    sequences = gathered.selectExpr(
        "kc",
        "fold",
        f"array_join(transform({answers}, answer -> cast(answer & 1 AS string)), '') AS answers",
        *(f"steps.{name} AS classes_{i}" for i, name in enumerate(classes)),
    )
    return sequences.groupBy(
        "kc", "fold", "answers", *(f"classes_{i}" for i in range(len(classes)))
    ).count()


def _pooled_values(
    sequences: DataFrame, settings: BktSettings, held_out: bool
) -> dict[int, Floats]:
    """By the fold left out. The driver gets at most 2,046 openings a fold."""
    openings = sequences.groupBy("fold", F.expr(f"left(answers, {POOLED_ANSWERS}) AS answers"))
    counted = openings.agg(F.sum("count").alias("count")).toArrow().to_pandas().assign(kc="")
    folds = sorted(map(int, counted["fold"].unique())) if held_out and len(counted) else [_NO_FOLD]
    return {
        fold: fit_pooled(from_counts(counted[counted["fold"] != fold]).sequences, settings)
        for fold in folds
    }


def _fit_bucket(
    sequences: pd.DataFrame, pooled: dict[int, Floats], settings: BktSettings
) -> pd.DataFrame:
    rows = []
    for fold, values in pooled.items():
        training = sequences[sequences["fold"] != fold]
        if len(training):
            tables = fit_kcs(from_counts(training, settings.class_columns), values, settings)
            rows += [table.assign(fold=fold).astype(object) for table in tables if len(table)]
    together = pd.concat(rows, ignore_index=True) if rows else pd.DataFrame()
    padded = together.reindex(columns=list(_TYPES)).astype(object)
    return pd.DataFrame(np.where(padded.notna(), padded, np.array(None)), columns=padded.columns)


def _pooled_rows(steps: DataFrame, pooled: dict[int, Floats]) -> DataFrame:
    rows = ", ".join(
        f"({fold}, '{name}', {value!r}D)"
        for fold, values in pooled.items()
        for name, value in zip(PARAMETERS, values.tolist(), strict=True)
    )
    return steps.sparkSession.sql(f"VALUES {rows} AS pooled(fold, parameter, value)")
