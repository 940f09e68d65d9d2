"""The report as a reader uses it, on a desktop and on a phone."""

import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import justlearned
from awkward_results import AWKWARD, CLASS, PROBLEM, QUIET, STUDENT, Altered, with_awkward_names
from justlearned.report import write_report
from stored import figures, read, saved

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
MARKS = {1: "\N{BLACK CIRCLE}", 0: "\N{MULTIPLICATION SIGN}"}
A4_WIDTH = 703
"""In CSS pixels, within the margins."""


@pytest.fixture(scope="module")
def out(demo_run, tmp_path_factory):
    """The demo's results after every command that adds to them, with their report."""
    out = shutil.copytree(demo_run.destination.path, tmp_path_factory.mktemp("page") / "out")
    students = read(out, "student_summary")
    scores = students[["student_id"]].assign(score=students["percent_correct"] + students.index % 9)
    justlearned.validate(out, saved(scores, out.with_name("scores.csv")))
    justlearned.compare(out, {"detector": {"folds": 2}}, ["afm"])
    results = Altered(justlearned.contrast(out, "Class"), with_awkward_names)
    write_report(results, out.with_name("report.html"), "<u>Mine</u>", student_ids=True)
    return out


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture(params=[1280, 390])
def page(request, browser, out):
    noise, requests, address = [], [], out.with_name("report.html").as_uri()
    page = browser.new_page(viewport={"width": request.param, "height": 800})
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda it: noise.append(it))
    page.on("request", lambda it: requests.append(it.url))
    page.goto(address)
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    assert (
        page.locator("main :is(u, s, i, img[src=x]), dialog :is(u, s, i, img), h1 *").count() == 0
    )
    assert noise == []
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [address]
    page.close()


def downloaded(page, button):
    with page.expect_download() as download:
        page.locator(button).first.click()
    return download.value.path()


def saved_table(page, name):
    return pd.read_csv(downloaded(page, f".scroll:has([data-file={name}]) + .tool"))


def kc_names(page):
    return page.locator("#kc-table tbody tr:not([hidden]) bdi").all_text_contents()


def test_kcs_are_searched_sorted_and_saved(page, out):
    kcs = (
        read(out, "kc_summary")
        .merge(read(out, "kc_params")[["kc", "learn"]])
        .replace({"kc": AWKWARD})
    )
    for ascending in (False, True):
        page.press("#kc-table button:text-is('Learn')", "Enter")
        assert kc_names(page) == list(kcs.sort_values("learn", ascending=ascending)["kc"])
    table, kcs = saved_table(page, "kcs"), kcs.sort_values("learn")
    assert list(table["KC"]) == list(kcs["kc"].replace("=1+1", "'=1+1"))
    for heading, column in {
        "Rise": "rise",
        "% spinning": "percent_wheel_spinning",
        "Steps": "n_steps",
    }.items():
        assert list(table[heading]) == pytest.approx(list(kcs[column]), rel=1e-5, nan_ok=True)
    for query, kc in {
        "STEP two NEGATIF": "Negative numbers",
        "twostep néga": "Negative numbers",
        "$X^": "Multiply fractions",
        "';": "Percent of a number",
    }.items():
        page.fill("#search", query)
        assert kc_names(page) == [AWKWARD[kc]]
    assert len(saved_table(page, "kcs")) == 1
    assert page.eval_on_selector(
        "#kc-table", "it => it.parentElement.scrollWidth <= it.parentElement.clientWidth"
    )


def test_a_kc_opens_into_its_curve_moments_answers_and_problems(page, out):
    steps, curves, problems = (
        read(out, name).query("kc == 'Add fractions'")
        for name in ("steps", "curves", "problem_summary")
    )
    page.press("#kc-table button:has-text('</script><b>')", "Enter")
    assert page.inner_text("#detail-title") == "</script><b>"
    assert f"{(curves['status'] == 'learned').sum()} probably learned it here" in page.inner_text(
        "#detail"
    )
    page.click("#detail summary")
    curve, expected = saved_table(page, "learning_curve"), steps.groupby("opportunity")["correct"]
    assert list(curve["Students"]) == list(expected.size()[:20])
    assert list(curve["Correct"]) == pytest.approx(list(expected.mean()[:20]), abs=1e-3)
    shown = (
        saved_table(page, "problems").set_index("Problem").rename({PROBLEM: "P1-1"}).sort_index()
    )
    assert list(shown["% correct"]) == pytest.approx(list(problems["percent_correct"]), abs=1e-3)
    assert list(shown["Difficulty"]) == pytest.approx(list(100 * problems["difficulty"]), abs=0.01)

    real = set(
        steps.query("opportunity <= 25")
        .groupby("student_id")["correct"]
        .agg(lambda it: "".join(it.map(MARKS)))
    )
    drawn = page.locator(
        "#detail figure:has-text('Student '):has-text('P(J)') > svg"
    ).all_text_contents()
    assert len(drawn) == 4
    assert {"".join(filter([*MARKS.values()].__contains__, text)) for text in drawn} <= real
    picture = ElementTree.parse(downloaded(page, "#detail figure .tool")).getroot()
    assert (picture.tag, picture[0].text) == ("{http://www.w3.org/2000/svg}svg", "</script><b>")
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.textContent") == "</script><b>"


def test_a_teacher_filters_the_grid_and_opens_a_cell(page, out):
    names = {"kc": AWKWARD, "student_id": {"Stu_000001": STUDENT}}
    steps, curves = (read(out, name).replace(names) for name in ("steps", "curves"))
    in_class = set(steps.query("`class` == 'Class 1'")["student_id"])
    page.select_option("select[name=class]", CLASS)
    assert set(page.locator("#grid tbody th").all_text_contents()) == in_class
    stuck = set(page.locator("#stuck-table tr:not([hidden]) td:first-child").all_text_contents())
    assert set() < stuck < in_class
    table = (
        saved_table(page, "students")
        .replace(f"'{STUDENT}", STUDENT)
        .rename(columns={"'=1+1": "=1+1"})
    )
    expected = curves[curves["student_id"].isin(in_class)].set_index(["student_id", "kc"])["status"]
    assert table.set_index("Student").stack().to_dict() == expected.to_dict()

    page.fill("#filters input", "@<U>")
    page.focus("#grid button")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    kc = page.locator("#grid thead th").all_text_contents()[2]
    own = steps[(steps["student_id"] == STUDENT) & (steps["kc"] == kc)]["correct"]
    assert page.inner_text("#detail-title") == STUDENT
    assert page.inner_text("#detail-body p").startswith(kc)
    assert f"{own.sum()} of {len(own)} right" in page.inner_text("#detail")


def test_the_other_tables_and_charts_are_saved(page, out):
    differences = saved_table(page, "contrasts")["Difference"]
    assert sorted(differences) == pytest.approx(
        sorted(read(out, "contrasts")["difference"]), rel=1e-5
    )
    models = saved_table(page, "models").set_index("Model")["Log loss"].sort_index()
    assert list(models) == pytest.approx(list(read(out, "bkt_comparison")["log_loss"]), rel=1e-5)
    r = saved_table(page, "post_test").set_index("Measure")["r"]
    assert r["Percent correct"] == pytest.approx(
        figures(out, "outcomes")["all_percent_correct_r"], rel=1e-5
    )
    assert list(saved_table(page, "fixes")["Evidence"]) == list(read(out, "fixes")["evidence"])
    assert (
        page.locator("main table").count() == page.locator(".tool:text-is('Save as CSV')").count()
    )
    assert page.locator("figure").count() == page.locator(".tool:text-is('Save as SVG')").count()
    assert ElementTree.parse(downloaded(page, "#paper figure .tool")).getroot().tag.endswith("svg")


def test_on_paper_every_column_fits_and_a_filter_is_named(page):
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != "rgb(255, 255, 255)"
    page.fill("#search", "equations")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_WIDTH, "height": 1000})
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    assert page.inner_text("#kc-heading") == "KCs that match “equations”: 2 of 24"
    assert page.locator("#kc-table th:visible").all_inner_texts()[-2:] == ["Guess", "Slip"]
    edges = page.locator("table").evaluate_all(
        "all => all.map(it => it.getBoundingClientRect().right)"
    )
    assert max(edges) <= A4_WIDTH
    assert page.pdf(format="A4").startswith(b"%PDF")
