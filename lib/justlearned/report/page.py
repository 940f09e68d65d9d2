"""Fills the report's template."""

from base64 import b64encode
from collections.abc import Callable
from datetime import UTC
from importlib.resources import files
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FunctionLoader, StrictUndefined
from pyspark.sql import Row

from justlearned.drafts import draft_of
from justlearned.features.catalog import all_features
from justlearned.report import charts, wording
from justlearned.report.drawing import Chart, NothingToDraw
from justlearned.report.findings import LEARNING_CURVE_POINTS, LONGEST_NAME, Findings
from justlearned.tables.results import Results
from justlearned.text import printable

_FEWEST_FOR_A_POINT = 5
_SHOWN_ELSEWHERE = ("BKT fits:", "Out of fold", "The model and its")


def write_report(
    results: Results, path: str | Path, title: str | None = None, student_ids: bool = False
) -> Path:
    """Write one HTML file that needs nothing else. It names no student unless asked to."""
    with draft_of(Path(path)) as draft:
        findings = Findings(results)
        findings.read_all()
        draft.write_text(render(findings, title, student_ids), encoding="utf-8")
    return Path(path)


def render(findings: Findings, title: str | None = None, student_ids: bool = False) -> str:
    environment = Environment(
        loader=FunctionLoader(lambda name: (files(__package__) / name).read_text(encoding="utf-8")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": _number, "name": lambda text: printable(text, LONGEST_NAME)}
    run, settings = findings.results.run, findings.results.settings
    kcs = _kc_rows(findings)
    totals = ("n", "mastered", "steps", "steps_after_mastery")
    return environment.get_template("page.html").render(
        title=title or "Learning, moment by moment",
        found=findings,
        run=run,
        date=run.finished.astimezone(UTC).date(),
        settings=settings,
        student_ids=student_ids,
        wording=wording,
        charts=charts,
        draw=lambda chart, **options: _drawn(chart, findings, **options),
        readings=[_reading(each) for each in findings.readings],
        kcs=kcs,
        longest_curve=max((len(kc["points"]) for kc in kcs), default=0) or LEARNING_CURVE_POINTS,
        curves={name: sum(row[name] for row in findings.curve_census) for name in totals},
        weights=_weights(findings),
        meanings={feature.name: feature.meaning for feature in all_features(settings.features)},
    )


def _drawn(chart: Callable[..., Chart], findings: Findings, **options: bool) -> dict[str, str]:
    try:
        drawn = chart(findings, **options)
    except NothingToDraw as reason:
        return {"missing": str(reason)}
    svg = b64encode(drawn.svg()).decode()
    return {"heading": drawn.heading, "reading": drawn.reading, "svg": svg}


def _reading(run: Row) -> dict[str, Any]:
    """Files go by name alone, since a folder's path is nobody else's business."""
    summary = dropwhile(lambda line: not line.startswith("Format:"), run["summary"])
    return {
        "command": run["command"],
        "date": run["finished"].astimezone(UTC).date(),
        "files": [source.replace("\\", "/").rpartition("/")[2] for source in run["inputs"]],
        "lines": list(takewhile(lambda line: not line.startswith(_SHOWN_ELSEWHERE), summary)),
    }


def _kc_rows(findings: Findings) -> list[dict[str, Any]]:
    points = findings.learning_curves
    enough = points.groupby("key")["n"].transform("max").clip(upper=_FEWEST_FOR_A_POINT)
    curves: dict[int, list[Any]] = {}
    for point in points[points["n"] >= enough].to_dict("records"):
        curves.setdefault(point["key"], []).append(point)
    return [
        {**kc, "doubts": _doubts(kc["flags"]), "points": curves.get(kc["key"], [])}  # type: ignore[dict-item]
        for kc in findings.kcs.to_dict("records")
    ]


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
    return "\N{EN DASH}" if value is None or pd.isna(value) else format(value, style)
