"""Times `fit_bkt` against compiled pyBKT, side by side, in CPU seconds on one core.

    tests/benchmarks/build_pybkt.sh && .venv/bin/python tests/benchmarks/bench_fit.py

It also checks that the forward passes agree, and compares likelihood and out-of-fold log loss.
Exits with status 1 if a target is missed. Without the real logs in ../shared it simulates one.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1]))

from bkt_truth import NAMES, assist09, model_from, simulated, traced
from justlearned import simulate
from justlearned.bkt import fit_bkt, fit_bkt_tables
from justlearned.bkt.lookup import Parameters
from justlearned.settings import load_settings
from justlearned.settings.knowledge import BktSettings

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
PEER = [ROOT / ".venv-pybkt/bin/python", Path(__file__).with_name("pybkt_peer.py")]
UNBOUNDED = {"max_guess": 1, "max_slip": 1}
VARIANTS = {
    "standard": {},
    "forgets": {"forgetting": True},
    "multigs": {"guess_slip_by": "problem"},
    "multilearn": {"learn_by": "problem"},
    "multipair": {"learn_by_pair": "problem"},
    "multiprior": {"student_prior": True},
}
COLD = """
import time, pandas
from justlearned.bkt import fit_bkt
from bkt_truth import model_of, simulated, traced
log = simulated(0, 5, 5)
for name, call in {
    "fit": lambda: fit_bkt(log),
    "trace and label": lambda: traced(log, model_of((0.3, 0.2, 0.2, 0.1))),
    "classes": lambda: fit_bkt(log, learn_by="problem"),
    "grid": lambda: fit_bkt(log, search="grid"),
}.items():
    started = time.process_time()
    call()
    print(f"{name} {time.process_time() - started:.2f} s", end="; ")
"""

missed = []


def report(text, met):
    print(f"  {text}{'' if met else '   MISSED'}", flush=True)
    if not met:
        missed.append(text)


def warm_seconds(call, repeats=5):
    """The median, after a call that compiles."""
    call()
    times = []
    for _ in range(repeats):
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    return float(np.median(times))


def pybkt(log, variant="standard", predict=None, pure=False):
    """pyBKT's fit time, its parameters, and its predictions for the log `predict`."""
    with tempfile.TemporaryDirectory() as folder:
        train, values, test, predicted = (Path(folder, f"{name}.csv") for name in "abcd")
        log.assign(order_id=np.arange(len(log))).to_csv(train, index=False)
        command = [*PEER, train, values, "--variant", variant, "--one-core"]
        if predict is not None:
            predict.assign(order_id=np.arange(len(predict))).to_csv(test, index=False)
            command += ["--predict", test, predicted]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        if pure:
            command.append("--allow-pure")
            one_thread["PYTHONPATH"] = str(ROOT / ".venv-pybkt/pure")
        output = subprocess.check_output(command, env=one_thread)
        return (
            json.loads(output.splitlines()[-1])["fit_cpu_seconds"],
            pd.read_csv(values, dtype={"kc": str, "class": str}),
            None if predict is None else pd.read_csv(predicted, skip_blank_lines=False).iloc[:, 0],
        )


def as_our_model(theirs, variant):
    """pyBKT's parameters in our two tables."""
    names = {
        "prior": "prior",
        "learns": "learn",
        "guesses": "guess",
        "slips": "slip",
        "forgets": "forget",
    }
    theirs = theirs.assign(parameter=theirs["parameter"].map(names))
    own = theirs.groupby(["kc", "parameter"])["value"].first().unstack()
    rows = [(None, name, None, None, 0.5) for name in NAMES]
    for kc, parameter, name, value in theirs.itertuples(index=False):
        if name.lower() == "default" or parameter == "forget":
            continue
        if variant == "multipair":
            current, previous = (part.strip("[]") for part in name.split())
            rows.append((kc, parameter, previous, current, value))
        elif variant == "multiprior":
            # Its class 1 or 2 is the first answer, and learns before that answer is scored.
            prior, guess, slip = own.loc[kc, ["prior", "guess", "slip"]]
            known, right = prior + (1 - prior) * value, name == "2"
            if_known, if_not = (1 - slip, guess) if right else (slip, 1 - guess)
            posterior = known * if_known / (known * if_known + (1 - known) * if_not)
            rows.append((kc, "student_prior", None, str(int(right)), posterior))
        else:
            rows.append((kc, parameter, None, name, value))
    keys = ["kc", "parameter", "previous_class", "class", "value"]
    class_rows = [dict(zip(keys, row, strict=True)) for row in rows]
    settings = BktSettings(**VARIANTS[variant])
    return Parameters(own.reset_index().to_dict("records"), class_rows, settings)


def log_chances(log, p_correct):
    return np.log(np.where(log["correct"] == 1, p_correct, 1 - p_correct))


def plain_speed(log):
    print("Plain BKT, default settings (target: 30 times pyBKT)")
    log = log[["student_id", "kc", "correct"]]
    for name, frame in {
        "the log": log,
        "ten times it": ten_times(log),
        **dict(long_logs()),
    }.items():
        ours, theirs = warm_seconds(lambda frame=frame: fit_bkt(frame)), pybkt(frame)[0]
        text = f"{name}, {len(frame):,} steps: {ours:.3f} s against {theirs:.2f} s"
        report(f"{text}, {theirs / ours:.0f} times", theirs / ours >= 30)
    grid = warm_seconds(lambda: fit_bkt(log, load_settings("paper")), repeats=1)
    print(f"  the paper's grid: {grid:.1f} s")


def long_logs():
    """Simulated, with 258 KCs and sequences that are long and so all different."""
    worlds = {
        "long": {},
        "long, gradual": {"gradual": True},
        "long, no learning": {"learning": False},
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, world in worlds.items():
            size = {"students": 40, "kcs": 258, "steps_per_student": 20_000, "ability_sd": 1}
            seed = np.random.default_rng().integers(10**6)
            log = simulate(
                Path(folder, f"{name}.csv"), format="answers", seed=int(seed), **size, **world
            )
            yield name, pd.read_csv(log.path).assign(kc=lambda it: pd.factorize(it["kc"])[0])


def ten_times(log):
    """Copies with 5% of the answers flipped, as exact copies would merge and cost us nothing."""
    rng, student = np.random.default_rng(), pd.factorize(log["student_id"])[0]
    copies = (
        log.assign(
            student_id=student * 10 + copy, correct=log["correct"] ^ (rng.random(len(log)) < 0.05)
        )
        for copy in range(10)
    )
    return pd.concat(copies, ignore_index=True)


def variants(log):
    print("Variants, no bounds or shrinkage, four classes (target: 5 times, likelihood no lower)")
    log = log.assign(problem=log["problem"].astype(int) % 4)
    for variant, options in VARIANTS.items():
        # pyBKT takes minutes to list the pairs in the whole log.
        part = log[log["student_id"] % 8 == 0] if variant == "multipair" else log
        part = part.reset_index(drop=True)
        chosen = BktSettings(shrinkage=0, **UNBOUNDED, **options)
        seconds = warm_seconds(lambda part=part, chosen=chosen: fit_bkt(part, chosen), repeats=3)
        their_seconds, values, predicted = pybkt(part, variant, predict=part)
        likelihood, theirs, _ = against(part, variant, values, predicted)
        report(
            f"{variant}, {len(part):,} steps: {seconds:.2f} s against {their_seconds:.2f} s, "
            f"{their_seconds / seconds:.1f} times; log-likelihood {likelihood:,.0f} against "
            f"{theirs:,.0f}",
            their_seconds >= 5 * seconds and likelihood >= theirs,
        )


def forward_passes():
    """The compiled pyBKT 1.4.3 updates knowledge with the first class's values at every step."""
    print("Variants against pure-Python pyBKT, on a small simulated log (target: they agree)")
    log = simulated(0, 60, 6, guess=(0.05, 0.3), learn=(0.1, 0.4), forget=0.05)
    log = log.astype({"student_id": int, "problem": int})
    for variant in VARIANTS:
        _, values, predicted = pybkt(log, variant, predict=log, pure=True)
        likelihood, theirs, gap = against(log, variant, values, predicted)
        report(
            f"{variant}: forward passes within {gap:.0e}; "
            f"log-likelihood {likelihood:.2f} against {theirs:.2f}",
            gap < 1e-9 and likelihood >= theirs - 0.01,
        )


def against(log, variant, values, predicted):
    """Our fit's log-likelihood; pyBKT's, by whichever forward pass favours it; and the largest gap
    between the two forward passes, given pyBKT's parameters."""
    chosen = BktSettings(shrinkage=0, **UNBOUNDED, **VARIANTS[variant])
    steps = log.astype({"kc": str})
    ours = traced(steps, model_from(fit_bkt_tables(log, chosen), chosen))
    retraced = traced(steps, as_our_model(values, variant))["p_correct"]
    # pyBKT predicts a first answer from a prior that the same answer chose.
    fair = ours["opportunity"] > (variant == "multiprior")
    likelihood, *theirs = (
        log_chances(log, p)[fair].sum() for p in (ours["p_correct"], predicted, retraced)
    )
    return likelihood, max(theirs), (retraced - predicted)[fair].abs().max(skipna=False)


def out_of_fold(logs, n_folds=3):
    print(f"Log loss over {n_folds} folds of students, no bounds (target: no higher than pyBKT)")
    for name, log in logs.items():
        log = log[["student_id", "kc", "correct"]].astype({"kc": str})
        fold = pd.factorize(log["student_id"])[0] % n_folds
        parts = []
        for held in range(n_folds):
            train, test = log[fold != held], log[fold == held]
            test = test[test["kc"].isin(train["kc"])].reset_index(drop=True)
            predicted = {"pyBKT": pybkt(train, predict=test)[2]}
            for label, options in {"ours": {}, "unshrunk": {"shrinkage": 0}}.items():
                chosen = BktSettings(**UNBOUNDED, **options)
                predicted[label] = traced(test, model_from(fit_bkt_tables(train, chosen), chosen))[
                    "p_correct"
                ]
            parts.append(pd.DataFrame({key: -log_chances(test, p) for key, p in predicted.items()}))
        loss = pd.concat(parts).mean(skipna=False)
        text = f"{name}: {loss['ours']:.4f} ({loss['unshrunk']:.4f} without shrinkage)"
        report(f"{text} against {loss['pyBKT']:.4f}", loss["ours"] <= loss["pyBKT"])


def compile_times():
    print("First call in a new process")
    with tempfile.TemporaryDirectory() as cache:
        env = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(ROOT / "tests")}
        for state in ("compiling", "from the disk cache"):
            times = subprocess.check_output([sys.executable, "-c", COLD], env=env, text=True)
            print(f"  {state}: {times}")


def logs_to_use():
    if not (SHARED / "data").is_dir():
        seeds = np.random.default_rng().integers(2**32, size=100)
        kcs = [simulated(seed, 30 + 5 * kc, 10).assign(kc=kc) for kc, seed in enumerate(seeds)]
        return {"simulated": pd.concat(kcs, ignore_index=True).astype({"student_id": int})}
    actions = pd.concat(map(pd.read_csv, sorted(SHARED.glob("data/plain/assist17_*.csv"))))
    first = actions[(actions["attempt_count"] == 1) & (actions["skill"] != "noskill")]
    names = {
        "Anon Student Id": "student_id",
        "KC(Default)": "kc",
        "Correct First Attempt": "correct",
    }
    tutor = pd.read_csv(SHARED / "data/kdd/cognitive_tutor.csv", sep="\t").rename(columns=names)
    tutor = tutor.assign(kc=tutor["kc"].str.split("~~")).explode("kc").dropna(subset="kc")
    return {
        "ASSISTments 2009": assist09(SHARED),
        # pyBKT reads KC names as regular expressions, so they go by number.
        "ASSISTments 2017": first.assign(kc=pd.factorize(first["skill"])[0]),
        "Cognitive Tutor": tutor.assign(kc=pd.factorize(tutor["kc"])[0]),
    }


if __name__ == "__main__":
    logs = logs_to_use()
    name, log = next(iter(logs.items()))
    print(f"The log: {name}")
    plain_speed(log)
    variants(log)
    forward_passes()
    out_of_fold(logs)
    compile_times()
    sys.exit(bool(missed))
