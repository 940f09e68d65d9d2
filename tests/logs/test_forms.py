"""One log, written in many forms, gives one table of steps."""

import csv
import gzip
import io
import tempfile
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from justlearned.stages.steps import find_steps
from log_reading import open_log

START = datetime(2024, 3, 13, 11, 58, tzinfo=UTC)
NAMES = ["a", "007", "7", "1.10", "a.*(b", "x, y; z", '5" "tall"', "换胞", "é\nè", "it's"]

STEP = st.tuples(
    st.sampled_from(NAMES[:5]), st.sets(st.sampled_from(NAMES), max_size=2), st.booleans()
)
FORM = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t"),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "end": st.sampled_from(["\n", "\r\n", "\r"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
        "packing": st.sampled_from(["txt", "txt.gz", "zip"]),
        "title": st.sampled_from(["", "Export, March\n\n"]),
        "heading": st.sampled_from([str, str.upper, lambda name: name.replace("_", " ") + " "]),
        "order": st.permutations(range(4)),
        "outcomes": st.sampled_from([(0, 1), ("FALSE", "TRUE"), ("0,0", "1,0"), ("wrong", "OK")]),
        "time": st.sampled_from(
            ["%Y-%m-%d %H:%M:%S", "%d/%m/%Y %H:%M", "%d.%m.%y %I:%M %p", "%Y-%m-%dT%H:%M:%S%z"]
        ),
    }
)


def write_form(path, steps, form):
    rows = [[form["heading"](name) for name in ("student_id", "kc", "correct", "time")], []]
    for minute, (student, kcs, correct) in reversed(steps):
        time = (START + timedelta(minutes=minute)).strftime(form["time"])
        rows.append([student, "~~".join(sorted(kcs)), form["outcomes"][correct], time])
    text = io.StringIO()
    writer = csv.writer(text, delimiter=form["separator"], quoting=form["quoting"])
    writer.writerows([row[at] for at in form["order"]] if row else [] for row in rows)
    lines = form["title"] + text.getvalue().replace("\r\n", "\n")
    content = lines.replace("\n", form["end"]).encode(form["encoding"])
    path = path.with_suffix(f".{form['packing']}")
    if form["packing"] == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("log.txt", content)
    else:
        path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)


@settings(max_examples=6, phases=[Phase.generate])
@given(st.lists(STEP, min_size=20, max_size=40), st.lists(FORM, min_size=3, max_size=3))
def test_any_split_into_any_forms_gives_the_same_steps(spark, steps, forms):
    expected, seen = [], []
    for minute, (student, kcs, correct) in enumerate(steps):
        for kc in kcs:
            seen.append((student, kc))
            time = int(START.timestamp()) + 60 * minute
            expected.append((student, kc, seen.count((student, kc)), correct, time))
    with tempfile.TemporaryDirectory() as folder:
        for part, form in enumerate(forms):
            write_form(Path(folder, str(part)), list(enumerate(steps))[part::3], form)
        used = open_log(spark, folder).rows.where("status = 'used'")
        names = ("student_id", "kc", "opportunity", "correct", "unix_seconds(time)")
        assert sorted(map(tuple, find_steps(used).selectExpr(*names).collect())) == sorted(expected)
