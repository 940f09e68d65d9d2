"""A killed driver leaves the destination as it was at that moment, so a copy stands for a kill.

tests/platforms kills real processes.
"""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

import justlearned
from justlearned.engines.embedded.tables import LocalTable
from justlearned.engines.spark.tables import PathTable
from justlearned.pipeline.job import Job
from stored import assert_same, read, saved, set_back

COMMANDS = {
    "run": lambda logs, out: justlearned.run(logs, out),
    "update": lambda logs, out: justlearned.update(logs, out),
}


@pytest.fixture(scope="module")
def logs(plain_log, plain_run, tmp_path_factory):
    more = plain_log.head(300).assign(student_id=lambda log: log["student_id"] + " again")
    return [plain_run.parent / "log.csv", saved(more, tmp_path_factory.mktemp("more") / "more.csv")]


@pytest.fixture(scope="module", params=[pytest.param("run", marks=pytest.mark.slow), "update"])
def crashes(request, logs, plain_run, tmp_path_factory):
    """The command, its unbroken results, and a copy after each stage and before each commit.

    The last run was a month before.
    """
    folder = tmp_path_factory.mktemp("crashes")
    out, copies = shutil.copytree(plain_run, folder / "unbroken"), {}
    set_back(out, days=31)
    stage = Job.stage

    def copy(moment):
        copies[moment] = copies.get(moment) or shutil.copytree(out, folder / str(len(copies)))

    def after_a_copy(write):
        def copy_then_write(self, *arguments, **options):
            copy(f"commit {Path(getattr(self, 'folder', None) or self.location).name}")
            write(self, *arguments, **options)

        return copy_then_write

    @contextmanager
    def stage_then_copy(self, name):
        with stage(self, name):
            yield
        copy(f"stage {name}")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("justlearned.tables.publishing._AT_ONCE", 1)
        for table in (LocalTable, PathTable):
            patch.setattr(table, "write", after_a_copy(table.write))
        patch.setattr(Job, "stage", stage_then_copy)
        COMMANDS[request.param](logs, out)
    return COMMANDS[request.param], out, copies


def assert_reads_as(folder, complete):
    results = justlearned.open_results(folder)
    assert results.run.run_number == 1
    for name in ("transactions", "steps", "curves", "kc_summary", "input_files"):
        assert results.table(name).count() == len(read(complete, name))


@pytest.mark.on_both
def test_a_kill_before_the_last_commit_loses_nothing(crashes, logs, plain_run):
    command, unbroken, copies = crashes
    killed = shutil.copytree(copies["commit runs"], unbroken.with_name("killed"))
    assert len(read(killed, "steps")) > len(read(plain_run, "steps"))
    set_back(killed, days=31)  # and nobody looked for another month
    assert_reads_as(killed, plain_run)
    command(logs, killed)
    assert_same(killed, unbroken)
    assert_same(killed, unbroken, ["transactions"])
    assert not list(killed.glob("*staging*"))


@pytest.mark.slow
def test_a_kill_at_any_stage_or_commit_loses_nothing(crashes, logs, plain_run):
    command, unbroken, copies = crashes
    assert len(copies) > 12
    for killed in copies.values():
        assert_reads_as(killed, plain_run)
        command(logs, killed)
        assert_same(killed, unbroken)
