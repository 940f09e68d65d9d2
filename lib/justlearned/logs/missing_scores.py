"""Finds codes such as -999, which statistics packages write for a score that is missing."""

import re
from collections.abc import Collection

from justlearned.errors import JustLearnedError

_CUSTOMARY = re.compile(r"-[1789]|-?(77+|88+|9+[6-9])")


def missing_codes(scores: Collection[float], source: str) -> set[float]:
    """The customary codes that plainly are not scores. Refuses one that may be either."""
    suspects = {s for s in scores if s.is_integer() and _CUSTOMARY.fullmatch(str(int(s)))}
    others = set(scores) - suspects
    if len(others) < 2:  # a few marks out of 100 may all look like codes
        others = {score for score in scores if 0 <= score <= 100}
    if len(others) < 2:
        return set()
    low, high = min(others), max(others)
    codes = set()
    for suspect in sorted(suspects):
        ranges_away = max(low - suspect, suspect - high) / (high - low)
        wrong_sign = suspect < 0 <= low
        if (wrong_sign and suspect < -9) or (ranges_away > 1 and not -9 <= suspect <= 99):
            codes.add(suspect)
        elif wrong_sign or ranges_away > (0 if abs(suspect) > 100 else 0.5):
            raise JustLearnedError(
                f"{source} has the score {suspect:g}, and its other scores run from {low:g} to "
                f"{high:g}. If that stands for no score, add --missing={suspect:g}. If every "
                "number is a real score, add --missing=none."
            )
    return codes
