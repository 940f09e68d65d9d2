"""Runs a command on the embedded engine, from a test process that may have Spark."""

import os
import subprocess
import sys


def without_spark():
    return {key: value for key, value in os.environ.items() if not key.startswith("PYSPARK")}


def embedded(*arguments, check=True):
    line = [sys.executable, "-m", "justlearned", *map(str, arguments), "--engine=embedded"]
    ended = subprocess.run(line, env=without_spark(), capture_output=True, text=True)
    assert not (check and ended.returncode), ended.stderr
    return ended
