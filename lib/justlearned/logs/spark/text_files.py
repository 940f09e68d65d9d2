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
from justlearned.logs.log import Log
from justlearned.logs.spark import remote
from justlearned.logs.spark.batches import Batch, Batches, Feed
from justlearned.settings.input import InputSettings

T = TypeVar("T")
_BATCH_BYTES = 16 << 20
"""Larger batches have fewer distinct values to parse for each row."""


def feeds(spark: SparkSession, log: Log) -> Iterator[Feed]:
    alike = defaultdict(list)
    for sample in log.samples:
        source, head, _ = sample
        if head.separator:
            alike[head.names, head.separator, source.remote, _spark_can_split(sample)].append(
                sample
            )
    for (*_, can_split), samples in alike.items():
        first, sources = samples[0], [sample.source for sample in samples]
        may_span = not (first.layout.format.datashop and first.head.separator == "\t")
        tops = {line for sample in samples for line in sample.head.top}
        tops |= {f"\ufeff{line}" for line in tops}  # in files that were joined end to end
        streamed = sources if not can_split else _spanning(spark, sources) if may_span else []
        if in_parts := sorted(set(sources) - set(streamed), key=lambda source: source.name):
            yield Feed(
                first, in_parts, _lines(spark, in_parts), partial(_split, first, tops, _joined)
            )
        if streamed:
            files = (
                remote.contents(spark, streamed)
                if first.source.remote
                else spark.range(len(streamed))
            )
            stream = partial(
                _streamed, streamed, log.settings, first.head.separator if may_span else ""
            )
            yield Feed(first, streamed, files, partial(_split, first, tops, stream))


def _spark_can_split(sample: Sample) -> bool:
    """Whether Spark's own line reader sees this file as we do."""
    source, head, _ = sample
    name = source.path.rpartition("/")[2]
    is_hidden_or_odd = name.startswith(("_", ".")) or ":" in name or name.endswith("_COPYING_")
    is_utf8 = head.saved_as in ("utf-8", "ascii")
    return (
        is_utf8 and not source.member and head.gzip == name.endswith(".gz") and not is_hidden_or_odd
    )


def _spanning(spark: SparkSession, sources: list[Source]) -> list[Source]:
    """The files in which a quoted cell may span lines."""

    def has_open_quote(source: Source) -> bool:
        with source.open() as stream, refusing_damage(source.name):
            return text.has_open_quote(text.unpacked(stream, None))

    return (
        remote.with_open_quote(spark, sources)
        if sources[0].remote
        else list(filter(has_open_quote, sources))
    )


def _lines(spark: SparkSession, sources: Sequence[Source]) -> DataFrame:
    # The block's start takes 30 bits, and the row within the task the other 33.
    coarseness = max(0, max(source.size or 0 for source in sources).bit_length() - 30)
    block = f"shiftleft(shiftright(_metadata.file_block_start, {coarseness}), 33)"
    columns = ["CAST(value AS BINARY) AS line", f"{block} + {remote.ROW_IN_TASK} AS position"]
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
            start = 0
            for portion in _in_portions(
                text.records(lines, separator) if separator else lines, lambda it: len(it) + 100
            ):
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
    sample: Sample,
    tops: set[str],
    lines_of: Callable[[Batches], Batches],
    batches: Batches,
    positions: set[int],
) -> Iterator[Batch]:
    for batch in lines_of(batches):
        batch = batch.set_column(0, "line", valid_text(batch["line"]))
        batch = batch.filter(pc.invert(pc.is_in(batch["line"], pa.array(tops, pa.string()))))
        if len(batch):
            yield (
                batch,
                cells.of_lines(batch["line"], sample.head.separator, sample.layout, positions),
            )
