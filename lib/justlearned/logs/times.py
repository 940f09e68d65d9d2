"""Times as people write them: in SQL, and for one value in Python.

A time is read as microseconds on the clock that it shows, and that clock's offset from UTC in
seconds. The offset is missing for a wall clock in an unnamed zone. No time zone of the machine
or of the session takes part.
"""

import re
from datetime import datetime, timedelta

from justlearned.logs.sql import Rewrites, case, literal, matches, rarely, rewrite, rewritten
from justlearned.settings.input import InputSettings

DAY_AND_MONTH = r"^(\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d)(?![\d/.-])"
"""A date that starts with the day or with the month."""

UTC_NAMES = ("UTC", "GMT", "ETC/UTC")
EPOCH_SQL = "TIMESTAMP_NTZ'1970-01-01 00:00:00'"
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_HALF_DAY = 43_200_000_000

_NUMBER = r"^\d+(\.\d*)?(E\+?\d+)?$"
_STANDARD = (
    r"^(\d{4}-\d\d-\d\d(?: \d\d:\d\d(?::\d\d(?:\.\d+)?)?)?)"
    r" ?([AP]M)? ?(?:([+-](?:0\d|1[0-4])):?([0-5]\d)?)?$"
)
_SPREADSHEET_DAYS = (20_000, 80_000)  # 1954 to 2119
_SPREADSHEET_1970 = 25_569
_EPOCH_SECONDS = (1e8, 4.2e9)  # 1973 to 2103
_MICROS_IN = {"seconds": 1e6, "milliseconds": 1e3}

_is_number = re.compile(_NUMBER, re.ASCII).match
_is_standard = re.compile(_STANDARD, re.ASCII).match


_CENTURY = ((r"^([7-9]\d-)", r"19\g<1>"), (r"^(\d\d-)", r"20\g<1>"))
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_MONTH_NAMES: Rewrites = (
    (r"^([A-Z]{3})[A-Z]*\.? (\d\d?),? (\d{4})", r"\g<3>-\g<1>-\g<2>"),
    (r"^(\d\d?)[ -]([A-Z]{3})[A-Z]*\.?[ -](\d{4}|\d\d)\b", r"\g<3>-\g<2>-\g<1>"),
    *((f"-{name}-", f"-{number}-") for number, name in enumerate(_MONTHS, start=1)),
    *_CENTURY,
)
_MONTH_NAME = "^[^:]*[A-Z]{3}.*[0-9]"


def _to_standard(date_order: str | None) -> Rewrites:
    year_first = {
        "day_first": ((DAY_AND_MONTH, r"\g<3>-\g<2>-\g<1>"),),
        "month_first": ((DAY_AND_MONTH, r"\g<3>-\g<1>-\g<2>"),),
    }
    return (
        (r"^(\d{4})[/.](\d\d?)[/.]", r"\g<1>-\g<2>-"),
        *((*year_first[date_order], *_CENTURY) if date_order else ()),
        (r"(?<=\d)(T|,? +)(?=\d\d?:)", " "),
        (r"(?<=[- ])(\d)(?=[-: ]|$)", r"0\g<1>"),
        (r"( \d\d:\d\d:\d\d)[:,]|^(\d+),", r"\g<1>\g<2>."),
        (r" 12(?=:[\d:.]+ ?[AP]M)", " 00"),
        (r"( (?:1[3-9]|2\d):[\d:.]+) ?PM", r"\g<1>"),
        (r"(Z|UTC|GMT)$", "+00"),
    )


def _epoch_units(settings: InputSettings) -> list[tuple[float, float, float]]:
    """The least and greatest number of each unit, and the microseconds in one."""
    if settings.time_unit:
        scale = _MICROS_IN[settings.time_unit]
        return [(0, _EPOCH_SECONDS[1] * 1e6 / scale, scale)]
    low, high = _EPOCH_SECONDS
    return [(low * per, high * per, 1e6 / per) for per in (1, 1e3, 1e6, 1e9)]


def time_sql(text: str, settings: InputSettings) -> str:
    """A struct of `clock` and `offset`. The usual spelling meets no regular expression."""
    is_usual = (
        f"substr({text}, 5, 1) = '-' AND substr({text}, 17, 1) = ':' "
        f"AND substr({text}, 20) IN ('', '.0') AND substr({text}, 19, 1) BETWEEN '0' AND '9'"
    )
    upper = f"upper({text})"
    numbered = f"IF({matches(upper, _MONTH_NAME)}, {rewritten(upper, _MONTH_NAMES)}, {upper})"
    standard = rewritten(numbered, _to_standard(settings.date_order))
    from_number = _from_number_sql(f"try_cast({text} AS DOUBLE)", settings)
    unusual = case(
        [(matches("_given", _NUMBER), _from_number_sql("try_cast(_given AS DOUBLE)", settings))],
        _from_standard_sql("_given"),
    )
    return case(
        [
            (is_usual, _time(f"bigint({_since_1970_sql(text)}) * 1000000", "int(NULL)")),
            (f"btrim({text}, '0123456789') IN ('', '.')", rarely(from_number)),
        ],
        rarely(unusual, given=standard),
    )


def _time(clock: str, offset: str) -> str:
    return f"named_struct('clock', {clock}, 'offset', {offset})"


def _from_number_sql(value: str, settings: InputSettings) -> str:
    units = [
        (f"{value} BETWEEN {low:e} AND {high:e}", _time(f"bigint(rint({value} * {scale:e}))", "0"))
        for low, high, scale in _epoch_units(settings)
    ]
    days = f"bigint(rint(({value} - {_SPREADSHEET_1970}) * 864e5)) * 1000"
    return case([*units, (_is_days_sql(value, settings), _time(days, "int(NULL)"))])


def _from_standard_sql(text: str) -> str:
    clock, hours, minutes = (_part_sql(text, group) for group in (1, 3, 4))
    afternoon = f"IF(contains({text}, 'PM'), {_HALF_DAY}, 0)"
    zone = f"int({hours}) * 3600 + int(concat(left({hours}, 1), '0', {minutes})) * 60"
    return _time(f"{_micros_sql(clock)} + {afternoon}", f"IF({hours} = '', NULL, {zone})")


def _is_days_sql(value: str, settings: InputSettings) -> str:
    low, high = _SPREADSHEET_DAYS
    return "false" if settings.time_unit else f"{value} BETWEEN {low} AND {high}"


def _part_sql(text: str, group: int) -> str:
    return f"regexp_extract({text}, {literal(_STANDARD)}, {group})"


def _micros_sql(text: str) -> str:
    return f"bigint(CAST({_since_1970_sql(text)} AS DECIMAL(18, 6)) * 1000000)"


def _since_1970_sql(text: str) -> str:
    return f"try_cast({text} AS TIMESTAMP_NTZ) - {EPOCH_SQL}"


def date_order_sql(text: str) -> str:
    """What `date_order` computes."""
    first, second = (
        f"try_cast(regexp_extract({text}, {literal(DAY_AND_MONTH)}, {group}) AS INT)"
        for group in (1, 2)
    )
    return case(
        [
            (f"{first} > 12 AND {second} <= 12", "'day_first'"),
            (f"{second} > 12 AND {first} <= 12", "'month_first'"),
            (f"{first} <= 12", "'either'"),
        ]
    )


def date_order(text: str) -> str | None:
    """The order that this date shows: day_first, month_first, either, or None if it needs none."""
    if not (found := re.match(DAY_AND_MONTH, text, re.ASCII)):
        return None
    shown = {(True, False): "day_first", (False, True): "month_first", (False, False): "either"}
    return shown.get((int(found[1]) > 12, int(found[2]) > 12))


def clock_and_offset(text: str, settings: InputSettings) -> tuple[int, int | None] | None:
    """What `time_sql` computes, or None if `text` is not a time."""
    if not (found := _is_standard(text.replace("T", " ", 1).replace("Z", "+00"))) or found[2]:
        if not _is_number(text):
            names = _MONTH_NAMES if re.match(_MONTH_NAME, text.upper()) else ()
            text = rewrite(text.upper(), names + _to_standard(settings.date_order))
        if _is_number(text):
            return from_number(float(text), settings)
        if not (found := _is_standard(text)):
            return None
    clock, half, hours, minutes = found.groups()
    try:
        micros = (datetime.fromisoformat(clock) - _EPOCH) // _MICROSECOND
    except ValueError:
        return None
    offset = int(hours) * 3600 + int(hours[0] + (minutes or "0")) * 60 if hours else None
    return micros + (_HALF_DAY if half == "PM" else 0), offset


def from_number(value: float, settings: InputSettings) -> tuple[int, int | None] | None:
    for low, high, scale in _epoch_units(settings):
        if low <= value <= high:
            return round(value * scale), 0
    if not settings.time_unit and _SPREADSHEET_DAYS[0] <= value <= _SPREADSHEET_DAYS[1]:
        return round((value - _SPREADSHEET_1970) * 864e5) * 1000, None
    return None
