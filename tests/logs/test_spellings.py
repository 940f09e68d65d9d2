"""Times, numbers and outcomes read to the right values, one by one and in batches."""

from datetime import UTC, datetime

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from justlearned.logs.columns import encoded
from justlearned.logs.layout import recognise
from justlearned.logs.reader import parse
from justlearned.logs.reasons import Reason
from justlearned.logs.values import numbers, outcomes, times
from justlearned.logs.values.parsers import parsers_for
from justlearned.settings.input import InputSettings

MONTH_FIRST = InputSettings(date_order="month_first")


def micros(*parts):
    return round(datetime(*parts, tzinfo=UTC).timestamp() * 1000) * 1000


def in_a_batch(column, texts, settings):
    layout = recognise("log", ("student_id", "kc", "correct", column), settings)
    values, _ = parse(encoded(pa.array(list(texts))), parsers_for(layout, settings)[column])
    return [tuple(it.values()) if isinstance(it, dict) else it for it in values.array().to_pylist()]


def or_none(value):
    return None if isinstance(value, Reason) else value


AFTERNOON = micros(2012, 1, 7, 14, 5, 28)
TIMES = {
    "2012-01-07 14:05:28": (AFTERNOON, None),
    "2012-01-07T14:05:28": (AFTERNOON, None),
    "2012-01-07 14:05:28.0": (AFTERNOON, None),
    "2012-01-07 14:05:28.25": (AFTERNOON + 250_000, None),
    "2012-01-07 14:05:28:250": (AFTERNOON + 250_000, None),
    "2012-01-07 14:05:28,25": (AFTERNOON + 250_000, None),
    "2012/1/7 14:05:28": (AFTERNOON, None),
    "1/7/2012 14:05:28": (AFTERNOON, None),
    "1/7/2012 2:05:28 PM": (AFTERNOON, None),
    "1/7/2012 12:05 am": (micros(2012, 1, 7, 0, 5), None),
    "1/7/2012 12:05 PM": (micros(2012, 1, 7, 12, 5), None),
    "1/13/20 18:57": (micros(2020, 1, 13, 18, 57), None),
    "2/1/96 0:00": (micros(1996, 2, 1), None),
    "2012-01-07": (micros(2012, 1, 7), None),
    "7 Jan 2012 14:05:28": (AFTERNOON, None),
    "07-JAN-12 14:05:28": (AFTERNOON, None),
    "January 7, 2012 2:05:28 PM": (AFTERNOON, None),
    "2012-01-07T14:05:28Z": (AFTERNOON, 0),
    "2012-01-07 14:05:28 UTC": (AFTERNOON, 0),
    "2012-01-07 14:05:28-03:30": (AFTERNOON, -12_600),
    "2012-01-07 14:05+05": (micros(2012, 1, 7, 14, 5), 18_000),
    "2012-01-07 14:05-05": (micros(2012, 1, 7, 14, 5), -18_000),
    "2012-01-07 14:05:28 +0100": (AFTERNOON, 3600),
    "1325945128": (AFTERNOON, 0),
    "1325945128,5": (AFTERNOON + 500_000, 0),
    "1325945128250": (AFTERNOON + 250_000, 0),
    "1.325945128E9": (AFTERNOON, 0),
    "40915.5": (micros(2012, 1, 7, 12), None),
    **dict.fromkeys(["08:56.0", "0", "2012", "13/1/2012", "2012-02-30 10:00:00", "soon"]),
}


def test_times():
    assert {text: or_none(times.read_time(text, MONTH_FIRST)) for text in TIMES} == TIMES


@given(st.lists(st.sampled_from(list(TIMES)), min_size=1, max_size=4))
def test_times_in_any_company(texts):
    assert in_a_batch("time", texts, MONTH_FIRST) == [TIMES[text] for text in texts]


def test_each_time_alone_and_all_in_one_batch():
    assert {text: in_a_batch("time", [text], MONTH_FIRST)[0] for text in TIMES} == TIMES
    in_words = {text: time for text, time in TIMES.items() if ":" in text}
    assert in_a_batch("time", in_words, MONTH_FIRST) == list(in_words.values())


@given(
    st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(
        ["%d/%m/%Y %H:%M:%S", "%d.%m.%y %H:%M:%S", "%Y/%m/%d %I:%M:%S %p", "%d %b %Y %H:%M:%S"]
    ),
)
def test_any_time_survives_its_spelling(time, spelling):
    text, settings = time.strftime(spelling), InputSettings(date_order="day_first")
    assert times.read_time(text, settings) == (micros(*time.timetuple()[:6]), None)
    assert in_a_batch("time", [text], settings) == [times.read_time(text, settings)]


def test_day_and_month_are_not_guessed():
    assert times.read_time("1/2/2024 10:00", InputSettings()) is Reason.DATE_ORDER


def test_a_clock_from_zero_needs_its_unit():
    assert times.read_time("40915", InputSettings(time_unit="seconds")) == (40915e6, 0)


@pytest.mark.parametrize(
    ("comma", "point", "either"), [(True, 1234, 1.234), (False, 1.234, 1234), (None, 1.234, 1.234)]
)
def test_numbers(comma, point, either):
    expected = {"12": 12, "1.5": 1.5, "1,5": 1.5, "0,125": 0.125, "-3": -3, "1.25e2": 125}
    expected |= dict.fromkeys(["1,234.5", "1.234,5", "1\u00a0234,5"], 1234.5)
    expected |= {"1,234,567": 1234567, "1.234.567": 1234567, "1.234": point, "1,234": either}
    expected |= dict.fromkeys(["inf", "NaN", "1e999", "5d", "about 3", "1.2.3", "\uff11"])
    sure = [or_none(numbers.sure_number(text, comma)) for text in expected]
    assert in_a_batch("seconds", expected, InputSettings(decimal_comma=comma)) == sure
    assert {text: numbers.number(text, comma) for text in expected} == expected


def test_milliseconds_have_no_decimals_to_mistake():
    expected = {"32.454": 32454, "32,454": 32454, "3.0": 3, "3.000": 3000, "-1.200": -1200}
    assert {text: numbers.seconds_of_milliseconds(text) for text in expected} == {
        text: milliseconds / 1000 for text, milliseconds in expected.items()
    }


@pytest.mark.parametrize(
    ("settings", "datashop", "expected"),
    [
        ({}, False, {"1": "correct", "1.0": "correct", "TRUE": "correct", "False": "incorrect"}),
        ({}, False, {"0.9": "incorrect", "Hint": "hint", "STUDY": "study", "2": None, "x": None}),
        ({"min_score": 0.5}, False, {"0,5": "correct", "0.4": "incorrect", "-1": None}),
        ({"min_score": 60}, False, {"60": "correct", "1": "incorrect"}),
        (
            {"outcomes": {"1": "incorrect", "2": "correct"}},
            False,
            {"1": "incorrect", "2.0": "correct"},
        ),
        ({}, True, {"OK_AMBIGUOUS": "correct", "INITIAL_HINT": "hint", "JIT": "ignore"}),
        ({}, True, {"was incorrect": "incorrect", "BUG": "incorrect", "2": None}),
        ({"outcomes": {"jit": "incorrect"}}, True, {"JIT": "incorrect"}),
    ],
)
def test_outcomes(settings, datashop, expected):
    chosen = InputSettings(**settings)
    assert {it: or_none(outcomes.meaning(it, chosen, datashop)) for it in expected} == expected
