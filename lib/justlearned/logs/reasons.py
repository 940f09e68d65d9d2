"""Why a row cannot be used, what to do about it, and the stated limits."""

import re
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
    ROUNDED = (
        "a student, time or order that has lost digits, as when a spreadsheet writes 1.70E+12",
        "Use the original export, or save it with that column formatted as text.",
        True,
    )
    DATE_ORDER = (
        "a date whose day and month cannot be told apart",
        "Set input.date_order to day_first or month_first.",
        True,
    )
    DAY_FIRST = (
        "a date with the day first",
        "Set input.date_order=day_first, once all dates are written that way.",
        True,
    )
    MONTH_FIRST = (
        "a date with the month first",
        "Set input.date_order=month_first, once all dates are written that way.",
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
    MANY_CELLS = ("more cells than the header has", "Quote cells that hold the separator.")
    FEW_CELLS = ("too few cells", "Check that the file is complete.")
    NO_STUDENT = ("no student", "Check input.columns.student_id and input.missing.")
    NO_TIME = ("no time", "Fill it in. If the file is in order, --set input.columns.time=")
    NO_ORDER = ("no order", "Fill it in. If the file is in order, --set input.columns.order=")
    TIME = (
        "a time that is not a date and time",
        "Write times as 2024-01-31 14:05:00. For a clock that counts from zero, "
        "--set input.time_unit=seconds. If the file is in order, --set input.columns.time=",
    )
    ORDER = (
        "an order that is not a number",
        "Write it as one. If the file is in order, --set input.columns.order=",
    )
    ATTEMPT = (
        "an attempt that is not a number",
        "Write it as one, or go without: --set input.columns.attempt=",
    )
    HELP = (
        "a help cell that is neither yes nor no",
        "List the values that mark a hint: --set input.help_values=WORD",
    )
    SCORE = (
        "an outcome outside 0 to 1",
        "Say what the codes mean, as in --set input.outcomes.1=incorrect "
        "--set input.outcomes.2=correct, or give the pass mark in input.min_score.",
    )
    OUTCOME = (
        "an outcome that is not known",
        "Say what it means: --set input.outcomes.WORD=correct, incorrect, hint, study or ignore.",
    )

    def __init__(self, text: str, remedy: str, stops: bool = False) -> None:
        self.text, self.remedy, self.stops = text, remedy, stops


MISSHAPEN = (Reason.LONG_LINE, Reason.MANY_CELLS, Reason.FEW_CELLS)
"""These hold whatever a filter says, since the row's cells cannot be trusted."""
UNSURE_OF_STUDENT = [reason.text for reason in (*MISSHAPEN, Reason.NO_STUDENT)]
"""Any cell of such a row may be its student."""
ONLY_IF_GRADED = (Reason.NO_TIME, Reason.NO_ORDER)
"""A row that is not graded is in no step, so it needs no place in the order."""
DATE_ORDERS = {Reason.DAY_FIRST.text: "day_first", Reason.MONTH_FIRST.text: "month_first"}


def may_mend(setting: str, why: str) -> bool:
    """Whether the remedy for that reason names the setting. An older reason's may have."""
    remedy = next((reason.remedy for reason in Reason if reason.text == why), setting)
    return any(setting.startswith(name) for name in re.findall(r"input\.(?:columns\.)?\w+", remedy))
