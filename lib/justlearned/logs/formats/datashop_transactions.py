"""DataShop's transaction export: one row per action."""

from justlearned.logs.formats.format import IS_CHOICE, IS_NUMBER, Format, hint_from_end

_BY_TUTOR = "lower_subtype = 'tutor-performed'"

DATASHOP_TRANSACTIONS = Format(
    "datashop_transactions",
    "DataShop transactions",
    marks=(("Anon Student Id",), ("Transaction Id", "Outcome", "Problem Name")),
    datashop=True,
    columns={
        "student_id": ("Anon Student Id",),
        "correct": ("Outcome",),
        "kc": (),
        "time": ("Time",),
        "time_zone": ("Time Zone",),
        "order": (),
        "action_id": ("Transaction Id",),
        "hierarchy": (),
        "problem": ("Problem Name",),
        "problem_view": ("Problem View",),
        "step": ("Step Name",),
        "seconds": ("Duration (sec)",),
        "subtype": ("Student Response Subtype",),
        "element": ("Selection",),
        "answer_type": ("Action",),
        "answer": ("Input",),
        "hint_level": ("Help Level",),
        "hint_total": ("Total Num Hints", "Total # Hints"),
    },
    grains=(("problem_view", "view"), (None, "visit")),
    identity=(),
    fields={
        "outcome": (f"IF({_BY_TUTOR}, 'ignore', meant)", "meant"),
        "outcome_text": f"IF({_BY_TUTOR}, text_correct || ' (tutor-performed)', text_correct)",
        "is_help": "meant = 'hint'",
        "hierarchy": "text_hierarchy",
        "problem": "text_problem",
        "problem_view": "coalesce(id_problem_view, '')",
        "step": "text_step",
        "seconds": "number_seconds",
        "element": "text_element",
        "is_choice": IS_CHOICE,
        "is_number": IS_NUMBER,
        "bottom_out": hint_from_end("meant = 'hint'", 0),
        "near_bottom_out": hint_from_end("meant = 'hint'", 1),
    },
)
