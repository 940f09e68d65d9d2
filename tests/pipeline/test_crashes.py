"""Commands that die a month after the last run. Delta refuses old versions after a week."""

import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

import justlearned
from justlearned.tables import publishing
from stored import EVERY_FIGURE, assert_same, read, saved, set_back

KILLED_AT = Path(__file__).parents[1] / "killed_at.py"


@pytest.fixture(scope="module")
def logs(plain_log, plain_run, tmp_path_factory):
    more = plain_log.head(300).assign(student_id=lambda log: log["student_id"] + " again")
    return [plain_run.parent / "log.csv", saved(more, tmp_path_factory.mktemp("more") / "more.csv")]


def copy_aged(results, folder, days=31):
    set_back(shutil.copytree(results, folder), days=days)
    return folder


def assert_heals(command, logs, killed, before, unbroken):
    results = justlearned.open_results(killed)
    assert results.run.run_number == 1
    for name in ("transactions", "steps", "curves", "kc_summary", "input_files"):
        assert results.table(name).count() == len(read(before, name))
    getattr(justlearned, command)(logs, killed)
    assert_same(killed, unbroken, [*EVERY_FIGURE, "transactions"])
    assert not list(killed.glob("*staging*"))


@pytest.mark.on_both
@pytest.mark.parametrize(
    "days",
    [
        pytest.param(0, marks=pytest.mark.needs_spark),
        pytest.param(31, marks=pytest.mark.slow_on_spark),
    ],
)
def test_a_kill_before_the_last_commit_loses_nothing(logs, plain_run, tmp_path, monkeypatch, days):
    """A copy of the destination at that moment stands for the kill."""
    unbroken, killed = copy_aged(plain_run, tmp_path / "unbroken", days), tmp_path / "killed"
    write_run = publishing.write_run
    with monkeypatch.context() as patch:
        patch.setattr(
            publishing, "write_run", lambda *it: [shutil.copytree(unbroken, killed), write_run(*it)]
        )
        justlearned.update(logs, unbroken)
    assert len(read(killed, "steps")) > len(read(plain_run, "steps"))
    set_back(killed, days=days)  # and nobody looked for as long again
    assert_heals("update", logs, killed, plain_run, unbroken)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run", "update"])
def test_a_real_kill_at_any_stage_or_commit_loses_nothing(command, logs, plain_run, tmp_path):
    unbroken = copy_aged(plain_run, tmp_path / "unbroken")
    getattr(justlearned, command)(logs, unbroken)
    for moment in count():
        out = copy_aged(plain_run, tmp_path / str(moment))
        line = [sys.executable, KILLED_AT, str(moment), command, *logs, "--out", out]
        ended = subprocess.run(line, start_new_session=True, capture_output=True)
        if ended.returncode != -signal.SIGKILL:
            break
        assert_heals(command, logs, out, plain_run, unbroken)
    assert ended.returncode == 0 and moment > 30, ended.stderr
