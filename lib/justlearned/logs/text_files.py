"""Looks at text files, and gathers those that can be read together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import IO, NamedTuple

from pyspark.sql import DataFrame, SparkSession

from justlearned.logs import cells, files, remote
from justlearned.logs.choices import Sampled
from justlearned.logs.head import DAMAGE, SAMPLE_ROWS, Head, read_head, sample_rows, unreadable
from justlearned.logs.source import Source
from justlearned.settings.input import InputSettings


class Group(NamedTuple):
    """Sources with one header, as one frame of `logs.cells`."""

    cells: DataFrame
    sample: Sampled


def read_heads(
    spark: SparkSession, sources: Sequence[Source], settings: InputSettings
) -> dict[Source, Head]:
    rows = {source.name: sample_rows(place) for place, source in enumerate(sources)}

    def look(stream: IO[bytes], source: Source) -> Head:
        return read_head(stream, source.name, source.member, settings, rows[source.name])

    fetched = [source for source in sources if _is_fetched_whole(source)]
    heads = dict(zip(fetched, remote.on_files(spark, fetched, look), strict=True))
    for source in sources:
        if not source.remote:
            with source.open() as stream:
                heads[source] = look(stream, source)
        elif source not in heads:
            start = look(remote.first_bytes(spark, source, SAMPLE_ROWS), source)
            heads[source] = replace(start, gzip=source.path.endswith(".gz"))
    return heads


def _is_fetched_whole(source: Source) -> bool:
    is_small = (source.size or 0) <= remote.WHOLE_FILE_BYTES
    return source.remote and (is_small or bool(source.member))


def group_files(
    spark: SparkSession, samples: dict[Source, Sampled], numbers: cells.Numbered
) -> Iterator[Group]:
    alike = defaultdict(list)
    for source, (head, _) in samples.items():
        splits = cells.spark_can_split(source, head)
        alike[head.names, head.separator, head.encoding, source.remote, splits].append(source)
    for (*_, splits), sources in alike.items():
        first = samples[sources[0]]
        heads = [samples[source].head for source in sources]
        may_span = not (first.layout.format.datashop and first.head.separator == "\t")
        in_python = sources if not splits else _spanning(spark, sources) if may_span else []
        streamed = {source: numbers[source] for source in in_python}
        if split := {source: numbers[source] for source in sources if source not in streamed}:
            yield Group(cells.split_lines(cells.lines_in_jvm(spark, split), heads), first)
        if streamed:
            records = cells.records_in_python(spark, streamed, first.head, may_span)
            yield Group(cells.split_lines(records, heads), first)


def _spanning(spark: SparkSession, sources: list[Source]) -> list[Source]:
    """The files in which a quoted cell may span lines."""
    if sources[0].remote:
        return remote.with_open_quote(spark, sources)
    return [source for source in sources if _has_open_quote(source)]


def _has_open_quote(source: Source) -> bool:
    try:
        with source.open() as stream:
            return files.has_open_quote(files.unpacked(stream, None))
    except DAMAGE as error:
        raise unreadable(source.name, error) from None
