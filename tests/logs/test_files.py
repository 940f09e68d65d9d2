"""From bytes to a header and records, without Spark."""

import csv
import gzip
import io

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import justlearned
from justlearned.errors import JustLearnedError
from justlearned.logs import cells
from justlearned.logs.files import text as files
from justlearned.logs.files.head import read_head
from justlearned.logs.files.sources import Source
from justlearned.logs.layout import recognise
from justlearned.logs.reasons import MAX_COLUMNS, MAX_LINE
from justlearned.settings.input import InputSettings


def head_of(content, **settings):
    return read_head(io.BytesIO(content), Source("log", "text"), InputSettings(**settings), 10)


def layout_of(header, **settings):
    return recognise("log", tuple(header.split(",")), InputSettings(**settings))


@given(
    st.lists(st.lists(st.text('a",;\t\n', max_size=5), min_size=2, max_size=4), max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_records_are_what_the_csv_module_wrote(rows, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(rows)
    content = text.getvalue().encode()
    records = files.records(files.lines(io.BytesIO(content), "utf-8"), separator)
    assert [files.split_cells(record, separator) for record in records] == rows
    spans_lines = any("\n" in cell for row in rows for cell in row)
    assert files.has_open_quote(io.BytesIO(content)) == spans_lines


@given(st.lists(st.text('ab", ', max_size=9), min_size=1, max_size=8))
def test_pyarrow_splits_a_batch_as_each_line_is_split(lines):
    layout = layout_of("student_id,kc,correct")
    batch = cells.of_lines(pa.array(lines), ",", layout, [0, 1, 2])
    one_by_one = cells.of_rows([files.split_cells(line, ",") for line in lines], layout)
    for at in range(3):
        found = [cell.strip(" ") for cell in batch.column(at).to_pylist()]
        assert found == one_by_one.column(at).to_pylist()
    assert batch.misshapen.keys() - {row for row, line in enumerate(lines) if not line} == (
        one_by_one.misshapen.keys() - {row for row, line in enumerate(lines) if not line}
    )


def test_a_quote_that_never_closes_swallows_no_row():
    lines = ['s,"5 inches,1', "s,b,0", 's,say "hi" now,1', 's,"again,1']
    assert list(files.records(lines, ",")) == lines
    assert files.split_cells(lines[0], ",") == ["s", '"5 inches', "1"]


def test_the_header_is_found_under_a_title():
    head = head_of(b"Export of May 3, 2024\r\rsep=;\rStudent ID; KC ;Correct\r7;a;1\r")
    assert head.names == ("Student ID", "KC", "Correct")
    assert head.sample == [["7", "a", "1"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n ,\n", "is empty"),
        (b"PK\x03\x04\x14\x00\x06\x00", "binary file"),
        (bytes(range(128, 256)) * 9, "binary file"),
        ("student_id,kc,correct\n".encode("utf-16-le"), "input.encoding"),
        (gzip.compress(b"student_id,kc,correct\n" + b"a,b,1\n" * 5)[:-12], "download or export"),
        (b"x" * (MAX_LINE + 9), "4,000,000 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_log_is_refused(content, message):
    with pytest.raises(JustLearnedError, match=message):
        head_of(content)


@pytest.mark.parametrize(
    ("header", "settings", "message"),
    [
        ("student_id,kc,corect", {}, "no column 'correct'. Is it 'corect'"),
        ("user,skill,correct", {}, "input.columns.student_id=NAME --set input.columns.kc=NAME"),
        ("student_id,kc,correct,oder", {}, "input.columns.order=oder"),
        ("student_id,kc,correct,n", {"columns": {"order": "m"}}, "input.columns.order: log has no"),
        ("student_id,kc,correct", {"columns": {"skill": "kc"}}, "no setting input.columns.skill"),
        ("student_id,kc,correct,correct", {}, "2 columns named 'correct'"),
        ("Anon Student Id,Outcom,Problem Name,Step Name,KC (x)", {}, "Is it 'Outcom'"),
        ("user_id,order,correct,assistment_id,ms_first_response,skill_id", {}, "order=order"),
        ("," * MAX_COLUMNS, {}, "limit is 10,000"),
    ],
    ids=range(9),
)
def test_a_wrong_header_is_refused(header, settings, message):
    with pytest.raises(JustLearnedError, match=message):
        layout_of(header, **settings)


@pytest.mark.parametrize(
    "names",
    [
        "KC (My Model),KC Category (My Model),KC (My Model)",
        "kc(my model),KC Category(my model),Knowledge Component(my model)",
        "KC (My Model),KC Category (My Model),KC (My Model).1",
        "KC..My.Model.,KC.Category..My.Model.,KC..My.Model..1",
        "KC__My_Model_4,KC_Category__My_Model_5,KC__My_Model_6",
    ],
)
def test_repeated_kc_columns_are_one_model_however_respelt(names):
    layout = layout_of(f"Anon Student Id,Outcome,Problem Name,Step Name,{names}")
    assert len(layout.kc_models) == 1
    assert layout.with_kc_model("My Model").columns["kc"] == (4, 6)


def test_one_endless_line_is_not_counted_as_many_rows(spark, tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("student_id,kc,correct\n" + "s,k,1\n" * 3000 + "x" * 40_000_000 + ",k,1\n")
    with pytest.raises(JustLearnedError, match=r"^The log has a line of over"):
        justlearned.run(log, tmp_path / "out")
