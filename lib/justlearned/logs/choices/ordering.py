"""Makes sure that file order is not used where some column is a clock or a counter."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise

from justlearned.errors import JustLearnedError
from justlearned.logs.choices.sample import Sample, shared_student, texts, unread_texts
from justlearned.logs.formats import NAMES_A_PROBLEM
from justlearned.logs.header import key
from justlearned.logs.reasons import Reason
from justlearned.logs.values.numbers import number
from justlearned.logs.values.times import read_time
from justlearned.settings.input import InputSettings
from justlearned.text import set_option

# These are tried against a name's `key`.
_USUAL_CLOCKS = ("timestamp", "datetime", "starttime", "date")
_may_name_a_clock = re.compile(
    "time|stamp|date|clock|epoch|when|ed(at|on)?$|en(at|on)$|^(ts|t|start|end)$"
).search
_names_a_duration = re.compile(
    "taken|spent|elapsed|duration|response|reaction|total|interval"
).search
_names_another_date = re.compile(
    "due|dead|birth|born|enrol|assign|publish|expir|question|item"
).search
_names_a_calendar = re.compile("stamp|clock|^(date|day|week|(start|end)time)$").search
_names_a_counter = re.compile(
    "order|seq|index|idx|trial|position|counter|opportunit|^row|^unnamed|^$"
).search

Values = Sequence[float | None]
Groups = Sequence[Hashable]


def order_columns(
    samples: Sequence[Sample], settings: InputSettings, may_adopt: bool = True
) -> dict[str, str]:
    """What to add to `input.columns`. Without `may_adopt`, a clock can only contradict the file."""
    layout, students = samples[0].layout, texts(samples, "student_id")
    if layout.has("order"):
        order = layout.name_at(layout.columns["order"][0])
        is_clock = not layout.has("time") and _times("", texts(samples, "order"), settings)
        return {"time": order, "order": ""} if is_clock else {}
    if layout.has("time"):
        if layout.format.name == "plain":
            ties = list(zip(students, texts(samples, "time"), strict=False))
            _refuse_counters(samples, settings, ties)
        return {}
    clocks = {} if "time" in settings.columns else _clocks(samples, settings)
    named = {name: times for name, times in clocks.items() if _may_name_a_clock(key(name))}
    if named and may_adopt:
        name = _best_clock(named, students, layout.source)
        _refuse_counters(samples, settings, list(zip(students, named[name], strict=True)))
        return {"time": name}
    for name, times in clocks.items():
        if _falls(times, students):
            raise _out_of_order(layout.source, name, "time")
    _refuse_counters(samples, settings, students)
    _refuse_doubtful_sources(samples, settings)
    return {}


def _clocks(samples: Sequence[Sample], settings: InputSettings) -> dict[str, Values]:
    """The unread columns that could say when each answer was given."""
    students, clocks = texts(samples, "student_id"), {}
    for name in samples[0].layout.unused:
        times = _times(key(name), unread_texts(samples, name), settings)
        stands_still = {len(set(run)) for run in _runs(times, students)} == {1}
        is_sparse = list(times).count(None) > 0.1 * len(times)
        is_other = stands_still or is_sparse or _names_another_date(key(name))
        if times and (key(name) in _USUAL_CLOCKS or not is_other):
            clocks[name] = times
    return clocks


def _times(name: str, cells: Sequence[str], settings: InputSettings) -> Values:
    """The column's times, if it mostly holds times. A doubtful one counts, as None.

    Under an unusual name, 45000 may be a duration, 3.1.10 a version, and 1700000000 an id.
    """
    distinct = set(cells) - {"", *settings.missing}
    first = next((cell for cell in cells if cell in distinct), "")
    if (value := number(first)) is not None:
        is_plausible = bool(_may_name_a_clock(name)) and value >= 1e8
    else:
        is_plausible = bool(re.search(r"\d{4}|\d[:/]\d", first))
    if not (is_plausible or name in _USUAL_CLOCKS):
        return []
    is_day_first = any(read_time(cell, settings) is Reason.DAY_FIRST for cell in distinct)
    settings = settings.pinning(date_order="day_first" if is_day_first else "month_first")
    read = {cell: read_time(cell, settings) for cell in distinct}
    clocks = {cell: it[0] for cell, it in read.items() if not isinstance(it, Reason)}
    is_clock = 2 * sum(it is not Reason.TIME for it in read.values()) > len(read)
    return list(map(clocks.get, cells)) if is_clock else []


def _best_clock(clocks: dict[str, Values], students: Groups, source: str) -> str:
    """Of the finest clocks, one with a usual name, or else one that the others agree with."""
    finest = max(len(set(times)) for times in clocks.values())
    fine = [name for name, times in clocks.items() if 2 * len(set(times)) > finest]
    if usual := [name for wanted in _USUAL_CLOCKS for name in fine if key(name) == wanted]:
        return usual[0]
    rows = sorted(range(len(students)), key=lambda row: [clocks[name][row] or 0 for name in fine])
    for other in fine[1:]:
        if _falls([clocks[other][row] for row in rows], [students[row] for row in rows]):
            raise JustLearnedError(
                f"{source} has two clocks that disagree, {fine[0]!r} and {other!r}. "
                f"Choose one, as in {set_option('input.columns.time', fine[0])}"
            )
    return fine[0]


def _refuse_counters(samples: Sequence[Sample], settings: InputSettings, ties: Groups) -> None:
    """Raises if a column contradicts file order among the rows that nothing else orders."""
    if "order" in settings.columns or len(set(ties)) == len(ties):
        return
    layout = samples[0].layout
    on_one_kc = list(zip(ties, texts(samples, "kc") or ties, strict=False))
    for name in layout.unused:
        cells, plain = unread_texts(samples, name), key(name)
        is_other = _names_a_duration(plain) or _names_another_date(plain)
        if _may_name_a_clock(plain) and not is_other:
            if settings.columns.get("time") == "":
                continue
            if not _times(plain, cells, settings) and _falls(list(map(_time_of_day, cells)), ties):
                raise JustLearnedError(
                    f"The rows of {layout.source} are not in the order of the times in {name!r}. "
                    "Write them with their dates, as 2024-01-31 14:05:00. To keep file order, "
                    "--set input.columns.order="
                )
        if _is_counter_that_falls(plain, cells, (ties, on_one_kc)):
            raise _out_of_order(layout.source, name, "order")


def _time_of_day(cell: str) -> float | None:
    found = re.search(r"(\d+):(\d\d)(?::(\d\d))?", cell)
    return found and int(found[1]) * 3600 + int(found[2]) * 60 + int(found[3] or 0)


def _is_counter_that_falls(name: str, cells: Sequence[str], groupings: Sequence[Groups]) -> bool:
    """A counter tells apart a student's rows, or those on one KC.

    It also has a counter's name, or counts without gaps, or is an id that never recurs.
    """
    if NAMES_A_PROBLEM.search(name) and not _names_a_counter(name):
        return False
    is_id = name.endswith("id") and len(set(cells)) == len(cells)
    is_named = is_id or _names_a_counter(name) or name.endswith(("num", "number", "no", "nr"))
    values = list(map({cell: number(cell) for cell in set(cells)}.get, cells))
    for groups in groupings:
        runs = _runs(values, groups)
        n_rows, n_distinct = sum(map(len, runs)), sum(len(set(run)) for run in runs)
        has_no_gaps = 5 < n_rows == n_distinct == sum(max(run) - min(run) + 1 for run in runs)
        if has_no_gaps or (is_named and n_distinct > 0.9 * n_rows) or _names_a_calendar(name):
            return _falls(values, groups)
    return False


def _refuse_doubtful_sources(samples: Sequence[Sample], settings: InputSettings) -> None:
    for source, head, layout in samples:
        if head.keeps_order and not layout.is_ordered and not head.keeps_order():
            raise JustLearnedError(
                f"{source.name} has no time or order column, and nothing else shows the order "
                "of its rows. Name one in input.columns.time or input.columns.order, or give the "
                "files that it was made from."
            )
    padded = [re.sub(r"\d+", lambda it: it[0].zfill(20), sample.source.name) for sample in samples]
    is_misplaced = any(earlier > later for earlier, later in pairwise(padded))
    if is_misplaced and "order" not in settings.columns and shared_student(samples):
        raise JustLearnedError(
            "These files have no time or order, so they go by name, where 10 comes before 2. Pad "
            "their numbers, as 02, or accept that order with --set input.columns.order="
        )


def _out_of_order(source: str, name: str, column: str) -> JustLearnedError:
    use = set_option(f"input.columns.{column}", name) if name else f"name it {column}"
    return JustLearnedError(
        f"The rows of {source} are not in the order of its column {name!r}. If that says when each "
        f"answer came, {use}. If the file is in order, --set input.columns.{column}="
    )


def _runs(values: Values, groups: Groups) -> list[list[float]]:
    """The values of each group that has several."""
    runs = defaultdict(list)
    for value, group in zip(values, groups, strict=False):
        if value is not None:
            runs[group].append(value)
    return [run for run in runs.values() if len(run) > 1]


def _falls(values: Values, groups: Groups) -> bool:
    return any(later < earlier for run in _runs(values, groups) for earlier, later in pairwise(run))
