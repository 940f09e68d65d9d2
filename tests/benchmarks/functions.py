"""Times the public functions that have no command, in one session, on a run's results.

python functions.py RESULTS
"""

import sys
import time
from tempfile import TemporaryDirectory
from uuid import uuid4

import justlearned
from justlearned.stages.knowledge import fit_knowledge, trace_knowledge
from justlearned.stages.steps import find_steps
from justlearned.tables.destination import Directory


def timed(label, call):
    started = time.perf_counter()
    result = call()
    print(f"      {label:<30}{time.perf_counter() - started:7.1f} s")
    return result


def computed(frame):
    return Directory(staging.name).stage(frame, uuid4().hex, "frame")


staging = TemporaryDirectory()
out = sys.argv[1]
timed("LiveDetector.load", lambda: justlearned.LiveDetector.load(out))
results = timed("open_results", lambda: justlearned.open_results(out))
steps = timed("find_steps", lambda: computed(find_steps(results.table("transactions"))))
n_rows, settings = steps.count(), results.settings
model = timed(
    "fit_knowledge",
    lambda: fit_knowledge(steps, settings.bkt, n_rows),
)
timed("trace_knowledge", lambda: computed(trace_knowledge(steps, model, settings, n_rows)))
