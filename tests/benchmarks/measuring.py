"""Times whole processes, and watches the memory of each of their parts."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass
class Measured:
    seconds: float
    peak_mb: dict[str, int]

    def __str__(self):
        memory = ", ".join(f"{part} {mb:,} MB" for part, mb in self.peak_mb.items())
        return f"{self.seconds:7.1f} s   {memory}"


def measure(label, *command, env=None, show=False):
    peaks = {}
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=output, env=env)
        while True:
            _note_peaks(process, peaks)
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.5)
                break
        measured = Measured(time.perf_counter() - started, peaks)
        output.seek(0)
        printed = output.read()
    if status:
        raise subprocess.SubprocessError(f"{label} failed:\n{printed[-3000:]}")
    print(f"  {label:<34}{measured}\n{printed if show else ''}", end="", flush=True)
    return measured


def command(label, *arguments):
    return measure(label, sys.executable, "-m", "justlearned", *arguments)


def ratio(label, measured, base, target):
    print(f"* {label}: {measured.seconds / base.seconds:.2f} (target: {target})", flush=True)


def _note_peaks(main, peaks):
    with suppress(psutil.Error):
        for process in [main, *main.children(recursive=True)]:
            if part := _part(process):
                peaks[part] = max(peaks.get(part, 0), process.memory_info().rss >> 20)


def _part(process):
    """None for the shell commands that the JVM forks, which briefly show its memory as theirs."""
    if process.name() == "java":
        return "JVM"
    if "python" in process.name():
        return "worker" if "pyspark.daemon" in process.cmdline() else "driver"
    return None
