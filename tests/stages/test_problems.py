import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from justlearned.kernels.teaching import Practice, weigh_problems

from justlearned.simulation import simulate
from justlearned.stages import problems


def simulated_steps(folder, students, seed, **world):
    """Steps traced with the true parameters, which know nothing of ability or difficulty."""
    world = {"kcs": 5, "steps_per_student": 50, "scaffold_share": 0, "difficulty_sd": 1} | world
    log = simulate(folder / "log.csv", students, seed=seed, replace=True, **world)
    steps = pd.read_csv(log.path).query("attempt == 1").merge(log.kc_params, on="kc")
    curve = steps.groupby(["student_id", "kc"])
    steps["opportunity"] = curve.cumcount() + 1
    curve = curve.ngroup().to_numpy()
    prior, learn, guess, slip, correct = (
        steps[name].to_numpy() for name in ("prior", "learn", "guess", "slip", "correct")
    )
    state, before = np.zeros(curve.max() + 1), prior.copy()
    for number, rows in sorted(steps.groupby("opportunity").indices.items()):
        known = before[rows] = prior[rows] if number == 1 else state[curve[rows]]
        if_known = known * np.abs(correct[rows] - slip[rows])
        posterior = if_known / (if_known + (1 - known) * np.abs(1 - correct[rows] - guess[rows]))
        state[curve[rows]] = posterior + (1 - posterior) * learn[rows]
    steps = steps[["student_id", "kc", "problem", "step", "opportunity", "correct"]]
    return steps.assign(p_known_before=before, p_correct=before * (1 - slip) + (1 - before) * guess)


def judged(steps):
    rows = pa.Table.from_pandas(steps.assign(student=steps["student_id"], stratum=0))
    sums = problems.sum_bucket(rows)
    return problems.judge_group(sums.append_column("testable", [[True] * len(sums)])).to_pandas()


@pytest.mark.parametrize("mastery_stopping", [True, False])
def test_unequal_difficulty_alone_makes_no_problem_stand_out(tmp_path, mastery_stopping):
    logs = [
        judged(simulated_steps(tmp_path, 1000, seed, mastery_stopping=mastery_stopping))
        for seed in range(8)
    ]
    assert sum(log["stands_out"].any() for log in logs) <= 1
    every = pd.concat(logs)
    assert 0.01 < (every["p_value"] < 0.05).mean() < 0.075
    assert abs(every["effect"].corr(every["difficulty"])) < 0.2


@pytest.mark.parametrize("n_problems", [2, 3, 4])
def test_nor_does_it_among_a_few_problems_that_every_student_does(tmp_path, n_problems):
    world = {"kcs": 1, "problems_per_kc": n_problems, "steps_per_student": 12}
    logs = [judged(simulated_steps(tmp_path, 3000, seed, **world)) for seed in range(6)]
    assert sum(any(log["stands_out"]) for log in logs) <= 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("students", "extra_learning"), [(60, 0), (1000, 0), (8000, 0), (1000, 0.3)]
)
def test_false_alarms_and_power(tmp_path, students, extra_learning):
    """With -s, prints the figures in docs/curves.md."""
    logs = [
        judged(simulated_steps(tmp_path, students, seed, effective_problem=extra_learning))
        for seed in range(100, 140)
    ]
    every = pd.concat(logs)
    alarms = sum(any(log["stands_out"]) for log in logs)
    found = every.query("problem == 'P1-1' and effect > 0")["stands_out"].sum().item()
    small_p, r = (every["p_value"] < 0.05).mean(), every["effect"].corr(every["difficulty"])
    print(f"\n{students=} {extra_learning=} {alarms=} {found=} {small_p=:.3f} {r=:.2f}")
    assert found >= 28 if extra_learning else alarms <= 5  # 2 are expected, and 6 is unlikely


def test_scores_equal_a_dense_regression():
    rng = np.random.default_rng(1)
    curve, problem = np.repeat(np.arange(60), 4), rng.random((60, 4)).argsort().ravel()
    correct, known = rng.integers(2, size=240).astype(float), rng.random(240)
    evidence = weigh_problems(Practice(0 * curve, curve, problem, problem, correct, known))

    pairs = [(at, at + lag) for at in range(240) for lag in (1, 2) if at % 4 + lag < 4]
    pairs = [(at, later) for at, later in pairs if known[at] < 0.95]
    start, later = np.array(pairs).T
    cells = np.eye(8)[problem[later] * 2 + later - start - 1]

    def rest(values, design):
        return values - design @ np.linalg.lstsq(design, values)[0]

    ease = [correct[problem == each].mean() - correct.mean() for each in problem]
    recent = [sum(0.7**back * ease[at - back] for back in range(1, at % 4 + 1)) for at in start]
    residual = rest(correct[later], np.column_stack([cells, known[start], recent]))
    done = rest(np.eye(4)[problem[start]], cells)
    size = cells @ cells.sum(0)
    parts = np.eye(60)[curve[start]].T @ (done.T * residual * np.sqrt(size / (size - 1))).T
    assert evidence.score == pytest.approx(residual @ done)
    assert evidence.information == pytest.approx((done**2).sum(0))
    assert evidence.clustered_variance == pytest.approx((parts**2).sum(0))


def test_a_planted_problem_is_found_in_a_kc_that_is_split(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(problems, "STRATUM_ROWS", 4000)
    steps = simulated_steps(tmp_path, 800, 3, effective_problem=0.6)
    fixed_order = steps["kc"] == "Order decimals"
    steps.loc[fixed_order, "problem"] = "number " + steps["opportunity"].astype(str)
    steps.loc[steps["kc"] == "Percent of a number", ["problem", "step"]] = None
    summary = problems.summarise_problems(spark.createDataFrame(steps), 200_000).toPandas()

    assert list(summary.query("stands_out and effect > 0")["problem"]) == ["P1-1"]
    counted = steps.groupby("problem")["student_id"].agg(["nunique", "size"])
    reported = summary.set_index("problem").sort_index()[["n_students", "n_steps"]]
    assert reported.to_numpy().tolist() == counted.to_numpy().tolist()
    # Where one problem always follows another, teaching cannot be told from an easy next problem.
    assert summary.query("kc == 'Order decimals'")["effect"].isna().all()


def test_logs_with_no_problems_or_no_later_answers(spark, tmp_path):
    steps = spark.createDataFrame(simulated_steps(tmp_path, 5, 0, kcs=1).query("opportunity == 1"))
    rows = problems.summarise_problems(steps, 5).collect()
    assert sum(row["n_steps"] for row in rows) == 5
    assert {(row["effect"], row["stands_out"]) for row in rows} == {(None, False)}
    unnamed = steps.drop("problem").selectExpr("*", "CAST(null AS string) AS problem")
    assert problems.summarise_problems(unnamed, 5).count() == 0
