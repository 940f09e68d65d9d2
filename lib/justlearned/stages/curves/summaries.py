"""Sums curves up by KC and by student, and relates spikiness to final knowledge."""

from collections.abc import Mapping
from itertools import combinations
from math import sqrt
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from scipy.special import fdtrc

from justlearned.kernels.wheel_spinning import OPENING
from justlearned.stages.curves.status import STATUSES

_RELATED = {
    "spikiness": "avg(spikiness) AS spikiness",
    "final_knowledge": "avg(final_knowledge) AS final_knowledge",
    "percent_correct": "100 * sum(n_correct) / sum(n_opportunities) AS percent_correct",
}
_AGGREGATES = (
    *_RELATED.values(),
    "sum(n_opportunities) AS n_steps",
    "count(spikiness) AS n_curves",
    "100 * avg(int(mastered)) AS percent_mastered",
    "avg(practice_after_mastery) AS practice_after_mastery",
    *(f"100 * avg(int(status = '{s}')) AS percent_{s}" for s in STATUSES),
    f"100 * sum(if(n_opportunities >= {OPENING}, int(wheel_spinning), null)) / count(*) "
    "AS percent_wheel_spinning",
    "avg(p_learned) AS p_learned",
)
_ROUNDING = 1e-12


def summarise_kcs(curves: DataFrame) -> DataFrame:
    return curves.groupBy("kc").agg(*map(F.expr, ("count(*) AS n_students", *_AGGREGATES)))


def summarise_students(curves: DataFrame) -> DataFrame:
    return curves.groupBy("student_id").agg(*map(F.expr, ("count(*) AS n_kcs", *_AGGREGATES)))


def spiky_curves_by(curves: DataFrame, column: str) -> DataFrame:
    """Spikiness, final knowledge and percent correct, all over the curves that have a spikiness."""
    measured = curves.where("spikiness IS NOT NULL").groupBy(column)
    return measured.agg(*map(F.expr, _RELATED.values()))


def spikiness_metrics(curves: DataFrame) -> dict[str, float]:
    """The paper's figures on spikiness, and a control. Undefined ones are left out."""
    kcs, students = (
        spiky_curves_by(curves, column).selectExpr(f"'{level}' AS level", *_RELATED)
        for level, column in (("kc", "kc"), ("student", "student_id"))
    )
    moments = [
        "count(*) AS n",
        *(f"{name}(spikiness) AS {name}" for name in ("min", "max", "mean")),
        *(f"stddev_samp({name}) AS sd_{name}" for name in _RELATED),
        *(f"covar_samp({a}, {b}) AS {a}_{b}" for a, b in combinations(_RELATED, 2)),
    ]
    levels = kcs.union(students).groupBy("level")
    figures: dict[str, float | None] = {}
    for row in levels.agg(*map(F.expr, moments)).collect():
        spread = {name: row[name] for name in ("n", "min", "max", "mean")}
        spread["sd"] = row["sd_spikiness"]
        figures |= {f"{row['level']}_spikiness_{name}": value for name, value in spread.items()}
        if row["level"] == "student":
            figures |= _link_with_knowledge(row.asDict())
    return {name: float(value) for name, value in figures.items() if value is not None}


def _link_with_knowledge(moments: Mapping[str, Any]) -> dict[str, float]:
    r, spiky_correct, known_correct = (_r(moments, *pair) for pair in combinations(_RELATED, 2))
    df = moments["n"] - 2
    if r is None or df < 1:
        return {}
    figures = {"r": r}
    if 1 - r**2 > _ROUNDING:
        f = df * r**2 / (1 - r**2)
        figures |= {"f": f, "df": df, "p": fdtrc(1, df, f)}
    if spiky_correct is not None and known_correct is not None and df > 1:
        unexplained = (1 - spiky_correct**2) * (1 - known_correct**2)
        if unexplained > _ROUNDING:
            figures["partial_r"] = (r - spiky_correct * known_correct) / sqrt(unexplained)
    return {f"spikiness_knowledge_{name}": value for name, value in figures.items()}


def _r(moments: Mapping[str, Any], a: str, b: str) -> float | None:
    sd_a, sd_b = moments[f"sd_{a}"] or 0, moments[f"sd_{b}"] or 0
    return moments[f"{a}_{b}"] / sd_a / sd_b if min(sd_a, sd_b) > _ROUNDING else None
