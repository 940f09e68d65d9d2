import re
from base64 import b64decode
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from pyspark.sql import functions as F
from scipy.stats import binomtest

import justlearned
from awkward_results import AWKWARD, Altered, with_awkward_names
from justlearned.cli import main
from justlearned.errors import JustLearnedError
from justlearned.report import Findings, charts, write_report
from justlearned.report.findings import LONGEST_NAME, MOST_KCS
from justlearned.report.page import render
from justlearned.settings import layered
from justlearned.tables.catalog import TABLES
from justlearned.tables.frames import frame_of
from marks import slow
from stored import read, saved


@pytest.fixture(scope="module")
def findings(demo_run):
    return Findings(Altered(demo_run, with_awkward_names))


@pytest.fixture(scope="module")
def html(findings):
    return render(findings, title="<u>Mine</u>")


def chart_texts(html):
    pictures = [b64decode(each) for each in re.findall(r"base64,([^\"]+)", html)]
    return [text for picture in pictures for text in ElementTree.fromstring(picture).itertext()]


def test_the_command_writes_every_chart_and_no_id_or_path(demo_run, tmp_path, capsys):
    path = tmp_path / "new" / "report.html"
    main(["report", str(demo_run.destination), "--html", str(path)])
    assert str(path) in capsys.readouterr().out
    html = path.read_text(encoding="utf-8")
    assert html.count("<figure>") == html.count("<figcaption>") == 8
    assert f"{demo_run.run.row_counts['read']:,} rows read" in html
    everything = html + "".join(chart_texts(html))
    assert "Stu_" not in everything
    assert str(tmp_path.parent) not in everything


@pytest.mark.parametrize("keeps_moment", ["false", "shape = 'single_spike'"])
def test_an_example_is_picked_where_few_curves_or_none_have_a_moment(demo_run, keeps_moment):
    def fewer_moments(name, table):
        columns = ("moment_of_learning", "p_moment") if name == "curves" else ()
        return table.withColumns({c: F.expr(f"if({keeps_moment}, {c}, null)") for c in columns})

    assert "learner" in Findings(Altered(demo_run, fewer_moments)).examples


def test_ids_show_when_asked(findings):
    assert findings.examples["learner"][0] in chart_texts(render(findings, student_ids=True))


def test_names_are_text_in_charts(html):
    assert {name for name in AWKWARD.values() if len(name) <= 28} <= set(chart_texts(html))


def test_charts_show_the_tables_values(demo_run, findings):
    steps = demo_run.table("steps").where("kc = 'Add fractions'").toPandas()
    key = findings.kcs.set_index("name")["key"]["</script><b>"]
    observed = findings.learning_curves.query(f"key == {key}")["observed"]
    assert list(observed) == pytest.approx(
        list(steps.groupby("opportunity")["correct"].mean()[:20])
    )

    student = steps["student_id"].max()
    own = steps[steps["student_id"] == student].sort_values("opportunity")
    chart = charts.one_student(findings, student, "</script><b>")
    lines = {line.get_label(): line for line in chart.axes[0].lines}
    assert list(lines["P(J) score"].get_ydata()) == list(own["p_j"])
    assert list(lines["right"].get_xdata()) == list(own.query("correct == 1")["opportunity"])
    with pytest.raises(JustLearnedError, match="no steps"):
        charts.one_student(findings, student, "no such KC")


@pytest.mark.parametrize(
    ("filled", "detector", "expected"),
    [
        ({"runs"}, None, "no detector and no curves"),
        ({"runs", "kc_params"}, None, "Every KC"),
        ({"runs", "kc_params", "steps"}, "enhanced", "No curve is long enough"),
    ],
)
def test_a_run_with_little_to_show_says_so(demo_run, filled, detector, expected):
    def emptied(name, table):
        return table if name in filled else frame_of(demo_run.spark, TABLES[name])

    assert expected in render(Findings(Altered(demo_run, emptied, detector=detector)))


def test_the_learning_curve_chart_has_wilsons_intervals(demo_run, findings):
    steps = read(demo_run.destination, "steps").query("kc == 'Add fractions' and opportunity <= 20")
    counts = steps.groupby("opportunity")["correct"].agg(["sum", "size"])
    curve, students = charts.learning_curve(findings, "</script><b>").axes
    assert list(curve.lines[0].get_ydata()) == pytest.approx(list(counts["sum"] / counts["size"]))
    assert [bar.get_height() for bar in students.patches] == list(counts["size"])
    expected = [binomtest(*row).proportion_ci(method="wilson") for row in counts.to_numpy()]
    np.testing.assert_allclose(
        findings.learning_curve_of("</script><b>")[["low", "high"]], expected, atol=1e-4
    )
    with pytest.raises(JustLearnedError, match="no steps"):
        charts.learning_curve(findings, "no such KC")


def test_the_flat_example_is_of_someone_who_learned(findings):
    assert findings.steps_of(*findings.examples["gradual"])["correct"][:20].sum() > 1


def test_the_findings_are_the_tables(demo_run, html):
    curves, kcs = (read(demo_run.destination, name) for name in ("curves", "kc_summary"))
    assert f"there are {len(curves):,}. In {(curves['status'] == 'learned').mean():.0%} (" in html
    n_learned = kcs["verdict"].isin(["sudden", "gradual", "shape_unclear"]).sum()
    assert f"Learning is clear in {n_learned} of {len(kcs)} KCs." in html


@pytest.mark.parametrize(
    ("chosen", "shown"),
    [
        ({"where": "School = 'North'"}, "School = &#39;North&#39;"),
        ({"where": "`Anon Student Id` NOT IN ('Stu_9', 770077)"}, "NOT IN (…, …)"),
        ({"where": "pupil != 'Stu_9'", "columns": {"student_id": "Pupil"}}, "pupil != …"),
        ({"columns": {"student_id": "file_name"}}, "each named after a student"),
    ],
)
def test_the_filter_is_shown_but_no_id_in_it_or_in_a_files_name(demo_run, chosen, shown):
    settings = layered({"input": chosen}).model_dump_json()
    emptied = Altered(demo_run, lambda _, table: table, settings=settings, detector=None)
    page = render(Findings(emptied))
    assert shown in page
    assert "Stu_9" not in page
    assert ("log.txt" in page) == ("where" in chosen)


@pytest.mark.on_both
@pytest.mark.slow_on_spark
def test_a_report_for_one_class_names_no_other_student(demo_run, findings, tmp_path):
    page = render(findings, student_ids=True, only="Class=Class 2")
    named = set(re.findall(r"Stu_\d+", page + "".join(chart_texts(page))))
    assert named == set(
        read(demo_run.destination, "steps").query("`class` == 'Class 2'")["student_id"]
    )
    for only, message in (("Class=9", "Choose from: Class 1, "), ("School=x", "input.keep=School")):
        with pytest.raises(JustLearnedError, match=message):
            write_report(demo_run, tmp_path / "page.html", student_ids=True, only=only)
    with pytest.raises(JustLearnedError, match="Add --student-ids"):
        write_report(demo_run, tmp_path / "page.html", only="Class=Class 2")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("limit", ["roster.MOST_CURVES", *slow("page.MOST_BYTES")])
def test_a_grid_too_large_gives_way_to_advice(findings, monkeypatch, limit):
    monkeypatch.setattr(f"justlearned.report.{limit}", 100)
    page = render(findings, student_ids=True)
    assert "--only" in page
    assert '"grid":null' in page
    assert "stuck-table" in page


@pytest.mark.slow
def test_the_largest_report_is_under_ten_megabytes(spark, tmp_path):
    """More KCs and problems than are listed, with long curves, and names that swell if escaped."""
    student, kc, place = np.indices((4, MOST_KCS + 100, 26)).reshape(3, -1).astype(str)
    columns = {
        "student_id": np.char.add('"' * 100, student),
        "kc": np.char.add(np.char.zfill(kc, 4), '"' * LONGEST_NAME),
    }
    log = pd.DataFrame(columns).assign(problem=np.char.add(place, "<" * 100))
    log["correct"] = 1 * (np.random.default_rng(0).random(len(log)) < 0.3)
    results = justlearned.run(saved(log, tmp_path / "log.csv"), tmp_path / "out")
    page = write_report(results, tmp_path / "page.html", student_ids=True)
    assert 5_000_000 < page.stat().st_size < 9_000_000
