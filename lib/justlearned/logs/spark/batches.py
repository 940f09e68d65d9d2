"""Calls the reader on each batch that the engine holds, and applies the row filter."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.engines.choice import engine_of
from justlearned.errors import JustLearnedError
from justlearned.logs.accounting import count_rows
from justlearned.logs.cells import Cells, of_table
from justlearned.logs.choices.sample import Sample
from justlearned.logs.columns import encoded
from justlearned.logs.erasure import without_erased
from justlearned.logs.files.sources import Source
from justlearned.logs.header import listed
from justlearned.logs.log import Log
from justlearned.logs.reader import ACCOUNT, TYPES, Rows
from justlearned.logs.reasons import MISSHAPEN
from justlearned.logs.spark.remote import bare_path
from justlearned.logs.where import RowFilter, row_filter
from justlearned.tables.frames import with_nulls
from justlearned.tables.logs import TRANSACTIONS

COUNTS = "counts"
"""The column in which the first row of each batch carries the batch's `RowCounts`."""
_PLACE = pa.struct({"source": pa.string(), "file_number": pa.int32()})

Batches = Iterable[pa.RecordBatch]
Batch = tuple[pa.RecordBatch, Cells]
"""Its rows have a `position`, and with several sources an `origin`: a name or a URI."""


class Feed(NamedTuple):
    """Sources with one header, as one DataFrame."""

    sample: Sample
    sources: list[Source]
    frame: DataFrame
    split: Callable[[Batches, set[int]], Iterator[Batch]]
    """Gives the frame's cells at some positions."""


def read_feed(feed: Feed, log: Log, numbers: Mapping[Source, int]) -> DataFrame:
    reader, split, erased, is_retry = log.reader(feed.sample), feed.split, log.erased, log.is_retry
    condition = row_filter(feed.sample, log.settings)
    places = {
        spelling: (it.name, numbers[it])
        for it in feed.sources
        for spelling in (it.name, bare_path(it.name))
    }
    types = {name: TYPES[name] for name in ("file_number", "position", *reader.fields, *ACCOUNT)}

    def read(batches: Batches) -> Iterator[pa.RecordBatch]:
        for batch, cells in split(batches, reader.positions | condition.positions):
            place = _placed(batch, places)
            rows = Rows(reader, cells.from_files(place["source"]))
            table = pa.record_batch(place | rows.arrays(is_retry) | condition.arrays(rows.text))
            table = without_erased(table, erased) if erased else table
            counts = [pa.array([counts_as_json(table)]), pa.nulls(len(table) - 1, pa.string())]
            yield table.drop_columns("source").append_column(COUNTS, pa.concat_arrays(counts))

    types |= condition.types | {COUNTS: "string"}
    schema = ", ".join(f"{name} {kind}" for name, kind in types.items())
    rows = filtered(feed.frame.mapInArrow(read, schema), condition, feed.sample)
    return with_nulls(rows, TRANSACTIONS.fields).select(*TRANSACTIONS.names, *ACCOUNT, COUNTS)


def table_cells(batches: Batches, positions: set[int]) -> Iterator[Batch]:
    """The `split` of a table, whose columns are named `_0`, `_1`... by position."""
    for batch in filter(len, batches):
        yield batch, of_table(len(batch), partial(_column, batch), positions)


def _column(batch: pa.RecordBatch, at: int) -> pa.Array:
    return batch[f"_{at}"]


def counts_as_json(rows: pa.RecordBatch) -> str:
    return json.dumps(vars(count_rows(rows)))


def _placed(batch: pa.RecordBatch, places: dict[str, tuple[str, int]]) -> dict[str, pa.Array]:
    only = pa.repeat(next(iter(places)), len(batch))
    codes, origins = encoded(batch["origin"] if "origin" in batch.schema.names else only)
    found = [places.get(it) or places[bare_path(unquote(it))] for it in origins.to_pylist()]
    source, number = pa.array(found, _PLACE).take(codes).flatten()
    return {"source": source, "file_number": number, "position": batch["position"]}


def filtered(rows: DataFrame, condition: RowFilter, sample: Sample) -> DataFrame:
    if not condition.sql:
        return rows
    is_misshapen = F.ifnull("reason", F.lit("")).isin([reason.text for reason in MISSHAPEN])
    may_go = ~F.col("status").isin("blank", "erased") & ~is_misshapen
    sql = engine_of(rows.sparkSession).in_dialect(condition.sql)
    try:
        marked = rows.withColumn("goes", may_go & F.expr(f"IF(({sql}), false, true)"))
        marked.columns  # noqa: B018 (Spark Connect analyses nothing until it is asked)
    except PySparkException as error:
        cause = re.split(r"[;\n]|\. |SQLSTATE", str(error))[0][:100]
        raise JustLearnedError(
            f"input.where is not a SQL condition on this log's columns ({cause}): "
            f"{condition.written}. Put text in 'single quotes', and a name that has spaces in "
            f"`backticks`. The columns are: {listed(sample.head.names)}."
        ) from None
    changes = {"status": "'filtered'", "reason": "null", "text": "null"}
    columns = {name: F.expr(f"IF(goes, {new}, {name})") for name, new in changes.items()}
    return marked.withColumns(columns)
