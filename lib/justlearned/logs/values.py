"""The SQL that reads a layout's cells as text, numbers, flags, times and KCs."""

from collections.abc import Iterable

from justlearned.logs import numbers, times
from justlearned.logs.files import QUOTED
from justlearned.logs.formats.format import NO_KC, READING
from justlearned.logs.layout import Layout
from justlearned.logs.outcomes import GRADED, meaning_sql
from justlearned.logs.sql import case, is_in, literal, matches, rewritten
from justlearned.logs.where import cell
from justlearned.settings.input import InputSettings

Stage = dict[str, str]
"""Columns to add in one projection: SQL by name."""

PADDING = " \t\n\0\u00a0"
"""What may stand around a student's or a KC's name without making it another one."""

_BETWEEN_KCS = "\x1f"


def cell_stages(positions: Iterable[int], quoted: bool) -> list[Stage]:
    trimmed = {at: f"coalesce(trim(get(_cells, {at})), '')" for at in sorted(positions)}
    if not quoted:
        return [{cell(at): sql for at, sql in trimmed.items()}]
    return [
        {f"_raw_{at}": sql for at, sql in trimmed.items()},
        {cell(at): _unquoted(f"_raw_{at}") for at in trimmed},
    ]


def _unquoted(raw: str) -> str:
    inside = f"substr({raw}, 2, length({raw}) - 2)"
    whole = matches(raw, f"^{QUOTED}\\z")
    return f"""IF(startswith({raw}, '"') AND {whole}, trim(replace({inside}, '""', '"')), {raw})"""


def text_stage(layout: Layout, settings: InputSettings) -> Stage:
    """`text_x` for each column x: null where the cell is empty or stands for no value."""

    def present(text: str, missing: Iterable[str] = settings.missing) -> str:
        return f"IF({is_in(text, {'', *missing})}, NULL, {text})"

    stage = {}
    for column, positions in layout.columns.items():
        if column == "kc":
            kcs = ", ".join(present(cell(at)) for at in positions)
            stage["text_kc"] = f"concat_ws({literal(_BETWEEN_KCS)}, {kcs})"
        elif column == "student_id":
            stage["text_student_id"] = present(_unpadded(cell(positions[0])))
        elif column == "answer":
            stage["text_answer"] = present(cell(positions[0]), set(settings.missing) - {"."})
        elif len(positions) > 1:
            parts = ", ".join(present(cell(at)) for at in positions)
            stage[f"text_{column}"] = f"nullif(concat_ws(', ', {parts}), '')"
        else:
            stage[f"text_{column}"] = present(cell(positions[0]))
    return stage


def _unpadded(text: str) -> str:
    return f"btrim({text}, {literal(PADDING)})"


def value_stages(
    layout: Layout, settings: InputSettings, uses: Iterable[str], decimal_comma: bool | None
) -> list[Stage]:
    """Each reading, such as `number_seconds`, that the SQL in `uses` names; `meant` and `_kcs`."""
    first: Stage = {"_word": "lower(text_correct)", "_kc_list": _kc_list(layout, settings)}
    second: Stage = {"_score": _score(), "_kcs": _kcs(settings)}
    third: Stage = {
        "meant": meaning_sql("_word", "_score", settings, layout.format.datashop),
        "tells_help": str("hint" in settings.outcomes.values()) + f" OR {is_in('_word', GRADED)}",
    }
    for kind, column in sorted(set(READING.findall(" ".join(uses)))):
        name, text = f"{kind}_{column}", f"text_{column}"
        if kind == "id":
            first[name] = numbers.id_sql(text)
        elif kind == "number":
            first[name] = numbers.number_sql(text, decimal_comma)
        elif kind == "count":
            first[f"_whole_{column}"] = numbers.count_sql(text)
            second[name] = numbers.number_sql(f"_whole_{column}", True)
        elif kind == "flag":
            first[f"_bit_{column}"] = numbers.number_sql(text, True)
            second[name] = numbers.flag_sql(text, f"_bit_{column}")
        elif kind == "instant":
            first[f"_respelt_{column}"] = times.respelt_sql(text, settings)
            second[f"_clock_{column}"] = times.clock_sql(text, f"_respelt_{column}", settings)
            second[f"_offset_{column}"] = _offset(f"_respelt_{column}", layout, settings)
            third[name] = f"_clock_{column} - coalesce(_offset_{column}, 0) * 1000000L"
    return [first, second, third]


def _score() -> str:
    return f"IF(ascii(_word) <= ascii('9'), {numbers.number_sql('_word', True)}, NULL)"


def _offset(respelt: str, layout: Layout, settings: InputSettings) -> str:
    written = times.offset_sql(respelt, settings)
    if "time_zone" not in layout.columns:
        return written
    return f"coalesce({written}, IF({is_in('text_time_zone', times.UTC_NAMES)}, 0, NULL))"


def school_clock(column: str, settings: InputSettings) -> str:
    shown, offset = f"_clock_{column} DIV 1000000", f"_offset_{column}"
    if not settings.school_time_zone:
        return f"IF({offset} <=> 0, NULL, {shown})"
    instant, zone = f"timestamp_micros(instant_{column})", literal(settings.school_time_zone)
    return f"IF({offset} IS NULL, {shown}, unix_seconds(from_utc_timestamp({instant}, {zone})))"


def _kc_list(layout: Layout, settings: InputSettings) -> str:
    text = "text_kc"
    if layout.format.numbered_kcs:
        split = rewritten(text, (("_", _BETWEEN_KCS),))
        joined = f"contains({text}, '_') AND {matches(text, '^[0-9_]+$')}"
        text = f"IF({joined}, {split}, {numbers.id_sql(text)})"
    if settings.kc_separator:
        text = f"replace({text}, {literal(settings.kc_separator)}, {literal(_BETWEEN_KCS)})"
    return _unpadded(text)


def _kcs(settings: InputSettings) -> str:
    none = {"", NO_KC, *settings.missing}
    parts = f"split(_kc_list, {literal(f'[{PADDING}]*{_BETWEEN_KCS}[{PADDING}]*')})"
    several = f"sort_array(array_except({parts}, array({', '.join(map(literal, sorted(none)))})))"
    return case(
        [
            (is_in("_kc_list", none), "CAST(array() AS ARRAY<STRING>)"),
            (f"contains(_kc_list, {literal(_BETWEEN_KCS)})", several),
        ],
        "array(_kc_list)",
    )
