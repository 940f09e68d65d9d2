"""What opens under each KC, as data for the page's scripts. It holds no student's id."""

from collections import defaultdict
from typing import Any

import pandas as pd
from pyspark.sql import functions as F

from justlearned.report.findings import LEARNING_CURVE_POINTS, Findings, as_lists, local
from justlearned.text import printable

EXAMPLES_A_KC, EXAMPLE_STEPS = 4, 25
MOST_PROBLEMS, MOST_PROBLEMS_A_KC = 4500, 200
LONGEST_PROBLEM = 80

ByKc = dict[int, list[Any]]
_OF_A_PROBLEM = (
    "n_students",
    "percent_correct",
    "difficulty",
    "effect",
    "effect_low",
    "effect_high",
)


def learning_curves(findings: Findings) -> ByKc:
    """At each opportunity: students, share correct, its interval, and BKT's prediction."""
    return _by_kc(findings.learning_curves, ["n", "observed", "low", "high", "fitted"], 3)


def moments(findings: Findings) -> ByKc:
    """Each opportunity and how many learned just after it. The last stands for all later ones."""
    moment = F.expr(f"least(moment_of_learning, {LEARNING_CURVE_POINTS}) AS moment")
    learned = findings.of_listed_kcs("curves").where("moment_of_learning IS NOT NULL")
    return _by_kc(local(learned.groupBy("key", moment).count()), ["moment", "count"])


def examples(findings: Findings) -> ByKc:
    """A few curves drawn at random: status, moment, length, answers, and P(J) in percent."""
    draw = "row_number() OVER (PARTITION BY key ORDER BY xxhash64(student_id, kc)) AS draw"
    curves = findings.of_listed_kcs("curves").selectExpr(
        "student_id", "kc", "key", "status", "moment_of_learning", "n_opportunities", draw
    )
    steps = (
        findings.table("steps")
        .where(f"opportunity <= {EXAMPLE_STEPS}")
        .selectExpr(
            *("student_id", "kc", "opportunity", "correct"),
            "int(round(100 * coalesce(p_j_adjusted, p_j, 0))) AS p_j",
        )
    )
    drawn = F.broadcast(curves.where(f"draw <= {EXAMPLES_A_KC}"))
    rows = steps.join(drawn, ["student_id", "kc"], "inner").drop("student_id", "kc").toArrow()
    rows = rows.sort_by([(name, "ascending") for name in ("key", "draw", "opportunity")])
    found: ByKc = defaultdict(list)
    names = (
        "key",
        "opportunity",
        "correct",
        "p_j",
        "status",
        "moment_of_learning",
        "n_opportunities",
    )
    for kc, opportunity, correct, p_j, *about in zip(
        *rows.select(names).to_pydict().values(), strict=True
    ):
        if opportunity == 1:
            found[kc].append([*about, "", []])
        found[kc][-1][-2] += str(correct)
        found[kc][-1][-1].append(p_j)
    return found


def problems(findings: Findings) -> ByKc:
    """Those that stand out, then the most practised: name, `_OF_A_PROBLEM`, and the KC's total."""
    most = min(MOST_PROBLEMS_A_KC, MOST_PROBLEMS // max(1, len(findings.kcs)))
    order = "coalesce(stands_out, false) DESC, n_students DESC, problem"
    ranked = findings.of_listed_kcs("problem_summary").selectExpr(
        *("key", f"left(problem, {LONGEST_PROBLEM + 1}) AS problem", *_OF_A_PROBLEM, "stands_out"),
        f"row_number() OVER (PARTITION BY key ORDER BY {order}) AS place",
        "count(*) OVER (PARTITION BY key) AS total",
    )
    shown = local(ranked.where(f"place <= {most}")).sort_values("place")
    shown["problem"] = [printable(name, LONGEST_PROBLEM) for name in shown["problem"]]
    return _by_kc(shown, ["problem", *_OF_A_PROBLEM, "stands_out", "total"], 4)


def _by_kc(rows: pd.DataFrame, columns: list[str], decimals: int = 0) -> ByKc:
    found: ByKc = defaultdict(list)
    for kc, row in zip(rows["key"], as_lists(rows[columns].round(decimals)), strict=True):
        found[kc].append(row)
    return found
