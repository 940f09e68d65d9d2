"""The heads of a log's sources. Spark is started only for what nothing else can open."""

from collections.abc import Sequence

from justlearned.logs.head import DAMAGE, Head, read_head, sample_rows, unreadable
from justlearned.logs.source import Source
from justlearned.logs.sources import list_sources, local_sources, once_each
from justlearned.settings import Settings
from justlearned.settings.input import InputSettings


def preview(logs: Sequence[str], settings: Settings) -> dict[Source, Head]:
    found = [local_sources(log) for log in logs]
    if not all(found):
        return _through_spark(logs, settings)
    sources = once_each(source for sources in found for source in sources)
    return {
        source: _local_head(source, settings.input, sample_rows(place))
        for place, source in enumerate(sources)
    }


def _local_head(source: Source, settings: InputSettings, rows: int) -> Head:
    if source.kind != "text":
        return _table_head(source, settings, rows)
    with source.open() as stream:
        return read_head(stream, source.name, source.member, settings, rows)


def _table_head(source: Source, settings: InputSettings, rows: int) -> Head:
    import pyarrow.dataset
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    def text(value: object) -> str:
        if isinstance(value, list):
            return settings.kc_separator.join(map(text, value))
        return "" if value is None else str(value)

    try:
        if source.kind == "delta":
            table = DeltaTable(source.path).to_pyarrow_dataset().head(rows)
        else:
            table = pyarrow.dataset.dataset(source.path, partitioning="hive").head(rows)
    except (*DAMAGE, ValueError, DeltaError) as error:
        raise unreadable(source.name, error) from None
    columns = [map(text, column.to_pylist()) for column in table.columns]
    return Head(tuple(table.column_names), [list(row) for row in zip(*columns, strict=True)])


def _through_spark(logs: Sequence[str], settings: Settings) -> dict[Source, Head]:
    from justlearned.logs.failures import reading
    from justlearned.logs.tabular import open_tables
    from justlearned.logs.text_files import read_heads
    from justlearned.session import spark_session

    spark = spark_session(settings.spark)
    sources = list_sources(spark, logs)
    texts = [source for source in sources if source.kind == "text"]
    with reading(sources):
        tables = open_tables(spark, dict.fromkeys(sources, 0), settings.input)
        heads = {table.first: table.head(sample_rows(0)) for table in tables}
        return read_heads(spark, texts, settings.input) | heads
