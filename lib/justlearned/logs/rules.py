"""How a row's parsed cells give the fields of `transactions`.

A rule's parameters name the columns that it reads, or fields made before it. One with a default
may be absent from the log. A field is None where the row cannot say.
"""

from collections.abc import Callable
from typing import Any

from justlearned.logs.values.names import BETWEEN_KCS
from justlearned.logs.values.outcomes import GRADED

Rule = Callable[..., Any]
Flag = bool | None
Count = int | None
Text = str | None

_ASKED = (1, 2)  # in ASSISTments: for a hint, for scaffolding


def outcome(
    correct: Text, help: Flag = None, first_action: Count = None, subtype: Text = None
) -> Text:
    if help or (first_action in _ASKED and correct in GRADED):
        return "hint"
    return correct if correct in GRADED and not _is_by_tutor(subtype) else None


def is_study(correct: Text, outcome: Text) -> Flag:
    return (correct == "study" and outcome is None) or None


def outcome_text_by_tutor(outcome_text: Text, subtype: Text) -> Text:
    by_tutor = outcome_text and _is_by_tutor(subtype)
    return f"{outcome_text} (tutor-performed)" if by_tutor else outcome_text


def _is_by_tutor(subtype: Text) -> bool:
    return (subtype or "").lower() == "tutor-performed"


def hinted(correct: Text) -> Flag:
    return correct == "hint"


def hinted_if_told(correct: Text, tells_hints: Flag) -> Flag:
    return correct == "hint" if tells_hints else None


def asked(help: Flag) -> Flag:
    return bool(help)


def asked_or_hinted(correct: Text, help: Flag) -> Flag:
    return correct == "hint" or bool(help)


def asked_first(first_action: Count) -> Flag:
    return None if first_action is None else first_action in _ASKED


def asked_scaffold_first(first_action: Count) -> Flag:
    return None if first_action is None else first_action == 2


def flagged_last_hint(bottom_out: Flag) -> Flag:
    return bool(bottom_out)


def flagged_next_to_last_hint(near_bottom_out: Flag) -> Flag:
    return bool(near_bottom_out)


def reached_last_hint(hint_level: Count, hint_total: Count) -> Flag:
    return 0 < (hint_total or 0) <= (hint_level or 0)


def reached_next_to_last_hint(hint_level: Count, hint_total: Count) -> Flag:
    return reached_last_hint(hint_level, (hint_total or 0) - 1)


def showed_last_hint(correct: Text, hint_level: Count, hint_total: Count) -> Flag:
    if correct != "hint" or hint_level == 0:
        return False
    return None if hint_level is None or hint_total is None else hint_level == hint_total


def showed_next_to_last_hint(correct: Text, hint_level: Count, hint_total: Count) -> Flag:
    return showed_last_hint(correct, hint_level, None if hint_total is None else hint_total - 1)


def took_all_hints_but_one(step_hints: Count, hint_total: Count) -> Flag:
    if hint_total is not None and hint_total <= 1:
        return False
    return None if hint_total is None or step_hints is None else step_hints >= hint_total - 1


def wrong_attempts(attempts: Count, correct: Text, first_action: Count = None) -> Count:
    """Every attempt but the last was wrong. So was a lone answer that is marked wrong."""
    if attempts == 1 and correct == "incorrect" and asked_first(first_action) is False:
        return 1
    return attempts and attempts - 1


def _kc_names(kc: Text, kc_name: Text) -> dict[str, str] | None:
    return {kc: kc_name} if kc and kc_name and BETWEEN_KCS not in kc else None


IN_EVERY_FORMAT: dict[str, tuple[Rule, ...]] = {
    "outcome": (outcome,),
    "is_study": (is_study,),
    "kcs": (lambda kc: kc.split(BETWEEN_KCS) if kc else [],),
    "kc_names": (_kc_names,),
    "is_choice": (lambda answer_type: answer_type,),
    "is_number": (lambda answer, outcome: None if outcome == "hint" else answer,),
    "bottom_out": (flagged_last_hint,),
    "is_scaffold": (
        lambda original: None if original is None else not original,
        lambda scaffold: scaffold,
    ),
    "seconds": (lambda milliseconds: milliseconds,),
    "step_seconds": (lambda step_milliseconds: step_milliseconds,),
}
