"""Fills the report's template."""

import json
from base64 import b64encode
from collections.abc import Callable
from datetime import UTC
from functools import cache, partial
from importlib.resources import files
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup
from pyspark.sql import Row

from justlearned.contrasts.rows import TITLES
from justlearned.drafts import draft_of
from justlearned.errors import JustLearnedError
from justlearned.features.catalog import all_features
from justlearned.logs.files.sources import PASSED_OVER
from justlearned.report import charts, details, privacy, wording
from justlearned.report.conclusions import conclusions
from justlearned.report.drawing import Chart, NothingToDraw
from justlearned.report.findings import LONGEST_NAME, MOST_CONTRASTS, Findings
from justlearned.report.roster import Roster
from justlearned.tables.results import Results
from justlearned.text import printable

MOST_BYTES = 9_900_000
_MOST_FIXES_A_KIND = 25
_SHOWN_ELSEWHERE = ("BKT fits:", "Out of fold", "The model and its")
_PAPER_CHARTS = (
    *(charts.spikiness_by_kc, charts.shapes, charts.spikiness_and_knowledge),
    *(charts.spikiness_control, charts.model_quality, charts.calibration),
)


def write_report(
    results: Results,
    path: str | Path,
    title: str | None = None,
    student_ids: bool = False,
    only: str | None = None,
) -> Path:
    """Write one HTML file that needs nothing else. It names no student unless asked to.

    `only`, as in `Class=7B`, limits the students that it names.
    """
    if only and not student_ids:
        raise JustLearnedError("--only limits the students who are named. Add --student-ids.")
    with draft_of(Path(path)) as draft:
        draft.write_text(render(Findings(results), title, student_ids, only), encoding="utf-8")
    return Path(path)


def render(
    findings: Findings, title: str | None = None, student_ids: bool = False, only: str | None = None
) -> str:
    run, settings = findings.results.run, findings.results.settings
    roster = Roster(findings, only) if student_ids and run.detector else None
    parts = {
        it.__name__: cache(partial(it, findings))
        for it in (details.moments, details.examples, details.problems)
    }
    with findings.reading(*parts.values(), lambda: roster and (roster.stuck, roster.grid)):
        drawn = _drawn_charts(findings, student_ids and not only) if run.detector else {}
    by_kc = {"curve": details.learning_curves(findings)} | {
        name: part() for name, part in parts.items()
    }
    totals = ("n", "mastered", "steps", "steps_after_mastery")
    fill = partial(
        _environment().get_template("page.html").render,
        title=title or "Learning, moment by moment",
        found=findings,
        conclusions=conclusions(findings),
        run=run,
        date=run.finished.astimezone(UTC).date(),
        settings=settings,
        student_ids=student_ids,
        only=only,
        roster=roster,
        most_contrasts=MOST_CONTRASTS,
        as_written=lambda sql: sql if student_ids else privacy.without_ids(sql, settings.input),
        wording=wording,
        measures=TITLES,
        charts=drawn,
        readings=[
            _reading(it, student_ids or not privacy.files_name_students(settings.input))
            for it in findings.readings
        ],
        kcs=[kc | {"doubts": _doubts(kc["flags"])} for kc in findings.kcs.to_dict("records")],
        kc_places={key: place for place, key in enumerate(findings.kcs["key"])},
        details=[
            {name: part.get(key, []) for name, part in by_kc.items()} for key in findings.kcs["key"]
        ],
        fixes=findings.fixes.groupby("kind").head(_MOST_FIXES_A_KIND).to_dict("records"),
        curves={name: sum(row[name] for row in findings.curve_census) for name in totals},
        weights=_weights(findings),
        meanings={feature.name: feature.meaning for feature in all_features(settings.features)},
    )
    page = fill(grid=roster and roster.grid)
    return page if len(page.encode()) <= MOST_BYTES else fill(grid=None)


def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(
            lambda name: (files(__package__) / "templates" / name).read_text(encoding="utf-8")
        ),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": _number,
        "name": lambda text, longest=LONGEST_NAME: printable(text, longest),
        "data": _data,
    }
    return environment


def _drawn_charts(findings: Findings, student_ids: bool) -> dict[str, dict[str, str]]:
    def drawn(chart: Callable[..., Chart], **options: bool) -> dict[str, str]:
        try:
            figure = chart(findings, **options)
        except NothingToDraw as reason:
            return {"missing": str(reason)}
        svg = b64encode(figure.svg()).decode()
        return {"heading": figure.heading, "reading": figure.reading, "svg": svg}

    of_students = (charts.spiky_and_gradual, charts.one_student)
    return {chart.__name__: drawn(chart) for chart in _PAPER_CHARTS} | {
        chart.__name__: drawn(chart, student_ids=student_ids) for chart in of_students
    }


def _reading(run: Row, names_files: bool) -> dict[str, Any]:
    """Files go by name alone, since a folder's path is nobody else's business."""
    summary = dropwhile(lambda line: not line.startswith("Format:"), run["summary"])
    lines = takewhile(lambda line: not line.startswith(_SHOWN_ELSEWHERE), summary)
    names = [source.replace("\\", "/").rpartition("/")[2] for source in run["inputs"]]
    return {
        "command": run["command"],
        "date": run["finished"].astimezone(UTC).date(),
        "files": names if names_files else [f"{len(names):,} files, each named after a student"],
        "lines": [line for line in lines if names_files or not line.startswith(PASSED_OVER)],
    }


def _doubts(flags: str | None) -> str:
    if flags is None:
        return "not in the training log: pooled parameters"
    return ", ".join(words for flag, words in wording.DOUBTS.items() if flag in flags)


def _weights(findings: Findings) -> dict[str, dict[str, float]]:
    return {
        str(model): dict(zip(own["feature"], own["weight"], strict=True))
        for model, own in findings.coefficients.groupby("model")
    }


def _number(value: float | None, style: str = ",.0f") -> str:
    return (
        "\N{EN DASH}"
        if value is None or pd.isna(value)
        else format(value, style.replace("+", "+z"))
    )


def _data(value: object) -> Markup:
    """JSON for a script element, which no name can close."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return Markup(text.replace("<", r"\u003c"))
