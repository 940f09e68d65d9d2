"""What an outcome means."""

from justlearned.logs.reasons import Reason
from justlearned.logs.values.numbers import NO, YES, number
from justlearned.settings.input import InputSettings

GRADED = ("correct", "incorrect", "hint")

_WORDS = {
    "correct": YES | {"correct", "right", "ok"},
    "incorrect": NO | {"incorrect", "wrong", "error", "bug"},
    "hint": frozenset({"hint", "help"}),
    "study": frozenset({"study"}),
    "ignore": frozenset({"unknown"}),
}

# DataShop classes an outcome by what it contains. "incorrect" contains "correct", so order counts.
_PARTS = {
    "hint": ("hint", "help"),
    "incorrect": ("incorrect", "error", "bug"),
    "correct": ("correct", "ok"),
    "ignore": ("",),
}


def meaning(text: str, settings: InputSettings, datashop: bool = False) -> str | Reason:
    """correct, incorrect, hint, study or ignore."""
    word, score = text.lower(), number(text)
    for given, meant in settings.outcomes.items():
        if given.lower() == word or (score is not None and number(given) == score):
            return meant
    if score is not None:
        if score < 0 or settings.min_score <= 1 < score:
            return Reason.SCORE
        return "correct" if score >= settings.min_score else "incorrect"
    known = [meant for meant, words in _WORDS.items() if word in words]
    if datashop:
        known += [meant for meant, parts in _PARTS.items() if any(part in word for part in parts)]
    if known[:1] == ["study"] and not settings.studies:
        return "ignore"
    return known[0] if known else Reason.OUTCOME
