"""Opens local files and tables with no engine: their heads, and the parts that tasks read."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from deltalake import DeltaTable
from pyarrow import dataset, fs

from justlearned.logs.files import text
from justlearned.logs.files.head import Head, keeps_order, read_head, table_head
from justlearned.logs.files.sources import Source, refusing_damage
from justlearned.settings.input import InputSettings

PART_BYTES = 16 << 20
"""Larger batches have fewer distinct values to parse for each row."""

Part = Callable[[set[int]], Iterator[pa.RecordBatch]]
"""Reads its rows, each with its `position` and `origin`. A table's gives only these columns."""


def local_head(source: Source, settings: InputSettings, rows: int) -> Head:
    if source.kind in ("text", "sheet"):
        with source.open() as stream:
            return read_head(stream, source, settings, rows)
    with refusing_damage(source.name):
        table = _open_table(source)
        head = table_head(table.head(rows), settings, rows)
    return replace(head, keeps_order=lambda: keeps_order(table.files, _operations(source)))


def byte_ranges(source: Source) -> list[Part]:
    """For text in which each line is a row."""
    return [partial(_read_range, source, at) for at in range(0, source.size or 0, PART_BYTES)]


def table_parts(source: Source) -> list[Part]:
    """One for each file, in the order of their names."""
    table = _open_table(source)
    files = sorted(table.get_fragments(), key=lambda file: Path(file.path).parts[::-1])
    return [partial(_read_file, source, table.schema, it, at << 40) for at, it in enumerate(files)]


def placed(batch: pa.RecordBatch, source: Source, start: int) -> pa.RecordBatch:
    batch = batch.append_column("position", pa.array(np.arange(start, start + len(batch))))
    return batch.append_column("origin", pa.repeat(source.name, len(batch)))


def _read_range(source: Source, start: int, _: set[int]) -> Iterator[pa.RecordBatch]:
    with source.open() as stream, refusing_damage(source.name):
        lines = text.lines_within(stream, start, start + PART_BYTES)
    yield placed(pa.record_batch({"line": lines}), source, start)


def _read_file(
    source: Source, schema: pa.Schema, file: dataset.Fragment, start: int, positions: set[int]
) -> Iterator[pa.RecordBatch]:
    columns = {f"_{at}": dataset.field(at) for at in positions if at >= 0}
    with refusing_damage(source.name):
        for batch in file.to_batches(schema=schema, columns=columns):
            yield placed(batch, source, start)
            start += len(batch)


def _open_table(source: Source) -> dataset.FileSystemDataset:
    if source.kind == "delta":
        # deltalake's own file system can abort the interpreter as it exits.
        files = fs.SubTreeFileSystem(source.path, fs.LocalFileSystem())
        return DeltaTable(Path(source.path).as_uri()).to_pyarrow_dataset(filesystem=files)
    partitioning = "hive" if source.kind == "partitioned" else None
    table = dataset.dataset(source.path, partitioning=partitioning)
    # Spark stores instants as INT96, which pyarrow takes for times with no zone.
    stored = next(table.get_fragments()).metadata.schema
    instants = {column.path for column in stored if column.physical_type == "INT96"}
    in_utc = pa.timestamp("ns", "UTC")
    fields = (it.with_type(in_utc) if it.name in instants else it for it in table.schema)
    return dataset.dataset(source.path, pa.schema(fields), partitioning=partitioning)


def _operations(source: Source) -> list[str] | None:
    if source.kind != "delta":
        return None
    return [commit["operation"] for commit in DeltaTable(Path(source.path).as_uri()).history()]
