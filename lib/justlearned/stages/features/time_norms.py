"""How long all students take on each problem step, and each action's z-score against that."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.features.timing import FEWEST_TIMED_ACTIONS, LEAST_SD
from justlearned.tables.detector import TIME_NORMS
from justlearned.tables.frames import with_nulls

_NORM = ("count(*) AS n_actions", "avg(seconds) AS mean", "stddev_samp(seconds) AS sd")
_ITEM = "xxhash64(hierarchy, 0, problem, 0, step)"


def fit_time_norms(actions: DataFrame) -> DataFrame:
    """A norm for each problem step with enough timed actions, and for each KC."""
    timed = actions.where("seconds IS NOT NULL")
    named = timed.where("problem IS NOT NULL OR step IS NOT NULL")
    by_step = _norms(named, "hierarchy", "problem", "step")
    by_kc = _norms(timed.selectExpr("explode(step_kcs) AS kc", "seconds"), "kc")
    enough = by_step.where(f"n_actions >= {FEWEST_TIMED_ACTIONS}")
    return with_nulls(enough, TIME_NORMS.fields).unionByName(with_nulls(by_kc, TIME_NORMS.fields))


def add_time_z(actions: DataFrame, norms: DataFrame) -> DataFrame:
    """Adds `seconds_z`. A step with several KCs falls back on the first by name."""
    by_step = norms.where("kc IS NULL").selectExpr(f"{_ITEM} AS item", "mean", "sd")
    by_kc = norms.where("kc IS NOT NULL").selectExpr(
        "kc AS first_kc", "mean AS kc_mean", "sd AS kc_sd"
    )
    keyed = actions.selectExpr("*", f"{_ITEM} AS item", "get(step_kcs, 0) AS first_kc")
    joined = keyed.join(by_step, "item", "left").join(by_kc, "first_kc", "left")
    mean, sd = "coalesce(mean, kc_mean)", "if(mean IS NULL, kc_sd, sd)"
    z = f"CASE WHEN {sd} > {LEAST_SD} THEN (seconds - {mean}) / {sd} END"
    return joined.selectExpr(*actions.columns, f"{z} AS seconds_z")


def _norms(timed: DataFrame, *keys: str) -> DataFrame:
    return timed.groupBy(*keys).agg(*map(F.expr, _NORM))
