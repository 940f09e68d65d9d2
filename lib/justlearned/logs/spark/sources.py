"""Finds whatever the user named, and fingerprints it."""

import glob
import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from justlearned.engines.choice import engine_of
from justlearned.logs.accounting import RowCounts
from justlearned.logs.files.sources import URI, Source, local_sources, nothing_at, once_each
from justlearned.logs.log import Log
from justlearned.logs.spark import remote
from justlearned.tables.declaration import Rows
from justlearned.tables.logs import TRANSACTIONS

Logs = Sequence[str | Path | DataFrame]
_SINCE_FORMAT_1 = ("sequence_rest", "is_study")
"""Digests leave these out, so that a table that format 1 took is known again."""
_FILE_ENDINGS = (".csv", ".tsv", ".txt", ".gz", ".zip", ".xlsx", ".jsonl", ".parquet")


def list_sources(spark: SparkSession, logs: Logs, may_be_empty: bool = False) -> list[Source]:
    """Every file and table that `logs` name, once each, with those that are passed over."""
    found: list[Source] = []
    for place, log in enumerate(logs, start=1):
        if isinstance(log, str | os.PathLike):
            is_here = os.path.exists(log) or glob.glob(str(log))  # noqa: PTH110, PTH207
            path = str(log if is_here else engine_of(spark).elsewhere(str(log)) or log)
            local = local_sources(path, may_be_empty)
            found += _through_spark(spark, path, may_be_empty) if local is None else local
        else:
            number = str(place).zfill(len(str(len(logs))))
            found.append(Source(f"DataFrame {number}", "frame", frame=log))
    for source in found:
        if source.remote:
            engine_of(spark).require_spark(source.name)
    return once_each(found)


def _through_spark(spark: SparkSession, log: str, may_be_empty: bool) -> list[Source]:
    found: list[Source] | None = None
    if URI.match(log):
        engine_of(spark).require_spark("A log given as a URI")
        found = remote.list_uri(spark, log)
    elif not log.lower().endswith(_FILE_ENDINGS):
        with suppress(PySparkException):
            found = [Source(log, "table", log)] * spark.catalog.tableExists(log)
        if not found:  # the embedded engine has only its own temporary views
            engine_of(spark).require_spark(f"No log was found at {log}, and a table of that name")
    is_quiet = may_be_empty and URI.match(log)
    if found is None or (all(source.passed_over for source in found) and not is_quiet):
        raise nothing_at(log, found or [])
    return found


def digests(spark: SparkSession, sources: Sequence[Source]) -> list[str | None]:
    """A fingerprint of each file's content. Tables and DataFrames have none."""
    stored = {source.path: source for source in sources if source.size is not None}
    found = remote.digests(spark, [source for source in stored.values() if source.remote])
    for path, source in stored.items():
        if not source.remote:
            with source.open() as stream:
                found[path] = hashlib.file_digest(stream, "sha256").hexdigest()
    return [
        "/".join(filter(None, (found[it.path], it.member))) if it.path in found else None
        for it in sources
    ]


def file_rows(
    sources: dict[Source, str | None],
    numbers: dict[Source, int],
    rows: DataFrame,
    log: Log,
    counts: RowCounts,
) -> tuple[Rows, set[int]]:
    """Their rows of `input_files`, and the numbers of those that hold only erased students.

    Those are not recorded, since a file may be named after its student.
    """
    from_rows = {} if all(sources.values()) else _content_digests(rows, log.layout.is_ordered)
    unended = {numbers[it.source] for it in log.samples if it.head.ends_mid_line}
    last_rows, only_of_erased = {}, set()
    if unended or counts.by_status["erased"]:
        kinds = ("status = 'erased'", "status NOT IN ('erased', 'blank')")
        totals = map(F.expr, ("max(position)", *(f"count_if({kind})" for kind in kinds)))
        for number, last, n_erased, n_other in rows.groupBy("file_number").agg(*totals).collect():
            last_rows[number] = last if number in unended else None
            only_of_erased |= {number} if n_erased and not n_other else set()
    return [
        {
            "source": source.name,
            "file_number": numbers[source],
            "size": source.size,
            "modified": source.modified,
            "digest": digest or from_rows.get(numbers[source]),
            "cut_position": last_rows.get(numbers[source]),
        }
        for source, digest in sources.items()
    ], only_of_erased


def _content_digests(rows: DataFrame, is_ordered: bool) -> dict[int, str]:
    """By file number, a fingerprint for sources that are tables and so have no bytes to hash.

    The order of a student's rows counts only where no column gives it.
    """
    values = [
        f"map_entries({field.name})" if field.type.startswith("map") else field.name
        for field in TRANSACTIONS.fields
        if field.name not in ("source", "file_number", "position", *_SINCE_FORMAT_1)
    ]
    if not is_ordered:
        values.append("row_number() OVER (PARTITION BY file_number, student_id ORDER BY position)")
    hashed = rows.selectExpr("file_number", f"xxhash64({', 0, '.join(values)}) AS hash")
    total = F.expr("concat('rows:', count(*), ':', sum(CAST(hash AS decimal(38))))")
    return {row[0]: row[1] for row in hashed.groupBy("file_number").agg(total).collect()}
