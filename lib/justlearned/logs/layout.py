"""Recognises a header: its format, and which of its columns holds what."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from justlearned.errors import JustLearnedError
from justlearned.logs.formats import FORMATS, PLAIN, Format, split
from justlearned.logs.header import Header, closest, key
from justlearned.logs.reasons import MAX_COLUMNS
from justlearned.settings.input import InputSettings
from justlearned.text import set_option

REQUIRED = ("student_id", "kc", "correct")
FILE_NAME, FILE_NAME_AT = "file_name", -1
"""A column that every log has, and its position."""
_MAY_REPEAT = ("kc", "hierarchy", "element", "answer_type", "answer")
_ELSEWHERE = {
    "student_id": f"\nIf each file is one student's: --set input.columns.student_id={FILE_NAME}",
    "kc": "\nIf a second file gives each problem's KCs: --set input.kc_map=FILE",
}


@dataclass(frozen=True)
class Layout:
    source: str
    """The first source with this header, for messages."""
    header: Header
    format: Format
    columns: Mapping[str, tuple[int, ...]]
    """The positions of each column that is read, by our name for it."""
    kc_models: Mapping[str, tuple[int, ...]]

    def has(self, names: str) -> bool:
        return all(name in self.columns for name in split(names))

    def name_at(self, position: int) -> str:
        return FILE_NAME if position == FILE_NAME_AT else self.header.names[position]

    def grain(self, repeats: str | None = None) -> str:
        """How rows form steps, under that value of `input.repeats`."""
        grains = self.format.grains
        own = next((grain for grain, needs in grains.items() if self.has(needs)), "step")
        if repeats == "steps":
            return "step"
        return "visit" if repeats and own == "step" and self.has("problem") else own

    @property
    def is_rolled_up(self) -> bool:
        """Whether each row is known to be a whole step."""
        return self.format.is_student_steps or self.has("attempts") or self.has("step_errors")

    @property
    def has_identity(self) -> bool:
        """Whether one action can be told from another, and so a row can be a duplicate."""
        if self.format.is_student_steps:
            ways = ["problem, step, problem_view", "problem, step, time"]
        else:
            ways = ["action_id"] if self.format.datashop else ["action_id", "order"]
        return any(map(self.has, ways))

    @property
    def has_skill_ids(self) -> bool:
        """Whether the KCs are ASSISTments' own numbers."""
        names = {key(self.name_at(at)) for at in self.columns.get("kc", ())}
        return self.format.numbered and names <= {"skillid", "sequenceid"}

    @property
    def is_ordered(self) -> bool:
        return "time" in self.columns or "order" in self.columns

    @property
    def unused(self) -> dict[str, int]:
        """The position of each column that is not read, by name."""
        groups = [*self.columns.values(), *self.kc_models.values()]
        used = {at for positions in groups for at in positions}
        return {name: at for at, name in enumerate(self.header.names) if at not in used}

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
    mapped = {**settings.columns, "kc": "", "kc_name": ""} if settings.kc_map else settings.columns
    columns = _columns(source, header, format, mapped)
    has_models = format.datashop and "kc" not in columns and not settings.kc_map
    layout = Layout(source, header, format, columns, header.kc_models() if has_models else {})
    _require_columns(layout, settings)
    _refuse_misspelt_order(layout, settings)
    return layout


def _format(header: Header, settings: InputSettings) -> Format:
    def has_required(format: Format) -> bool:
        names = ([settings.columns.get(it, ""), *split(format.columns[it])] for it in REQUIRED)
        return format.datashop or all(any(map(header.find, each)) for each in names)

    for format in FORMATS:
        marked = any(all(map(header.find, split(mark))) for mark in format.marks)
        takes_mapping = all(it in format.columns for it, name in settings.columns.items() if name)
        fits = marked and takes_mapping and (has_required(format) or not has_required(PLAIN))
        if format.name == settings.format or (not settings.format and fits):
            return format
    return PLAIN


def _columns(
    source: str, header: Header, format: Format, mapped: Mapping[str, str]
) -> dict[str, tuple[int, ...]]:
    columns = {
        column: next(filter(None, map(header.find, split(names))), ())
        for column, names in format.columns.items()
    }
    if format.datashop and not columns["hierarchy"]:
        columns["hierarchy"] = header.levels()
    for column, name in mapped.items():
        if name and column not in format.columns:
            raise JustLearnedError(
                f"There is no setting input.columns.{column} for this format ({format.title}). "
                f"Choose from: {', '.join(format.columns)}."
            )
        columns[column] = header.find(name) or ((FILE_NAME_AT,) if name == FILE_NAME else ())
        if name and not columns[column]:
            raise JustLearnedError(f"Check input.columns.{column}: {source} {header.lacks(name)}")
    if format.datashop and columns["problem"] and columns["step"]:
        columns["attempt"] = ()  # they say better which rows are one step
    columns["kc"] += tuple(copy for at in columns["kc"][:1] for copy in header.copies_of(at))
    for column, other in (("start", "time"), ("kc_name", "kc")):
        if columns.get(column) == columns[other] or not columns[other]:  # then it adds nothing
            columns[column] = ()
    for column, positions in columns.items():
        if len(positions) > 1 and column not in _MAY_REPEAT:
            raise JustLearnedError(
                f"{source} has {len(positions)} columns named {header.names[positions[0]]!r}. "
                "Rename or remove all but one."
            )
    return {column: positions for column, positions in columns.items() if positions}


def _require_columns(layout: Layout, settings: InputSettings) -> None:
    needed = ["student_id", "problem" if settings.kc_map else "kc", "correct"]
    present = {*layout.columns, *(["kc"] if layout.kc_models else [])}
    if absent := [name for name in needed if name not in present]:
        expected = [
            split(layout.format.columns.get(it, it) or "KC (model name)")[0] for it in absent
        ]
        mapping = " ".join(f"--set input.columns.{column}=NAME" for column in absent)
        raise JustLearnedError(
            f"{layout.source} ({layout.format.title}) {layout.header.lacks(*expected)} "
            f"Add what is missing, or say what to use: {mapping}"
            + "".join(_ELSEWHERE.get(column, "") for column in absent)
        )


def _refuse_misspelt_order(layout: Layout, settings: InputSettings) -> None:
    """Without a time or an order, file order is used. That must not happen by a slip."""
    for column in () if layout.is_ordered else {"order", "time"} - set(settings.columns):
        for expected in split(layout.format.columns[column]):
            if near := closest(expected, layout.unused, cutoff=0.75):
                raise JustLearnedError(
                    f"{layout.source} has no column {expected!r}, but has {near!r}. "
                    f"To order rows by it, {set_option(f'input.columns.{column}', near)}. "
                    f"To keep them in file order, --set input.columns.{column}="
                )
