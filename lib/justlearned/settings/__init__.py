"""Settings: the defaults, then a preset, the user's file and `--set`."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from functools import reduce
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from justlearned.errors import JustLearnedError
from justlearned.settings.curves import CurveSettings
from justlearned.settings.detector import DetectorSettings, FeatureSettings
from justlearned.settings.input import InputSettings
from justlearned.settings.knowledge import BktSettings, LabelSettings
from justlearned.settings.section import Section
from justlearned.settings.spark import SparkSettings

PRESETS = ("paper",)


class Settings(Section):
    input: InputSettings = InputSettings()
    bkt: BktSettings = BktSettings()
    label: LabelSettings = LabelSettings()
    features: FeatureSettings = FeatureSettings()
    detector: DetectorSettings = DetectorSettings()
    curves: CurveSettings = CurveSettings()
    spark: SparkSettings = SparkSettings()

    def chosen(self) -> dict[str, Any]:
        """The values that someone set, without the defaults."""
        return self.model_dump(mode="json", exclude_unset=True)


def load_settings(
    preset: str | None = None, config: str | Path | None = None, assignments: Iterable[str] = ()
) -> Settings:
    """Layer a preset, a TOML file and `KEY=VALUE` assignments over the defaults."""
    layers = [_preset(preset)] if preset else []
    layers += [_config_file(Path(config))] if config else []
    return layered(*layers, *map(_assignment, assignments))


def layered(*layers: Mapping[str, Any]) -> Settings:
    """Settings from nested mappings, later ones winning. Reports every bad value at once."""
    try:
        return Settings.model_validate(reduce(_merge, layers, dict[str, Any]()))
    except ValidationError as error:
        problems = "".join(f"\n  {_describe(problem)}" for problem in error.errors())
        raise JustLearnedError(f"Fix these settings (see docs/settings.md):{problems}") from None


def stored_settings(saved: str) -> Settings:
    """From a row of `runs`. Later logs must be read as format 1 read those that it stored."""
    format_1 = {"exact_spaces": True, "shift_by_zone": False, "conditions": False, "studies": False}
    return layered({"input": format_1}, json.loads(saved))


def _preset(name: str) -> dict[str, Any]:
    if name not in PRESETS:
        raise JustLearnedError(f"There is no preset {name!r}. Choose from: {', '.join(PRESETS)}.")
    return tomllib.loads((files(__name__) / f"{name}.toml").read_text(encoding="utf-8"))


def _config_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise JustLearnedError(f"Cannot read {path} as UTF-8 TOML settings: {error}.") from None


def _assignment(text: str) -> dict[str, Any]:
    key, equals, written = text.partition("=")
    if not equals:
        raise JustLearnedError(f"--set takes KEY=VALUE, as in bkt.max_slip=0.1, not {text!r}.")
    nested: Any = _value(written.strip())
    for part in reversed(key.strip().split(".")):
        nested = {part: nested}
    return dict(nested)


def _value(written: str) -> Any:
    """Lists, tables and quoted text are TOML. The rest stays text, so `1.10` names a column."""
    if written.startswith(("[", "{", '"', "'")):
        try:
            return tomllib.loads(f"value = {written}")["value"]
        except tomllib.TOMLDecodeError:
            pass
    return written


def _merge(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(below)
    for key, value in above.items():
        both_tables = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = _merge(merged[key], value) if both_tables else value
    return merged


def _describe(problem: ErrorDetails) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"{key}: there is no such setting"
    message = problem["msg"].removeprefix("Value error, ")
    given = "" if isinstance(problem["input"], Mapping) else f" (got {problem['input']!r})"
    return f"{key}: {message}{given}"
