"""Sources as DataFrames of cells, before any meaning is given to them.

Each frame has `_source`, `_file` (its number), `_line` (the row as text), `_cells` and `_position`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import IO
from urllib.parse import unquote

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from justlearned.logs import files, remote
from justlearned.logs.head import DAMAGE, Head, unreadable
from justlearned.logs.source import Source
from justlearned.logs.sql import holds_any, is_in, literal, rewritten

_ROWS_IN_BATCH = 5_000
_RECORDS = "_source string, _file int, _line string, _position bigint"

Numbered = dict[Source, int]
"""Sources, each with its file number."""


def spark_can_split(source: Source, head: Head) -> bool:
    """Whether Spark's own line reader sees this file as we do."""
    name = source.path.rpartition("/")[2]
    is_hidden_or_odd = name.startswith(("_", ".")) or ":" in name or name.endswith("_COPYING_")
    return (
        head.encoding in ("utf-8", "ascii")
        and not source.member
        and head.gzip == name.endswith(".gz")
        and not is_hidden_or_odd
    )


def lines_in_jvm(spark: SparkSession, sources: Numbered) -> DataFrame:
    """UTF-8 files with one row to a line, which Spark splits and reads in parallel."""
    text = spark.read.text(remote.exact(source.path for source in sources))
    # The block's start takes 30 bits, and the row within the task the other 33.
    coarseness = max(0, max(source.size or 0 for source in sources).bit_length() - 30)
    block = f"shiftleft(shiftright(_metadata.file_block_start, {coarseness}), 33)"
    lines = ("value AS _line", f"{block} + {remote.ROW_IN_TASK} AS _position")
    return with_sources(spark, text, sources, lines)


def with_sources(
    spark: SparkSession, read: DataFrame, sources: Numbered, columns: Sequence[str]
) -> DataFrame:
    """`columns` of files that were read together, with each row's source and file number."""
    if len(sources) == 1:
        return read.selectExpr(*columns, *source_columns(*next(iter(sources.items()))))
    by_path = {remote.bare_path(source.path): source for source in sources}
    found = {uri: by_path[remote.bare_path(unquote(uri))] for uri in read.inputFiles()}
    facts = {uri: {"_source": it.name, "_file": sources[it]} for uri, it in found.items()}
    return with_file_facts(spark, read, columns, facts, "_source string, _file int")


def with_file_facts(
    spark: SparkSession,
    read: DataFrame,
    columns: Sequence[str],
    facts: Mapping[str, Mapping[str, object]],
    schema: str,
) -> DataFrame:
    """`columns`, and then what `facts` say of each row's file. One small join serves any number."""
    known = [
        {"_uri": spelling, **fact}
        for uri, fact in facts.items()
        for spelling in {uri, uri.replace(":///", ":/", 1), re.sub(":/(?!/)", ":///", uri, count=1)}
    ]
    lookup = spark.createDataFrame(
        pa.Table.from_pylist(known) if known else [], f"_uri string, {schema}"
    )
    named = read.selectExpr(*columns, "_metadata.file_path AS _uri")
    return named.join(lookup.hint("broadcast"), "_uri", "left").drop("_uri")


def source_columns(source: Source, number: int) -> tuple[str, str]:
    return f"{literal(source.name)} AS _source", f"{number} AS _file"


def records_in_python(
    spark: SparkSession, sources: Numbered, head: Head, join_lines: bool
) -> DataFrame:
    """Zips, other encodings and cells with line breaks. Each file streams through one task."""
    encoding, separator, listed = head.encoding, head.separator, list(sources)

    def read(stream: IO[bytes], source: Source) -> Iterator[pa.RecordBatch]:
        try:
            lines = files.lines(files.unpacked(stream, source.member), encoding)
            records = files.records(lines, separator) if join_lines else lines
            yield from _batches(records, source.name, sources[source])
        except DAMAGE as error:
            raise unreadable(source.name, error) from None

    def read_local(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for index in (index for batch in batches for index in batch["id"].to_pylist()):
            with listed[index].open() as stream:
                yield from read(stream, listed[index])

    def read_remote(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for stream, source in remote.streams(batches, listed):
            yield from read(stream, source)

    if listed[0].remote:
        return remote.contents(spark, listed).mapInArrow(read_remote, _RECORDS)
    return spark.range(len(listed)).mapInArrow(read_local, _RECORDS)


def _batches(records: Iterator[str], name: str, number: int) -> Iterator[pa.RecordBatch]:
    start = 0
    while lines := list(islice(records, _ROWS_IN_BATCH)):
        yield pa.record_batch(
            {
                "_source": pa.repeat(name, len(lines)),
                "_file": pa.repeat(pa.scalar(number, pa.int32()), len(lines)),
                "_line": pa.array(lines, pa.string()),
                "_position": pa.array(range(start, start + len(lines)), pa.int64()),
            }
        )
        start += len(lines)


def split_lines(lines: DataFrame, heads: Sequence[Head]) -> DataFrame:
    """Drops the header and title lines, and adds `_cells`."""
    separator = heads[0].separator
    tops = {line for head in heads for line in head.top}
    tops |= {f"\ufeff{head.top[-1]}" for head in heads}  # in files that were joined end to end
    opens_cell = [f'{separator}"', f'{separator} "', '  "']
    opens = f"""{holds_any("_line", opens_cell)} OR startswith(ltrim(_line), '"')"""
    is_quoted = f"""contains(_line, '"') AND ({opens})"""
    bare = f"split(_line, {literal(separator.replace('|', '[|]'))})"
    cells = f"IF({is_quoted}, {_quoted_cells(separator)}, {bare}) AS _cells"
    line = "make_valid_utf8(_line)" if any("\ufffd" in top for top in tops) else "_line"
    return lines.where(f"NOT ({is_in(line, tops)})").selectExpr("*", cells)


def _quoted_cells(separator: str) -> str:
    """What `files.split_cells` does. Each cell becomes: quoted text, a mark, bare text, an end."""
    mark, end = "\x1e", "\x1f"
    line = f"replace(replace(_line, {literal(mark)}), {literal(end)}) || {literal(separator)}"
    rewrites = (
        (files.cell_pattern(separator), rf"\g<1>{mark}\g<2>{end}"),
        (rf'{mark}([^{end}]*+)(?:{end}\z)?|"(")', r"\g<1>\g<2>"),
    )
    return f"split({rewritten(line, rewrites)}, {literal(end)})"
