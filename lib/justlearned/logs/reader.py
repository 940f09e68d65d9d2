"""The one reader: from a batch of cells to rows of `transactions`, each with its status."""

import hashlib
import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from justlearned.errors import JustLearnedError
from justlearned.kernels.arrays import Indices
from justlearned.logs.cells import Cells
from justlearned.logs.columns import Column, Fields, Mask, as_text, combine, encoded
from justlearned.logs.conditions import condition_columns, levels_by_factor
from justlearned.logs.kc_map import KcMap
from justlearned.logs.layout import Layout
from justlearned.logs.reasons import ONLY_IF_GRADED, Reason
from justlearned.logs.rules import IN_EVERY_FORMAT, Rule
from justlearned.logs.values import times
from justlearned.logs.values.names import BETWEEN_KCS
from justlearned.logs.values.parsers import ABOUT_THE_OUTCOME, MAY_REJECT, Parser, parsers_for
from justlearned.logs.where import extra_column_positions
from justlearned.settings.input import InputSettings
from justlearned.tables.declaration import arrow_type
from justlearned.tables.logs import TRANSACTIONS

IDENTIFYING = (
    *("sequence", "time", "hierarchy", "problem", "problem_view", "step"),
    *("attempt", "outcome", "seconds"),
)
"""Where a log has no id for an action, rows are one action only if they agree in all of these."""
ACCOUNT = dict.fromkeys(("status", "reason", "text"), "string")
ACCOUNT |= dict.fromkeys(("partial_credit", "bad_seconds"), "boolean")
"""What is said of each row besides its fields."""
TYPES = {field.name: field.type for field in TRANSACTIONS.fields} | ACCOUNT | {"kc": "string"}

_VERDICTS = ["used", "blank", "filtered", *Reason]
_STATUSES = pa.array(["rejected" if isinstance(it, Reason) else it for it in _VERDICTS])
_REASONS = pa.array([it.text if isinstance(it, Reason) else None for it in _VERDICTS])
_STORED_TEXT = 10_000
_is_blank = re.compile('[ \t\n\0\u00a0,;|"\x1a]*').fullmatch


class Reader:
    """What it takes to read the rows under one header."""

    def __init__(
        self,
        layout: Layout,
        settings: InputSettings,
        separator: str = "",
        kc_map: KcMap | None = None,
        rivals: "Sequence[Reader]" = (),
    ) -> None:
        """With `rivals`, `kept` holds the KCs that each of them gives a row, under its number."""
        self.layout, self.settings, self.rivals = layout, settings, rivals
        self.parsers = parsers_for(layout, settings, separator)
        self.kept = extra_column_positions(layout, settings)
        self.conditions = condition_columns(layout.header) if settings.conditions else {}
        self.rules: dict[str, tuple[Rule, list[str]]] = {}
        """For each field that a rule makes: the rule, and what it reads."""
        mapped = {"kc": (kc_map.rule(layout),)} if kc_map else {}
        for name, rules in (mapped | IN_EVERY_FORMAT | dict(layout.format.rules)).items():
            self._choose(name, rules)
        if settings.main_problems_only and "is_scaffold" not in self.rules:
            raise JustLearnedError(
                f"{layout.source} does not say which problems are scaffolds. Turn off "
                "input.main_problems_only, or name the column in input.columns.scaffold."
            )

    def _choose(self, name: str, rules: tuple[Rule, ...]) -> None:
        known = {*self.parsers, *self.rules}
        for rule in rules:
            parameters = inspect.signature(rule).parameters.values()
            if all(it.name in known or it.default is None for it in parameters):
                self.rules[name] = rule, [it.name for it in parameters if it.name in known]
                return

    @property
    def has_identity(self) -> bool:
        return self.layout.has_identity and self.settings.duplicates != "keep"

    @property
    def fields(self) -> list[str]:
        """The fields of `transactions` that the log's cells supply, empty or not."""
        follow = {"time": "school_clock", "start": "seconds", "order": "sequence sequence_rest"}
        names = {*self.parsers, *self.rules} - {"action_id"}
        names |= {"kept"} if self.kept or self.conditions or self.rivals else set()
        names |= {name for column in self.parsers for name in follow.get(column, "").split()}
        names |= {"action_id"} if self.has_identity else set()
        return [name for name in TRANSACTIONS.names if name in names]

    @property
    def positions(self) -> set[int]:
        """The columns that are read."""
        further = (*self.kept.values(), *(rival.positions for rival in self.rivals))
        return set(self.conditions.values()).union(*self.layout.columns.values(), *further)


class Rows(Mapping[str, Column]):
    """One batch's fields, each worked out when first asked for. Times are in microseconds.

    Besides the reader's fields there is `kc`: the row's KCs, joined as one text.
    """

    def __init__(self, reader: Reader, cells: Cells) -> None:
        self._reader, self._cells = reader, cells
        self._names = dict.fromkeys(["kc", *reader.fields])
        self._texts: dict[int, Column] = {}
        self._parsed: dict[str, tuple[Column, Indices | None]] = {}
        self._fields: dict[str, Column] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> Column:
        if name not in self._names:
            raise KeyError(name)
        if name not in self._fields:
            self._fields |= self._make(name)
        return self._fields[name]

    def arrays(self, all_texts: bool = False) -> dict[str, pa.Array]:
        """The reader's fields and the `ACCOUNT`, a value a row. Only rejected rows need `text`."""
        quoted = self.are("rejected") | all_texts
        lines = [self._cells.line(row)[:_STORED_TEXT] for row in np.flatnonzero(quoted).tolist()]
        columns = {name: self[name] for name in self._reader.fields} | {
            "status": Column(self._verdicts, _STATUSES),
            "reason": self.reasons(),
            "text": Column(quoted.cumsum() * quoted, pa.array([None, *lines], pa.string())),
            "partial_credit": self._value("partial_credit"),
            "bad_seconds": encoded(pa.array(self._has_bad_seconds())),
        }
        return {name: it.array().cast(arrow_type(TYPES[name])) for name, it in columns.items()}

    def are(self, status: str) -> Mask:
        return Column(self._verdicts, _STATUSES).equals(status)

    def reasons(self) -> Column:
        return Column(self._verdicts, _REASONS)

    @cached_property
    def _verdicts(self) -> Indices:
        """Each row's place in `_VERDICTS`."""
        codes = np.zeros(self._cells.n_rows, np.int64)
        for name in reversed(MAY_REJECT):
            if name in self._reader.parsers and (faults := self._parse(name)[1]) is not None:
                needless = np.isin(faults, [_VERDICTS.index(it) for it in ONLY_IF_GRADED])
                if name == "time" and "start" in self._reader.parsers:
                    faults[needless & ~self._value("start").equals(None)] = 0
                faults[needless & self["outcome"].equals(None)] = 0
                codes = np.where(faults, faults, codes)
        if self._reader.settings.main_problems_only:
            codes[self["is_scaffold"].equals(True)] = _VERDICTS.index("filtered")
        for row, reason in self._cells.misshapen.items():
            codes[row] = _VERDICTS.index(reason)
        for row in {*np.flatnonzero(self["student_id"].equals(None)), *self._cells.misshapen}:
            if _is_blank(self._cells.line(row)):
                codes[row] = _VERDICTS.index("blank")
        return codes

    def text(self, positions: tuple[int, ...], missing: set[str], between: str = ", ") -> Column:
        """The cells that hold a value, joined. Null where none does."""
        parts = {}
        for at in positions:
            if at not in self._texts:
                self._texts[at] = as_text(self._cells.column(at), self._reader.settings.between_kcs)
            codes, texts = self._texts[at]
            is_missing = pc.is_in(texts, pa.array({"", *missing}))
            parts[str(at)] = Column(codes, pc.if_else(is_missing, None, texts))
        if len(parts) == 1:
            return parts.popitem()[1]
        return combine(
            lambda **it: between.join(filter(None, it.values())) or None, parts, pa.string()
        )

    def _text_of(self, name: str) -> Column:
        layout, missing = self._reader.layout, set(self._reader.settings.missing)
        positions = layout.columns["correct" if name in ABOUT_THE_OUTCOME else name]
        if name == "answer" and layout.format.datashop:  # a point may be what the student typed
            return self.text(positions[:1], missing - {"."})
        return self.text(positions, missing, BETWEEN_KCS if name == "kc" else ", ")

    def _parse(self, name: str) -> tuple[Column, Indices | None]:
        if name not in self._parsed:
            typed = self._typed(name)
            parser = self._reader.parsers[name]
            self._parsed[name] = (typed, None) if typed else parse(self._text_of(name), parser)
        return self._parsed[name]

    def _typed(self, name: str) -> Column | None:
        """A table's times and orders need not be spelt out and read back, if all are usual."""
        if name in ("time", "order") and (many := self._reader.parsers[name].many):
            cells = self._cells.column(self._reader.layout.columns[name][0])
            is_clock = name == "time" and pa.types.is_timestamp(cells.type)
            if is_clock or cells.type in (pa.int64(), pa.float64()):
                values = many(
                    cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
                )
                return None if values.null_count else Column(np.arange(len(values)), values)
        return None

    def _value(self, name: str) -> Column:
        return self._parse(name)[0] if name in self._reader.parsers else self[name]

    def _make(self, name: str) -> dict[str, Column]:
        reader = self._reader
        if name in reader.rules:
            rule, names = reader.rules[name]
            inputs = {each: self._value(each) for each in names}
            return {name: combine(rule, inputs, arrow_type(TYPES[name]))}
        if name in ("time", "school_clock") or (name == "seconds" and "start" in reader.parsers):
            return self._times()
        if name in ("sequence", "sequence_rest"):
            codes, orders = self._value("order")
            return {name: Column(codes, pc.struct_field(orders, name))}
        if name == "kept":
            return {name: self._kept()}
        if name == "action_id" and name not in reader.parsers:
            return {name: self._identity()}
        return {name: self._value(name)}

    def _kept(self) -> Column:
        reader, missing = self._reader, set(self._reader.settings.missing)
        cells = {name: self.text(positions, set()) for name, positions in reader.kept.items()}
        cells |= {str(at): Rows(it, self._cells)["kc"] for at, it in enumerate(reader.rivals)}
        pairs = {name: self.text((at,), missing) for name, at in reader.conditions.items()}

        def with_levels(**row: str | None) -> dict[str, str | None] | None:
            levels = levels_by_factor({name: row[f"#{name}"] for name in pairs}, reader.kept)
            return {**{name: row[name] for name in cells}, **levels} or None

        inputs = cells | {f"#{name}": column for name, column in pairs.items()}
        return combine(with_levels, inputs, arrow_type(TYPES["kept"]))

    def _times(self) -> dict[str, Column]:
        time, school_clock = self._placed("time")
        fields = {"time": time, "school_clock": school_clock}
        if "start" in self._reader.parsers:  # a step's start stands in for a missing first action
            start, clock_at_start = self._placed("start")
            fields = {
                "time": pc.coalesce(time, start),
                "school_clock": pc.if_else(time.is_null(), clock_at_start, school_clock),
                "seconds": pc.divide(pc.subtract(time, start).cast(pa.float64(), safe=False), 1e6),
            }
        return {name: Column(np.arange(len(array)), array) for name, array in fields.items()}

    def _placed(self, name: str) -> tuple[pa.Array, pa.Array]:
        """A column's instants, and its seconds on the school's clock."""
        clock, offset = self._value(name).array().flatten()
        school_zone, nothing = self._reader.settings.school_time_zone, pa.nulls(len(clock), "int64")
        quarter_hours = pc.divide(clock, times.QUARTER_HOUR) if school_zone else nothing
        zone = self._value("time_zone") if "time_zone" in self._reader.parsers else encoded(nothing)
        inputs = {"quarter_hour": encoded(quarter_hours), "offset": encoded(offset), "zone": zone}
        shifts = combine(
            partial(times.shifts, settings=self._reader.settings), inputs, times.SHIFTS
        )
        to_time, to_school = shifts.array().flatten()
        instants = pc.add(clock, pc.multiply(to_time, 1_000_000))
        return instants, pc.add(pc.divide(clock, 1_000_000), to_school)

    def _identity(self) -> Column:
        """Made of values as read, so that it is the same however they were spelt.

        Stored rows are known again by it, so it must never change.
        """
        parts = {name: self[name].array() for name in IDENTIFYING if name in self}
        if "seconds" in parts:
            milliseconds = pc.round(pc.multiply(parts["seconds"], 1000))
            parts["seconds"] = milliseconds.cast(pa.int64(), safe=False)
        if "sequence" in parts:
            order, written = parts["sequence"], self._text_of("order").array()
            is_whole = pc.and_(pc.less(pc.abs(order), 9e15), pc.equal(pc.floor(order), order))
            whole = order.cast(pa.int64(), safe=False).cast(pa.string())
            parts["sequence"] = pc.if_else(is_whole, whole, pc.replace_substring(written, ",", "."))
        texts = [parts[name].cast(pa.string()) if name in parts else "" for name in IDENTIFYING]
        joined = pc.binary_join_element_wise(*texts, "\x1f", null_handling="replace")
        md5, rows = hashlib.md5, joined.cast(pa.binary()).to_numpy(zero_copy_only=False)
        ids = pa.array([md5(row, usedforsecurity=False).hexdigest() for row in rows], pa.string())
        if not self._reader.layout.format.datashop:
            ids = pc.if_else(parts["sequence"].is_null(), None, ids)
        return Column(np.arange(len(ids)), ids)

    def _has_bad_seconds(self) -> Mask:
        """A duration that is not a number costs the row only its duration, but is counted."""
        for name in {"seconds", "milliseconds"} & self._reader.parsers.keys():
            return self._value(name).equals(None) & ~self._text_of(name).equals(None)
        return np.zeros(self._cells.n_rows, bool)


def fields_of(table: pa.Table) -> Fields:
    """Columns of `transactions`, as `Rows` has them."""
    flat = {it.name: table[it.name] for it in table.schema if not pa.types.is_nested(it.type)}
    flat["kc"] = pc.binary_join(table["kcs"].cast(pa.list_(pa.string())), BETWEEN_KCS)
    flat |= {"time": flat["time"].cast(pa.int64())} if "time" in flat else {}
    return {name: encoded(array) for name, array in flat.items()}


def parse(column: Column, parser: Parser) -> tuple[Column, Indices | None]:
    """A column's values, and if any row is at fault, each row's place in `_VERDICTS`."""
    codes, texts = column
    usual = parser.many(texts) if parser.many else pa.nulls(len(texts), parser.kind)
    others = np.flatnonzero(usual.is_null().to_numpy(zero_copy_only=False))
    read = [parser.one(text) if text else parser.empty for text in texts.take(others).to_pylist()]
    faults, places = np.zeros(len(texts), np.int64), np.arange(len(texts))
    faults[others] = [_VERDICTS.index(it) if isinstance(it, Reason) else 0 for it in read]
    places[others] = len(texts) + np.arange(len(others))
    values = pa.array([None if isinstance(it, Reason) else it for it in read], parser.kind)
    values = pa.concat_arrays([usual, values]).take(places)
    return Column(codes, values), faults[codes] if faults.any() else None
