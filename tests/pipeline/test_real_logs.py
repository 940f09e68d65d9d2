"""Whole runs on real logs, and on simulated ones where the truth is known."""

from pathlib import Path

import pytest

import justlearned
from stored import figures, read

COLUMNS = Path(__file__).parents[2] / "conf/columns"


def run(shared, tmp_path, pattern, kc_model=None, columns=None):
    config = COLUMNS / f"{columns}.toml" if columns else None
    assignments = [f"input.kc_model={kc_model}"] if kc_model else []
    settings = justlearned.load_settings(config=config, assignments=assignments)
    justlearned.run(f"{shared}/data/{pattern}", tmp_path, settings)
    steps = read(tmp_path, "steps")
    assert steps["p_j"].between(0, 1).all()
    return len(steps), steps["student_id"].nunique(), steps["kc"].nunique(), steps["correct"].sum()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "kc_model", "counts"),
    [
        ("datashop/geometry*", "Textbook", (5104, 59, 12, 3836)),
        ("datashop/tones*", "Default", (8161, 9, 7, 7131)),
        ("datashop/statistics*", "Cluster", (55122, 478, 36, 30045)),
        ("kdd/*", None, (15007, 11, 184, 11437)),
        ("assistments/*two_skills*", None, (10791, 902, 2, 8029)),
        ("assistments/*fifteen*", None, (1548, 15, 74, 1035)),
        ("assistments/*collapsed*", None, (925, 76, 3, 745)),
    ],
)
def test_a_real_log_runs_and_the_detector_does_no_harm(
    spark, shared, tmp_path, pattern, kc_model, counts
):
    assert run(shared, tmp_path, pattern, kc_model) == counts
    # On fifteen students it does a little, as docs/detector.md shows.
    most_harm = 0.01 if "fifteen" in pattern else 1e-9
    assert figures(tmp_path, "enhanced")["r_minus_bkt_only_high"] > -most_harm


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "columns", "counts", "least_gain"),
    [
        ("plain/assist09_*", "assist09", (278336, 3114, 149, 183303), 0.11),
        ("plain/assist17_*", "assist17_actions", (75731, 493, 89, 35030), 0.13),
    ],
)
def test_the_enhanced_detector_far_outdoes_the_papers(
    spark, shared, tmp_path, pattern, columns, counts, least_gain
):
    assert run(shared, tmp_path, pattern, columns=columns) == counts
    enhanced = figures(tmp_path, "enhanced")
    assert enhanced["gain"] >= least_gain
    assert enhanced["r"] ** 2 >= 2 * figures(tmp_path, "paper")["r"] ** 2


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_there_is_no_gain_where_bkt_is_the_whole_truth(spark, tmp_path, seed):
    # Mastery stopping would be a real signal: it decides which steps have labels.
    world = {"exact_bkt": True, "mastery_stopping": False, "multi_kc_share": 0}
    justlearned.simulate(tmp_path / "log.txt", students=200, seed=seed, **world)
    justlearned.run(tmp_path / "log.txt", tmp_path / "out")
    enhanced = figures(tmp_path / "out", "enhanced")
    assert enhanced["gain_low"] < 1e-9
    assert abs(enhanced["gain"]) < 0.005
