"""Every speed target, as ratios measured side by side. Run it on a quiet machine.

    make bench                    all of it: under two hours on two cores, and 30 GB of disk
    make bench ONLY="small live"  some sections

Simulated logs get a fresh seed and number of KCs each time. SEED=n in the environment repeats one.
"""

import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import pandas as pd
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from measuring import command, measure, ratio
from timed_logs import KCS, REAL, SEED, repeated, simulated

import justlearned
from adjusted_runs import CURVE, assist09_steps, fitted, simulated_steps
from awkward_results import QUIET
from clusters import standalone_cluster, submit_command
from stored import read

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
ON_SPARK = ("--engine", "spark", "--set", "spark.memory=4g")
RELEASE = "0000b6a"
QUERY = "SELECT kc, avg(p_j) FROM steps GROUP BY kc"


def run(label, log, *more):
    out = log.with_name(f"{log.stem} {label}")
    measured = command(label, "run", log, "--out", out, *more)
    print_stages(out)
    return measured, out


def stages_of(out):
    return dict(read(out, "runs")["stage_seconds"].iloc[-1])


def print_stages(out):
    print("      " + ", ".join(f"{name} {seconds:.1f}" for name, seconds in stages_of(out).items()))


def floor(log):
    with tempfile.TemporaryDirectory() as out:
        return measure("floor", sys.executable, HERE / "floor.py", log.path, out, log.n_rows)


def against_floor(log, label, *more, repeats=1):
    """Returns the run whose ratio to the floor just before it is the median."""
    pairs = [
        (floor(log), *run(f"run {number + 1}", log.path, *ON_SPARK, *more))
        for number in range(repeats)
    ]
    least, whole, out = sorted(pairs, key=lambda p: p[1].seconds / p[0].seconds)[repeats // 2]
    ratio(f"run / floor, {label}", whole, least, "at most 4")
    return whole, out


def fit(_folder):
    subprocess.run([HERE / "build_pybkt.sh"], check=True)
    subprocess.run([sys.executable, HERE / "bench_fit.py"], check=False)


def release_in(folder):
    """The environment in which `python -m justlearned` is version 0.1.0."""
    code = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE, "lib"])
    subprocess.run(["tar", "-xC", folder], input=code, check=True)
    return os.environ | {"PYTHONPATH": str(folder / "lib")}


def released(folder):
    """Default settings, side by side with version 0.1.0."""
    env = release_in(folder)

    def both(label, arguments, target):
        old = measure(
            f"0.1.0 {label}", sys.executable, "-m", "justlearned", *arguments("old"), env=env
        )
        new = command(label, *arguments("new"))
        if target:
            ratio(f"0.1.0 / now, {label}", old, new, f"at least {target}")

    def compare_on(log, target, *more):
        def out(version):
            return f"{log.path} {version}"

        both("run", lambda it: ("run", log.path, "--out", out(it), *more), target)
        if target == 4:
            both("sql", lambda it: ("sql", out(it), QUERY), 8)
            both("report", lambda it: ("report", out(it), "--html", f"{out(it)}.html"), 4)

    compare_on(simulated(folder, "to compile the kernels.txt", 3_000), None)
    for rows, target in ((30_000, 10), (600_000, 4)):
        compare_on(simulated(folder, f"{rows}.txt", rows), target)
        if REAL.is_dir():
            log = repeated(folder, "statistics_transactions.txt.gz", rows)
            compare_on(log, target, "--kc-model", "Default")


def small(folder):
    against_floor(simulated(folder, "small.txt", 600_000), "600,000 transactions")


def medium(folder):
    log = simulated(folder, "medium.txt", 5_000_000)
    # Another seed gives the first 1% of the same students other work.
    night = justlearned.simulate(
        folder / "night.txt", log.n_students // 100, seed=SEED + 1, kcs=KCS
    )
    embedded = ("--engine", "embedded")
    runs = {
        ON_SPARK: against_floor(log, "5 million"),
        embedded: run("embedded", log.path, *embedded),
    }
    for engine, (whole, out) in runs.items():
        update = command("update", "update", night.path, "--out", out, *engine)
        print_stages(out)
        ratio(f"update of 1% of students / run, {engine[1]}", update, whole, "at most 0.33")


def narrow(folder):
    log = simulated(folder, "narrow.csv", 4_700_000, "plain", largest_kc_share=0.3)
    against_floor(log, "few columns and unequal KCs")


def large(folder):
    against_floor(simulated(folder, "large.txt", 20_000_000), "20 million")


def real(folder):
    if not REAL.is_dir():
        print("  skipped: the real logs are not in ../shared")
        return
    for name, kc_model, rows in (
        ("geometry_transactions.txt", "Textbook", 5_000_000),
        ("statistics_transactions.txt.gz", "Default", 5_000_000),
    ):
        against_floor(repeated(folder, name, rows), f"{name}, {rows:,}", "--kc-model", kc_model)


def adjusted(folder):
    """The adjusted model's fit against `fit_bkt`. `medium` prints its part in a whole run."""
    logs = {"simulated": simulated_steps(folder, 800, SEED, kcs=KCS, steps_per_student=400)}
    if REAL.is_dir():
        logs["ASSISTments 2009"] = assist09_steps(REAL.parents[1])
    for name, steps in logs.items():
        fits = (partial(justlearned.fit_bkt, steps[[*CURVE, "correct"]]), partial(fitted, steps))
        plain, ours = (min(timeit.repeat(fit, number=1, repeat=5)) for fit in fits)
        print(f"* adjusted fit / fit_bkt, {name}: {ours / plain:.1f} (target: at most 10)")


def reading(folder):
    """Reading and checking, on a clean export and on one that a spreadsheet has quoted."""
    log = simulated(folder, "clean.txt", 2_000_000)
    rows = pd.read_csv(log.path, sep="\t", dtype=str, keep_default_na=False, quoting=csv.QUOTE_NONE)
    rows["Time"] = pd.to_datetime(rows["Time"]).dt.strftime("%m/%d/%Y %H:%M:%S")
    rows["Sample Name"] = 'All, "the" data'
    rows.to_csv(folder / "quoted.csv", index=False, quoting=csv.QUOTE_ALL, lineterminator="\r\n")
    seconds = []
    for path in (log.path, folder / "quoted.csv"):
        _, out = run(path.name, path, "--stop-after", "ingest", *ON_SPARK)
        seconds.append(stages_of(out)["ingest"])
    print(f"* quoted / clean: {seconds[1] / seconds[0]:.2f} (target: at most 2)")
    old = ("run", log.path, "--out", folder / "old", "--stop-after", "ingest", *ON_SPARK[2:])
    measure("0.1.0", sys.executable, "-m", "justlearned", *old, env=release_in(folder))
    before = stages_of(folder / "old")["ingest"]
    print(f"* now / 0.1.0's {before:.1f} s: {seconds[0] / before:.2f} (target: at most 0.5)")


def peer(folder):
    subprocess.run([HERE / "build_pybkt.sh"], check=True)
    log = simulated(folder, "answers.csv", 20_000_000, "answers")
    ours, _ = run("run --stop-after bkt", log.path, "--stop-after", "bkt")
    python = ROOT / ".venv-pybkt/bin/python"
    theirs = measure("pyBKT", python, HERE / "pybkt_peer.py", log.path, folder / "theirs.csv")
    ratio("pyBKT / ours, file to parameters", theirs, ours, "at least 2")


def skew(folder):
    even, _ = run("even", simulated(folder, "even.txt", 1_000_000).path)
    shapes = {
        "one KC with half the steps": (1_000_000, {"largest_kc_share": 0.5}),
        "50,000 tiny KCs": (750_000, {"tiny_kcs": 50_000}),
        "a student with 100,000 steps": (850_000, {"longest_student": 100_000}),
        "a sequence of 50,000 answers": (930_000, {"longest_sequence": 50_000}),
    }
    for number, (name, (rows, world)) in enumerate(shapes.items()):
        skewed, out = run(name, simulated(folder, f"skew{number}.txt", rows, **world).path)
        assert read(out, "steps")["p_j"].between(0, 1).all()
        assert read(out, "kc_params")["log_likelihood"].between(-1e9, 0).all()
        ratio(f"{name} / even", skewed, even, "at most 2")


def commands(folder):
    for rows in (20_000, 1_000_000):
        log = simulated(folder, f"{rows}.txt", rows)
        command("simulate", "simulate", folder / f"{rows} again.txt", "--students", log.n_students)
        command("inspect", "inspect", log.path)
        _, out = run("run", log.path)
        command("sql", "sql", out, QUERY)
        command("report", "report", out, "--html", folder / f"{rows}.html")
        command("run --model", "run", log.path, "--model", out, "--out", folder / f"{rows} scored")
        command("validate", "validate", out)
        command("compare", "compare", out)
        measure("Python functions", sys.executable, HERE / "functions.py", out, show=True)


def research(folder):
    """Each against a run of the same log. ENGINE=spark in the environment times them there."""
    engine = ("--engine", os.environ.get("ENGINE", "embedded"))
    if REAL.is_dir():
        geometry = Path(shutil.copy(REAL / "geometry_transactions.txt", folder))
        whole, _ = run("run", geometry, "--kc-model", "Textbook", *engine)
        ratio(
            "15 KC models / run",
            command("kc-models", "kc-models", geometry, *engine),
            whole,
            "at most 2",
        )
    log = simulated(folder, "experiment.txt", 5_000_000, experiment="within", treatment_effect=0.1)
    whole, out = run("run", log.path, *engine)
    for label, target, *arguments in (
        ("kc-models, of two", 2, "kc-models", log.path),
        ("contrast", 1, "contrast", out, "--by", "condition"),
        ("compare, AFM and PFA", 1, "compare", out, "--variant", "afm", "--variant", "pfa"),
        ("export", 1, "export", out, folder / "exported"),
    ):
        ratio(f"{label} / run", command(label, *arguments, *engine), whole, f"at most {target}")


def executors(folder):
    subprocess.run(["make", "-s", "-C", ROOT, "dist"], check=True)
    log = simulated(folder, "cluster.txt", 2_000_000)
    timings = []
    with standalone_cluster(folder) as cluster:
        # Or a lone executor's compiler and Python workers would take the second core anyway.
        for core, worker in enumerate(cluster.workers):
            worker.cpu_affinity([core])
        for cores in (1, 2):
            line, env = submit_command(cluster.url, "run", "--total-executor-cores", cores)
            out = folder / f"on {cores}"
            timings.append(measure(f"{cores} executor(s)", *line, log.path, "--out", out, env=env))
            print_stages(out)
    ratio("one executor / two", *timings, "none")


def live(folder):
    log = simulated(folder, "live.csv", 100_000, "plain", longest_student=20_000)
    for label, env in (("0.1.0", release_in(folder)), ("now", None)):
        out = folder / label
        measure("run", sys.executable, "-m", "justlearned", "run", log.path, "--out", out, env=env)
        measure(label, sys.executable, HERE / "live_rate.py", log.path, out, env=env, show=True)


def report(folder):
    """How long the largest table of KCs takes to open in Chromium."""
    log = simulated(folder, "many.txt", 600_000, kcs=1600)
    command("report", "report", run("run", log.path)[1], "--html", folder / "report.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for width in (1280, 390):
            page, started = (
                browser.new_page(viewport={"width": width, "height": 800}),
                time.perf_counter(),
            )
            page.goto((folder / "report.html").as_uri())
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            print(f"* opens at {width} px in {time.perf_counter() - started:.1f} s (target: 2)")


SECTIONS = (fit, adjusted, released, peer, commands, research, skew, live, report)
SECTIONS += (reading, small, medium, narrow, large, real, executors)

if __name__ == "__main__":
    by_name = {section.__name__: section for section in SECTIONS}
    print(f"SEED={SEED}, {KCS} KCs, {os.cpu_count()} cores")
    for name in sys.argv[1:] or by_name:
        print(f"\n{name}", flush=True)
        folder = Path(tempfile.mkdtemp(prefix="justlearned-bench-"))
        try:
            by_name[name](folder)
        finally:
            shutil.rmtree(folder)
