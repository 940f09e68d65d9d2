import re
import shutil
from base64 import b64decode
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from pyspark.sql import functions as F

from justlearned.cli import main
from justlearned.errors import JustLearnedError
from justlearned.report import Findings, charts
from justlearned.report.findings import LONGEST_NAME, MOST_KCS
from justlearned.report.page import render
from justlearned.tables.catalog import TABLES
from justlearned.tables.frames import frame_of
from justlearned.tables.results import Results

AWKWARD = {
    "Add fractions": "</script><b>",
    "Multiply fractions": "$x^2$",
    "Order decimals": "=1+1",
    "Percent of a number": "'; --",
    "Equivalent ratios": "{{ 7 * 7 }} $\\bad{ 分数",
}
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


class Altered(Results):
    """A run's tables, each passed through a function."""

    def __init__(self, results, change, **facts):
        super().__init__(results.spark, results.destination, replace(results.run, **facts))
        self.table = lambda name: change(name, results.table(name))


def with_awkward_names(name, table):
    if name == "problem_summary":
        notable = F.expr("problem = 'P1-1' AND kc = 'Add fractions'")
        table = table.withColumns({"stands_out": notable, "problem": F.lit("<i>$y$")})
    return table.replace(AWKWARD, subset="kc") if "kc" in table.columns else table


@pytest.fixture(scope="module")
def findings(demo_run):
    found = Findings(Altered(demo_run, with_awkward_names))
    found.read_all()
    return found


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
    assert set(AWKWARD.values()) <= set(chart_texts(html))


def test_charts_show_the_tables_values(demo_run, findings):
    steps = demo_run.table("steps").where("kc = 'Add fractions'").toPandas()
    key = findings.kcs.set_index("name")["key"]["</script><b>"]
    observed = findings.learning_curves.query(f"key == {key}")["observed"]
    assert list(observed) == pytest.approx(
        list(steps.groupby("opportunity")["correct"].mean()[:20])
    )

    student = steps["student_id"][0]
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


def test_the_largest_report_is_under_ten_megabytes(findings):
    largest = Findings(findings.results)
    vars(largest).update(vars(findings))
    busiest = findings.kcs.nlargest(1, "n_steps").assign(name='"' * LONGEST_NAME, doubtful=True)
    largest.kcs = pd.concat([busiest] * MOST_KCS, ignore_index=True)
    assert len(render(largest).encode()) < 6_000_000


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_in_a_browser(html, findings, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(html, encoding="utf-8")
    noise, requests = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 360, "height": 740})
        page.on("console", noise.append)
        page.on("pageerror", noise.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        names = page.locator("#kc-table tbody tr:visible bdi")

        assert set(AWKWARD.values()) <= set(names.all_inner_texts())
        assert page.inner_text("h1") == "<u>Mine</u>"
        assert page.locator("#problems bdi").all_inner_texts() == ["<i>$y$", "</script><b>"]
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360

        for ascending in (False, True):
            page.click("button:text-is('Learn')")
            expected = findings.kcs.sort_values("learn", ascending=ascending)["name"]
            assert names.all_inner_texts() == list(expected)
        page.fill("#search", "$X^")
        assert names.all_inner_texts() == ["$x^2$"]
        assert page.inner_text("#shown") == f"1 of {len(findings.kcs)}"
    assert noise == []
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
