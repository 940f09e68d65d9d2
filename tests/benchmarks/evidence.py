"""Prints the tables of docs/paper.md, docs/detector.md and docs/evidence.md.

    .venv/bin/python tests/benchmarks/evidence.py [SECTION...]

The sections are truth, real, learning, compare, paper, remedies and posttest.
All but `truth` need the real logs in ../shared. Nothing here is timed, and every seed is fixed.
"""

import sys
import tempfile
from itertools import product
from pathlib import Path

import pandas as pd
from scipy import stats

sys.path.insert(0, str(Path(__file__).parents[1]))

import justlearned
from justlearned.bkt.lookup import Parameters
from justlearned.bkt.tracing import trace_steps
from justlearned.pipeline.summary import with_interval
from justlearned.settings.knowledge import BktSettings, LabelSettings
from stored import figures, read

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared/data"
STATISTICS = "datashop/statistics_transactions.txt.gz"
LOGS = {
    "ASSISTments 2009": ("plain/assist09_*", "assist09", []),
    "ASSISTments 2017": ("plain/assist17_*", "assist17_actions", []),
    "Statistics": (
        STATISTICS,
        None,
        ["input.kc_model=Cluster", "input.where=`Level (Unitname)` != 'Posttest'"],
    ),
    "Geometry": ("datashop/geometry_transactions.txt", None, ["input.kc_model=Textbook"]),
    "Two skills": ("assistments/2009_two_skills.csv", None, []),
    "Cognitive Tutor": ("kdd/cognitive_tutor.csv", None, []),
}
SMALL_LOGS = {
    "Fifteen students": ("assistments/2009_fifteen_students.csv", None, []),
    "Tones": ("datashop/tones_transactions.txt", None, ["input.kc_model=Default"]),
    "Dataset 96": ("datashop/ds96_transactions.txt", None, ["input.kc_model=Default"]),
}
WORLDS = {
    "exact BKT": {"exact_bkt": True},
    "ability and difficulty": {},
    "gradual learning": {"gradual": True},
    "forgetting": {"forget": 0.05},
}
KEY = ["student_id", "kc", "opportunity"]


def row(*cells):
    print("| " + " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells) + " |")


def run(folder, log, preset=None, more=()):
    pattern, columns, assignments = (LOGS | SMALL_LOGS)[log]
    out = folder / " ".join([log, preset or "", *more]).strip()
    if not out.exists():
        config = ROOT / f"conf/columns/{columns}.toml" if columns else None
        settings = justlearned.load_settings(preset, config, [*assignments, *more])
        justlearned.run(f"{DATA}/{pattern}", out, settings)
    return out


def against_truth(scores, learned):
    """AUC, total score over true moments, and the mean gap between the two over score deciles."""
    auc = stats.mannwhitneyu(scores[learned], scores[~learned]).statistic
    deciles = pd.qcut(scores.rank(method="first"), 10)
    gap = (scores - learned).groupby(deciles, observed=True).mean().abs().mean()
    auc /= learned.sum() * (~learned).sum()
    return f"{auc:.3f}, {scores.sum() / learned.sum():.2f}, {gap:.3f}"


def truth(folder):
    """Scored on steps with four later answers, so that every lookahead has the same rows."""
    columns = {}
    for name, world in WORLDS.items():
        log, known = folder / f"{name}.csv", folder / f"{name} truth.csv"
        justlearned.simulate(log, 1000, "plain", truth=known, mastery_stopping=False, **world)
        justlearned.run(log, folder / name)
        steps = read(folder / name, "steps").merge(pd.read_csv(known), on=KEY)
        used = steps.groupby(KEY[:2]).cumcount(ascending=False) >= 4
        learned = steps.loc[used, "learned"] == 1
        tables = (read(folder / name, table) for table in ("kc_params", "class_params"))
        rows = [
            table.astype(object).where(table.notna(), None).to_dict("records") for table in tables
        ]
        model, cells = Parameters(*rows, BktSettings()), {}
        for reading, lookahead in product(("posterior", "after", "before"), (1, 2, 4, "all")):
            traced = trace_steps(steps, model, LabelSettings(reading=reading, lookahead=lookahead))
            labels = steps[KEY].merge(traced, on=KEY)["p_j_label"]
            cells[f"`{reading}`, {lookahead}"] = against_truth(labels[used], learned)
        for score in ("p_j_bkt", "p_j_cv"):
            cells[f"`{score}`"] = against_truth(steps.loc[used, score], learned)
        curves, detector = read(folder / name, "curves"), figures(folder / name, "enhanced")
        cells["gain"] = with_interval(detector, "gain")
        cells["mean spikiness"] = float(curves["spikiness"].mean())
        columns[name] = cells
    row("", *columns)
    for label in cells:
        row(label, *(column[label] for column in columns.values()))


def real(folder):
    for log in LOGS | SMALL_LOGS:
        out = run(folder, log)
        own = figures(out, "enhanced")
        others = (figures(out, model) for model in ("paper", "bkt_only"))
        row(
            log,
            len(read(out, "student_summary")),
            *(f"{other['r']:.3f} ({other['gain']:.2f})" for other in others),
            with_interval(own, "r"),
            with_interval(own, "gain"),
        )
    for log in LOGS:
        own = figures(justlearned.validate(run(folder, log)).destination, "enhanced")
        row(log, *(own.get(f"spikiness_knowledge_{n}") for n in ("r", "r_shuffled", "partial_r")))


def learning(folder):
    verdicts = ("sudden", "gradual", "shape_unclear", "no_learning", "cannot_tell")
    statuses = ("learned", "knew_it", "not_yet", "unclear")
    row("", *verdicts, "shuffled", *statuses, "credited with no right answer")
    for log in LOGS | SMALL_LOGS:
        out = run(folder, log)
        if not figures(out, "adjusted"):
            justlearned.validate(out)
        kcs, curves = read(out, "kc_summary"), read(out, "curves")
        credited = curves["status"].isin(statuses[:2]) | curves["mastered_at"].notna()
        row(
            log,
            *((kcs["verdict"] == verdict).sum() for verdict in verdicts),
            int(figures(out, "adjusted")["kcs_with_learning_shuffled"]),
            *(f"{(curves['status'] == status).mean():.0%}" for status in statuses),
            (credited & (curves["n_correct"] == 0)).sum(),
        )


def compare(folder):
    for log in list(LOGS)[:3]:
        for variants in ((), ("learn_by_pair", "contextual_guess_slip", "contextual_learn")):
            print(log, *justlearned.compare(run(folder, log), None, variants).run.summary, sep="\n")


def paper(folder):
    for log in LOGS:
        out = run(folder, log, "paper")
        print(
            log,
            {m: with_interval(figures(out, m), "r") for m in ("paper_no_knowledge", "bkt_only")},
        )
        print({name: round(value, 3) for name, value in figures(out, "paper").items()})


def remedies(folder):
    for more in (
        [],
        ["detector.peak_weight=10"],
        ["detector.scale=log"],
        ["detector.model=boosted"],
    ):
        out = run(folder, "ASSISTments 2017", more=more)
        model = read(out, "runs")["detector"][0]
        own, deciles = figures(out, model), read(out, "calibration").query("model == @model")
        top = deciles.iloc[-1]
        row(
            *more or [""],
            own["r"],
            own["gain"],
            own["error_label_r"],
            top.mean_score,
            top.mean_label,
        )
        if not more:
            print(deciles.round(4).to_string())


def posttest(folder):
    results = justlearned.validate(
        run(folder, "Statistics"), post_test="`Level (Unitname)` = 'Posttest'"
    )
    print(*results.run.summary, sep="\n")


def studies(folder):
    """Whether counting study trials predicts held-out answers better."""
    for kc_model in ("Cluster", "Default", "Item Model"):
        for counted in (False, True):
            chosen = {
                "kc_model": kc_model,
                "studies": counted,
                "where": "`Level (Unitname)` != 'Posttest'",
            }
            out = folder / f"{kc_model} {counted}"
            justlearned.run(DATA / STATISTICS, out, {"input": chosen}, stop_after="ingest")
            print(kc_model, counted, justlearned.compare(out, variants=["standard"]).run.summary[1])


if __name__ == "__main__":
    sections = {
        each.__name__: each
        for each in (truth, real, learning, compare, paper, remedies, posttest, studies)
    }
    with tempfile.TemporaryDirectory() as scratch:
        for section in sys.argv[1:] or sections:
            print(f"\n{section}", flush=True)
            sections[section](Path(scratch))
