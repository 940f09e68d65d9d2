"""Reads logs into staged rows, with every row accounted for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame

from justlearned.errors import JustLearnedError
from justlearned.logs.accounting import RowCounts, check_rows, count_rows, mark_duplicates
from justlearned.logs.failures import reading
from justlearned.logs.reading import Log, read_log
from justlearned.logs.sources import Source, digests
from justlearned.pipeline.job import Job
from justlearned.settings.input import InputSettings
from justlearned.stages.repeats import content_digests, mark_regrown
from justlearned.tables.frames import frame_of
from justlearned.tables.logs import INPUT_FILES, REJECTED_ROWS, TRANSACTIONS
from justlearned.tables.steps import STEPS

Logs = Sequence[str | Path | DataFrame]


@dataclass(frozen=True)
class Ingested:
    log: Log
    counts: RowCounts
    files: list[dict[str, Any]]
    """Rows of `input_files`."""
    tables: dict[str, DataFrame]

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
        _refuse_clashing_names(log.kept)
        rows = job.keep("rows", mark_duplicates(log.rows, stored) if log.has_identity else log.rows)
    files = _file_rows(sources, first_number, rows)
    if stored is not None and not log.has_identity:
        rows = mark_regrown(rows, stored, files, taken, job.keep)
    counts = count_rows(rows)
    check_rows(counts, settings, allow_nothing_new=stored is not None)
    tables = {
        TRANSACTIONS.name: rows.where("status = 'used'").select(TRANSACTIONS.names),
        REJECTED_ROWS.name: rows.where("status = 'rejected'").select(REJECTED_ROWS.names),
        INPUT_FILES.name: frame_of(job.spark, INPUT_FILES, [*taken, *files]).coalesce(1),
    }
    return Ingested(log, counts, files, tables)


def _file_rows(
    sources: dict[Source, str | None], first_number: int, rows: DataFrame
) -> list[dict[str, Any]]:
    from_rows = {} if all(sources.values()) else content_digests(rows)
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


def _refuse_clashing_names(kept: Sequence[str]) -> None:
    if clashes := [name for name in kept if name.lower() in STEPS.names]:
        raise JustLearnedError(
            f"input.keep would give `steps` a second column named {', '.join(clashes)}. "
            "Leave it out, or rename it in the log."
        )
