"""What the detector sees of each step."""

from pyspark.sql import DataFrame

from justlearned.model import Model
from justlearned.stages.features.time_norms import add_time_z, fit_time_norms
from justlearned.stages.features.windows import compute_features
from justlearned.stages.knowledge.tracing import trace
from justlearned.stages.steps.roll_up import step_rows
from justlearned.stages.workspace import Workspace


def fit_norms(
    actions: DataFrame, model: Model[DataFrame], workspace: Workspace
) -> Model[DataFrame]:
    if "seconds" not in model.supplied:
        return model
    return model.with_lookups(time_norms=workspace.materialize("norms", fit_time_norms(actions)))


def label_steps(actions: DataFrame, model: Model[DataFrame], workspace: Workspace) -> DataFrame:
    """The steps with their knowledge, labels and features."""
    traced = trace(step_rows(actions), model, workspace)
    has_times = "seconds" in model.supplied
    timed = add_time_z(actions, model.lookups["time_norms"]) if has_times else actions
    steps = compute_features(actions, timed, traced, model.features, workspace)
    return workspace.materialize("labelled", steps)
