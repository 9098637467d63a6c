import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.tsa.seasonal import STL
from statsmodels.tsa.stattools import adfuller, kpss

from armabench import FastArima, SkipTask
from armabench.kernels.sarima import stationarity
from tests.helpers import AR8, arma, dataset, seasonal
from tests.r_values import DIAGNOSTICS, FITS


@pytest.mark.parametrize("row", FITS, ids=lambda row: f"{row[0]}{row[3]}")
def test_given_orders_agree_with_r(row):
    name, log, blanks, order, season, period, constant, loglik, aicc, error, mean, upper = row
    y = np.log(dataset(name)) if log else dataset(name)
    y[blanks] = np.nan
    model = FastArima(order=order, seasonal_order=season, period=period, constant=constant).fit(y)
    assert model.loglik == pytest.approx(loglik, abs=0.01)
    assert model.aicc == pytest.approx(aicc, abs=0.02)
    assert model.standard_errors.iloc[0] == pytest.approx(error, rel=0.02)
    ends = model.forecast(12).iloc[[0, -1]]
    np.testing.assert_allclose(ends["forecast"], mean, rtol=1e-3)
    np.testing.assert_allclose(ends["upper_95"], upper, rtol=1e-3)


@pytest.mark.parametrize("row", DIAGNOSTICS, ids=lambda row: row[0])
def test_differences_agree_with_r(row):
    name, period, d, seasonal_d = row[:4]
    assert stationarity.choose_differences(dataset(name), period)[1] == seasonal_d
    assert stationarity.choose_differences(dataset(name), 1, kpss_alone=True)[0] == d


@pytest.mark.filterwarnings("ignore")
@given(st.integers(0, 999), st.integers(60, 400), st.floats(-0.5, 1))
def test_test_statistics_equal_statsmodels(seed, n, phi):
    y = arma(n, [phi], seed=seed)[0]
    assert stationarity.kpss(y, 3) == pytest.approx(kpss(y, nlags=3)[0])
    assert stationarity.adf(y, 4) == pytest.approx(adfuller(y, 4, autolag=None)[0])


@pytest.mark.parametrize(("n", "period"), [(25, 12), (144, 12), (90, 4), (300, 7), (208, 52)])
def test_seasonal_strength_is_that_of_statsmodels_stl(n, period):
    y = seasonal(n, period) + 5 * arma(n, seed=1)[0]
    parts = STL(y, period, 11, seasonal_deg=0).fit(inner_iter=2, outer_iter=0)
    expected = 1 - parts.resid.var() / (parts.resid + parts.seasonal).var()
    assert stationarity.seasonal_strength(y, period) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("phi", "d"), [(0.95, 0), (1.0, 1)])
def test_persistent_series_are_told_from_random_walks(phi, d):
    found = [
        stationarity.choose_differences(arma(2000, [phi], seed=s)[0], 1)[0] for s in range(200)
    ]
    assert np.mean(np.equal(found, d)) >= 0.95


@pytest.mark.parametrize(
    ("phi", "theta"),
    [([0.5], []), ([0.5, 0.3], []), (AR8, []), ([0.5], [0.4]), ([], [-0.9]), ([0.99], [])],
)
def test_defaults_come_within_a_fifth_of_a_percent_of_the_optimum(phi, theta):
    y, optimal = arma(20000, phi, theta)
    found = FastArima().fit(y[:16000]).forecast_from(y, range(16000, 20000)).mean[:, 0]
    assert 100 * np.mean((found - optimal[16000:]) ** 2) <= 0.2


@given(st.integers(0, 999), st.sampled_from([(1e-8, 0), (1, 1e9), (1e12, -1e12)]), st.booleans())
def test_units_and_offset_change_nothing(seed, change, with_season):
    y = seasonal(seed=seed) if with_season else arma(150, [0.7], seed=seed)[0]
    scale, offset = change
    plain, moved = (FastArima(period=12).fit(v) for v in (y, scale * y + offset))
    assert (plain.order, plain.seasonal_order) == (moved.order, moved.seasonal_order)
    np.testing.assert_allclose((moved.forecast(6) - offset) / scale, plain.forecast(6), atol=0.02)


@pytest.mark.parametrize(
    ("y", "period", "expected"),
    [
        ([7.25] * 30, 12, [7.25] * 3),
        ([3, 8, 1, 6] * 9, 4, [3, 8, 1]),
        (0.1 * np.arange(40), 12, [4.0, 4.1, 4.2]),
        ([90, 10] * 25 + arma(50)[0] / 1e3, 1, [90, 10, 90]),
        ([3, 8, 1, 6] * 4 + [3, np.nan, 1, 6] + [3, 8, 1, 6] * 4, 4, [3, 8, 1]),
    ],
)
def test_exact_patterns_continue(y, period, expected):
    found = FastArima(period=period).fit(y).forecast(3)["forecast"]
    np.testing.assert_allclose(found, expected, atol=0.02)


def test_short_series_are_refused_or_kept_simple():
    with pytest.raises(SkipTask, match="at least 6 points"):
        FastArima().fit([4, 6.5, 5])
    model = FastArima(period=12).fit(seasonal(14))
    assert model.seasonal_order == (0, 0, 0)
    assert "under two seasons" in model.summary()


@given(st.lists(st.floats(-1e6, 1e6) | st.just(np.nan), min_size=1, max_size=60), st.integers(1, 7))
def test_any_series_gives_a_finite_forecast_or_a_reason(y, period):
    try:
        forecast = FastArima(period=period).fit(y).forecast(5)
    except SkipTask as reason:
        assert "at least" in str(reason) or "needs" in str(reason)
    else:
        assert np.isfinite(forecast["forecast"]).all()


def test_a_year_of_daily_data_gets_seasonal_terms():
    model = FastArima(period=365).fit(seasonal(1095, 365))
    error = model.forecast(365)["forecast"].to_numpy() - seasonal(1460, 365)[1095:]
    assert model.seasonal_order[1] == 1
    assert np.abs(error).mean() < 2


def test_fixed_parts_stay_fixed_and_exhaustive_search_tries_every_order():
    y = dataset("lynx")
    assert FastArima(order=[None, 1, 0]).fit(y).trace["model"].str.contains(",1,0\\)").all()
    trace = FastArima(stepwise=False, max_p=2, max_q=1, information_criterion="bic").fit(y).trace
    assert len(trace) == 6
    one = FastArima(order=[2, 0, 0]).fit(y)
    assert trace.set_index("model")["criterion"]["ARIMA(2,0,0) with mean"] == pytest.approx(
        one.bic, abs=0.02
    )


def test_averaging_weighs_the_candidates_by_their_criterion():
    y = arma(200, [0.5])[0]
    model = FastArima(average=True, max_p=1, max_q=1).fit(y)
    trace = model.trace.query("weight > 0")
    akaike = np.exp(-(trace["criterion"] - trace["criterion"].min()) / 2)
    np.testing.assert_allclose(trace["weight"], akaike / akaike.sum())
    orders = [[int(n) for n in name[6:11].split(",")] for name in trace["model"]]
    singles = [FastArima(order=order).fit(y).forecast(3)["forecast"] for order in orders]
    assert len(singles) > 1
    np.testing.assert_allclose(
        model.forecast(3)["forecast"], trace["weight"] @ np.array(singles), atol=0.01
    )


def test_a_long_ar_does_not_end_the_search_for_a_short_ma():
    assert FastArima().fit(arma(16000, [], [0.6, -0.2, 0.3])[0]).order[2] >= 3
