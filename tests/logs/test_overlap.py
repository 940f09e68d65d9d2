"""The matchers, against plain Python."""

from collections import Counter

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from justlearned.logs.overlap import signs
from justlearned.logs.overlap.keyed import KeyedMatcher

ANSWERS = st.lists(st.integers(-2, 0), min_size=1, max_size=8)


@given(st.lists(ANSWERS, min_size=2, max_size=3))
def test_an_overlap_is_a_start_that_equals_the_end_before_it(exports):
    rows = [(at, 0, content + 10**17) for at, export in enumerate(exports) for content in export]
    found = signs.ends_an_overlap(pd.DataFrame(rows, columns=[*signs.BLOCK, "content"]), 1)
    assert list(found) == [
        at > 0 and export[:n] == exports[at - 1][-n:]
        for at, export in enumerate(exports)
        for n in range(1, len(export) + 1)
    ]


@given(st.lists(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), max_size=7), max_size=4))
def test_each_key_keeps_its_most_rows_and_all_of_the_last_exports(exports):
    rows = pd.DataFrame(
        [(at - 1, at, n, *row) for at, it in enumerate(exports) for n, row in enumerate(it)],
        columns=["export", "file_number", "position", "key", "content"],
        dtype=int,
    )
    rows = rows.assign(**dict.fromkeys(("student", "tags", "minute", "problem", "likeness"), 0))
    matched = KeyedMatcher(False, True, True, ()).match(rows.assign(place=0, when=0.0))
    final = rows[matched["is_final"]]
    most = Counter()
    for export in exports:
        most |= Counter(key for key, _ in export)
    assert Counter(final["key"]) == most
    assert Counter(exports[-1] if exports else []) <= Counter(
        zip(final["key"], final["content"], strict=True)
    )
    assert (
        not matched[matched["is_final"]].duplicated(["final_file_number", "final_position"]).any()
    )
    assert (matched["status"] == "used").sum() == len(final)
