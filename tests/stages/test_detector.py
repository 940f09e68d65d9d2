import numpy as np
import pandas as pd
import pytest
from pyspark.ml.functions import array_to_vector
from pyspark.ml.regression import GBTRegressor, LinearRegression
from pyspark.sql import functions as F

import justlearned
from justlearned.detector.designs import BKT_COLUMNS
from justlearned.detector.scorers import load_scorers
from justlearned.engines.choice import engine_of
from justlearned.features.catalog import available_features
from justlearned.kernels.moments import Moments
from justlearned.kernels.trees import sum_of_trees
from justlearned.settings.detector import DetectorSettings, FeatureSettings
from justlearned.stages.detector.boosting import parse_trees
from justlearned.stages.detector.context_labels import add_guess_slip_labels
from justlearned.stages.detector.inputs import find_inputs
from justlearned.stages.detector.problem_effects import fit_problem_effects
from justlearned.stages.detector.training import train_detectors
from regression_cases import regression_case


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
