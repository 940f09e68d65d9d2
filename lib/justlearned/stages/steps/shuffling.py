"""The control for spikiness: the same steps, in an order that no learning could explain."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

_STEP = ["student_id", "kc", "step_number"]


def shuffle_steps(actions: DataFrame, seed: int) -> DataFrame:
    """Deals each student's steps on each KC anew among the places that they held.

    A step takes its problem, retries and hints along. One with several KCs becomes one for each.
    """
    by_kc = actions.selectExpr("*", "explode_outer(step_kcs) AS kc").drop("step_kcs")
    by_kc = by_kc.fillna({"kc": ""})
    curve = "PARTITION BY student_id, kc"
    at_random = f"xxhash64(student_id, kc, step_number, {seed}L)"
    new_order = "PARTITION BY student_id ORDER BY place, kc, action_number"
    steps = by_kc.where("action_number = step_number").selectExpr(
        *_STEP,
        "time",
        "school_clock",
        f"row_number() OVER ({curve} ORDER BY step_number) AS held",
        f"row_number() OVER ({curve} ORDER BY {at_random}) AS drawn",
    )
    places = steps.selectExpr(
        "student_id", "kc", "held AS drawn", "step_number AS place", "time", "school_clock"
    )
    moves = steps.select(*_STEP, "drawn").join(places, ["student_id", "kc", "drawn"], "inner")
    moved = by_kc.drop("time", "school_clock").join(moves, _STEP, "inner")
    numbered = moved.selectExpr(
        "*",
        f"bigint(row_number() OVER ({new_order})) AS n",
        "array_remove(array(kc), '') AS step_kcs",
    ).drop("action_number", "step_number")
    renumbered = numbered.selectExpr(
        "*", "n AS action_number", "min(n) OVER (PARTITION BY student_id, kc, place) AS step_number"
    )
    return renumbered.withColumn("is_current", F.lit(True)).select(actions.columns)
