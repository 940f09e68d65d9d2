"""Reads logs into staged rows, with every row accounted for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from justlearned.features.evidence import with_derived
from justlearned.logs import accounting
from justlearned.logs.accounting import RowCounts
from justlearned.logs.files.sources import Source, once_each, passed_over_note
from justlearned.logs.layout import FILE_NAME
from justlearned.logs.log import Log
from justlearned.logs.spark import checks
from justlearned.logs.spark.failures import reading
from justlearned.logs.spark.reading import completed, read_log
from justlearned.logs.spark.regrown import content_digests, mark_regrown
from justlearned.logs.spark.sources import digests
from justlearned.pipeline.job import Job
from justlearned.settings.input import InputSettings
from justlearned.stages.steps.profile import LogProfile
from justlearned.tables.frames import frame_of, with_nulls
from justlearned.tables.logs import INPUT_FILES, REJECTED_ROWS, TRANSACTIONS

_LONG_ENOUGH_TO_TELL = 1000


@dataclass(frozen=True)
class Ingested:
    log: Log
    fields: frozenset[str]
    """The columns of `transactions` that the header supplies, empty or not."""
    counts: RowCounts
    files: list[dict[str, Any]]
    """Rows of `input_files`."""
    tables: dict[str, DataFrame]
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
        counts = {
            it: by_status[it] for it in ("used", "blank", "filtered", "duplicate", "rejected")
        }
        return counts | {
            "read": by_status.total(),
            "graded": graded["all"],
            "graded_without_kc": graded["no_kc"],
        }

    def lines(self, given: Sequence[Source]) -> list[str]:
        settings, given = self.log.settings, once_each(given, self.log.settings.kc_map)
        titles = dict.fromkeys(sample.layout.format.title for sample in self.log.samples)
        model = f", KC model {settings.kc_model}" if settings.kc_model else ""
        n_skipped = sum(not source.passed_over for source in given) - len(self.files)
        return [
            f"Format: {', '.join(titles)}{model}.",
            *[f"Files left out, as their content was already taken: {n_skipped:,}."]
            * bool(n_skipped),
            *passed_over_note([*given, *self.log.passed_over]),
            *self.counts.lines(),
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


def ingest(
    job: Job,
    sources: dict[Source, str | None],
    settings: InputSettings,
    stored: DataFrame | None = None,
    taken: Sequence[dict[str, Any]] = (),
) -> Ingested:
    """`stored` and `taken` are the transactions and the files that these are added to."""
    first_number = 1 + max((file["file_number"] for file in taken), default=-1)
    numbers = {source: number for number, source in enumerate(sources, first_number)}
    # Rows that were stored in file order would not be known again with a clock.
    is_timed = stored is None or stored.select("time").head(1) != [(None,)]
    with reading(list(sources)):
        log, rows, fields = read_log(job.spark, numbers, settings, may_adopt_clock=is_timed)
        absent = [it for it in TRANSACTIONS.fields if it.name not in {*fields, *TRANSACTIONS.key}]

        def materialize(name: str, rows: DataFrame) -> DataFrame:
            staged = job.materialize(name, rows.drop(*(field.name for field in absent)))
            return completed(with_nulls(staged, absent), log, numbers)

        rows = materialize("rows", rows)
    counts, has_identity = checks.count_rows(rows, as_read=True), "action_id" in fields
    n_rows = counts.by_status.total()
    # Most logs repeat nothing, which is far cheaper to find out than to shuffle every column.
    has_repeats = has_identity and (stored is not None or checks.shares_ids(rows, n_rows))
    if has_repeats:
        rows = materialize("marked", checks.mark_duplicates(rows, stored))
    files = _file_rows(sources, numbers, rows, log)
    if stored is not None and not has_identity:
        rows = mark_regrown(rows, stored, files, taken, job.materialize)
    if has_repeats or stored is not None or settings.where:
        counts = checks.count_rows(rows, as_read=False)
    accounting.check_rows(counts, log.settings)
    log.check_kcs(counts.kcs)
    if stored is None and not counts.by_status["duplicate"]:  # an update may bring nothing to grade
        accounting.require_steps(counts, log.settings)
    if has_repeats and not log.settings.duplicates:
        checks.check_duplicates(rows, stored, log, counts.by_status["duplicate"])
    if log.has_open_repeats:
        log = log.pinning(repeats=checks.judge_repeats(rows, log))
    rows = rows.withColumn("grain", F.lit(log.grain))
    tables = {
        TRANSACTIONS.name: rows.where("status = 'used'").select(TRANSACTIONS.names),
        REJECTED_ROWS.name: rows.where("status = 'rejected'").select(REJECTED_ROWS.names),
        INPUT_FILES.name: frame_of(job.spark, INPUT_FILES, [*taken, *files]).coalesce(1),
    }
    filled = {*counts.filled, *fields & {"action_id"}}  # a recount leaves the ids out
    profile = LogProfile.of(log.grain, counts.graded["all"], filled, counts.recorded)
    return Ingested(log, fields, counts, files, tables, profile)


def _file_rows(
    sources: dict[Source, str | None], numbers: dict[Source, int], rows: DataFrame, log: Log
) -> list[dict[str, Any]]:
    from_rows = {} if all(sources.values()) else content_digests(rows, log.layout.is_ordered)
    return [
        {
            "source": source.name,
            "file_number": numbers[source],
            "size": source.size,
            "modified": source.modified,
            "digest": digest or from_rows.get(numbers[source]),
        }
        for source, digest in sources.items()
    ]
