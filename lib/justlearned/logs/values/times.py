"""Times as people write them.

A time is read as microseconds on the clock that it shows, and that clock's offset from UTC in
seconds. The offset is missing for a wall clock. The machine's time zone takes no part.
"""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from justlearned.logs.columns import encoded
from justlearned.logs.reasons import Reason
from justlearned.logs.values.numbers import bare_numbers, is_rounded
from justlearned.settings.input import InputSettings

Time = tuple[int, int | None]
TIME = pa.struct({"clock": pa.int64(), "offset": pa.int64()})
SHIFTS = pa.struct({"to_time": pa.int64(), "to_school": pa.int64()})
QUARTER_HOUR = 900_000_000
"""No zone changes its offset within one of these."""

_EPOCH = datetime(1970, 1, 1)
_HALF_DAY = 43_200_000_000
_SPREADSHEET_DAYS = (20_000, 80_000)  # 1954 to 2119
_SPREADSHEET_1970 = 25_569
_EPOCH_SECONDS = (1e8, 4.2e9)  # 1973 to 2103
_DAY_AND_MONTH = r"^(\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d)(?![\d/.-])"
_OFFSET = r"(?:([+-](?:0?\d|1[0-4])):?([0-5]\d)?)"
_MINUTES = r"^(?P<hour>[^:]*):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d{1,6})?))?"
_UTC = ("UTC", "GMT", "ETC/UTC")
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")

_is_number = re.compile(r"\d+(\.\d*)?(E\+?\d+)?$", re.ASCII).match
_is_standard = re.compile(
    rf"(\d{{4}}-\d\d-\d\d(?: \d\d:\d\d(?::\d\d(?:\.\d+)?)?)?) ?([AP]M)? ?{_OFFSET}?$", re.ASCII
).match
_is_summer_time = re.compile(r"[A-Z]{1,3}DT$|[CEMW]EST$|BST$|.*(DAYLIGHT|SUMMER) TIME$").match


@cache
def _rewrites(date_order: str | None) -> list[tuple[re.Pattern[str], str]]:
    """What turns other spellings into 2024-01-31 14:05:00, applied in order."""
    year_first = r"\3-\2-\1" if date_order == "day_first" else r"\3-\1-\2"
    rewrites = [
        (r"^([A-Z]{3})[A-Z]*\.? (\d\d?),? (\d{4})", r"\3-\1-\2"),
        (r"^(\d\d?)[ -]([A-Z]{3})[A-Z]*\.?[ -](\d{4}|\d\d)\b", r"\3-\2-\1"),
        (r"^(\d{4})[/.](\d\d?)[/.]", r"\1-\2-"),
        *([(_DAY_AND_MONTH, year_first)] if date_order else []),
        (r"^([7-9]\d-)", r"19\1"),
        (r"^(\d\d-)", r"20\1"),
        *((f"-{name}-", f"-{number}-") for number, name in enumerate(_MONTHS, start=1)),
        (r"(?<=\d)(T|,? +)(?=\d\d?:)", " "),
        (r"(?<=[- ])(\d)(?=[-: ]|$)", r"0\1"),
        (r"( \d\d:\d\d:\d\d)[:,]|^(\d+),", r"\1\2."),
        (r" 12(?=:[\d:.]+ ?[AP]M)", " 00"),
        (r"( (?:1[3-9]|2\d):[\d:.]+) ?PM", r"\1"),
        (r"(Z|UTC|GMT)$", "+00"),
    ]
    return [(re.compile(pattern, re.ASCII), new) for pattern, new in rewrites]


def read_time(text: str, settings: InputSettings) -> Time | Reason:
    if not (found := _is_standard(text.replace("T", " ", 1).replace("Z", "+00"))) or found[2]:
        if doubt := doubt_about_date(text, settings.date_order):
            return doubt
        if is_rounded(text):
            return Reason.ROUNDED
        for pattern, new in () if _is_number(text) else _rewrites(settings.date_order):
            text = pattern.sub(new, text.upper())
        if _is_number(text):
            return _from_number(float(text), settings)
        if not (found := _is_standard(text)):
            return Reason.TIME
    clock, half, hours, minutes = found.groups()
    try:
        micros = (datetime.fromisoformat(clock) - _EPOCH) // timedelta(microseconds=1)
    except ValueError:
        return Reason.TIME
    return micros + (_HALF_DAY if half == "PM" else 0), _offset(hours, minutes)


def _offset(hours: str | None, minutes: str | None) -> int | None:
    return int(hours) * 3600 + int(hours[0] + (minutes or "0")) * 60 if hours else None


def doubt_about_date(text: str, date_order: str | None) -> Reason | None:
    """What keeps a date such as 01/02/2024 from being read in this order."""
    if not (found := re.match(_DAY_AND_MONTH, text, re.ASCII)):
        return None
    first, second = int(found[1]), int(found[2])
    if first > 12 >= second:
        return None if date_order == "day_first" else Reason.DAY_FIRST
    if second > 12 >= first:
        return None if date_order == "month_first" else Reason.MONTH_FIRST
    return Reason.TIME if first > 12 else None if date_order else Reason.DATE_ORDER


def _epoch_units(settings: InputSettings) -> list[tuple[float, float, float]]:
    """The least and greatest number of each unit, and the microseconds in one."""
    low, high = _EPOCH_SECONDS
    if settings.time_unit:
        scale = 1e6 if settings.time_unit == "seconds" else 1e3
        return [(0, high * 1e6 / scale, scale)]
    return [(low * per, high * per, 1e6 / per) for per in (1, 1e3, 1e6, 1e9)]


def _from_number(value: float, settings: InputSettings) -> Time | Reason:
    for low, high, scale in _epoch_units(settings):
        if low <= value <= high:
            return round(value * scale), 0
    if not settings.time_unit and _SPREADSHEET_DAYS[0] <= value <= _SPREADSHEET_DAYS[1]:
        return round((value - _SPREADSHEET_1970) * 864e5) * 1000, None
    return Reason.TIME


def usual_times(texts: pa.Array, settings: InputSettings) -> pa.Array:
    """What `read_time` gives, for many times at once. Null where it must be asked."""
    clock, offset = _usual_parts(texts, settings)
    if not isinstance(offset, pa.Array):
        offset = pa.repeat(pa.scalar(offset, pa.int64()), len(clock))
    return pa.StructArray.from_arrays([clock, offset], type=TIME, mask=clock.is_null())


def _usual_parts(
    cells: pa.Array, settings: InputSettings
) -> tuple[pa.Array, pa.Array | int | None]:
    if pa.types.is_string(cells.type):
        with suppress(pa.ArrowInvalid):
            is_to_the_minute = pc.greater(pc.binary_length(cells), 15)
            typed = pc.if_else(is_to_the_minute, cells, None).cast(pa.timestamp("ns"))
            cells = typed if typed.null_count < len(typed) else cells
    if pa.types.is_timestamp(cells.type):
        micros = cells.cast(pa.timestamp("us", cells.type.tz), safe=False).cast(pa.int64())
        return micros, 0 if cells.type.tz else None
    numbers = bare_numbers(cells, with_point=True, most_digits=19)
    if pa.types.is_string(cells.type) and numbers.null_count == len(cells):
        return _hour_by_hour(cells, settings)
    values, units = numbers.to_numpy(zero_copy_only=False), _epoch_units(settings)
    fits = [(low <= values) & (values <= high) for low, high, _ in units]
    micros = np.rint(values * np.select(fits, [scale for *_, scale in units], np.nan))
    return pa.array(micros, from_pandas=True).cast(pa.int64()), 0


def _hour_by_hour(texts: pa.Array, settings: InputSettings) -> tuple[pa.Array, pa.Array]:
    """A log has few distinct hours, so each is read once, and the minutes and seconds are added."""
    parts = pc.extract_regex(texts, _MINUTES + r"(?P<rest>$|[ A-Za-z+-].*$)")
    hour, minute, second, rest = parts.flatten()
    codes, hours = encoded(pc.binary_join_element_wise(hour, rest, ":00:00"))
    read = [read_time(text or "", settings) for text in hours.to_pylist()]
    on_the_hour = pa.array([None if isinstance(it, Reason) else it for it in read], TIME)
    clock, offset = on_the_hour.take(codes).flatten()
    seconds = pc.add(
        pc.multiply(bare_numbers(minute), 60), bare_numbers(second, with_point=True).fill_null(0)
    )
    return pc.add(clock, pc.round(pc.multiply(seconds, 1e6)).cast(pa.int64())), offset


def shifts(
    quarter_hour: int | None, offset: int | None, zone: str | None, settings: InputSettings
) -> tuple[int, int | None]:
    """The seconds to add to a clock for `time`, and for the school's clock if that can be known.

    `zone` is the row's own. Summer time is put back an hour, so that the night on which the clocks
    change keeps its order.
    """
    zone, school_zone = (zone or "").upper(), settings.school_time_zone
    if not settings.shift_by_zone and zone not in _UTC:
        zone = ""
    if offset is None and (named := re.fullmatch(f"(?:UTC|GMT)?{_OFFSET}", zone)):
        offset = _offset(*named.groups())
    if offset is None and zone not in _UTC:
        return -3600 if _is_summer_time(zone) else 0, 0
    offset = offset or 0
    if not school_zone:
        return -offset, 0 if offset else None
    instant = datetime.fromtimestamp((quarter_hour or 0) * 900 - offset, ZoneInfo(school_zone))
    return -offset, int((instant.utcoffset() or timedelta()).total_seconds()) - offset
