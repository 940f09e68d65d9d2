"""Feeds the reader with files. Tasks open local ones themselves, and Spark opens remote ones."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession

from justlearned.logs import cells
from justlearned.logs.choices.sample import Sample
from justlearned.logs.columns import valid_text
from justlearned.logs.files import local, text
from justlearned.logs.files.conversions import open_lines
from justlearned.logs.files.local import Part
from justlearned.logs.files.sources import Source, refusing_damage
from justlearned.logs.log import Log
from justlearned.logs.reasons import MAX_LINE
from justlearned.logs.spark import remote
from justlearned.logs.spark.batches import Batch, Batches, Feed, table_cells
from justlearned.settings.input import InputSettings

Split = Callable[[Batches, set[int]], Iterator[Batch]]

_BYTES_OF_A_STRING = 100
_PARTS_A_TASK = 8


def feeds(spark: SparkSession, log: Log) -> Iterator[Feed]:
    alike = defaultdict(list)
    for sample in log.samples:
        source, head, _ = sample
        if source.is_local:
            alike[head.names, head.separator, _local_feeds].append(sample)
        elif head.separator:
            alike[head.names, head.separator, _remote_feeds].append(sample)
    for (_, _, feeds_of), samples in alike.items():
        yield from feeds_of(spark, samples, log.settings)


def _local_feeds(
    spark: SparkSession, samples: list[Sample], settings: InputSettings
) -> Iterator[Feed]:
    parts = [part for sample in samples for part in _parts(sample, settings)]
    split = _line_cells(samples) if samples[0].head.separator else table_cells

    def read(batches: Batches, positions: set[int]) -> Iterator[Batch]:
        numbers = (number for batch in batches for number in batch["id"].to_pylist())
        return split((rows for number in numbers for rows in parts[number](positions)), positions)

    n_tasks = max(1, min(len(parts), 8), len(parts) // _PARTS_A_TASK)
    numbers = spark.range(0, len(parts), 1, n_tasks)
    yield Feed(samples[0], [sample.source for sample in samples], numbers, read)


def _parts(sample: Sample, settings: InputSettings) -> list[Part]:
    source, head, _ = sample
    if not head.separator:
        return local.table_parts(source)
    if _is_plain_text(sample) and not head.gzip and not _has_open_quote(sample):
        return local.byte_ranges(source)
    separator = head.separator * _may_span_lines(sample)
    return [lambda _: _streamed(source.open(), source, settings, separator)]


def _remote_feeds(
    spark: SparkSession, samples: list[Sample], settings: InputSettings
) -> Iterator[Feed]:
    """Those that Spark splits into lines, and those that stream through one task each."""
    first, split = samples[0], _line_cells(samples)
    in_parts = [sample.source for sample in samples if _spark_can_split(sample)]
    if in_parts and _may_span_lines(first):
        in_parts = remote.without_open_quote(spark, in_parts)
    whole = [sample.source for sample in samples if sample.source not in in_parts]
    separator = first.head.separator * _may_span_lines(first)

    def joined(batches: Batches, positions: set[int]) -> Iterator[Batch]:
        return split(map(pa.concat_batches, _in_portions(batches, lambda b: b.nbytes)), positions)

    def streamed(batches: Batches, positions: set[int]) -> Iterator[Batch]:
        for stream, source in remote.streams(batches, whole):
            yield from split(_streamed(stream, source, settings, separator), positions)

    if in_parts:
        yield Feed(first, in_parts, _lines(spark, in_parts), joined)
    if whole:
        yield Feed(first, whole, remote.contents(spark, whole), streamed)


def _is_plain_text(sample: Sample) -> bool:
    return sample.head.saved_as in ("utf-8", "ascii") and not sample.source.member


def _may_span_lines(sample: Sample) -> bool:
    """In DataShop's own exports, a quotation mark is only data."""
    return not (sample.layout.format.datashop and sample.head.separator == "\t")


def _has_open_quote(sample: Sample) -> bool:
    with sample.source.open() as stream, refusing_damage(sample.source.name):
        return _may_span_lines(sample) and text.has_open_quote(stream)


def _spark_can_split(sample: Sample) -> bool:
    """Whether Spark's own line reader sees this file as we do."""
    name = sample.source.path.rpartition("/")[2]  # it is a URI
    is_hidden_or_odd = name.startswith(("_", ".")) or ":" in name or name.endswith("_COPYING_")
    is_unpacked_rightly = sample.head.gzip == name.endswith(".gz")
    return _is_plain_text(sample) and is_unpacked_rightly and not is_hidden_or_odd


def _lines(spark: SparkSession, sources: Sequence[Source]) -> DataFrame:
    # The block's start takes 30 bits, and the row within the task the other 33.
    coarseness = max(0, max(source.size or 0 for source in sources).bit_length() - 30)
    block = f"shiftleft(shiftright(_metadata.file_block_start, {coarseness}), 33)"
    # A line past the limit is cut here, so that it cannot fill a worker's memory.
    line = f"IF(octet_length(value) > {MAX_LINE}, left(value, {MAX_LINE + 1}), value)"
    columns = [f"binary({line}) AS line", f"{block} + {remote.ROW_IN_TASK} AS position"]
    columns += ["_metadata.file_path AS origin"] * (len(sources) > 1)
    return spark.read.text(remote.exact(source.path for source in sources)).selectExpr(*columns)


def _streamed(
    stream: IO[bytes], source: Source, settings: InputSettings, separator: str
) -> Iterator[pa.RecordBatch]:
    """With a `separator`, quoted cells may span lines."""
    with stream, refusing_damage(source.name):
        _, lines = open_lines(stream, source, settings)
        records, start = text.records(lines, separator) if separator else lines, 0
        for portion in _in_portions(records, lambda record: len(record) + _BYTES_OF_A_STRING):
            yield local.placed(pa.record_batch({"line": portion}), source, start)
            start += len(portion)


def _in_portions[T](items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    portion: list[T] = []
    size = 0
    for item in items:
        portion.append(item)
        if (size := size + size_of(item)) > local.PART_BYTES:
            yield portion
            portion, size = [], 0
    yield from [portion] if portion else []


def _line_cells(samples: list[Sample]) -> Split:
    layout, separator = samples[0].layout, samples[0].head.separator
    # The header and title lines, which may recur in files that were joined.
    tops = {mark + line for it in samples for line in it.head.top for mark in ("", "\ufeff")}

    def split(batches: Batches, positions: set[int]) -> Iterator[Batch]:
        for batch in batches:
            batch = batch.set_column(0, "line", valid_text(batch["line"]))
            batch = batch.filter(pc.invert(pc.is_in(batch["line"], pa.array(tops, pa.string()))))
            if len(batch):
                yield batch, cells.of_lines(batch["line"], separator, layout, positions)

    return split
