"""The second pass of BKT, in which each step has parameters predicted from its features."""

from collections.abc import Collection

from pyspark.sql import DataFrame

from justlearned.detector.context import CONTEXT
from justlearned.detector.designs import Enhanced, Plain
from justlearned.features.values import Value
from justlearned.kernels.moments import Moments
from justlearned.pipeline.job import Job
from justlearned.pipeline.labelling import with_classes
from justlearned.pipeline.model import Model
from justlearned.stages.context_labels import add_guess_slip_labels
from justlearned.stages.features import KEY
from justlearned.stages.folds import deal_students, with_folds
from justlearned.stages.inputs import find_inputs
from justlearned.stages.knowledge import trace_knowledge
from justlearned.stages.regression import Rows, fit_enhanced, fit_plain, solve_directly
from justlearned.stages.scoring import add_scores, final
from justlearned.stages.sums import Regression, sum_by_fold
from justlearned.tables.knowledge import TRACE_FIELDS


def fit_context(model: Model, steps: DataFrame, variants: Collection[str]) -> Rows:
    """Rows of `coefficients` for these variants' models, where there is anything to fit."""
    if not any(CONTEXT[variant] for variant in variants):
        return []
    inputs, detector = find_inputs(steps, model.features), model.settings.detector
    dealt = deal_students(steps, detector.folds, detector.seed)
    regressions = {}
    if "learn" in variants:
        regressions["context_learn"] = Regression(Enhanced(inputs.without_future, False))
    if "guess_slip" in variants:
        steps = add_guess_slip_labels(steps)
        plain = inputs.paper(looking_ahead=False)
        regressions |= {name: Regression(plain, f"{name}_label") for name in CONTEXT["guess_slip"]}
    return [
        row | {"model": name, "fold": None}
        for name, folds in sum_by_fold(with_folds(steps, dealt), regressions).items()
        if folds
        for row in _fit(regressions[name], list(folds.values()))
    ]


def trace_in_context(job: Job, model: Model, steps: DataFrame, n_rows: int) -> DataFrame:
    """The steps with the second pass's knowledge and labels. Their features stay the first's."""
    variant = model.settings.bkt.contextual
    if not _fitted(model, variant):
        return steps
    traced = second_pass(model, variant, steps, n_rows)
    rest = steps.drop("correct", *(field.name for field in TRACE_FIELDS))
    return job.keep("in_context", rest.join(traced, KEY, "inner"))


def second_pass(model: Model, variant: str, steps: DataFrame, n_rows: int) -> DataFrame:
    """As `trace_knowledge`, with each parameter for which the variant has a fitted model."""
    if fitted := _fitted(model, variant):
        scored = add_scores(steps, {name: final(model.scorers, name) for name in fitted})
        parameters = (f"{value.sql} AS {name}" for name, value in fitted.items())
        steps = scored.selectExpr(*steps.columns, *parameters)
    in_context = with_classes(steps, model.settings.bkt)
    return trace_knowledge(in_context, model.knowledge, model.settings, n_rows)


def _fitted(model: Model, variant: str) -> dict[str, Value]:
    wanted = CONTEXT[variant]
    return {name: value for name, value in wanted.items() if (name, None) in model.scorers}


def _fit(regression: Regression, folds: list[Moments]) -> Rows:
    design = regression.design
    if isinstance(design, Enhanced):
        return fit_enhanced(design, folds, solve_directly)
    assert isinstance(design, Plain)
    return fit_plain(design, folds, solve_directly)
