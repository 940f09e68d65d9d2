"""Prints the tables of docs/evidence.md on moments, verdicts, problems and fixes.

    .venv/bin/python tests/benchmarks/evidence_learning.py [moments] [verdicts] [problems] [fixes]

The logs are simulated, from seed 2000 on. SEED=n in the environment starts from another.
"""

import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1]))

from evidence import WORLDS, row

from adjusted_runs import (
    ORDERS,
    SHAPE_WORLDS,
    against_truth,
    mixed_course,
    one_level_steps,
    problems_of,
    simulated_steps,
    traced,
    verdicts_of,
    wrong_verdicts,
)
from justlearned.engines.embedded.session import embedded_session
from justlearned.settings.spark import SparkSettings
from justlearned.stages.curves.fixes import broken_problems, urgency

SEED = int(os.environ.get("SEED", 2000))
COURSES = {
    **{order: (1000, {"course": True, "order": order}) for order in ORDERS},
    **{f"{order}, 100": (100, {"course": True, "order": order}) for order in ORDERS},
    "drift": (1000, {"course": True, "drift": 0.08}),
}
USUAL = {name: (1000, world) for name, world in WORLDS.items()}
NEARLY_FIXED = {"order": "hard_to_easy", "out_of_turn": 0.2}


def logs(folder, n_logs, students, world):
    return (simulated_steps(folder, students, SEED + n, **world) for n in range(n_logs))


def spread(values):
    return f"{values.mean():.3f} ({values.min():.3f} to {values.max():.3f})"


def moments(folder):
    means = ["bkt_found", "auc", "bkt_auc", "true_auc", "precision", "knew_it", "not_yet"]
    row("", "found", "recall", "AUC short of the truth's", *means)
    for name, (students, world) in (COURSES | USUAL).items():
        found = pd.DataFrame(map(against_truth, logs(folder, 20, students, world)))
        found = found.reindex(columns=["found", "recall", *means])
        ranges = (found["found"], found["recall"], found["true_auc"] - found["auc"])
        row(name, *map(spread, ranges), *found[means].mean())
    row("Nobody learns", "P(J) a curve", "plain BKT's", "called learned")
    for name, (students, world) in COURSES.items():
        flat = logs(folder, 20, students, world | {"learning": False})
        found = pd.DataFrame(map(against_truth, flat))
        row(name, *(spread(found[each]) for each in ("per_curve", "bkt_per_curve", "called")))
    for students, kcs in ((1000, 12), (100, 12), (1000, 1)):
        flat = (traced(one_level_steps(SEED + n, students, kcs, 1)) for n in range(20))
        per_curve = pd.Series([each["p_j_adjusted"].sum() / kcs / students for each in flat])
        row(f"one level, fixed, {students} students, {kcs} KCs", spread(per_curve))
    for students in (1000, 100):
        mixed = (mixed_course(folder, students, SEED + n, 4, order=ORDERS[2]) for n in range(20))
        flat = (traced(steps).query("is_flat") for steps in mixed)
        per_curve = pd.Series([each["p_j_adjusted"].sum() / 4 / students for each in flat])
        row(f"4 flat KCs among 8 that are learned, hard_to_easy, {students}", spread(per_curve))


def verdicts(folder):
    """The percent with the right verdict, with any but cannot_tell, and with a wrong one."""
    worlds = {name: (name, world) for name, world in SHAPE_WORLDS.items()}
    usual = {"kcs": 12, "mastery_stopping": False, "scaffold_share": 0}
    worlds |= {"sudden, usual world": ("sudden", usual)}
    worlds |= {"gradual, usual world": ("gradual", usual | {"gradual": True})}
    worlds |= {"none, drift": ("none", SHAPE_WORLDS["none"] | {"drift": 0.08})}
    designs = {
        **{f"{students}": (students, {}) for students in (100, 300, 1000)},
        "1000, stopping": (1000, {"mastery_stopping": True}),
        **{order: (1000, {"order": order}) for order in ORDERS[1:]},
        "nearly fixed": (1000, NEARLY_FIXED),
    }
    row("", *designs)
    for name, (truth, world) in worlds.items():
        cells = []
        for students, design in designs.values():
            judged = map(verdicts_of, logs(folder, 10, students, world | design))
            found = pd.concat(each["verdict"] for each in judged)
            right = found == (truth if truth in ("sudden", "gradual") else "no_learning")
            shares = (right, found != "cannot_tell", wrong_verdicts(found, truth))
            cells.append(" / ".join(f"{100 * each.mean():.1f}" for each in shares))
        row(name, *cells)


def problems(folder):
    designs = {
        "random": (1000, {}),
        "stopping": (1000, {"mastery_stopping": True}),
        "nearly fixed": (1000, NEARLY_FIXED),
        "100 students": (100, {}),
        "4,000 students": (4000, {}),
        "gradual": (1000, {"gradual": True}),
        "nobody learns": (1000, {"learning": False}),
    }
    row("", "false alarms of 40", "found of 40", "mean effect", "covered", "usual margin")
    for name, (students, design) in designs.items():
        world = {"course": True, "kcs": 6} | design
        null = list(map(problems_of, logs(folder, 40, students, world)))
        planted = logs(folder, 40, students, world | {"effective_problem": 0.3})
        own = pd.concat(map(problems_of, planted)).query("problem == 'P1-1'")
        every = pd.concat(null)
        row(
            name,
            sum(log["stands_out"].any() for log in null),
            (own["stands_out"] & (own["effect"] > 0)).sum(),
            own["effect"].mean(),
            f"{own.eval('effect_low < 0.3 < effect_high').sum()} of {own['effect'].count()}",
            (every["effect_high"] - every["effect_low"]).median() / 2,
        )


def fixes(folder):
    """Of 30 clean logs: lists that are empty, or have able_students_miss; wrong keys on top."""
    spark = embedded_session(SparkSettings())

    def listed(steps):
        broken = broken_problems(spark.createDataFrame(problems_of(steps)))
        return [(it["kind"], it["problem"]) for it in sorted(broken, key=urgency)]

    worlds = {
        f"{order}, {n}": (n, {"course": True, "order": order})
        for order in ORDERS[::2]
        for n in (100, 500)
    }
    for name, (students, world) in (worlds | {"usual, 300": (300, {})}).items():
        n_empty = n_missed = n_first = 0
        for steps in logs(folder, 30, students, world):
            kinds = {kind for kind, _ in listed(steps)}
            n_empty += not kinds
            n_missed += "able_students_miss" in kinds
            flipped = steps["correct"].where(steps["problem"] != "P1-3", 1 - steps["correct"])
            n_first += [it for _, it in listed(steps.assign(correct=flipped))][:1] == ["P1-3"]
        row(name, n_empty, n_missed, n_first)


if __name__ == "__main__":
    sections = {each.__name__: each for each in (moments, verdicts, problems, fixes)}
    with tempfile.TemporaryDirectory() as scratch:
        for section in sys.argv[1:] or sections:
            print(f"\n{section}", flush=True)
            sections[section](Path(scratch))
