"""Says how a log would be read, from its header and a sample of its rows."""

from collections import Counter
from collections.abc import Mapping, Sequence

from justlearned.features.catalog import all_features, available_features
from justlearned.logs import choices, numbers, times
from justlearned.logs.choices import Sampled
from justlearned.logs.formats.format import CHOSEN, FILLED, READING
from justlearned.logs.head import Head
from justlearned.logs.header import listed
from justlearned.logs.layout import Layout
from justlearned.logs.outcomes import meaning
from justlearned.logs.source import Source
from justlearned.logs.where import kept_positions, row_condition
from justlearned.settings import Settings
from justlearned.settings.input import InputSettings

_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_GRAINS = {
    "step": "each row is a step",
    "view": "each row is an action; steps go by the problem view",
    "visit": "each row is an action; a return to a problem starts new steps",
    "attempt": "each row is an action; attempt 1 starts a step",
}
_SHOWN = 15


def describe(heads: Mapping[Source, Head], settings: Settings) -> list[str]:
    named = [(source.name, head) for source, head in heads.items()]
    samples, chosen = choices.recognise_all(named, settings.input)
    if chosen.kc_model or len(choices.sensible_models(samples)) == 1:
        samples, chosen = choices.with_kc_model(samples, chosen)
    for _, layout in samples:  # a run would refuse a name that is not there
        kept_positions(layout, chosen)
        row_condition(layout, chosen)
    rows = sum(len(sample.head.sample) for sample in samples)
    sections = {
        "Sources": _first([source.name for source in heads]),
        "Format": _format(samples, chosen),
        "Columns": _columns(samples[0].layout),
        "KC models (sample)": _models(samples, chosen),
        "Outcomes (sample)": _outcomes(samples, chosen),
        "Features (sample)": _features(samples, settings.model_copy(update={"input": chosen})),
    }
    lines = []
    for title, section in sections.items():
        lines += [title, *(f"  {line}" for line in section)] if section else []
    return [*lines, f"The sample is {rows:,} rows, from the start of the sources, unfiltered."]


def _first(lines: list[str]) -> list[str]:
    return lines[:_SHOWN] + [f"and {len(lines) - _SHOWN:,} more"] * (len(lines) > _SHOWN)


def _format(samples: Sequence[Sampled], settings: InputSettings) -> list[str]:
    def form(head: Head, layout: Layout) -> str:
        text = f"{head.encoding} text, with {_SEPARATORS.get(head.separator)} between cells"
        return f"{layout.format.title}, as {text if head.separator else 'a table'}"

    layout = samples[0].layout
    lines = [*dict.fromkeys(form(*sample) for sample in samples), _GRAINS[layout.grain]]
    order = [name for name in ("time", "order") if name in layout.columns]
    lines.append(f"rows are ordered by {', then '.join([*order, 'place in the file'])}")
    if choices.date_orders(samples):
        lines.append(f"dates are {settings.date_order or 'ambiguous so far: see input.date_order'}")
    unread = [
        text
        for text in _filled(samples, "time", settings)
        if not times.date_order(text) and not times.clock_and_offset(text, settings)
    ]
    if unread:
        lines.append(f"{len(unread):,} times in the sample cannot be read, such as {unread[0]!r}")
    return lines


def _columns(layout: Layout) -> list[str]:
    lines = [
        f"{column:<18}{listed(layout.header.names[at] for at in positions)}"
        for column, positions in layout.columns.items()
    ]
    models = {layout.header.names[at] for model in layout.kc_models.values() for at in model}
    unused = [name for name in layout.unused if name and name not in models]
    return lines + [f"{'(not read)':<18}{listed(unused)}"] * bool(unused)


def _models(samples: Sequence[Sampled], settings: InputSettings) -> list[str]:
    lines = choices.kc_model_lines(samples, settings)
    verdict = f"Using {settings.kc_model}." if settings.kc_model else "Choose with --kc-model NAME."
    return [*lines, verdict] if lines else []


def _outcomes(samples: Sequence[Sampled], settings: InputSettings) -> list[str]:
    said = {"ignore": "not graded", None: "rejected: see input.outcomes"}
    counts: Counter[tuple[str, str | None]] = Counter()
    for sample in samples:
        for text, count in Counter(sample.values("correct")).items():
            is_empty = not text or text in settings.missing
            meant = "ignore" if is_empty else meaning(text, settings, sample.layout.format.datashop)
            counts[text[:40] or "(empty)", meant] += count
    return _first(
        [
            f"{text:<18}{count:>6,}  {said.get(meant, meant)}"
            for (text, meant), count in counts.most_common()
        ]
    )


def _features(samples: Sequence[Sampled], settings: Settings) -> list[str]:
    def names(fields: set[str]) -> list[str]:
        derived = {"time": "epoch", "seconds": "seconds_z"}
        supplied = fields | {new for old, new in derived.items() if old in fields}
        return [it.name for it in available_features(settings.features, supplied) if it.stored]

    possible = {name for sample in samples for name in sample.layout.fields}
    possible |= {"time", "school_clock"} if "time" in samples[0].layout.columns else set()
    shown = names({name for name in possible if _is_shown(name, samples, settings.input)})
    allowed = names(possible)
    every = [feature.name for feature in all_features(settings.features) if feature.stored]
    groups = {
        "supported": shown,
        "no sign in the sample": [name for name in allowed if name not in shown],
        "no column for": [name for name in every if name not in allowed],
    }
    return [f"{title}: {', '.join(group)}" for title, group in groups.items() if group]


def _is_shown(field: str, samples: Sequence[Sampled], settings: InputSettings) -> bool:
    """Whether the sample holds values from which this field of `transactions` would be filled."""

    def filled(column: str) -> list[str]:
        return _filled(samples, column, settings)

    def is_set(column: str) -> bool:
        return any(map(numbers.flag, filled(column)))

    if field == "school_clock":
        read = [times.clock_and_offset(text, settings) for text in filled("time")]
        in_utc = any(zone.upper() in times.UTC_NAMES for zone in filled("time_zone")) or any(
            r and r[1] == 0 for r in read
        )
        return bool(settings.school_time_zone) or not in_utc
    if field == "is_help":
        datashop = samples[0].layout.format.datashop
        hinted = any(meaning(text, settings, datashop) == "hint" for text in filled("correct"))
        return hinted or is_set("help") or is_set("first_action")
    if field == "is_choice":
        return any(
            part in kind.lower() for kind in filled("answer_type") for part in CHOSEN + FILLED
        )
    if field == "is_scaffold":
        return is_set("scaffold") or not all(map(numbers.flag, filled("original")))
    read_from = READING.findall(" ".join(s.layout.fields.get(field, "") for s in samples[:1]))
    is_measure = field.endswith(("seconds", "bottom_out", "hints"))
    return all(
        is_set(column) if is_measure and kind != "time" else filled(column)
        for kind, column in read_from
    )


def _filled(samples: Sequence[Sampled], column: str, settings: InputSettings) -> list[str]:
    texts = dict.fromkeys(text for sample in samples for text in sample.values(column))
    return [text for text in texts if text and text not in settings.missing]
