"""Contrasts between the levels of a factor, overall and by KC."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.adjusted.fitting import MOST_KC_STEPS
from justlearned.adjusted.practice import SAMPLE_GRAIN
from justlearned.contrasts.learn_rates import contrast_learn_rates
from justlearned.contrasts.means import contrast_means
from justlearned.contrasts.rows import FEWEST_STUDENTS, MEASURED
from justlearned.kernels.clusters import benjamini_hochberg
from justlearned.model import Model
from justlearned.stages.knowledge.adjusted import with_items
from justlearned.stages.workspace import Workspace

MOST_STEPS = 600_000
"""The overall learn rates of a larger log come from a sample of its curves."""

_ON_CURVES = {
    "practice": "n_opportunities",
    "moments_of_learning": "p_learned",
    "percent_mastered": "100 * int(mastered)",
    "practice_to_mastery": "mastered_at",
}
MEASURES = ("learn_rate", *_ON_CURVES, "percent_correct")

Contrast = Callable[[pd.DataFrame], pd.DataFrame]


def sum_by_level(steps: DataFrame, curves: DataFrame) -> DataFrame:
    """By `student`, `kc` and `level`: each plain measure's total, and `n_` its count.

    A curve's own measures count only if it is wholly at one level.
    """
    answers = ("100 * sum(correct) AS percent_correct", "count(*) AS n_percent_correct")
    cells = steps.groupBy("student_id", "kc", "level").agg(*map(F.expr, answers))
    whole = {
        name: f"if(n_percent_correct = n_opportunities, {sql}, null)"
        for name, sql in _ON_CURVES.items()
    }
    return cells.join(curves, ["student_id", "kc"], "inner").selectExpr(
        *("xxhash64(student_id) AS student", "kc", "level", "percent_correct", "n_percent_correct"),
        *(f"coalesce(double({sql}), 0) AS {name}" for name, sql in whole.items()),
        *(f"int({sql} IS NOT NULL) AS n_{name}" for name, sql in whole.items()),
    )


def find_contrasts(
    steps: DataFrame,
    sums: DataFrame,
    measures: list[str],
    model: Model[DataFrame],
    n_levels: int,
    workspace: Workspace,
) -> tuple[DataFrame, DataFrame]:
    """`MEASURED` and `q_value`: overall, and with `kc`. A step at no level has `n_levels`."""
    assert model.adjusted is not None
    sums = sums.where(f"level < {n_levels}")
    means = partial(contrast_means, measures=measures, n_levels=n_levels)
    learn_rates = partial(contrast_learn_rates, model=model.adjusted, n_levels=n_levels)
    by_student = sums.groupBy("student", "level").agg(
        *(F.sum(it).alias(it) for name in measures for it in (name, f"n_{name}"))
    )

    # Only a KC that has two levels can show how they differ.
    sizes = ("sum(n_percent_correct) AS n_steps", "count(*) AS n_students")
    kc_levels = sums.groupBy("kc", "level").agg(*map(F.expr, sizes))
    kcs = kc_levels.groupBy("kc").agg(
        F.expr(f"{MOST_KC_STEPS} / sum(n_steps) AS share"),
        F.expr("count(*) > 1 AS is_mixed"),
        F.expr(f"count_if(n_students >= {FEWEST_STUDENTS}) > 1 AS is_compared"),
    )
    kcs = F.broadcast(workspace.materialize("kcs", kcs.where("is_mixed")))
    to_fit = _to_fit(steps, model).join(kcs, "kc", "inner")
    # Curves are sampled, not students, so that a small level keeps all of its students.
    sample = to_fit.where(_in_sample(repr(MOST_STEPS / workspace.n_rows)))
    of_kcs = to_fit.where(f"is_compared AND {_in_sample('share')}")
    compared = sums.join(kcs.where("is_compared"), "kc", "semi")
    overall = _as_one(by_student, means).union(_as_one(sample, learn_rates))
    by_kc = _by_kc(compared, means, workspace).union(_by_kc(of_kcs, learn_rates, workspace))
    return _with_q_values(overall), _with_q_values(by_kc)


def _in_sample(share: str) -> str:
    return f"pmod(curve, {SAMPLE_GRAIN}) < double({share}) * {SAMPLE_GRAIN}"


def _to_fit(steps: DataFrame, model: Model[DataFrame]) -> DataFrame:
    narrow = steps.select(
        "student_id",
        "kc",
        "problem",
        "step",
        "step_number",
        "correct",
        "level",
        "ability_elsewhere",
    )
    return with_items(narrow, model.lookups["adjusted_items"]).selectExpr(
        *("student", "kc", "curve", "item", "step_number", "correct", "level", "ease"),
        "ability_elsewhere AS ability",
    )


def _as_one(rows: DataFrame, contrast: Contrast) -> DataFrame:
    def apply(group: pd.DataFrame) -> pd.DataFrame:
        return contrast(group).assign(kc=None)

    return (
        rows.withColumn("all", F.lit(0))
        .groupBy("all")
        .applyInPandas(apply, f"{MEASURED}, kc string")
    )


def _by_kc(rows: DataFrame, contrast: Contrast, workspace: Workspace) -> DataFrame:
    def apply(bucket: pd.DataFrame) -> pd.DataFrame:
        return pd.concat(contrast(own).assign(kc=kc) for kc, own in bucket.groupby("kc"))

    return workspace.in_buckets(rows, "xxhash64(kc)").applyInPandas(apply, f"{MEASURED}, kc string")


def _with_q_values(rows: DataFrame) -> DataFrame:
    def adjust(group: pa.Table) -> pa.Table:
        q_values = benjamini_hochberg(group["p_value"].to_numpy())
        return group.drop_columns("all").append_column(
            "q_value", pa.array(q_values, from_pandas=True)
        )

    together = rows.withColumn("all", F.lit(0)).groupBy("all")
    return together.applyInArrow(adjust, f"{MEASURED}, kc string, q_value double")
