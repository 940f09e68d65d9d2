"""Reads logs into staged rows, with every row accounted for."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from justlearned.features.evidence import with_derived
from justlearned.logs import accounting
from justlearned.logs.accounting import LEFT_OUT, RowCounts
from justlearned.logs.files.head import Head
from justlearned.logs.files.sources import Source, once_each, passed_over_note
from justlearned.logs.layout import FILE_NAME
from justlearned.logs.log import Log, open_log
from justlearned.logs.spark import checks
from justlearned.logs.spark.failures import reading
from justlearned.logs.spark.merging import Merged, Staging, each_row_once
from justlearned.logs.spark.reading import Opener, completed, read_log
from justlearned.logs.spark.sources import digests, file_rows
from justlearned.logs.spark.stored import StoredLog
from justlearned.settings.input import InputSettings
from justlearned.stages.steps.profile import LogProfile
from justlearned.tables.declaration import Rows
from justlearned.tables.frames import frame_of, with_nulls
from justlearned.tables.logs import INPUT_FILES, REJECTED_ROWS, TRANSACTIONS

_LONG_ENOUGH_TO_TELL = 1000


@dataclass(frozen=True)
class Ingested:
    log: Log
    fields: frozenset[str]
    """The columns of `transactions` that the header supplies, empty or not."""
    counts: RowCounts
    files: Rows
    """The new rows of `input_files`."""
    merged: Merged
    tables: dict[str, DataFrame]
    """`transactions` has only the rows to add. The others are whole, or left out if empty."""
    profile: LogProfile

    @property
    def possible_fields(self) -> frozenset[str]:
        """Those that it could supply. A short log may leave a column empty by chance."""
        is_short = self.profile.n_actions < _LONG_ENOUGH_TO_TELL
        return with_derived(self.profile.filled | self.fields if is_short else self.profile.filled)

    @property
    def transactions(self) -> DataFrame:
        return self.tables[TRANSACTIONS.name]

    @property
    def row_counts(self) -> dict[str, int]:
        by_status, graded = self.counts.by_status, self.counts.graded
        return {status: by_status[status] for status in ("used", *LEFT_OUT)} | {
            "read": by_status.total(),
            "graded": graded["all"],
            "graded_without_kc": graded["no_kc"],
        }

    def lines(self, given: Sequence[Source]) -> list[str]:
        settings, given = self.log.settings, once_each(given, self.log.settings.kc_map)
        titles = dict.fromkeys(sample.layout.format.title for sample in self.log.samples)
        model = f", KC model {settings.kc_model}" if settings.kc_model else ""
        n_read = len(self.log.samples) + len(self.log.passed_over)
        n_skipped = sum(not source.passed_over for source in given) - max(n_read, len(self.files))
        n_cut = len(self.merged.superseded.cut_lines)
        return [
            f"Format: {', '.join(titles)}{model}.",
            *[f"Files left out, as their content was already taken: {n_skipped:,}."]
            * bool(n_skipped),
            *passed_over_note([*given, *self.log.passed_over]),
            *self.counts.lines(),
            *[f"Rows removed, as they came from lines cut short: {n_cut:,}."] * bool(n_cut),
            *self.log.notes(),
        ]


def fingerprint(
    spark: SparkSession, sources: Sequence[Source], settings: InputSettings
) -> dict[Source, str | None]:
    """Each source that is to be read, with its digest. Copies of one file count once."""
    wanted = [source for source in once_each(sources, settings.kc_map) if not source.passed_over]
    first: dict[object, tuple[Source, str | None]] = {}
    for source, digest in zip(wanted, digests(spark, wanted), strict=True):
        if digest and FILE_NAME in settings.columns.values():  # two students may answer alike
            digest += f"/{source.stem}"
        first.setdefault(digest or source, (source, digest))
    return dict(first.values())


class Reading(Protocol):
    """What `ingest` needs of a job."""

    @property
    def spark(self) -> SparkSession: ...

    @property
    def erased(self) -> Container[str] | None: ...

    @property
    def materialize(self) -> Callable[[str, DataFrame], DataFrame]: ...


def ingest(
    job: Reading,
    sources: dict[Source, str | None],
    settings: InputSettings,
    stored: StoredLog | None = None,
    is_retry: bool = False,
    opener: Opener | None = None,
    needs_kcs: bool = True,
) -> Ingested:
    """With `is_retry`, the rows that `stored` has rejected are looked for among these."""
    numbers = {it: number for number, it in enumerate(sources, stored.next_number if stored else 0)}
    # Rows that were stored in file order would not be known again with a clock.
    is_timed = stored is None or stored.transactions.select("time").head(1) != [(None,)]

    def open_for_job(heads: Mapping[Source, Head], settings: InputSettings) -> Log:
        log = opener(heads, settings) if opener else open_log(heads, settings, is_timed)
        return replace(log, erased=job.erased, is_retry=is_retry)

    with reading(list(sources)):
        log, rows, fields = read_log(job.spark, numbers, settings, open_for_job)
        absent = [it for it in TRANSACTIONS.fields if it.name not in {*fields, *TRANSACTIONS.key}]

        def materialize(name: str, rows: DataFrame) -> DataFrame:
            staged = job.materialize(name, rows.drop(*(field.name for field in absent)))
            return completed(with_nulls(staged, absent), log, numbers)

        rows = materialize("rows", rows)
    counts = checks.count_rows(rows, as_read=not settings.where)
    accounting.check_rows(counts, log.settings)
    log.check_kcs(counts.kcs)
    if stored is None and (needs_kcs or not counts.graded["all"]):  # an update may bring no steps
        accounting.require_steps(counts, log.settings)

    files, only_of_erased = file_rows(sources, numbers, rows, log, counts)
    merged = each_row_once(rows, files, log, counts, stored, Staging(job.materialize, materialize))
    if merged.rows is not rows:
        counts = checks.count_rows(merged.rows, as_read=False)
    if log.has_open_repeats:
        log = log.pinning(repeats=checks.judge_repeats(merged.rows, log))

    new_files = [
        it for it in files if it["file_number"] not in {*merged.repeated_files, *only_of_erased}
    ]
    all_files = [
        file | {"cut_position": None} if file["file_number"] in merged.superseded.files else file
        for file in [*(stored.files if stored else []), *new_files]
    ]
    taken = merged.taken.withColumn("grain", F.lit(log.grain))
    tables = {
        TRANSACTIONS.name: taken.select(TRANSACTIONS.names),
        INPUT_FILES.name: frame_of(job.spark, INPUT_FILES, all_files).coalesce(1),
    }
    if merged.rejected is not None:
        tables[REJECTED_ROWS.name] = merged.rejected.select(REJECTED_ROWS.names)
    filled = {*counts.filled, *fields & {"action_id"}}  # a recount leaves the ids out
    profile = LogProfile.of(
        log.grain, counts.graded["all"], filled, counts.recorded, bool(counts.studies)
    )
    return Ingested(log, fields, counts, new_files, merged, tables, profile)
