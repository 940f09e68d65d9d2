"""Feeds the reader with the lines of text files."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession

from justlearned.logs import cells
from justlearned.logs.choices.sample import Sample
from justlearned.logs.columns import valid_text
from justlearned.logs.files import text
from justlearned.logs.files.conversions import open_lines
from justlearned.logs.files.sources import Source, refusing_damage
from justlearned.logs.layout import Layout
from justlearned.logs.log import Log
from justlearned.logs.reasons import MAX_LINE
from justlearned.logs.spark import remote
from justlearned.logs.spark.batches import Batch, Batches, Feed
from justlearned.settings.input import InputSettings

T = TypeVar("T")
LinesOf = Callable[[Batches], Batches]

_BYTES_OF_A_STRING = 100
_BATCH_BYTES = 16 << 20
"""Larger batches have fewer distinct values to parse for each row."""


def feeds(spark: SparkSession, log: Log) -> Iterator[Feed]:
    alike = defaultdict(list)
    for sample in log.samples:
        if sample.head.separator:
            kind = sample.head.separator, sample.source.remote, _spark_can_split(sample)
            alike[sample.head.names, kind].append(sample)
    for samples in alike.values():
        yield from _feeds_of(spark, samples, log.settings)


def _feeds_of(
    spark: SparkSession, samples: list[Sample], settings: InputSettings
) -> Iterator[Feed]:
    """For files with one header: those that Spark splits, and those that stream through Python."""
    first, sources = samples[0], [sample.source for sample in samples]
    layout, separator = first.layout, first.head.separator
    may_span = not (layout.format.datashop and separator == "\t")
    tops = {mark + line for it in samples for line in it.head.top for mark in ("", "\ufeff")}
    split = partial(_split, layout, separator, tops)
    streamed = _spanning(spark, sources) if may_span and _spark_can_split(first) else []
    if not _spark_can_split(first):
        streamed = sources
    elif in_parts := sorted(set(sources) - set(streamed), key=lambda source: source.name):
        yield Feed(first, in_parts, _lines(spark, in_parts), partial(split, _joined))
    if streamed:
        lines = partial(_streamed, streamed, settings, separator if may_span else "")
        yield Feed(first, streamed, remote.contents(spark, streamed), partial(split, lines))


def _spark_can_split(sample: Sample) -> bool:
    """Whether Spark's own line reader sees this file as we do."""
    source, head, _ = sample
    name = source.path.rpartition("/")[2]
    is_hidden_or_odd = name.startswith(("_", ".")) or ":" in name or name.endswith("_COPYING_")
    is_plain_text = head.saved_as in ("utf-8", "ascii") and not source.member
    return is_plain_text and head.gzip == name.endswith(".gz") and not is_hidden_or_odd


def _spanning(spark: SparkSession, sources: list[Source]) -> list[Source]:
    """The files in which a quoted cell may span lines."""
    if sources[0].remote:
        return remote.with_open_quote(spark, sources)
    return list(filter(_has_open_quote, sources))


def _has_open_quote(source: Source) -> bool:
    with source.open() as stream, refusing_damage(source.name):
        return text.has_open_quote(text.unpacked(stream, None))


def _lines(spark: SparkSession, sources: Sequence[Source]) -> DataFrame:
    # The block's start takes 30 bits, and the row within the task the other 33.
    coarseness = max(0, max(source.size or 0 for source in sources).bit_length() - 30)
    block = f"shiftleft(shiftright(_metadata.file_block_start, {coarseness}), 33)"
    # A line past the limit is cut here, so that it cannot fill a worker's memory.
    line = f"IF(octet_length(value) > {MAX_LINE}, left(value, {MAX_LINE + 1}), value)"
    columns = [f"binary({line}) AS line", f"{block} + {remote.ROW_IN_TASK} AS position"]
    columns += ["_metadata.file_path AS origin"] * (len(sources) > 1)
    return spark.read.text(remote.exact(source.path for source in sources)).selectExpr(*columns)


def _joined(batches: Batches) -> Iterator[pa.RecordBatch]:
    return map(pa.concat_batches, _in_portions(batches, lambda batch: batch.nbytes))


def _streamed(
    sources: list[Source], settings: InputSettings, separator: str, batches: Batches
) -> Iterator[pa.RecordBatch]:
    """Each file goes through one task. With a `separator`, quoted cells may span lines."""
    for stream, source in remote.streams(batches, sources):
        with stream, refusing_damage(source.name):
            _, lines = open_lines(stream, source, settings)
            records, start = text.records(lines, separator) if separator else lines, 0
            for portion in _in_portions(records, lambda record: len(record) + _BYTES_OF_A_STRING):
                positions, start = np.arange(start, start + len(portion)), start + len(portion)
                origin = pa.repeat(source.name, len(portion))
                yield pa.record_batch({"line": portion, "position": positions, "origin": origin})


def _in_portions(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    portion: list[T] = []
    size = 0
    for item in items:
        portion.append(item)
        if (size := size + size_of(item)) > _BATCH_BYTES:
            yield portion
            portion, size = [], 0
    yield from [portion] if portion else []


def _split(
    layout: Layout,
    separator: str,
    tops: set[str],
    lines_of: LinesOf,
    batches: Batches,
    positions: set[int],
) -> Iterator[Batch]:
    """`tops` are the header and title lines, which may recur in files that were joined."""
    for batch in lines_of(batches):
        batch = batch.set_column(0, "line", valid_text(batch["line"]))
        batch = batch.filter(pc.invert(pc.is_in(batch["line"], pa.array(tops, pa.string()))))
        if len(batch):
            yield batch, cells.of_lines(batch["line"], separator, layout, positions)
