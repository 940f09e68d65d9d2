"""Simulated experiments and their overall contrasts, on a pandas frame and with no engine.

tests/contrasts/test_command.py holds the results equal to those of a real run.
"""

import numpy as np
import pandas as pd

import justlearned
from adjusted_runs import CURVE, curves_of, fitted, hashed, traced, with_bkt
from justlearned.contrasts.learn_rates import contrast_learn_rates
from justlearned.contrasts.means import contrast_means


def experiment(folder, students, seed, **world):
    """The steps of a simulated experiment. `level` is 1 under the treatment."""
    justlearned.simulate(folder / "log.csv", students, seed=seed, replace=True, **world)
    log = pd.read_csv(folder / "log.csv", engine="pyarrow").query("attempt == 1")
    steps = log[[*CURVE, "problem", "step"]].assign(
        step_number=log["order"],
        correct=log["correct"].astype(int),
        level=(log["Condition Name"] == "treatment").astype(int),
    )
    return hashed(steps)


def analysed(steps):
    """The model, the steps with what a contrast reads, and the curves."""
    model, items = fitted(steps)
    steps = with_bkt(traced(steps, (model, items))).join(items["ease"], "item")
    return model, steps, curves_of(steps)


def contrasts_of(model, steps, curves, n_levels=2):
    cells = steps.groupby([*CURVE, "student", "level"])["correct"].agg(["sum", "size"])
    cells = cells.reset_index().merge(curves, on=CURVE)
    whole = cells.where(cells["size"] == cells["n_opportunities"])
    sums = {"percent_correct": 100 * cells["sum"], "n_percent_correct": cells["size"]}
    on_curves = {
        "practice": whole["n_opportunities"],
        "moments_of_learning": whole["p_learned"],
        "percent_mastered": 100 * whole["mastered"].astype(float),
        "practice_to_mastery": whole["mastered_at"],
    }
    for name, values in on_curves.items():
        sums |= {name: values.fillna(0), f"n_{name}": values.notna()}
    by_student = pd.DataFrame(sums).groupby([cells["student"], cells["level"]]).sum().reset_index()
    means = contrast_means(by_student, ["percent_correct", *on_curves], n_levels)
    return pd.concat([contrast_learn_rates(steps, model, n_levels), means]).set_index("measure")


def at_random(steps, unit, seed):
    """With a sham treatment, given at random to each student, curve or step."""
    codes = np.arange(len(steps)) if unit == "step" else pd.factorize(steps[unit])[0]
    return steps.assign(level=np.random.default_rng(seed).integers(2, size=codes.max() + 1)[codes])


def excludes_zero(contrasts):
    return (contrasts["low"] > 0) | (contrasts["high"] < 0)
