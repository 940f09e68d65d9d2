import pytest


def slow(*cases):
    """Cases of a test that only `make test-all` runs."""
    return [pytest.param(case, marks=pytest.mark.slow) for case in cases]
