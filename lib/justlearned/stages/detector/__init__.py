"""Trains the detector of P(J) under student-level folds, scores steps, and measures quality."""

from dataclasses import replace

from pyspark.sql import DataFrame

from justlearned.detector.designs import PROBLEM_EFFECTS
from justlearned.model import Model
from justlearned.stages.detector.calibration import calibrate
from justlearned.stages.detector.context import in_context
from justlearned.stages.detector.evaluation import BASELINE, evaluate, held_out_column
from justlearned.stages.detector.folds import Folds, hashed_folds, recall_folds, with_folds
from justlearned.stages.detector.inputs import find_inputs
from justlearned.stages.detector.problem_effects import add_problem_effects, fit_problem_effects
from justlearned.stages.detector.scoring import add_scores, final, out_of_fold
from justlearned.stages.detector.training import train_detectors
from justlearned.stages.features.windows import KEY
from justlearned.stages.workspace import Workspace
from justlearned.tables.frames import rows_in
from justlearned.tables.steps import COMPARED_DETECTORS

_BASELINE_SCORE = held_out_column(BASELINE)


def fit_detector(
    steps: DataFrame, folds: Folds, model: Model[DataFrame], workspace: Workspace
) -> Model[DataFrame]:
    settings, steps = model.settings.detector, with_folds(steps, folds.assignment)
    effects = workspace.materialize("problem_effects", fit_problem_effects(steps, folds.n_folds))
    inputs = find_inputs(steps, model.features)
    trained = train_detectors(steps, effects, inputs, settings, folds.n_folds)
    return (
        replace(model, detector=settings.model)
        .with_rows(coefficients=trained.coefficients, trees=trained.trees)
        .with_lookups(training_students=hashed_folds(folds.assignment), problem_effects=effects)
    )


def score(steps: DataFrame, model: Model[DataFrame]) -> DataFrame:
    """Adds `p_j`."""
    assert model.detector is not None
    scorer = final(model.scorers, model.detector)
    if set(PROBLEM_EFFECTS) & set(scorer[None].design.columns):
        steps = with_folds(steps, recall_folds(steps, model.lookups["training_students"]))
        steps = add_problem_effects(steps, model.lookups["problem_effects"]).drop("fold")
    return add_scores(steps, {"p_j": scorer})


def score_training_steps(
    first_pass: DataFrame,
    steps: DataFrame,
    folds: Folds,
    model: Model[DataFrame],
    workspace: Workspace,
) -> DataFrame:
    """Adds `p_j`, `fold`, and each detector's score from the models that left that fold out."""
    assert model.detector is not None
    p_j = {"p_j": final(model.scorers, model.detector)}
    names = (name for name in _compared(model) if name != BASELINE)
    held_out = {held_out_column(name): out_of_fold(model.scorers, name) for name in names}

    def with_effects(steps: DataFrame) -> DataFrame:
        return add_problem_effects(steps, model.lookups["problem_effects"])

    def with_copies(scored: DataFrame) -> DataFrame:
        """`p_j_cv` is the chosen detector's score, and BKT's own needs no model."""
        own = held_out_column(model.detector or "")
        return scored.withColumns({"p_j_cv": scored[own], _BASELINE_SCORE: scored["p_j_bkt"]})

    ready = with_effects(with_folds(steps, folds.assignment))
    if steps is first_pass:
        return with_copies(add_scores(ready, p_j | held_out))
    # The final context model has seen every fold's labels, so held-out scores get a pass of
    # their own.
    unseen = in_context(with_folds(first_pass, folds.assignment), model, workspace, held_out=True)
    scores = with_copies(add_scores(with_effects(unseen), held_out))
    narrow = scores.select(*KEY, *dict.fromkeys([*held_out, "p_j_cv", _BASELINE_SCORE]))
    return add_scores(ready, p_j).join(narrow, KEY, "inner")


def measure_quality(scored: DataFrame, folds: Folds, model: Model[DataFrame]) -> Model[DataFrame]:
    names = _compared(model)
    metrics = evaluate(scored, folds.assignment, names, model.settings.detector.seed)
    return model.with_rows(
        metrics=[row | {"run_id": model.trained_by} for row in metrics],
        calibration=rows_in(calibrate(scored, names)),
    )


def _compared(model: Model[DataFrame]) -> list[str]:
    return [*["boosted"] * (model.detector == "boosted"), *COMPARED_DETECTORS]
