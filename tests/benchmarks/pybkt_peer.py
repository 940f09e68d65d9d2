"""Runs pyBKT, for comparison. Use the Python that build_pybkt.sh makes:

    .venv-pybkt/bin/python tests/benchmarks/pybkt_peer.py LOG.csv PARAMETERS.csv

LOG.csv is a plain log in order, a row a step: student_id, kc, correct and, for classes, problem.
Prints the fit's own CPU seconds, as JSON.
"""

import argparse
import importlib.util
import json
import time

import numpy as np
import pandas as pd
from pyBKT.models import Model

VARIANTS = ("standard", "forgets", "multigs", "multilearn", "multipair", "multiprior")
COLUMNS = {"user_id": "student_id", "skill_name": "kc", "correct": "correct"}
CLASS_COLUMNS = {"multigs": "problem", "multilearn": "problem", "multipair": "problem"}


def fit(log, variant, parallel):
    model = Model(seed=0, parallel=parallel)
    columns = COLUMNS | CLASS_COLUMNS | {"multiprior": "correct"}
    options = {} if variant == "standard" else {variant: True}
    started = time.process_time()
    model.fit(data=log, defaults=columns, **options)
    return model, time.process_time() - started


def clip_to_our_bounds(model):
    """pyBKT lets values reach 0 and 1, and can then give an answer no chance at all."""
    for values in model.fit_model.values():
        for name in ("prior", "learns", "guesses", "slips"):
            values[name] = np.clip(np.nan_to_num(values[name], nan=0.5), 0.001, 0.999)
        if values["forgets"].any():
            values["forgets"] = np.clip(values["forgets"], 0.001, 0.999)


def parameters(model):
    rows = []
    for kc, values in model.fit_model.items():
        rows.append((kc, "prior", "default", float(values["prior"])))
        for name in ("learns", "forgets", "guesses", "slips"):
            classes = values["gs_names" if name in ("guesses", "slips") else "resource_names"]
            rows += [(kc, name, *pair) for pair in zip(classes, values[name], strict=True)]
    return pd.DataFrame(rows, columns=["kc", "parameter", "class", "value"])


def predictions(model, log):
    """P(correct) for each row, or NaN on a KC that the model has not seen."""
    seen = log[log["kc"].astype(str).isin(model.fit_model)].copy()
    model.skills = ".*"  # or it joins the KCs' names into one regular expression
    return model.predict(data=seen)["correct_predictions"].reindex(log.index)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log")
    parser.add_argument("parameters")
    parser.add_argument("--variant", choices=VARIANTS, default="standard")
    parser.add_argument("--one-core", action="store_true", help="turn off pyBKT's threads")
    parser.add_argument("--predict", nargs=2, metavar=("LOG", "OUT"), help="clips the parameters")
    parser.add_argument("--allow-pure", action="store_true", help="for checks, never for timing")
    args = parser.parse_args()
    if not (args.allow_pure or importlib.util.find_spec("pyBKT.fit.E_step")):
        raise SystemExit("This pyBKT is pure Python. Build the compiled one with build_pybkt.sh.")
    model, seconds = fit(pd.read_csv(args.log), args.variant, parallel=not args.one_core)
    if args.predict:
        clip_to_our_bounds(model)
        predictions(model, pd.read_csv(args.predict[0])).to_csv(args.predict[1], index=False)
    parameters(model).to_csv(args.parameters, index=False)
    print(json.dumps({"fit_cpu_seconds": seconds}))


if __name__ == "__main__":
    main()
