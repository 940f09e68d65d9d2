"""`contrast`: compares the levels of a column of `steps`."""

from collections.abc import Iterator
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from justlearned.adjusted.problems import FALSE_DISCOVERY_RATE
from justlearned.contrasts.rows import FEWEST_STUDENTS, TITLES
from justlearned.errors import JustLearnedError
from justlearned.pipeline.job import continue_job
from justlearned.pipeline.method import BYTES_OF_A_NARROW_ROW
from justlearned.pipeline.models import model_behind_curves
from justlearned.stages.contrasts import MEASURES, MOST_STEPS, find_contrasts, sum_by_level
from justlearned.stages.contrasts.levels import Factor, find_factor
from justlearned.stages.curves.learning import NEEDS_REFIT
from justlearned.stages.workspace import Workspace
from justlearned.tables.contrasts import CONTRASTS, KC_CONTRASTS
from justlearned.tables.declaration import Rows
from justlearned.tables.destination import Destination
from justlearned.tables.frames import rows_in
from justlearned.tables.results import Results
from justlearned.text import counted, printable

_SHOWN = 20


def contrast(spark: SparkSession, place: Destination, by: str, reference: str | None) -> Results:
    with continue_job(spark, place) as (job, previous):
        model = model_behind_curves(previous)
        if model.adjusted is None:
            raise JustLearnedError(NEEDS_REFIT)
        workspace = Workspace(previous.run.row_counts["steps"], job.materialize)
        job.engine.require_room(workspace.n_rows * BYTES_OF_A_NARROW_ROW)
        with job.stage("contrasts"):
            factor = find_factor(previous.table("steps"), by, reference, job.extra_columns)
            steps, n_levels = factor.numbering(previous.table("steps")), len(factor.levels)
            sums = job.materialize("sums", sum_by_level(steps, previous.table("curves")))
            measures, note = _plain_measures(sums.where(f"level < {n_levels}"))
            overall, by_kc = (
                job.materialize("contrasts", _named(it, factor, job.run_id))
                for it in find_contrasts(steps, sums, measures, model, n_levels, workspace)
            )
        tables = {
            table.name: previous.table(table.name)
            .where(F.col("by") != factor.name)
            .union(rows.select(table.names))
            .coalesce(1)
            for table, rows in ((CONTRASTS, overall), (KC_CONTRASTS, by_kc))
        }
        lines = [*_lines(factor, rows_in(overall)), *note, *_closing(factor, by_kc, workspace)]
        return job.amend(tables, command="contrast", summary=lines)


def _plain_measures(sums: DataFrame) -> tuple[list[str], list[str]]:
    """If most curves mix levels, those that do not are a biased few, such as the shortest."""
    # Sail runs out of memory on a count(DISTINCT) of two columns.
    curves = sums.groupBy("student", "kc").agg(F.max("n_practice").alias("is_whole"))
    n_curves, n_whole = curves.selectExpr("count(*)", "sum(is_whole)").collect()[0]
    mixed = f"The level changes within {n_curves - n_whole:,} of {counted(n_curves, 'curve')}"
    if 2 * n_whole < n_curves:
        return ["percent_correct"], [f"{mixed}, so moments and mastery are not compared."]
    note = [f"{mixed}, which moments and mastery leave out."] if n_whole < n_curves else []
    return list(MEASURES[1:]), note


def _named(rows: DataFrame, factor: Factor, run_id: str) -> DataFrame:
    constants = {"by": factor.name, "reference": factor.levels[0], "run_id": run_id}
    level = F.get(F.array(*map(F.lit, factor.levels)), F.col("level"))
    return rows.withColumns({name: F.lit(it) for name, it in constants.items()} | {"level": level})


def _lines(factor: Factor, rows: Rows) -> Iterator[str]:
    reference = printable(factor.levels[0], 26)
    yield f"{printable(factor.name)}: {counted(len(factor.levels), 'level')}, against {reference}."
    for measure, (title, decimals) in TITLES.items():
        own = sorted((it for it in rows if it["measure"] == measure), key=lambda it: it["level"])
        if own:
            yield f"{title:<30}{'students':>9}{'value':>9}  {'difference (95% interval)':<30}q"
            n_students, value = own[0]["n_reference"], own[0]["reference_value"]
            yield f"  {reference:<28}{n_students:>9,}{value:>9.{decimals}f}"
            yield from (_row(it, decimals) for it in own[:_SHOWN])
        if len(own) > _SHOWN:
            yield f"  and {len(own) - _SHOWN:,} more, in the table contrasts"
    if any(row["measure"] == "practice" and _stands_out(row) for row in rows):
        yield (
            "The levels differ in steps a curve. If that was by design, it alone changes every "
            "measure but the chance of learning: with fewer steps, only the quick reach mastery."
        )
    if not any(row["measure"] == "learn_rate" for row in rows):
        yield "Learn rates are not compared: too few students went on with a KC of two levels."


def _stands_out(row: dict[str, Any]) -> bool:
    return row["q_value"] is not None and row["q_value"] <= FALSE_DISCOVERY_RATE


def _row(row: dict[str, Any], decimals: int) -> str:
    difference, q_value = f"{row['difference']:+.{decimals}f}", ""
    if row["q_value"] is not None:
        difference += f" ({row['low']:.{decimals}f} to {row['high']:.{decimals}f})"
        q_value = f"{row['q_value']:.3f}".replace("0.000", "<.001") + " *" * _stands_out(row)
    level = f"  {printable(row['level'], 26):<28}{row['n_students']:>9,}"
    return f"{level}{row['value']:>9.{decimals}f}  {difference:<30}{q_value}".rstrip()


def _closing(factor: Factor, by_kc: DataFrame, workspace: Workspace) -> Iterator[str]:
    if factor.n_too_small:
        yield f"Levels left out, with under {FEWEST_STUDENTS} students: {factor.n_too_small:,}."
    if workspace.n_rows > MOST_STEPS:
        share = MOST_STEPS / workspace.n_rows
        yield f"The overall learn rates are from a random {share:.0%} of the curves."
    stands_out = f"count_if(q_value <= {FALSE_DISCOVERY_RATE})"
    n_tested, n_standing = by_kc.selectExpr("count(q_value)", stands_out).collect()[0]
    yield (
        f"* stands out at a false discovery rate of {FALSE_DISCOVERY_RATE:.0%}. "
        f"By KC, in kc_contrasts, {n_standing or 0:,} of {n_tested:,} do."
    )
    yield (
        "A difference is an effect of the level only if levels were assigned at random. If they "
        "were assigned to whole classes, these intervals are too narrow."
    )
