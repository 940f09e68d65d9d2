import csv
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from deltalake import write_deltalake
from pyarrow import parquet

import justlearned
from justlearned.cli import main
from justlearned.errors import JustLearnedError
from justlearned.tables.exports import as_text, write_csv, write_parquet
from justlearned.tables.queries import query

MANUAL = (Path(__file__).parents[2] / "docs/recipes.md").read_text(encoding="utf-8")
NAMES = ["=1+1", " +1", "-x", "@a", "\tb", "'; --", "</script><b>", 'a,"b"\nc', "\x1b[2J", "é漢"]


def test_every_recipe_gives_rows(demo_run):
    recipes = re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL)
    assert len(recipes) >= 10
    frames = [query(demo_run, recipe) for recipe in recipes]
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(lambda frame: frame.collect(), frames))
    assert [recipe for recipe, rows in zip(recipes, answers, strict=True) if not rows] == []


def test_the_command_prints_a_bounded_table(demo_run, capsys):
    text = "SELECT student_id, 0.5d AS half FROM Student_Summary ORDER BY 1;"
    main(["sql", str(demo_run.destination), text, "--rows", "2"])
    assert capsys.readouterr().out.splitlines() == [
        "student_id    half",
        "----------  ------",
        "Stu_000001  0.5000",
        "Stu_000002  0.5000",
        "",
        "The first 2 rows. For more, use --rows, --csv or --parquet.",
    ]


@pytest.mark.on_both
@pytest.mark.slow_on_spark
def test_rows_are_compared_by_position(demo_run):
    pairs = "SELECT count(*), '(a, b) = (c, d)' FROM steps a JOIN Steps b ON"
    by_row = "(a.student_id, a.kc, a.opportunity) = (b.student_id, b.kc, b.correct)"
    n_first_right = demo_run.table("steps").where("correct = 1").count()
    assert query(demo_run, f"{pairs} {by_row}").first()[:] == (n_first_right, "(a, b) = (c, d)")


@pytest.mark.needs_embedded
@pytest.mark.parametrize(
    "text",
    [
        "SELECT * EXCEPT (kc) FROM curves",
        "SELECT area AS half, half * 2 FROM curves",
        "SELECT * FROM curves WHERE (kc, abs(area)) = (kc, peak_height)",
        "SELECT kc, count(*) FROM curves GROUP BY ALL",
        "SELECT kc FROM steps GROUP BY kc ORDER BY avg(correct)",
        "SELECT kc, avg(correct) FROM steps GROUP BY kc ORDER BY count(*)",
        "SELECT kc FROM curves INTERSECT ALL SELECT kc FROM steps",
        "SELECT timestampdiff(DAY, min(time), max(time)) FROM steps",
    ],
)
def test_what_only_spark_can_answer_says_so(demo_run, text):
    with pytest.raises(SystemExit, match="Use --engine spark"):
        main(["sql", str(demo_run.destination), text, "--engine=embedded"])


def test_dividing_by_zero_gets_a_remedy(demo_run):
    with pytest.raises(SystemExit, match="nullif"):
        main(["sql", str(demo_run.destination), "SELECT 1 / correct FROM steps"])


def test_tables_can_be_listed_and_described(demo_run):
    assert [row["name"] for row in query(demo_run, "show tables").collect()] == demo_run.names
    assert "`p_known_after`" in as_text(query(demo_run, "DESCRIBE curves"), 50)


@pytest.mark.on_both
@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM {table}",
        "DROP TABLE {table}",
        "UPDATE {table} SET id = 9",
        "WITH one AS (SELECT 1L) INSERT INTO {table} SELECT * FROM one",
        "FROM range(1) INSERT OVERWRITE {table} SELECT id",
        "SELECT 1; DELETE FROM {table}",
        "/* SELECT */ VACUUM {table}",
        "INSERT OVERWRITE DIRECTORY '{folder}' USING csv SELECT 1",
    ],
)
def test_nothing_can_be_written(plain_run, spark, tmp_path, statement):
    results = justlearned.open_results(plain_run)
    write_deltalake(tmp_path, spark.range(3).toArrow())
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(JustLearnedError, match="read-only"):
        query(results, statement.format(table=f"delta.`{tmp_path}`", folder=tmp_path))
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("SELECT * FROM kcs", "kcs.*The tables are: .*kc_summary"),
        ("SELECT spikyness FROM curves", "spikiness"),
        ("SELEC 1", "SELEC"),
        ("", "Give one query"),
        ("curves", "Give one query"),
    ],
)
def test_a_mistake_gets_one_line(demo_run, text, remedy):
    with pytest.raises(JustLearnedError, match=remedy) as caught:
        query(demo_run, text)
    assert "\n" not in str(caught.value)


@pytest.fixture(scope="module")
def awkward(spark):
    rows = spark.createDataFrame(list(enumerate(NAMES)), "n int, kc string").repartition(3)
    when = "timestamp'2024-01-31 14:05:00Z' AS time"
    return rows.selectExpr("kc", "-n AS `=n`", "array(n) AS kc", when, "X'00FF' AS raw").orderBy(
        "n"
    )


def test_csv_is_safe_for_spreadsheets_and_in_order(awkward, tmp_path):
    assert write_csv(awkward, tmp_path / "out.csv") == len(NAMES)
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header == ["kc", "'=n", "kc", "time", "raw"]
    assert [row[0] for row in rows] == [f"'{name}" for name in NAMES[:5]] + NAMES[5:]
    assert rows[1][1:] == ["-1", "[1]", "2024-01-31 14:05:00.000000", "00FF"]


def test_parquet_and_the_terminal_keep_text_as_text(awkward, tmp_path):
    write_parquet(awkward, tmp_path / "out.parquet")
    written = parquet.read_table(tmp_path / "out.parquet")
    assert written["kc"].to_pylist() == NAMES
    assert written["kc_3"].to_pylist()[2] == [2]
    shown = as_text(awkward, 20)
    assert "\x1b" not in shown
    assert len(shown.splitlines()) == len(NAMES) + 4


@pytest.mark.on_both
@pytest.mark.parametrize("value", ["substr(string(id), 1, 9)", "named_struct('n', id)", "id * 2"])
@pytest.mark.slow_on_spark
def test_many_rows_keep_their_order(demo_run, tmp_path, value):
    demo_run.spark.range(0, 50_000, 1, 3).createOrReplaceTempView("many")
    rows = query(demo_run, f"SELECT {value} FROM many ORDER BY -id")
    write_csv(rows, tmp_path / "out.csv")
    shown = as_text(rows, 50_000).splitlines()[2:-2]
    in_csv = (tmp_path / "out.csv").read_text().splitlines()[1:]
    for lines in (shown, in_csv, rows.toArrow()[0].to_pylist()):
        numbers = [int(re.findall(r"\d+", str(line))[-1]) for line in lines]
        assert numbers == sorted(set(numbers), reverse=True)
        assert len(numbers) == 50_000


def test_no_rows_still_give_a_header(spark, tmp_path):
    assert write_csv(spark.range(0), tmp_path / "out.csv") == 0
    assert (tmp_path / "out.csv").read_text() == '"id"\n'
