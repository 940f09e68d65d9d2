"""Names of students and KCs, of which two spellings must not make two."""

from functools import cache
from unicodedata import normalize

from justlearned.logs.sql import literal, matches

PADDING = " \t\n\0\u00a0"
"""What may stand around a name without making it another one."""


def tidy(name: str) -> str:
    return normalize("NFC", name.strip(PADDING))


def unpadded_sql(text: str) -> str:
    return f"btrim({text}, {literal(PADDING)})"


def composed_sql(text: str) -> str:
    """Joins accents that are stored apart from their letters. Spark has no function for it."""
    letters = f"regexp_extract_all({text}, {literal(_LETTER)}, 0)"
    whole = f"coalesce(try_element_at({_compositions()}, letter), letter)"
    composed = f"array_join(transform({letters}, letter -> {whole}), '')"
    is_wide = f"octet_length({text}) > length({text})"
    return f"IF({is_wide} AND {matches(text, _ACCENT)}, {composed}, {text})"


_ACCENT = r"\p{M}"
_LETTER = r"\P{M}\p{M}*|\p{M}+"


@cache
def _compositions() -> str:
    letters = (chr(code) for code in range(0xC0, 0x3100))
    apart = {normalize("NFD", letter) for letter in letters}
    pairs = (f"{it}:{whole}" for it in sorted(apart) if (whole := normalize("NFC", it)) != it)
    return f"str_to_map({literal(','.join(pairs))})"
