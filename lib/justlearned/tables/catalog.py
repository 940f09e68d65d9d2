"""Every table of a destination."""

from justlearned.tables import adjusted, contrasts, curves, detector, knowledge, logs
from justlearned.tables.fixes import FIXES
from justlearned.tables.steps import STEPS

LOG_TABLES = (logs.TRANSACTIONS, logs.REJECTED_ROWS, logs.INPUT_FILES)
SCORE_TABLES = (
    STEPS,
    curves.CURVES,
    curves.KC_SUMMARY,
    curves.STUDENT_SUMMARY,
    curves.PROBLEM_SUMMARY,
    FIXES,
)
SMALL_MODEL_TABLES = (
    knowledge.KC_PARAMS,
    knowledge.CLASS_PARAMS,
    adjusted.ADJUSTED_PARAMS,
    detector.COEFFICIENTS,
    detector.TREES,
    detector.METRICS,
    detector.CALIBRATION,
)
LOOKUP_TABLES = (
    adjusted.ADJUSTED_ITEMS,
    detector.TIME_NORMS,
    detector.TRAINING_STUDENTS,
    detector.PROBLEM_EFFECTS,
)
MODEL_TABLES = (*SMALL_MODEL_TABLES, *LOOKUP_TABLES)
"""All that a run learns, and how good it was."""

ON_REQUEST = (knowledge.BKT_COMPARISON, contrasts.CONTRASTS, contrasts.KC_CONTRASTS)

TABLES = {table.name: table for table in (*LOG_TABLES, *SCORE_TABLES, *MODEL_TABLES, *ON_REQUEST)}
"""All but `runs`, which records their versions."""
