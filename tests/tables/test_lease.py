import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from justlearned.errors import JustLearnedError
from justlearned.tables import lease
from justlearned.tables.destination import Schema, destination_of
from justlearned.tables.lease import Lease


@pytest.fixture
def place(tmp_path):
    return destination_of(tmp_path)


def test_a_second_writer_fails_until_the_first_is_done(spark, place):
    with Lease(spark, place, "first").held() as first:
        with pytest.raises(JustLearnedError, match="Another run is writing"):
            ExitStack().enter_context(Lease(spark, place, "second").held())
        first.check()
    with Lease(spark, place, "second").held() as second:
        second.check()


@pytest.mark.on_both
@pytest.mark.slow_on_spark
@pytest.mark.parametrize(
    "in_catalog", [False, pytest.param(True, marks=[pytest.mark.needs_spark, pytest.mark.slow])]
)
def test_of_rivals_that_start_together_exactly_one_wins(spark, place, tmp_path, in_catalog):
    if in_catalog:
        spark.sql(f"CREATE SCHEMA rivals LOCATION '{tmp_path}'")
        place = Schema("rivals")

    def enter(name):
        try:
            return stack.enter_context(Lease(spark, place, name).held())
        except JustLearnedError:
            return None

    for _table_exists in (False, True):
        with ExitStack() as stack, ThreadPoolExecutor(3) as pool:
            (winner,) = filter(None, list(pool.map(enter, "abc")))
            winner.check()


def test_a_dead_process_frees_the_lease_at_once(spark, place, monkeypatch):
    with subprocess.Popen([sys.executable, "-c", ""]) as process, monkeypatch.context() as patch:
        patch.setattr(lease.os, "getpid", lambda: process.pid)
        Lease(spark, place, "dead")._commit(1, "dead")
    with Lease(spark, place, "next").held() as successor:
        successor.check()


def test_a_silent_writer_elsewhere_is_waited_out_and_then_cannot_publish(spark, place, monkeypatch):
    monkeypatch.setattr(lease, "EXPIRY_SECONDS", 2)
    monkeypatch.setattr(lease, "POLL_SECONDS", 0.2)
    stalled = Lease(spark, place, "stalled")
    with monkeypatch.context() as patch:
        patch.setattr(lease.socket, "gethostname", lambda: "another machine")
        stalled._commit(1, "stalled")
    with Lease(spark, place, "next").held(), pytest.raises(JustLearnedError, match="took over"):
        stalled.check()


def test_a_container_with_our_host_name_is_not_taken_for_dead(spark, place, monkeypatch):
    monkeypatch.setattr(lease, "POLL_SECONDS", 0.2)
    monkeypatch.setattr(lease, "EXPIRY_SECONDS", 3)
    with monkeypatch.context() as patch:
        patch.setattr(lease, "_machine", lambda: "another container")
        Lease(spark, place, "elsewhere")._commit(1, "elsewhere")
    renewed = Lease(spark, place, "reader")._read()["renewed"]
    with Lease(spark, place, "next").held():
        assert lease.time.time() >= renewed + 3
