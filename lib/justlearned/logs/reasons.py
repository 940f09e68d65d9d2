"""Why a row cannot be used, what to do about it, and the stated limits."""

from enum import Enum

MAX_LINE = 4_000_000
MAX_COLUMNS = 10_000
MAX_KCS = 200


class Reason(Enum):
    """A reason that `stops` puts the other rows in doubt too, so one such row ends the run."""

    LONG_LINE = (f"a line of over {MAX_LINE:,} characters", "Check that this is a log.", True)
    MANY_KCS = (f"over {MAX_KCS} KCs on one row", "Check the KC column and model.", True)
    ENCODING = (
        "a student or KC with bytes that are not valid text",
        "Name the file's encoding, as in --set input.encoding=windows-1252.",
        True,
    )
    DATE_ORDER = (
        "a date whose day and month cannot be told apart",
        "Set input.date_order to day_first or month_first.",
        True,
    )
    OTHER_DATE_ORDER = (
        "a date with day and month in the other order",
        "Write all dates one way, and check input.date_order.",
        True,
    )
    COMMA = (
        "a number whose comma or point may mark decimals or thousands",
        "Set input.decimal_comma to true or false.",
        True,
    )
    OTHER_DECIMAL_MARK = (
        "a number with the other decimal mark",
        "Write all numbers one way, and check input.decimal_comma.",
        True,
    )
    MANY_CELLS = ("more cells than the header has", "Quote cells that hold the separator.", False)
    FEW_CELLS = ("too few cells", "Check that the file is complete.", False)
    NO_STUDENT = ("no student", "Check input.columns.student_id and input.missing.", False)
    NO_TIME = ("no time", "Fill it in, or go without: --set input.columns.time=", False)
    TIME = (
        "a time that is not a date and time",
        "Write times as 2024-01-31 14:05:00. For a clock that counts from zero set "
        "input.time_unit, and to go without times, --set input.columns.time=",
        False,
    )
    ORDER = (
        "an order that is not a number",
        "Fill it in, or go without: --set input.columns.order=",
        False,
    )
    ATTEMPT = (
        "an attempt that is not a number",
        "Fill it in, or go without: --set input.columns.attempt=",
        False,
    )
    SCORE = (
        "an outcome outside 0 to 1",
        "Say what the codes mean, as in --set input.outcomes.1=incorrect "
        "--set input.outcomes.2=correct, or give the pass mark in input.min_score.",
        False,
    )
    OUTCOME = (
        "an outcome that is not known",
        "Say what it means: --set input.outcomes.WORD=correct, incorrect, hint or ignore.",
        False,
    )

    def __init__(self, text: str, remedy: str, stops: bool) -> None:
        self.text, self.remedy, self.stops = text, remedy, stops
