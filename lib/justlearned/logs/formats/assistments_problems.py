"""The ASSISTments sets with one row per problem: 2009-10, 2012-13 and 2015."""

from dataclasses import replace

from justlearned.logs.formats.format import IS_CHOICE, IS_NUMBER, Format

_ASKED = "count_first_action IN (1, 2)"

ASSISTMENTS_2009 = Format(
    "assistments_2009",
    "ASSISTments 2009",
    marks=(("order_id", "user_id"), ("user_id", "assistment_id", "ms_first_response")),
    numbered_kcs=True,
    columns={
        "student_id": ("user_id",),
        "correct": ("correct",),
        "kc": ("skill_id", "skill_name"),
        "kc_name": ("skill_name",),
        "time": (),
        "order": ("order_id",),
        "hierarchy": ("assistment_id",),
        "problem": ("problem_id",),
        "original": ("original",),
        "first_action": ("first_action",),
        "milliseconds": ("ms_first_response",),
        "step_milliseconds": ("overlap_time",),
        "attempts": ("attempt_count",),
        "step_hints": ("hint_count",),
        "hint_total": ("hint_total",),
        "bottom_out": ("bottom_hint",),
        "answer_type": ("answer_type",),
        "answer": ("answer_text",),
    },
    fields={
        "student_id": "id_student_id",
        "outcome": (f"IF({_ASKED} AND meant != 'ignore', 'hint', meant)", "meant"),
        "is_help": _ASKED,
        "hierarchy": "id_hierarchy",
        "problem": "id_problem",
        "seconds": "ms_milliseconds / 1000",
        "is_choice": IS_CHOICE,
        "is_number": IS_NUMBER,
        "bottom_out": "coalesce(flag_bottom_out, false)",
        "near_bottom_out": "count_hint_total > 1 AND count_step_hints >= count_hint_total - 1",
        "is_scaffold": "NOT flag_original",
        "asked_scaffold": "count_first_action = 2",
        # Every attempt but the last was wrong. So was a lone one that is marked wrong.
        "step_errors": (
            f"IF(count_attempts = 1 AND meant = 'incorrect' AND NOT {_ASKED}, 1, "
            "count_attempts - sign(count_attempts))",
            "count_attempts - sign(count_attempts)",
        ),
        "step_hints": "count_step_hints",
        "step_seconds": "ms_step_milliseconds / 1000",
    },
)

ASSISTMENTS_2012 = replace(
    ASSISTMENTS_2009,
    name="assistments_2012",
    title="ASSISTments 2012",
    marks=(("problem_log_id", "user_id"),),
    columns={
        **ASSISTMENTS_2009.columns,
        "kc": ("skill_id", "skill"),
        "kc_name": ("skill",),
        "time": ("start_time",),
        "order": ("problem_log_id",),
        "answer_type": ("problem_type", "answer_type"),
    },
)

ASSISTMENTS_2015 = Format(
    "assistments_2015",
    "ASSISTments 2015",
    marks=(("log_id", "user_id", "sequence_id"),),
    numbered_kcs=True,
    columns={
        "student_id": ("user_id",),
        "correct": ("correct",),
        "kc": ("sequence_id",),
        "time": (),
        "order": ("log_id",),
    },
    fields={"student_id": "id_student_id"},
)
