"""Every feature, declared once. Spark and the live detector both evaluate this list."""

from collections.abc import Set
from dataclasses import dataclass
from datetime import time

from justlearned.features.values import Value, constant, either, field, field_is, opposite
from justlearned.features.windows import (
    Derived,
    Earlier,
    FirstAction,
    Last,
    LastOnElement,
    NextStep,
    OnStep,
    SinceKc,
    Traced,
    Window,
)
from justlearned.settings.detector import FeatureSettings

DAY = 86_400
KNOWLEDGE = ("p_known_before", "p_known_after")
ALWAYS_SUPPLIED = frozenset(
    {"outcome", "is_first", "action_number", "correct", "p_correct", *KNOWLEDGE}
)


@dataclass(frozen=True)
class Feature:
    name: str
    meaning: str
    window: Window
    in_paper: bool = True
    looks_ahead: bool = False
    """It sees what kind of step comes next, so only the paper's model may use it."""
    stored: bool = True
    """False for a part of another feature that is of no interest alone."""


def _extra(name: str, meaning: str, window: Window) -> Feature:
    return Feature(name, meaning, window, in_paper=False)


def _part(name: str, window: Window) -> Feature:
    return Feature(name, "", window, in_paper=False, stored=False)


_ONE = constant(1)
_FIRST = field("is_first")
_RIGHT = field_is("outcome", "correct")
_NOT_RIGHT = opposite(_RIGHT)
_HELP = field("is_help")
_WRONG = field_is("outcome", "incorrect")
_SCAFFOLD = field("is_scaffold")
_Z = field("seconds_z")
# Where a row is a whole step, its totals stand in for the actions that the log left out.
_ERRORS = either(field("step_errors"), _WRONG)
_HINTS = either(field("step_hints"), _HELP)
_HELPED = either(field("step_hints") + _HELP, _HINTS) >= 1
_SECONDS = either(field("step_seconds"), field("seconds"))
_SURPRISE = field("correct") - field("p_correct")

# fmt: off
_THIS_STEP = (
    Feature("first_correct", "The first action is a correct answer.", FirstAction(_RIGHT)),
    Feature("first_wrong", "The first action is a wrong answer.", FirstAction(_WRONG)),
    Feature("first_help", "The first action asks for help.", FirstAction(_HELP)),
    Feature("answer_chosen", "The answer is chosen from a list.", FirstAction(field("is_choice"))),
    Feature("answer_filled", "The answer is filled in.", FirstAction(opposite(field("is_choice")))),
    Feature("answer_number", "The answer is a number.", FirstAction(field("is_number"))),
    Feature("answer_string", "The answer is other text.",
            FirstAction(opposite(field("is_number")))),
    _part("bottom_outs", OnStep(field("bottom_out"))),
    Feature("saw_bottom_out", "The last hint was seen on this step.",
            Derived(field("bottom_outs") >= 1)),
    _part("near_bottom_outs", OnStep(field("near_bottom_out"))),
    Feature("saw_near_bottom_out", "The second-to-last hint was seen on this step.",
            Derived(field("near_bottom_outs") >= 1)),
)

_SCAFFOLDING = (
    Feature("scaffold", "This step is a scaffold of another problem.", FirstAction(_SCAFFOLD)),
    _part("scaffold_next", NextStep(_SCAFFOLD)),
    Feature("ends_in_scaffold", "This is a main problem, and a scaffold comes next.",
            Derived(opposite(field("scaffold")) * field("scaffold_next")), looks_ahead=True),
    _part("scaffolds_asked", OnStep(field("asked_scaffold"))),
    Feature("ends_in_unasked_scaffold", "As above, and the student did not ask for it.",
            Derived(field("ends_in_scaffold") * (field("scaffolds_asked") < 1)), looks_ahead=True),
    Feature("kc_scaffolds", "Earlier scaffolds on this KC.", Earlier(_FIRST * _SCAFFOLD, "kc")),
)

_TIME = (
    Feature("first_seconds", "Seconds to the first action.", FirstAction(field("seconds"))),
    Feature("first_seconds_z", "The same, in SDs from all students' mean.", FirstAction(_Z)),
    Feature("seconds_z_last_3", "Such z-scores, summed over the last 3 actions.", Last(_Z, 3)),
    Feature("seconds_z_last_5", "Such z-scores, summed over the last 5 actions.", Last(_Z, 5)),
    Feature("seconds_since_kc", "Seconds since the last action on this KC.",
            SinceKc(field("epoch"))),
)

_RECENT = (
    Feature("not_correct_last_5", "Of the last 5 actions, those not correct.", Last(_NOT_RIGHT, 5)),
    Feature("not_correct_last_8", "Of the last 8 actions, those not correct.", Last(_NOT_RIGHT, 8)),
    Feature("help_last_5", "Of the last 5 actions, those that took help.", Last(_HELPED, 5)),
    Feature("help_last_8", "Of the last 8 actions, those that took help.", Last(_HELPED, 8)),
    Feature("bottom_out_last_8", "Of the last 8 actions, those that showed the last hint.",
            Last(field("bottom_out"), 8)),
    Feature("same_element_last_5", "Of the last 5 actions, those on this interface element.",
            LastOnElement(_ONE, 5)),
    _part("wrong_on_element", LastOnElement(_WRONG, 5)),
    Feature("stuck_on_element", "At least 3 of the last 5 actions were wrong answers on it.",
            Derived(field("wrong_on_element") >= 3)),
)

_EARLIER = (
    Feature("kc_opportunities", "Earlier steps on this KC.", Earlier(_FIRST, "kc")),
    Feature("kc_not_correct", "Earlier steps on this KC that were not correct.",
            Earlier(_FIRST * _NOT_RIGHT, "kc")),
    Feature("kc_share_not_correct", "The same, as a share of the earlier steps on this KC.",
            Derived(field("kc_not_correct") / field("kc_opportunities"))),
    _part("kc_errors", Earlier(_ERRORS, "kc")),
    Feature("kc_errors_per_step", "Earlier wrong answers on this KC, per earlier step.",
            Derived(field("kc_errors") / field("kc_opportunities"))),
    _part("kc_hints", Earlier(_HINTS, "kc")),
    Feature("kc_help_per_step", "Earlier help requests on this KC, per earlier step.",
            Derived(field("kc_hints") / field("kc_opportunities"))),
    Feature("kc_seconds", "Seconds spent earlier on this KC.", Earlier(_SECONDS, "kc")),
    Feature("steps_attempted", "Earlier steps on any KC, or none.", Earlier(_FIRST, "student")),
)

_BEYOND_THE_PAPER = (
    _extra("errors_on_step", "Wrong answers on this step.", OnStep(_ERRORS)),
    _extra("hints_on_step", "Help requests on this step.", OnStep(_HINTS)),
    _extra("solved_on_step", "Correct answers on this step.", OnStep(_RIGHT)),
    _extra("seconds_on_step", "Seconds spent on this step.", OnStep(_SECONDS)),
    _extra("actions_since_kc", "Actions since the last one on this KC.",
           SinceKc(field("action_number"))),
    _part("surprises", Traced(_SURPRISE, "student")),
    _part("votes", Traced(_ONE, "student")),
    _extra("ability", "Correct minus BKT's prediction, averaged so far and shrunk toward 0.",
           Derived(field("surprises") / (field("votes") + 10))),
    _part("rights", Traced(field("correct"), "student")),
    _extra("accuracy", "The share of steps so far that were correct, less a half, shrunk toward 0.",
           Derived((field("rights") - field("votes") * 0.5) / (field("votes") + 4))),
    _extra("surprise_last_5", "Correct minus BKT's prediction, summed over the last 5 actions.",
           Traced(_SURPRISE, "student", 5)),
    _extra("surprise_last_25", "The same over the last 25 actions.",
           Traced(_SURPRISE, "student", 25)),
    _extra("kc_surprise", "The same over all steps so far on this KC.", Traced(_SURPRISE, "kc")),
)
# fmt: on


def all_features(settings: FeatureSettings) -> tuple[Feature, ...]:
    school = Feature("in_school_hours", "It is school hours.", FirstAction(_in_school(settings)))
    return (*_THIS_STEP, *_SCAFFOLDING, *_TIME, school, *_RECENT, *_EARLIER, *_BEYOND_THE_PAPER)


def available_features(settings: FeatureSettings, supplied: Set[str]) -> list[Feature]:
    """The features that can be computed from a log that supplies these fields."""
    known = {*supplied, *ALWAYS_SUPPLIED}
    available = []
    for feature in all_features(settings):
        lacks_element = isinstance(feature.window, LastOnElement) and "element" not in known
        if feature.window.value.needs(known) and not lacks_element:
            available.append(feature)
            known.add(feature.name)
    return available


def _in_school(settings: FeatureSettings) -> Value:
    clock = field("school_clock")
    weekday = (clock + 3 * DAY) % (7 * DAY) < 5 * DAY  # 1970 began on a Thursday
    opens, closes = _seconds(settings.school_starts), _seconds(settings.school_ends)
    return weekday * (clock % DAY >= opens) * (clock % DAY < closes)


def _seconds(clock: time) -> int:
    return clock.hour * 3600 + clock.minute * 60 + clock.second
