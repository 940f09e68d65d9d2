"""AFM and PFA, against scikit-learn on terms that are counted here one step at a time."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from adjusted_runs import simulated_steps
from justlearned.baselines import factors


def terms_by_hand(steps, model):
    """Each is scaled by its prior's SD, so that scikit-learn's one penalty equals ours."""
    seen, rows = Counter(), []
    for (student, _), step in steps.groupby(["student", "step_number"]):
        terms = Counter({f"student {student}": factors.ABILITY_SD} if model == "afm" else {})
        for kc, correct in zip(step["kc"], step["correct"], strict=True):
            right, wrong = seen[student, kc, 1], seen[student, kc, 0]
            counts = {"n": right + wrong} if model == "afm" else {"right": right, "wrong": wrong}
            terms.update({"ease": factors.SHARED_SD, f"ease {kc}": factors.EASE_SD})
            for name, count in counts.items():
                terms.update(
                    {name: count * factors.SHARED_SD, f"{name} {kc}": count * factors.SLOPE_SD}
                )
            seen[student, kc, correct] += 1
        rows.append(terms)
    return rows


@pytest.mark.parametrize("model", factors.BASELINES)
@pytest.mark.parametrize("seed", range(2))
def test_held_out_predictions_equal_scikit_learns(tmp_path, model, seed):
    world = {"kcs": 5, "tiny_kcs": 3, "steps_per_student": 40, "multi_kc_share": 0.3}
    steps = simulated_steps(tmp_path, 30, seed, **world).sample(frac=1, random_state=0)
    steps["fold"] = steps["student"] % 2
    numbers, kcs = pd.factorize(steps["kc"])
    design, folds = (
        factors.design_of(steps.assign(kc_number=numbers), model, len(kcs)),
        steps["fold"].to_numpy(),
    )
    weights = factors.fit_without_each_fold(design, model, folds, 2)
    steps["ours"] = factors.predict_by_fold(design, weights, folds)

    by_step = steps.groupby(["student", "step_number"]).first()
    terms = DictVectorizer(sparse=False).fit_transform(terms_by_hand(steps, model))
    for fold in range(2):
        held_out = (by_step["fold"] == fold).to_numpy()
        theirs = LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-12)
        theirs.fit(terms[~held_out], by_step["correct"][~held_out])
        expected = theirs.predict_proba(terms[held_out])[:, 1]
        np.testing.assert_allclose(by_step["ours"][held_out], expected, atol=1e-5)
