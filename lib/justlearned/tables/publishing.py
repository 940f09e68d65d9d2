"""Writes a run's tables, and then the row of `runs` that makes them the current result."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

from pyspark.sql import DataFrame, SparkSession

from justlearned.errors import JustLearnedError
from justlearned.tables.catalog import TABLES
from justlearned.tables.destination import Destination, NotDeltaError
from justlearned.tables.frames import conform, frame_of
from justlearned.tables.lease import LEASE
from justlearned.tables.results import Results, history, is_ours
from justlearned.tables.runs import COMMIT_PREFIX, RUNS, Run
from justlearned.tables.steps import STEPS

_AT_ONCE = 4  # a small commit is mostly waiting


def refuse_foreign_tables(spark: SparkSession, destination: Destination) -> None:
    """Stop if something that we did not make has the name of one of our tables."""

    def owner(name: str) -> str:
        try:
            table = destination.find(spark, name)
        except NotDeltaError:
            return "unknown"
        return "nobody" if table is None else "us" if is_ours(table) else "other"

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
    kept: Sequence[str],
    run_id: str,
    appended: Collection[str] = (),
) -> dict[str, int]:
    """Replace each table, or add to those `appended`, and return its new version."""

    def write(name: str) -> int:
        frame = conform(frames[name], TABLES[name], kept if name == STEPS.name else ())
        save = destination.append if name in appended else destination.write
        save(frame, name, userMetadata=COMMIT_PREFIX + run_id)
        return max(history(frame.sparkSession, destination, name, limit=1))

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return dict(zip(frames, pool.map(write, frames), strict=True))


def write_run(
    spark: SparkSession, destination: Destination, run: Run, previous: Results | None
) -> None:
    """Rewritten whole, so that a year of nightly runs is still one file."""
    rows = frame_of(spark, RUNS, [asdict(run)])
    if previous:
        rows = previous.table(RUNS.name).unionByName(rows)
    rows = conform(rows.coalesce(1), RUNS)
    destination.write(rows, RUNS.name, userMetadata=COMMIT_PREFIX + run.run_id)


def vacuum(spark: SparkSession, destination: Destination) -> None:
    """Delete the files that Delta's retention, 7 days unless the owner changed it, has let go."""

    def clean(name: str) -> None:
        spark.sql(f"VACUUM {destination.identifier(name)}")

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(clean, [*TABLES, RUNS.name, LEASE.name]))
