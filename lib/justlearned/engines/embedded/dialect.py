"""Keeps Sail from answering a user's SQL otherwise than Spark would.

Some of its functions differ without a word, such as `timestampdiff`, `date_part` and `rand`. So
only those that are tested against Spark are let through.
"""

import re

from justlearned.engines.engine import NeedsSparkError

TESTED_FUNCTIONS = frozenset(
    """
    abs array array_contains array_join avg bigint bool_and bool_or cast ceil char_length coalesce
    collect_list collect_set concat concat_ws contains corr count count_if covar_pop covar_samp
    cume_dist date date_format date_trunc day dayofweek dense_rank double element_at endswith exp
    explode first_value floor greatest hour if ifnull instr int isnotnull isnull lag last_value lead
    least length ln log log10 log2 lower lpad ltrim max max_by mean median min min_by minute
    mod mode month named_struct ntile nullif nvl percent_rank percentile pmod pow power rank
    regexp_extract regexp_replace replace round row_number rtrim sha2 sign size sort_array
    split split_part sqrt startswith std stddev stddev_pop stddev_samp string substr substring sum
    to_date to_timestamp trim try_cast try_element_at unix_seconds upper var_pop var_samp variance
    weekofyear xxhash64 year
    """.split()  # noqa: SIM905
)
_KEYWORDS = re.compile(
    "all|and|as|between|by|case|cube|decimal|distinct|else|except|exists|filter|from|having|in|"
    "intersect|join|like|not|on|or|over|rollup|select|sets|then|union|using|values|when|where"
)

_TEXT = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|--[^\n]*|/\*(?s:.*?)\*/"""
_ROW = r"\(([^()'\",]+(?:,[^()'\",]+)+)\)"
_OPENING = r"(?:\b(?:on|where|having|when|and|or|not|select)|[(,])\s*"
_COMPARISON = r"\s*[=<>!]+\s*"
_SIMPLE_ROWS = re.compile(rf"{_TEXT}|({_OPENING}){_ROW}({_COMPARISON}){_ROW}", re.IGNORECASE)
_DECIMAL = re.compile(rf"{_TEXT}|(?<![\w.])(\d+\.\d*|\.\d+)(?![\w.])")
_ANSWERED_WRONGLY = {
    r"\b(intersect|except|minus)\s+all\b": "INTERSECT ALL or EXCEPT ALL",
    rf"\){_COMPARISON}\((?!\s*select\b)([^()]|\([^()]*\))*,": "Comparing rows of expressions",
}


def for_sail(sql: str) -> str:
    """Decimals become doubles, as Sail divides them to five places only."""
    sql = _SIMPLE_ROWS.sub(_by_position, sql)
    return _DECIMAL.sub(lambda found: f"{found[1]}D" if found[1] else found[0], sql)


def require_tested(sql: str) -> None:
    bare = re.sub(_TEXT, "''", sql).lower()
    for pattern, what in _ANSWERED_WRONGLY.items():
        if re.search(pattern, bare):
            raise NeedsSparkError(what)
    for name in re.findall(r"(\w+)\s*\(", bare):
        if name not in TESTED_FUNCTIONS and not _KEYWORDS.fullmatch(name):
            raise NeedsSparkError(f"{name}(), which the embedded engine may work out differently,")


def _by_position(found: re.Match[str]) -> str:
    """In `(a, b) = (c, d)`, Spark pairs values by position and Sail by name. This names them."""
    opening, left, comparison, right = found.groups()
    return f"{opening} {_struct(left)}{comparison}{_struct(right)}" if left else found[0]


def _struct(values: str) -> str:
    named = (f"'_{at}', {value}" for at, value in enumerate(values.split(",")))
    return f"named_struct({', '.join(named)})"
