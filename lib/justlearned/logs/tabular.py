"""Logs that are tables already: Parquet, Delta, catalog tables and DataFrames."""

import re

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import types as t

from justlearned.errors import JustLearnedError
from justlearned.logs import remote
from justlearned.logs.cells import Numbered, source_columns, with_file_facts, with_sources
from justlearned.logs.head import Head
from justlearned.logs.layout import Layout
from justlearned.logs.sql import literal
from justlearned.logs.times import EPOCH_SQL
from justlearned.settings.input import InputSettings

_PART = r"^part-(\d{1,5})"


def open_tables(
    spark: SparkSession, numbers: Numbered, settings: InputSettings
) -> list["OpenTable"]:
    """The sources that are not text. All Parquet files are opened as one table."""
    parquet = {source: n for source, n in numbers.items() if source.kind == "parquet"}
    others = [{it: n} for it, n in numbers.items() if it.kind not in ("text", "parquet")]
    return [OpenTable(spark, group, settings) for group in [parquet, *others] if group]


class OpenTable:
    """One table, or any number of Parquet files."""

    def __init__(self, spark: SparkSession, sources: Numbered, settings: InputSettings) -> None:
        self._spark, self._sources = spark, sources
        self.first = next(iter(sources))
        self._read = self._open()
        fields = self._read.schema.fields
        self.names = tuple(field.name for field in fields)
        self._texts = [
            _as_text(f"_column_{at}", field.dataType, settings) for at, field in enumerate(fields)
        ]

    def _open(self) -> DataFrame:
        reader, source = self._spark.read, self.first
        if source.frame is not None:
            return source.frame
        if source.kind == "table":
            return reader.table(source.path)
        if source.kind == "delta":
            return reader.format("delta").load(source.path)
        paths = remote.exact(source.path for source in self._sources)
        return reader.parquet(*paths, mergeSchema=True)

    def head(self, rows: int) -> Head:
        sample = self._by_position(self._read).selectExpr(f"array({', '.join(self._texts)})")
        found = [[cell or "" for cell in row[0]] for row in sample.limit(rows).collect()]
        return Head(tuple(name.strip() for name in self.names), found)

    def cells(self, layout: Layout, needed: set[int]) -> DataFrame:
        """As in `logs.cells`. Columns that are not needed are never read."""
        texts = [text if at in needed else "NULL" for at, text in enumerate(self._texts)]
        named = self._by_position(self._placed(layout), "_position", "_source", "_file")
        cells = named.selectExpr("*", f"array({', '.join(texts)}) AS _cells")
        return cells.selectExpr("*", "array_join(_cells, ',') AS _line")

    def _by_position(self, frame: DataFrame, *after: str) -> DataFrame:
        return frame.toDF(*(f"_column_{at}" for at in range(len(self.names))), *after)

    def _placed(self, layout: Layout) -> DataFrame:
        """The table's columns, and then each row's position, source and file number."""
        if self.first.kind == "parquet":
            columns = ("*", "_metadata.row_index AS _position")
            return with_sources(self._spark, self._read, self._sources, columns)
        if self.first.frame is None and self._is_stored_in_files():
            self._require_one_write(layout)
            return self._in_stored_order()
        source = source_columns(self.first, self._sources[self.first])
        return self._read.selectExpr("*", "monotonically_increasing_id() AS _position", *source)

    def _in_stored_order(self) -> DataFrame:
        """By file name and then by row, an order that holds however Spark splits the files."""
        uris = sorted(self._read.inputFiles(), key=lambda uri: uri.split("/")[::-1])
        ranks = {uri: {"_rank": rank} for rank, uri in enumerate(uris)}
        block = "_metadata.file_block_start * 1024 DIV _metadata.file_size"
        columns = ("*", f"shiftleft({block}, 33) + {remote.ROW_IN_TASK} AS _row")
        ranked = with_file_facts(self._spark, self._read, columns, ranks, "_rank bigint")
        return ranked.selectExpr(
            "* EXCEPT (_row, _rank)",
            "shiftleft(_rank, 43) + _row AS _position",
            *source_columns(self.first, self._sources[self.first]),
        )

    def _is_stored_in_files(self) -> bool:
        try:
            return bool(self._read.inputFiles() and self._read.select("_metadata").columns)
        except AnalysisException:  # a view over files
            return False

    def _require_one_write(self, layout: Layout) -> None:
        """The numbered parts of one write keep its rows in order. Nothing else in a table does."""
        if layout.is_ordered:
            return
        names = [path.rpartition("/")[2] for path in self._read.inputFiles()]
        if len({"".join(re.findall(_PART, name)) for name in names}) < len(names):
            raise JustLearnedError(
                f"{self.first.name} has no time or order column, and its files do not show the "
                "order of its rows. Name one in input.columns.time or input.columns.order."
            )


def _as_text(column: str, kind: t.DataType, settings: InputSettings) -> str:
    """A typed column as a file would spell it, in any session time zone."""
    if isinstance(kind, t.TimestampType):
        seconds = f"CAST(unix_micros({column}) AS DECIMAL(20, 0)) / 1000000"
        return f"string({EPOCH_SQL} + make_dt_interval(0, 0, 0, {seconds})) || 'Z'"
    if isinstance(kind, t.FractionalType):
        whole = f"try_cast({column} AS BIGINT)"
        return f"IF({whole} = {column}, string({whole}), string({column}))"
    if isinstance(kind, t.ArrayType):
        between = literal(settings.kc_separator or "~~")
        return f"array_join(CAST({column} AS ARRAY<STRING>), {between})"
    return f"make_valid_utf8(string({column}))"
