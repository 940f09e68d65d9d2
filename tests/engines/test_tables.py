import pytest
from deltalake import DeltaTable
from pyspark.errors import AnalysisException

from justlearned.engines import failures
from justlearned.engines.choice import engine_of
from justlearned.errors import JustLearnedError
from justlearned.logs.spark.sources import list_sources
from justlearned.tables.destination import Directory

pytestmark = pytest.mark.needs_embedded


@pytest.mark.parametrize("name", ["plain", "a b é", "100%20#?", "[a]{b,c}*^"])
def test_any_folder_keeps_its_versions_and_a_vacuum_only_the_latest(spark, tmp_path, name):
    folder, plain = tmp_path / name / "table", tmp_path / "moved"
    table = engine_of(spark).table_at(str(folder))
    assert table.schema() is None
    table.write(spark.range(3), "first")
    table.write(spark.range(2).selectExpr("id", "'x' AS more"), "second", append=True)
    assert table.read().where("more IS NULL").count() == table.read(0).count() == 3
    table.write(spark.range(1), "third")
    assert list(table.history().values())[-1].note == "third"
    assert [path.name for path in tmp_path.iterdir()] == [name]

    DeltaTable(folder.rename(plain)).alter.set_table_properties(
        {"delta.deletedFileRetentionDuration": "interval 0 seconds"}
    )
    plain.rename(folder)
    table.vacuum()
    assert len(list(folder.glob("*.parquet"))) == table.read().count() == 1


def test_a_missing_file_is_an_error_and_not_fewer_rows(spark, tmp_path):
    table = engine_of(spark).table_at(str(tmp_path))
    table.write(spark.range(3), "first")
    next(tmp_path.glob("*.parquet")).unlink()
    with pytest.raises(JustLearnedError, match="is missing"):
        table.read()


def test_a_turn_is_taken_once(spark, tmp_path):
    table = engine_of(spark).table_at(str(tmp_path))
    for turn, n_rows in ((1, 1), (2, 2), (2, 3), (1, 4)):
        table.write_turn(spark.range(n_rows), turn)
    assert table.read().count() == 2


@pytest.mark.needs_spark
def test_a_new_folder_with_no_scheme_is_refused_where_it_would_be_on_hdfs(spark, tmp_path):
    spark.conf.set("fs.defaultFS", "viewfs://cluster/")
    spark.conf.set(
        link := "fs.viewfs.mounttable.cluster.linkFallback", (tmp_path / "hdfs").as_uri()
    )
    (log := tmp_path / "hdfs/logs/log.csv").parent.mkdir(parents=True)
    log.write_text("student_id,kc,correct\ns,k,1\n")
    try:
        with pytest.raises(JustLearnedError, match="at viewfs://cluster/results"):
            Directory("/results").prepare(spark)
        Directory((tmp_path / "results").as_uri()).prepare(spark)
        assert [it.name for it in list_sources(spark, ["/logs"])] == [
            "viewfs://cluster/logs/log.csv"
        ]
    finally:
        spark.conf.unset("fs.defaultFS")
        spark.conf.unset(link)


@pytest.mark.parametrize(
    ("cause", "remedy"),
    [
        ("[COLUMN_MASKS_FEATURE_NOT_SUPPORTED.TIME_TRAVEL] Column mask policies", "in a view"),
        ("PERMISSION_DENIED: User does not have MODIFY on Table", "USE SCHEMA"),
    ],
)
def test_a_catalogs_refusal_gets_its_remedy(cause, remedy):
    assert remedy in failures.explain(AnalysisException(cause))
