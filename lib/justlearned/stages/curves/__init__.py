"""Learning curves, and what they say of each student, KC and problem."""

from pyspark.sql import DataFrame

from justlearned.model import Model
from justlearned.stages.curves.fixes import find_fixes
from justlearned.stages.curves.measures import measure_curves
from justlearned.stages.curves.problems import summarise_problems
from justlearned.stages.curves.summaries import spikiness_metrics, summarise_kcs, summarise_students
from justlearned.stages.workspace import Workspace


def find_curves(steps: DataFrame, model: Model[DataFrame], workspace: Workspace) -> DataFrame:
    assert model.detector is not None
    curves = measure_curves(steps, model.settings.curves, workspace, model.detector)
    return workspace.materialize("curves", curves)


def with_spikiness(curves: DataFrame, model: Model[DataFrame]) -> Model[DataFrame]:
    """Adds the paper's figures on spikiness to the model's `metrics`."""
    about = {"model": model.detector, "fold": None, "run_id": model.trained_by}
    figures = spikiness_metrics(curves).items()
    return model.with_rows(metrics=[about | {"metric": name, "value": it} for name, it in figures])


def summarise(
    steps: DataFrame, curves: DataFrame, verdicts: DataFrame, workspace: Workspace
) -> dict[str, DataFrame]:
    kcs = workspace.materialize("kcs", summarise_kcs(curves).join(verdicts, "kc", "left"))
    problems = workspace.materialize("problems", summarise_problems(steps, workspace))
    return {
        "kc_summary": kcs,
        "student_summary": summarise_students(curves),
        "problem_summary": problems,
        "fixes": find_fixes(curves, kcs, problems),
    }
