"""For teachers: each student's standing on each KC, and who is stuck. It names students."""

from functools import cached_property
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.errors import JustLearnedError
from justlearned.logs.header import listed
from justlearned.logs.where import steps_column
from justlearned.report.findings import Findings, as_lists, local
from justlearned.stages.knowledge.fitting import answers_as_text
from justlearned.tables.frames import quoted
from justlearned.text import printable, set_option

MOST_CURVES, MOST_STUCK, MOST_VALUES = 60_000, 600, 300
SHOWN_ANSWERS, LATEST_ANSWERS = 100, 10
LONGEST_ID = 100

_CURVE = ["student_id", "kc"]
_OF_A_CELL = (
    *("status", "moment_of_learning", "p_moment"),
    *("wheel_spinning", "n_opportunities", "answers"),
)
_STUCK = "wheel_spinning AND NOT mastered AND coalesce(status, '') NOT IN ('learned', 'knew_it')"
_ANSWERS = answers_as_text("sort_array(collect_list(opportunity * 2 + correct))")


class Roster:
    def __init__(self, findings: Findings, only: str | None = None) -> None:
        """`only`, as in `Class=7B`, keeps the students who have a step with that value."""
        self._findings, self.columns = findings, findings.results.run.kept
        self._curves = findings.keyed("curves")
        if only:
            self._curves = self._curves.join(self._students_with(only), "student_id", "semi")

    @cached_property
    def stuck(self) -> pd.DataFrame:
        """Wheel-spinning curves that have not recovered, by errors less right answers."""
        spinning = self._curves.where(_STUCK).selectExpr(
            *(*_CURVE, "key", "n_opportunities", "n_correct"),
            "count(*) OVER (PARTITION BY student_id) AS n_kcs",
        )
        steps = self._findings.table("steps").join(spinning, _CURVE, "inner")
        latest = steps.where(f"opportunity > n_opportunities - {LATEST_ANSWERS}")
        curves = latest.groupBy(*spinning.columns).agg(
            F.expr(_ANSWERS), F.expr("string(to_date(max(time))) AS date")
        )
        still = curves.where("answers NOT LIKE '%111'").selectExpr(
            "*", "count(*) OVER () AS total", "n_opportunities - 2 * n_correct AS deficit"
        )
        return local(still.orderBy(F.desc("deficit"), F.desc("n_kcs"), *_CURVE).limit(MOST_STUCK))

    @cached_property
    def grid(self) -> dict[str, Any] | None:
        """None if there are too many curves. Students and KCs go by their place in a list."""
        if self._curves.count() > MOST_CURVES:
            return None
        steps = self._findings.table("steps").where(f"opportunity <= {SHOWN_ANSWERS}")
        own = steps.join(self._curves.select(_CURVE), _CURVE, "semi")
        answers = own.groupBy(*_CURVE).agg(F.expr(_ANSWERS))
        curves = local(self._curves.join(answers, _CURVE, "inner")).sort_values(
            _CURVE, ignore_index=True
        )
        student, students = pd.factorize(curves["student_id"])
        kcs = curves.groupby(["key", "kc"]).size().sort_values(ascending=False, kind="stable").index
        shown = curves[list(_OF_A_CELL)].round(2)
        shown.insert(0, "student", student)
        shown.insert(1, "kc", kcs.get_level_values("key").get_indexer(pd.Index(curves["key"])))
        names = self._findings.kc_names
        return {
            "students": [printable(name, LONGEST_ID) for name in students],
            "kcs": [printable(names.get(key, kc), LONGEST_ID) for key, kc in kcs],
            "curves": as_lists(shown),
            "filters": [it for name in self.columns if (it := self._filter(own, name, curves))],
        }

    def _filter(self, steps: DataFrame, column: str, curves: pd.DataFrame) -> list[Any] | None:
        """The column's name, and each of its values with the curves that have it."""
        pairs = steps.select(*_CURVE, F.col(quoted(column)).alias("value")).dropna().distinct()
        if not 1 < pairs.select("value").distinct().limit(MOST_VALUES + 1).count() <= MOST_VALUES:
            return None
        placed = (
            local(pairs).merge(curves[_CURVE].reset_index(), on=_CURVE).groupby("value")["index"]
        )
        return [column, [[printable(str(value), LONGEST_ID), sorted(at)] for value, at in placed]]

    def _students_with(self, only: str) -> DataFrame:
        written, _, value = (part.strip() for part in only.partition("="))
        if (column := steps_column(written)) not in self.columns or not value:
            raise JustLearnedError(
                f"--only takes COLUMN=VALUE. The columns carried from the log are: "
                f"{listed(self.columns) or 'none'}. To carry another, run the log again with "
                + set_option("input.keep", written)
            )
        steps = self._findings.table("steps").select(
            "student_id", F.col(quoted(column)).alias("value")
        )
        students = steps.where(F.col("value") == value).select("student_id").distinct()
        if students.isEmpty():
            values = steps.select("value").dropna().distinct().orderBy("value").limit(31).collect()
            raise JustLearnedError(
                f"No student has {column} {value!r}. Choose from: {listed(it for (it,) in values)}."
            )
        return students
