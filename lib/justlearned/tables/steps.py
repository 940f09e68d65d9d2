"""The central table: one row for each student, KC and opportunity."""

from justlearned.features.catalog import all_features
from justlearned.settings.detector import FeatureSettings
from justlearned.tables.adjusted import ADJUSTED_FIELDS
from justlearned.tables.declaration import KC, STUDENT, Field, Table
from justlearned.tables.knowledge import STUDY_TRIALS, TRACE_FIELDS
from justlearned.tables.logs import PROBLEM, STEP, TIME

_OPPORTUNITY, *_TRACED = TRACE_FIELDS

COMPARED_DETECTORS = ("enhanced", "paper", "paper_no_knowledge", "bkt_only")
HELD_OUT_FIELDS = tuple(
    Field(f"p_j_cv_{name}", "double", f"`p_j_cv` from the detector {name}, as `metrics` has it.")
    for name in COMPARED_DETECTORS
)

STEPS = Table(
    "steps",
    "student, KC and opportunity",
    ("student_id", "kc", "opportunity"),
    (
        STUDENT,
        KC,
        _OPPORTUNITY,
        Field(
            "step_number",
            "bigint",
            "The first action's place among the student's graded actions. A step's KCs share it.",
        ),
        PROBLEM,
        STEP,
        TIME,
        Field("correct", "int", "1 if the first action is a correct answer, otherwise 0."),
        Field("p_j", "double", "P(just learned), from the final detector. Null if none ran."),
        Field("p_j_cv", "double", "The same, from the model that left out the student's fold."),
        Field("fold", "int", "The student's fold. Null, like `p_j_cv`, if not trained on."),
        *_TRACED,
        *ADJUSTED_FIELDS,
        *(
            Field(feature.name, "double", feature.meaning)
            for feature in all_features(FeatureSettings())
            if feature.stored
        ),
        *HELD_OUT_FIELDS,
        STUDY_TRIALS,
    ),
)
