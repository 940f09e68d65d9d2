"""Numbers, ids and yes-or-no cells as people write them."""

import math
import re

import pyarrow as pa
import pyarrow.compute as pc

from justlearned.logs.reasons import Reason

YES = frozenset({"true", "t", "yes", "y"})
NO = frozenset({"false", "f", "no", "n"})

EITHER_COMMA = r"^[+-]?[1-9]\d{0,2},\d{3}$"
EITHER_POINT = r"^[+-]?[1-9]\d{0,2}\.\d{3}$"
DECIMAL_COMMA = rf"(?!{EITHER_COMMA})^[+-]?[\d.]*,\d+$"
DECIMAL_POINT = rf"(?!{EITHER_POINT})^[+-]?[\d,]*\.\d+$"

is_rounded = re.compile(r"\d([.,]\d{1,5})?E\+(1[1-9]|2\d)$").match
"""A spreadsheet keeps six digits of a number that has twelve or more."""
is_numeric_answer = re.compile(
    r"[+-]?\$?(\d[\d,]*\.?\d*|\.\d+)([eE][+-]?\d+|( \d+)?/\d+)? ?%?$", re.ASCII
).match
_is_plain = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$", re.ASCII).match


def number(text: str, decimal_comma: bool | None = None) -> float | None:
    """`decimal_comma` says which of 1,234 and 1.234 is over a thousand. With None, neither is."""
    if not _is_plain(text) or (decimal_comma and "." in text):
        text = re.sub("(?<=\\d)[ '\u00a0\u202f](?=\\d{3}(\\D|$))", "", text)
        if decimal_comma is not None and re.match(
            EITHER_POINT if decimal_comma else EITHER_COMMA, text
        ):
            text = re.sub("[.,]", "", text)
        text = re.sub(r",(?=\d{3}[,.])|(?<=,\d{3}),(?=\d{3}$)", "", text)
        text = re.sub(r"\.(?=\d{3}[,.])|(?<=\.\d{3})\.(?=\d{3}$)", "", text).replace(",", ".")
        if not _is_plain(text):
            return None
    value = float(text)
    return value if math.isfinite(value) else None


def sure_number(text: str, decimal_comma: bool | None) -> float | Reason | None:
    """As `number`, unless the decimal mark is in doubt."""
    if decimal_comma is None:
        return Reason.COMMA if "," in text and re.match(EITHER_COMMA, text) else number(text)
    if re.match(DECIMAL_POINT if decimal_comma else DECIMAL_COMMA, text):
        return Reason.OTHER_DECIMAL_MARK
    return number(text, decimal_comma)


def bare_numbers(texts: pa.Array, with_point: bool = False, most_digits: int = 15) -> pa.Array:
    """The cells that are just a few digits, as numbers. The others are null."""
    if pa.types.is_integer(texts.type) or pa.types.is_float64(texts.type):  # from a table
        values = texts.cast(pa.float64(), safe=False)
        fits = pc.less(pc.abs(values), 10.0**most_digits)
        return pc.if_else(
            fits if with_point else pc.and_(fits, pc.equal(pc.floor(values), values)), values, None
        )
    digits = pc.replace_substring(texts, ".", "", max_replacements=1) if with_point else texts
    is_bare = pc.and_(
        pc.ascii_is_decimal(digits), pc.less_equal(pc.binary_length(digits), most_digits)
    )
    return pc.if_else(is_bare, texts, None).cast(pa.float64())


def count(text: str) -> int | None:
    value = number(text)
    return int(value) if value is not None and abs(value) < 2**31 else None


def seconds_of_milliseconds(text: str) -> float | None:
    """Milliseconds are whole and many, so 32.454 and 32,454 both have a thousands mark."""
    value = number(text, decimal_comma="." in text)
    return None if value is None else value / 1000


def flag(text: str) -> bool | None:
    if (word := text.lower()) in YES or word in NO:
        return word in YES
    return None if (value := number(text)) is None else value > 0


def bare_id(text: str) -> str:
    """A numeric id without the `.0` that data frames add."""
    return text[:-2] if text.endswith((".0", ",0")) and text[:-2].isdecimal() else text
