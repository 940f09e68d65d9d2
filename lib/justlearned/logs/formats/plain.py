"""Plain logs: a student, a KC and an outcome, with whatever else there is."""

from justlearned.logs.formats.format import IS_CHOICE, IS_NUMBER, Format

_COLUMNS = (
    *("student_id", "kc", "correct", "time", "order", "action_id", "kc_name"),
    *("hierarchy", "problem", "problem_view", "step", "attempt", "seconds", "element"),
    *("help", "hint_level", "hint_total", "bottom_out", "near_bottom_out"),
    *("scaffold", "asked_scaffold", "answer_type", "answer"),
    *("step_errors", "step_hints", "step_seconds"),
)

_ASKED = "meant = 'hint' OR coalesce(flag_help, false)"

PLAIN = Format(
    "plain",
    "plain log",
    marks=(("student_id", "kc", "correct"),),
    columns={name: (name,) for name in _COLUMNS},
    grains=(("attempt", "attempt"), (None, "step")),
    fields={
        "outcome": ("IF(flag_help, 'hint', meant)", "meant"),
        "is_help": (_ASKED, "IF(tells_help, meant = 'hint', NULL)"),
        "hierarchy": "text_hierarchy",
        "problem": "text_problem",
        "problem_view": "coalesce(id_problem_view, '')",
        "step": "text_step",
        "seconds": "number_seconds",
        "element": "text_element",
        "is_choice": IS_CHOICE,
        "is_number": IS_NUMBER,
        "bottom_out": (
            "coalesce(flag_bottom_out, false)",
            "coalesce(count_hint_total > 0 AND count_hint_level >= count_hint_total, false)",
        ),
        "near_bottom_out": (
            "coalesce(flag_near_bottom_out, false)",
            "coalesce(count_hint_total > 1 AND count_hint_level >= count_hint_total - 1, false)",
        ),
        "is_scaffold": "flag_scaffold",
        "asked_scaffold": "flag_asked_scaffold",
        "step_errors": "count_step_errors",
        "step_hints": "count_step_hints",
        "step_seconds": "number_step_seconds",
    },
)
