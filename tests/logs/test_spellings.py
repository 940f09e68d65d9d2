"""Times, numbers and outcomes read to the right values, and alike in SQL and in Python."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from justlearned.logs import numbers, outcomes, times
from justlearned.logs.sql import literal
from justlearned.settings.input import InputSettings

MONTH_FIRST = InputSettings(date_order="month_first")


def micros(*parts):
    return round(datetime(*parts, tzinfo=UTC).timestamp() * 1000) * 1000


def in_sql(spark, texts, sql):
    frame = spark.createDataFrame([(list(texts),)], "texts array<string>")
    return [row[0] for row in frame.selectExpr("explode(texts) AS x").selectExpr(sql).collect()]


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


@pytest.mark.parametrize("zone", ["UTC", "Pacific/Apia"])
def test_times(spark, zone):
    spark.conf.set("spark.sql.session.timeZone", zone)
    try:
        read = in_sql(spark, TIMES, times.time_sql("x", MONTH_FIRST))
    finally:
        spark.conf.set("spark.sql.session.timeZone", "UTC")
    read = [tuple(time) if time and time.clock is not None else None for time in read]
    assert dict(zip(TIMES, read, strict=True)) == TIMES
    assert {text: times.clock_and_offset(text, MONTH_FIRST) for text in TIMES} == TIMES


@given(
    st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(
        ["%d/%m/%Y %H:%M:%S", "%d.%m.%y %H:%M:%S", "%Y/%m/%d %I:%M:%S %p", "%d %b %Y %H:%M:%S"]
    ),
)
def test_any_time_survives_its_spelling(time, spelling):
    read = times.clock_and_offset(time.strftime(spelling), InputSettings(date_order="day_first"))
    assert read == (micros(*time.timetuple()[:6]), None)


def test_day_and_month_are_not_guessed():
    assert times.clock_and_offset("1/2/2024 10:00", InputSettings()) is None


def test_a_clock_from_zero_needs_its_unit():
    assert times.clock_and_offset("40915", InputSettings(time_unit="seconds")) == (40915e6, 0)


@pytest.mark.parametrize(
    ("comma", "point", "either"), [(True, 1234, 1.234), (False, 1.234, 1234), (None, 1.234, 1.234)]
)
def test_numbers(spark, comma, point, either):
    expected = {"12": 12, "1.5": 1.5, "1,5": 1.5, "0,125": 0.125, "-3": -3, "1.25e2": 125}
    expected |= dict.fromkeys(["1,234.5", "1.234,5", "1\u00a0234,5"], 1234.5)
    expected |= {"1,234,567": 1234567, "1.234.567": 1234567, "1.234": point, "1,234": either}
    expected |= dict.fromkeys(["inf", "NaN", "1e999", "5d", "about 3", "1.2.3", "\uff11"])
    assert in_sql(spark, expected, numbers.number_sql("x", comma)) == list(expected.values())
    assert {text: numbers.number(text, comma) for text in expected} == expected


def test_milliseconds_have_no_decimals_to_mistake(spark):
    expected = {"32.454": 32454, "32,454": 32454, "3.0": 3, "3.000": 3000, "-1.200": -1200}
    assert in_sql(spark, expected, numbers.milliseconds_sql("x")) == list(expected.values())


@pytest.mark.parametrize(
    ("settings", "datashop", "expected"),
    [
        ({}, False, {"1": "correct", "1.0": "correct", "TRUE": "correct", "False": "incorrect"}),
        ({}, False, {"0.9": "incorrect", "Hint": "hint", "STUDY": "ignore", "2": None, "x": None}),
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
def test_outcomes(spark, settings, datashop, expected):
    chosen = InputSettings(**settings)
    read = in_sql(spark, expected, outcomes.meaning_sql("x", chosen, datashop))
    assert read == list(expected.values())
    assert {text: outcomes.meaning(text, chosen, datashop) for text in expected} == expected


def test_text_stays_text_in_sql(spark):
    text = "a'b\\'; -- ${env:HOME} \"`\n\0 \u6362\U0001f469"
    assert spark.sql(f"SELECT {literal(text)}").first()[0] == text
