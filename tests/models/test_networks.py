import subprocess
import sys

import numpy as np
import pytest
import torch

import armabench
from armabench import InputError, Series, SkipTask
from armabench.analysis.observations import training_went
from armabench.api.inputs import model_block
from armabench.data import DATA
from armabench.evaluation.asking import ask
from armabench.evaluation.backtest import actuals
from armabench.models import MODELS
from armabench.models.neural.convergence import CONVERGED, IMPROVING, OVERFIT, UNTESTED
from armabench.models.neural.pooled import _split
from tests.helpers import AR8, ahead, arma, dataset, replicate, run_model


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
    optimal = ask(process.optimum(), Series(y), np.arange(16000, 20000), 1).mean[:, 0]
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
    y, oracle = replicate(DATA.build({"type": kind, "T": 5000}), 3)
    optimal = ask(oracle, Series(y), np.arange(4000, 4991), 10).mean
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
    y, optimal = arma(3000, [0.8])
    config = {"data": y, "models": {"own": own}}
    row = armabench.run(config, out=module.parent, jobs=1).summary.set_index("model").loc["own"]
    assert row["mse"] < 1.1 * np.mean((y - optimal)[2400:] ** 2)
    assert row["coverage_95"] == pytest.approx(0.95, abs=0.08)


def test_a_trend_far_from_zero_is_differenced_and_beats_naive():
    y = 8000 + np.cumsum(6 + 8 * arma(400, seed=2)[0])
    lstm, naive = (
        run_model({"type": m}, y).forecast.mean[:, 0] - y[320:] for m in ("lstm", "naive")
    )
    assert lstm @ lstm < naive @ naive


def test_a_forecast_sees_chunk_size_points_and_no_more():
    y = arma(500, [0.5])[0]
    fitted = run_model({"type": "lstm", "chunk_size": 6}, y, period=4).first.fitted

    def after_changing(position):
        changed = y.copy()
        changed[position] += 5
        return ahead(fitted, Series(changed, 4), 1).mean[0]

    assert after_changing(-7) == after_changing(0) != after_changing(-6)


def test_changing_the_test_part_changes_no_weight():
    y = arma(500, [0.5])[0]
    runs = [run_model({"type": "lstm"}, v) for v in (y, np.append(y[:400], -9 * y[400:]))]
    first, second = (run.first.fitted.paths.network.state_dict() for run in runs)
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


BODIES = """
import torch
from torch import nn

class Plain(nn.Module):
    def __init__(self, steps, features, outputs):
        super().__init__()
        self.lstm, self.head = nn.LSTM(features, 10, batch_first=True), nn.Linear(10, outputs)

    def forward(self, windows):
        return self.head(self.lstm(windows)[0][:, -1])

class Normed(nn.Sequential):
    def __init__(self, steps, features, outputs):
        super().__init__(nn.Flatten(), nn.BatchNorm1d(steps * features), nn.Linear(steps * features, outputs))
"""


def trained(spec, y):
    run = run_model(model_block(spec).as_spec(), y)
    return run, run.summary.loss[-1]


def test_a_plain_lstm_trains_on_until_it_has_found_a_long_lag(write):
    y, optimal = arma(8000, [0, 0, 0, 0, 0, 0.5])
    spec = {"type": "network", "module": f"{write('own.py', BODIES)}:Plain", "chunk_size": 7}
    run, last = trained(spec, y)
    assert excess(run.forecast, optimal) < 2.5
    assert last["verdict"] in (CONVERGED, OVERFIT)


def test_a_body_with_running_statistics_keeps_those_of_its_weights(write):
    y, optimal = arma(3000, [0.7])
    run, _ = trained(
        {"type": "network", "module": f"{write('own.py', BODIES)}:Normed", "chunk_size": 3}, y
    )
    assert excess(run.forecast, optimal) < 1.5


@pytest.mark.parametrize("pooled", [False, True])
def test_a_low_rate_takes_more_steps_and_ends_as_near(pooled):
    y, optimal = arma(2000, [0.5], seed=1)
    spec = {"type": "mlp" if pooled else "lstm", "pooled": pooled}
    (usual, few), (slow, many) = (
        trained(spec | rate, y) for rate in ({}, {"learning_rate": 1e-4 if pooled else 1e-3})
    )
    assert many["step"] > few["step"]
    assert excess(slow.forecast, optimal) < excess(usual.forecast, optimal) + 1.5


@pytest.mark.parametrize("rate", [1e-3, 1e-5])
def test_a_rate_that_has_fallen_to_zero_is_not_taken_for_convergence(rate):
    run, last = trained(
        {"type": "lstm", "learning_rate": rate, "max_steps": 100}, arma(2000, [0.5])[0]
    )
    assert (last["step"], last["verdict"]) == (100, IMPROVING)
    assert "raise max_steps" in run.summary.notes[0]
    assert training_went("lstm", {"loss": run.summary.loss}).startswith("lstm was still improving")


def test_only_training_itself_can_say_converged():
    y = arma(2000, [0.5])[0]
    assert trained({"type": "lstm"}, y)[1]["verdict"] == CONVERGED
    assert trained({"type": "lstm", "max_steps": 160}, y)[1]["verdict"] == UNTESTED
    flat = [{"step": step, "train": max(3 - step, 1.0)} for step in range(1, 20)]
    assert training_went("own", {"loss": flat}) == "own had its lowest loss at step 2 of 19."


def test_the_start_can_be_torchs_own():
    y, first = arma(300, [0.5])[0], {"type": "gru", "max_steps": 1, "learning_rate": 1e-9}
    networks = [
        run_model(first | {"start": s}, y).first.fitted.paths.network
        for s in (None, "delay_line", "torch")
    ]
    torch.manual_seed(0)
    torch.testing.assert_close(networks[2].body.state_dict(), torch.nn.GRU(1, 10).state_dict())
    torch.testing.assert_close(networks[0].state_dict(), networks[1].state_dict())
    assert networks[1].body.weight_hh_l0.max() > 0.7


@pytest.mark.parametrize(("windows", "horizon"), [(8, 1), (8, 30), (900, 12), (60_000, 48)])
def test_a_pooled_networks_held_out_windows_have_a_gap_around_them(windows, horizon):
    checked, rows = _split(windows, horizon)
    assert 0 < len(checked) <= 1000
    gap = min(horizon, len(checked) // 4) - 1
    assert len(rows) >= windows / 4
    assert not np.isin(checked[:, None] + torch.arange(-gap, gap + 1), rows).any()


@pytest.mark.parametrize("kind", ["lstm", "chronos"])
def test_tasks_share_one_worker_only_where_there_is_a_gpu(kind):
    found = [
        MODELS.build({"type": kind, "device": name}).traits().on_gpu
        for name in ("cpu", "auto", "cuda:1")
    ]
    assert found == [False, torch.cuda.is_available(), True]


def test_tf32_is_off_for_every_operator_even_where_a_plug_in_allowed_it():
    check = """
import torch
from torch import backends
from armabench.models.neural.devices import device_of
torch.cuda.is_available, backends.fp32_precision = lambda: True, "tf32"
device_of("auto")
assert {op.fp32_precision for op in (backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn)} == {"ieee"}
assert not backends.cudnn.allow_tf32
"""
    subprocess.run([sys.executable, "-c", check], check=True)
