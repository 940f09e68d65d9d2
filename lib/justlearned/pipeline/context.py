"""The second pass of BKT, in which each step has parameters predicted from its features."""

from dataclasses import replace

from pyspark.sql import DataFrame

from justlearned.detector.context import CONTEXT
from justlearned.detector.designs import Enhanced, Plain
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


def fit_context(model: Model, steps: DataFrame) -> Rows:
    """Rows of `coefficients` for the variant's models. None if it has none, or nothing to fit."""
    variant, detector = model.settings.bkt.contextual, model.settings.detector
    if variant == "none":
        return []
    inputs = find_inputs(steps, model.features)
    if variant == "learn":
        regressions = {"context_learn": Regression(Enhanced(inputs.without_future, False))}
    else:
        steps = add_guess_slip_labels(steps)
        plain = Regression(inputs.paper(looking_ahead=False))
        regressions = {name: replace(plain, label=f"{name}_label") for name in CONTEXT[variant]}
    folded = with_folds(steps, deal_students(steps, detector.folds, detector.seed))
    return [
        row | {"model": name, "fold": None}
        for name, folds in sum_by_fold(folded, regressions).items()
        if folds
        for row in _fit(regressions[name], list(folds.values()))
    ]


def trace_in_context(job: Job, model: Model, steps: DataFrame, n_rows: int) -> DataFrame:
    """The steps with the second pass's knowledge and labels. Their features stay the first's."""
    wanted = CONTEXT[model.settings.bkt.contextual]
    fitted = {name: value for name, value in wanted.items() if (name, None) in model.scorers}
    if not fitted:
        return steps
    scored = add_scores(steps, {name: final(model.scorers, name) for name in fitted})
    parameters = (f"{value.sql} AS {name}" for name, value in fitted.items())
    in_context = with_classes(scored.selectExpr(*steps.columns, *parameters), model.settings.bkt)
    traced = trace_knowledge(in_context, model.knowledge, model.settings, n_rows)
    rest = steps.drop("correct", *(field.name for field in TRACE_FIELDS))
    return job.keep("in_context", rest.join(traced, KEY, "inner"))


def _fit(regression: Regression, folds: list[Moments]) -> Rows:
    design = regression.design
    if isinstance(design, Enhanced):
        return fit_enhanced(design, folds, solve_directly)
    assert isinstance(design, Plain)
    return fit_plain(design, folds, solve_directly)
