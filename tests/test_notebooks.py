from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import justlearned

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


@each_notebook
def test_every_cell_runs_on_the_shared_results(path, demo_run, tmp_path, monkeypatch):
    """To save three pipelines, `run` gives the shared results. The slow test runs them too."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(justlearned, "run", lambda *_, **__: demo_run)
    notebook, names = nbformat.read(path, as_version=4), {}
    nbformat.validate(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            assert not cell.outputs
            exec(cell.source, names)


@pytest.mark.slow
@each_notebook
def test_in_jupyter(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
    for cell in notebook.cells:
        if cell.source.splitlines()[-1].startswith("charts."):
            assert "image/png" in cell.outputs[-1].data
