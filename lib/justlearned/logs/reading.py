"""Reads sources as one log."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from pyspark.sql import DataFrame, SparkSession

from justlearned.errors import JustLearnedError
from justlearned.logs import choices, rows, times
from justlearned.logs.cells import Numbered
from justlearned.logs.failures import reading
from justlearned.logs.head import SAMPLE_ROWS
from justlearned.logs.source import Source
from justlearned.logs.tabular import open_tables
from justlearned.logs.text_files import Group, group_files, read_heads
from justlearned.logs.where import kept_names
from justlearned.settings.input import InputSettings
from justlearned.tables.logs import TRANSACTIONS


@dataclass(frozen=True)
class Log:
    rows: DataFrame
    """Not yet read: the columns of `transactions`, `status`, `reason`, `text`, `bad_seconds`."""
    format: str
    kc_model: str | None
    grain: str
    kept: list[str]
    """The carried columns, by their names in `steps`."""
    fields: frozenset[str]
    """The columns of `transactions` that the header supplies, empty or not."""
    has_identity: bool
    """Whether any row can have an `action_id`, and so be a duplicate."""
    is_ordered: bool
    """Whether a time or an order column orders any rows."""
    settings: InputSettings
    """With the automatic choices pinned, so that later logs are read in the same way."""
    notes: list[str]
    """What the run's summary should say about how the log was read."""

    @property
    def lacks(self) -> frozenset[str]:
        """The columns of `transactions` that no row can fill."""
        derived = {"action_id"} if self.has_identity else set()
        return frozenset(TRANSACTIONS.names) - self.fields - derived


def read_log(
    spark: SparkSession, sources: list[Source], settings: InputSettings, first_file_number: int = 0
) -> Log:
    """Only the start of each source is read now, unless its dates leave day and month open."""
    if not sources:
        raise JustLearnedError("No log was given. Name a file, a folder or a table.")
    numbers = {source: number for number, source in enumerate(sources, first_file_number)}
    with reading(sources):
        groups, samples, settings = _open(spark, numbers, settings)
        if not settings.date_order and choices.date_orders(samples):
            settings = choices.pinned(settings, date_order=_date_order_shown(groups, settings))
    layouts = [group.sample.layout for group in groups]
    frames = [
        rows.to_rows(cells, layout, head.separator, settings) for cells, (head, layout) in groups
    ]
    return Log(
        rows=_union(frames),
        format=", ".join(dict.fromkeys(layout.format.title for layout in layouts)),
        kc_model=settings.kc_model,
        grain=layouts[0].grain,
        kept=list(kept_names(settings)),
        fields=frozenset(name for layout in layouts for name in rows.fields_of(layout, settings)),
        has_identity=any(layout.has_identity for layout in layouts),
        is_ordered=any(layout.is_ordered for layout in layouts),
        settings=settings,
        notes=choices.order_note(layouts[0]),
    )


def _open(
    spark: SparkSession, numbers: Numbered, settings: InputSettings
) -> tuple[list[Group], list[choices.Sampled], InputSettings]:
    texts = [source for source in numbers if source.kind == "text"]
    tables = open_tables(spark, numbers, settings)
    heads = read_heads(spark, texts, settings)
    named = [(source.name, heads[source]) for source in texts]
    named += [(table.first.name, table.head(SAMPLE_ROWS)) for table in tables]
    samples, settings = choices.with_kc_model(*choices.recognise_all(named, settings))
    groups = list(group_files(spark, dict(zip(texts, samples, strict=False)), numbers))
    for table, sample in zip(tables, samples[len(texts) :], strict=True):
        needed = rows.needed_positions(sample.layout, settings)
        groups.append(Group(table.cells(sample.layout, needed), sample))
    return groups, samples, settings


def _date_order_shown(groups: Sequence[Group], settings: InputSettings) -> str | None:
    """Searches the whole log for one date that settles it. A contrary one stops the run later."""
    shown = [
        rows.texts(cells, layout, settings).selectExpr(
            f"{times.date_order_sql('text_time')} AS shown"
        )
        for cells, (_, layout) in groups
    ]
    found = _union(shown).where("shown != 'either'").first()
    return str(found[0]) if found else None


def _union(frames: list[DataFrame]) -> DataFrame:
    return reduce(lambda above, below: above.union(below), frames)
