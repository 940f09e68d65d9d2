"""Trains each detector once without each fold of students, and once on them all."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from pyspark.sql import DataFrame
from threadpoolctl import threadpool_limits

from justlearned.detector.designs import PROBLEM_EFFECTS, Correction, Enhanced
from justlearned.engines.choice import engine_of
from justlearned.features.catalog import KNOWLEDGE
from justlearned.kernels.moments import Moments
from justlearned.kernels.ridge import solve_directly
from justlearned.settings.detector import DetectorSettings
from justlearned.stages.detector.boosting import fit_boosted
from justlearned.stages.detector.inputs import Inputs
from justlearned.stages.detector.problem_effects import add_training_effects, without_fold
from justlearned.stages.detector.regression import Solver, fit_enhanced, fit_plain
from justlearned.stages.detector.sums import Regression, sum_by_fold
from justlearned.tables.declaration import Rows

Fit = Callable[[int | None], Rows]
"""Fits a model without this fold, or on all folds."""


class Detectors(NamedTuple):
    coefficients: Rows
    trees: Rows


def train_detectors(
    steps: DataFrame, effects: DataFrame, inputs: Inputs, settings: DetectorSettings, n_folds: int
) -> Detectors:
    """`steps` have features, labels and a `fold`. The engine solves for the model behind `p_j`."""
    training = add_training_effects(steps, effects, n_folds)
    paper = inputs.paper(_log_scale(settings, "paper"))
    enhanced = Enhanced(
        (*inputs.without_future, *PROBLEM_EFFECTS), _log_scale(settings, "enhanced")
    )
    variants = (without_fold(effect, k) for effect in PROBLEM_EFFECTS for k in range(n_folds))
    widened = replace(enhanced, columns=(*inputs.without_future, *variants))
    sums = sum_by_fold(
        training,
        {
            "paper": Regression(paper, peak_weight=_peak_weight(settings, "paper")),
            "enhanced": Regression(widened, peak_weight=_peak_weight(settings, "enhanced")),
        },
    )

    def solver(model: str) -> Solver:
        return engine_of(steps.sparkSession).solve if model == settings.model else solve_directly

    def fit_paper(model: str, without: Sequence[str], left_out: int | None) -> Rows:
        folds = [moments for fold, moments in sums["paper"].items() if fold != left_out]
        return fit_plain(paper, folds, solver(model), without)

    def fit_linear_correction(left_out: int | None) -> Rows:
        folds = _with_effects_for(left_out, sums["enhanced"], widened, enhanced)
        return fit_enhanced(enhanced, folds, solver("enhanced"))

    linear: dict[str, Fit] = {
        "enhanced": fit_linear_correction,
        "paper": partial(fit_paper, "paper", ()),
        "paper_no_knowledge": partial(fit_paper, "paper_no_knowledge", KNOWLEDGE),
    }
    boosted: dict[str, Fit] = {}
    if settings.model == "boosted":
        boosted["boosted"] = partial(_fit_trees, training, enhanced.columns, settings, n_folds)
    return Detectors(_fit_all(linear, n_folds), _fit_all(boosted, n_folds))


def _log_scale(settings: DetectorSettings, model: str) -> bool:
    return settings.model == model and settings.scale == "log"


def _peak_weight(settings: DetectorSettings, model: str) -> float:
    return settings.peak_weight if settings.model == model else 0


def _with_effects_for(
    left_out: int | None, sums: dict[int, Moments], widened: Enhanced, design: Enhanced
) -> list[Moments]:
    """The training folds' sums, keeping only problem effects that never saw the held-out fold."""
    place = {name: index for index, name in enumerate(widened.names)}
    return [
        moments.select(
            [place[without_fold(n, fold if left_out is None else left_out)] for n in design.names]
        )
        for fold, moments in sums.items()
        if fold != left_out
    ]


def _fit_trees(
    training: DataFrame,
    columns: tuple[str, ...],
    settings: DetectorSettings,
    n_folds: int,
    left_out: int | None,
) -> Rows:
    pick = "fold" if left_out is None else left_out
    effects = (
        f"get(array({', '.join(without_fold(e, k) for k in range(n_folds))}), {pick}) AS {e}"
        for e in PROBLEM_EFFECTS
    )
    rows = training if left_out is None else training.where(f"fold != {left_out}")
    design = Correction(columns, settings.scale == "log")
    regression = Regression(design, peak_weight=settings.peak_weight)
    return fit_boosted(rows.selectExpr("*", *effects), regression, settings)


def _fit_all(fits: dict[str, Fit], n_folds: int) -> Rows:
    """One after another: over Spark Connect, MLlib works only on the session's own thread."""
    with threadpool_limits(1):  # threads only slow these small solves down
        return [
            row | {"model": model, "fold": fold}
            for model, fit in fits.items()
            for fold in (*range(n_folds), None)
            for row in fit(fold)
        ]
