import numpy as np
import pandas as pd
import pytest

import justlearned
from justlearned.cli import main
from justlearned.errors import JustLearnedError
from marks import slow
from stored import saved


def with_rivals(folder, seed, students=120):
    """A simulated DataShop log with its true KC model, and four worse ones."""
    justlearned.simulate(folder / "log.txt", students, seed=seed, kcs=8, steps_per_student=80)
    log = pd.read_csv(folder / "log.txt", sep="\t", dtype=str)
    kc, problem = pd.factorize(log["KC (Default)"])[0], pd.factorize(log["Problem Name"])[0]
    log["KC (Merged)"], log["KC (Split)"] = kc // 2, 2 * kc + problem % 2
    log["KC (Scrambled)"] = np.random.default_rng(seed).integers(8, size=problem.max() + 1)[problem]
    log["KC (=Half)"] = log["KC (Default)"].where(kc % 2 == 0)
    return log


@pytest.mark.on_both
@pytest.mark.slow_on_spark
@pytest.mark.parametrize("seed", [0, *slow(1, 2)])
def test_the_true_model_ranks_first(spark, tmp_path, seed, capsys):
    log = with_rivals(tmp_path, seed)
    main(["kc-models", str(saved(log, tmp_path / "log.csv")), "--csv", str(tmp_path / "ranks.csv")])
    ranks = pd.read_csv(tmp_path / "ranks.csv").set_index("kc_model")
    assert ranks.index[0] == "Default"
    assert not ranks.loc["Default", "afm_low"] > 0  # AFM tells them apart less well, and may tie
    assert ranks["log_loss"].is_monotonic_increasing
    assert (ranks["low"][1:] > 0).all()
    assert list(ranks["difference"]) == pytest.approx(
        list(ranks["log_loss"] - ranks["log_loss"].min())
    )
    steps = log[log["Attempt At Step"] == "1"]
    assert f"the same {len(steps):,} steps of 120 students" in capsys.readouterr().out
    assert ranks.loc["'=Half", "coverage"] == pytest.approx(steps["KC (=Half)"].notna().mean())
    assert ranks.loc[["Default", "Merged", "Split", "Single-KC"], "n_kcs"].tolist() == [8, 4, 16, 1]


def test_the_figures_are_those_of_fitting_and_predicting_by_hand(spark, tmp_path):
    """With as many folds as students, it does not matter how they were dealt."""
    justlearned.simulate(tmp_path / "log.csv", 4, kcs=3, multi_kc_share=0.3)
    log = pd.read_csv(tmp_path / "log.csv")
    by_hand = pd.concat(
        justlearned.predict_bkt(own, justlearned.bkt.fit_bkt_tables(log.drop(own.index)))
        for _, own in log.groupby("student_id")
    )
    steps = by_hand.groupby(log["order"][by_hand.index].to_numpy())[["correct", "p_correct"]].mean()
    expected = -np.log(
        steps["p_correct"].where(steps["correct"] == 1, 1 - steps["p_correct"])
    ).mean()
    ranks = justlearned.kc_models(tmp_path / "log.csv", columns="problem").table
    assert ranks.set_index("kc_model").loc["kc", "log_loss"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("has_own", [False, *slow(True)])
def test_maps_are_ranked_beside_the_logs_own_kcs_or_without_any(spark, tmp_path, has_own):
    justlearned.simulate(tmp_path / "log.csv", 20, kcs=4)
    log = pd.read_csv(tmp_path / "log.csv")
    problems = log[["problem", "kc"]].drop_duplicates()
    same = saved(problems, tmp_path / "same.csv")
    two = saved(
        problems[["problem"]].assign(**{"KC (A)": "a", "KC (B)": problems["problem"]}),
        tmp_path / "two.csv",
    )
    path = saved(log if has_own else log.drop(columns="kc"), tmp_path / "log.csv")
    ranks = justlearned.kc_models(path, {"input": {"kc_map": str(same)}}, maps=two).table
    ranks = ranks.set_index("kc_model")
    assert ranks["n_kcs"].to_dict() == {"same.csv": 4, "two.csv: A": 1, "two.csv: B": 40} | (
        {"kc": 4} if has_own else {}
    )
    assert ranks["log_loss"].nunique() == 3


def test_files_that_are_passed_over_are_listed(spark, tmp_path):
    justlearned.simulate(tmp_path / "a.txt", 3)
    (tmp_path / "b.txt.part").write_text("Row")
    assert "b.txt.part" in justlearned.kc_models(tmp_path).summary[0]


def test_refusals_name_the_remedy(spark, tmp_path):
    justlearned.simulate(tmp_path / "log.csv", 1)
    with pytest.raises(JustLearnedError, match=r"one KC model, kc.*--kc-column"):
        justlearned.kc_models(tmp_path / "log.csv")
    with pytest.raises(JustLearnedError, match="two students"):
        justlearned.kc_models(tmp_path / "log.csv", columns="problem")
    with pytest.raises(JustLearnedError, match="one of the inputs"):
        justlearned.kc_models(tmp_path / "log.csv", csv=tmp_path / "log.csv")
    with pytest.raises(JustLearnedError, match="justlearned kc-models LOG"):
        justlearned.run(saved(with_rivals(tmp_path, 0, 2), tmp_path / "log.csv"), tmp_path / "out")
