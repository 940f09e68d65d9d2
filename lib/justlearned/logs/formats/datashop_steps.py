"""DataShop's student-step export, and the KDD Cup 2010 files that share its layout."""

from dataclasses import replace

from justlearned.logs.formats.format import Format, instant

DATASHOP_STEPS = Format(
    "datashop_steps",
    "DataShop student-steps",
    marks=(("Anon Student Id", "First Attempt"), ("Anon Student Id", "Problem Hierarchy", "Hints")),
    datashop=True,
    columns={
        "student_id": ("Anon Student Id",),
        "correct": ("First Attempt",),
        "kc": (),
        "time": ("First Transaction Time", "Step Start Time"),
        "start": ("Step Start Time",),
        "order": (),
        "hierarchy": ("Problem Hierarchy",),
        "problem": ("Problem Name",),
        "problem_view": ("Problem View",),
        "step": ("Step Name",),
        "step_errors": ("Incorrects",),
        "step_hints": ("Hints",),
        "step_seconds": ("Step Duration (sec)",),
    },
    identity=(("problem", "step", "problem_view"), ("problem", "step", "time")),
    fields={
        "is_help": "meant = 'hint'",
        "hierarchy": "text_hierarchy",
        "problem": "text_problem",
        "problem_view": "coalesce(id_problem_view, '')",
        "step": "text_step",
        "seconds": f"({instant('time')} - {instant('start')}) / 1e6",
        "step_errors": "count_step_errors",
        "step_hints": "count_step_hints",
        "step_seconds": "number_step_seconds",
    },
)

# Its 0 covers both errors and hints, so it cannot say whether the first action asked for help.
KDD_CUP = replace(
    DATASHOP_STEPS,
    name="kdd_cup",
    title="KDD Cup 2010",
    marks=(("Anon Student Id", "Correct First Attempt"),),
    columns={**DATASHOP_STEPS.columns, "correct": ("Correct First Attempt",)},
    fields={name: sql for name, sql in DATASHOP_STEPS.fields.items() if name != "is_help"},
)
