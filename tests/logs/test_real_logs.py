"""Real logs give the counts that an independent reader got."""

from pathlib import Path

import pytest

from justlearned.errors import JustLearnedError
from justlearned.settings import load_settings
from justlearned.stages.steps import find_steps
from log_reading import ingest, open_log

MAPPINGS = Path(__file__).parents[2] / "conf" / "columns"


def case(name, settings, *counts, slow=False):
    return pytest.param(name, settings, counts, id=name, marks=[pytest.mark.slow] * slow)


def mapping(name):
    return load_settings(config=MAPPINGS / f"{name}.toml").input.model_dump()


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        case("datashop/geometry_transactions.txt", {"kc_model": "Textbook"}, 5104, 59, 12, 3836),
        case("datashop/tones_transactions.txt", {}, 8161, 9, 7, 7131),
        case("datashop/statistics_*.gz", {"kc_model": "Cluster"}, 55122, 478, 36, 30045),
        case("datashop/ds96_transactions.txt", {}, 2889, 7, 20, 2004),
        case("datashop/ds96_transactions_resaved.csv", {}, 2889, 7, 20, 2004),
        case("datashop/ds96_steps.txt", {}, 2853, 7, 20, 1980),
        case("datashop/ds96_steps_resaved.txt", {}, 2853, 7, 20, 1980),
        case("kdd/cognitive_tutor.csv", {}, 15007, 11, 184, 11437),
        case("assistments/2009_two_skills.csv", {}, 10791, 902, 2, 8029),
        case("assistments/2009_fifteen_students.csv", {}, 1548, 15, 74, 1035),
        case("assistments/2009_collapsed_from_r.csv", {}, 925, 76, 3, 745),
        case("plain/assist09_*.tsv", mapping("assist09"), 278336, 3114, 149, 183303),
        case("plain/assist17_actions_*.csv", mapping("assist17_actions"), 75731, 493, 89, 35030),
    ],
)
def test_counts(spark, shared, name, settings, expected):
    read = ingest(spark, shared / "data" / name, **settings)
    used, counts = read.transactions, read.counts
    totals = ("count(*)", "size(collect_set(student_id))", "size(collect_set(kc))", "sum(correct)")
    assert tuple(find_steps(used).selectExpr(*totals).first()) == expected
    assert not counts.rejected


def test_transactions_roll_up_to_datashops_own_steps(spark, shared):
    def steps(name, model):
        used = ingest(spark, shared / "data/datashop" / name, kc_model=model).transactions
        found = find_steps(used).select("student_id", "kc", "problem", "step", "correct")
        return sorted(found.collect())

    ours = steps("math_transactions.txt", "stem_readiness-1_0")
    assert ours == steps("math_steps.txt", "stem_readiness-1.0")
    assert (len(ours), len({step.kc for step in ours})) == (428, 62)
    assert sum(step.correct for step in ours) == 326


def test_an_export_without_kcs_is_refused(spark, shared):
    with pytest.raises(JustLearnedError, match=r"no column 'KC \(model name\)'"):
        open_log(spark, shared / "data/datashop/no_kc_column.txt")
