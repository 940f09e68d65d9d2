"""All that the report reads from the tables: aggregates and samples, bounded for any log."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import pandas as pd
from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F

from justlearned.stages.curves.learning import NEEDS_REFIT, learning_lines
from justlearned.stages.curves.summaries import spiky_curves_by
from justlearned.tables.detector import overall_figures
from justlearned.tables.results import Results

MOST_KCS = 1500
MOST_STUDENTS = 1500
MOST_PROBLEMS = 20
MOST_RUNS = 6
LEARNING_CURVE_POINTS = 20
LONGEST_CURVE = 200
LONGEST_NAME = 300

# Each picks the curve with the highest values, which prefer a curve long enough to read.
_READABLE = "n_opportunities BETWEEN 10 AND 30"
_EXAMPLES = {
    "spiky": f"{_READABLE}, peak_at > 2 AND spikiness >= 4, peak_height * spikiness",
    "gradual": f"shape != 'constant', area >= 0.3, {_READABLE}, -spikiness",
    "learner": f"{_READABLE}, coalesce(moment_of_learning BETWEEN 4 AND 10, false), "
    "coalesce(p_moment, 0)",
}


class Findings:
    """Each part is read when first asked for, and kept."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self._tables: dict[str, DataFrame] = {}

    def read_all(self) -> None:
        """Side by side, since each small query spends most of its time waiting."""
        chains = (
            ("curve_census", "example_steps"),
            ("kcs", "kc_totals", "learning_curves"),
            ("metrics", "calibration", "coefficients", "readings"),
            ("students", "student_total", "problem_totals", "problems", "learning"),
        )
        with ThreadPoolExecutor(len(chains)) as pool:
            list(pool.map(lambda names: [getattr(self, name) for name in names], chains))

    @cached_property
    def readings(self) -> list[Row]:
        """The latest runs that made the stored log, back to the one that began it."""
        runs = self._table("runs").where("size(inputs) > 0 AND command IN ('run', 'update')")
        latest = runs.orderBy(F.desc("run_number")).head(MOST_RUNS)
        began = next((at for at, run in enumerate(latest) if run["command"] == "run"), MOST_RUNS)
        return latest[: began + 1][::-1]

    @cached_property
    def learning(self) -> list[str]:
        """What was found about learning, as a run's summary says it."""
        return learning_lines(self._table("kc_summary"), self._table("problem_summary"))

    @property
    def needs_refit(self) -> bool:
        return self.learning == [NEEDS_REFIT]

    @cached_property
    def metrics(self) -> dict[str, dict[str, float]]:
        """The overall figures, by model and name."""
        return overall_figures(row.asDict() for row in self._table("metrics").collect())

    @property
    def detector_metrics(self) -> dict[str, float]:
        return self.metrics.get(self.results.run.detector or "", {})

    @cached_property
    def calibration(self) -> pd.DataFrame:
        return _local(self._table("calibration")).sort_values("decile")

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        return _local(self._table("coefficients").where("fold IS NULL"))

    @cached_property
    def kcs(self) -> pd.DataFrame:
        """The most practised KCs. `key` stands for `kc`, and `name` is for showing."""
        named = f"left(coalesce(kc_name || ' (' || kc || ')', kc), {LONGEST_NAME}) AS name"
        largest = self._all_kcs.orderBy(F.desc("n_steps"), "kc").limit(MOST_KCS)
        return _local(largest.selectExpr("xxhash64(kc) AS key", named, "*").drop("kc", "kc_name"))

    @cached_property
    def kc_names(self) -> dict[int, str]:
        return dict(zip(self.kcs["key"], self.kcs["name"], strict=True))

    @cached_property
    def kc_totals(self) -> Row:
        totals = ("count(*) AS kcs", "sum(n_steps) AS steps", "count_if(doubtful) AS doubtful")
        return self._all_kcs.selectExpr(*totals).collect()[0]

    @cached_property
    def learning_curves(self) -> pd.DataFrame:
        """For each of `kcs` and each early opportunity, the share correct and BKT's prediction."""
        early = self._table("steps").where(f"opportunity <= {LEARNING_CURVE_POINTS}")
        keys = ", ".join(f"{key}L" for key in self.kcs["key"]) or "null"
        listed = early.withColumn("key", F.xxhash64("kc")).where(f"key IN ({keys})")
        means = ("count(*) AS n", "avg(correct) AS observed", "avg(p_correct) AS fitted")
        points = listed.groupBy("key", "opportunity").agg(*map(F.expr, means))
        return _local(points).sort_values("opportunity")

    @cached_property
    def students(self) -> pd.DataFrame:
        """A fixed sample of students, without ids, over their curves that have a spikiness."""
        measured = spiky_curves_by(self._table("curves"), "student_id")
        sample = measured.orderBy(F.xxhash64("student_id")).limit(MOST_STUDENTS)
        return _local(sample.select("spikiness", "final_knowledge", "percent_correct"))

    @cached_property
    def student_total(self) -> int:
        return self._table("student_summary").count() or self.results.run.row_counts.get(
            "students", 0
        )

    @cached_property
    def curve_census(self) -> list[Row]:
        """For each shape, counts of its curves, and its best claim to be each example."""
        claims = (
            f"max(struct({order}, student_id, kc)) FILTER (WHERE spikiness IS NOT NULL) AS {name}"
            for name, order in _EXAMPLES.items()
        )
        counts = (
            "count(*) AS n",
            "count_if(mastered) AS mastered",
            "sum(n_opportunities) AS steps",
            "coalesce(sum(practice_after_mastery), 0) AS steps_after_mastery",
        )
        by_shape = self._table("curves").groupBy("shape")
        return by_shape.agg(*map(F.expr, (*counts, *claims))).collect()

    @cached_property
    def examples(self) -> dict[str, tuple[str, str]]:
        """The student and KC of the `spiky`, `gradual` and `learner` curves, if there are any."""
        best = {
            name: max((row[name] for row in self.curve_census if row[name]), default=None)
            for name in _EXAMPLES
        }
        return {name: (row["student_id"], row["kc"]) for name, row in best.items() if row}

    @cached_property
    def example_steps(self) -> pd.DataFrame:
        wanted = F.lit(False)
        for student_id, kc in self.examples.values():
            wanted |= _is_curve(student_id, kc)
        return self._steps_where(wanted)

    def steps_of(self, student_id: str, kc: str) -> pd.DataFrame:
        """The first steps of one curve."""
        if (student_id, kc) not in self.examples.values():
            return self._steps_where(_is_curve(student_id, kc))
        steps = self.example_steps
        return steps[(steps["student_id"] == student_id) & (steps["kc"] == kc)]

    @cached_property
    def problem_totals(self) -> Row:
        totals = ("count(*) AS named", "count(effect) AS tested", "count_if(stands_out) AS notable")
        return self._table("problem_summary").selectExpr(*totals).collect()[0]

    @cached_property
    def problems(self) -> list[dict[str, Any]]:
        """The problems that stand out most surely."""
        notable = self._table("problem_summary").where("stands_out")
        surest = notable.orderBy("p_value", "kc", "problem").limit(MOST_PROBLEMS)
        return [row.asDict() for row in surest.withColumn("key", F.xxhash64("kc")).collect()]

    @cached_property
    def _all_kcs(self) -> DataFrame:
        """An update can add KCs that have no fit, and a stopped run has no summary."""
        fits = self._table("kc_params").withColumnsRenamed(
            {"n_steps": "steps_fitted", "n_students": "students_fitted"}
        )
        counts = {
            "n_steps": F.coalesce("n_steps", "steps_fitted"),
            "n_students": F.coalesce("n_students", "students_fitted"),
        }
        return fits.join(self._table("kc_summary"), "kc", "full").withColumns(counts)

    def _steps_where(self, wanted: Column) -> pd.DataFrame:
        steps = self._table("steps").where(wanted).where(f"opportunity <= {LONGEST_CURVE}")
        shown = ("opportunity", "correct", "p_known_after", "p_j_label", "p_j", "p_j_adjusted")
        keyed = steps.selectExpr("student_id", "kc", "xxhash64(kc) AS key", *shown)
        return _local(keyed).sort_values("opportunity")

    def _table(self, name: str) -> DataFrame:
        if name not in self._tables:
            self._tables[name] = self.results.table(name)
        return self._tables[name]


def _is_curve(student_id: str, kc: str) -> Column:
    return (F.col("student_id") == student_id) & (F.col("kc") == kc)


def _local(frame: DataFrame) -> pd.DataFrame:
    return pd.DataFrame(frame.toArrow().to_pandas())
