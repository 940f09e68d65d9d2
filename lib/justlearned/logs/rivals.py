"""Opens a log with all its KC models, and any others given, so that one reading gives them all."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from justlearned.errors import JustLearnedError
from justlearned.logs.choices.layouts import recognise_all
from justlearned.logs.files.head import Head
from justlearned.logs.files.sources import Source
from justlearned.logs.kc_map import load_kc_map, models_in_map
from justlearned.logs.log import Log, Rival, open_log
from justlearned.settings.input import InputSettings


def open_with_rivals(
    heads: Mapping[Source, Head],
    settings: InputSettings,
    maps: Collection[str] = (),
    columns: Collection[str] = (),
) -> Log:
    """`maps` are further files like `input.kc_map`, and `columns` further columns of KCs."""
    settings = settings.model_copy(update={"keep": (), "conditions": False, "kc_model": None})
    mapped = [it for path in [settings.kc_map, *maps] if path for it in _mapped(path, settings)]
    try:
        log = _with_own_kcs(heads, settings.model_copy(update={"kc_map": None}))
    except JustLearnedError:
        if not mapped:
            raise
        log, own = open_log(heads, mapped[0][1]), []
    else:
        layout = log.layout
        own = [Rival(name, kc_model=name) for name in layout.kc_models]
        own = own or [Rival(layout.name_at(layout.columns["kc"][0]))]
    rivals = [*own, *(Rival(name, column=name) for name in columns)]
    rivals += [Rival(name, kc_map=load_kc_map(chosen)) for name, chosen in mapped]
    return replace(log, rivals=tuple(rivals))


def _with_own_kcs(heads: Mapping[Source, Head], settings: InputSettings) -> Log:
    """The log's checks go by one model, which is the one that tags most of the sample."""
    sample = recognise_all(heads, settings)[0]
    tagged = {
        name: sum(map(bool, sample.at(at[0]))) for name, at in sample.layout.kc_models.items()
    }
    fullest = max(tagged, key=tagged.__getitem__, default=None)
    return open_log(heads, settings.pinning(kc_model=fullest))


def _mapped(path: str, settings: InputSettings) -> Iterator[tuple[str, InputSettings]]:
    """Each model of a map: its name, and the settings that read it."""
    chosen = settings.model_copy(update={"kc_map": str(Path(path).expanduser().resolve())})
    for model in models_in_map(chosen) or [None]:
        name = f"{Path(path).name}: {model}" if model else Path(path).name
        yield name, chosen.pinning(kc_model=model)
