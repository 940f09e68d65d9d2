"""Measures each model's out-of-fold scores against the labels."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.functions import pandas_udf

from justlearned.kernels.agreement import (
    MOST_CLUSTERS,
    Sums,
    difference_z,
    gain,
    resamples,
    with_interval,
)
from justlearned.kernels.arrays import Floats
from justlearned.tables.steps import COMPARED_DETECTORS

BASELINE = "bkt_only"

Figure = tuple[str, int | None, float]


def held_out_column(model: str) -> str:
    return f"p_j_cv_{model}" if model in COMPARED_DETECTORS else "p_j_cv"


def evaluate(
    scored: DataFrame, fold_assignment: DataFrame, models: Sequence[str], seed: int
) -> list[dict[str, Any]]:
    """Rows of `metrics`. A figure that is undefined on this log is left out."""
    clusters = _cluster_sums(scored, fold_assignment, models)
    sums = {model: _sums_of(clusters, model) for model in models}
    times = resamples(len(clusters), seed)
    with np.errstate(all="ignore"):
        r = {model: sums[model].total(times).r for model in models}
        figures = {
            model: [*_agreement(sums[model], clusters["fold"].to_numpy()), *_resampled(model, r)]
            for model in models
        }
        figures["paper"] += _stouffer(clusters)
    return [
        {"model": model, "metric": metric, "fold": fold, "value": float(value)}
        for model in models
        for metric, fold, value in figures[model]
        if np.isfinite(value)
    ]


def _agreement(sums: Sums, folds: Floats) -> Iterator[Figure]:
    whole = sums.total(np.ones(len(folds)))
    yield "n_labelled", None, float(whole.n)
    yield "rmse", None, float(np.sqrt(whole.errors.pp / whole.n))
    yield "error_label_r", None, float(whole.errors.r)
    for fold in np.unique(folds):
        yield "r", int(fold), float(sums.total((folds == fold) * 1.0).r)


def _resampled(model: str, r: dict[str, Floats]) -> Iterator[Figure]:
    """Each array holds the figure itself, then its value in each resample."""
    figures = {"r": r[model], "gain": gain(r[model], r[BASELINE])}
    figures |= {f"r_minus_{other}": r[model] - r[other] for other in r if other != model}
    for name, values in figures.items():
        yield from ((metric, None, value) for metric, value in with_interval(name, values).items())


def _stouffer(clusters: pd.DataFrame) -> Iterator[Figure]:
    n_students = clusters["n_z"].sum()
    yield "stouffer_z", None, clusters["z"].sum() / np.sqrt(n_students)
    yield "stouffer_students", None, n_students
    yield "stouffer_undefined", None, clusters["n_students"].sum() - n_students


def _sums_of(clusters: pd.DataFrame, model: str) -> Sums:
    columns = ["n", "y", "yy", f"p_{model}", f"pp_{model}", f"py_{model}"]
    return Sums(*clusters[columns].to_numpy(np.float64).T)


def _cluster_sums(
    scored: DataFrame, fold_assignment: DataFrame, models: Sequence[str]
) -> pd.DataFrame:
    y, full, restricted = "p_j_label", *map(held_out_column, ("paper", "paper_no_knowledge"))
    parts = {"n": "1", "y": y, "yy": f"{y} * {y}"}
    for model in models:
        p = held_out_column(model)
        parts |= {f"p_{model}": p, f"pp_{model}": f"{p} * {p}", f"py_{model}": f"{p} * {y}"}
    pairs = {"r1": (full, y), "r2": (restricted, y), "r12": (full, restricted)}
    students = (
        scored.where(f"{y} IS NOT NULL")
        .groupBy("student_id")
        .agg(
            *(F.expr(f"sum({part}) AS {name}") for name, part in parts.items()),
            *(F.expr(f"{_correlation(*pair)} AS {name}") for name, pair in pairs.items()),
        )
    )
    z = pandas_udf(_student_z, "double")(*pairs, "n")  # type: ignore[call-overload]
    placed = students.withColumn("z", z).join(
        fold_assignment.select("student_id", "fold", "draw"), "student_id", "inner"
    )
    clusters = placed.groupBy("fold", F.expr(f"draw % {MOST_CLUSTERS} AS cluster")).agg(
        *(F.expr(f"sum({name}) AS {name}") for name in (*parts, "z")),
        *map(F.expr, ("count(z) AS n_z", "count(*) AS n_students")),
    )
    return pd.DataFrame(clusters.toArrow().to_pandas()).sort_values(["cluster", "fold"])


def _correlation(a: str, b: str) -> str:
    """Spark's own `corr` fails on a constant column in ANSI mode."""
    return f"covar_pop({a}, {b}) / nullif(sqrt(var_pop({a}) * var_pop({b})), 0)"


def _student_z(r1: pd.Series, r2: pd.Series, r12: pd.Series, n: pd.Series) -> pd.Series:
    return pd.Series(difference_z(*(part.to_numpy(np.float64) for part in (r1, r2, r12, n))))
