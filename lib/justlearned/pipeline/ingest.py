"""Reads logs into staged rows, with every row accounted for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame

from justlearned.logs.accounting import RowCounts, check_rows, count_rows, mark_duplicates
from justlearned.logs.failures import reading
from justlearned.logs.reading import Log, read_log
from justlearned.logs.sources import Source, digests
from justlearned.pipeline.job import Job
from justlearned.settings.input import InputSettings
from justlearned.stages.repeats import content_digests, mark_regrown
from justlearned.stages.survey import Survey, shares_ids, survey_log, with_derived
from justlearned.tables.frames import frame_of
from justlearned.tables.logs import INPUT_FILES, REJECTED_ROWS, TRANSACTIONS

_LONG_ENOUGH_TO_TELL = 1000

Logs = Sequence[str | Path | DataFrame]


@dataclass(frozen=True)
class Ingested:
    log: Log
    counts: RowCounts
    files: list[dict[str, Any]]
    """Rows of `input_files`."""
    tables: dict[str, DataFrame]
    survey: Survey

    @property
    def offered(self) -> frozenset[str]:
        """The fields that it can supply. A short log may leave a column empty by chance."""
        is_short = self.survey.n_actions < _LONG_ENOUGH_TO_TELL
        return self.survey.present | with_derived(self.log.fields if is_short else ())

    @property
    def transactions(self) -> DataFrame:
        return self.tables[TRANSACTIONS.name]

    @property
    def row_counts(self) -> dict[str, int]:
        kinds = ("read", "used", "blank", "filtered", "duplicate", "graded", "graded_without_kc")
        counts = {kind: getattr(self.counts, kind) for kind in kinds}
        return counts | {"rejected": sum(self.counts.rejected.values())}

    def lines(self, n_given: int) -> list[str]:
        log, n_skipped = self.log, n_given - len(self.files)
        model = f", KC model {log.kc_model}" if log.kc_model else ""
        skipped = [f"Files left out, as their content was already taken: {n_skipped:,}."]
        return [
            f"Format: {log.format}{model}.",
            *(skipped if n_skipped else []),
            *self.counts.lines(),
            *log.notes,
        ]


def fingerprint(job: Job, sources: Sequence[Source]) -> dict[Source, str | None]:
    """Each source with its digest. Copies of one file count once."""
    first: dict[object, tuple[Source, str | None]] = {}
    for source, digest in zip(sources, digests(job.spark, sources), strict=True):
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
    with reading(list(sources)):
        log = read_log(job.spark, list(sources), settings, first_number)
        rows = job.keep("rows", log.rows, log.lacks)
    # Most logs repeat nothing, which is far cheaper to find out than to shuffle every column.
    repeats = log.has_identity and (stored is not None or shares_ids(rows))
    if repeats:
        rows = job.keep("rows", mark_duplicates(rows, stored), log.lacks)
    files = _file_rows(sources, first_number, rows, log)
    if stored is not None and not log.has_identity:
        rows = mark_regrown(rows, stored, files, taken, job.keep)
    counts = count_rows(rows)
    check_rows(counts, settings, allow_nothing_new=stored is not None)
    tables = {
        TRANSACTIONS.name: rows.where("status = 'used'").select(TRANSACTIONS.names),
        REJECTED_ROWS.name: rows.where("status = 'rejected'").select(REJECTED_ROWS.names),
        INPUT_FILES.name: frame_of(job.spark, INPUT_FILES, [*taken, *files]).coalesce(1),
    }
    survey = survey_log(tables[TRANSACTIONS.name], may_share_ids=repeats)
    return Ingested(log, counts, files, tables, survey)


def _file_rows(
    sources: dict[Source, str | None], first_number: int, rows: DataFrame, log: Log
) -> list[dict[str, Any]]:
    from_rows = {} if all(sources.values()) else content_digests(rows, log.is_ordered)
    return [
        {
            "source": source.name,
            "file_number": number,
            "size": source.size,
            "modified": source.modified,
            "digest": digest or from_rows.get(number),
        }
        for number, (source, digest) in enumerate(sources.items(), first_number)
    ]
