"""`inspect`: reads a sample of a log as a run would, and says what came of it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from justlearned.features.catalog import all_features, available_features
from justlearned.features.evidence import with_derived
from justlearned.logs import accounting
from justlearned.logs.actions import find_actions, find_steps
from justlearned.logs.choices.kc_models import kc_model_lines, sensible_models
from justlearned.logs.choices.layouts import recognise_all
from justlearned.logs.choices.sample import Sample
from justlearned.logs.columns import codes_of
from justlearned.logs.files.preview import preview
from justlearned.logs.files.sources import passed_over_note
from justlearned.logs.header import listed
from justlearned.logs.log import Log, open_log
from justlearned.logs.reader import Reader, Rows, fields_of
from justlearned.logs.where import extra_column_names, row_filter
from justlearned.settings import Settings
from justlearned.text import counted, printable

_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_GRAINS = {
    "step": "each row is a step",
    "view": "each row is an action; steps go by the problem view",
    "visit": "each row is an action; a return to a problem starts new steps",
    "attempt": "each row is an action; the first attempt starts a step",
}
_SHOWN = 15


def describe(logs: Sequence[str], settings: Settings) -> Iterator[str]:
    """Gives what it can, and then raises what a run of the sample would."""
    sources, heads = preview(logs, settings)
    samples, chosen = recognise_all(heads, settings.input), settings.input
    yield from _section("Sources", _first([sample.source.name for sample in samples]))
    yield from _section("KC models (sample)", kc_model_lines(samples, chosen))
    sensible, models = sensible_models(samples), samples[0].layout.kc_models
    if models and len(sensible) != 1 and not chosen.kc_model:
        chosen = chosen.pinning(kc_model=[*sensible, *models][0])
        yield "  A run stops until --kc-model NAME picks one, and `kc-models` ranks them."
        yield f"  Below, it is {chosen.kc_model}."
    log = open_log(heads, chosen)
    yield from passed_over_note([*sources, *log.passed_over])
    yield from _section("Columns", _columns(log.reader(log.samples[0])))
    is_whole = all(sample.head.is_whole for sample in log.samples)
    if log.has_open_dates and not is_whole:
        yield "A run stops unless later dates tell day from month, or input.date_order is set."
        log = log.pinning(date_order="month_first")
    parts = [_read(log, number, settings) for number in range(len(log.samples))]
    table = pa.concat_tables(parts, promote_options="default")
    yield from _section("Outcomes (sample)", _outcomes(table))
    yield from _section("Conditions (sample)", _conditions(table, log))
    log, found = _steps(log, table, is_whole)
    yield from _section("Format", _format(log))
    yield from _section("Steps (sample)", found)
    yield from _section("Features (sample)", _features(table, settings))
    extent = "the whole log" if is_whole else "from the start of the sources"
    yield f"The sample is {counted(len(table), 'row')}, {extent}."


def _read(log: Log, number: int, settings: Settings) -> pa.Table:
    sample = log.samples[number]
    rows, condition = Rows(log.reader(sample), sample.cells()), row_filter(sample, log.settings)
    arrays, n_rows = rows.arrays() | condition.arrays(rows.text), len(sample.head.sample)
    arrays["source"], arrays["position"] = pa.repeat(sample.source.name, n_rows), np.arange(n_rows)
    arrays["file_number"] = pa.repeat(number, n_rows)
    if condition.sql:  # it takes an engine to work SQL out
        from justlearned.engines.choice import EngineChoice
        from justlearned.logs.spark.batches import filtered

        inputs = pa.table(arrays).select(["status", "reason", "text", *condition.inputs])
        marked = EngineChoice(settings.spark).run(
            lambda spark: filtered(spark.createDataFrame(inputs), condition, sample).toArrow()
        )
        arrays["status"], arrays["reason"] = marked["status"], marked["reason"]
    return pa.table(arrays)


def _steps(log: Log, table: pa.Table, is_whole: bool) -> tuple[Log, list[str]]:
    fields = fields_of(table)
    used = fields["status"].equals("used")
    is_copy = np.isin(np.arange(len(table)), find_actions(fields, used).duplicates)
    status = pc.if_else(is_copy, "duplicate", table["status"])
    counts = accounting.count_rows(table.drop_columns("status").append_column("status", status))
    accounting.check_rows(counts, log.settings)
    log.check_kcs(counts.kcs)
    if is_whole:
        accounting.require_steps(counts, log.settings)
    log, actions = log.in_memory(fields, used)
    steps = find_steps(fields, actions, log.grain, log.settings.multi_kc)
    n_students = len(set(codes_of(fields, steps.rows, "student_id")))
    commonest = [steps.kcs[kc] for kc, _ in Counter(steps.kc).most_common()]
    sizes = map(counted, (len(steps.rows), n_students, len(commonest)), ("step", "student", "KC"))
    correct = fields["outcome"].equals("correct")[steps.rows].sum()
    return log, [
        *counts.lines(),
        f"{', '.join(sizes)}; {correct:,} correct. A step counts once for each of its KCs.",
        f"KCs: {listed((repr(printable(kc, 40)) for kc in commonest), limit=6) or 'none so far'}",
    ]


def _section(title: str, lines: list[str]) -> list[str]:
    return [title, *(f"  {line}" for line in lines)] if lines else []


def _first(lines: list[str]) -> list[str]:
    return lines[:_SHOWN] + [f"and {len(lines) - _SHOWN:,} more"] * (len(lines) > _SHOWN)


def _format(log: Log) -> list[str]:
    def form(sample: Sample) -> str:
        head = sample.head
        text = f"{head.saved_as} text, with {_SEPARATORS.get(head.separator)} between cells"
        return f"{sample.layout.format.title}, as {head.saved_as if ' ' in head.saved_as else text}"

    order = [*filter(log.layout.has, ("time", "order")), "place in the file"]
    lines = [*dict.fromkeys(map(form, log.samples)), _GRAINS[log.grain]]
    lines.append(f"rows are ordered by {', then '.join(order)}")
    if log.settings.date_order:
        lines.append(f"dates are {log.settings.date_order}")
    return lines + log.notes()


def _columns(reader: Reader) -> list[str]:
    layout, read = reader.layout, reader.positions
    lines = [f"{name:<18}{listed(map(layout.name_at, at))}" for name, at in layout.columns.items()]
    unread = [name for name, at in layout.unused.items() if at not in read]
    return lines + [f"{'(not read)':<18}{listed(unread)}"] * any(unread)


def _outcomes(table: pa.Table) -> list[str]:
    counts = Counter(
        (
            (row["outcome_text"] or "(empty)")[:40],
            row["outcome"] or ("a study trial" if row["is_study"] else "not graded"),
        )
        for row in table.select(["status", "outcome_text", "outcome", "is_study"]).to_pylist()
        if row["status"] == "used"
    )
    return _first([f"{text:<18}{n:>6,}  {meant}" for (text, meant), n in counts.most_common()])


def _conditions(table: pa.Table, log: Log) -> list[str]:
    """Each factor by its column in `steps`, and its levels."""
    levels, extra = defaultdict(set), extra_column_names(log.settings)
    used = table.filter(pc.equal(table["status"], "used"))
    for cells in used["kept"].drop_null().to_pylist() if "kept" in used.column_names else ():
        for factor, level in cells:
            levels[factor].add(level)
    return [
        f"{factor}: {counted(len(found), 'level')}: {listed(sorted(found), limit=20)}"
        for factor, found in sorted(levels.items())
        if factor not in extra
    ]


def _features(table: pa.Table, settings: Settings) -> list[str]:
    def names(fields: frozenset[str]) -> list[str]:
        return [it.name for it in available_features(settings.features, fields) if it.stored]

    shown = names(with_derived(accounting.count_rows(table).recorded))
    allowed = names(with_derived(table.column_names))
    every = [feature.name for feature in all_features(settings.features) if feature.stored]
    groups = {
        "supported": shown,
        "no sign in the sample": [name for name in allowed if name not in shown],
        "no column for": [name for name in every if name not in allowed],
    }
    return [f"{title}: {', '.join(group)}" for title, group in groups.items() if group]
