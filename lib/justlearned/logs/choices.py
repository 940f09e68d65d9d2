"""Makes, from the head of each source, the choices that the settings leave open."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from justlearned.errors import JustLearnedError
from justlearned.logs import numbers, times
from justlearned.logs.head import Head
from justlearned.logs.header import key, listed
from justlearned.logs.layout import Layout, recognise
from justlearned.settings.input import InputSettings

GENERATED_MODELS = ("singlekc", "uniquestep")


class Sampled(NamedTuple):
    """A source's head, and what its columns are."""

    head: Head
    layout: Layout

    def values(self, column: str) -> Iterator[str]:
        for position in self.layout.columns.get(column, ()):
            yield from self.at(position)

    def at(self, position: int) -> Iterator[str]:
        return (row[position] for row in self.head.sample if position < len(row))


def pinned(settings: InputSettings, **choices: object) -> InputSettings:
    made = {name: value for name, value in choices.items() if value is not None}
    return settings.model_copy(update=made)


def recognise_all(
    heads: Sequence[tuple[str, Head]], settings: InputSettings
) -> tuple[list[Sampled], InputSettings]:
    """Each head's layout, and the settings with what the samples show pinned, bar the KC model."""
    first_named = {head.names: name for name, head in reversed(heads)}
    layout_of = cache(lambda names: recognise(first_named[names], names, settings))
    samples = [Sampled(head, layout_of(head.names)) for _, head in heads]
    if clock := _unmapped_clock(samples, settings):
        return recognise_all(heads, pinned(settings, columns=settings.columns | {"time": clock}))
    _refuse_mixture(samples)
    orders = date_orders(samples)
    del orders["either"]
    return samples, pinned(
        settings,
        date_order=settings.date_order or max(orders, key=orders.__getitem__, default=None),
        decimal_comma=_decimal_comma(samples) if settings.decimal_comma is None else None,
    )


def _unmapped_clock(samples: Sequence[Sampled], settings: InputSettings) -> str | None:
    """A column of real times by another usual name must not lose to file order."""
    if "time" in settings.columns or any(sample.layout.is_ordered for sample in samples):
        return None
    for name in ("timestamp", "datetime", "start_time", "date"):
        for sample in samples:
            for position in sample.layout.header.find(name):
                for text in sample.at(position):
                    if times.date_order(text) or times.clock_and_offset(text, settings):
                        return name
    return None


def _refuse_mixture(samples: Sequence[Sampled]) -> None:
    def kind(layout: Layout) -> str:
        rows = "steps" if layout.grain == "step" else f"actions grouped by {layout.grain}"
        order = next((name for name in ("time", "order") if name in layout.columns), "file order")
        return f"{rows}, ordered by {order}"

    first = samples[0].layout
    for _, other in samples:
        if other is not first and kind(other) != kind(first):
            raise JustLearnedError(
                f"These logs cannot be read as one: the rows of {first.source} are {kind(first)}, "
                f"and those of {other.source} are {kind(other)}. Run them separately, or give "
                "them the same columns."
            )


def date_orders(samples: Sequence[Sampled]) -> Counter[str]:
    shown = (times.date_order(text) for sample in samples for text in sample.values("time"))
    return Counter(filter(None, shown))


def _decimal_comma(samples: Sequence[Sampled]) -> bool | None:
    """Only commas settle it. A log of 1.5 and 2.25 says nothing of a later log's 1,234."""
    texts = {
        text
        for sample in samples
        for column in sample.layout.decimal_columns
        for text in sample.values(column)
    }
    points = [text for text in texts if re.match(numbers.DECIMAL_POINT, text)]
    if any(re.match(numbers.DECIMAL_COMMA, text) for text in texts):
        return None if points else True
    return False if any("," in text for text in points) else None


def with_kc_model(
    samples: Sequence[Sampled], settings: InputSettings
) -> tuple[list[Sampled], InputSettings]:
    """The samples with their KC columns settled, and the settings with the model pinned."""
    has_models = any(layout.kc_models for _, layout in samples)
    if not has_models and settings.kc_model is None:
        return list(samples), settings
    if not has_models:
        raise JustLearnedError(
            f"{samples[0].layout.source} has no KC model {settings.kc_model!r}: it has one KC "
            "column. Leave out --kc-model, or name another column in input.columns.kc."
        )
    model = settings.kc_model or _only_sensible(samples, settings)
    chosen = []
    for head, layout in samples:
        if not (with_model := layout.with_kc_model(model) if layout.kc_models else layout):
            raise JustLearnedError(
                f"{layout.source} has no KC model {model!r}. "
                + _offer([Sampled(head, layout)], settings)
            )
        chosen.append(Sampled(head, with_model))
    return chosen, pinned(settings, kc_model=model)


def sensible_models(samples: Sequence[Sampled]) -> list[str]:
    """The KC models that DataShop did not generate."""
    by_key = {key(name): name for _, layout in reversed(samples) for name in layout.kc_models}
    return [name for plain, name in by_key.items() if plain not in GENERATED_MODELS]


def _only_sensible(samples: Sequence[Sampled], settings: InputSettings) -> str:
    sensible = sensible_models(samples)
    if len(sensible) == 1:
        return sensible[0]
    problem = "several KC models" if sensible else "only generated KC models"
    raise JustLearnedError(f"{samples[0].layout.source} has {problem}. {_offer(samples, settings)}")


def _offer(samples: Sequence[Sampled], settings: InputSettings) -> str:
    rows = sum(len(sample.head.sample) for sample in samples)
    lines = "".join(f"\n  {line}" for line in kc_model_lines(samples, settings))
    return f"Choose one with --kc-model NAME (figures from a sample of {rows:,} rows):{lines}"


def kc_model_lines(samples: Sequence[Sampled], settings: InputSettings) -> list[str]:
    """Each KC model, with its KCs and its coverage in the samples."""
    kcs: dict[str, set[str]] = {}
    tagged: Counter[str] = Counter()
    none = {"", *settings.missing}
    for head, layout in samples:
        for model, positions in layout.kc_models.items():
            seen = kcs.setdefault(model, set())
            for row in head.sample:
                cells = {row[at] for at in positions if at < len(row)} - none
                tagged[model] += bool(cells)
                seen.update(
                    kc for cell in cells for kc in cell.split(settings.kc_separator or "\0")
                )
    rows = max(1, sum(len(sample.head.sample) for sample in samples))
    return [
        f"{model}: {len(seen):,} KC{'s' * (len(seen) != 1)}, on {tagged[model] / rows:.0%} of rows"
        + " (generated)" * (key(model) in GENERATED_MODELS)
        for model, seen in kcs.items()
    ]


def order_note(layout: Layout) -> list[str]:
    if layout.is_ordered:
        return []
    unused = f" Columns not read: {listed(layout.unused)}." if any(layout.unused) else ""
    return [f"The log has no time or order column, so rows are taken in file order.{unused}"]
