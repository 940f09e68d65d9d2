"""Trains the detector on labelled steps, and scores steps with it."""

from typing import Any, NamedTuple

from pyspark.sql import DataFrame

from justlearned.detector.designs import PROBLEM_EFFECTS
from justlearned.detector.scorers import load_scorers
from justlearned.pipeline.job import Job
from justlearned.pipeline.model import Model
from justlearned.stages.calibration import calibrate
from justlearned.stages.detector import FEWEST_LABELS, FEWEST_STUDENTS, train_detectors
from justlearned.stages.evaluation import BASELINE, evaluate, held_out_column
from justlearned.stages.folds import deal_students, hashed_folds, recall_folds, with_folds
from justlearned.stages.inputs import find_inputs
from justlearned.stages.problem_effects import add_problem_effects, fit_problem_effects
from justlearned.stages.regression import Rows
from justlearned.stages.scoring import add_scores, final, out_of_fold
from justlearned.tables.detector import TREES
from justlearned.tables.frames import frame_of


class Detected(NamedTuple):
    steps: DataFrame
    coefficients: Rows
    metrics: list[dict[str, Any]]
    why_not: str | None = None
    """Why there is no detector."""


def train_and_score(job: Job, model: Model, steps: DataFrame) -> Detected:
    settings = model.settings.detector
    with job.stage("detector"):
        dealt = job.keep("folds", deal_students(steps, settings.folds, settings.seed))
        totals = dealt.selectExpr("count_if(n_labelled > 0)", "coalesce(sum(n_labelled), 0)")
        n_students, n_labelled = totals.collect()[0]
        if n_students < FEWEST_STUDENTS or n_labelled < FEWEST_LABELS:
            return Detected(steps, [], [], _too_little(n_students, n_labelled))
        if n_students < settings.folds:
            dealt = dealt.withColumn("fold", dealt["draw"] % n_students)
        n_folds, steps = min(n_students, settings.folds), with_folds(steps, dealt)
        effects = job.keep("problem_effects", fit_problem_effects(steps, n_folds))
        inputs = find_inputs(steps, model.features)
        trained = train_detectors(steps, effects, inputs, settings, n_folds)
        model.detector = settings.model
        model.scorers |= load_scorers(*trained)
        model.tables |= {
            "training_students": hashed_folds(dealt),
            "problem_effects": effects,
            "trees": frame_of(job.spark, TREES, trained.trees),
        }
    names = list(dict.fromkeys(row["model"] for row in [*trained.trees, *trained.coefficients]))
    with job.stage("scores"):
        outputs = {held_out_column(name): out_of_fold(model.scorers, name) for name in names}
        outputs["p_j"] = final(model.scorers, settings.model)
        scored = job.keep("scored", add_scores(add_problem_effects(steps, effects), outputs))
    with job.stage("quality"):
        metrics = evaluate(scored, dealt, [*names, BASELINE], settings.seed)
        model.tables["calibration"] = job.keep("calibration", calibrate(scored, [*names, BASELINE]))
    scored = scored.withColumn("p_j_cv", scored[held_out_column(settings.model)])
    return Detected(scored, trained.coefficients, metrics)


def score(job: Job, model: Model, steps: DataFrame) -> DataFrame:
    """Adds `p_j`, from a stored model."""
    assert model.detector is not None
    scorer = final(model.scorers, model.detector)
    if set(PROBLEM_EFFECTS) & set(scorer[None].design.columns):
        steps = with_folds(steps, recall_folds(steps, model.tables["training_students"]))
        steps = add_problem_effects(steps, model.tables["problem_effects"]).drop("fold")
    return job.keep("scored", add_scores(steps, {"p_j": scorer}))


def _too_little(n_students: int, n_labelled: int) -> str:
    return (
        f"a detector needs {FEWEST_STUDENTS} students and {FEWEST_LABELS} labelled steps, "
        f"and this log has {n_students:,} and {n_labelled:,}"
    )
