"""All that the report reads from the tables: aggregates and samples, bounded for any log."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F

from justlearned.kernels.clusters import share_interval
from justlearned.stages.curves.learning import NEEDS_REFIT, learning_lines
from justlearned.stages.curves.status import STATUSES
from justlearned.stages.curves.summaries import spiky_curves_by
from justlearned.stages.knowledge.quality import CLUSTER
from justlearned.tables.detector import overall_figures
from justlearned.tables.results import Results

MOST_KCS = 1500
MOST_STUDENTS = 1500
MOST_PROBLEMS = 20
MOST_RUNS = 6
MOST_CONTRASTS = 200
LEARNING_CURVE_POINTS = 20
LONGEST_CURVE = 200
LONGEST_NAME = 300

# Each picks the curve with the highest values, which prefer one with learning to see.
_READABLE = "n_opportunities BETWEEN 10 AND 30"
_LEARNED = "coalesce(moment_of_learning <= 15, false), n_correct > 0"
_EXAMPLES = {
    "spiky": f"{_LEARNED}, {_READABLE}, peak_at > 2 AND spikiness >= 4, peak_height * spikiness",
    "gradual": f"{_LEARNED}, shape != 'constant', area >= 0.3, {_READABLE}, -spikiness",
    "learner": f"{_READABLE}, coalesce(moment_of_learning BETWEEN 4 AND 10, false), "
    "coalesce(p_moment, 0)",
}


class Findings:
    """Each part is read when first asked for, and kept."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self._tables: dict[str, DataFrame] = {}

    @contextmanager
    def reading(self, *more: Callable[[], object]) -> Iterator[None]:
        """Reads every part side by side, since each small query spends most of its time waiting.

        What the charts need is ready within this. The rest, and `more`, is ready after it.
        """

        def read(*names: str) -> None:
            for name in names:
                getattr(self, name)

        first = (
            ("curve_census", "example_steps"),
            ("kcs", "kc_names"),
            ("metrics", "calibration"),
            ("students",),
        )
        rest = (
            ("kc_totals", "learning_curves", "coefficients", "readings", "student_total"),
            ("problem_totals", "problems", "learning", "fixes", "statuses", "verdicts"),
            ("comparison", "contrasts"),
        )
        with ThreadPoolExecutor(len(first)) as pool:
            list(pool.map(lambda names: read(*names), first))
            later = [pool.submit(read, *names) for names in rest] + [pool.submit(it) for it in more]
            yield
            for part in later:
                part.result()

    @cached_property
    def readings(self) -> list[Row]:
        """The latest runs that made the stored log, back to the one that began it."""
        runs = self.table("runs").where("size(inputs) > 0 AND command IN ('run', 'update')")
        latest = runs.orderBy(F.desc("run_number")).head(MOST_RUNS)
        began = next((at for at, run in enumerate(latest) if run["command"] == "run"), MOST_RUNS)
        return latest[: began + 1][::-1]

    @cached_property
    def learning(self) -> list[str]:
        """What was found about learning, as a run's summary says it."""
        return learning_lines(self.table("kc_summary"), self.table("problem_summary"))

    @property
    def needs_refit(self) -> bool:
        return self.learning == [NEEDS_REFIT]

    @cached_property
    def metrics(self) -> dict[str, dict[str, float]]:
        """The overall figures, by model and name."""
        return overall_figures(row.asDict() for row in self.table("metrics").collect())

    @property
    def detector_metrics(self) -> dict[str, float]:
        return self.metrics.get(self.results.run.detector or "", {})

    @cached_property
    def calibration(self) -> pd.DataFrame:
        return local(self.table("calibration")).sort_values("decile")

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        return local(self.table("coefficients").where("fold IS NULL"))

    @cached_property
    def kcs(self) -> pd.DataFrame:
        """The most practised KCs. `key` stands for `kc`, and `name` is for showing."""
        named = f"left(coalesce(kc_name || ' (' || kc || ')', kc), {LONGEST_NAME}) AS name"
        largest = self._all_kcs.orderBy(F.desc("n_steps"), "kc").limit(MOST_KCS)
        return local(largest.selectExpr("xxhash64(kc) AS key", named, "*").drop("kc", "kc_name"))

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
        return _learning_curves(self.of_listed_kcs("steps"), "key")

    def learning_curve_of(self, kc: str) -> pd.DataFrame:
        """As `learning_curves`, for any one KC."""
        return _learning_curves(self.table("steps").where(F.col("kc") == kc))

    @cached_property
    def students(self) -> pd.DataFrame:
        """A fixed sample of students, without ids, over their curves that have a spikiness."""
        measured = spiky_curves_by(self.table("curves"), "student_id")
        sample = measured.orderBy(F.xxhash64("student_id")).limit(MOST_STUDENTS)
        return local(sample.select("spikiness", "final_knowledge", "percent_correct"))

    @cached_property
    def student_total(self) -> int:
        return self.table("student_summary").count() or self.results.run.row_counts.get(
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
        by_shape = self.table("curves").groupBy("shape")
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
        return self.table("problem_summary").selectExpr(*totals).collect()[0]

    @cached_property
    def problems(self) -> list[dict[str, Any]]:
        """The problems that stand out most surely."""
        notable = self.keyed("problem_summary").where("stands_out")
        surest = notable.orderBy("p_value", "kc", "problem").limit(MOST_PROBLEMS)
        return [row.asDict() for row in surest.collect()]

    @cached_property
    def statuses(self) -> pd.DataFrame:
        """Curves `n`, and those of each status, in random groups of students."""
        counts = [F.expr(f"count_if(status = '{it}') AS {it}") for it in STATUSES]
        groups = self.table("curves").where("status IS NOT NULL").groupBy(F.expr(CLUSTER))
        return local(groups.agg(F.count("*").alias("n"), *counts))

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """How many KCs have each verdict, for each reason."""
        judged = self.table("kc_summary").where("verdict IS NOT NULL")
        return local(judged.groupBy("verdict", "verdict_reason").count()).sort_values(
            ["count", "verdict_reason"], ascending=False
        )

    @cached_property
    def fixes(self) -> pd.DataFrame:
        """The table `fixes`, with `key` for its KC."""
        return local(self.keyed("fixes")).sort_values("rank")

    @cached_property
    def comparison(self) -> pd.DataFrame:
        return local(self.table("bkt_comparison")).sort_values("log_loss")

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """The surest `MOST_CONTRASTS` rows of `contrasts`."""
        surest = self.table("contrasts").orderBy(
            F.asc_nulls_last("q_value"), "by", "measure", "level"
        )
        return local(surest.limit(MOST_CONTRASTS)).sort_values(["by", "measure", "level"])

    def keyed(self, table: str) -> DataFrame:
        """The table, with a `key` that stands for its `kc`."""
        return self.table(table).withColumn("key", F.xxhash64("kc"))

    def of_listed_kcs(self, table: str) -> DataFrame:
        """The table's rows for `kcs`, with their `key`."""
        keyed = self.keyed(table)
        if len(self.kcs) < MOST_KCS:
            return keyed
        keys = self.results.spark.createDataFrame(pa.table({"key": self.kcs["key"]}))
        return keyed.join(F.broadcast(keys), "key", "semi")

    @cached_property
    def _all_kcs(self) -> DataFrame:
        """An update can add KCs that have no fit, and a stopped run has no summary."""
        fits = self.table("kc_params").withColumnsRenamed(
            {"n_steps": "steps_fitted", "n_students": "students_fitted"}
        )
        counts = {
            "n_steps": F.coalesce("n_steps", "steps_fitted"),
            "n_students": F.coalesce("n_students", "students_fitted"),
        }
        return fits.join(self.table("kc_summary"), "kc", "full").withColumns(counts)

    def _steps_where(self, wanted: Column) -> pd.DataFrame:
        steps = self.table("steps").where(wanted).where(f"opportunity <= {LONGEST_CURVE}")
        shown = ("opportunity", "correct", "p_known_after", "p_j_label", "p_j", "p_j_adjusted")
        keyed = steps.selectExpr("student_id", "kc", "xxhash64(kc) AS key", *shown)
        return local(keyed).sort_values("opportunity")

    def table(self, name: str) -> DataFrame:
        if name not in self._tables:
            self._tables[name] = self.results.table(name)
        return self._tables[name]


def _learning_curves(steps: DataFrame, *by: str) -> pd.DataFrame:
    means = ("count(*) AS n", "avg(correct) AS observed", "avg(p_correct) AS fitted")
    early = steps.where(f"opportunity <= {LEARNING_CURVE_POINTS}").groupBy(*by, "opportunity")
    points = local(early.agg(*map(F.expr, means))).sort_values("opportunity")
    low, high = share_interval(points["observed"], points["n"])
    return points.assign(low=low, high=high)


def _is_curve(student_id: str, kc: str) -> Column:
    return (F.col("student_id") == student_id) & (F.col("kc") == kc)


def as_lists(rows: pd.DataFrame) -> list[list[Any]]:
    """For JSON, which has no NaN."""
    values = rows.astype(object)
    return list(values.mask(values.isna(), None).to_numpy().tolist())


def local(frame: DataFrame) -> pd.DataFrame:
    return pd.DataFrame(frame.toArrow().to_pandas())
