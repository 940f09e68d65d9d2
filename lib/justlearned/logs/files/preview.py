"""The heads of a log's sources. Spark is started only for what nothing else can open."""

from collections.abc import Sequence
from dataclasses import replace

from justlearned.logs.files.head import Head, keeps_order, read_head, sample_rows, table_head
from justlearned.logs.files.sources import DAMAGE, Source, local_sources, once_each, unreadable
from justlearned.settings import Settings
from justlearned.settings.input import InputSettings


def preview(logs: Sequence[str], settings: Settings) -> tuple[list[Source], dict[Source, Head]]:
    """Every source, and the head of each that is not passed over."""
    found = [local_sources(log) for log in logs]
    if None in found:
        return _through_spark(logs, settings)
    sources = once_each((it for sources in found for it in sources or ()), settings.input.kc_map)
    wanted = enumerate(source for source in sources if not source.passed_over)
    return sources, {
        it: _local_head(it, settings.input, sample_rows(place)) for place, it in wanted
    }


def _local_head(source: Source, settings: InputSettings, rows: int) -> Head:
    if source.kind in ("text", "sheet"):
        with source.open() as stream:
            return read_head(stream, source, settings, rows)
    import pyarrow.dataset
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    try:
        if source.kind == "delta":
            table = DeltaTable(source.path)
            dataset, operations = (
                table.to_pyarrow_dataset(),
                [it["operation"] for it in table.history()],
            )
        else:
            dataset, operations = pyarrow.dataset.dataset(source.path, partitioning="hive"), None
        head = table_head(dataset.head(rows), settings, rows)
    except (*DAMAGE, ValueError, DeltaError) as error:
        raise unreadable(source.name, error) from None
    return replace(head, keeps_order=lambda: keeps_order(dataset.files, operations))


def _through_spark(
    logs: Sequence[str], settings: Settings
) -> tuple[list[Source], dict[Source, Head]]:
    from justlearned.logs.spark import failures, reading, sources, tables
    from justlearned.session import spark_session

    spark = spark_session(settings.spark)
    found = sources.list_sources(spark, logs)
    wanted = [source for source in found if not source.passed_over]
    with failures.reading(wanted):
        return found, reading.read_heads(
            spark, wanted, tables.open_tables(spark, wanted), settings.input
        )
