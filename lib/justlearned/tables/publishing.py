"""Writes a run's tables, and then the row of `runs` that makes them the current result."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from justlearned.engines.engine import NotDeltaError
from justlearned.errors import JustLearnedError
from justlearned.tables.catalog import TABLES
from justlearned.tables.destination import Destination
from justlearned.tables.frames import conform, frame_of, quoted, with_nulls
from justlearned.tables.lease import LEASE
from justlearned.tables.results import Results, is_ours
from justlearned.tables.runs import COMMIT_PREFIX, RUNS, Run
from justlearned.tables.steps import STEPS

_AT_ONCE = 4  # a small commit is mostly waiting


def refuse_foreign_tables(spark: SparkSession, destination: Destination) -> None:
    """Stop if something that we did not make has the name of one of our tables."""

    def owner(name: str) -> str:
        try:
            schema = destination.table(spark, name).schema()
        except NotDeltaError:
            return "unknown"
        return "nobody" if schema is None else "us" if is_ours(schema) else "other"

    names = [LEASE.name, RUNS.name, *TABLES]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        lease, *owners = pool.map(owner, names)
    # Under our lease, files without a Delta log are what a killed first write left behind.
    foreign = ("other",) if lease == "us" else ("other", "unknown")
    if taken := [name for name, who in zip(names[1:], owners, strict=True) if who in foreign]:
        raise JustLearnedError(
            f"{destination} already has {', '.join(taken)}, which justlearned did not make and "
            "will not touch. Choose another destination, or move those away."
        )


def write_tables(
    destination: Destination,
    frames: Mapping[str, DataFrame],
    extra_columns: Sequence[str],
    run_id: str,
    appended: Collection[str] = (),
) -> dict[str, int]:
    """Replace each table, or add to those `appended`, and return its new version."""

    def write(name: str) -> int:
        frame, extra = frames[name], extra_columns if name == STEPS.name else ()
        frame = conform(
            as_steps(frame, extra) if name == STEPS.name else frame, TABLES[name], extra
        )
        table = destination.table(frame.sparkSession, name)
        table.write(frame, COMMIT_PREFIX + run_id, append=name in appended)
        return max(table.history(limit=1))

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return dict(zip(frames, pool.map(write, frames), strict=True))


def as_steps(steps: DataFrame, extra_columns: Sequence[str]) -> DataFrame:
    """Just the columns of the `steps` table, with nulls for those that the run did not reach.

    Until here the extra columns travel in the map `kept`, so that no name can clash with a stage's.
    """
    types, nothing = dict(steps.dtypes), F.lit(None).cast("string")

    def extra(name: str) -> Column:
        if types.get("kept", "").startswith("map"):
            return F.try_element_at("kept", F.lit(name))
        return F.col(quoted(name)) if name in types else nothing

    extras = (extra(name).alias(name) for name in extra_columns)
    return with_nulls(steps, STEPS.fields).select(*STEPS.names, *extras)


def write_run(
    spark: SparkSession, destination: Destination, run: Run, previous: Results | None
) -> None:
    """Rewritten whole, so that a year of nightly runs is still one file."""
    rows = frame_of(spark, RUNS, [asdict(run)])
    if previous:
        rows = previous.table(RUNS.name).unionByName(rows)
    rows = conform(rows.coalesce(1), RUNS)
    destination.table(spark, RUNS.name).write(rows, COMMIT_PREFIX + run.run_id)


def vacuum(spark: SparkSession, destination: Destination) -> None:
    tables = (destination.table(spark, name) for name in [*TABLES, RUNS.name, LEASE.name])
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(lambda table: table.vacuum(), tables))
