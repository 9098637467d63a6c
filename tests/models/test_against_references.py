import numpy as np
import pmdarima
import pytest
from pydantic import ValidationError
from statsmodels.tsa.ar_model import AutoReg

from armabench import SkipTask
from armabench.core.series import Series
from armabench.models import MODELS
from tests.helpers import arma, dataset, forecast_of, run_model, seasonal

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("mean", [4, 4, 4]),
        ("naive", [9, 9, 9]),
        ("seasonal_naive", [4, 9, 4]),
        ("drift", [10.6, 12.2, 13.8]),
    ],
)
def test_baselines_by_hand(kind, expected):
    run = run_model({"type": kind}, [1, 2, 4, 4, np.nan, 9, 0, 0, 0], 2, test=3, horizon=3)
    np.testing.assert_allclose(run.forecast.mean[0], expected)


@pytest.mark.parametrize("options", [{"d": 0, "m": 1}, {"d": 1, "m": 1}, {"d": 0, "D": 1, "m": 4}])
def test_frozen_auto_arima_forecasts_are_pmdarimas_own(options):
    y = (
        seasonal(100, 4)
        if options["m"] > 1
        else 7 + arma(100, [0.6], [0.3])[0] + options["d"] * np.arange(100)
    )
    bounds = {"start_p": 1, "start_q": 1, "max_p": 1, "max_q": 1, "max_P": 1, "max_Q": 1} | options
    run = run_model({"type": "auto_arima"} | bounds, y, test=10, horizon=4)
    centre, scale = y[:90].mean(), y[:90].std()
    z = (y - centre) / scale
    theirs = pmdarima.auto_arima(z[:90], **bounds).arima_res_.append(z[90:95]).get_forecast(4)
    np.testing.assert_allclose(
        run.forecast.mean[5], centre + scale * theirs.predicted_mean, atol=2e-3
    )
    np.testing.assert_allclose(
        run.forecast.upper[95][5], centre + scale * theirs.conf_int()[:, 1], atol=2e-3
    )
    assert len(run.summary.tables()["trace"]) > 1


def test_auto_arima_is_skipped_where_it_would_exhaust_memory():
    with pytest.raises(SkipTask, match="GB of memory"):
        run_model({"type": "auto_arima"}, seasonal(1095, 365), 365)


def test_subset_ar_is_least_squares_on_the_significant_lags():
    y = 5 + arma(3003, [0.5, 0, 0, 0, -0.3])[0]
    run = run_model({"type": "subset_ar", "alpha": 1e-6}, y, test=3, horizon=3)
    lags = [int(lag) for lag in run.summary.name[3:-1].split(",")]
    assert {1, 5} <= set(lags) <= {1, 2, 3, 4, 5}
    expected = AutoReg(y[:3000], lags).fit().get_prediction(3000, 3002)
    np.testing.assert_allclose(run.forecast.mean[0], expected.predicted_mean)
    np.testing.assert_allclose(run.forecast.upper[95][0], expected.conf_int()[:, 1], atol=0.01)


@pytest.mark.parametrize("points", range(25, 31))
def test_auto_arima_fits_just_over_two_seasons(points):
    spec = {"type": "auto_arima", "max_p": 1, "max_q": 1, "max_P": 0, "max_Q": 0}
    y = seasonal(points + 1)
    assert abs(run_model(spec, y, 12, test=1).forecast.mean[0, 0] - y[-1]) < 15


@pytest.mark.parametrize("options", [{"alpha": 0.5}, {"random": True}, {"n_fits": 3}])
def test_auto_arima_refuses_options_that_would_mislead(options):
    with pytest.raises(ValidationError, match=next(iter(options))):
        MODELS.build({"type": "auto_arima"} | options)


def test_a_log_transform_is_the_model_on_logs_and_refuses_zeros():
    y = dataset("airpassengers")
    logged = run_model({"type": "drift"}, np.log(y), horizon=2).forecast
    found = run_model({"type": "drift", "transform": "log"}, y, horizon=2).forecast
    np.testing.assert_allclose(found.upper[95], np.exp(logged.upper[95]))
    with pytest.raises(SkipTask, match="above 0"):
        run_model({"type": "drift", "transform": "boxcox"}, y - y.min())


def test_tuning_picks_the_lowest_trial_and_repeats_with_its_seed():
    tune = {"trials": 6, "space": {"max_lag": [1, 6], "alpha": {"low": 0.001, "high": 0.1}}}
    y = arma(600, [0, 0, 0, 0, 0.8])[0]
    first, again, other = (
        run_model({"type": "subset_ar", "tune": tune}, y, seed=s) for s in (1, 1, 2)
    )
    assert "max_lag=6" in first.summary.name
    assert first.summary.tables()["trials"] == again.summary.tables()["trials"]
    assert first.summary.tables()["trials"] != other.summary.tables()["trials"]


@pytest.mark.parametrize("transform", ["log", "boxcox"])
def test_after_a_transform_the_mean_is_the_mean_and_the_median_the_median(transform):
    y = np.exp(3 + 0.8 * arma(4000)[0])
    found, _ = forecast_of({"type": "mean", "transform": transform}, Series(y), 1)
    assert (found.mean[0], found.median[0]) == pytest.approx((y.mean(), np.median(y)), rel=0.04)
    assert found.sample(100_000, 0).mean() == pytest.approx(found.mean[0], rel=0.01)


def test_the_mean_after_a_log_is_the_lognormals():
    y = dataset("lynx")
    logs, _ = forecast_of({"type": "naive"}, Series(np.log(y)), 4)
    found, _ = forecast_of({"type": "naive", "transform": "log"}, Series(y), 4)
    variance = ((logs.upper[95] - logs.mean) / 1.959964) ** 2
    np.testing.assert_allclose(found.mean, np.exp(logs.mean + variance / 2), rtol=1e-4)
