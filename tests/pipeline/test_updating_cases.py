"""Landing folders that once went wrong, with their right values."""

import shutil

import pytest

import justlearned
from justlearned.errors import JustLearnedError
from stored import read

pytestmark = [pytest.mark.slow, pytest.mark.on_both]

STEPS = {
    "regrown_doubles/*/fixed.csv": [144, 180, 216],
    "regrown_doubles/*/cut.csv": [144, 180, 216],
    "regrown_doubles/*/newest.csv": [144, 180],
    "regrown_doubles/*/mend.csv": [143, 144],
    "renamed_overlap/*/renamed*": [144, 180],
}


def nights(files, folder):
    for number, file in enumerate(files):
        (folder / "landing").mkdir(exist_ok=True)
        shutil.copy(file, folder / "landing")
        (justlearned.update if number else justlearned.run)(folder / "landing", folder / "out")
        yield read(folder / "out", "steps")


@pytest.mark.parametrize("case", STEPS)
def test_the_steps_are_those_of_the_last_file(spark, shared, tmp_path, case):
    files = sorted((shared / "cases/updating").glob(case))
    steps = list(nights(files, tmp_path))
    assert list(map(len, steps)) == STEPS[case]
    justlearned.run(files[-1], tmp_path / "alone", stop_after="labels")
    facts = ["student_id", "kc", "opportunity", "problem", "time", "correct"]
    assert steps[-1][facts].equals(read(tmp_path / "alone", "steps")[facts])
    assert set(read(tmp_path / "out", "kc_params")["kc"]) == set(steps[-1]["kc"])
    assert read(tmp_path / "out", "rejected_rows").empty


def test_an_unfinished_download_waits(spark, shared, tmp_path):
    case, landing = shared / "cases/updating/renamed_overlap", tmp_path / "landing"
    for night, command in (("night1", justlearned.run), ("night2", justlearned.update)):
        shutil.copytree(case / night, landing, dirs_exist_ok=True)
        command(landing, tmp_path / "out")
    assert len(read(tmp_path / "out", "steps")) == 180 + 180


def test_a_transaction_takes_its_new_outcome_and_kc(spark, shared, tmp_path):
    *_, steps = nights(sorted(shared.glob("cases/updating/corrected_reexport/night*")), tmp_path)
    first = steps.query("problem == 'p0'").set_index("student_id")
    assert (first.loc["ann", "correct"], first.loc["bob", "kc"]) == (1, "subtract")


def test_an_update_without_the_order_is_refused(spark, shared, tmp_path):
    with pytest.raises(JustLearnedError, match=r"input\.columns\.order=NAME"):
        list(nights(sorted(shared.glob("cases/updating/update_without_order/*")), tmp_path))
