"""The few ways in which a feature can look at a student's history."""

from dataclasses import dataclass
from typing import Literal

from justlearned.features.values import Value

Scope = Literal["student", "kc"]
"""All of the student's work, or only their work on this KC."""


@dataclass(frozen=True)
class Window:
    value: Value


class FirstAction(Window):
    """The value on this step's first action."""


class OnStep(Window):
    """Summed over this step's actions, up to the student's next first attempt."""


class NextStep(Window):
    """The value on the first action of the student's next step."""


class SinceKc(Window):
    """How far the value has moved since the student's last action on this KC."""


@dataclass(frozen=True)
class Last(Window):
    """Summed over the student's last n actions, ending with this step's first."""

    n: int


@dataclass(frozen=True)
class LastOnElement(Window):
    """As `Last`, counting only actions on the same interface element as this one."""

    n: int


@dataclass(frozen=True)
class Earlier(Window):
    """Summed over the actions before this step's first. Zero if there are none."""

    scope: Scope


@dataclass(frozen=True)
class Traced(Window):
    """A value of BKT's, summed over the steps so far, this one included.

    With n, only over steps that began in the student's last n actions. In the student's
    scope, the KCs of one step share one vote.
    """

    scope: Scope
    n: int | None = None


class Derived(Window):
    """Worked out from BKT's values and the features declared before it."""
