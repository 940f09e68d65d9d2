import pandas as pd
import pytest

import justlearned
from justlearned.errors import JustLearnedError
from log_reading import column, inspected, rows_of, write
from stored import read, saved

LOG = """student_id,kc,correct,{}
a,k,1,spaced,Schedule,yes,hint type
a,k,0,no,Hint Type,massed,schedule
b,k,1,x,,,schedule
b,k,1,q,time,p,time
b,k,1,,,NA,time
"""
HEADERS = [
    "Condition Name,Condition Type,Condition Name,Condition Type",
    "condition name,CONDITION TYPE,condition name.1,CONDITION TYPE.1",
    "Condition.Name,Condition.Type,Condition.Name.1,Condition.Type.1",
]


@pytest.mark.parametrize("header", HEADERS)
def test_each_factor_gets_a_column_whichever_pair_it_is_in(spark, tmp_path, header):
    log = write(tmp_path / "log.csv", LOG.format(header))
    assert column(rows_of(spark, log), "kept") == [
        {"schedule": "spaced", "hint_type": "yes"},
        {"schedule": "massed", "hint_type": "no"},
        {"condition": "x"},
        {"time_log": "p, q"},
        None,
    ]
    assert "schedule: 2 levels: massed, spaced" in inspected(log)
    assert set(column(rows_of(spark, log, conditions=False), "kept")) == {None}


@pytest.mark.slow
@pytest.mark.on_both
@pytest.mark.slow_on_spark
def test_a_factor_may_first_appear_late_or_in_an_update(spark, plain_log, tmp_path):
    def under(rows, factor):
        return rows.assign(**{"Condition Name": rows["kc"].str[0], "Condition Type": factor})

    log, out = plain_log.drop_duplicates(["order"]), tmp_path / "out"
    students = log["student_id"].unique()
    first, late, new = (
        log[log["student_id"].isin(it)] for it in (students[:-2], students[-2:-1], students[-1:])
    )
    assert len(first) > 2_000
    whole = saved(pd.concat([first, under(late, "late")]), tmp_path / "a.csv")
    justlearned.run(whole, out, {"bkt": {"learn_by": "late"}}, stop_after="labels")
    justlearned.update(saved(under(new, "new"), tmp_path / "b.csv"), out)
    steps = read(out, "steps")
    assert list(steps.columns[-2:]) == ["late", "new"]
    for factor, student in zip(("late", "new"), students[-2:], strict=True):
        assert list(steps[factor].notna()) == list(steps["student_id"] == student)


def test_a_type_on_every_row_is_refused_and_the_remedy_works(spark, tmp_path):
    rows = "".join(f"s,k,1,x,type {number}\n" for number in range(101))
    log = write(
        tmp_path / "log.csv", f"student_id,kc,correct,Condition Name,Condition Type\n{rows}"
    )
    with pytest.raises(JustLearnedError, match=r"input\.conditions=false"):
        justlearned.run(log, tmp_path / "out")
    justlearned.run(log, tmp_path / "out", {"input": {"conditions": False}}, stop_after="ingest")
