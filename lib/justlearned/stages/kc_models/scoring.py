"""Cross-validates BKT and AFM on one KC model's steps."""

import numpy as np
import pandas as pd

from justlearned.baselines.factors import design_of, fit_without_each_fold, predict_by_fold
from justlearned.bkt.fitting import fit_kcs, fit_pooled, openings, pooled_rows
from justlearned.bkt.lookup import Parameters
from justlearned.bkt.practice import from_steps
from justlearned.bkt.tracing import trace_steps
from justlearned.kernels.arrays import Floats
from justlearned.kernels.ranking import auc
from justlearned.settings import Settings
from justlearned.settings.knowledge import BktSettings, LabelSettings
from justlearned.stages.kc_models.tagging import UNTAGGED

SCORES = (
    "model int, method string, cluster int, loss double, n_steps double, n_students bigint, "
    "auc double, n_kcs bigint, coverage double"
)
"""`loss` and `n_steps` are sums over a cluster of students. The rest are the whole model's."""
_CLUSTERS_A_FOLD = 50


def score_kc_model(steps: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """From all of a model's `TAGGED` rows. A step with several KCs gets one prediction."""
    steps = steps.sort_values(["student", "step_number", "kc"], ignore_index=True)
    student, students = pd.factorize(steps["student"])
    kc, kcs = pd.factorize(steps["kc"])
    n_folds = min(len(students), settings.detector.folds)
    draw = np.random.default_rng(settings.detector.seed).permutation(len(students))
    cluster = draw % (n_folds * _CLUSTERS_A_FOLD)
    steps = steps.assign(student_id=student, kc_number=kc, fold=cluster[student] % n_folds)

    design, folds = design_of(steps, "afm", len(kcs)), steps["fold"].to_numpy()
    predictions = {
        "bkt": _held_out_bkt(steps, n_folds, settings.bkt.plain()),
        "afm": predict_by_fold(design, fit_without_each_fold(design, "afm", folds, n_folds), folds),
    }
    overall = {
        "model": steps["model"][0],
        "n_students": len(students),
        "n_kcs": np.count_nonzero(kcs != UNTAGGED),
        "coverage": 1 - np.count_nonzero(steps["kc"] == UNTAGGED) / len(design.correct),
    }
    parts, clusters = [], cluster[design.student]
    for method, by_row in predictions.items():
        p_correct = np.bincount(design.step, by_row) / np.bincount(design.step)
        losses = -np.log(np.where(design.correct, p_correct, 1 - p_correct))
        sums = {"loss": np.bincount(clusters, losses), "n_steps": np.bincount(clusters) * 1.0}
        figures = {"method": method, "auc": _auc(p_correct, design.correct)}
        parts.append(pd.DataFrame(sums | figures | overall).reset_index(names="cluster"))
    return pd.concat(parts)


def _held_out_bkt(steps: pd.DataFrame, n_folds: int, settings: BktSettings) -> Floats:
    names = np.arange(steps["kc_number"].max() + 1).astype(str).astype(object)
    steps, p_correct = steps.assign(kc=names[steps["kc_number"]]), np.empty(len(steps))
    kc, student, fold = (steps[name].to_numpy() for name in ("kc_number", "student_id", "fold"))
    correct = steps["correct"].to_numpy(np.int8)
    for held_out in range(n_folds):
        rest = fold != held_out
        practice, _ = from_steps(list(names), kc[rest], student[rest], correct[rest])
        pooled = fit_pooled(openings(practice.sequences), settings)
        kc_params = fit_kcs(practice, pooled, settings).kc_params.to_dict("records")
        model = Parameters(kc_params, pooled_rows(pooled), settings)  # type: ignore[arg-type]
        traced = trace_steps(steps[~rest], model, LabelSettings())
        p_correct[traced.index] = traced["p_correct"]
    return p_correct


def _auc(p_correct: Floats, correct: Floats) -> float:
    _, level = np.unique(p_correct.round(6), return_inverse=True)
    return float(auc(np.bincount(level, correct), np.bincount(level, 1 - correct)))
