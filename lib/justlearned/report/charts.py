"""The report's charts. Each takes `Findings` and returns a `Chart`, or raises `NothingToDraw`."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from justlearned.kernels.shapes import SHAPES
from justlearned.report.drawing import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    Chart,
    NothingToDraw,
    literal,
)
from justlearned.report.findings import Findings
from justlearned.report.wording import FEW_STUDENTS, LEARNING_CURVE_READING, MODELS

MOST_NAMED_KCS = 40
_NO_CURVES = "No curve is long enough to have a spikiness (see curves.min_opportunities)."


def learning_curve(findings: Findings, kc: str) -> Chart:
    """One KC's share correct by opportunity, with intervals, counts and BKT's prediction."""
    points = findings.learning_curve_of(kc)
    _require(not points.empty, "That KC has no steps. Name it as in `kc_summary`.")
    chart = Chart("Learning curve", LEARNING_CURVE_READING, height=4.0)
    grid = chart.add_gridspec(2, 1, height_ratios=(4, 1))
    axes, counts = (
        chart.panel("", "Correct", grid[0]),
        chart.panel("Opportunity", "Students", grid[1]),
    )
    at, fills = points["opportunity"], np.where(points["n"] < FEW_STUDENTS, "white", BLUE)
    axes.fill_between(at, points["low"], points["high"], color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(at, points["observed"], color=BLUE, label="observed")
    axes.scatter(
        at, points["observed"], s=20, color=fills, edgecolors=BLUE, zorder=3, clip_on=False
    )
    axes.plot(at, points["fitted"], "--", color=ORANGE, label="BKT's prediction")
    axes.set(ylim=(0, 1))
    axes.set_title(f"KC: {literal(kc, 48)}", loc="left", fontsize=9.5, color=INK)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    counts.bar(at, points["n"], color=GREY)
    counts.sharex(axes)
    counts.xaxis.set_major_locator(MaxNLocator(integer=True))
    chart.key(2)
    return chart


def model_quality(findings: Findings) -> Chart:
    """Each model's r, with its interval and gain."""
    models = {name: own for name in MODELS if "r" in (own := findings.metrics.get(name, {}))}
    _require(bool(models), "No model has an r: no detector ran, or the labels do not vary.")
    chart = Chart(
        "Agreement with the label",
        "Further right is better, and the bars are 95% intervals from resampling students. A "
        "model adds something only if it passes the dashed line, which BKT reaches unaided.",
    )
    axes = chart.panel("r, out of fold", "", grid="x")
    for place, (name, own) in enumerate(models.items()):
        colour = BLUE if name == findings.results.run.detector else GREY
        interval = [own.get(end, own["r"]) for end in ("r_low", "r_high")]
        axes.plot(interval, [place, place], color=colour, linewidth=2.5)
        axes.plot(own["r"], place, "o", color=colour)
    if "bkt_only" in models:
        axes.axvline(models["bkt_only"]["r"], color=GREY, linestyle="--", linewidth=1)
    gains = (f"{own['gain']:.3f}" if "gain" in own else "undefined" for own in models.values())
    labels = [
        f"{name}\nr {own['r']:.3f}, gain {gain}"
        for (name, own), gain in zip(models.items(), gains, strict=True)
    ]
    axes.set_yticks(range(len(models)), labels, fontsize=9)
    axes.set_ylim(len(models) - 0.5, -0.5)
    axes.set_xlim(min(0, axes.get_xlim()[0]), 1)
    return chart


def calibration(findings: Findings) -> Chart:
    """Mean label against mean score, by decile of the score."""
    deciles, detector = findings.calibration, findings.results.run.detector
    _require(not deciles.empty, "No detector was trained, so there is no calibration.")
    chart = Chart(
        "Calibration",
        "Each point is a tenth of the labelled steps, ranked by score. On the diagonal, scores "
        "are right on average; above it, the model underestimates learning.",
    )
    axes = chart.panel("Mean score, out of fold", "Mean label", grid="both")
    for name, colour in ({"bkt_only": GREY, "paper": ORANGE} | {str(detector): BLUE}).items():
        own = deciles[deciles["model"] == name]
        axes.plot(own["mean_score"], own["mean_label"], "o-", color=colour, label=name, ms=4)
    axes.axline((0, 0), slope=1, color=INK, linestyle=":", linewidth=1)
    chart.key(3)
    return chart


def spiky_and_gradual(findings: Findings, student_ids: bool = False) -> Chart:
    """The paper's Figure 3."""
    _require(bool(findings.examples), _NO_CURVES)
    settings = findings.results.settings.curves
    source = "p_j_label" if settings.source == "label" else "p_j"
    chart = Chart(
        "A spiky curve and a flat one (the paper's Figure\xa03)",
        "Height is the chance of learning at that opportunity, judged with few or no later "
        "answers. A peak need not be the moment of learning, nor a sign that it was sudden. The "
        "answers are along the top. Both curves are picked, not typical.",
        height=4.2,
    )
    for place, name in enumerate(("spiky", "gradual"), 1):
        student_id, kc = findings.examples[name]
        steps = findings.steps_of(student_id, kc).head(settings.max_opportunities)
        axes = chart.panel("Opportunity" if place == 2 else "", "P(J)", 2, 1, place)
        axes.fill_between(steps["opportunity"], steps[source], color=BLUE, alpha=0.12)
        axes.plot(steps["opportunity"], steps[source], "o-", color=BLUE, ms=4, clip_on=False)
        _mark_answers(axes, steps, 0.94, labelled=place == 1)
        spikiness = steps[source].max() / steps[source].mean()
        _name_curve(axes, findings, steps, student_ids, f"Spikiness {spikiness:.1f}. ")
    top = max(axes.get_ylim()[1] for axes in chart.axes)
    for axes in chart.axes:
        axes.set_ylim(0, 1.2 * top)
    chart.key(2)
    return chart


def one_student(
    findings: Findings,
    student_id: str | None = None,
    kc: str | None = None,
    student_ids: bool = False,
) -> Chart:
    """The paper's Figure 5, for the student and KC given, or else for a clear case of learning."""
    picked = student_id is None and kc is None
    if picked:
        _require(bool(findings.examples), _NO_CURVES)
        student_id, kc = findings.examples["learner"]
    steps = findings.steps_of(str(student_id), str(kc))
    _require(not steps.empty, "That student has no steps on that KC. Give both, as in `curves`.")
    chart = Chart(
        "One student (the paper's Figure 5)",
        "Knowledge follows the answers along the top. The adjusted P(J) uses all of them to say "
        "when learning came. The label looks a little ahead, and the score not at all."
        + " This case was picked, and is not typical."
        * picked,
        height=4.2,
    )
    axes = chart.panel("Opportunity", "Probability")
    _mark_answers(axes, steps, 0.95)
    lines = {
        "p_known_after": ("knowledge", GREY, "--"),
        "p_j_label": ("P(J) label", ORANGE, "s-"),
        "p_j": ("P(J) score", BLUE, "o-"),
        "p_j_adjusted": ("P(J) adjusted", GREEN, "D-"),
    }
    for column, (label, colour, style) in lines.items():
        axes.plot(steps["opportunity"], steps[column], style, color=colour, label=label, ms=4)
    axes.set(ylim=(-0.02, 1.15), yticks=np.linspace(0, 1, 5))
    _name_curve(axes, findings, steps, student_ids)
    chart.key(3)
    return chart


def spikiness_by_kc(findings: Findings) -> Chart:
    """The paper's Figure 4."""
    kcs = findings.kcs.dropna(subset="spikiness").sort_values("spikiness", ascending=False)
    _require(not kcs.empty, _NO_CURVES)
    named = len(kcs) <= MOST_NAMED_KCS
    chart = Chart(
        "Spikiness by KC (the paper's Figure 4)",
        "Each dot is a KC's mean over its curves, on a log axis: 1 is flat, and further right is "
        "spikier. That follows success, not suddenness. Hollow dots rest on fewer than five "
        "curves or on a doubtful fit.",
        height=max(2.4, 0.9 + 0.17 * len(kcs)) if named else 4.2,
    )
    axes = chart.panel("Spikiness", "" if named else "KCs, by rank", grid="both")
    ranks = np.arange(1, len(kcs) + 1)
    weak = (kcs["n_curves"] < 5) | kcs["doubtful"].ne(False)
    fills = ["white" if hollow else BLUE for hollow in weak]
    axes.scatter(kcs["spikiness"], ranks, s=26, color=fills, edgecolors=BLUE, clip_on=False)
    if named:
        axes.set_yticks(ranks, [literal(name, 28) for name in kcs["name"]], fontsize=8.5)
    right = kcs["spikiness"].max() * 1.25
    ticks = [tick for tick in (1, 2, 3, 5, 10, 20, 50, 100) if tick <= right]
    axes.set(xscale="log", xlim=(1, right), ylim=(len(kcs) * 1.02 + 0.5, 0.5 - len(kcs) * 0.02))
    axes.set_xticks(ticks, map(str, ticks))
    axes.xaxis.set_minor_formatter(NullFormatter())
    return chart


def shapes(findings: Findings) -> Chart:
    """How common each shape of curve is."""
    counts = {row["shape"]: row["n"] for row in findings.curve_census if row["shape"]}
    _require(bool(counts), _NO_CURVES)
    total = sum(counts.values())
    chart = Chart(
        "Shapes of the curves",
        f"Each bar is a share of the {total:,} curves long enough to have a shape. An immediate "
        "drop is highest at the first opportunity, an immediate peak at the second, and a single "
        "spike later.",
    )
    axes = chart.panel("Share of curves", "", grid="x")
    shares = [counts.get(shape, 0) / total for shape in SHAPES]
    bars = axes.barh([shape.replace("_", " ") for shape in SHAPES], shares, 0.62, color=BLUE)
    axes.bar_label(bars, fmt="{:.1%}", padding=3, fontsize=9, color=INK)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_xlim(0, max(shares) * 1.22)
    axes.invert_yaxis()
    return chart


def spikiness_and_knowledge(findings: Findings) -> Chart:
    """Students' spikiness against their final knowledge."""
    students = findings.students
    _require(not students.empty, _NO_CURVES)
    chart = Chart(
        "As measured",
        f"Each of the {len(students):,} dots is a student, and darker ones got more steps "
        "right. If the dots darken along the trend, both measures are following percent correct.",
    )
    axes = chart.panel("Spikiness", "Final knowledge", grid="both")
    dots = axes.scatter(
        students["spikiness"],
        students["final_knowledge"],
        s=_dot_size(students),
        c=students["percent_correct"],
        cmap="viridis_r",
        alpha=0.8,
        linewidths=0,
    )
    chart.colorbar(dots, label="Percent correct", aspect=30)
    return chart


def spikiness_control(findings: Findings) -> Chart:
    """The same, with percent correct taken out of both."""
    students = findings.students
    _require(students["percent_correct"].nunique() >= 4, "Too few students for the control.")
    chart = Chart(
        "With percent correct taken out",
        "The same students, each placed by how far they are from others with the same percent "
        "correct. Only a slope that is left here says more than the answers already did.",
    )
    axes = chart.panel("Spikiness, less expected", "Final knowledge, less expected", grid="both")
    correct = students["percent_correct"]
    x, y = (
        students[name] - np.polyval(np.polyfit(correct, students[name], 1), correct)
        for name in ("spikiness", "final_knowledge")
    )
    axes.scatter(x, y, s=_dot_size(students), color=BLUE, alpha=0.55, linewidths=0)
    if x.std() > 1e-9:
        axes.axline((0, 0), slope=(x * y).sum() / (x * x).sum(), color=ORANGE)
    return chart


def _mark_answers(axes: Axes, steps: pd.DataFrame, height: float, labelled: bool = True) -> None:
    for correct, marker, colour, label in ((1, "o", GREEN, "right"), (0, "x", INK, "not right")):
        at = steps.loc[steps["correct"] == correct, "opportunity"]
        style: dict[str, Any] = {"color": colour, "label": label if labelled else None, "ms": 5}
        axes.plot(
            at, np.full(len(at), height), marker, transform=axes.get_xaxis_transform(), **style
        )


def _name_curve(
    axes: Axes, findings: Findings, steps: pd.DataFrame, with_id: bool, note: str = ""
) -> None:
    first = steps.iloc[0]
    name = literal(findings.kc_names.get(first["key"], first["kc"]), 48 - len(note))
    student = f"\n{literal(first['student_id'], 44)}" if with_id else ""
    axes.set_title(f"{note}KC: {name}{student}", loc="left", fontsize=9.5, color=INK)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _dot_size(students: pd.DataFrame) -> int:
    return 36 if len(students) < 100 else 16


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise NothingToDraw(otherwise)
