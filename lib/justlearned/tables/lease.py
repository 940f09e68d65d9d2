"""Lets one writer at a time use a destination, and frees it when that writer dies."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from pyspark.sql import SparkSession

from justlearned.engines.engine import NotDeltaError
from justlearned.errors import JustLearnedError
from justlearned.tables.declaration import Field, Table
from justlearned.tables.destination import Destination
from justlearned.tables.frames import conform, frame_of

RENEW_SECONDS = 60.0
EXPIRY_SECONDS = 300.0
POLL_SECONDS = 10.0

LEASE = Table(
    "justlearned_lease",
    "destination",
    (),
    (
        Field("turn", "bigint", "Counts the commits to this table."),
        Field("run_id", "string", "The run that is writing, or null."),
        Field("host", "string", "The machine that its driver is on."),
        Field("machine", "string", "Tells that machine, or container, from others of its name."),
        Field("pid", "bigint", "The driver's process."),
        Field("process_started", "double", "Tells that process from a later one with its number."),
        Field("renewed", "double", "When the run last showed life, in seconds since 1970."),
    ),
)

_held_here: set[str] = set()


def _machine() -> str:
    """Containers may share a host name, but cannot see each other's processes."""
    with suppress(OSError):  # only Linux has these
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {Path('/proc/self/ns/pid').readlink()}"
    return ""


def _is_here(holder: dict[str, Any]) -> bool:
    return (holder["host"], holder.get("machine")) == (socket.gethostname(), _machine())


class Lease:
    def __init__(self, spark: SparkSession, destination: Destination, run_id: str) -> None:
        self._spark, self._destination, self._run_id = spark, destination, run_id
        self._table = destination.table(spark, LEASE.name)
        self._lock = threading.Lock()

    @contextmanager
    def held(self) -> Iterator["Lease"]:
        _held_here.add(self._run_id)
        done = threading.Event()
        try:
            self._take()
            threading.Thread(target=self._keep_renewing, args=(done,), daemon=True).start()
            try:
                yield self
            finally:
                done.set()
                with suppress(Exception):  # if the engine is gone, the next writer finds us dead
                    self._commit_if_ours(None)
        finally:
            _held_here.discard(self._run_id)

    def check(self) -> None:
        """Stop a run that was taken for dead, before it can publish over its successor."""
        if self._read().get("run_id") != self._run_id:
            raise JustLearnedError(
                f"Another run took over {self._destination} while this one was stalled, "
                "so this one published nothing. Run it again when the other has finished."
            )

    def _take(self) -> None:
        seen = self._read()
        while seen.get("run_id") and self._may_be_alive(seen):
            if _is_here(seen):
                raise self._busy(seen)
            time.sleep(POLL_SECONDS)  # elsewhere, only a renewal or the lack of one can tell
            now = self._read()
            if now["run_id"] and now["turn"] != seen["turn"]:
                raise self._busy(now)
            seen = now
        self._commit(seen.get("turn", 0) + 1, self._run_id)
        if (winner := self._read()).get("run_id") != self._run_id:
            raise self._busy(winner)

    def _may_be_alive(self, holder: dict[str, Any]) -> bool:
        if not _is_here(holder):
            return bool(time.time() < holder["renewed"] + EXPIRY_SECONDS)
        if holder["pid"] == os.getpid():
            return holder["run_id"] in _held_here
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(holder["pid"])
            same = abs(process.create_time() - holder["process_started"]) < 2
            return bool(same) and process.status() != psutil.STATUS_ZOMBIE
        return False

    def _keep_renewing(self, done: threading.Event) -> None:
        while not done.wait(RENEW_SECONDS):
            with suppress(Exception):  # a missed renewal is made up by the next, or caught by check
                self._commit_if_ours(self._run_id)

    def _commit_if_ours(self, holder: str | None) -> None:
        with self._lock:
            seen = self._read()
            if seen["run_id"] == self._run_id:
                self._commit(seen["turn"] + 1, holder)

    def _commit(self, turn: int, holder: str | None) -> None:
        row = {
            "turn": turn,
            "run_id": holder,
            "host": socket.gethostname(),
            "machine": _machine(),
            "pid": os.getpid(),
            "process_started": psutil.Process().create_time(),
            "renewed": time.time(),
        }
        # Of two rivals, only one gets this turn.
        self._table.write_turn(conform(frame_of(self._spark, LEASE, [row]), LEASE), turn)

    def _read(self) -> dict[str, Any]:
        with suppress(NotDeltaError):  # what a writer leaves if killed in its first commit
            if self._table.schema():
                return next((row.asDict() for row in self._table.read().collect()), {})
        return {}

    def _busy(self, holder: dict[str, Any]) -> JustLearnedError:
        who = f" (process {holder['pid']} on {holder['host']})" if holder else ""
        return JustLearnedError(
            f"Another run is writing to {self._destination}{who}. "
            "Wait for it to finish, or choose another destination."
        )
