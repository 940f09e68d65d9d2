"""Finds columns in a header, whatever their letter case, spacing and order."""

import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache
from unicodedata import normalize

# Spreadsheets keep "KC (x)". R, pandas, Spark and Delta tables each respell or number it.
_QUALIFIED = r"(?:{0})(?: *\((.*)\)[._]*\d*|\.\.(.*?)\.(?:\.\d+)?|__(.*)_\d*|[_ ](.+)|)"
_KC = re.compile(_QUALIFIED.format(r"kc|knowledge[ _.]component"), re.IGNORECASE)
_LEVEL = re.compile(_QUALIFIED.format("level"), re.IGNORECASE)


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """What is left of a name when case, spaces and punctuation are set aside."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", name).casefold()) or name


def closest(name: str, names: Iterable[str], cutoff: float = 0.7) -> str | None:
    by_key = {key(other): other for other in names}
    found = get_close_matches(key(name), by_key, n=1, cutoff=cutoff)
    return by_key[found[0]] if found else None


def listed(names: Iterable[str], limit: int = 30) -> str:
    distinct = [name[:60] for name in dict.fromkeys(names) if name]
    more = f" and {len(distinct) - limit} more" if len(distinct) > limit else ""
    return ", ".join(distinct[:limit]) + more


class Header:
    def __init__(self, names: Iterable[str]) -> None:
        self.names = tuple(names)
        self._by_key: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(self.names):
            self._by_key[key(name)].append(position)

    def find(self, name: str) -> tuple[int, ...]:
        """Every position of `name`. Exact spellings, if there are any, shut out the others."""
        alike = self._by_key.get(key(name), []) if name else []
        return tuple([at for at in alike if self.names[at] == name] or alike)

    def copies_of(self, position: int) -> list[int]:
        """pandas and R number a repeated name: kc, kc.1, kc.2."""
        numbered = re.compile(re.escape(self.names[position]) + r"\.\d+")
        return [at for at, name in enumerate(self.names) if numbered.fullmatch(name)]

    def lacks(self, *names: str) -> str:
        """The sentences that say that `names` are not here, and what is."""
        near = [repr(other) for name in names if (other := closest(name, self.names))]
        guess = f" Is it {' and '.join(near)}?" if near else ""
        absent = " or ".join(map(repr, names))
        return f"has no column {absent}.{guess} Its columns are: {listed(self.names)}."

    def kc_models(self) -> dict[str, tuple[int, ...]]:
        models = self._qualified(_KC)
        return {
            name or "Default": positions
            for name, positions in models.items()
            if not re.match(r"category[ _.]*[(_.]|category$", name, re.IGNORECASE)
        }

    def levels(self) -> tuple[int, ...]:
        """Curriculum levels by name, so that the order of the columns changes nothing."""
        levels = self._qualified(_LEVEL)
        return tuple(at for name in sorted(levels, key=key) for at in levels[name])

    def _qualified(self, pattern: re.Pattern[str]) -> dict[str, tuple[int, ...]]:
        groups: dict[str, tuple[int, ...]] = {}
        for position, name in enumerate(self.names):
            if found := pattern.fullmatch(normalize("NFKC", name)):
                inner = "".join(found.groups("")).strip()
                groups[inner] = (*groups.get(inner, ()), position)
        return groups
