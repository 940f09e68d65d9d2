import os
from concurrent.futures import ProcessPoolExecutor
from itertools import batched

import pytest

from landing_folder import Tutor, play
from stored import traces


@pytest.mark.slow
@pytest.mark.parametrize(
    ("key", "n_nights"), [("clock", 365), ("id", 60), ("order", 60), ("none", 60)]
)
def test_the_store_is_the_latest_truth(tmp_path, key, n_nights):
    tutor = Tutor(key, int(os.environ.get("SEED", n_nights)))
    # A new process each month, since Sail keeps some memory from every command.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as processes:
        for nights in batched(range(1, n_nights), 30):
            tutor = processes.submit(play, tutor, tmp_path, nights).result()
    assert tutor.erased
    assert not any(traces(tmp_path / "out", student) for student in tutor.erased)
