"""Find the moments at which students learn."""

from importlib import import_module
from typing import Any

# Loaded on first use: `fit_bkt` and `LiveDetector` work without pyspark, and `inspect` starts fast.
_HOMES = {
    "JustLearnedError": "errors",
    "LiveDetector": "live.detector",
    "Schema": "tables.destination",
    "compare": "api",
    "contrast": "api",
    "erase": "api",
    "export": "api",
    "fit_bkt": "bkt",
    "kc_models": "api",
    "load_settings": "settings",
    "open_results": "api",
    "predict_bkt": "bkt",
    "run": "api",
    "simulate": "simulation",
    "update": "api",
    "validate": "api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
