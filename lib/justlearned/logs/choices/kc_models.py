"""Picks one of a DataShop export's KC models."""

from collections.abc import Sequence
from functools import cache

from justlearned.errors import JustLearnedError
from justlearned.logs.choices.sample import Sample
from justlearned.logs.header import key
from justlearned.logs.values.names import kcs_in
from justlearned.settings.input import InputSettings
from justlearned.text import counted

_GENERATED = ("singlekc", "uniquestep")


def choose_kc_model(samples: Sequence[Sample], settings: InputSettings) -> str | None:
    source = samples[0].layout.source
    if not any(sample.layout.kc_models for sample in samples):
        if settings.kc_model and not settings.kc_map:
            raise JustLearnedError(
                f"{source} has no KC model {settings.kc_model!r}: it has one KC column. "
                "Leave out --kc-model, or name another column in input.columns.kc."
            )
        return None
    sensible = sensible_models(samples)
    if not settings.kc_model and len(sensible) != 1:
        problem = "several KC models" if sensible else "only generated KC models"
        raise JustLearnedError(f"{source} has {problem}. {_offer(samples, settings)}")
    return settings.kc_model or sensible[0]


def with_kc_model(sample: Sample, settings: InputSettings) -> Sample:
    if not sample.layout.kc_models:
        return sample
    if layout := sample.layout.with_kc_model(settings.kc_model or ""):
        return sample._replace(layout=layout)
    offer = _offer([sample], settings)
    raise JustLearnedError(f"{sample.layout.source} has no KC model {settings.kc_model!r}. {offer}")


def sensible_models(samples: Sequence[Sample]) -> list[str]:
    """The KC models that DataShop did not generate."""
    by_key = {key(name): name for sample in reversed(samples) for name in sample.layout.kc_models}
    return [name for plain, name in by_key.items() if plain not in _GENERATED]


def _offer(samples: Sequence[Sample], settings: InputSettings) -> str:
    rows = sum(len(sample.head.sample) for sample in samples)
    lines = "".join(f"\n  {line}" for line in kc_model_lines(samples, settings))
    return (
        f"Choose one with --kc-model NAME (figures from a sample of {rows:,} rows):{lines}\n"
        "`justlearned kc-models LOG` ranks them by how well they predict."
    )


def kc_model_lines(samples: Sequence[Sample], settings: InputSettings) -> list[str]:
    """Each KC model, with its KCs and its coverage in the samples."""
    kcs_of = cache(lambda cell: kcs_in(cell, settings, settings.between_kcs))
    tags: dict[str, list[set[str]]] = {}
    for sample in samples:
        for model, positions in sample.layout.kc_models.items():
            rows = zip(*map(sample.at, positions), strict=True)
            tags.setdefault(model, []).extend(set().union(*map(kcs_of, row)) for row in rows)
    n_rows = max(1, sum(len(sample.head.sample) for sample in samples))
    return [
        f"{model}: {counted(len(set().union(*rows)), 'KC')}, "
        f"on {sum(map(bool, rows)) / n_rows:.0%} of rows"
        + " (generated)"
        * (key(model) in _GENERATED)
        for model, rows in tags.items()
    ]
