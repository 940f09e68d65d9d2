"""What every writing command needs: the lease, staging, timed stages, and publishing."""

import logging
import time
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import count
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from justlearned.engines.choice import engine_of
from justlearned.engines.engine import Engine
from justlearned.tables import publishing
from justlearned.tables.catalog import TABLES
from justlearned.tables.destination import Destination
from justlearned.tables.erased import Erased, read_erased
from justlearned.tables.frames import frame_of
from justlearned.tables.lease import Lease
from justlearned.tables.results import Results
from justlearned.tables.runs import FORMAT_VERSION, RUNS, Run
from justlearned.tables.steps import STEPS

logger = logging.getLogger("justlearned")
RUNS_BETWEEN_TIDYING = 7


@dataclass
class Job:
    spark: SparkSession
    destination: Destination
    run_id: str
    lease: Lease
    previous: Results | None
    """The last complete run."""
    started: datetime
    extra_columns: list[str]
    """The columns of `input.keep` and the conditions, which `steps` has after its own."""
    erased: Erased
    _seconds: dict[str, float] = field(default_factory=dict)
    _staged: Iterator[int] = field(default_factory=count)
    _written: dict[str, int] = field(default_factory=dict)
    """The versions of the tables that were written ahead of the others."""

    @property
    def engine(self) -> Engine:
        return engine_of(self.spark)

    def materialize(self, name: str, frame: DataFrame) -> DataFrame:
        """Compute the frame once, in place of a cache, which serverless Spark lacks."""
        return self.destination.stage(frame, self.run_id, f"{next(self._staged)}_{name}")

    def write_steps(self, steps: DataFrame) -> DataFrame:
        """The largest table goes straight to Delta, and later stages read it there.

        Readers that go by `runs` keep to the last complete run's version until this one ends.
        """
        self._written = self._write({STEPS.name: steps})
        return self.destination.table(self.spark, STEPS.name).read(self._written[STEPS.name])

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        logger.info("%s ...", name, extra={"unfinished": True})
        began = time.perf_counter()
        with self.engine.naming_jobs(name):
            yield
        took = time.perf_counter() - began
        self._seconds[name] = self._seconds.get(name, 0) + took
        logger.info("%s took %.1f s", name, took)

    def replace_all(
        self, frames: Mapping[str, DataFrame], unchanged: Collection[str] = (), **facts: Any
    ) -> Results:
        """Publish these tables, but for the `unchanged`. Empty the others so that none is stale."""
        rewritten, versions = self._carried_over(unchanged)
        changed = {name: frame for name, frame in frames.items() if name not in unchanged}
        empty = {n: frame_of(self.spark, table) for n, table in TABLES.items() if n not in frames}
        return self._publish(changed | rewritten | empty, versions, facts)

    def amend(
        self,
        frames: Mapping[str, DataFrame],
        additions: Mapping[str, DataFrame] | None = None,
        **facts: Any,
    ) -> Results:
        """Replace some tables, add rows to some, and carry other tables and facts over."""
        previous, added = self.previous, additions or {}
        assert previous is not None
        rewritten, versions = self._carried_over([name for name in TABLES if name not in frames])
        appended = {name for name in added if name not in rewritten and not self._tidies_up}
        for name, rows in added.items():
            rewritten[name] = rows if name in appended else previous.table(name).unionByName(rows)
        return self._publish(
            {**frames, **rewritten}, versions, vars(previous.run) | facts, appended
        )

    def rewrite(self, frames: Mapping[str, DataFrame], runs: DataFrame, **facts: Any) -> Results:
        """Replace every table, and the earlier rows of `runs`, so that the history can be deleted.

        The commit that removes a file repeats its statistics, so each table gets one more.
        """
        assert self.previous is not None
        with self.stage("publish"):
            self._written = self._write(frames)
            publishing.at_once(lambda it: self.destination.table(self.spark, it).touch(), frames)
            self._written = {name: version + 1 for name, version in self._written.items()}
        return self._publish({}, {}, vars(self.previous.run) | facts, earlier_runs=runs)

    def _carried_over(self, names: Collection[str]) -> tuple[dict[str, DataFrame], dict[str, int]]:
        """The tables that must be written again, and the versions of those that can stay.

        One is written again if a killed run wrote over it, or if its format did not have it yet.
        """
        if (previous := self.previous) is None:
            return {}, {}
        intact = [
            name for name in names if previous.has(name) and not previous.is_overwritten(name)
        ]
        rewritten = {name: previous.table(name) for name in names if name not in intact}
        return rewritten, {name: previous.version(name) for name in intact}

    @property
    def _number(self) -> int:
        return self.previous.run.run_number + 1 if self.previous else 1

    @property
    def _tidies_up(self) -> bool:
        """Whether this run compacts the tables that it adds to, and vacuums them all."""
        return self._number % RUNS_BETWEEN_TIDYING == 0

    def _publish(
        self,
        frames: Mapping[str, DataFrame],
        versions: dict[str, int],
        facts: dict[str, Any],
        appended: Collection[str] = (),
        earlier_runs: DataFrame | None = None,
    ) -> Results:
        with self.stage("publish"):
            rest = {name: frame for name, frame in frames.items() if name not in self._written}
            versions |= self._written | self._write(rest, appended)
        facts["summary"] = [*facts["summary"], f"Engine: {self.engine.title}."]
        run = Run(**facts | self._own_facts(versions))
        self.lease.check()
        if earlier_runs is None and self.previous:
            earlier_runs = self.previous.table(RUNS.name)
        publishing.write_run(self.spark, self.destination, run, earlier_runs)
        if self._tidies_up:
            with self.stage("vacuum"):
                publishing.vacuum(self.spark, self.destination)
        return Results(self.spark, self.destination, run)

    def _write(
        self, frames: Mapping[str, DataFrame], appended: Collection[str] = ()
    ) -> dict[str, int]:
        self.lease.check()
        return publishing.write_tables(
            self.destination, frames, self.extra_columns, self.run_id, appended
        )

    def _own_facts(self, versions: dict[str, int]) -> dict[str, Any]:
        return {
            "run_number": self._number,
            "run_id": self.run_id,
            "started": self.started,
            "finished": datetime.now(UTC),
            "package_version": version("justlearned"),
            "format_version": FORMAT_VERSION,
            "stage_seconds": dict(self._seconds),
            "kept": self.extra_columns,
            "table_versions": versions,
        }


@contextmanager
def open_job(
    spark: SparkSession, destination: Destination, extra_columns: list[str], replace: bool = False
) -> Iterator[Job]:
    started, run_id = datetime.now(UTC), uuid.uuid4().hex[:16]
    destination.prepare(spark)
    schemas = publishing.refuse_foreign_tables(spark, destination)
    with Lease(spark, destination, run_id).held() as lease:
        try:
            previous = Results.find(spark, destination)
            if not replace:
                publishing.refuse_foreign_columns(schemas, previous)
            if previous:
                publishing.at_once(previous.renew, previous.run.table_versions)
            erased = read_erased(spark, destination)
            yield Job(spark, destination, run_id, lease, previous, started, extra_columns, erased)
        finally:
            with suppress(Exception):  # whoever holds the lease next clears it
                lease.check()
                destination.clear_staging(spark)


@contextmanager
def continue_job(spark: SparkSession, destination: Destination) -> Iterator[tuple[Job, Results]]:
    """For a command that builds on the last complete run."""
    last = Results.open(spark, destination)  # refuses an empty one before anything is made there
    with open_job(spark, destination, last.run.kept) as job:
        assert job.previous is not None
        job.extra_columns = job.previous.run.kept  # another run may have ended meanwhile
        yield job, job.previous
