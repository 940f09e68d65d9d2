"""Reads one row of a plain log without Spark, to the same values as `read_log`."""

import hashlib
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from justlearned.errors import JustLearnedError
from justlearned.logs import numbers, times
from justlearned.logs.formats.format import CHOSEN, FILLED, IDENTIFYING, NO_KC
from justlearned.logs.formats.plain import PLAIN
from justlearned.logs.header import Header
from justlearned.logs.names import tidy
from justlearned.logs.outcomes import GRADED, meaning
from justlearned.logs.reasons import MAX_KCS, Reason
from justlearned.logs.where import kept_names
from justlearned.settings.input import InputSettings
from justlearned.tables.logs import TRANSACTIONS

_EMPTY: dict[str, Any] = dict.fromkeys(TRANSACTIONS.names)
_AS_WRITTEN = ("hierarchy", "problem", "step", "element")
_FLAGS = {"scaffold": "is_scaffold", "asked_scaffold": "asked_scaffold"}

Texts = dict[str, str | None]
"""A row's cells by our name for the column. None is a column that is there but has no value."""


def read_row(row: Mapping[str, object], settings: InputSettings) -> dict[str, Any]:
    """The fields of `transactions`, with `time` in seconds since 1970.

    A row that a run would reject raises JustLearnedError. Row filters are not applied.
    """
    global _last
    reader = _last
    if reader.settings is not settings:
        reader = _last = _Reader(settings)
    return reader.read(row)


class _Reader:
    """Remembers what recurs from row to row: column names, outcomes and KCs."""

    def __init__(self, settings: InputSettings) -> None:
        self.settings = settings
        self._missing = frozenset({"", *settings.missing})
        self._always_tells_help = "hint" in settings.outcomes.values()
        self._zone = ZoneInfo(settings.school_time_zone) if settings.school_time_zone else None
        self._kept = lru_cache(64)(self._find_kept)
        self._columns = lru_cache(64)(self._find_columns)
        self._meaning = lru_cache(256)(lambda text: meaning(text, settings))
        self._kcs = lru_cache(4096)(self._split_kcs)

    def read(self, row: Mapping[str, object]) -> dict[str, Any]:
        texts: Texts = {}
        for column, name in self._columns(tuple(row)):
            value = row[name]
            text = value.strip(" ") if type(value) is str else self._spelt(value)
            texts[column] = None if text in self._missing else text
        out = _EMPTY.copy()
        out["student_id"] = student = tidy(texts["student_id"] or "")
        if student in self._missing:
            raise _rejected(Reason.NO_STUDENT, student)
        out["kcs"] = list(self._kcs(texts["kc"]))
        for name in _AS_WRITTEN:
            out[name] = texts.get(name)
        self._grade(texts, out)
        self._place(texts, out)
        if "seconds" in texts:
            out["seconds"] = self._decimal(texts["seconds"])
        if not _DETAILS.isdisjoint(texts):
            self._describe(texts, out)
        if self.settings.keep:
            out["kept"] = {
                kept: self._spelt(row.get(name)) or None
                for kept, name in self._kept(tuple(row)).items()
            }
        if "action_id" in texts:
            out["action_id"] = numbers.bare_id(texts["action_id"])
        elif out["sequence"] is not None:
            out["action_id"] = _identity(out, texts["order"] or "")
        if out["time"] is not None:
            out["time"] /= 1e6
        return out

    def _find_columns(self, names: tuple[str, ...]) -> list[tuple[str, str]]:
        """A column goes by the name that `input.columns` gives it, or else by ours."""
        header, mapped = Header(map(str, names)), self.settings.columns
        found = {
            column: header.find(mapped.get(column, column)) or header.find(column)
            for column in PLAIN.columns
            if mapped.get(column) != ""
        }
        for column in ("student_id", "kc", "correct"):
            if not found.get(column):
                raise JustLearnedError(f"The row {header.lacks(mapped.get(column) or column)}")
        return [(column, names[at[0]]) for column, at in found.items() if at]

    def _find_kept(self, names: tuple[str, ...]) -> dict[str, str]:
        header = Header(map(str, names))
        return {
            kept: next((names[at] for at in header.find(column)), column)
            for kept, column in kept_names(self.settings).items()
        }

    def _spelt(self, value: object) -> str:
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
        if isinstance(value, list | tuple | set | frozenset):
            return (self.settings.kc_separator or "~~").join(map(self._spelt, value))
        text = "" if value is None else str(value).strip(" ")
        return "" if text in ("<NA>", "NaT") else text

    def _split_kcs(self, text: str | None) -> list[str]:
        parts = (text or "").split(self.settings.kc_separator or "\x1f")
        kcs = sorted({tidy(part) for part in parts} - self._missing - {NO_KC})
        if len(kcs) > MAX_KCS:
            raise _rejected(Reason.MANY_KCS, kcs[0])
        return kcs

    def _grade(self, texts: Texts, out: dict[str, Any]) -> None:
        out["outcome_text"] = text = texts["correct"]
        if not (meant := self._meaning(text) if text else "ignore"):
            is_score = numbers.number(text or "") is not None
            raise _rejected(Reason.SCORE if is_score else Reason.OUTCOME, text)
        if "help" in texts:
            meant = "hint" if _flag(texts["help"]) else meant
        if "help" in texts or self._always_tells_help or (text and text.lower() in GRADED):
            out["is_help"] = meant == "hint"
        out["outcome"] = None if meant == "ignore" else meant

    def _place(self, texts: Texts, out: dict[str, Any]) -> None:
        """Fills what orders the row and assigns it to a step. Time is in microseconds for now."""
        if "time" in texts:
            out["time"], out["school_clock"] = self._time(texts["time"])
        if "order" in texts:
            out["sequence"] = self._decimal(texts["order"])
            if out["sequence"] is None and (texts["order"] or "time" not in texts):
                raise _rejected(Reason.ORDER, texts["order"])
        out["grain"] = "attempt" if "attempt" in texts else "step"
        if text := texts.get("attempt"):
            if (attempt := numbers.number(text, self.settings.decimal_comma)) is None:
                raise _rejected(Reason.ATTEMPT, text)
            out["attempt"] = int(attempt)

    def _time(self, text: str | None) -> tuple[int, int | None]:
        if not text:
            raise _rejected(Reason.NO_TIME, text)
        if not (read := times.clock_and_offset(text, self.settings)):
            is_open = times.date_order(text) and not self.settings.date_order
            raise _rejected(Reason.DATE_ORDER if is_open else Reason.TIME, text)
        clock, offset = read
        instant = clock - (offset or 0) * 1_000_000
        if offset is None or not self._zone:
            return instant, None if offset == 0 else clock // 1_000_000
        ahead = datetime.fromtimestamp(instant // 1_000_000, self._zone).utcoffset()
        return instant, instant // 1_000_000 + int(ahead.total_seconds() if ahead else 0)

    def _decimal(self, text: str | None) -> float | None:
        if not text:
            return None
        if reason := numbers.doubt_about(text, self.settings.decimal_comma):
            raise _rejected(reason, text)
        return numbers.number(text, self.settings.decimal_comma)

    def _describe(self, texts: Texts, out: dict[str, Any]) -> None:
        if "problem_view" in texts:
            out["problem_view"] = numbers.bare_id(texts["problem_view"]) or ""
        if (name := texts.get("kc_name")) and len(out["kcs"]) == 1:
            out["kc_names"] = {out["kcs"][0]: name}
        out["is_choice"] = _is_choice(texts.get("answer_type"))
        if (answer := texts.get("answer")) and out["outcome"] != "hint":
            out["is_number"] = numbers.numeric_answer(answer)
        for column, name in _FLAGS.items():
            out[name] = _flag(texts.get(column))
        level, total = _count(texts.get("hint_level")), _count(texts.get("hint_total"))
        for left, name in enumerate(("bottom_out", "near_bottom_out")):
            if name in texts:
                out[name] = bool(_flag(texts[name]))
            elif "hint_level" in texts and "hint_total" in texts:
                out[name] = bool(level and total and total > left and level >= total - left)
        out["step_errors"] = _count(texts.get("step_errors"))
        out["step_hints"] = _count(texts.get("step_hints"))
        out["step_seconds"] = self._decimal(texts.get("step_seconds"))


_DETAILS = frozenset(PLAIN.columns) - {
    *("student_id", "kc", "correct", "time", "order", "action_id", "attempt", "seconds", "help"),
    *_AS_WRITTEN,
}


@lru_cache(256)
def _flag(text: str | None) -> bool | None:
    return numbers.flag(text) if text else None


@lru_cache(256)
def _count(text: str | None) -> int | None:
    value = numbers.number(text) if text else None
    return None if value is None else int(value)


@lru_cache(256)
def _is_choice(kind: str | None) -> bool | None:
    for is_choice, parts in ((True, CHOSEN), (False, FILLED)):
        if kind and any(part in kind.lower() for part in parts):
            return is_choice
    return None


def _identity(out: dict[str, Any], order: str) -> str:
    sequence, seconds = out["sequence"], out["seconds"]
    parts = {name: out[name] for name in IDENTIFYING}
    is_whole = abs(sequence) < 9e15 and sequence.is_integer()
    parts["sequence"] = int(sequence) if is_whole else order.replace(",", ".")
    parts["seconds"] = None if seconds is None else round(seconds * 1000)
    text = "\x1f".join(["" if part is None else str(part) for part in parts.values()])
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


def _rejected(reason: Reason, value: object) -> JustLearnedError:
    return JustLearnedError(f"The row has {reason.text}: {value!r}. {reason.remedy}")


_last = _Reader(InputSettings())
