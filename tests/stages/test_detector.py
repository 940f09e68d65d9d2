from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pyspark.ml.functions import array_to_vector
from pyspark.ml.regression import GBTRegressor, LinearRegression
from pyspark.sql import functions as F

import justlearned
from justlearned.detector.designs import BASES, BKT_COLUMNS
from justlearned.detector.scorers import load_scorers
from justlearned.engines.choice import engine_of
from justlearned.features.catalog import available_features
from justlearned.kernels.moments import Moments
from justlearned.kernels.ridge import choose_penalty
from justlearned.kernels.trees import sum_of_trees
from justlearned.pipeline.models import load_model
from justlearned.settings import layered
from justlearned.settings.detector import DetectorSettings, FeatureSettings
from justlearned.stages.detector import score_training_steps
from justlearned.stages.detector.boosting import parse_trees
from justlearned.stages.detector.context import fit_context, in_context
from justlearned.stages.detector.context_labels import add_guess_slip_labels
from justlearned.stages.detector.folds import Folds, with_folds
from justlearned.stages.detector.inputs import find_inputs
from justlearned.stages.detector.problem_effects import add_problem_effects, fit_problem_effects
from justlearned.stages.detector.training import train_detectors
from justlearned.stages.features.windows import KEY
from justlearned.stages.workspace import Workspace
from log_reading import materialize
from regression_cases import regression_case
from stored import HELD_OUT


def for_mllib(spark, rows, weights):
    frame = pd.DataFrame({"x": list(rows[:, :-1]), "label": rows[:, -1], "weight": weights})
    frame = spark.createDataFrame(frame).coalesce(1)
    return frame.withColumn("features", array_to_vector(frame["x"]))


@pytest.mark.needs_spark
@pytest.mark.parametrize("with_intercept", [True, False])
def test_the_reduction_gives_what_mllib_gives_on_all_the_rows(spark, with_intercept):
    rows = regression_case(0)
    weights = np.random.default_rng(0).uniform(1, 3, len(rows))
    regression = LinearRegression(solver="normal", fitIntercept=with_intercept, weightCol="weight")
    whole = regression.fit(for_mllib(spark, rows, weights))
    found, intercept = engine_of(spark).solve(Moments.of(rows, weights), with_intercept)
    assert [*found, intercept] == pytest.approx([*whole.coefficients, whole.intercept], rel=1e-7)


@pytest.mark.needs_spark
def test_stored_trees_predict_what_mllib_predicts(spark):
    rows = regression_case(1)[:, -7:]
    frame = for_mllib(spark, rows, 1.0)
    model = GBTRegressor(maxIter=3, maxDepth=3).fit(frame)
    about = {"model": "boosted", "fold": None, "scale": "linear"}
    nodes = [node | about for node in parse_trees(model.toDebugString, BKT_COLUMNS)]
    trees = load_scorers([], nodes)["boosted", None]
    found = sum_of_trees(rows[:, :-1].copy(), trees.roots, trees.column, trees.value, trees.right)
    assert list(found) == pytest.approx(
        [row.prediction for row in model.transform(frame).collect()]
    )


def test_a_fold_model_owes_nothing_to_its_held_out_students(plain_run):
    results = justlearned.open_results(plain_run)
    steps = results.table("steps").withColumn("fold", F.expr("fold % 3"))
    features = available_features(FeatureSettings(), set(results.run.supplied))
    inputs = find_inputs(steps, features)
    flips = {it: F.expr(f"if(fold = 0, 1 - {it}, {it})") for it in ("correct", "p_j_label")}
    flipped = steps.withColumns(flips)

    def weights(rows):
        effects = fit_problem_effects(rows, 3)
        trained = train_detectors(rows, effects, inputs, DetectorSettings(model="paper"), 3)
        return pd.DataFrame(trained.coefficients).set_index(["fold", "model", "feature"])["weight"]

    before, after = weights(steps), weights(flipped)
    assert before[0]["enhanced"].abs().max() > 0.01
    pd.testing.assert_series_equal(before[0], after[0], rtol=1e-6)
    assert not np.allclose(before[1]["enhanced"], after[1]["enhanced"])


@pytest.mark.needs_spark
def test_the_default_detector_is_mllibs_own_fit_to_all_the_steps(plain_run):
    """MLlib gets every labelled step, and the ridge penalty as a few rows more."""
    results = justlearned.open_results(plain_run)
    model = load_model(results)
    stored = model.scorers["enhanced", None]
    steps = add_problem_effects(results.table("steps"), model.lookups["problem_effects"])
    labelled = steps.where("p_j_label IS NOT NULL").toPandas()
    design, columns = stored.design, labelled[list(stored.design.columns)].to_numpy(float)
    target = design.target(columns, labelled["p_j_label"].to_numpy())
    rows = np.column_stack([design.terms(columns), target])

    folds = [Moments.of(rows[labelled["fold"] == fold]) for fold in range(6)]
    sizes, directions = np.linalg.eigh(choose_penalty(folds, len(BASES)))
    imagined = np.pad((directions * np.sqrt(sizes.clip(0))).T, [(0, 0), (0, 1)])
    frame = for_mllib(results.spark, np.vstack([rows, imagined]), 1.0)
    whole = LinearRegression(solver="normal", fitIntercept=False).fit(frame)
    assert np.abs(stored.weights).max() > 0.01
    np.testing.assert_allclose(stored.weights, whole.coefficients.toArray(), atol=1e-7)


def test_a_contextual_held_out_score_owes_nothing_to_its_folds_labels(plain_run):
    results, workspace = justlearned.open_results(plain_run), Workspace(1, materialize)
    model, steps = load_model(results), results.table("steps").drop("p_j", *HELD_OUT)
    model = replace(model, settings=layered({"bkt": {"contextual": "learn"}}))
    folds = Folds.of(steps, model.settings.detector, workspace)
    other = with_folds(steps, folds.assignment).withColumn(
        "p_j_label", F.expr("if(fold = 0, p_j_label / 9, p_j_label)")
    )

    def scores(training):
        fitted = fit_context(training, model)
        traced = in_context(steps, fitted, workspace)
        scored = score_training_steps(steps, traced, folds, fitted, workspace).where("fold = 0")
        return scored.toPandas().set_index(KEY).sort_index()

    before, after = scores(steps), scores(other.drop("fold"))
    assert (before["p_j"] - after["p_j"]).abs().max() > 0.01
    pd.testing.assert_frame_equal(before[HELD_OUT], after[HELD_OUT], atol=1e-9)


def test_guess_and_slip_labels_worked_by_hand(spark):
    steps = spark.sql(
        "SELECT 's' student_id, 'k' kc, opportunity, correct, .5D p_known_before, .2D learn, "
        ".2D guess, .1D slip FROM VALUES (1, 0), (2, 1), (3, 1), (4, 0) AS t(opportunity, correct)"
    )
    rows = add_guess_slip_labels(steps).orderBy("opportunity").collect()
    # Right, right: K = .81, U = .2 (.16 + .18). Right, wrong: K = .09, U = .2 (.64 + .02).
    slip, known = 0.81 / (0.81 + 0.162 + 0.8 * 0.068), 0.09 / (0.09 + 0.018 + 0.8 * 0.132)
    assert [row.context_slip_label for row in rows] == pytest.approx([slip, None, None, None])
    assert [row.context_guess_label for row in rows] == pytest.approx([None, 1 - known, None, None])
