"""How each column's text is read."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from justlearned.logs.layout import Layout
from justlearned.logs.reasons import MAX_KCS, Reason
from justlearned.logs.values import numbers, times
from justlearned.logs.values.names import BETWEEN_KCS, kcs_in, tidy
from justlearned.logs.values.outcomes import GRADED, meaning
from justlearned.settings.input import InputSettings

ABOUT_THE_OUTCOME = ("outcome_text", "tells_hints", "partial_credit")
"""Further readings of the column `correct`."""
MAY_REJECT = (
    *("student_id", "kc", "correct", "help", "seconds", "step_seconds", "time", "order", "attempt"),
)
"""The columns that can give a Reason. A row's reason is the first."""

_ORDER = pa.struct({"sequence": pa.float64(), "sequence_rest": pa.float64()})
_CHOSEN = re.compile("choose|choice|radio|combo|checkbox|select|dropdown|menu", re.IGNORECASE)
_FILLED = re.compile("fill|text|field|table|input|algebra|numeric|open", re.IGNORECASE)
_is_long_float = re.compile(r"\d\.\d+e\+(1[5-9]|2\d)").fullmatch


class Parser(NamedTuple):
    one: Callable[[str], Any]
    """A cell's value, or the Reason for rejecting its row."""
    kind: pa.DataType
    empty: Any = None
    """The same, for a cell that holds no value."""
    many: Callable[[pa.Array], pa.Array] | None = None
    """A quick way to read the usual spellings. It gives null for the others."""


def parsers_for(layout: Layout, settings: InputSettings, separator: str = "") -> dict[str, Parser]:
    comma, format = settings.decimal_comma, layout.format
    # Semicolons go with decimal commas: 1,234 is then a little over one.
    semicolons = separator == ";" and comma is None
    text = Parser(str, pa.string(), many=lambda texts: texts)
    name = text if settings.exact_spaces else Parser(_name, pa.string(), many=_ascii_names)
    an_id = Parser(numbers.bare_id, pa.string(), many=_ids_without_a_point)
    flag, count = Parser(numbers.flag, pa.bool_()), Parser(numbers.count, pa.int32())
    seconds = Parser(
        numbers.number if semicolons else partial(numbers.sure_number, decimal_comma=comma),
        pa.float64(),
        many=partial(numbers.bare_numbers, with_point=not comma),
    )
    milliseconds = Parser(
        numbers.seconds_of_milliseconds,
        pa.float64(),
        many=lambda texts: pc.divide(numbers.bare_numbers(texts), 1000),
    )
    time = Parser(
        partial(times.read_time, settings=settings),
        times.TIME,
        Reason.NO_TIME,
        partial(times.usual_times, settings=settings),
    )
    maps_hints = "hint" in settings.outcomes.values()
    every = {
        "student_id": Parser(partial(_student, layout, settings), pa.string(), Reason.NO_STUDENT),
        "kc": Parser(partial(_kcs, layout, settings), pa.string(), ""),
        "correct": Parser(lambda it: meaning(it, settings, format.datashop), pa.string(), "ignore"),
        "outcome_text": text,
        "tells_hints": Parser(
            lambda it: maps_hints or it.lower() in GRADED, pa.bool_(), maps_hints
        ),
        "partial_credit": Parser(lambda it: 0 < (numbers.number(it) or 0) < 1, pa.bool_(), False),
        "help": Parser(partial(_help, settings), pa.bool_()),
        **dict.fromkeys(("seconds", "step_seconds"), seconds),
        "time": time,
        "start": time._replace(one=lambda it: _unless_reason(time.one(it)), empty=None),
        "order": Parser(
            partial(_order, comma, semicolons),
            _ORDER,
            None if "time" in layout.columns else Reason.NO_ORDER,
            _usual_orders,
        ),
        "attempt": Parser(_attempt, pa.int32()),
        "action_id": an_id,
        "problem_view": an_id._replace(empty=""),
        **dict.fromkeys(("hierarchy", "problem"), an_id if format.numbered else name),
        "step": name,
        **dict.fromkeys(("element", "kc_name", "subtype", "time_zone"), text),
        **dict.fromkeys(("milliseconds", "step_milliseconds"), milliseconds),
        **dict.fromkeys(("hint_level", "hint_total", "step_errors", "step_hints"), count),
        **dict.fromkeys(("attempts", "first_action"), count),
        **dict.fromkeys(("bottom_out", "near_bottom_out"), flag),
        **dict.fromkeys(("original", "scaffold", "asked_scaffold"), flag),
        "answer_type": Parser(_is_choice, pa.bool_()),
        "answer": Parser(lambda it: bool(numbers.is_numeric_answer(it)), pa.bool_()),
    }
    return {name: it for name, it in every.items() if name in (*layout.columns, *ABOUT_THE_OUTCOME)}


def _student(layout: Layout, settings: InputSettings, text: str) -> str | Reason:
    name = tidy(text, settings.exact_spaces)
    if not name or name in settings.missing:
        return Reason.NO_STUDENT
    if "\ufffd" in name:
        return Reason.ENCODING
    if "+" in name and (numbers.is_rounded(name) or _is_long_float(name)):
        return Reason.ROUNDED
    return numbers.bare_id(name) if layout.format.numbered else name


def _kcs(layout: Layout, settings: InputSettings, text: str) -> str | Reason:
    if "\ufffd" in text:
        return Reason.ENCODING
    # ASSISTments joins its skill ids as 1_13. In a cut-down file, the names must show it.
    is_whole_export = layout.has("hierarchy") or settings.kc_separator == "~~"
    joins_ids = layout.has_skill_ids and is_whole_export and settings.kc_separator != ""
    kcs: set[str] = set()
    for cell in text.split(BETWEEN_KCS):
        is_joined = joins_ids and cell.replace("_", "").isdecimal()
        cell = numbers.bare_id(cell) if layout.format.numbered else cell
        kcs |= kcs_in(cell, settings, "_" if is_joined else settings.kc_separator)
    return Reason.MANY_KCS if len(kcs) > MAX_KCS else BETWEEN_KCS.join(sorted(kcs))


def _help(settings: InputSettings, text: str) -> bool | Reason:
    if settings.help_values:
        return text.lower() in map(str.lower, settings.help_values)
    return Reason.HELP if (asked := numbers.flag(text)) is None else asked


def _order(comma: bool | None, semicolons: bool, text: str) -> tuple[float, int | None] | Reason:
    """The nearest double, and what that leaves out of a whole number too long for one."""
    if numbers.is_rounded(text):
        return Reason.ROUNDED
    if semicolons and re.match(numbers.EITHER_POINT, text):  # 1.001 may well follow 999
        return Reason.COMMA
    value = numbers.number(text) if semicolons else numbers.sure_number(text, comma)
    if not isinstance(value, float):
        return value or Reason.ORDER
    is_long = abs(value) >= 2**53 and text.lstrip("+-").isdecimal()
    return value, int(text) - int(value) if is_long else None


def _usual_orders(texts: pa.Array) -> pa.Array:
    values = numbers.bare_numbers(texts)
    fields = [values, pa.nulls(len(texts), pa.float64())]
    return pa.StructArray.from_arrays(fields, type=_ORDER, mask=values.is_null())


def _attempt(text: str) -> int | Reason:
    return Reason.ATTEMPT if (attempt := numbers.count(text)) is None else attempt


def _name(text: str) -> str:
    return text if text.isascii() else tidy(text)


def _ascii_names(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.string_is_ascii(texts), texts, None)


def _ids_without_a_point(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.or_(pc.ends_with(texts, ".0"), pc.ends_with(texts, ",0")), None, texts)


def _is_choice(text: str) -> bool | None:
    return True if _CHOSEN.search(text) else False if _FILLED.search(text) else None


def _unless_reason(value: object) -> object:
    return None if isinstance(value, Reason) else value
