"""Traces and labels a frame of steps that holds whole students."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from justlearned.bkt.lookup import Parameters
from justlearned.bkt.practice import run_starts
from justlearned.kernels.arrays import (
    FORGET,
    GUESS,
    LEARN,
    N_PARAMETERS,
    SLIP,
    STUDENT_PRIOR,
    STUDIED,
    Answers,
    Floats,
    Indices,
)
from justlearned.kernels.labels import labels, later_evidence, opportunity_matrices
from justlearned.kernels.tracing import READINGS, trace
from justlearned.logs.columns import joint_codes
from justlearned.settings.knowledge import NEAREST_TO_CERTAIN, LabelSettings

STEP_COLUMNS = ("student_id", "kc", "step_number", "correct")
CONTEXT_COLUMNS = {"context_learn": LEARN, "context_guess": GUESS, "context_slip": SLIP}


def trace_steps(steps: pd.DataFrame, model: Parameters, label: LabelSettings) -> pd.DataFrame:
    """`STEP_COLUMNS` and `TRACE_FIELDS`, with NaN where there is no label. Rows keep their index.

    The model's class columns come as `class_0`, `class_1`, since their own names could be anything.
    """
    steps, kc, starts = _in_sequence(steps)
    correct = steps["correct"].to_numpy(np.int8, copy=True)
    parameters, pooled = _parameters(steps, kc, starts, model)
    guess, slip = parameters[:, GUESS].copy(), parameters[:, SLIP].copy()
    _put_in_context(steps, parameters)
    beliefs = trace(starts, correct, parameters)
    before, _, after = beliefs
    _, p_unknown, _ = beliefs[READINGS.index(label.reading)]
    columns = {
        **{name: steps[name].to_numpy() for name in STEP_COLUMNS},
        "opportunity": np.arange(1, len(steps) + 1) - np.repeat(starts[:-1], np.diff(starts)),
        "p_known_before": before[0],
        "p_known_after": after[0],
        "p_correct": before[0] * (1 - slip) + before[1] * guess,
        "p_unknown": p_unknown,
        "p_unknown_after": after[1],
        "p_j_bkt": p_unknown * parameters[:, LEARN],
        **_labels(starts, correct, parameters, beliefs, label),
        "learn": parameters[:, LEARN],
        "guess": parameters[:, GUESS],
        "slip": parameters[:, SLIP],
        "forget": parameters[:, FORGET],
        "pooled": pooled,
        **{name: steps[name].to_numpy() for name in ["study_trials"] if name in steps},
    }
    return pd.DataFrame(columns, steps.index, copy=False)


def _in_sequence(steps: pd.DataFrame) -> tuple[pd.DataFrame, Indices, Indices]:
    """The steps by student, KC and number; each one's KC as a number; and where sequences start."""
    student, _ = pd.factorize(steps["student_id"])
    kc, kcs = pd.factorize(steps["kc"])
    sequence = student * len(kcs) + kc
    order = np.lexsort((steps["step_number"].to_numpy(), sequence))
    return steps.take(order), kc[order], run_starts(sequence[order])


def _parameters(
    steps: pd.DataFrame, kc: Indices, starts: Indices, model: Parameters
) -> tuple[Floats, NDArray[np.bool_]]:
    """The rows that `trace` takes, and which are pooled. Like steps are looked up once."""
    is_first = np.zeros(len(steps), bool)
    is_first[starts[:-1]] = True
    names, columns = steps["kc"].to_numpy(), model.settings.class_columns
    classes = {name: steps[f"class_{i}"].to_numpy(object) for i, name in enumerate(columns)}
    codes = {column: pd.factorize(values)[0] + 2 for column, values in classes.items()}
    traits = list(codes.values())
    if paired := model.settings.learn_by_pair:
        traits.append(np.where(is_first, 0, np.roll(codes[paired], 1)))
    kind = joint_codes(kc, *traits)
    examples = np.empty(kind.max() + 1, np.int64)
    examples[kind] = np.arange(len(kind))

    def classes_at(step: int) -> dict[str, object]:
        return {column: values[step] for column, values in classes.items()}

    found = [
        model.for_step(
            names[step], classes_at(step), None if is_first[step] else classes_at(step - 1)
        )
        for step in examples.tolist()
    ]
    parameters = np.array([(*own[:N_PARAMETERS], np.nan, 0) for own in found])[kind]
    pooled = np.array([own.pooled for own in found])[kind]
    if "study_trials" in steps:
        n_trials = steps["study_trials"].to_numpy()
        studied = np.flatnonzero(n_trials)
        parameters[studied, STUDIED] = list(
            map(model.p_learned_studying, names[studied], n_trials[studied])
        )
    if model.settings.student_prior:
        answers = steps["correct"].to_numpy()[is_first]
        parameters[is_first, STUDENT_PRIOR] = list(
            map(model.student_prior, names[is_first], answers)
        )
    return parameters, pooled


def _put_in_context(steps: pd.DataFrame, parameters: Floats) -> None:
    for column, index in CONTEXT_COLUMNS.items():
        if column in steps:
            given = np.clip(
                steps[column].to_numpy(float), NEAREST_TO_CERTAIN, 1 - NEAREST_TO_CERTAIN
            )
            np.copyto(parameters[:, index], given, where=~np.isnan(given))


def _labels(
    starts: Indices, correct: Answers, parameters: Floats, beliefs: Floats, label: LabelSettings
) -> dict[str, Floats]:
    matrices = opportunity_matrices(correct, parameters)
    everything = later_evidence(starts, matrices, len(correct))
    hindsight, known = labels(beliefs[READINGS.index("posterior"), 2], everything, parameters)
    if label.lookahead == "all":
        needed, evidence = 1, everything
    else:
        needed, evidence = label.lookahead, later_evidence(starts, matrices, label.lookahead)
    p_j, _ = labels(beliefs[READINGS.index(label.reading), 2], evidence, parameters)
    n_later = np.repeat(starts[1:], np.diff(starts)) - np.arange(len(correct)) - 1
    p_j[n_later < needed] = np.nan
    return {"p_j_label": p_j, "p_j_hindsight": hindsight, "p_known_hindsight": known}
