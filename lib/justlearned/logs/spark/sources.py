"""Finds whatever the user named, and fingerprints it."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from justlearned.engines.choice import engine_of
from justlearned.logs.files.sources import URI, Source, local_sources, nothing_at, once_each
from justlearned.logs.spark import remote

Logs = Sequence[str | Path | DataFrame]
_FILE_ENDINGS = (".csv", ".tsv", ".txt", ".gz", ".zip", ".xlsx", ".jsonl", ".parquet")


def list_sources(spark: SparkSession, logs: Logs, may_be_empty: bool = False) -> list[Source]:
    """Every file and table that `logs` name, once each, with those that are passed over."""
    found: list[Source] = []
    for place, log in enumerate(logs, start=1):
        if isinstance(log, str | os.PathLike):
            local = local_sources(log, may_be_empty)
            found += _through_spark(spark, str(log)) if local is None else local
        else:
            number = str(place).zfill(len(str(len(logs))))
            found.append(Source(f"DataFrame {number}", "frame", frame=log))
    for source in found:
        if source.remote:
            engine_of(spark).require_spark(source.name)
    return once_each(found)


def _through_spark(spark: SparkSession, log: str) -> list[Source]:
    found = []
    if URI.match(log):
        engine_of(spark).require_spark("A log given as a URI")
        found = remote.list_uri(spark, log)
    elif not log.lower().endswith(_FILE_ENDINGS):
        with suppress(PySparkException):
            found = [Source(log, "table", log)] * spark.catalog.tableExists(log)
        if not found:  # the embedded engine has only its own temporary views
            engine_of(spark).require_spark(f"No log was found at {log}, and a table of that name")
    if all(source.passed_over for source in found):
        raise nothing_at(log, found)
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
