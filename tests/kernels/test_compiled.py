import os
import subprocess
import sys
import zipfile

import pytest

MODULE = """
from justlearned.kernels.compiled import compiled

@compiled
def double(x):
    return 2 * x
"""
CALL = "assert twice.double(21) == 42; print(sum(twice.double.stats.cache_hits.values()))"


def cache_hits(path, cache, between="pass"):
    places = {"PYTHONPATH": str(path), "NUMBA_CACHE_DIR": str(cache), "XDG_CACHE_HOME": str(cache)}
    program = [sys.executable, "-c", f"import twice; {between}; {CALL}"]
    return int(subprocess.check_output(program, env=os.environ | places))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "twice.py").write_text(MODULE)
    return tmp_path


def test_a_second_process_does_not_compile_unless_a_kernel_changed(folder):
    assert [cache_hits(folder, folder / "cache") for _ in range(2)] == [0, 1]
    change = "import justlearned.kernels.compiled as module; module._KERNELS = 'edited'"
    assert cache_hits(folder, folder / "cache", change) == 0


def test_no_usable_cache_folder_is_no_error(folder):
    (folder / "__pycache__").write_text("a file, so no folder can be made here")
    assert cache_hits(folder, folder / "__pycache__" / "cache") == 0


def test_a_cache_folder_that_goes_bad_is_no_error(folder):
    cache = str(folder / "cache")
    spoil = f"import shutil; shutil.rmtree({cache!r}); open({cache!r}, 'w').close()"
    assert cache_hits(folder, cache, spoil) == 0


def test_a_module_in_a_zip_compiles(tmp_path):
    with zipfile.ZipFile(tmp_path / "code.zip", "w") as archive:
        archive.writestr("twice.py", MODULE)
    assert cache_hits(tmp_path / "code.zip", tmp_path / "code.zip" / "cache") == 0
