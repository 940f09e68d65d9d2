"""Evaluates the declared features from running totals, as Spark does from windows."""

from collections.abc import Callable, Sequence
from typing import Any

from justlearned.features import windows
from justlearned.features.catalog import Feature
from justlearned.features.values import Row

Totals = dict[str, Any]
"""By feature, whatever it needs to remember. Plain data, so that it saves as JSON."""


class History:
    def __init__(self, features: Sequence[Feature]) -> None:
        def of_kind[Kind: windows.Window](
            kind: type[Kind],
        ) -> list[tuple[str, Callable[[Row], Any], Kind]]:
            declared = ((feature.name, feature.window) for feature in features)
            return [(name, w.value.of, w) for name, w in declared if isinstance(w, kind)]

        self._first = of_kind(windows.FirstAction)
        self._on_step = of_kind(windows.OnStep)
        self._last = of_kind(windows.Last)
        self._on_element = of_kind(windows.LastOnElement)
        self._since = of_kind(windows.SinceKc)
        self._derived = of_kind(windows.Derived)
        earlier, traced = of_kind(windows.Earlier), of_kind(windows.Traced)
        self._earlier_student = [each for each in earlier if each[2].scope == "student"]
        self._earlier_kc = [each for each in earlier if each[2].scope == "kc"]
        self._traced_student = [each for each in traced if each[2].scope == "student"]
        self._traced_kc = [each for each in traced if each[2].scope == "kc"]

    def note_recent(self, student: Totals, action: Row) -> None:
        """Call for every action, before `at_first_action`."""
        for name, value, last in self._last:
            recent = student.setdefault(name, [])
            recent.append(value(action))
            del recent[: -last.n]
        for name, value, on_element in self._on_element:
            recent = student.setdefault(name, [])
            recent.append([action["element"], value(action)])
            del recent[: -on_element.n]

    def at_first_action(self, student: Totals, action: Row) -> dict[str, Any]:
        """The features that all the step's KCs share."""
        step = {name: value(action) for name, value, _ in self._first}
        for name, _, _ in self._last:
            known = [each for each in student[name] if each is not None]
            step[name] = sum(known) if known else None
        element = action["element"]
        for name, _, _ in self._on_element:
            same = (value for on, value in student[name] if on == element)
            step[name] = None if element is None else sum(same)
        for name, _, _ in self._earlier_student:
            step[name] = student.get(name, 0)
        for name, _, _ in self._on_step:
            step[name] = None
        return step

    def before_on_kc(self, step: dict[str, Any], kc: Totals, action: Row) -> None:
        for name, _, _ in self._earlier_kc:
            step[name] = kc.get(name, 0)
        for name, value, _ in self._since:
            now, then = value(action), kc.get(name)
            step[name] = None if now is None or then is None else now - then

    def note_traced(
        self, student: Totals, steps: Sequence[dict[str, Any]], kcs: Sequence[Totals], number: int
    ) -> None:
        """Adds a step, as one row per KC with BKT's values, and gives each row its sums."""
        for name, value, window in self._traced_student:
            total = _traced(student, name, window, sum(map(value, steps)) / len(steps), number)
            for step in steps:
                step[name] = total
        for name, value, window in self._traced_kc:
            for step, kc in zip(steps, kcs, strict=True):
                step[name] = _traced(kc, name, window, value(step), number)

    def note_earlier(self, student: Totals, kcs: Sequence[Totals], action: Row) -> None:
        """Call for every action, after `before_on_kc`."""
        for name, value, _ in self._earlier_student:
            student[name] = student.get(name, 0) + (value(action) or 0)
        for kc in kcs:
            for name, value, _ in self._earlier_kc:
                if amount := value(action):
                    kc[name] = kc.get(name, 0) + amount
            for name, value, _ in self._since:
                kc[name] = value(action)

    def note_on_step(self, step: dict[str, Any], action: Row) -> None:
        """Call for each action on the student's latest step, its first included."""
        for name, value, _ in self._on_step:
            if (amount := value(action)) is not None:
                step[name] = (step[name] or 0) + amount
        for name, value, _ in self._derived:
            step[name] = value(step)


def _traced(totals: Totals, name: str, window: windows.Traced, amount: float, number: int) -> float:
    if window.n is None:
        totals[name] = total = totals.get(name, 0.0) + amount
        return float(total)
    numbers, amounts = totals.setdefault(name, [[], []])
    numbers.append(number)
    amounts.append(amount)
    while numbers[0] <= number - window.n:
        del numbers[0], amounts[0]
    return float(sum(amounts))
