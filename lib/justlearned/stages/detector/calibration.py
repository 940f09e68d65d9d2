"""Mean label against mean out-of-fold score, by tenths of the steps."""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.stages.detector.evaluation import held_out_column

# Bins 0.5% wide stand in for a sort of all the steps, and unlike Spark's approximate
# quantiles they do not depend on how the rows are partitioned.
_BIN = "floor(200 * ln(greatest(score, 1e-30)))"


def calibrate(scored: DataFrame, models: Sequence[str]) -> DataFrame:
    stacked = ", ".join(f"'{model}', {held_out_column(model)}" for model in models)
    scores = scored.where("p_j_label IS NOT NULL").selectExpr(
        "p_j_label", f"stack({len(models)}, {stacked}) AS (model, score)"
    )
    bins = scores.groupBy("model", F.expr(f"{_BIN} AS bin")).agg(
        *map(F.expr, ("count(*) AS n", "sum(score) AS score", "sum(p_j_label) AS label"))
    )
    below = "sum(n) OVER (PARTITION BY model ORDER BY bin) - n / 2"
    decile = f"1 + int(10 * ({below}) / sum(n) OVER (PARTITION BY model))"
    means = ("sum(score) / sum(n) AS mean_score", "sum(label) / sum(n) AS mean_label")
    placed = bins.coalesce(1).selectExpr("*", f"{decile} AS decile")
    return placed.groupBy("model", "decile").agg(*map(F.expr, ("sum(n) AS n_steps", *means)))
