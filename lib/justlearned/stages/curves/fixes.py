"""Lists the problems and KCs that a content author should look at first."""

from collections.abc import Iterator
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.adjusted.practice import FEWEST_STUDENTS
from justlearned.kernels.clusters import USUAL_Z, share_interval
from justlearned.tables.fixes import FIXES
from justlearned.tables.frames import frame_of, rows_in

KINDS = (
    *("able_students_miss", "rarely_right"),
    *("no_learning", "wheel_spinning", "already_known", "wasted_practice"),
)
MOST_LISTED = 2000
"""Of problems, and of KCs. The most practised are kept."""

_RARELY_RIGHT = "percent_correct < 10"
_SURELY_RARE = 20
"""The top of the interval must be under this percentage too."""
# The second part puts the estimate four standard errors under 1, as a log has many problems.
_ABLE_MISS = "discrimination < 0.25 AND 2 * discrimination_high - discrimination < 1"
_ALREADY_KNOWN = "n_knew_it >= 0.8 * n_students"
_ON_KCS = {
    "no_learning": f"verdict = 'no_learning' AND NOT {_ALREADY_KNOWN}",
    "wheel_spinning": "n_spinning >= 0.3 * n_students",
    "already_known": _ALREADY_KNOWN,
    "wasted_practice": (
        f"n_wasted >= greatest(0.5 * n_steps, 5 * n_students) AND NOT {_ALREADY_KNOWN}"
    ),
}

Row = dict[str, Any]


def find_fixes(curves: DataFrame, kc_summary: DataFrame, problem_summary: DataFrame) -> DataFrame:
    counts = curves.groupBy("kc").agg(
        F.expr("count_if(status = 'knew_it') AS n_knew_it"),
        F.expr("count_if(wheel_spinning) AS n_spinning"),
        F.expr("sum(if(wheel_spinning, n_opportunities, 0)) AS n_spun"),
        F.expr("sum(coalesce(practice_after_mastery, 0)) AS n_wasted"),
        F.expr("stddev_samp(coalesce(practice_after_mastery, 0)) AS sd_wasted"),
    )
    rows = broken_problems(problem_summary)
    for kc in _passing(kc_summary.join(counts, "kc", "inner"), _ON_KCS):
        rows += [kc | _about_a_kc(kc, kind) for kind in _ON_KCS if kc[kind]]
    rows.sort(key=urgency)
    ranked = (row | {"rank": rank} for rank, row in enumerate(rows, 1))
    return frame_of(curves.sparkSession, FIXES, ranked).coalesce(1)


def urgency(fix: Row) -> tuple[int, float, str, str | None]:
    """Sorts the surest problems first, and the KCs with the most steps at stake."""
    within_kind = fix["high"] if "problem" in fix else -fix["n_steps"]
    return KINDS.index(fix["kind"]), within_kind, fix["kc"], fix.get("problem")


def broken_problems(problem_summary: DataFrame) -> list[Row]:
    tests = {"able_students_miss": _ABLE_MISS, "rarely_right": _RARELY_RIGHT}
    return [fix for row in _passing(problem_summary, tests) for fix in _about_a_problem(row)]


def _passing(table: DataFrame, tests: dict[str, str]) -> list[Row]:
    """The rows that pass any of the tests, with a column for each test."""
    tested = table.where(f"n_students >= {FEWEST_STUDENTS}").selectExpr(
        "*", *(f"coalesce({sql}, false) AS {kind}" for kind, sql in tests.items())
    )
    key = [name for name in ("kc", "problem") if name in table.columns]
    return rows_in(
        tested.where(" OR ".join(tests)).orderBy(F.desc("n_steps"), *key).limit(MOST_LISTED)
    )


def _about_a_problem(row: Row) -> Iterator[Row]:
    right = _percentage(row["percent_correct"] / 100, row["n_students"])
    if row["able_students_miss"]:
        slope = [row[f"discrimination{end}"] for end in ("", "_low", "_high")]
        yield row | _fix(
            "able_students_miss",
            slope,
            "For every 10 points by which abler students should lead here, they lead by {:z.0f} "
            "({:z.0f} to {:z.0f}).".format(*(10 * it for it in slope)),
        )
    elif right[2] < _SURELY_RARE:
        yield row | _fix("rarely_right", right, f"{_in_words(right)} of first answers are right.")


def _about_a_kc(kc: Row, kind: str) -> Row:
    n_students = kc["n_students"]
    if kind == "no_learning":
        rise = [kc["rise"], kc["rise_low"], kc["rise_high"]]
        points = "{:+z.0f} points ({:+z.0f} to {:+z.0f})".format(*rise)
        return _fix(
            kind,
            rise,
            f"{kc['rise_by']} steps of practice change the chance of a right answer by {points}.",
        )
    if kind == "wheel_spinning":
        share = _percentage(kc["n_spinning"] / n_students, n_students)
        evidence = f"{_in_words(share)} of students went ten steps without three right in a row."
        return _fix(kind, share, evidence) | {"n_steps": kc["n_spun"]}
    if kind == "already_known":
        share = _percentage(kc["n_knew_it"] / n_students, n_students)
        return _fix(kind, share, f"{_in_words(share)} of students knew it from the start.")
    mean, margin = kc["n_wasted"] / n_students, USUAL_Z * kc["sd_wasted"] / n_students**0.5
    wasted = [mean, max(mean - margin, 0), mean + margin]
    steps = "{:.0f} steps ({:.0f} to {:.0f})".format(*wasted)
    share_wasted = f"{kc['n_wasted'] / kc['n_steps']:.0%} of its practice"
    evidence = f"After mastery the average student does {steps}, which is {share_wasted}."
    return _fix(kind, wasted, evidence) | {"n_steps": kc["n_wasted"]}


def _fix(kind: str, figures: list[float], evidence: str) -> Row:
    return {"kind": kind, "evidence": evidence} | dict(
        zip(("value", "low", "high"), figures, strict=True)
    )


def _percentage(share: float, n_students: int) -> list[float]:
    return [100 * float(it) for it in (share, *share_interval(share, n_students))]


def _in_words(percentage: list[float]) -> str:
    return "{:.0f}% ({:.0f}% to {:.0f}%)".format(*percentage)
