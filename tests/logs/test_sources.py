"""Files, folders, zips, URIs and tables give the same rows, in the same order."""

import gzip
import io
import zipfile
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
from deltalake import DeltaTable, write_deltalake
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from justlearned.errors import JustLearnedError
from justlearned.logs.files.text import lines_within
from justlearned.logs.spark import remote
from justlearned.logs.spark.sources import digests, list_sources
from justlearned.stages.steps import find_steps
from log_reading import column, ingest, inspected, open_log, rows_of, write


def on_spark(value):
    return pytest.param(value, marks=pytest.mark.needs_spark)


def log_of(numbers):
    return "student_id,kc,correct,problem\n" + "".join(f"s,a,1,{n}\n" for n in numbers)


def problems(rows):
    return [int(row["problem"]) for row in rows]


@contextmanager
def setting(spark, name, value):
    before = spark.conf.get(name)
    spark.conf.set(name, value)
    try:
        yield
    finally:
        spark.conf.set(name, before)


def small_parts(spark):
    return setting(spark, "spark.sql.files.maxPartitionBytes", 700)


@pytest.fixture
def folder(tmp_path):
    """The numbers 0 to 7, by file name."""
    folder = tmp_path / "logs [1] é+%20"
    write(folder / "a.csv", log_of([0]))
    write(folder / "b {x}.csv", f"Title\n\n{log_of([1])}")
    write(folder / "c.tsv", "Problem\tcorrect\tkc\tstudent_id\n2\t1\ta\ts", "utf-16")
    (folder / "d.csv.gz").write_bytes(gzip.compress(log_of([3]).encode()))
    with zipfile.ZipFile(folder / "e.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("2.txt", log_of([5]))
        archive.writestr("1.txt", log_of([4]))
        archive.writestr("__MACOSX/._1.txt", "\0")
        archive.writestr("README.txt", "About")
    write(folder / "f" / "g.csv", log_of([6]).replace(",a,", ',"a\nb",'))
    write(folder / "h.csv", log_of([7]))
    write(folder / ".DS_Store", "\0")
    return folder


@pytest.mark.parametrize("through_spark", [False, on_spark(True)])
def test_a_mixed_folder(spark, folder, through_spark):
    named = f"file:{remote.exact([str(folder)])[0]}" if through_spark else folder
    rows = [row for row in rows_of(spark, named) if row["status"] != "blank"]
    assert problems(rows) == column(rows, "file_number") == list(range(8))
    assert rows[4]["source"].endswith(f"{folder}/e.zip/1.txt")
    assert rows[6]["kcs"] == ["a\nb"]


def test_a_file_named_twice_is_listed_once(spark, tmp_path):
    log = write(tmp_path / "a.csv", log_of([0]))
    (tmp_path / "link.csv").symlink_to(log)
    (source,) = list_sources(spark, [log, tmp_path, f"{tmp_path}/*.csv"])
    assert (source.name, source.size) == (str(log), log.stat().st_size)


@pytest.mark.parametrize(
    "name", ["nowhere/a.csv", "no_table", "*.nothing", on_spark("file:/nowhere"), ""]
)
def test_what_is_not_there_is_refused(spark, name):
    with pytest.raises(JustLearnedError, match="No log was found"):
        list_sources(spark, [name])


def test_names_that_spark_would_skip_are_read(spark, tmp_path):
    logs = [write(tmp_path / name, log_of([n])) for n, name in enumerate(["12:30.csv", "_a.csv"])]
    assert problems(rows_of(spark, *logs)) == [0, 1]


@pytest.mark.needs_spark
def test_file_order_survives_sparks_splitting(spark, tmp_path):
    write(tmp_path / "a.csv", log_of(range(500)))
    write(tmp_path / "b.csv", log_of(range(500, 900)))
    with small_parts(spark):
        assert open_log(spark, f"file:{tmp_path}").rows.rdd.getNumPartitions() > 10
        assert problems(rows_of(spark, f"file:{tmp_path}")) == list(range(900))


@given(
    st.lists(st.tuples(st.text("a,", max_size=3), st.sampled_from(["\n", "\r", "\r\n"]))),
    st.integers(1, 9),
    st.booleans(),
)
def test_ranges_of_any_size_give_each_line_once(lines, size, ends_mid_line):
    content = ("".join(map("".join, lines)) + "z" * ends_mid_line).encode()
    ranges = (
        lines_within(io.BytesIO(content), at, at + size) for at in range(0, len(content), size)
    )
    assert [line for part in ranges for line in part.to_pylist()] == content.splitlines()


@pytest.mark.needs_spark
def test_many_files_are_one_scan(spark, tmp_path, capsys):
    for day in range(30):
        write(tmp_path / f"{day:03}.csv", log_of([day]))
    open_log(spark, f"file:{tmp_path}").rows.explain()
    plan = capsys.readouterr().out
    assert (plan.count("FileScan"), plan.count("MapInArrow")) == (1, 1)


@pytest.mark.needs_spark
def test_large_remote_files_are_read_and_fingerprinted_in_parts(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "WHOLE_FILE_BYTES", 0)
    write(tmp_path / "a.csv", log_of(range(300)))
    write(tmp_path / "b.csv", log_of([1, 0, *range(2, 300)]))
    sources = list_sources(spark, [f"file:{tmp_path}"])
    whole = digests(spark, sources)
    with small_parts(spark):
        assert digests(spark, sources[:1]) == whole[:1] != whole[1:]
    assert problems(rows_of(spark, sources[0].name)) == list(range(300))


@pytest.mark.needs_spark
def test_digests_go_by_content_and_order(spark, tmp_path):
    for name, numbers in {"a": [0, 1], "b": [0, 1], "c": [1, 0]}.items():
        write(tmp_path / f"{name}.csv", log_of(numbers))
    a, b, c, frame = digests(spark, list_sources(spark, [tmp_path, spark.range(1)]))
    assert a == b != c
    assert frame is None
    assert digests(spark, list_sources(spark, [f"file:{tmp_path}"])) == [a, b, c]


@pytest.mark.needs_spark
@pytest.mark.parametrize("scheme", ["", "file:"])
@pytest.mark.parametrize("kind", ["parquet", "delta"])
def test_sparks_own_tables_keep_their_order_and_their_instants(spark, tmp_path, kind, scheme):
    columns = ("'s' AS student_id", "'a' AS kc", "1 AS correct", "id AS problem")
    with setting(spark, "spark.sql.parquet.outputTimestampType", "INT96"):
        frame = spark.range(0, 90, 1, 3).selectExpr(*columns, "timestamp_seconds(1e9) AS time")
        frame.write.format(kind).mode("append").save(str(tmp_path))
    rows = rows_of(spark, f"{scheme}{tmp_path}")
    assert problems(rows) == list(range(90))
    assert (rows[0]["time"], rows[0]["school_clock"]) == (1e9, None)


@pytest.mark.needs_embedded
def test_a_frame_of_the_embedded_engine_must_say_its_order(spark):
    frame = spark.range(9).selectExpr(
        "'s' AS student_id", "'a' AS kc", "1 AS correct", "id AS problem"
    )
    with pytest.raises(JustLearnedError, match="nothing else shows the order"):
        open_log(spark, frame)
    frame.selectExpr("*", "problem AS `order`").createOrReplaceTempView("in_order")
    assert sorted(column(rows_of(spark, "in_order"), "sequence")) == list(range(9))


@pytest.mark.parametrize("kind", [on_spark("frame"), on_spark("view"), "parquet", "delta"])
def test_tables_keep_their_order(spark, tmp_path, kind):
    frame = spark.range(0, 90, 1, 3).selectExpr(
        "7.0D AS `student.id`", "array('b', 'a') AS kc", "true AS correct", "id AS problem"
    )
    log = {"frame": frame, "view": "a_log"}.get(kind, tmp_path / "log")
    if kind == "view":
        frame.createOrReplaceTempView(log)
    elif kind == "parquet":
        parquet.write_table(frame.toArrow().sort_by("problem"), log := tmp_path / "log.parquet")
    elif kind == "delta":
        write_deltalake(log, frame.toArrow().sort_by("problem"))
    rows = rows_of(spark, log)
    assert problems(rows) == list(range(90))
    assert [rows[0][name] for name in ("student_id", "kcs", "outcome")] == [
        "7",
        ["a", "b"],
        "correct",
    ]
    if kind == "delta":
        write_deltalake(log, frame.toArrow(), mode="append")
        with pytest.raises(JustLearnedError, match="shows the order"):
            open_log(spark, log)
        DeltaTable(log).optimize.compact()
        for read in (lambda: open_log(spark, log), lambda: inspected(log)):
            with pytest.raises(JustLearnedError, match="shows the order"):
                read()


@pytest.mark.on_both
def test_typed_times_do_not_depend_on_the_session_zone(spark):
    frame = spark.sql(
        "SELECT 's' AS student_id, 'a' AS kc, 1 AS correct, "
        "TIMESTAMP'2024-03-10 02:30:00.5Z' AS time, TIMESTAMP_NTZ'2024-03-10 02:30:00.5' AS wall"
    )
    expected = datetime(2024, 3, 10, 2, 30, tzinfo=UTC).timestamp()
    with setting(spark, "spark.sql.session.timeZone", "America/New_York"):  # has no such hour
        (instant,) = rows_of(spark, frame)
        (wall,) = rows_of(spark, frame, columns={"time": "wall"})
        steps = find_steps(ingest(spark, frame).transactions)
        assert steps.selectExpr("unix_micros(time)").first()[0] == (expected + 0.5) * 1e6
    assert (float(instant["time"]), instant["school_clock"]) == (expected + 0.5, None)
    assert (float(wall["time"]), wall["school_clock"]) == (expected + 0.5, expected)


def test_partition_folders_give_their_column(spark, tmp_path):
    frame = spark.sql("SELECT 's' AS student_id, 'a' AS kc, 1 AS correct, 1 AS `order`")
    frame.write.partitionBy("kc").parquet(str(tmp_path / "log"))
    assert column(rows_of(spark, tmp_path / "log"), "kcs") == [["a"]]
