import numpy as np
import pandas as pd
import pytest

from armabench import FastArima, InputError
from tests.helpers import arma, dataset, seasonal
from tests.r_values import REGRESSIONS


def test_a_date_index_gives_the_period_the_gaps_and_the_future_dates():
    values = seasonal()
    dated = pd.Series(values, pd.date_range("2001-01-31", periods=96, freq="ME"))
    found = FastArima().fit(dated.drop(dated.index[40]).iloc[::-1]).forecast(2)
    values[40] = np.nan
    np.testing.assert_allclose(found, FastArima(period=12).fit(values).forecast(2))
    assert list(found.index) == [pd.Timestamp("2009-01-31"), pd.Timestamp("2009-02-28")]


@pytest.mark.parametrize(
    "index",
    [
        pd.period_range("2001Q1", periods=42, freq="Q"),
        pd.date_range("2021-02-20", periods=42, freq="D", tz="Europe/Berlin"),
        pd.date_range("2021-03-27", periods=42, freq="h", tz="Europe/Berlin"),
        pd.bdate_range("2021-03-01", periods=42),
        pd.RangeIndex(100, 184, 2),
    ],
)
def test_the_forecast_continues_the_index(index):
    found = FastArima().fit(pd.Series(arma(40)[0], index[:40])).forecast(2)
    assert list(found.index) == list(index[40:])


def test_the_summary_calls_the_mean_a_mean():
    model = FastArima(order=[1, 0, 0]).fit(20 + arma(3000, [0.7])[0])
    assert model.coefficients.to_dict() == pytest.approx({"ar1": 0.7, "mean": 20}, abs=0.2)
    assert "ARIMA(1,0,0) with mean" in model.summary()
    assert model.residuals.var() == pytest.approx(model.sigma2, rel=0.01)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: FastArima(max_pp=1), "Did you mean max_p"),
        (lambda: FastArima().forecast(1), "fit first"),
        (lambda: FastArima().fit(np.ones((9, 2))), "one dimension"),
        (lambda: FastArima().fit(arma(30)[0]).forecast(0), "horizon"),
        (lambda: FastArima().fit(arma(30)[0]).forecast(1, [0.95]), "percentages"),
        (lambda: FastArima().fit(arma(30)[0]).forecast_from(np.ones(30), [9, 31]), "origins"),
    ],
)
def test_misuse_is_named(misuse, message):
    with pytest.raises(InputError, match=message):
        misuse()


def test_dates_held_as_text_still_order_the_series():
    dated = pd.Series(seasonal(), pd.date_range("2001-01-01", periods=96, freq="MS"))
    as_text = dated.set_axis(dated.index.strftime("%Y-%m-%d")).iloc[::-1]
    pd.testing.assert_frame_equal(
        FastArima().fit(as_text).forecast(2),
        FastArima().fit(dated).forecast(2),
        check_index_type=False,
    )


def test_a_season_that_was_never_observed_gets_no_interval():
    y = seasonal()
    y[7::12] = np.nan
    model = FastArima(period=12).fit(y)
    assert model.forecast(12)["upper_95"].isna().tolist() == [month == 7 for month in range(12)]
    assert "never observed" in model.summary()


@pytest.mark.parametrize("case", REGRESSIONS, ids=lambda case: str(case[:2]))
def test_regression_with_arima_errors_agrees_with_r(case):
    order, seasonal_order, constant, blanks, loglik, slope, error, mean, upper = case
    y = np.log(dataset("wineind"))
    t = np.arange(len(y) + 3)
    X = pd.DataFrame({"wave": np.cos(t * t / 50), "flag": t % 7 == 0})
    y[blanks] = np.nan
    model = FastArima(period=12, order=order, seasonal_order=seasonal_order, constant=constant)
    last = model.fit(y, X[:-3]).forecast(3, X=X[-3:]).iloc[-1]
    assert model.loglik == pytest.approx(loglik, abs=0.01)
    assert model.coefficients["wave"] == pytest.approx(slope, abs=error / 20)
    assert model.standard_errors["wave"] == pytest.approx(error, rel=0.05)
    assert [last["forecast"], last["upper_95"]] == pytest.approx([mean, upper], abs=0.003)


def test_constant_and_collinear_regressors_change_no_forecast():
    x = arma(203, seed=5)[0]
    y = 3 * x[:200] + arma(200, [0.5])[0]
    plain = pd.DataFrame({"x": x})
    found = [
        FastArima().fit(y, X[:200]).forecast(3, X=X[200:])
        for X in (plain, plain.assign(same=7.0, double=2 * x))
    ]
    np.testing.assert_allclose(*found, atol=1e-6)
    with pytest.raises(InputError, match="give X with x"):
        FastArima().fit(y, plain[:200]).forecast(3)
