"""Gives each KC a verdict on whether and how it was learned."""

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.adjusted.practice import SAMPLE_GRAIN
from justlearned.adjusted.verdicts import judge_kcs
from justlearned.kernels.adjusted.climbs import LONGEST_CURVE
from justlearned.stages.knowledge.adjusted import CURVE, ITEM
from justlearned.stages.workspace import Workspace
from justlearned.tables.curves import VERDICT_FIELDS
from justlearned.tables.declaration import KC, ddl_of

MOST_STEPS = 25_000
"""A larger KC is judged on a sample of its students."""


def find_verdicts(steps: DataFrame, curves: DataFrame, workspace: Workspace) -> DataFrame:
    """`kc` and `VERDICT_FIELDS`. Steps that the adjusted model has not traced give no rows."""
    n_steps = F.sum(F.least("n_opportunities", F.lit(LONGEST_CURVE)))
    learned = F.expr("avg(int(status = 'learned')) AS share_learned")
    kcs = curves.groupBy("kc").agg((MOST_STEPS / n_steps).alias("share"), learned)
    early = steps.where(f"opportunity <= {LONGEST_CURVE} AND ability_elsewhere IS NOT NULL")
    narrow = early.selectExpr(
        "kc", CURVE, ITEM, "step_number", "correct", "ability_elsewhere AS ability"
    )
    sampled = narrow.join(F.broadcast(kcs), "kc", "inner").where(
        f"pmod(curve, {SAMPLE_GRAIN}) < share * {SAMPLE_GRAIN}"
    )

    def judge(bucket: pd.DataFrame) -> pd.DataFrame:
        return judge_kcs(bucket)

    buckets = workspace.in_buckets(sampled.drop("share"), "xxhash64(kc)")
    return buckets.applyInPandas(judge, ddl_of((KC, *VERDICT_FIELDS)))
