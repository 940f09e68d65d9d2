import re
import runpy
import shlex
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import justlearned
from justlearned.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_reference_pages_are_up_to_date():
    for path, text in runpy.run_path(ROOT / "docs/generate.py")["pages"]():
        assert path.read_text() == text, "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", each.replace(" ", "-")) for each in headings]


@pytest.mark.slow
def test_the_walk_through_runs(spark, shared, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "statistics.txt.gz").symlink_to(
        shared / "data/datashop/statistics_transactions.txt.gz"
    )
    commands = "".join(blocks("docs/walk-through.md", "sh")).replace("\\\n", "").splitlines()
    assert len(commands) <= 6
    for line in commands:
        main(shlex.split(line)[1:])
    printed = capsys.readouterr().out.split()
    for line in "".join(blocks("docs/walk-through.md", "text")).splitlines():
        assert " ".join(line.split()) in " ".join(printed)
    ranks = pd.read_csv("kc_models.csv").set_index("kc_model")["log_loss"]
    expected = {"Default": 0.502, "Item Model": 0.531, "Cluster": 0.566, "Single-KC": 0.643}
    assert ranks[list(expected)].to_dict() == pytest.approx(expected, abs=0.004)
    assert ranks.index[0] == "Default"
    assert "Benjamini" in Path("for_the_paper/methods.txt").read_text()
    assert len(pd.read_csv("for_the_paper/contrasts.csv")) > 20


def test_the_readme_and_the_python_pages_run(spark, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks("README.md", "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "justlearned":
            main(arguments)
        elif program == "make":  # one of these is running this test
            subprocess.run(["make", "-nC", ROOT, *arguments], check=True, capture_output=True)
        else:
            assert program == "pip", line  # tests/platforms installs the package
    assert "verdict" in capsys.readouterr().out
    assert (tmp_path / "report.html").stat().st_size > 50_000

    results = justlearned.open_results("results")
    monkeypatch.setattr(justlearned, "run", lambda *_: results)  # it has just been run
    names = {}
    for page in ("README.md", "docs/live.md", "docs/python.md"):
        for block in blocks(page, "python"):
            exec(block, names)
