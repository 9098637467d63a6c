import numpy as np
import pytest
import torch

from armabench import InputError, Series, SkipTask
from armabench.data import DATA
from armabench.evaluation.backtest import actuals
from tests.helpers import AR8, arma, run_model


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
    first, second = (run.first_fit.inner.network.state_dict() for run in runs)
    assert all(torch.equal(first[name], second[name]) for name in first)


def test_intervals_are_withheld_and_too_long_a_chunk_is_refused_on_short_series():
    run = run_model({"type": "lstm"}, arma(60)[0], horizon=6)
    assert np.isnan(run.forecast.lower[95]).all()
    assert "withheld" in " ".join(run.summary.notes)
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
