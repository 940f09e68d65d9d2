"""Sums up each problem, and tests which ones teach."""

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.adjusted.problems import SUMS, TESTABLE, judge_problems, sum_problems
from justlearned.stages.arrow import rows_of
from justlearned.stages.knowledge.adjusted import CURVE, ITEM
from justlearned.stages.workspace import Workspace
from justlearned.tables.curves import PROBLEM_SUMMARY

STRATUM_ROWS = 100_000
"""A larger KC is split by student, and students are compared within each part."""

_SUMS_SCHEMA = ", ".join(["kc string, problem string", *(f"{name} double" for name in SUMS)])


def summarise_problems(steps: DataFrame, workspace: Workspace) -> DataFrame:
    """The rows of `problem_summary`."""
    kcs = steps.groupBy("kc").agg(
        F.expr(f"ceil(count(*) / {STRATUM_ROWS}) AS n_strata"), F.expr("count(problem) AS n_named")
    )
    narrow = steps.join(F.broadcast(kcs.where("n_named > 0")), "kc", "inner").selectExpr(
        *(
            "kc",
            "problem",
            CURVE,
            ITEM,
            "step_number",
            "correct",
            "p_correct",
            "p_correct_adjusted",
        ),
        "coalesce(ability_elsewhere, 0) AS ability",
        "pmod(xxhash64(student_id), n_strata) AS stratum",
    )

    def sum_bucket(bucket: pd.DataFrame) -> pd.DataFrame:
        return sum_problems(bucket)

    def judge(group: pa.Table) -> pa.Table:
        return rows_of(PROBLEM_SUMMARY, judge_problems(group.to_pandas()))

    buckets = workspace.in_buckets(narrow, "hash(kc) + stratum")
    parts = buckets.applyInPandas(sum_bucket, _SUMS_SCHEMA).where("problem IS NOT NULL")
    sums = parts.groupBy("kc", "problem").agg(*(F.sum(name).alias(name) for name in SUMS))
    # The tested problems are judged together. The others, however many, pass in bounded groups.
    group = f"if({TESTABLE}, -1, pmod(hash(kc, problem), {workspace.n_buckets})) AS group"
    return sums.selectExpr("*", group).groupBy("group").applyInArrow(judge, PROBLEM_SUMMARY.ddl)
