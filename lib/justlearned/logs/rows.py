"""From cells to rows of `transactions`, each marked used, rejected, blank or filtered."""

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame

from justlearned.errors import JustLearnedError
from justlearned.logs import numbers, times, values
from justlearned.logs.formats.format import IDENTIFYING, READING, instant
from justlearned.logs.header import listed
from justlearned.logs.layout import Layout
from justlearned.logs.reasons import MAX_KCS, Reason
from justlearned.logs.sql import case, literal, matches, rarely
from justlearned.logs.values import Stage
from justlearned.logs.where import joined_cells, kept_names, kept_positions, row_condition
from justlearned.settings.input import InputSettings
from justlearned.tables.logs import TRANSACTIONS

_STORED_TEXT = 10_000


def needed_positions(layout: Layout, settings: InputSettings) -> set[int]:
    groups = [*layout.columns.values(), *kept_positions(layout, settings).values()]
    return {at for group in groups for at in group} | row_condition(layout, settings).positions


def texts(cells: DataFrame, layout: Layout, settings: InputSettings) -> DataFrame:
    """All that is taken from `_cells`, which later projections then need not carry."""
    stage = values.text_stage(layout, settings) | {"_misshapen": values.misshapen(layout)}
    if kept := kept_positions(layout, settings):
        pairs = (f"{literal(name)}, nullif({joined_cells(at)}, '')" for name, at in kept.items())
        stage["_kept"] = f"map({', '.join(pairs)})"
    return _staged(_with_filter(cells, layout, settings), [stage])


def to_rows(cells: DataFrame, layout: Layout, separator: str, settings: InputSettings) -> DataFrame:
    """`separator` is what stood between the cells, and is empty for a table."""
    fields = fields_of(layout, settings)
    faults = _faults(layout, fields, settings, separator)
    uses = [*fields.values(), *(condition for condition, _ in faults)]
    read = _staged(
        texts(cells, layout, settings),
        [
            values.value_stage(layout, settings, uses),
            {f"_as_{name}": sql for name, sql in fields.items()}
            | {
                "_verdict": _verdict(layout, settings, faults),
                "_bad_seconds": _bad_seconds(layout),
            },
        ],
    )
    is_rejected = "_verdict NOT IN ('used', 'blank', 'filtered')"
    return read.selectExpr(
        *_final(layout, fields),
        f"IF({is_rejected}, 'rejected', _verdict) AS status",
        f"IF({is_rejected}, _verdict, NULL) AS reason",
        f"IF({is_rejected}, left(make_valid_utf8(_line), {_STORED_TEXT}), NULL) AS text",
        "_bad_seconds AS bad_seconds",
    )


def _staged(frame: DataFrame, stages: list[Stage]) -> DataFrame:
    for stage in stages:
        frame = frame.selectExpr("*", *(f"{sql} AS {name}" for name, sql in stage.items()))
    return frame


def _with_filter(frame: DataFrame, layout: Layout, settings: InputSettings) -> DataFrame:
    if not settings.where:
        return frame
    try:
        wanted = f"IF(({row_condition(layout, settings).sql}), true, false) AS _wanted"
        filtered = frame.selectExpr("*", wanted)
        filtered.columns  # noqa: B018 (Spark Connect analyses nothing until it is asked)
    except AnalysisException as error:
        raise JustLearnedError(
            f"input.where is not a SQL condition on this log's columns ({error.getCondition()}): "
            f"{settings.where}. Put text in 'single quotes', and a name that has spaces in "
            f"`backticks`. The columns are: {listed(layout.header.names)}."
        ) from None
    return filtered


def fields_of(layout: Layout, settings: InputSettings) -> dict[str, str]:
    """The SQL of each field that this layout supplies, but for the action's identity."""
    has = layout.columns
    fields = {"student_id": "_student", "outcome": "meant", "outcome_text": "text_correct"}
    fields |= {"source": "_source", "file_number": "_file", "position": "_position"}
    fields |= {"grain": literal(layout.grain), "kcs": "_kcs"} | layout.fields
    fields["outcome"] = f"IF({fields['outcome']} = 'ignore', NULL, {fields['outcome']})"
    if "is_number" in fields:
        fields["is_number"] = f"IF({fields['outcome']} = 'hint', NULL, {fields['is_number']})"
    if "time" in has:
        fields["time"], fields["school_clock"] = (
            instant("time"),
            values.school_clock("time", layout, settings),
        )
    if "time" in has and "start" in has:
        fields["time"] = f"IF(text_time IS NULL, {instant('start')}, {instant('time')})"
        at_start = values.school_clock("start", layout, settings)
        fields["school_clock"] = f"IF(text_time IS NULL, {at_start}, {fields['school_clock']})"
    if "order" in has:
        fields["sequence"] = "number_order"
    if "attempt" in has:
        fields["attempt"] = "try_cast(number_attempt AS INT)"
    if "action_id" in has:
        fields["action_id"] = "id_action_id"
    if has.get("kc_name", has["kc"]) != has["kc"]:
        is_named = "size(_kcs) = 1 AND text_kc_name IS NOT NULL"
        fields["kc_names"] = f"IF({is_named}, map(_kcs[0], text_kc_name), NULL)"
    if kept_names(settings):
        fields["kept"] = "_kept"
    return fields


def _faults(
    layout: Layout, fields: Stage, settings: InputSettings, separator: str
) -> list[tuple[str, Reason]]:
    """What can be wrong with a row's values. The first that holds is its reason."""
    has = layout.columns
    garbled = " OR ".join(f"contains({text}, '\\uFFFD')" for text in ("text_student_id", "text_kc"))
    score = numbers.number_sql("text_correct")
    faults = [
        ("text_student_id IS NULL", Reason.NO_STUDENT),
        (garbled, Reason.ENCODING),
        (f"size(_kcs) > {MAX_KCS}", Reason.MANY_KCS),
        (f"meant IS NULL AND {rarely(score)} IS NOT NULL", Reason.SCORE),
        ("meant IS NULL", Reason.OUTCOME),
    ]
    faults += _number_faults(layout, settings, separator)
    if "time" in has:
        unread = f"{fields['time']} IS NULL"
        shown = f"{unread} AND {rarely(times.date_order_sql('text_time'))}"
        other = "'month_first'" if settings.date_order == "day_first" else "'day_first'"
        faults += [
            (f"{shown} = {other}", Reason.OTHER_DATE_ORDER)
            if settings.date_order
            else (f"{shown} IS NOT NULL", Reason.DATE_ORDER),
            (f"{unread} AND text_time IS NULL", Reason.NO_TIME),
            (unread, Reason.TIME),
        ]
    if "order" in has:
        needed = "text_order IS NOT NULL" if "time" in has else "true"
        faults.append((f"number_order IS NULL AND {needed}", Reason.ORDER))
    if "attempt" in has:
        faults.append((f"{fields['attempt']} IS NULL AND text_attempt IS NOT NULL", Reason.ATTEMPT))
    return faults


def _number_faults(
    layout: Layout, settings: InputSettings, separator: str
) -> list[tuple[str, Reason]]:
    columns = layout.decimal_columns
    mark, pattern, reason = numbers.doubtful(settings.decimal_comma)
    if separator == ";" and settings.decimal_comma is None:
        # Semicolons go with decimal commas, so an order of 1.001 may well follow 999.
        columns, mark, pattern = {"order"}.intersection(columns), ".", numbers.EITHER_POINT
    texts = [f"text_{column}" for column in sorted(columns)]
    return [(f"contains({t}, '{mark}') AND {matches(t, pattern)}", reason) for t in texts]


def _bad_seconds(layout: Layout) -> str:
    """A duration that is not a number costs the row only its duration, but is counted."""
    for kind, column in READING.findall(layout.fields.get("seconds", "")):
        if kind != "time":
            return f"text_{column} IS NOT NULL AND {kind}_{column} IS NULL"
    return "false"


def _verdict(layout: Layout, settings: InputSettings, faults: list[tuple[str, Reason]]) -> str:
    """used, blank, filtered, or the reason for rejecting the row."""
    return case(
        [
            (f"text_student_id IS NULL AND {matches('_line', values.BLANK)}", "'blank'"),
            ("_misshapen IS NOT NULL", "_misshapen"),
            *((condition, "'filtered'") for condition in _unwanted(layout, settings)),
            *((condition, literal(reason.text)) for condition, reason in faults),
        ],
        "'used'",
    )


def _unwanted(layout: Layout, settings: InputSettings) -> list[str]:
    if settings.main_problems_only and "is_scaffold" not in layout.fields:
        raise JustLearnedError(
            f"{layout.source} does not say which problems are scaffolds. Turn off "
            "input.main_problems_only, or name the column in input.columns.scaffold."
        )
    scaffolds = [layout.fields["is_scaffold"]] if settings.main_problems_only else []
    return ["NOT _wanted", *scaffolds] if settings.where else scaffolds


def _final(layout: Layout, fields: dict[str, str]) -> list[str]:
    sql = {name: f"_as_{name}" for name in fields}
    if layout.has_identity and "action_id" not in fields:
        sql["action_id"] = _identity(layout, sql)
    if "time" in fields:
        sql["time"] = "timestamp_micros(_as_time)"
    return [
        f"try_cast({sql.get(field.name, 'NULL')} AS {field.type}) AS {field.name}"
        for field in TRANSACTIONS.fields
    ]


def _identity(layout: Layout, sql: dict[str, str]) -> str:
    """Made of values as read, so that it is the same however they were spelt."""
    parts = dict(sql)
    if "seconds" in sql:
        parts["seconds"] = "try_cast(rint(_as_seconds * 1000) AS BIGINT)"
    if "sequence" in sql:  # past 2^53, a double no longer tells whole numbers apart
        is_whole = "abs(_as_sequence) < 9e15 AND _as_sequence % 1 = 0"
        parts["sequence"] = (
            f"IF({is_whole}, string(bigint(_as_sequence)), replace(text_order, ',', '.'))"
        )
    texts = ", ".join(f"coalesce(string({parts.get(name, 'NULL')}), '')" for name in IDENTIFYING)
    digest = f"md5(concat_ws('\\u001F', {texts}))"
    if layout.format.identity == (("order",),):
        return f"IF(_as_sequence IS NULL, NULL, {digest})"
    return digest
