import numpy as np
import pytest
import torch

import armabench
from armabench import InputError, Series, SkipTask
from armabench.data import DATA
from armabench.evaluation.backtest import actuals
from tests.helpers import AR8, arma, dataset, run_model


def excess(forecast, optimal):
    return 100 * np.mean((forecast.mean[:, 0] - optimal[-len(forecast.mean) :]) ** 2)


@pytest.mark.parametrize(
    ("kind", "phi", "theta", "most"),
    [
        ("lstm", [0.5], [], 0.25),
        ("lstm", AR8, [], 1.2),
        ("lstm", [], [-0.9], 1.0),
        ("gru", AR8, [], 1.2),
    ],
)
def test_defaults_come_close_to_the_optimum(kind, phi, theta, most):
    y, optimal = arma(20000, phi, theta)
    assert excess(run_model({"type": kind}, y).forecast, optimal) < most


@pytest.mark.parametrize("kind", ["setar", "nonlinear_ar"])
def test_the_lstm_has_under_a_third_of_arimas_excess_on_nonlinear_processes(kind):
    process = DATA.build({"type": kind, "T": 20000})
    y = process.simulate(np.random.default_rng(0))
    optimal = process.optimum().forecast_many(Series(y), np.arange(16000, 20000), 1, []).mean[:, 0]
    lstm, arima = (
        excess(run_model({"type": m}, y).forecast, optimal) for m in ("lstm", "fast_arima")
    )
    assert lstm < arima / 3


@pytest.mark.parametrize("kind", ["lstm", "fast_arima"])
def test_intervals_cover_at_steps_one_and_twelve(kind):
    y = arma(20000, [0.5], [0.4])[0]
    forecast = run_model({"type": kind}, y, horizon=12).forecast
    actual = actuals(y, np.arange(16000, 19989), 12)
    covered = ((forecast.lower[95] <= actual) & (actual <= forecast.upper[95])).mean(axis=0)
    np.testing.assert_allclose(covered[[0, 11]], 0.95, atol=0.02)


@pytest.mark.parametrize("kind", ["setar", "nonlinear_ar"])
def test_later_steps_estimate_the_conditional_mean(kind):
    y, oracle, *_ = DATA.build({"type": kind, "T": 5000}).replicate(3)
    optimal = oracle.forecast_many(Series(y), np.arange(4000, 4991), 10, []).mean
    found = run_model({"type": "lstm"}, y, horizon=10).forecast.mean
    assert np.mean((found - optimal)[:, 5:] ** 2) < 0.03 * y.var()


def test_spelling_out_a_default_changes_nothing(tmp_path):
    models = {"a": {}, "b": {"chunk_size": 20}, "c": {"seed": 1}}
    config = {
        "data": {"type": "ar", "phi": 0.5, "T": 600},
        "models": {k: {"type": "lstm", "max_steps": 20} | v for k, v in models.items()},
    }
    rmse = armabench.run(config, out=tmp_path, jobs=1).summary.set_index("model")["rmse"]
    assert rmse["a"] == rmse["b"] != rmse["c"]


def test_differencing_does_not_make_a_seasonal_forecast_drift():
    y = dataset("wineind")
    found = run_model({"type": "lstm"}, y, 12, test=30, horizon=30).forecast.mean[0]
    assert np.sqrt(np.mean((found - y[-30:]) ** 2)) < 3500


@pytest.mark.parametrize("pooled", [False, True])
def test_a_users_module_is_trained_like_the_others(write, pooled):
    module = write(
        "own.py",
        """
        from torch import nn

        class Flat(nn.Sequential):
            def __init__(self, steps, features, outputs, units=4):
                hidden = nn.Linear(steps * features, units)
                super().__init__(nn.Flatten(), hidden, nn.Tanh(), nn.Linear(units, outputs))
        """,
    )
    own = {"type": "network", "module": f"{module}:Flat", "options": {"units": 8}, "pooled": pooled}
    config = {"data": {"type": "ar", "phi": 0.8, "T": 3000}, "models": {"own": own}}
    row = armabench.run(config, out=module.parent, jobs=1).summary.set_index("model").loc["own"]
    assert row["excess_pct"] < 10
    assert row["coverage_95"] == pytest.approx(0.95, abs=0.08)


def test_a_trend_far_from_zero_is_differenced_and_beats_naive():
    y = 8000 + np.cumsum(6 + 8 * arma(400, seed=2)[0])
    lstm, naive = (
        run_model({"type": m}, y).forecast.mean[:, 0] - y[320:] for m in ("lstm", "naive")
    )
    assert lstm @ lstm < naive @ naive


def test_a_forecast_sees_chunk_size_points_and_no_more():
    y = arma(500, [0.5])[0]
    fitted = run_model({"type": "lstm", "chunk_size": 6}, y, period=4).first_fit

    def after_changing(position):
        changed = y.copy()
        changed[position] += 5
        return fitted.forecast(Series(changed, 4), 1, []).mean[0]

    assert after_changing(-7) == after_changing(0) != after_changing(-6)


def test_changing_the_test_part_changes_no_weight():
    y = arma(500, [0.5])[0]
    runs = [run_model({"type": "lstm"}, v) for v in (y, np.append(y[:400], -9 * y[400:]))]
    first, second = (run.first_fit.paths.network.state_dict() for run in runs)
    assert first
    assert all(torch.equal(first[name], second[name]) for name in first)


def test_a_short_series_gets_widening_intervals_and_refuses_too_long_a_chunk():
    forecast = run_model({"type": "lstm"}, arma(60, [0.8])[0], horizon=6).forecast
    widths = (forecast.upper[95] - forecast.lower[95]).mean(axis=0)
    assert 2 < widths[0] < widths[-1] < 15
    with pytest.raises(SkipTask, match="lower chunk_size"):
        run_model({"type": "lstm", "chunk_size": 50}, arma(60)[0])


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_missing_gpu_is_named():
    with pytest.raises(InputError, match="device: cpu"):
        run_model({"type": "lstm", "device": "cuda"}, arma(60)[0])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_learns_as_well():
    y, optimal = arma(20000, AR8)
    assert excess(run_model({"type": "lstm", "device": "cuda"}, y).forecast, optimal) < 1.2
