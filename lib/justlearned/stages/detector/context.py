"""The second pass of BKT, in which each step has parameters predicted from its features."""

from collections.abc import Collection

from pyspark.sql import DataFrame

from justlearned.detector.context import CONTEXT
from justlearned.detector.designs import Enhanced, Plain
from justlearned.kernels.moments import Moments
from justlearned.kernels.ridge import solve_directly
from justlearned.model import Model
from justlearned.stages.detector.context_labels import add_guess_slip_labels
from justlearned.stages.detector.folds import assign_folds, with_folds
from justlearned.stages.detector.inputs import find_inputs
from justlearned.stages.detector.regression import fit_enhanced, fit_plain
from justlearned.stages.detector.scoring import add_scores, final, out_of_fold
from justlearned.stages.detector.sums import Regression, sum_by_fold
from justlearned.stages.features.windows import KEY
from justlearned.stages.knowledge.tracing import trace
from justlearned.stages.workspace import Workspace
from justlearned.tables.declaration import Rows
from justlearned.tables.knowledge import TRACE_FIELDS


def fit_context(
    steps: DataFrame, model: Model[DataFrame], variants: Collection[str] = ()
) -> Model[DataFrame]:
    """Adds the context models of the model's own variant, or of these: one without each fold of
    students, and one on them all."""
    variants = variants or [model.settings.bkt.contextual]
    if not any(CONTEXT[variant] for variant in variants):
        return model
    inputs = find_inputs(steps, model.features)
    steps = with_folds(steps, assign_folds(steps, model.settings.detector))
    regressions = {}
    if "learn" in variants:
        regressions["context_learn"] = Regression(Enhanced(inputs.without_future, False))
    if "guess_slip" in variants:
        steps = add_guess_slip_labels(steps)
        plain = inputs.paper(looking_ahead=False)
        regressions |= {name: Regression(plain, f"{name}_label") for name in CONTEXT["guess_slip"]}
    coefficients = [
        row | {"model": name, "fold": left_out}
        for name, sums in sum_by_fold(steps, regressions).items()
        for left_out in (*range(model.settings.detector.folds), None)
        if (training := [moments for fold, moments in sums.items() if fold != left_out])
        for row in _fit(regressions[name], training)
    ]
    return model.with_rows(coefficients=coefficients)


def in_context(
    steps: DataFrame, model: Model[DataFrame], workspace: Workspace, held_out: bool = False
) -> DataFrame:
    """The steps with the second pass's knowledge and labels. Their features stay the first's."""
    variant = model.settings.bkt.contextual
    if not _fitted(model, variant):
        return steps
    traced = second_pass(steps, model, variant, workspace, held_out)
    rest = steps.drop("correct", "study_trials", *(field.name for field in TRACE_FIELDS))
    return workspace.materialize("in_context", rest.join(traced, KEY, "inner"))


def second_pass(
    steps: DataFrame,
    model: Model[DataFrame],
    variant: str,
    workspace: Workspace,
    held_out: bool = False,
) -> DataFrame:
    """As `trace`, with each parameter for which the variant has a fitted model.

    With `held_out`, each step's come from the model that left out its `fold`.
    """
    if names := _fitted(model, variant):
        scorers = out_of_fold if held_out else final
        scored = add_scores(steps, {name: scorers(model.scorers, name) for name in names})
        parameters = (f"{CONTEXT[variant][name].sql} AS {name}" for name in names)
        steps = scored.selectExpr(*steps.columns, *parameters)
    return trace(steps, model, workspace, bkt_only=True)


def _fitted(model: Model[DataFrame], variant: str) -> list[str]:
    return [name for name in CONTEXT[variant] if (name, None) in model.scorers]


def _fit(regression: Regression, folds: list[Moments]) -> Rows:
    design = regression.design
    if isinstance(design, Enhanced):
        return fit_enhanced(design, folds, solve_directly)
    assert isinstance(design, Plain)
    return fit_plain(design, folds, solve_directly)
