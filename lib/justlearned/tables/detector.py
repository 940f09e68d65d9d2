"""The tables that hold the detector and say how good it is."""

from collections.abc import Iterable, Mapping
from typing import Any

from justlearned.tables.declaration import KC, Field, Table
from justlearned.tables.logs import PROBLEM, STEP

MODEL = Field("model", "string", "enhanced, paper, paper_no_knowledge, bkt_only or boosted.")
_LEFT_OUT = Field("fold", "int", "The fold that this fit left out. Null for the final model.")
_SCALE = Field("scale", "string", "linear, or log if the fit is to log(label + 0.01).")
_BY_FOLD = "One value for each fold left out, then one from all students."

TIME_NORMS = Table(
    "time_norms",
    "problem step with five timed actions, or KC",
    ("hierarchy", "problem", "step", "kc"),
    (
        Field("hierarchy", "string", "The curriculum levels above the problem."),
        PROBLEM,
        STEP,
        Field("kc", "string", "The KC, on a KC's row. Null on a problem step's."),
        Field("n_actions", "bigint", "The timed actions."),
        Field("mean", "double", "Their mean, in seconds."),
        Field("sd", "double", "Their sample standard deviation."),
    ),
)

TRAINING_STUDENTS = Table(
    "training_students",
    "student that the detector was trained on",
    ("student_hash",),
    (
        Field("student_hash", "string", "The SHA-256 of the student's id."),
        Field("fold", "int", "The student's fold, from 0."),
    ),
)

PROBLEM_EFFECTS = Table(
    "problem_effects",
    "KC, problem step and outcome",
    ("kc", "problem", "step", "correct"),
    (
        KC,
        PROBLEM,
        STEP,
        Field("correct", "int", "The outcome that `problem_sequel` is for."),
        Field(
            "problem_difficulty",
            "array<double>",
            f"How much worse students do here than on the KC's other steps. {_BY_FOLD}",
        ),
        Field(
            "problem_sequel",
            "array<double>",
            f"How much better their next two answers are than after its other steps. {_BY_FOLD}",
        ),
    ),
)

COEFFICIENTS = Table(
    "coefficients",
    "model, fold and feature",
    ("model", "fold", "feature"),
    (
        Field("model", "string", "A detector, or a context_ model of a contextual BKT variant."),
        _LEFT_OUT,
        Field("feature", "string", "A feature, a product of them, or (intercept)."),
        Field("weight", "double", "Its weight, in the feature's own units."),
        Field("fill", "double", "What stands in for the feature where it is missing."),
        _SCALE,
    ),
)

TREES = Table(
    "trees",
    "node of the boosted trees, if they were asked for",
    ("model", "fold", "node"),
    (
        MODEL,
        _LEFT_OUT,
        Field("tree", "int", "The tree, from 0."),
        Field("node", "int", "The node's place in pre-order, through all the trees."),
        Field("feature", "string", "What the node splits on. Null for a leaf."),
        Field("value", "double", "Up to this, go to the next node; or a leaf's weighted output."),
        Field("right_node", "int", "Where to go above it."),
        _SCALE,
    ),
)

METRICS = Table(
    "metrics",
    "figure",
    ("model", "metric", "fold"),
    (
        Field("model", "string", "A detector. `validate` adds adjusted and outcomes."),
        Field("metric", "string", "The figure's name. docs/detector.md lists them."),
        Field("fold", "int", "The held-out fold. Null for the overall figure."),
        Field("value", "double", "The figure."),
        Field("run_id", "string", "The run that measured it. An update keeps the training run's."),
    ),
)

CALIBRATION = Table(
    "calibration",
    "model and tenth of the labelled steps",
    ("model", "decile"),
    (
        MODEL,
        Field("decile", "int", "1 for the lowest out-of-fold scores, to 10. Ties stay together."),
        Field("n_steps", "bigint", "The labelled steps in it."),
        Field("mean_score", "double", "Their mean out-of-fold score."),
        Field("mean_label", "double", "Their mean label."),
    ),
)


def overall_figures(metrics: Iterable[Mapping[str, Any]]) -> dict[str, dict[str, float]]:
    """The rows of `metrics` that are of no one fold, by model and name."""
    figures: dict[str, dict[str, float]] = {}
    for row in metrics:
        if row["fold"] is None:
            figures.setdefault(row["model"], {})[row["metric"]] = row["value"]
    return figures
