"""The log formats: how each is recognised, what it calls each column, and its rules."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from justlearned.logs import rules
from justlearned.logs.header import key
from justlearned.logs.rules import Rule
from justlearned.settings.input import InputSettings

NAMES_A_PROBLEM = re.compile("problem|question|item|exercise|task|card")


@dataclass(frozen=True, eq=False)
class Format:
    name: str
    title: str
    marks: tuple[str, ...]
    """A header is of this format if it has all the columns in any one of these lists."""
    columns: Mapping[str, str]
    """Our name for each column that is read, and the format's names for it, best first."""
    rules: Mapping[str, tuple[Rule, ...]] = field(default_factory=dict)
    """For a field of `transactions`, the first of its rules whose columns the log has is used. With
    none, the field is the column of the same name."""
    grains: Mapping[str, str] = field(default_factory=dict)
    """The first of these whose columns the log has says how rows form steps, if any does."""
    datashop: bool = False
    """Has DataShop's KC models, levels and outcome words, and no line breaks in cells."""
    numbered: bool = False
    """Students, problems and KCs are numbers, so 7.0 is 7."""

    @property
    def is_student_steps(self) -> bool:
        return "start" in self.columns


def split(names: str) -> list[str]:
    return names.split(", ") if names else []


_PLAIN_COLUMNS = split(
    "student_id, kc, correct, time, order, action_id, kc_name, hierarchy, problem, problem_view, "
    "step, attempt, seconds, element, help, hint_level, hint_total, bottom_out, near_bottom_out, "
    "scaffold, asked_scaffold, answer_type, answer, step_errors, step_hints, step_seconds"
)

PLAIN = Format(
    "plain",
    "plain log",
    marks=("student_id, kc, correct",),
    columns={name: name for name in _PLAIN_COLUMNS},
    rules={
        "is_help": (rules.asked_or_hinted, rules.hinted_if_told),
        "bottom_out": (rules.flagged_last_hint, rules.reached_last_hint),
        "near_bottom_out": (rules.flagged_next_to_last_hint, rules.reached_next_to_last_hint),
    },
    grains={"attempt": "attempt"},
)

DATASHOP_TRANSACTIONS = Format(
    "datashop_transactions",
    "DataShop transactions",
    marks=("Anon Student Id", "Transaction Id, Outcome, Problem Name"),
    datashop=True,
    columns={
        "student_id": "Anon Student Id",
        "correct": "Outcome",
        "kc": "",
        "time": "Time",
        "time_zone": "Time Zone",
        "order": "",
        "action_id": "Transaction Id",
        "hierarchy": "",
        "problem": "Problem Name",
        "problem_view": "Problem View",
        "step": "Step Name",
        "attempt": "Attempt At Step",
        "seconds": "Duration (sec)",
        "subtype": "Student Response Subtype",
        "element": "Selection",
        "answer_type": "Action",
        "answer": "Input",
        "hint_level": "Help Level",
        "hint_total": "Total Num Hints, Total # Hints",
    },
    rules={
        "outcome_text": (rules.outcome_text_by_tutor,),
        "is_help": (rules.hinted,),
        "bottom_out": (rules.showed_last_hint,),
        "near_bottom_out": (rules.showed_next_to_last_hint,),
    },
    grains={"view": "problem, step, problem_view", "visit": "problem, step", "attempt": "attempt"},
)

DATASHOP_STEPS = Format(
    "datashop_steps",
    "DataShop student-steps",
    marks=("Anon Student Id, First Attempt", "Anon Student Id, Problem Hierarchy, Hints"),
    datashop=True,
    columns={
        "student_id": "Anon Student Id",
        "correct": "First Attempt",
        "kc": "",
        "time": "First Transaction Time, Step Start Time",
        "start": "Step Start Time",
        "order": "",
        "hierarchy": "Problem Hierarchy",
        "problem": "Problem Name",
        "problem_view": "Problem View",
        "step": "Step Name",
        "step_errors": "Incorrects",
        "step_hints": "Hints",
        "step_seconds": "Step Duration (sec)",
    },
    rules={"is_help": (rules.hinted,)},
)

KDD_CUP = replace(
    DATASHOP_STEPS,
    name="kdd_cup",
    title="KDD Cup 2010",
    marks=("Anon Student Id, Correct First Attempt",),
    columns={**DATASHOP_STEPS.columns, "correct": "Correct First Attempt"},
    rules={},  # its 0 covers both errors and hints, so it cannot say which asked for help
)

ASSISTMENTS_2009 = Format(
    "assistments_2009",
    "ASSISTments 2009",
    marks=("order_id, user_id", "user_id, assistment_id, ms_first_response"),
    numbered=True,
    columns={
        "student_id": "user_id",
        "correct": "correct",
        "kc": "skill_id, skill_name",
        "kc_name": "skill_name",
        "time": "",
        "order": "order_id",
        "hierarchy": "assistment_id",
        "problem": "problem_id",
        "original": "original",
        "first_action": "first_action",
        "milliseconds": "ms_first_response",
        "step_milliseconds": "overlap_time",
        "attempts": "attempt_count",
        "step_hints": "hint_count",
        "hint_total": "hint_total",
        "bottom_out": "bottom_hint",
        "answer_type": "answer_type",
        "answer": "answer_text",
    },
    rules={
        "is_help": (rules.asked_first,),
        "near_bottom_out": (rules.took_all_hints_but_one,),
        "asked_scaffold": (rules.asked_scaffold_first,),
        "step_errors": (rules.wrong_attempts,),
    },
)

ASSISTMENTS_2012 = replace(
    ASSISTMENTS_2009,
    name="assistments_2012",
    title="ASSISTments 2012",
    marks=("problem_log_id, user_id",),
    columns={
        **ASSISTMENTS_2009.columns,
        "kc": "skill_id, skill",
        "kc_name": "skill",
        "time": "start_time",
        "order": "problem_log_id",
        "answer_type": "problem_type, answer_type",
    },
)

ASSISTMENTS_2015 = Format(
    "assistments_2015",
    "ASSISTments 2015",
    marks=("log_id, user_id, sequence_id",),
    numbered=True,
    columns={
        "student_id": "user_id",
        "correct": "correct",
        "kc": "sequence_id",
        "time": "",
        "order": "log_id",
    },
)

# Its hintTotal is the hints that were asked for, later ones included, so it is not read.
ASSISTMENTS_2017 = Format(
    "assistments_2017",
    "ASSISTments 2017",
    marks=("ITEST_id, skill", "studentId, skill, problemId, startTime, timeTaken"),
    numbered=True,
    columns={
        "student_id": "studentId, ITEST_id",
        "correct": "correct",
        "kc": "skill",
        "time": "startTime",
        "order": "action_num, actionId",
        "hierarchy": "assistmentId",
        "problem": "problemId",
        "attempt": "attemptCount",
        "seconds": "timeTaken",
        "answer_type": "problemType",
        "original": "original",
        "scaffold": "scaffold",
        "help": "hint",
        "bottom_out": "bottomHint",
        "near_bottom_out": "stlHintUsed",
    },
    rules={"is_help": (rules.asked,), "near_bottom_out": (rules.flagged_next_to_last_hint,)},
    grains={"attempt": "attempt", "visit": "problem"},
)

FORMATS = (
    *(PLAIN, KDD_CUP, DATASHOP_STEPS, DATASHOP_TRANSACTIONS),
    *(ASSISTMENTS_2012, ASSISTMENTS_2009, ASSISTMENTS_2015, ASSISTMENTS_2017),
)
"""In the order in which a header is tried against them."""
STUDENT_NAMES = [name for it in FORMATS for name in split(it.columns["student_id"])]
_KNOWN = {key(name) for it in FORMATS for names in it.columns.values() for name in split(names)}


def known_columns(names: Iterable[str], settings: InputSettings) -> list[str]:
    """Those of the names that some format or setting has for a column."""
    mapped = {key(name) for name in settings.columns.values() if name}
    return [name for name in dict.fromkeys(names) if key(name) in _KNOWN or key(name) in mapped]
