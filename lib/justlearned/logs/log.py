"""How one log is to be read."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from justlearned.errors import JustLearnedError
from justlearned.logs.actions import Actions, find_actions
from justlearned.logs.choices import kc_models, layouts, spellings, unread
from justlearned.logs.choices.duplicates import check_duplicates
from justlearned.logs.choices.ordering import order_columns
from justlearned.logs.choices.repeats import judge_repeats
from justlearned.logs.choices.sample import Sample
from justlearned.logs.columns import Fields, Mask
from justlearned.logs.files.head import Head
from justlearned.logs.files.sources import Source
from justlearned.logs.header import listed
from justlearned.logs.kc_map import KcMap, load_kc_map
from justlearned.logs.layout import Layout
from justlearned.logs.reader import Reader
from justlearned.logs.values.names import list_separator
from justlearned.settings.input import InputSettings


class Rival(NamedTuple):
    """One of several KC models to compare. With only a name, it is the log's own KC column."""

    name: str
    kc_model: str | None = None
    column: str | None = None
    kc_map: KcMap | None = None

    def reader(self, layout: Layout, settings: InputSettings) -> Reader:
        if self.column:
            if not (positions := layout.header.find(self.column)):
                raise JustLearnedError(f"{layout.source} {layout.header.lacks(self.column)}")
            layout = replace(layout, columns={**layout.columns, "kc": positions})
        if (chosen := layout.with_kc_model(self.kc_model) if self.kc_model else layout) is None:
            raise JustLearnedError(
                f"{layout.source} has no KC model {self.kc_model!r}, which an earlier file has. "
                "Export all the files with the same KC models."
            )
        return Reader(chosen, settings, kc_map=self.kc_map)


@dataclass(frozen=True)
class Log:
    samples: list[Sample]
    settings: InputSettings
    """With the automatic choices pinned, so that later logs are read in the same way."""
    kc_map: KcMap | None
    passed_over: list[Source]
    erased: Container[str] | None = None
    """The students whose rows must reach no storage."""
    is_retry: bool = False
    """Whether every row keeps its text, by which one that was rejected before is known."""
    rivals: tuple[Rival, ...] = ()

    @property
    def layout(self) -> Layout:
        """The first source's. All agree on what a row is, and on what orders rows."""
        return self.samples[0].layout

    @property
    def by_header(self) -> list[Sample]:
        """One sample for each header."""
        return list({sample.head.names: sample for sample in self.samples}.values())

    @property
    def has_identity(self) -> bool:
        return any(self.reader(sample).has_identity for sample in self.by_header)

    @property
    def grain(self) -> str:
        return self.layout.grain(self.settings.repeats)

    @property
    def has_open_dates(self) -> bool:
        """Whether the rest of the log must show if the day or the month comes first."""
        return not self.settings.date_order and bool(spellings.date_doubts(self.samples))

    @property
    def has_open_repeats(self) -> bool:
        """Whether the rows themselves must show how they form steps."""
        layout = self.layout
        by_row = self.grain == "step" and layout.has("problem") and not layout.is_rolled_up
        by_attempt = self.grain == "attempt" and layout.format.name == "plain"
        return not self.settings.repeats and (by_row or by_attempt)

    def reader(self, sample: Sample) -> Reader:
        rivals = [rival.reader(sample.layout, self.settings) for rival in self.rivals]
        return Reader(sample.layout, self.settings, sample.head.separator, self.kc_map, rivals)

    def pinning(self, **choices: object) -> "Log":
        return replace(self, settings=self.settings.pinning(**choices))

    def check_kcs(self, kcs: Iterable[str]) -> None:
        """Raises if names that were taken whole may be lists."""
        layout, settings = self.layout, self.settings
        is_open = settings.kc_separator is None and not (layout.format.datashop or settings.kc_map)
        if is_open and (sign := list_separator(kcs, layout.has_skill_ids)):
            raise sign.refusal()

    def in_memory(self, fields: Fields, used: Mask) -> tuple["Log", Actions]:
        """The actions of rows that have been read, and this log with what they settle."""
        by_order = self.layout.has("order") and not self.layout.has("action_id")
        actions = find_actions(fields, used, by_order)
        if not self.settings.duplicates:
            check_duplicates(fields, actions, self.layout)
        shown = self.has_open_repeats and judge_repeats(fields, actions.leading, self.grain)
        return self.pinning(repeats=shown or None), actions

    def notes(self) -> list[str]:
        """What the run's summary should say about how the log was read."""
        layout, settings, notes = self.layout, self.settings, []
        if not layout.is_ordered:
            unused = f" Columns not read: {listed(layout.unused)}." if any(layout.unused) else ""
            notes.append(
                f"The log has no time or order column, so rows are taken in file order.{unused}"
            )
        elif clock := settings.columns.get("time"):
            notes.append(f"Rows are ordered by the times in {clock}.")
        if self.grain != layout.grain():
            kind = "retries within one step" if self.grain == "visit" else "steps of their own"
            notes.append(f"Repeated rows on a problem count as {kind} (see input.repeats).")
        if hints := settings.columns.get("help"):
            marks = " or ".join(settings.help_values) or "yes"
            notes.append(f"A row is a hint where {hints} is {marks}.")
        if settings.between_kcs != "~~":
            notes.append(f"KCs are split at {settings.kc_separator!r} (see input.kc_separator).")
        return notes


def open_log(
    heads: Mapping[Source, Head], settings: InputSettings, may_adopt_clock: bool = True
) -> Log:
    """Settles all that the heads of the sources can."""
    samples = layouts.recognise_all(heads, settings)
    columns = order_columns(samples, settings, may_adopt_clock)
    if hints := unread.hint_column(samples, settings):
        columns["help"], settings = hints[0], settings.pinning(help_values=hints[1])
    if columns:
        settings = settings.model_copy(update={"columns": settings.columns | columns})
        samples = layouts.recognise_all(heads, settings)
    layouts.refuse_mixture(samples, settings)
    settings = settings.pinning(
        kc_model=kc_models.choose_kc_model(samples, settings),
        date_order=spellings.date_order(samples),
        decimal_comma=spellings.decimal_comma(samples),
        kc_separator=spellings.kc_separator(samples, settings),
    )
    samples = [kc_models.with_kc_model(sample, settings) for sample in samples]
    others = heads.keys() - {sample.source for sample in samples}
    passed_over = [
        replace(it, passed_over="not in input.sheets" if settings.sheets else "not a log")
        for it in sorted(others, key=lambda source: source.name)
    ]
    log = Log(samples, settings, load_kc_map(settings), passed_over)
    unread.refuse_unread_retries(samples[0], log.reader(samples[0]))
    return log
