"""Feeds the reader with logs that the engine opens: DataFrames, catalogs and remote tables."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import types as t

from justlearned.engines.choice import engine_of
from justlearned.logs.choices.sample import Sample
from justlearned.logs.files.head import SAMPLE_ROWS, Head, keeps_order, table_head
from justlearned.logs.files.sources import Source
from justlearned.logs.log import Log
from justlearned.logs.spark import remote
from justlearned.logs.spark.batches import Feed, table_cells
from justlearned.logs.where import row_filter
from justlearned.settings.input import InputSettings
from justlearned.tables.frames import quoted

_SENT_AS_THEY_ARE = (t.NumericType, t.BooleanType, t.DateType, t.TimestampType, t.TimestampNTZType)


def open_tables(spark: SparkSession, sources: Sequence[Source]) -> dict[Source, "OpenTable"]:
    """All Parquet files are one table, under the first of them."""
    tables = [it for it in sources if not it.is_local]
    parquet = [source for source in tables if source.kind == "parquet"]
    others = [[it] for it in tables if it.kind not in ("text", "sheet", "parquet")]
    return {group[0]: OpenTable(spark, group) for group in [parquet, *others] if group}


class OpenTable:
    def __init__(self, spark: SparkSession, sources: list[Source]) -> None:
        self._spark, self._sources, self._first = spark, sources, sources[0]
        self._read = self._open()
        self._fields = self._read.schema.fields

    def _open(self) -> DataFrame:
        reader, source = self._spark.read, self._first
        if source.frame is not None:
            return source.frame
        if source.kind == "table":
            return reader.table(source.path)
        if source.kind == "delta":
            return reader.format("delta").load(source.uri)
        return reader.parquet(*remote.exact(it.path for it in self._sources), mergeSchema=True)

    def head(self, settings: InputSettings) -> Head:
        start = self._for_arrow(self._read, range(len(self._fields))).limit(SAMPLE_ROWS).toArrow()
        head = table_head(start.rename_columns([field.name for field in self._fields]), settings)
        if not engine_of(self._spark).KEEPS_ROW_ORDER:
            return replace(head, keeps_order=lambda: False)
        return replace(head, keeps_order=self._keeps_order if self._files else None)

    def feed(self, log: Log, sample: Sample) -> Feed:
        """Columns that are not needed are never read."""
        needed = log.reader(sample).positions | row_filter(sample, log.settings).positions
        frame = self._for_arrow(self._placed(), sorted(at for at in needed if at >= 0))
        return Feed(sample, self._sources, frame, table_cells)

    def _for_arrow(self, frame: DataFrame, positions: Sequence[int]) -> DataFrame:
        """These columns, named by position, and any that were added to the table's."""
        added = frame.columns[len(self._fields) :]
        numbered = frame.toDF(*(f"_{at}" for at in range(len(self._fields))), *added)
        columns = (f"{_sendable(f'_{at}', self._fields[at].dataType)} AS _{at}" for at in positions)
        return numbered.selectExpr(*columns, *added)

    def _placed(self) -> DataFrame:
        if self._first.kind == "parquet":
            place = ("_metadata.row_index AS position", "_metadata.file_path AS origin")
            return self._read.selectExpr("*", *place)
        if not self._files:
            return self._read.selectExpr("*", "monotonically_increasing_id() AS position")
        # By file name and then by row, an order that holds however Spark splits the files.
        uris = sorted(self._files, key=lambda uri: uri.split("/")[::-1])
        ranks = {it: rank for rank, uri in enumerate(uris) for it in remote.spellings(uri)}
        listing = pa.table({"_uri": list(ranks), "_rank": list(ranks.values())})
        block = "_metadata.file_block_start * 1024 DIV _metadata.file_size"
        row = f"shiftleft({block}, 33) + {remote.ROW_IN_TASK} AS _row"
        rows = self._read.selectExpr("*", row, "_metadata.file_path AS _uri")
        rank = "coalesce(_rank, raise_error('A file of the table was not listed'))"
        ranked = rows.join(self._spark.createDataFrame(listing).hint("broadcast"), "_uri", "left")
        placed = ranked.selectExpr("*", f"shiftleft({rank}, 43) + _row AS position")
        return placed.drop("_uri", "_row", "_rank")

    @cached_property
    def _files(self) -> list[str]:
        """Those of a stored table."""
        if self._first.kind in ("frame", "parquet"):
            return []
        try:
            return self._read.inputFiles() if self._read.select("_metadata").columns else []
        except AnalysisException:  # a view
            return []

    def _keeps_order(self) -> bool:
        source, history = self._first, []
        name = source.path if source.kind == "table" else f"delta.{quoted(source.uri)}"
        with suppress(AnalysisException):  # it is not a Delta table
            history = self._spark.sql(f"DESCRIBE HISTORY {name}").collect()
        return keeps_order(self._files, [commit["operation"] for commit in history])


def _sendable(column: str, kind: t.DataType) -> str:
    if isinstance(kind, t.ArrayType):
        return f"CAST({column} AS ARRAY<STRING>)"
    return column if isinstance(kind, _SENT_AS_THEY_ARE) else f"binary(string({column}))"
