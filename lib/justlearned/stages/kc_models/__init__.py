"""Ranks KC models by how well BKT and AFM predict, with each, the answers of held-out students."""

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame

from justlearned.baselines.factors import MOST_STEPS
from justlearned.settings import Settings
from justlearned.stages.kc_models.scoring import SCORES, score_kc_model
from justlearned.stages.kc_models.tagging import TAGGED, tag_steps
from justlearned.stages.steps.profile import LogProfile
from justlearned.stages.steps.roll_up import step_keys
from justlearned.stages.steps.sampling import some_students
from justlearned.stages.workspace import Workspace


def score_kc_models(
    transactions: DataFrame, profile: LogProfile, settings: Settings, workspace: Workspace
) -> pd.DataFrame:
    """`SCORES`, from transactions whose `kept` has each model's KCs under its number."""
    keys, multi_kc = step_keys(profile), settings.input.multi_kc
    graded = some_students(
        transactions.where("outcome IS NOT NULL"), MOST_STEPS / profile.n_actions
    )

    def tag(bucket: pa.Table) -> pa.Table:
        return tag_steps(bucket, keys, profile.grain, multi_kc)

    def score(steps: pd.DataFrame) -> pd.DataFrame:
        return score_kc_model(steps, settings)

    rows = graded.select(*keys, "kept", "file_number", "position")
    tagged = workspace.materialize("tagged", workspace.in_buckets(rows).applyInArrow(tag, TAGGED))
    scores = tagged.repartition(8, "model").groupBy("model").applyInPandas(score, SCORES)
    return pd.DataFrame(scores.toArrow().to_pandas())
