"""Which stored settings a later command keeps, and which it may change."""

from collections.abc import Collection
from typing import Any

from justlearned.errors import JustLearnedError
from justlearned.nested import leaves
from justlearned.settings import Settings, layered

MODEL = ("bkt", "label", "features", "detector")
SHAPE_OF_STEPS = (
    "input.kc_model",
    "input.multi_kc",
    "input.keep",
    "input.conditions",
    "input.studies",
)
_ABOUT_THE_FILES = (
    "format",
    "encoding",
    "date_order",
    "decimal_comma",
    "time_unit",
    "repeats",
    "duplicates",
    "exports",
    "sheets",
    "shift_by_zone",
    "conditions",
    "studies",
)


def inherit(
    stored: Settings, given: Settings, fixed: Collection[str], remedy: str, new_source: bool = False
) -> Settings:
    """The given settings over the stored ones. Those under a `fixed` key cannot change."""
    forgotten: Any = {"spark": True, "input": set(_ABOUT_THE_FILES) if new_source else set()}
    settings = layered(stored.model_dump(mode="json", exclude=forgotten), given.chosen())
    changed = [
        key
        for key in changes(stored, settings)
        if any(f"{key}.".startswith(f"{each}.") for each in fixed)
    ]
    if changed:
        raise JustLearnedError(f"{', '.join(changed)} cannot change here. {remedy}")
    return settings


def changes(stored: Settings, settings: Settings) -> list[str]:
    before = dict(leaves(stored.model_dump(mode="json")))
    return [key for key, it in leaves(settings.model_dump(mode="json")) if it != before.get(key)]
