"""Reads one row of a plain log at a time, with the reader's own parsers and rules."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any

from justlearned.errors import JustLearnedError
from justlearned.logs.choices.ordering import order_columns
from justlearned.logs.choices.sample import Sample
from justlearned.logs.columns import spelt
from justlearned.logs.conditions import levels_by_factor
from justlearned.logs.files.head import Head
from justlearned.logs.files.sources import Source
from justlearned.logs.formats import PLAIN
from justlearned.logs.header import Header
from justlearned.logs.kc_map import load_kc_map
from justlearned.logs.layout import recognise
from justlearned.logs.reader import IDENTIFYING, Reader
from justlearned.logs.reasons import ONLY_IF_GRADED, Reason
from justlearned.logs.rules import Rule
from justlearned.logs.values import times
from justlearned.logs.values.names import tidy
from justlearned.logs.values.parsers import ABOUT_THE_OUTCOME, Parser
from justlearned.settings.input import InputSettings
from justlearned.tables.logs import TRANSACTIONS

Row = Mapping[str, object]
_EMPTY: dict[str, Any] = dict.fromkeys([*TRANSACTIONS.names, "is_id_made"])
_MOST_HEADERS = 64


class RowReader:
    def __init__(self, settings: InputSettings) -> None:
        self._settings, self._kc_map = settings, load_kc_map(settings)
        self._by_header: dict[tuple[str, ...], Callable[[Row], dict[str, Any]]] = {}

    def read(self, row: Row) -> dict[str, Any]:
        """The fields of `transactions`, with `time` in seconds since 1970, and `is_id_made`,
        which says that `action_id` was made from the row's order.

        A row that a run would reject raises JustLearnedError. Row filters are not applied.
        """
        if (read := self._by_header.get(names := tuple(row))) is None:
            if len(self._by_header) > _MOST_HEADERS:
                self._by_header.clear()
            read = self._by_header[names] = _OneHeader(self._reader(row), names).read
        return read(row)

    def student(self, student_id: object) -> str:
        """The name under which `read` gives this id."""
        return tidy(spelt(student_id), self._settings.exact_spaces)

    def _reader(self, row: Row) -> Reader:
        """A column goes by the name that the training log had for it, or else by ours."""
        header, stored = Header(map(str, row)), self._settings
        mapped = {name: own for name, own in stored.columns.items() if name in PLAIN.columns}
        columns = {name: own for name, own in mapped.items() if not own or header.find(own)}
        keep = tuple(name for name in stored.keep if header.find(name))
        changes = {"format": "plain", "columns": columns, "keep": keep, "main_problems_only": False}
        settings = stored.model_copy(update=changes)
        layout = recognise("the row", header.names, settings)
        head = Head(header.names, [list(map(spelt, row.values()))])
        if found := order_columns([Sample(Source("the row", "frame"), head, layout)], settings):
            settings = settings.model_copy(update={"columns": columns | found})
        return Reader(recognise("the row", header.names, settings), settings, kc_map=self._kc_map)


def _remembered(rule: Rule, reads: list[str]) -> Rule:
    """It takes its values in the order of `reads`."""
    return lru_cache(1024)(lambda *values: rule(**dict(zip(reads, values, strict=True))))


class _OneHeader:
    """Reads the rows that have these keys."""

    def __init__(self, reader: Reader, names: tuple[str, ...]) -> None:
        self._reader, self._settings = reader, reader.settings
        columns = {name: [names[at] for at in it] for name, it in reader.layout.columns.items()}
        columns |= dict.fromkeys(ABOUT_THE_OUTCOME, columns["correct"])
        self._cells = [
            (name, itemgetter(*columns[name]), self._remembering(parser))
            for name, parser in reader.parsers.items()
        ]
        self._rules = [(name, _remembered(*it), it[1]) for name, it in reader.rules.items()]
        self._shifts = lru_cache(1024)(partial(times.shifts, zone=None, settings=self._settings))
        self._copied = [name for name in reader.fields if name in reader.parsers]
        self._kept = {name: names[at[0]] for name, at in reader.kept.items()}
        self._conditions = {name: names[at] for name, at in reader.conditions.items()}
        self._grain = reader.layout.grain(reader.settings.repeats)

    def _remembering(self, parser: Parser) -> Callable[[str], Any]:
        missing = {"", *self._settings.missing}
        return lru_cache(1024)(
            lambda it: parser.empty if (text := it.strip(" ")) in missing else parser.one(text)
        )

    def read(self, row: Row) -> dict[str, Any]:
        values, faults, between = {}, [], self._settings.between_kcs
        for name, cell_of, parse in self._cells:
            cell = cell_of(row)
            value = values[name] = parse(cell if type(cell) is str else spelt(cell, between))
            if type(value) is Reason:
                faults.append((value, cell))
                values[name] = None
        out = _EMPTY | {name: values[name] for name in self._copied}
        for name, rule, reads in self._rules:
            out[name] = rule(*map(values.get, reads))
            values.setdefault(name, out[name])
        for reason, cell in faults:
            if out["outcome"] or reason not in ONLY_IF_GRADED:
                raise JustLearnedError(f"The row has {reason.text}: {cell!r}. {reason.remedy}")
        self._place(out, values.get("time"), values.get("order"))
        if self._kept or self._conditions:
            out["kept"] = self._cells_of(row, self._kept, ())
            pairs = self._cells_of(row, self._conditions, self._settings.missing)
            out["kept"] |= levels_by_factor(pairs, self._kept)
        return out

    @staticmethod
    def _cells_of(
        row: Row, columns: dict[str, str], missing: tuple[str, ...]
    ) -> dict[str, str | None]:
        cells = ((name, spelt(row[column]).strip(" ")) for name, column in columns.items())
        return {name: None if cell in ("", *missing) else cell for name, cell in cells}

    def _place(
        self, out: dict[str, Any], time: times.Time | None, order: tuple[float, int] | None
    ) -> None:
        out["grain"] = self._grain
        if time:
            clock, offset = time
            to_time, to_school = self._shifts(clock // times.QUARTER_HOUR, offset)
            out["time"] = (clock + to_time * 1_000_000) / 1e6
            out["school_clock"] = None if to_school is None else clock // 1_000_000 + to_school
        if order:
            out["sequence"], out["sequence_rest"] = order
            if self._reader.has_identity and "action_id" not in self._reader.parsers:
                out["action_id"] = repr([order, *map(out.get, IDENTIFYING)])
                out["is_id_made"] = True
