"""Reduces steps to counted sequences of answers, and fits BKT to them, many KCs to a task."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.bkt.fitting import POOLED_ANSWERS, fit_kcs, fit_pooled, pooled_rows
from justlearned.bkt.practice import from_counts
from justlearned.errors import JustLearnedError
from justlearned.kernels.arrays import Floats
from justlearned.settings.knowledge import BktSettings
from justlearned.stages.workspace import Workspace
from justlearned.tables.declaration import Rows, ddl_of
from justlearned.tables.frames import quoted, rows_in
from justlearned.tables.knowledge import CLASS_PARAMS, KC_PARAMS

OWN_CLASSES = ("problem", "step", "is_choice")
"""The class columns that every log may have. Any other comes from `input.keep`."""

_BOTH_TABLES = {field.name: field for field in KC_PARAMS.fields + CLASS_PARAMS.fields}


def fit_bkt(steps: DataFrame, settings: BktSettings, workspace: Workspace) -> dict[str, Rows]:
    """The rows of `kc_params` and `class_params`."""
    sequences = count_sequences(steps.withColumn("fold", F.lit(0)), settings, workspace)
    pooled = fit_pooled(from_counts(count_openings(sequences)).sequences, settings)

    def fit(bucket: pd.DataFrame) -> pd.DataFrame:
        return _fit_bucket(bucket, pooled, settings)

    by_kc = workspace.in_buckets(sequences, "xxhash64(kc)")
    rows = rows_in(by_kc.applyInPandas(fit, ddl_of(_BOTH_TABLES.values())))
    by_class = [row for row in rows if row["parameter"]]
    return {
        KC_PARAMS.name: [row for row in rows if not row["parameter"]],
        CLASS_PARAMS.name: [*by_class, *pooled_rows(pooled)],
    }


def name_kcs(kc_params: Rows, transactions: DataFrame) -> Rows:
    names = transactions.selectExpr("explode(kc_names) AS (kc, name)").groupBy("kc")
    name_of = {kc: name for kc, name in names.agg(F.min("name")).collect()}  # noqa: C416
    return [row | {"kc_name": name_of.get(row["kc"])} for row in kc_params]


def count_sequences(
    steps: DataFrame, settings: BktSettings, workspace: Workspace, by: Sequence[str] = ("fold",)
) -> DataFrame:
    """By `kc` and `by`, the `count` of each sequence of `answers`, classes and `studies`."""
    lists = {f"class_{i}": f"classes_{i}" for i in range(len(settings.class_columns))}
    studies = ["study_trials"] * (settings.counts_studies and "study_trials" in steps.columns)
    lists |= dict.fromkeys(studies, "studies")
    # One number an answer sorts much faster than a struct.
    numbered = "cast(step_number AS bigint) * 2 + cast(correct AS int) AS answer"
    narrow = with_classes(steps, settings, "student_id", "kc", *by, *studies, numbered)
    item = f"struct(answer, {', '.join(lists)})" if lists else "answer"
    gathered = narrow.groupBy("student_id", "kc", *by).agg(
        F.expr(f"sort_array(collect_list({item})) AS steps")
    )
    sequences = gathered.selectExpr(
        "kc",
        *by,
        answers_as_text("steps", "it.answer" if lists else "it"),
        *(f"transform(steps, it -> it.{name}) AS {as_list}" for name, as_list in lists.items()),
    )
    return workspace.materialize("sequences", sequences.groupBy(*sequences.columns).count())


def answers_as_text(steps: str, answer: str = "it") -> str:
    """SQL for `answers`, such as "0110". Each of the sorted `steps` is 2 * its place + correct."""
    return f"array_join(transform({steps}, it -> cast({answer} & 1 AS string)), '') AS answers"


def count_openings(sequences: DataFrame) -> pd.DataFrame:
    """All KCs' first answers, for the pooled values. There are at most 2,046 openings a fold."""
    openings = sequences.groupBy("fold", F.expr(f"left(answers, {POOLED_ANSWERS}) AS answers"))
    counted = openings.agg(F.sum("count").alias("count")).toArrow()
    return pd.DataFrame(counted.to_pandas()).assign(kc="")


def with_classes(steps: DataFrame, settings: BktSettings, *selected: str) -> DataFrame:
    """The `selected` expressions, and each class column as text, named `class_0`, `class_1`."""
    columns, classes = steps.columns, []
    for number, name in enumerate(settings.class_columns):
        if name not in OWN_CLASSES and "kept" in columns:
            value = F.try_element_at("kept", F.lit(name))
        elif name in columns:
            value = F.col(quoted(name)).cast("string")
        else:
            raise JustLearnedError(
                f"The bkt settings name the class column {name!r}, which the steps lack. "
                "Use problem, step or is_choice, or list the column in input.keep."
            )
        classes.append(F.coalesce(value, F.lit("")).alias(f"class_{number}"))
    return steps.select(*map(F.expr, selected), *classes)


def require_classes(settings: BktSettings, extra_columns: Sequence[str]) -> None:
    choices = [*OWN_CLASSES, *extra_columns]
    if unknown := [name for name in settings.class_columns if name not in choices]:
        raise JustLearnedError(
            f"The bkt settings name the class column {unknown[0]!r}. Choose from "
            f"{', '.join(choices)}, or carry another through with input.keep."
        )


def _fit_bucket(sequences: pd.DataFrame, pooled: Floats, settings: BktSettings) -> pd.DataFrame:
    """The rows of both tables in one frame, with None for what a row does not have."""
    tables = fit_kcs(from_counts(sequences, settings.class_columns), pooled, settings)
    together = pd.concat([it.astype(object) for it in tables if len(it)], ignore_index=True)
    padded = together.reindex(columns=list(_BOTH_TABLES)).astype(object)
    return pd.DataFrame(np.where(padded.notna(), padded, np.array(None)), columns=padded.columns)
