"""Finds codes such as -999, which statistics packages write for a score that is missing."""

import re
from collections.abc import Collection

from justlearned.errors import JustLearnedError

_CUSTOMARY = re.compile(r"-[1789]|-?(77+|88+|9+[6-9])(\.9+)?")


def missing_codes(scores: Collection[float], source: str, refuse_doubtful: bool) -> set[float]:
    """The customary codes that plainly are not scores. A doubtful one may be either."""
    suspects = {score for score in scores if _CUSTOMARY.fullmatch(f"{score:.12g}")}
    others = set(scores) - suspects
    if len(others) < 2:  # a few marks out of 100 may all look like codes
        others = {score for score in scores if 0 <= score <= 100}
    if len(others) < 2:
        return set()
    low, high = min(others), max(others)
    codes, doubtful = set(), []
    for suspect in sorted(suspects):
        ranges_away = max(low - suspect, suspect - high) / (high - low)
        is_lone_negative, could_be_a_mark = suspect < 0 <= low, -10 < suspect <= 100
        if not could_be_a_mark and (is_lone_negative or ranges_away > 1):
            codes.add(suspect)
        elif is_lone_negative or ranges_away > (0.5 if could_be_a_mark else 0):
            doubtful.append(f"{suspect:g}")
    if doubtful and refuse_doubtful:
        raise JustLearnedError(
            f"{source} has scores from {low:g} to {high:g}, and also {' and '.join(doubtful)}. If "
            f"that stands for no score, add --missing={','.join(doubtful)}. If it is a real "
            "score, add --missing=none."
        )
    return codes
