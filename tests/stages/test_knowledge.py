import numpy as np
import pandas as pd
import pytest
from pyspark.sql import functions as F
from scipy.stats import mannwhitneyu, ttest_1samp

from bkt_truth import NAMES, model_from, simulated, traced
from justlearned.bkt import fit_bkt_tables
from justlearned.errors import JustLearnedError
from justlearned.settings import layered, load_settings
from justlearned.settings.knowledge import BktSettings
from justlearned.stages.knowledge import fit_knowledge, trace_knowledge
from justlearned.stages.knowledge.comparison import (
    held_out_predictions,
    variants_to_compare,
)
from justlearned.stages.knowledge.quality import CLUSTER, prediction_quality
from justlearned.stages.workspace import Workspace
from justlearned.tables.knowledge import CLASS_PARAMS, KC_PARAMS, TRACE_FIELDS

AWKWARD = "item `type`.x"
RICH = {
    "guess_slip_by": AWKWARD,
    "learn_by_pair": "problem",
    "student_prior": True,
    "forgetting": True,
}


@pytest.fixture(scope="module")
def log():
    parts = [
        simulated(0, 40, 7),
        simulated(1, 25, 12).assign(kc="it's (a|b)"),
        simulated(2, 1, 3).assign(kc="one"),
    ]
    log = pd.concat(parts, ignore_index=True)
    return log.assign(
        step_number=log.index * 3,
        fold=log.student_id.astype(int) % 3,
        **{AWKWARD: np.where(log.index % 3, "x", None)},
    )


def in_spark(spark, log, partitions=2):
    return spark.createDataFrame(log.sample(frac=1, random_state=partitions)).repartition(
        partitions
    )


def assert_same(frame, expected, key):
    found = frame.toPandas()[expected.columns]
    found, expected = (table.sort_values(key, ignore_index=True) for table in (found, expected))
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-9, atol=0)


@pytest.mark.parametrize(("bkt", "partitions", "n_rows"), [({}, 1, 1), (RICH, 3, 200_000)])
def test_spark_gives_what_pandas_gives_however_the_rows_lie(spark, log, bkt, partitions, n_rows):
    settings, steps = layered({"bkt": bkt}), in_spark(spark, log, partitions)
    model = fit_knowledge(steps, settings.bkt, n_rows)
    expected = fit_bkt_tables(log, settings)
    for frame, table, rows in zip(model, (KC_PARAMS, CLASS_PARAMS), expected, strict=True):
        assert frame.dtypes == [(field.name, field.type) for field in table.fields]
        assert_same(frame, rows, list(table.key))
    assert model.kc_params.where("prior_low IS NULL").count() == 3

    result = trace_knowledge(steps, model, settings, n_rows)
    assert result.columns[4:] == [field.name for field in TRACE_FIELDS]
    in_pandas = traced(log, model_from(expected, settings.bkt)).assign(step_number=log.step_number)
    assert_same(result, in_pandas, ["step_number"])
    assert result.where("p_j_label IS NULL").count() == 2 * (40 + 25 + 1)


def test_no_steps_give_an_empty_model_that_traces_with_pooled_values(spark, log):
    settings, steps = load_settings(), in_spark(spark, log).selectExpr("*", "0.5D AS context_learn")
    model = fit_knowledge(steps.where("false"), settings.bkt, 0)
    assert model.kc_params.count() == 0
    assert sorted(row.parameter for row in model.class_params.collect()) == sorted(NAMES)
    assert trace_knowledge(steps, model, settings, 1).where(
        "pooled AND learn = 0.5"
    ).count() == len(log)


def test_a_missing_class_column_is_named(spark, log):
    with pytest.raises(JustLearnedError, match=r"'template'.*input\.keep"):
        fit_knowledge(in_spark(spark, log), BktSettings(learn_by="template"), 1)


@pytest.mark.parametrize("bkt", [{}, RICH])
def test_held_out_steps_are_predicted_by_a_fit_to_the_other_folds(spark, log, bkt):
    settings = BktSettings(**bkt)
    steps = in_spark(spark, log).selectExpr("*", CLUSTER)
    found = held_out_predictions(steps, settings, Workspace(200_000)).toPandas()
    expected = []
    for fold, held in log.groupby("fold"):
        model = model_from(fit_bkt_tables(log[log.fold != fold], settings), settings)
        expected.extend(traced(held, model).p_correct.to_numpy() + held.correct)
    each_step = np.repeat(found.p_correct + found.correct, found.n_steps)
    np.testing.assert_allclose(sorted(each_step), sorted(expected))


def test_prediction_quality_agrees_with_scipy(spark):
    rng = np.random.default_rng(0)
    p = rng.integers(1, 50, 500) / 50  # with many ties
    right = rng.random(500) < p
    cluster, losses = np.arange(500) % 25, -np.log(np.where(right, p, 1 - p))
    frame = spark.createDataFrame(
        pd.DataFrame({"p_correct": p, "correct": right * 1, "cluster": cluster})
    )

    def auc(rows):
        yes, no = p[rows & right], p[rows & ~right]
        return mannwhitneyu(yes, no).statistic / len(yes) / len(no)

    def row(predictions):
        chance = prediction_quality(predictions.withColumn("p_correct", F.lit(0.5)), Workspace(1))
        return prediction_quality(predictions, Workspace(1)).row("it's", chance)

    whole, without = auc(cluster >= 0), np.array([auc(cluster != it) for it in range(25)])
    jackknife = ttest_1samp(25 * whole - 24 * without, 0).confidence_interval()
    margin = (jackknife.high - jackknife.low) / 2
    paired = ttest_1samp(np.bincount(cluster, losses) / 20 - np.log(2), 0).confidence_interval()
    expected = {
        "variant": "it's",
        "auc": whole,
        "rmse": np.sqrt(np.mean((right - p) ** 2)),
        "log_loss": losses.mean(),
        "auc_low": whole - margin,
        "auc_high": whole + margin,
        "difference": losses.mean() - np.log(2),
        **paired._asdict(),
    }
    assert row(frame) == pytest.approx(expected)
    assert row(
        frame.groupBy(*frame.columns).count().withColumnRenamed("count", "n_steps")
    ) == pytest.approx(expected)
    assert row(frame.where("correct = 1"))["auc"] is None


def test_variants_share_the_users_bounds_and_include_their_own_model():
    variants = variants_to_compare(layered({"bkt": RICH | {"max_slip": 0.2}}))
    assert variants["standard"].model_dump() == BktSettings(max_slip=0.2).model_dump()
    assert variants["as_configured"].forgetting
    assert {variant.max_slip for variant in variants.values()} == {0.2}
    assert "as_configured" not in variants_to_compare(load_settings())
    assert variants_to_compare(load_settings("paper"))["standard"].search == "grid"


def test_buckets_are_bounded_and_hold_whole_students(spark):
    def describe(bucket):
        return pd.DataFrame({"bucket": bucket.bucket[0], "id": bucket.student_id.unique()})

    frame = spark.range(3000).selectExpr("string(id % 1000) AS student_id")
    buckets = Workspace(300_000).in_buckets(frame)
    found = buckets.applyInPandas(describe, "bucket int, id string").toPandas()
    assert len(found) == 1000
    assert found.bucket.nunique() == 6
    assert 20_000_000 / Workspace(20_000_000).n_buckets <= 250_000
