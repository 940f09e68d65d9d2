"""Which problems teach: each problem's link with the answers that follow it."""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.kernels.teaching import (
    Evidence,
    Practice,
    centred,
    count_curves,
    judge_problems,
    weigh_problems,
)
from justlearned.stages.arrow import codes, floats, rows_of
from justlearned.stages.buckets import bucket_count, by_buckets
from justlearned.tables.curves import PROBLEM_SUMMARY

FEWEST_STUDENTS = 20
FALSE_DISCOVERY_RATE = 0.05
STRATUM_ROWS = 100_000
"""A larger KC is split by student, and students are compared within each part."""

_SUMS = ("n_students", "n_steps", "n_correct", "shortfall", *Evidence._fields)
_SUMS_SCHEMA = ", ".join(["kc string, problem string", *(f"{name} double" for name in _SUMS)])
_TESTABLE = f"n_compared >= {FEWEST_STUDENTS} AND information >= 5 AND pooled_variance > 1e-9"


def summarise_problems(steps: DataFrame, n_rows: int) -> DataFrame:
    """The rows of `problem_summary`."""
    named = steps.where("problem IS NOT NULL")
    strata = named.groupBy("kc").agg(F.expr(f"ceil(count(*) / {STRATUM_ROWS}) AS n_strata"))
    narrow = named.join(F.broadcast(strata.where("n_strata > 1")), "kc", "left").selectExpr(
        *("kc", "problem", "opportunity", "correct", "p_correct", "p_known_before"),
        "xxhash64(student_id) AS student",
        "xxhash64(step) AS step",
        "pmod(xxhash64(student_id), coalesce(n_strata, 1)) AS stratum",
    )
    buckets = by_buckets(narrow, F.expr("hash(kc) + stratum"), bucket_count(n_rows))
    parts = buckets.applyInArrow(sum_bucket, _SUMS_SCHEMA)
    sums = parts.groupBy("kc", "problem").agg(*(F.sum(name).alias(name) for name in _SUMS))
    # The tested problems are judged together. The others, however many, pass in bounded groups.
    group = f"if({_TESTABLE}, -1, pmod(hash(kc, problem), {bucket_count(n_rows)})) AS group"
    grouped = sums.selectExpr("*", f"{_TESTABLE} AS testable", group).groupBy("group")
    return grouped.applyInArrow(judge_group, PROBLEM_SUMMARY.ddl)


def sum_bucket(steps: pa.Table) -> pa.Table:
    """The sums for each problem in each stratum of a bucket."""
    kc = codes(steps, "kc", "stratum")
    steps = steps.append_column("part", pa.array(kc))
    curve, problem = codes(steps, "part", "student"), codes(steps, "part", "problem")
    item = codes(steps, "part", "problem", "step")
    correct, known = floats(steps, "correct"), floats(steps, "p_known_before")
    order = np.lexsort((steps["opportunity"].to_numpy(), curve))
    practice = Practice._make(each[order] for each in (kc, curve, problem, item, correct, known))
    a_row = np.zeros(problem.max() + 1, np.int64)
    a_row[problem] = np.arange(len(problem))
    return pa.table(
        {
            **{key: steps[key].take(a_row) for key in PROBLEM_SUMMARY.key},
            "n_students": count_curves(curve, problem, len(a_row)),
            "n_steps": np.bincount(problem).astype(np.float64),
            "n_correct": np.bincount(problem, correct),
            "shortfall": np.bincount(problem, centred(floats(steps, "p_correct") - correct, kc)),
            **weigh_problems(practice)._asdict(),
        }
    )


def judge_group(problems: pa.Table) -> pa.Table:
    """Finished rows from the sums of problems that are all testable, or all not."""
    sums = {name: floats(problems, name) for name in _SUMS}
    difficulty = sums["shortfall"] / sums["n_steps"]
    nothing = np.full(len(problems), np.nan)
    tests = dict.fromkeys(("effect", "standard_error", "p_value", "q_value"), nothing)
    if problems["testable"][0].as_py():
        from scipy.stats import false_discovery_control  # slow to import, and one task needs it

        tests = judge_problems(Evidence(*(sums[name] for name in Evidence._fields)), difficulty)
        tests["q_value"] = false_discovery_control(tests["p_value"])
    columns = {
        **{key: problems[key].combine_chunks() for key in PROBLEM_SUMMARY.key},
        "percent_correct": 100 * sums["n_correct"] / sums["n_steps"],
        "difficulty": difficulty,
        "stands_out": tests["q_value"] <= FALSE_DISCOVERY_RATE,
    }
    return rows_of(PROBLEM_SUMMARY, sums | tests | columns)
