"""Runs the reader over a log's sources, in parallel."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import IO, NamedTuple

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from justlearned.errors import JustLearnedError
from justlearned.logs.files.head import SAMPLE_ROWS, Head, read_head, sample_rows
from justlearned.logs.files.local import local_head
from justlearned.logs.files.sources import Source
from justlearned.logs.log import Log, open_log
from justlearned.logs.reasons import DATE_ORDERS
from justlearned.logs.spark import files, remote
from justlearned.logs.spark.batches import read_feed
from justlearned.logs.spark.failures import reading
from justlearned.logs.spark.tables import OpenTable, open_tables
from justlearned.settings.input import InputSettings

Opener = Callable[[Mapping[Source, Head], InputSettings], Log]


class Read(NamedTuple):
    log: Log
    rows: DataFrame
    """Not yet read: the columns of `transactions`, and the reader's `ACCOUNT`. They lack values of
    `source` and `grain`, which are cheaper to add after staging."""
    fields: frozenset[str]
    """The columns of `transactions` that the header supplies, empty or not."""


def read_log(
    spark: SparkSession,
    numbers: Mapping[Source, int],
    settings: InputSettings,
    opener: Opener = open_log,
) -> Read:
    """`numbers` are the sources' file numbers, which run without gaps.

    Only the start of each is read now, unless its dates leave day and month open.
    """
    if not numbers:
        raise JustLearnedError("No log was given. Name a file, a folder or a table.")
    with reading(list(numbers)):
        tables = open_tables(spark, list(numbers))
        heads = read_heads(spark, list(numbers), tables, settings)
        log = opener(heads, settings)
        feeds = list(files.feeds(spark, log))
        feeds += [tables[it.source].feed(log, it) for it in log.samples if it.source in tables]
        rows = _union(read_feed(feed, log, numbers) for feed in feeds)
        if log.has_open_dates:  # one date settles it, and a contrary one stops the run later
            shown = rows.where(rows["reason"].isin(*DATE_ORDERS)).select("reason").first()
            log = log.pinning(date_order=DATE_ORDERS[shown[0]] if shown else None)
            rows = _union(read_feed(feed, log, numbers) for feed in feeds)
    return Read(
        log, rows, frozenset(name for feed in feeds for name in log.reader(feed.sample).fields)
    )


def completed(rows: DataFrame, log: Log, numbers: Mapping[Source, int]) -> DataFrame:
    names = F.from_json(F.lit(json.dumps([source.name for source in numbers])), "array<string>")
    source = F.get(names, F.col("file_number") - min(numbers.values()))
    return rows.withColumns({"source": source, "grain": F.lit(log.layout.grain())})


def read_heads(
    spark: SparkSession,
    sources: Sequence[Source],
    tables: Mapping[Source, OpenTable],
    settings: InputSettings,
) -> dict[Source, Head]:
    local = [source for source in sources if source.is_local]
    texts = [source for source in sources if source.kind in ("text", "sheet") and source.remote]
    rows = {source.name: sample_rows(place) for place, source in enumerate(sources)}

    def look(stream: IO[bytes], source: Source) -> Head:
        return read_head(stream, source, settings, rows[source.name])

    small = [it for it in texts if it.member or (it.size or 0) <= remote.WHOLE_FILE_BYTES]
    heads = dict(zip(small, remote.on_files(spark, small, look), strict=True))
    heads |= {source: local_head(source, settings, rows[source.name]) for source in local}
    heads |= {first: table.head(settings) for first, table in tables.items()}
    for source in texts:
        if source not in heads:
            start = look(remote.first_bytes(spark, source, SAMPLE_ROWS), source)
            heads[source] = replace(start, gzip=source.path.endswith(".gz"), is_whole=False)
    return {source: heads[source] for source in sources if source in heads}


def _union(frames: Iterable[DataFrame]) -> DataFrame:
    return reduce(lambda above, below: above.union(below), frames)
