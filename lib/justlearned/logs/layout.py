"""Recognises a header: its format, and which of its columns holds what."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from justlearned.errors import JustLearnedError
from justlearned.logs.formats import FORMATS
from justlearned.logs.formats.format import READING, Format
from justlearned.logs.formats.plain import PLAIN
from justlearned.logs.header import Header, closest, key
from justlearned.logs.reasons import MAX_COLUMNS
from justlearned.settings.input import InputSettings

REQUIRED = ("student_id", "kc", "correct")
_MAY_REPEAT = ("kc", "hierarchy", "element", "answer_type", "answer")


@dataclass(frozen=True)
class Layout:
    source: str
    """The first source with this header, for messages."""
    header: Header
    format: Format
    columns: Mapping[str, tuple[int, ...]]
    """The positions of each column that is read, by our name for it."""
    kc_models: Mapping[str, tuple[int, ...]]

    @property
    def grain(self) -> str:
        return next(grain for need, grain in self.format.grains if need in (None, *self.columns))

    @property
    def has_identity(self) -> bool:
        ways = (("action_id",), *self.format.identity)
        return any(all(column in self.columns for column in way) for way in ways)

    @property
    def is_ordered(self) -> bool:
        return "time" in self.columns or "order" in self.columns

    @property
    def unused(self) -> list[str]:
        used = {at for positions in self.columns.values() for at in positions}
        return [name for at, name in enumerate(self.header.names) if at not in used]

    @cached_property
    def fields(self) -> dict[str, str]:
        """The format's SQL for each field that these columns can supply."""
        return self.format.supplied(self.columns)

    @cached_property
    def decimal_columns(self) -> set[str]:
        """The columns in which a comma could mark either decimals or thousands."""
        read = READING.findall(" ".join([*self.fields.values(), "number_order"]))
        return {name for kind, name in read if kind == "number" and name in self.columns}

    def with_kc_model(self, name: str) -> "Layout | None":
        """This layout with that model's columns as its KCs, or None if it has no such model."""
        alike = [model for model in self.kc_models if key(model) == key(name)]
        if name not in alike and len(alike) != 1:
            return None
        positions = self.kc_models[name if name in alike else alike[0]]
        return replace(self, columns={**self.columns, "kc": positions})


def recognise(source: str, names: tuple[str, ...], settings: InputSettings) -> Layout:
    """The layout of a header. Where it has KC models, none is chosen yet."""
    if len(names) > MAX_COLUMNS:
        raise JustLearnedError(
            f"{source} has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Export it with fewer."
        )
    header = Header(names)
    format = _format(header, settings)
    columns = _columns(source, header, format, settings)
    models = header.kc_models() if format.datashop and "kc" not in columns else {}
    layout = Layout(source, header, format, columns, models)
    _require_columns(layout)
    _refuse_misspelt_order(layout, settings)
    return layout


def _format(header: Header, settings: InputSettings) -> Format:
    for format in FORMATS:
        marked = any(all(map(header.find, mark)) for mark in format.marks)
        takes_mapping = all(
            column in format.columns for column, name in settings.columns.items() if name
        )
        if format.name == settings.format or (not settings.format and marked and takes_mapping):
            return format
    return PLAIN


def _columns(
    source: str, header: Header, format: Format, settings: InputSettings
) -> dict[str, tuple[int, ...]]:
    columns = {
        column: next(filter(None, map(header.find, names)), ())
        for column, names in format.columns.items()
    }
    if format.datashop and not columns["hierarchy"]:
        columns["hierarchy"] = header.levels()
    for column, name in settings.columns.items():
        if name and column not in format.columns:
            raise JustLearnedError(
                f"There is no setting input.columns.{column} for this format ({format.title}). "
                f"Choose from: {', '.join(format.columns)}."
            )
        if name and not header.find(name):
            raise JustLearnedError(f"Check input.columns.{column}: {source} {header.lacks(name)}")
        columns[column] = header.find(name)
    if columns.get("start") == columns["time"]:  # no time to the first action can be had
        del columns["start"]
    for column, positions in columns.items():
        if len(positions) > 1 and column not in _MAY_REPEAT:
            raise JustLearnedError(
                f"{source} has {len(positions)} columns named {header.names[positions[0]]!r}. "
                "Rename or remove all but one."
            )
    return {column: positions for column, positions in columns.items() if positions}


def _require_columns(layout: Layout) -> None:
    format, header = layout.format, layout.header
    needed = [*REQUIRED, *(["problem", "step"] if layout.grain in ("view", "visit") else [])]
    present = {*layout.columns, *(["kc"] if layout.kc_models else [])}
    if absent := [name for name in needed if name not in present]:
        expected = [(*format.columns[column], "KC (model name)")[0] for column in absent]
        mapping = " ".join(f"--set input.columns.{column}=NAME" for column in absent)
        raise JustLearnedError(
            f"{layout.source} ({format.title}) {header.lacks(*expected)} "
            f"Add what is missing, or say what to use: {mapping}"
        )


def _refuse_misspelt_order(layout: Layout, settings: InputSettings) -> None:
    """Without a time or an order, file order is used. That must not happen by a slip."""
    if layout.is_ordered:
        return
    for column in ("order", "time"):
        for expected in () if column in settings.columns else layout.format.columns[column]:
            if near := closest(expected, layout.unused, cutoff=0.75):
                raise JustLearnedError(
                    f"{layout.source} has no column {expected!r}, but has {near!r}. "
                    f"To order rows by it, --set 'input.columns.{column}={near}'. "
                    f"To keep them in file order, --set input.columns.{column}="
                )
