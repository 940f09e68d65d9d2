"""Writes a run's tables, and then the row of `runs` that makes them the current result."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from justlearned.engines.engine import NotDeltaError
from justlearned.errors import JustLearnedError
from justlearned.tables.catalog import TABLES
from justlearned.tables.destination import Destination, Schema
from justlearned.tables.erased import ERASED_STUDENTS
from justlearned.tables.frames import EXTRA_MEANING, conform, frame_of, quoted, with_nulls
from justlearned.tables.lease import LEASE
from justlearned.tables.results import Results, is_ours
from justlearned.tables.runs import COMMIT_PREFIX, RUNS, Run
from justlearned.tables.steps import STEPS

_AT_ONCE = 4  # a small commit is mostly waiting


def refuse_foreign_tables(spark: SparkSession, destination: Destination) -> dict[str, StructType]:
    """Stop if something that we did not make has the name of one of our tables.

    Returns the schemas of those that exist.
    """
    not_delta = []

    def schema_of(name: str) -> StructType | None:
        try:
            return destination.table(spark, name).schema()
        except NotDeltaError:
            not_delta.append(name)
            return None

    names = [LEASE.name, RUNS.name, ERASED_STUDENTS.name, *TABLES]
    schemas = {name: it for name, it in zip(names, at_once(schema_of, names), strict=True) if it}
    ours = {name for name, schema in schemas.items() if is_ours(schema)}
    # Under our lease, files without a Delta log are what a killed first write left behind.
    foreign = schemas.keys() - ours | set(() if LEASE.name in ours else not_delta)
    if taken := [name for name in names[1:] if name in foreign]:
        raise JustLearnedError(
            f"{destination} already has {', '.join(taken)}, which justlearned did not make and "
            "will not touch. Choose another destination, or move those away."
        )
    return schemas


def refuse_foreign_columns(schemas: Mapping[str, StructType], previous: Results | None) -> None:
    """Stop if someone has added a column, which the next write of its table would drop."""
    extra_columns = previous.run.kept if previous else []
    declared = {name: it.names for name, it in (TABLES | {RUNS.name: RUNS}).items()}
    declared[STEPS.name] = [*STEPS.names, *extra_columns]
    added = [
        f"{name}.{field.name}"
        for name in declared.keys() & schemas.keys()
        for field in schemas[name]
        if field.name not in declared[name] and field.metadata.get("comment") != EXTRA_MEANING
    ]
    if added:
        raise JustLearnedError(
            f"justlearned did not make the column {', '.join(sorted(added))}, and would drop it. "
            "Copy it, with the table's key, to a table of your own. Then RESTORE the table to its "
            "version before the column, or let `run --replace` drop it."
        )


def at_once[T](work: Callable[[str], T], names: Iterable[str]) -> list[T]:
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return list(pool.map(work, names))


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

    return dict(zip(frames, at_once(write, frames), strict=True))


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
    spark: SparkSession, destination: Destination, run: Run, earlier: DataFrame | None
) -> None:
    """Rewritten whole, so that a year of nightly runs is still one file."""
    rows = frame_of(spark, RUNS, [asdict(run)])
    if earlier is not None:
        rows = earlier.select(RUNS.names).unionByName(rows)
    rows = conform(rows.coalesce(1), RUNS)
    destination.table(spark, RUNS.name).write(rows, COMMIT_PREFIX + run.run_id)


def vacuum(spark: SparkSession, destination: Destination) -> None:
    at_once(lambda name: destination.table(spark, name).vacuum(), [*TABLES, RUNS.name, LEASE.name])


def delete_history(spark: SparkSession, destination: Destination) -> list[str]:
    """Leaves only each table's latest version. Returns lines on what the storage keeps."""
    # One at a time, since each may change a setting of the session for a moment.
    gone = [destination.table(spark, name).delete_history() for name in (*TABLES, RUNS.name)]
    files_are_gone, log_is_gone = map(all, zip(*gone, strict=True))
    lines = []
    if not files_are_gone:
        lines.append(
            "Old files still hold their rows, until a VACUUM after the tables' "
            "delta.deletedFileRetentionDuration, 7 days by default. Every seventh run makes one."
        )
    if not log_is_gone:
        lines.append(
            "Delta's log may name their ids until its entries expire, after the tables' "
            "delta.logRetentionDuration, 30 days by default. The storage may keep deleted files."
        )
    if isinstance(destination, Schema):
        lines.append("A catalog may keep dropped staging tables, as Unity Catalog does for 7 days.")
    return lines
