"""KCs from a second file, which gives those of each problem or problem step."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from justlearned.errors import JustLearnedError
from justlearned.logs.files.head import whole_file
from justlearned.logs.formats import FORMATS, split
from justlearned.logs.header import Header, key
from justlearned.logs.layout import Layout
from justlearned.logs.rules import Rule
from justlearned.logs.values.names import BETWEEN_KCS, kcs_in, list_separator, tidy
from justlearned.logs.values.numbers import bare_id, flag, number
from justlearned.settings.input import InputSettings


class KcMap(NamedTuple):
    by: tuple[str, ...]
    """`problem`, and perhaps `step`."""
    kcs: dict[tuple[str, ...], str]

    def rule(self, layout: Layout) -> Rule:
        if lacking := [name for name in self.by if not layout.has(name)]:
            raise JustLearnedError(
                f"input.kc_map goes by {lacking[0]}, and {layout.source} has none. Name its column "
                f"in input.columns.{lacking[0]}, or take the map's out."
            )
        return lambda problem, step=None: self.kcs.get(_key([problem, step][: len(self.by)]), "")


def load_kc_map(settings: InputSettings) -> KcMap | None:
    if not settings.kc_map:
        return None
    head = whole_file(settings.kc_map, settings)
    header, rows = Header(head.names), [row + [""] * len(head.names) for row in head.sample]
    keys = {name: at for name in ("problem", "step") for at in _find(header, name, settings)[:1]}
    others = [at for at in range(len(head.names)) if at not in keys.values()]
    marks = {row[at] for row in rows for at in others} - {"", *settings.missing}
    named = _find(header, "kc", settings)
    if not named and all(flag(it) is not None and (number(it) or 0) <= 1 for it in marks):
        tags = [[head.names[at] for at in others if flag(row[at])] for row in rows]  # a Q-matrix
    else:
        named = named or _model(header, settings)
        tags = [[row[at] for at in named] for row in rows]
    if "problem" not in keys or not any(tags):
        lacking = header.lacks("kc" if "problem" in keys else "problem")
        raise JustLearnedError(
            f"Check input.kc_map: {settings.kc_map} {lacking} Say what to use in input.columns."
        )
    separator = _separator({cell for cells in tags for cell in cells}, settings)
    kcs: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for row, cells in zip(rows, tags, strict=True):
        names = (kcs_in(cell, settings, separator) for cell in cells)
        kcs[_key(row[at] for at in keys.values())].update(*names)
    return KcMap(tuple(keys), {it: BETWEEN_KCS.join(sorted(names)) for it, names in kcs.items()})


def models_in_map(settings: InputSettings) -> list[str | None]:
    """The names in its `KC (model)` columns, unless it has one plain column of KCs."""
    header = Header(whole_file(settings.kc_map or "", settings).names)
    return [] if _find(header, "kc", settings) else list(header.kc_models())


def _find(header: Header, column: str, settings: InputSettings) -> tuple[int, ...]:
    """By the name that the settings give it, or else by any format's."""
    usual = (name for format in FORMATS for name in split(format.columns.get(column, "")))
    return next(filter(None, map(header.find, [settings.columns.get(column, ""), *usual])), ())


def _model(header: Header, settings: InputSettings) -> tuple[int, ...]:
    models = header.kc_models()
    chosen = [at for name, at in models.items() if key(name) == key(settings.kc_model or name)]
    if models and len(chosen) != 1:
        raise JustLearnedError(
            f"Choose a KC model of {settings.kc_map} with --kc-model: {', '.join(models)}."
        )
    return chosen[0] if chosen else ()


def _separator(cells: set[str], settings: InputSettings) -> str | None:
    names = {kc for cell in cells for kc in kcs_in(cell, settings, None)}
    sign = list_separator(names) if settings.kc_separator is None else None
    if sign and not sign.is_sure:
        raise sign.refusal()
    return sign.separator if sign else settings.kc_separator


def _key(names: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(bare_id(tidy(name or "")) for name in names)
