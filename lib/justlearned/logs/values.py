"""The SQL that reads a layout's cells as text, numbers, flags, times and KCs."""

from collections.abc import Callable, Iterable

from justlearned.logs import numbers, times
from justlearned.logs.formats.format import NO_KC, READING, instant
from justlearned.logs.layout import REQUIRED, Layout
from justlearned.logs.names import PADDING, composed_sql, unpadded_sql
from justlearned.logs.outcomes import GRADED, meaning_sql
from justlearned.logs.reasons import MAX_LINE, Reason
from justlearned.logs.sql import case, holds_any, is_in, literal, matches, rarely
from justlearned.logs.where import cell
from justlearned.settings.input import InputSettings

Stage = dict[str, str]
"""Columns to add in one projection: SQL by name."""

BLANK = f'^[{PADDING},;|"\x1a]*$'

_BETWEEN_KCS = "\x1f"


def misshapen(layout: Layout) -> str:
    """What is wrong with the row's length or its number of cells, if anything."""
    width = len(layout.header.names)
    last_required = max(layout.columns[column][0] for column in REQUIRED)
    beyond = f"array_join(slice(_cells, {width + 1}, size(_cells)), '')"
    faults = [
        (f"octet_length(_line) > {MAX_LINE} AND length(_line) > {MAX_LINE}", Reason.LONG_LINE),
        (f"size(_cells) > {width} AND NOT {rarely(matches(beyond, BLANK))}", Reason.MANY_CELLS),
        (f"size(_cells) <= {last_required}", Reason.FEW_CELLS),
    ]
    return case((condition, literal(reason.text)) for condition, reason in faults)


def text_stage(layout: Layout, settings: InputSettings) -> Stage:
    """`text_x` for each column x: null where the cell is empty or stands for no value."""

    def present(text: str, missing: Iterable[str] = settings.missing) -> str:
        return f"IF({is_in(text, {'', *missing})}, NULL, {text})"

    stage = {}
    for column, positions in layout.columns.items():
        if column == "kc":
            kcs = ", ".join(present(cell(at)) for at in positions)
            stage["text_kc"] = unpadded_sql(f"concat_ws({literal(_BETWEEN_KCS)}, {kcs})")
        elif column == "student_id":
            stage["text_student_id"] = present(unpadded_sql(cell(positions[0])))
        elif column == "answer" and layout.format.datashop:
            stage["text_answer"] = present(cell(positions[0]), set(settings.missing) - {"."})
        elif len(positions) > 1:
            parts = ", ".join(present(cell(at)) for at in positions)
            stage[f"text_{column}"] = f"nullif(concat_ws(', ', {parts}), '')"
        else:
            stage[f"text_{column}"] = present(cell(positions[0]))
    return stage


def value_stage(layout: Layout, settings: InputSettings, uses: Iterable[str]) -> Stage:
    """Each reading, such as `number_seconds`, that the SQL in `uses` names; `meant` and `_kcs`.

    Spark copies the row between projections, so nearly all the work is in one.
    """
    readers: dict[str, Callable[[str], str]] = {
        "lower": lambda text: f"lower({text})",
        "id": numbers.id_sql,
        "number": lambda text: numbers.number_sql(text, settings.decimal_comma),
        "count": numbers.number_sql,  # too small for a thousands mark
        "ms": numbers.milliseconds_sql,
        "flag": numbers.flag_sql,
        "time": lambda text: times.time_sql(text, settings),
    }
    maps_hints = "hint" in settings.outcomes.values()
    read = {
        "_student": composed_sql("text_student_id"),
        "_kcs": _kcs(layout, settings),
        "meant": meaning_sql("text_correct", settings, layout.format.datashop),
        "tells_help": f"{maps_hints} OR {is_in('lower(text_correct)', GRADED)}",
    }
    for kind, column in sorted(set(READING.findall(" ".join(uses)))):
        if kind in readers:
            read[f"{kind}_{column}"] = readers[kind](f"text_{column}")
    return read


def school_clock(column: str, layout: Layout, settings: InputSettings) -> str:
    shown, offset = f"time_{column}.clock DIV 1000000", f"time_{column}.offset"
    if "time_zone" in layout.columns:
        offset = (
            f"coalesce({offset}, IF({is_in('upper(text_time_zone)', times.UTC_NAMES)}, 0, NULL))"
        )
    if not settings.school_time_zone:
        return f"IF({offset} <=> 0, NULL, {shown})"
    moment, zone = f"timestamp_micros({instant(column)})", literal(settings.school_time_zone)
    return f"IF({offset} IS NULL, {shown}, unix_seconds(from_utc_timestamp({moment}, {zone})))"


def _kcs(layout: Layout, settings: InputSettings) -> str:
    none = {"", NO_KC, *settings.missing}
    text, signs = "text_kc", [_BETWEEN_KCS]
    if layout.format.numbered_kcs:
        split = f"replace(text_kc, '_', {literal(_BETWEEN_KCS)})"
        text = f"IF({matches(text, '^[0-9_]+$')}, {split}, {numbers.id_sql(text)})"
        signs += ["_", ".0", ",0"]
    if settings.kc_separator:
        text = f"replace({text}, {literal(settings.kc_separator)}, {literal(_BETWEEN_KCS)})"
        signs.append(settings.kc_separator)
    parts = f"split({composed_sql('_given')}, {literal(f'[{PADDING}]*{_BETWEEN_KCS}[{PADDING}]*')})"
    several = f"sort_array(array_except({parts}, array({', '.join(map(literal, sorted(none)))})))"
    is_wide = "octet_length(text_kc) > length(text_kc)"
    return case(
        [
            (is_in("text_kc", none), "CAST(array() AS ARRAY<STRING>)"),
            (f"{is_wide} OR {holds_any('text_kc', signs)}", rarely(several, given=text)),
        ],
        "array(text_kc)",
    )
