import numpy as np
import pandas as pd
import pytest

import armabench
from armabench.config.experiment import load_experiment
from armabench.runner.plan import Planner, cell_series
from tests.fixtures.running import plugin, resume, run, without_workers
from tests.helpers import monthly_csv, seasonal, without_times

AR1 = {"type": "ar", "phi": 0.5, "T": 600}


@pytest.fixture
def here(monkeypatch):
    without_workers(monkeypatch)


def test_numbers_depend_neither_on_jobs_nor_on_the_other_models(tmp_path):
    config = {
        "replicates": 3,
        "data": AR1,
        "models": {"lstm": {"max_steps": 30}, "fast_arima": None},
    }
    one = run(config, out=tmp_path, jobs=1).forecasts
    config["models"] = {"drift": None, **config["models"]}
    two = run(config, out=tmp_path, jobs=2).forecasts
    pd.testing.assert_frame_equal(
        one, two[two["model"] != "drift"].reset_index(drop=True), check_exact=True
    )


def test_equal_tasks_are_planned_once(write):
    sweep = {"models.lstm.hidden_units": [2, 3, 4], "data.phi": [0.1, 0.2]}
    config = {"replicates": 2, "data": AR1, "models": ["lstm", "fast_arima"], "sweep": sweep}
    labels = [task.label for task in Planner(load_experiment(config)).plan.tasks]
    assert (labels.count("lstm"), labels.count("fast_arima"), labels.count("oracle")) == (12, 4, 4)
    data = {"type": "csv", "path": write("x.csv", monthly_csv(seasonal()))}
    real = Planner(load_experiment({"replicates": 5, "data": data, "models": ["lstm", "ets"]}))
    assert len(real.plan.tasks) == 5 + 3


def test_a_failure_a_crash_a_hang_and_a_leak_each_cost_one_row(tmp_path):
    models = {"raises": plugin("Raises"), "crashes": plugin("Crashes"), "peeks": plugin("Peeks")}
    models |= {"hangs": plugin("Last", pause=600, timeout=0.3), "fine": plugin("Last", timeout=60)}
    results = run({"data": plugin("Ar1", T=20000), "models": models}, out=tmp_path)
    scores = results.scores.set_index("model")
    causes = {
        "raises": "no luck",
        "crashes": "exit code 3",
        "peeks": "look-ahead",
        "hangs": "timeout",
    }
    for model, cause in causes.items():
        assert scores["status"][model] == "failed"
        assert cause in scores["message"][model]
        assert np.isnan(scores["rmse"][model])
    summary = results.summary.set_index("model")
    assert summary["excess_pct"]["mean"] == pytest.approx(100 * 0.36 / 0.64, rel=0.1)
    assert summary.loc[["fine", "hangs"], ["n", "failed"]].to_numpy().tolist() == [[1, 0], [0, 1]]


def test_retrying_runs_the_failed_tasks_alone(tmp_path, here):
    log, flag = tmp_path / "log", tmp_path / "flag"
    models = {"flaky": plugin("Raises", unless=flag), "steady": plugin("Last", log=log)}
    folder = run({"data": AR1, "models": models}, out=tmp_path).folder
    flag.touch()
    assert resume(folder)[0].summary["failed"].sum() == 1
    assert armabench.resume(folder, retry_failed=True).summary["failed"].sum() == 0
    assert len(log.read_text().split()) == 1


def test_a_series_that_some_models_skip_is_left_out_of_their_means_and_pairs(tmp_path, here, write):
    lengths = {"a": 60, "b": 72, "c": 48, "brief": 13, "stub": 3}
    frames = [
        pd.DataFrame({"id": name, "date": pd.date_range(end="2020-12-01", periods=n, freq="MS"), "y": seasonal(n, seed=n)})
        for name, n in lengths.items()
    ]  # fmt: skip
    path = write("x.csv", pd.concat(frames).to_csv(index=False))
    config = {"data": {"type": "csv", "path": path}, "models": ["fast_arima"]}
    results = run(config | {"evaluation": {"test": "2020-07", "horizon": 2}}, out=tmp_path)
    scores, summary = results.scores, results.summary.set_index("model")
    assert set(scores.query("series == 'stub'")["status"]) == {"skipped"}
    wide = scores.pivot(index="series", columns="model", values="rmsse")
    pd.testing.assert_series_equal(summary["rmsse"].sort_index(), wide.mean(), check_names=False)
    assert summary["n"].to_dict() == {"naive": 4, "seasonal_naive": 3, "fast_arima": 4}
    assert results.forecasts["time"].min() == pd.Timestamp("2020-07-01")
    best = results.comparisons.iloc[0]
    gaps = (wide[best["model_a"]] - wide[best["model_b"]]).dropna()
    assert (best["difference"], best["win_rate"]) == pytest.approx((gaps.mean(), (gaps < 0).mean()))
    steps = results.horizons.groupby("model")["mase"].mean()
    np.testing.assert_allclose(steps[summary.index], summary["mase"])


def test_replicates_of_one_real_series_do_not_count_as_more_evidence(tmp_path, here, write):
    data = {"type": "csv", "path": write("x.csv", monthly_csv(seasonal()))}
    config = {"replicates": 4, "data": data, "models": {"last": plugin("Last")}}
    results = run(config, out=tmp_path)
    assert set(results.comparisons["test"]) == {"Diebold-Mariano"}
    assert "with 19 forecasts" in results.verdict
    again = run(results.folder / "resolved.yaml", out=tmp_path)
    pd.testing.assert_frame_equal(without_times(again.summary), without_times(results.summary))


def test_the_oracles_loss_is_on_the_networks_validation_points_and_scale(tmp_path, here):
    models = {
        "plain": {"type": "lstm", "max_steps": 30},
        "logged": {"type": "lstm", "max_steps": 30, "transform": "log"},
    }
    config = {"data": AR1 | {"mu": 100}, "models": models, "evaluation": {"window": 200}}
    loss = run(config, out=tmp_path).loss.set_index("model")
    experiment = load_experiment(config)
    y = next(cell_series(experiment, experiment.cells[0]))[1].values - 100
    expected = np.mean((y[455:480] - 0.5 * y[454:479]) ** 2)
    np.testing.assert_allclose(loss["oracle_loss"]["plain"], expected)
    assert loss["oracle_loss"]["logged"].isna().all()
    assert set(loss["scale"]["logged"]) == {"log"}


@pytest.mark.parametrize("process", ["DrawsInSimulate", "DrawsInConstructor"])
def test_the_oracle_is_the_instance_that_simulated(tmp_path, process):
    config = {"replicates": 6, "data": plugin(process, T=1000), "models": ["drift"]}
    results = run(config, tmp_path, jobs=2)
    rmse = results.scores.pivot(index="replicate", columns="model", values="rmse")
    assert rmse["oracle"].between(0.85, 1.15).all()
    assert (rmse["mean"] > 1.15 * rmse["oracle"]).all()
    assert (rmse["drift"] > 2 * rmse["oracle"]).any()  # not every replicate drew the same sign
    assert results.broken_rules == []


@pytest.mark.parametrize("replicates", [1, 8])
def test_a_run_fails_when_its_oracle_is_beaten_beyond_chance(tmp_path, here, replicates):
    data = plugin("Ar1", T=2000, claimed=-0.6)
    results = run({"replicates": replicates, "data": data, "models": ["drift"]}, tmp_path)
    assert any("mean beats the oracle beyond chance" in rule for rule in results.broken_rules)
    assert "closest" not in results.verdict
