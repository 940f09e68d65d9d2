"""The adjusted model's stages on a pandas frame, so that many logs can be tried without Spark.

Only the counting and joining are written again here. tests/stages/test_adjusted.py holds the
results equal to those of a real run.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import stats

import justlearned
from bkt_truth import assist09, model_from
from justlearned.adjusted import fitting
from justlearned.adjusted.model import AdjustedModel
from justlearned.adjusted.problems import judge_problems, sum_problems
from justlearned.adjusted.tracing import trace_adjusted
from justlearned.adjusted.verdicts import judge_kcs
from justlearned.bkt import fit_bkt_tables
from justlearned.bkt.tracing import trace_steps
from justlearned.settings.curves import CurveSettings
from justlearned.settings.knowledge import BktSettings, LabelSettings
from justlearned.stages.curves.measures import measure_bucket

CURVE = ["student_id", "kc"]
KEY = [*CURVE, "opportunity"]
ORDERS = ("random", "easy_to_hard", "hard_to_easy")
SHAPE_WORLDS = {
    "sudden": {"course": True},
    "gradual": {"course": True, "gradual": True},
    "none": {"course": True, "learning": False},
    "streaks": {"course": True, "learning": False, "streaks": 0.25},
}


def simulated_steps(folder, students, seed, **world):
    """Each simulated step with its truth."""
    log, truth = folder / "log.csv", folder / "truth.csv"
    justlearned.simulate(log, students, seed=seed, truth=truth, replace=True, **world)
    steps = pd.read_csv(log, engine="pyarrow").query("attempt == 1")
    steps = steps.assign(step_number=steps["order"], correct=steps["correct"].astype(str) == "1")
    steps["opportunity"] = steps.groupby(CURVE).cumcount() + 1
    steps = steps[[*KEY, "step_number", "problem", "step", "correct"]].astype({"correct": int})
    return hashed(steps.merge(pd.read_csv(truth, engine="pyarrow"), on=KEY))


def mixed_course(folder, students, seed, n_flat, **world):
    """A course in which nobody learns the first few KCs. One seed gives both halves' students."""
    learned, flat = (
        simulated_steps(folder, students, seed, course=True, learning=learning, **world)
        for learning in (True, False)
    )
    kcs = sorted(set(flat["kc"]))[:n_flat]
    flat = flat[flat["kc"].isin(kcs)].assign(step_number=flat["step_number"] + 10**7, is_flat=True)
    return pd.concat(
        [learned[~learned["kc"].isin(kcs)].assign(is_flat=False), flat], ignore_index=True
    )


def grid_steps(answers, in_order):
    """From an array of [KC, student, opportunity]. Problems come in one order, or at random."""
    kc, student, place = np.indices(answers.shape).reshape(3, -1)
    problem = (
        place if in_order else np.random.default_rng(0).random(answers.shape).argsort().ravel()
    )
    columns = {"student_id": student.astype(str), "kc": kc.astype(str), "opportunity": place + 1}
    columns |= {"step_number": kc * 1000 + place, "problem": problem.astype(str), "step": None}
    return hashed(pd.DataFrame(columns).assign(correct=answers.ravel().astype(int)))


def one_level_steps(seed, students, kcs, sd):
    """A Rasch model in a fixed order: nobody learns, and there are no two levels to be at."""
    rng = np.random.default_rng(seed)
    logits = sd * (rng.normal(size=(students, 1)) + rng.normal(size=(kcs, 1, 10)))
    return grid_steps(rng.logistic(size=logits.shape) < logits, in_order=True)


def assist09_steps(shared):
    log = assist09(shared).astype({"student_id": str, "kc": str})
    opportunity = log.groupby(CURVE).cumcount() + 1
    return hashed(log.assign(step=None, step_number=log.index, opportunity=opportunity))


def hashed(steps):
    def of(*columns):
        return pd.util.hash_pandas_object(steps[list(columns)], index=False).to_numpy().view("i8")

    return steps.assign(
        student=of("student_id"), curve=of(*CURVE), item=of("kc", "problem", "step")
    )


def fitted(steps):
    """The model, and its items by their hashes."""
    items = steps.groupby("item")["correct"].agg(item_steps="size", item_correct="sum")
    kcs = steps.groupby("kc")["correct"].agg(["size", "sum"]).astype(float)
    counts = fitting.KcCounts(list(kcs.index), *kcs.to_numpy().T)
    measured = fitting.steps_to_fit(steps.join(items, "item"), counts)
    pooled = fitting.fit_pooled(measured[measured["is_pooled"]], counts)
    rows, eases = fitting.fit_kcs(measured, counts, pooled)
    model = AdjustedModel([*rows, pooled.model(counts.overall_share).as_row(None)])
    return model, items.join(eases.set_index("item"))


def traced(steps, model=None):
    """With the adjusted model's columns. By default it is fitted to these steps."""
    model, items = model or fitted(steps)
    adjusted = trace_adjusted(steps.join(items, "item"), model)
    return steps.assign(**adjusted, ability=adjusted["ability_elsewhere"])


def with_bkt(steps):
    answers = steps.sort_values("step_number")[[*CURVE, "correct"]]
    model = model_from(fit_bkt_tables(answers), BktSettings())
    return steps.assign(**trace_steps(steps, model, LabelSettings()))


def curves_of(steps):
    """From steps that both models have traced."""
    table = pa.Table.from_pandas(steps.assign(point=steps["p_j_bkt"]))
    return measure_bucket(table, CurveSettings(), "bkt_only").to_pandas()


def verdicts_of(steps):
    steps = with_bkt(traced(steps))
    return judge_kcs(with_share_learned(steps, curves_of(steps)))


def with_share_learned(steps, curves):
    shares = (curves["status"] == "learned").groupby(curves["kc"]).mean()
    return steps.assign(share_learned=steps["kc"].map(shares))


def wrong_verdicts(verdicts, truth):
    right = [truth, "shape_unclear"] if truth in ("sudden", "gradual") else ["no_learning"]
    return ~verdicts.isin([*right, "cannot_tell"])


def problems_of(steps):
    sums = sum_problems(traced(steps).assign(stratum=0, p_correct=0.5))
    return judge_problems(sums.reset_index(drop=True))


def shuffled(steps, seed):
    """Each curve's steps dealt anew among the places that they held."""
    places = steps.sort_values(KEY, ignore_index=True)
    dealt = steps.sample(frac=1, random_state=seed)
    dealt = dealt.sort_values(CURVE, kind="stable", ignore_index=True)
    # The KCs of one step no longer share an answer, so each becomes a step of its own.
    number = places.groupby(["step_number", "kc"]).ngroup()
    return dealt.assign(opportunity=places["opportunity"], step_number=number)


def auc(scores, is_positive):
    scores, is_positive = np.asarray(scores), np.asarray(is_positive, bool)
    wins = stats.mannwhitneyu(scores[is_positive], scores[~is_positive]).statistic
    return wins / is_positive.sum() / (~is_positive).sum()


def true_p_j(steps):
    """P(J) given all the answers and every true chance, by a sum over the moments."""
    steps = steps.sort_values(KEY)
    right, curve = steps["correct"] == 1, steps["curve"]
    if_not = np.log(steps["true_guess"].where(right, 1 - steps["true_guess"]))
    if_known = np.log(steps["true_slip"].where(~right, 1 - steps["true_slip"]))
    prior, learn = steps["true_prior"], steps["true_learn"]
    waited = (1 - prior) * np.exp((if_not + np.log1p(-learn)).groupby(curve).cumsum())
    all_known = if_known.groupby(curve).transform("sum")
    moment = waited * learn / (1 - learn) * np.exp(all_known - if_known.groupby(curve).cumsum())
    no_moment = prior * np.exp(all_known) + waited.groupby(curve).transform("last")
    return (moment / (moment.groupby(curve).transform("sum") + no_moment)).sort_index()


def against_truth(steps):
    """Figures for both models on one simulated log."""
    steps = with_bkt(traced(steps))
    curves = curves_of(steps).set_index(CURVE)
    called = curves["status"] == "learned"
    figures = {
        "per_curve": steps["p_j_adjusted"].sum() / len(curves),
        "bkt_per_curve": steps["p_j_hindsight"].sum() / len(curves),
        "called": called.mean(),
    }
    if n_moments := steps["learned"].sum():
        known = steps.sort_values(KEY).groupby(CURVE)["known"]
        did_learn = (known.last() > known.first()).reindex(curves.index)
        figures |= {
            "found": steps["p_j_adjusted"].sum() / n_moments,
            "bkt_found": steps["p_j_hindsight"].sum() / n_moments,
            "auc": auc(steps["p_j_adjusted"], steps["learned"]),
            "bkt_auc": auc(steps["p_j_hindsight"], steps["learned"]),
            "precision": did_learn[called].mean(),
            "recall": called[did_learn].mean(),
            "knew_it": known.first().reindex(curves.index)[curves["status"] == "knew_it"].mean(),
            "not_yet": 1 - known.last().reindex(curves.index)[curves["status"] == "not_yet"].mean(),
        }
        if "true_learn" in steps:
            figures["true_auc"] = auc(true_p_j(steps), steps["learned"])
    return figures
