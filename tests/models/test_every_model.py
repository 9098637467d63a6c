"""What must hold of every built-in model."""

import dataclasses
import importlib.util

import numpy as np
import pytest

from armabench import Series, SkipTask
from armabench.evaluation.backtest import actuals, backtest
from armabench.evaluation.scheme import Scheme
from armabench.models import MODELS
from tests.helpers import arma, dated, forecast_of, learnt, run_model, seasonal

QUICK = {
    "lstm": {"max_steps": 30},
    "gru": {"max_steps": 20, "layers": 2, "dropout": 0.2},
    "mlp": {"max_steps": 30},
    "boosting": {"trees": 20},
    "ensemble": {"members": ["theta", "fast_arima"]},
    "chronos": {"model": "amazon/chronos-bolt-tiny"},
    "auto_arima": {"max_p": 1, "max_q": 0, "max_P": 0, "max_Q": 0, "D": 1},
}
NEED_A_FILE = ("oracle", "fitted_oracle", "network", "plugin")
ABSENT = () if importlib.util.find_spec("chronos") else ("chronos",)
PLAIN = [{"type": n} | QUICK.get(n, {}) for n in MODELS if n not in NEED_A_FILE + ABSENT]
POOLED = [{"type": name, "pooled": True} | QUICK[name] for name in ("lstm", "mlp", "boosting")]
WRAPPED = [
    {"type": "fast_arima", "transform": "boxcox", "average": True},
    {"type": "fast_arima", "estimate": "posterior"},
    {"type": "lstm", "transform": "log", "recipe": "textbook", "max_steps": 20},
    {"type": "subset_ar", "tune": {"trials": 4, "space": {"max_lag": {"low": 1, "high": 9}}}},
    {"type": "theta", "calibrate": True, "optimised": True},
]
BASELINES = ("mean", "naive", "seasonal_naive", "drift", "intermittent")
# These depend on where 0 lies, by design: they are multiplicative, or count.
NEED_A_ZERO = ("auto", "simnet", "ets", "ces", "theta", "ensemble", "intermittent", "boosting")


def each(specs, but=()):
    return pytest.mark.parametrize("spec", [s for s in specs if s["type"] not in but], ids=str)


def ends(run):
    return np.array([run.forecast.mean, run.forecast.lower[80], run.forecast.upper[80]])


@each(PLAIN + WRAPPED)
def test_changing_later_values_changes_no_earlier_forecast_or_fit(spec):
    y = seasonal(120, 4)
    y[[30, 101, 104]] = np.nan
    changed = np.concatenate([y[:105], y[105:] * 3 + 40])
    first, second = (run_model(spec, v, 4, test=20, horizon=3, refit=12) for v in (y, changed))
    np.testing.assert_array_equal(ends(first)[:, :6], ends(second)[:, :6])
    assert not np.allclose(first.forecast.mean[-1], second.forecast.mean[-1])
    assert first.summary.name == second.summary.name
    assert repr(first.summary.tables()) == repr(second.summary.tables())


def shop(seed, days=460):
    rng = np.random.default_rng(seed)
    promo, visits = (rng.random(days) < 0.2).astype(float), arma(days, [0.5], seed=seed + 50)[0]
    y = seasonal(days, 7, seed) + 30 * promo + 3 * np.roll(visits, 1)
    visits[[17, 200]] = np.nan
    return dated(y, "D", 7, known={"promo": promo}, past={"visits": visits})


def backtested(spec, series, origins, horizon):
    panel = [s.until(origins[0], horizon) for s in (series, shop(1), shop(2))]
    model = learnt(spec, panel, horizon)
    return backtest(model, series, origins, Scheme(horizon=horizon), 0)


@each(PLAIN + POOLED)
def test_no_column_reaches_a_forecast_before_its_time(spec):
    series, later = shop(0), np.arange(460) >= 452
    changed = dataclasses.replace(
        series,
        values=series.values + 99 * later,
        past={"visits": series.past["visits"] - 9 * later},
        known={"promo": series.known["promo"] + 5 * np.roll(later, 3) * later},
    )
    first, second = (ends(backtested(spec, s, np.arange(450, 458), 3)) for s in (series, changed))
    np.testing.assert_allclose(first[:, :3], second[:, :3], rtol=1e-6)
    frozen = spec["type"] == "mean"  # it reads nothing after its fit
    assert np.allclose(first[0, -1], second[0, -1]) == frozen


@pytest.mark.parametrize(
    "spec",
    [
        *({"type": name} for name in ("auto", "fast_arima", "boosting", "lstm")),
        *({"type": name, "pooled": True} for name in ("mlp", "boosting")),
        {"type": "auto_arima", "max_p": 1, "max_q": 0, "seasonal": False},
    ],
    ids=str,
)
def test_a_known_promotion_is_forecast(spec):
    series, origins = shop(0), np.arange(420, 460)
    errors = backtested(spec, series, origins, 1).forecast.mean[:, 0] - series.values[origins]
    assert abs(errors[series.known["promo"][origins] > 0].mean()) < 8  # of a lift of 30


@each(PLAIN, but=("intermittent",))
def test_units_change_no_forecast(spec):
    y = seasonal(120, 4)
    plain, moved = (run_model(spec, v, 4, test=12, horizon=2) for v in (y, 1e-8 * y))
    np.testing.assert_allclose(ends(moved) / 1e-8, ends(plain), atol=0.1)


@each(PLAIN, but=("intermittent",))
def test_a_huge_offset_costs_no_accuracy(spec):
    y = seasonal(120, 4)
    plain, moved = (run_model(spec, v, 4, test=12, horizon=2) for v in (y, y + 1e9))
    actual = actuals(y, np.arange(108, 119), 2)
    errors = [np.abs(f - actual).mean() for f in (moved.forecast.mean - 1e9, plain.forecast.mean)]
    assert errors[0] < errors[1] * (1.5 if spec["type"] in NEED_A_ZERO else 1.02)


@each(PLAIN, but=("auto_arima",))
def test_a_constant_series_continues(spec):
    found = run_model(spec, np.full(60, 42.5), 4, horizon=3).forecast.mean
    np.testing.assert_allclose(found, 42.5, rtol=1e-5)


@each(PLAIN)
def test_a_spike_at_the_end_explodes_nothing(spec):
    y = seasonal(100, 4, seed=4)
    y[-1] *= 4
    found, _ = forecast_of(spec, Series(y, 4), 24)
    assert np.abs(found.mean).max() < 3 * y[-1]


@each(PLAIN, but=(*BASELINES, "chronos"))  # Chronos-Bolt has no 95% interval
@pytest.mark.parametrize("slope", [5, -0.7])
def test_the_interval_after_a_long_gap_holds_the_truth(spec, slope):
    y = 200 + slope * np.arange(121) + arma(121, seed=6)[0]
    found, _ = forecast_of(spec, Series(np.append(y[:90], np.full(30, np.nan)), 4), 1)
    assert found.lower[95][0] < 200 + slope * 120 < found.upper[95][0]


@each(PLAIN, but=(*BASELINES, "chronos"))
def test_a_trend_goes_on_when_every_other_value_is_missing(spec):
    y = 100 + 5 * np.arange(125) + arma(125, seed=7)[0]
    holed = Series(np.where(np.arange(119) % 2, np.nan, y[:119]), 12)
    if spec["type"] == "subset_ar":
        with pytest.raises(SkipTask, match="fast_arima"):
            forecast_of(spec, holed, 6)
    else:
        np.testing.assert_allclose(forecast_of(spec, holed, 6)[0].mean, y[119:], atol=25)


@each(PLAIN + WRAPPED + POOLED)
def test_paths_agree_with_the_mean_and_the_quantiles(spec):
    y = seasonal(120, 4)
    y[[30, -1]] = np.nan
    found, _ = forecast_of(spec, Series(y, 4), 5)
    paths, width = found.sample(4000, 0), found.upper[80] - found.lower[80]
    assert paths.shape == (4000, 5)
    assert (np.abs(paths.mean(axis=0) - found.mean) < 0.06 * width).all()
    quantiles = np.array([found.lower[80], found.median, found.upper[80]])
    assert (np.abs(np.quantile(paths, [0.1, 0.5, 0.9], axis=0) - quantiles) < 0.12 * width).all()
