"""Slow, plain statements of BKT that share no code with the kernels, and a simulator of it."""

import itertools
import math
from collections import namedtuple

import numpy as np
import pandas as pd

from justlearned.bkt.lookup import Parameters
from justlearned.bkt.tracing import trace_steps
from justlearned.settings.knowledge import BktSettings, LabelSettings

NAMES = ["prior", "learn", "guess", "slip", "forget"]
Step = namedtuple("Step", "correct learn guess slip forget")


def chance(step, known):
    right = 1 - step.slip if known else step.guess
    return right if step.correct else 1 - right


def paths(prior, steps, first_is_given=False):
    """Every path of hidden states, one longer than `steps`, with its joint probability."""
    for path in itertools.product((False, True), repeat=len(steps) + 1):
        weight = prior if path[0] else 1 - prior
        for n, step in enumerate(steps):
            to_known = 1 - step.forget if path[n] else step.learn
            weight *= to_known if path[n + 1] else 1 - to_known
            weight *= 1 if first_is_given and n == 0 else chance(step, path[n])
        yield path, weight


def enumerated(prior, steps, n, first_is_given=False):
    """P(learned just after step n) and P(known at it), given all the answers in `steps`."""
    weighted = list(paths(prior, steps, first_is_given))
    total = math.fsum(weight for _, weight in weighted)
    learned = math.fsum(weight for path, weight in weighted if not path[n] and path[n + 1])
    return learned / total, math.fsum(weight for path, weight in weighted if path[n]) / total


def losses(sequences, prior, learn, guess, slip):
    """Negative log-likelihood and squared error without forgetting. Parameters may be arrays."""
    loss = error = 0
    for answers in sequences:
        log_odds = np.log(prior / (1 - prior))  # of knowing
        for correct in answers:
            p = guess + (1 - slip - guess) * np.exp(-np.logaddexp(0, -log_odds))
            loss, error = loss - np.log(p if correct else 1 - p), error + (correct - p) ** 2
            log_odds = log_odds + np.log((1 - slip) / guess if correct else slip / (1 - guess))
            log_odds = np.logaddexp(log_odds, np.log(learn)) - np.log1p(-learn)
    return loss, error


def log_of(sequences, kc="k"):
    rows = [(f"s{i}", kc, int(a)) for i, answers in enumerate(sequences) for a in answers]
    return pd.DataFrame(rows, columns=["student_id", "kc", "correct"])


def simulated(seed, students, length, prior=0.3, learn=0.2, guess=0.2, slip=0.1, forget=0.0):
    """A simulated log. `problem` is 0 or 1 at random. A parameter may be a pair, one a problem,
    and `learn` may be a function of the previous problem (-1 at first) and the current one."""
    rng = np.random.default_rng(seed)
    known, previous, rows = rng.random(students) < prior, np.full(students, -1), []
    for _ in range(length):
        problem = rng.integers(2, size=students)
        rate = learn(previous, problem) if callable(learn) else np.broadcast_to(learn, 2)[problem]
        right = np.where(
            known, 1 - np.broadcast_to(slip, 2)[problem], np.broadcast_to(guess, 2)[problem]
        )
        correct = (rng.random(students) < right).astype(int)
        rows.append(pd.DataFrame({"correct": correct, "problem": problem.astype(str)}))
        known, previous = rng.random(students) < np.where(known, 1 - forget, rate), problem
    log = pd.concat(rows).rename_axis("student_id").reset_index()
    return log.assign(student_id=log["student_id"].astype(str), kc="k")


def model_of(values, by_class=(), **settings):
    """A model of one KC, `k`. `by_class` has (parameter, previous class, class, value)."""
    own = dict(zip(NAMES, [*values, 0.0], strict=False))
    rows = [(None, name, None, None, 0.25) for name in NAMES] + [("k", *row) for row in by_class]
    keys = ["kc", "parameter", "previous_class", "class", "value"]
    class_rows = [dict(zip(keys, row, strict=True)) for row in rows]
    return Parameters([{"kc": "k", **own}], class_rows, BktSettings(**settings))


def model_from(tables, settings):
    return Parameters(*(table.to_dict("records") for table in tables), settings)


def traced(log, model, **label):
    """Traces a log whose rows are steps in order, and keeps that order."""
    classes = {f"class_{i}": log[name] for i, name in enumerate(model.settings.class_columns)}
    steps = log.assign(step_number=np.arange(len(log)), **classes)
    result = trace_steps(steps, model, LabelSettings(**label))
    return result.sort_values("step_number", ignore_index=True)


def assist09(shared):
    files = [shared / f"data/plain/assist09_{part}.tsv" for part in "ab"]
    log = pd.concat([pd.read_csv(file, sep="\t") for file in files], ignore_index=True)
    names = {"user_id": "student_id", "skill_id": "kc", "item_id": "problem"}
    return log.rename(columns=names).drop(columns="timestamp")
