"""From rolled-up actions to steps with knowledge, labels and features."""

from collections.abc import Iterable, Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from justlearned.errors import JustLearnedError
from justlearned.pipeline.job import Job
from justlearned.pipeline.model import Model
from justlearned.settings.knowledge import BktSettings
from justlearned.stages.adjusted import fit_adjusted
from justlearned.stages.features import compute_features
from justlearned.stages.knowledge import fit_knowledge, trace_knowledge
from justlearned.stages.steps import step_rows
from justlearned.stages.time_norms import add_time_z, fit_time_norms

_OWN_CLASSES = ("problem", "step", "is_choice")


def fit_bkt_tables(job: Job, model: Model, actions: DataFrame, n_rows: int) -> None:
    bkt = model.settings.bkt
    fitted = fit_knowledge(with_classes(step_rows(actions), bkt), bkt, n_rows, job.keep)
    model.tables |= fitted._asdict()


def fit_adjusted_tables(job: Job, model: Model, actions: DataFrame, n_rows: int) -> None:
    model.tables |= fit_adjusted(step_rows(actions), n_rows, job.keep)._asdict()
    model.has_adjusted = True


def name_kcs(model: Model, transactions: DataFrame) -> None:
    names = transactions.selectExpr("explode(kc_names) AS (kc, name)")
    named = names.groupBy("kc").agg(F.min("name").alias("kc_name"))
    model.tables["kc_params"] = model.tables["kc_params"].drop("kc_name").join(named, "kc", "left")


def fit_norms(job: Job, model: Model, actions: DataFrame) -> None:
    if "seconds" in model.supplied:
        model.tables["time_norms"] = job.keep("time_norms", fit_time_norms(actions))


def label_steps(job: Job, model: Model, actions: DataFrame, n_rows: int) -> DataFrame:
    """The first pass of BKT, the adjusted model's pass, and the features."""
    steps = with_classes(step_rows(actions), model.settings.bkt)
    traced = trace_knowledge(steps, model.knowledge, model.settings, n_rows, model.adjusted)
    if "seconds" in model.supplied:
        actions = add_time_z(actions, model.tables["time_norms"])
    return job.keep("labelled", compute_features(actions, traced, model.features, n_rows))


def with_classes(steps: DataFrame, settings: BktSettings) -> DataFrame:
    return with_kept(steps, [name for name in settings.class_columns if name not in _OWN_CLASSES])


def require_classes(settings: BktSettings, kept: Sequence[str]) -> None:
    offered = [*_OWN_CLASSES, *kept]
    if unknown := [name for name in settings.class_columns if name not in offered]:
        raise JustLearnedError(
            f"The bkt settings name the class column {unknown[0]!r}. Choose from "
            f"{', '.join(offered)}, or carry another through with input.keep."
        )


def with_kept(steps: DataFrame, names: Iterable[str]) -> DataFrame:
    """Carried columns travel in one map, so that their names cannot clash with a stage's own."""
    columns = {name: F.try_element_at("kept", F.lit(name)) for name in names}
    return steps.withColumns(columns) if columns else steps  # Spark Connect refuses none
