"""What an outcome means: in SQL, and for one value in Python."""

from justlearned.logs.numbers import NO, YES, number, number_sql
from justlearned.logs.sql import case, holds_any, is_in, literal, rarely
from justlearned.settings.input import InputSettings

GRADED = ("correct", "incorrect", "hint")

WORDS = {
    "correct": YES | {"correct", "right", "ok"},
    "incorrect": NO | {"incorrect", "wrong", "error", "bug"},
    "hint": frozenset({"hint", "help"}),
    "ignore": frozenset({"study", "unknown"}),
}

# DataShop classes an outcome by what it contains. "incorrect" contains "correct", so order counts.
_PARTS = {
    "hint": ("hint", "help"),
    "incorrect": ("incorrect", "error", "bug"),
    "correct": ("correct", "ok"),
}


def meaning_sql(text: str, settings: InputSettings, datashop: bool) -> str:
    """correct, incorrect, hint or ignore. Null for an outcome that has no meaning."""
    usual = [(f"{text} IS NULL", "'ignore'")] + [
        (f"{text} = '{word}'", literal(meaning(word, settings, datashop) or ""))
        for word in ("1", "0", *GRADED, *map(str.upper, GRADED))
    ]
    read = f"named_struct('word', lower({text}), 'score', {number_sql(text)})"
    by_rule = _by_rule_sql("_given.word", "_given.score", settings, datashop)
    return case(usual, rarely(by_rule, given=read))


def _by_rule_sql(word: str, score: str, settings: InputSettings, datashop: bool) -> str:
    branches: list[tuple[str, str]] = []
    for text, meant in settings.outcomes.items():
        code = number(text)
        same = f"{word} = {literal(text.lower())}" if code is None else f"{score} = {code!r}D"
        branches.append((same, meant))
    branches += [(is_in(word, words), meant) for meant, words in WORDS.items()]
    in_range = f"{score} BETWEEN 0 AND {_top_score(settings)!r}D"
    branches += [(f"{in_range} AND {score} >= {settings.min_score!r}D", "correct")]
    branches += [(in_range, "incorrect")]
    if datashop:
        branches += [(holds_any(word, parts), meant) for meant, parts in _PARTS.items()]
        branches += [(f"{score} IS NULL", "ignore")]
    return case((condition, literal(meant)) for condition, meant in branches)


def meaning(text: str, settings: InputSettings, datashop: bool = False) -> str | None:
    word, score = text.lower(), number(text)
    for given, meant in settings.outcomes.items():
        if given.lower() == word or (score is not None and number(given) == score):
            return meant
    if score is not None:
        graded = "correct" if score >= settings.min_score else "incorrect"
        return graded if 0 <= score <= _top_score(settings) else None
    known = [meant for meant, words in WORDS.items() if word in words]
    if datashop:
        known += [meant for meant, parts in _PARTS.items() if any(part in word for part in parts)]
        known += ["ignore"]
    return known[0] if known else None


def _top_score(settings: InputSettings) -> float:
    return 1.0 if settings.min_score <= 1 else 1e308
