"""The heads of a log's sources. An engine is started only for what nothing else can open."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from justlearned.logs.files.head import Head, sample_rows
from justlearned.logs.files.local import local_head
from justlearned.logs.files.sources import Source, local_sources, once_each
from justlearned.settings import Settings

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

Preview = tuple[list[Source], dict[Source, Head]]


def preview(logs: Sequence[str], settings: Settings) -> Preview:
    """Every source, and the head of each that is not passed over."""
    found = [local_sources(log) for log in logs]
    sources = once_each((it for sources in found for it in sources or ()), settings.input.kc_map)
    if None in found or any(source.remote for source in sources):
        return _through_spark(logs, settings)
    wanted = enumerate(source for source in sources if not source.passed_over)
    return sources, {it: local_head(it, settings.input, sample_rows(at)) for at, it in wanted}


def _through_spark(logs: Sequence[str], settings: Settings) -> Preview:
    from justlearned.engines.choice import EngineChoice
    from justlearned.logs.spark import failures, reading, sources, tables

    def look(spark: "SparkSession") -> Preview:
        found = sources.list_sources(spark, logs)
        wanted = [source for source in found if not source.passed_over]
        with failures.reading(wanted):
            opened = tables.open_tables(spark, wanted)
            return found, reading.read_heads(spark, wanted, opened, settings.input)

    return EngineChoice(settings.spark).run(look)
