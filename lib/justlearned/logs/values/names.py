"""Names of students and KCs. Two spellings must not make two names, nor a list one."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple
from unicodedata import normalize

from justlearned.errors import JustLearnedError
from justlearned.settings.input import InputSettings

BETWEEN_KCS = "\x1f"
"""Joins a row's KCs while it is read."""

_SURE_SEPARATORS = ";|,_ "
_PADDING = " \t\n\0\u00a0"
_SPACES = str.maketrans(
    dict.fromkeys([0x9, 0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " ")
    | dict.fromkeys([0x200B, 0x2060, 0xFEFF], "")  # these have no width
)
_ITEM = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+"""
_ITEMS = rf"\s*(?:(?:{_ITEM})(?:\s*,\s*|\s+|(?=[\])}}])))*+"
_is_written_list = re.compile(rf"\[{_ITEMS}\]|(c|(?=.*,))\({_ITEMS}\)|\{{{_ITEMS}\}}").fullmatch
"""As Python, JSON, R and PostgreSQL write a list."""
_is_numbers = re.compile(r"[\d_ ;|]+").fullmatch


def tidy(name: str, exact_spaces: bool = False) -> str:
    if name.isascii() and "\t" not in name:
        return name.strip(_PADDING)
    return normalize("NFC", (name if exact_spaces else name.translate(_SPACES)).strip(_PADDING))


def kcs_in(cell: str, settings: InputSettings, separator: str | None) -> set[str]:
    """With no `separator`, a cell may hold a~~b or a list in brackets. An empty one splits none."""
    if separator is None and _is_written_list(cell):
        parts = list(map(_unquoted, re.findall(_ITEM, cell)))
    elif separator == ",":
        parts = _unwrapped(cell).split(",")
    else:
        parts = cell.split("~~" if separator is None else separator or BETWEEN_KCS)
    names = {tidy(part, settings.exact_spaces) for part in parts}
    return names - {"", "noskill", *settings.missing}


class ListSign(NamedTuple):
    separator: str
    example: str
    is_sure: bool

    def refusal(self) -> JustLearnedError:
        return JustLearnedError(
            f"The KC {self.example!r} may be a list of KCs. If it is, --set "
            f"'input.kc_separator={json.dumps(self.separator)}'. If it is one name, --set "
            f"'input.kc_separator={'' if self.separator == '_' else '~~'}'."
        )


def list_separator(kcs: Iterable[str], are_ids: bool = False) -> ListSign | None:
    """Whether some of these names look like lists. The sign of one is that its parts occur alone.

    Names seldom hold a semicolon or a bar, so there it is enough that a part recurs. Underscores
    and spaces are common, so they count only between numbers.
    """
    written = {_unwrapped(kc): kc for kc in sorted(kcs)}
    for separator in _SURE_SEPARATORS + "+/-\n":
        lists = {
            written[name]: [part.strip() for part in name.strip(separator).split(separator)]
            for name in written
            if separator in name and (separator not in "_ " or _is_numbers(name))
        }
        clear = [
            name for name, parts in lists.items() if len(parts) > 1 and written.keys() >= set(parts)
        ]
        uses = Counter(part for parts in (*lists.values(), written) for part in set(parts))
        if separator in ";|":
            likely = [name for name, parts in lists.items() if any(uses[it] > 1 for it in parts)]
            clear += [name for name in likely if _is_numbers(name) and name not in clear]
        elif separator == "_":
            likely = [name for name, parts in lists.items() if are_ids or written.keys() & parts]
        elif separator == ",":  # as in "a, b" and "b, c"
            leading = {parts[0] for parts in lists.values()}
            likely = [
                name for name, parts in lists.items() if name in clear or parts[-1] in leading
            ]
        else:
            likely = clear
        if likely and 2 * len(likely) >= len(lists):
            is_sure = len(clear) >= max(2, 0.8 * len(lists)) and separator in _SURE_SEPARATORS
            return ListSign(separator, likely[0], is_sure)
    return None


def _unquoted(item: str) -> str:
    with suppress(ValueError):
        return str(json.loads(item))
    return re.sub(r"\\(.)", r"\1", item[1:-1] if item[0] in "'\"" else item)


def _unwrapped(cell: str) -> str:
    return cell[1:-1] if cell[:1] + cell[-1:] in ("[]", "{}") else cell
