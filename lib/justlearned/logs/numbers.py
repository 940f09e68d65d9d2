"""Numbers and yes-or-no cells as people write them: in SQL, and for one value in Python."""

import math
import re

from justlearned.logs.reasons import Reason
from justlearned.logs.sql import Rewrites, case, is_in, literal, matches, rarely, rewrite, rewritten

YES = frozenset({"true", "t", "yes", "y"})
NO = frozenset({"false", "f", "no", "n"})

EITHER_COMMA = r"^[+-]?[1-9]\d{0,2},\d{3}$"
EITHER_POINT = r"^[+-]?[1-9]\d{0,2}\.\d{3}$"
DECIMAL_COMMA = rf"(?!{EITHER_COMMA})^[+-]?[\d.]*,\d+$"
DECIMAL_POINT = rf"(?!{EITHER_POINT})^[+-]?[\d,]*\.\d+$"
_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_SPACES = "[ '\u00a0\u202f]"
_NUMERIC_ANSWER = r"^[+-]?\$?(\d[\d,]*\.?\d*|\.\d+)([eE][+-]?\d+|( \d+)?/\d+)? ?%?$"
_UNGROUP = ((r"^(-?[1-9]\d{0,2})[.,](\d{3})$", r"\g<1>\g<2>"),)
_BARE_ID = ((r"^(\d+)[.,]0$", r"\g<1>"),)

_is_plain = re.compile(_PLAIN, re.ASCII).match
_is_numeric_answer = re.compile(_NUMERIC_ANSWER, re.ASCII).match


def _to_plain(decimal_comma: bool | None) -> Rewrites:
    """`decimal_comma` says which of 1,234 and 1.234 is a thousand and more. With None, neither."""
    thousands = "[.]" if decimal_comma else ","
    lone_mark = ((rf"^([+-]?[1-9]\d{{0,2}}){thousands}(\d{{3}})$", r"\g<1>\g<2>"),)
    return (
        (rf"(?<=\d){_SPACES}(?=\d{{3}}(\D|$))", ""),
        *(() if decimal_comma is None else lone_mark),
        (r",(?=\d{3}[,.])|(?<=,\d{3}),(?=\d{3}$)", ""),
        (r"\.(?=\d{3}[,.])|(?<=\.\d{3})\.(?=\d{3}$)", ""),
        (",", "."),
    )


def number_sql(text: str, decimal_comma: bool | None = None, first: Rewrites = ()) -> str:
    """A finite double, or null. Bare digits, the common case, meet no regular expression."""
    plain = rewritten(text, first + _to_plain(decimal_comma))
    unusual = rarely(f"regexp_substr({plain}, {literal(_PLAIN)})")
    marks = ("",) if first or decimal_comma else ("", ".")
    is_bare = is_in(f"btrim({text}, '0123456789')", marks)
    digits = case([(f"{text} IS NULL", "NULL"), (is_bare, text)], unusual)
    return f"nanvl(try_cast({digits} AS DOUBLE) % 1e308, NULL)"  # infinity leaves NaN


def number(text: str, decimal_comma: bool | None = None) -> float | None:
    if not _is_plain(text) or (decimal_comma and "." in text):
        text = rewrite(text, _to_plain(decimal_comma))
        if not _is_plain(text):
            return None
    value = float(text)
    return value if math.isfinite(value) else None


def doubtful(decimal_comma: bool | None) -> tuple[str, str, Reason]:
    """The numbers that cannot be trusted: a mark that they hold, their pattern, and why."""
    if decimal_comma is None:
        return ",", EITHER_COMMA, Reason.COMMA
    other = (".", DECIMAL_POINT) if decimal_comma else (",", DECIMAL_COMMA)
    return *other, Reason.OTHER_DECIMAL_MARK


def doubt_about(text: str, decimal_comma: bool | None) -> Reason | None:
    mark, pattern, reason = doubtful(decimal_comma)
    return reason if mark in text and re.match(pattern, text) else None


def sure_number(text: str, decimal_comma: bool | None) -> float | None:
    """As `number`, but None too where the decimal mark is in doubt."""
    return None if doubt_about(text, decimal_comma) else number(text, decimal_comma)


def milliseconds_sql(text: str) -> str:
    """These are whole and large, so 32.454 and 32,454 both have a thousands mark."""
    return number_sql(text, first=_UNGROUP)


def id_sql(text: str) -> str:
    """A numeric id without the `.0` that data frames add."""
    bare = rewritten(text, _BARE_ID)
    return f"IF(substr({text}, -2) IN ('.0', ',0'), {rarely(bare)}, {text})"


def bare_id(text: str | None) -> str | None:
    return rewrite(text, _BARE_ID) if text and text.endswith((".0", ",0")) else text


def flag_sql(text: str) -> str:
    words = [(is_in(f"lower({text})", YES), "true"), (is_in(f"lower({text})", NO), "false")]
    usual = [(f"{text} IS NULL", "NULL"), (f"{text} IN ('0', '1')", f"{text} = '1'")]
    return case(usual, rarely(case(words, f"{number_sql(text)} > 0")))


def flag(text: str) -> bool | None:
    if (word := text.lower()) in YES or word in NO:
        return word in YES
    return None if (value := number(text)) is None else value > 0


def numeric_answer_sql(text: str) -> str:
    return f"(ascii({text}) <= ascii('9') AND {matches(text, _NUMERIC_ANSWER)})"


def numeric_answer(text: str) -> bool:
    return _is_numeric_answer(text) is not None
