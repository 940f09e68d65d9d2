"""A query's rows as a table for the terminal, or as one CSV or Parquet file of any size."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet
from pyspark.sql import DataFrame

from justlearned.drafts import draft_of
from justlearned.engines.choice import engine_of
from justlearned.text import printable

_FORMULA = r"^([\s\p{Z}]*[=+\-@]|[\t\r])"


def as_text(frame: DataFrame, most_rows: int) -> str:
    """The first rows in aligned columns, and a line that says whether there are more."""
    rows = _wall_clock(_flat(_numbered(frame).limit(most_rows + 1).toArrow()))
    shown = rows.slice(0, most_rows)
    columns = map(_aligned, frame.columns, shown.columns)
    lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
    if len(rows) > most_rows:
        count = f"The first {most_rows:,} rows. For more, use --rows, --csv or --parquet."
    else:
        count = "1 row." if len(rows) == 1 else f"{len(rows):,} rows."
    return "\n".join([*lines, "", count])


def write_csv(frame: DataFrame, path: str | Path) -> int:
    """Text that a spreadsheet would run as a formula gets a leading '. Returns the rows written."""
    header = _defused(pa.array(frame.columns)).to_pylist()
    n_rows = 0
    with draft_of(Path(path)) as draft, pa.output_stream(draft) as stream:
        for number, part in enumerate(flat_parts(frame)):
            safe = pa.table([_defused(column) for column in part.columns], header)
            csv.write_csv(safe, stream, csv.WriteOptions(include_header=number == 0))
            n_rows += len(part)
    return n_rows


def write_parquet(frame: DataFrame, path: str | Path) -> int:
    """Values exactly as they are. Returns the rows written."""
    parts = _parts(frame.toDF(*_distinct(frame.columns)))
    schema, n_rows = next(parts).schema, 0
    with draft_of(Path(path)) as draft, parquet.ParquetWriter(draft, schema) as writer:
        for part in parts:
            writer.write_table(part)
            n_rows += len(part)
    return n_rows


def flat_parts(frame: DataFrame) -> Iterator[pa.Table]:
    """All the rows in order, with values that a spreadsheet's cell can hold."""
    return (_wall_clock(_flat(part)) for part in _parts(frame))


def _parts(frame: DataFrame) -> Iterator[pa.Table]:
    """An empty table, then all the rows in order, with one part at a time in memory."""
    numbered = _numbered(frame)
    empty = numbered.limit(0).toArrow()
    for part in chain([empty], engine_of(frame.sparkSession).stream(numbered)):
        yield part.cast(empty.schema).rename_columns(frame.columns)


def _numbered(frame: DataFrame) -> DataFrame:
    """Columns named by place, since a query may repeat a name."""
    return frame.toDF(*(f"c{place}" for place in range(len(frame.columns))))


def _flat(rows: pa.Table) -> pa.Table:
    """With nested values as JSON, and bytes in hex. In an engine, that could undo an ORDER BY."""

    def flat(column: pa.ChunkedArray) -> pa.ChunkedArray:
        if not (pa.types.is_nested(column.type) or column.type in (pa.binary(), pa.large_binary())):
            return column
        values = column.to_pylist()
        if pa.types.is_map(column.type):
            values = [None if pairs is None else dict(pairs) for pairs in values]
        return pa.array([None if it is None else _as_json(it) for it in values], pa.string())

    return pa.table([*map(flat, rows.columns)], rows.column_names)


def _as_json(value: object) -> str:
    if isinstance(value, bytes):
        return value.hex().upper()
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def _distinct(names: list[str]) -> list[str]:
    return [f"{name}_{at + 1}" if name in names[:at] else name for at, name in enumerate(names)]


def _wall_clock(rows: pa.Table) -> pa.Table:
    """Times are stored as if the log's clock were UTC. Show them as the log did, with no zone."""
    naive = pa.timestamp("us")
    fields = (f.with_type(naive) if pa.types.is_timestamp(f.type) else f for f in rows.schema)
    return rows.cast(pa.schema(fields))


def _defused(values: pa.Array) -> pa.Array:
    if pa.types.is_string(values.type) or pa.types.is_large_string(values.type):
        return pc.replace_substring_regex(values, _FORMULA, r"'\1")
    return values


def _aligned(name: str, column: pa.ChunkedArray) -> list[str]:
    is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    cells = [printable(name), *map(_cell, column.to_pylist())]
    width = max(map(len, cells))
    cells.insert(1, "-" * width)
    return [cell.rjust(width) if is_number else cell.ljust(width) for cell in cells]


def _cell(value: object) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, float):
        return f"{value:.3e}" if 0 < abs(value) < 0.001 else f"{value:.4f}"
    return printable(str(value))
