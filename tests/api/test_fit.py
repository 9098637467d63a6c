"""A fitted model in hand is the one that `forecast` and `run` would have used."""

import pickle
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from statsmodels.tsa.arima.model import ARIMA

import armabench
from tests.fixtures.running import plugin, run, shop, without_workers
from tests.helpers import ROOT, arma, dated, seasonal

MONTHLY = pd.Series(seasonal(), pd.date_range("2001-01-01", periods=96, freq="MS"), name="y")
LSTM = {"type": "lstm", "max_steps": 20}


@pytest.fixture(autouse=True)
def _here(monkeypatch):
    without_workers(monkeypatch)


def assert_same(ahead, rows):
    found = [ahead.mean, ahead.lower[80], ahead.upper[95]]
    np.testing.assert_allclose(found, rows[["forecast", "lower_80", "upper_95"]].T, rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "horizon"),
    [("auto", 12), (LSTM, 12), ({"type": "boosting", "trees": 5}, 20), ({"type": "ets", "transform": "log"}, 30), (plugin("Walk"), 3)],
    ids=str,
)  # fmt: skip
def test_it_forecasts_what_forecast_does(model, horizon):
    fitted, rows = armabench.fit(MONTHLY, model), armabench.forecast(MONTHLY, horizon, model=model)
    assert_same(ahead := fitted.forecast(horizon), rows)
    assert fitted.times(horizon).tolist() == rows["time"].tolist()
    assert ahead.sample(7, np.random.default_rng(0)).shape == (7, horizon)


def test_every_form_of_a_series_gives_one_fit(tmp_path):
    MONTHLY.rename_axis("date").to_csv(tmp_path / "y.csv")
    with_period = [MONTHLY.to_numpy(), MONTHLY.tolist(), torch.tensor(MONTHLY.to_numpy())]
    own = [
        MONTHLY,
        MONTHLY.to_frame(),
        tmp_path / "y.csv",
        armabench.Series(seasonal(), 12),
        dated(seasonal(), "MS", 12),
    ]
    fits = [armabench.fit(y, "theta", period=12) for y in with_period] + [
        armabench.fit(y, "theta") for y in own
    ]
    assert {fit.summary.name for fit in fits} == {"Theta[12]"}
    np.testing.assert_allclose(
        [fit.forecast(3).mean for fit in fits], [fits[0].forecast(3).mean] * 8
    )


def test_an_arimas_coefficients_are_statsmodels():
    y = 5 + arma(400, [0.6], [0.3])[0]
    fitted, theirs = (
        armabench.fit(y, {"type": "fast_arima", "order": [1, 0, 1]}),
        ARIMA(y, order=(1, 0, 1)).fit(),
    )
    np.testing.assert_allclose(
        fitted.coefficients[["mean", "ar1", "ma1"]], theirs.params[:3], atol=2e-3
    )
    assert fitted.standard_errors["ar1"] == pytest.approx(theirs.bse[1], rel=0.1)
    assert not hasattr(fitted, "module")


def test_a_networks_module_is_the_one_that_forecasts():
    fitted = armabench.fit(arma(400, [0.8])[0], {"type": "lstm", "d": 0})
    assert np.ptp(fitted.forecast(30).mean) > 0.01
    with torch.no_grad():
        fitted.module.head.weight.zero_()
    assert np.ptp(fitted.forecast(30).mean) < 1e-6


def test_members_and_a_plug_ins_own_object_can_be_reached():
    assert "sigma" in armabench.fit(MONTHLY).members["ARIMA"].coefficients
    both = armabench.fit(MONTHLY, {"type": "ensemble", "members": [LSTM, LSTM, plugin("Gaussian")]})
    assert both.estimator.mean == pytest.approx(MONTHLY.mean())
    assert list(both.members) == ["lstm", "lstm 2", "Gaussian"]
    assert isinstance(both.members["lstm 2"].module, torch.nn.Module)
    with pytest.raises(AttributeError, match="2 modules; choose among its members"):
        _ = both.module


def test_fitting_and_sampling_leave_the_callers_generators_and_threads_alone():
    def state():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist(), torch.get_num_threads()  # noqa: NPY002  # fmt: skip

    before = state()
    armabench.fit(MONTHLY, {"type": "ensemble", "members": [LSTM, plugin("Walk")]}).forecast(
        3
    ).sample(5, 0)
    assert state() == before


def test_known_columns_are_needed_only_as_far_as_a_forecast_goes():
    item = shop(51).query("store == 'A' and sku == 1")[["date", "units", "price"]]
    keys = {"model": "fast_arima", "known": "price", "future": item[48:].drop(columns="units")}
    fitted = armabench.fit(item[:48], **keys)
    assert_same(fitted.forecast(3), armabench.forecast(item[:48], 3, **keys))
    with pytest.raises(armabench.InputError, match="price is known ahead"):
        fitted.forecast(4)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: armabench.fit(shop(), id=["store", "sku"], value="units"), "holds 4 series"),
        (lambda: armabench.fit(np.ones((5, 2))), "one series"),
        (
            lambda: armabench.fit([1.0, 2.0, 4.0], "lstm"),
            "lstm cannot be fitted: needs at least 12",
        ),
        (lambda: armabench.fit(MONTHLY, "naive").forecast(0), "horizon must be at least 1"),
    ],
)
def test_bad_input_says_what_is_wrong(call, words):
    with pytest.raises(armabench.InputError, match=words):
        call()


def test_a_runs_fit_is_made_again_from_its_record(tmp_path):
    config = {"replicates": 2, "data": {"type": "setar", "T": 300}, "models": {"lstm": LSTM}}
    config |= {"evaluation": {"horizon": 3, "window": 100}, "sweep": {"data.mu": [0, 5]}}
    results = run(config, tmp_path)
    rows = results.forecasts.query("origin == 240 and replicate == 1 and `data.mu` == 5")
    for label in ("lstm", "oracle", "mean"):
        assert_same(
            results.fitted(label, 1, cell={"data.mu": 5}).forecast(3), rows[rows["model"] == label]
        )
    for arguments, words in [
        ({"model": "lstm"}, r"say which cell, as cell=\{'data.mu': 0\}"),
        ({"model": "lstn"}, "Did you mean lstm"),
        ({"model": "lstm", "replicate": 2}, "no replicate 2"),
        ({"model": "lstm", "cell": {"mu": 5}}, "mu is not swept"),
        ({"model": "lstm", "cell": {"data.mu": 6}}, "no cell has data.mu = 6"),
    ]:
        with pytest.raises(armabench.InputError, match=words):
            results.fitted(**arguments)


def test_a_runs_fit_across_series_is_made_again_too(tmp_path):
    data = {"frame": shop(), "id": ["store", "sku"], "value": "units", "known": "price"}
    models = {"trees": {"type": "boosting", "pooled": True, "trees": 5}, "bad": plugin("Raises")}
    results = run(
        {"data": data, "models": models, "evaluation": {"test": 6, "horizon": 2, "refit": 3}},
        tmp_path,
    )
    rows = results.forecasts.query("model == 'trees' and series == 'B / 1' and origin == 42")
    fitted = results.fitted("trees", series="B / 1")
    assert_same(fitted.forecast(2), rows)
    assert fitted.times(2).tolist() == rows["time"].tolist()
    assert len(fitted.forecast(6).mean) == 6
    for call, words in [
        (lambda: fitted.forecast(7), "known columns for 6 steps"),
        (lambda: results.fitted("trees"), "say which series"),
        (lambda: results.fitted("bad", series="A / 1"), "no luck"),
    ]:
        with pytest.raises(armabench.InputError, match=words):
            call()


class HeavyTails:
    def fit(self, history, context):
        return self

    def forecast(self, history, horizon, levels):
        upper = {level: np.full(horizon, stats.t(3).ppf(0.5 + level / 200)) for level in levels}
        return armabench.Forecast(np.zeros(horizon), {k: -end for k, end in upper.items()}, upper)


def test_a_plug_in_is_asked_for_the_levels_that_are_wanted():
    fitted = armabench.fit(MONTHLY, HeavyTails, non_negative=False)
    assert fitted.forecast(1, levels=99).upper[99] == pytest.approx(stats.t(3).ppf(0.995))


def test_a_longer_forecast_leaves_shorter_ones_as_they_were():
    fitted = armabench.fit(MONTHLY, "boosting")
    before, _, after = (fitted.forecast(horizon).mean for horizon in (3, 24, 3))
    np.testing.assert_array_equal(before, after)


@pytest.mark.parametrize("model", ["auto", "boosting", LSTM, HeavyTails], ids=str)
def test_a_fitted_model_and_its_forecast_can_be_pickled(model):
    fitted = armabench.fit(MONTHLY, model)
    copied, ahead = pickle.loads(pickle.dumps((fitted, fitted.forecast(4))))
    for found in (ahead, copied.forecast(4)):
        np.testing.assert_array_equal(found.sample(9, 0), fitted.forecast(4).sample(9, 0))


@pytest.mark.parametrize("misuse", [lambda f: f.quantile("x"), lambda f: f.with_levels([150])])
def test_a_forecast_refuses_what_is_no_probability(misuse):
    with pytest.raises(armabench.InputError, match="between 0 and 1"):
        misuse(armabench.Forecast.gaussian([0.0], 1.0))


def test_a_pickle_brings_a_class_from_python_into_another_process():
    saved = pickle.dumps(armabench.fit(MONTHLY, HeavyTails))
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).forecast(2, 99).mean)"
    done = subprocess.run(
        [sys.executable, "-c", script], input=saved, capture_output=True, cwd=ROOT
    )
    assert done.stdout.strip() == b"[0. 0.]", done.stderr
