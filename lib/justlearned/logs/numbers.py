"""Numbers and yes-or-no cells as people write them: in SQL, and for one value in Python."""

import math
import re

from justlearned.logs.sql import Rewrites, case, is_in, literal, matches, rarely, rewrite, rewritten

YES = frozenset({"true", "t", "yes", "y"})
NO = frozenset({"false", "f", "no", "n"})

EITHER_COMMA = r"^[+-]?[1-9]\d{0,2},\d{3}$"
DECIMAL_COMMA = r"^[+-]?\d*,\d+$"
_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_SPACES = "[ '\u00a0\u202f]"
_NUMERIC_ANSWER = r"^[+-]?\$?(\d[\d,]*\.?\d*|\.\d+)(( \d+)?/\d+)? ?%?$"
_UNGROUP = ((r"^(-?[1-9]\d{0,2})[.,](\d{3})$", r"\g<1>\g<2>"),)
_BARE_ID = ((r"^(\d+)[.,]0$", r"\g<1>"),)

_is_plain = re.compile(_PLAIN, re.ASCII).match
_is_numeric_answer = re.compile(_NUMERIC_ANSWER, re.ASCII).match


def _to_plain(decimal_comma: bool | None) -> Rewrites:
    lone_comma = () if decimal_comma else ((r"^([+-]?[1-9]\d{0,2}),(\d{3})$", r"\g<1>\g<2>"),)
    return (
        (rf"(?<=\d){_SPACES}(?=\d{{3}}(\D|$))", ""),
        *lone_comma,
        (r",(?=\d{3}[,.])|(?<=,\d{3}),(?=\d{3}$)", ""),
        (r"\.(?=\d{3}[,.])|(?<=\.\d{3})\.(?=\d{3}$)", ""),
        (",", "."),
    )


def number_sql(text: str, decimal_comma: bool | None, first: Rewrites = ()) -> str:
    """A finite double, or null. Bare digits, the common case, meet no regular expression."""
    plain = rewritten(text, first + _to_plain(decimal_comma))
    unusual = rarely(f"regexp_substr({plain}, {literal(_PLAIN)})")
    is_bare = f"btrim({text}, '0123456789') " + ("= ''" if first else "IN ('', '.')")
    digits = case([(f"{text} IS NULL", "NULL"), (is_bare, text)], unusual)
    return f"nanvl(try_cast({digits} AS DOUBLE) % 1e308, NULL)"  # infinity leaves NaN


def number(text: str, decimal_comma: bool | None) -> float | None:
    if not text.isascii() or not (text.isdigit() or _is_plain(text)):
        text = rewrite(text, _to_plain(decimal_comma))
        if not _is_plain(text):
            return None
    value = float(text)
    return value if math.isfinite(value) else None


def count_sql(text: str) -> str:
    """A number that is whole by nature, so that 32.454 and 32,454 both have a thousands mark."""
    return number_sql(text, True, first=_UNGROUP)


def count(text: str) -> float | None:
    return number(rewrite(text, _UNGROUP), True)


def id_sql(text: str) -> str:
    """A numeric id without the `.0` that data frames add."""
    bare = rewritten(text, _BARE_ID)
    return f"IF(substr({text}, -2) IN ('.0', ',0'), {rarely(bare)}, {text})"


def bare_id(text: str | None) -> str | None:
    return rewrite(text, _BARE_ID) if text and text.endswith((".0", ",0")) else text


def flag_sql(text: str) -> str:
    words = [(is_in(f"lower({text})", YES), "true"), (is_in(f"lower({text})", NO), "false")]
    usual = [(f"{text} IS NULL", "NULL"), (f"{text} IN ('0', '1')", f"{text} = '1'")]
    return case(usual, rarely(case(words, f"{number_sql(text, True)} > 0")))


def flag(text: str) -> bool | None:
    if (word := text.lower()) in YES or word in NO:
        return word in YES
    return None if (value := number(text, True)) is None else value > 0


def numeric_answer_sql(text: str) -> str:
    return f"(ascii({text}) <= ascii('9') AND {matches(text, _NUMERIC_ANSWER)})"


def numeric_answer(text: str) -> bool:
    return _is_numeric_answer(text) is not None
