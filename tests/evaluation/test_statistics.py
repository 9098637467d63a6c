import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from armabench import Forecast, Series
from armabench.evaluation.metrics import mase_scale, ratio_interval, score
from armabench.evaluation.significance import diebold_mariano, holm, paired
from tests.helpers import arma, dataset


@given(st.integers(0, 999))
def test_metrics_equal_plain_loops_over_the_actuals_that_exist(seed):
    actual, mean, optimal = np.random.default_rng(seed).normal(5, 2, (3, 9, 2))
    actual[seed % 9, 0] = np.nan
    found, by_step = score(Forecast(mean, {80: mean - 1}, {80: mean + 2}), actual, optimal, 0.5)
    points = [
        p for p in zip(actual.flat, mean.flat, optimal.flat, strict=True) if not np.isnan(p[0])
    ]

    def average(loss):
        return sum(loss(*point) for point in points) / len(points)

    expected = {
        "rmse": average(lambda y, f, _: (y - f) ** 2) ** 0.5,
        "mase": average(lambda y, f, _: abs(y - f) / 0.5),
        "mape": average(lambda y, f, _: 100 * abs((y - f) / y)),
        "smape": average(lambda y, f, _: 200 * abs(y - f) / (abs(y) + abs(f))),
        "coverage_80": average(lambda y, f, _: f - 1 <= y <= f + 2),
        "interval_score_80": average(lambda y, f, _: 3 + 10 * max(f - 1 - y, 0, y - f - 2)),
        "excess_pct": 100
        * average(lambda _, f, o: (f - o) ** 2)
        / average(lambda y, _, o: (y - o) ** 2),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert by_step["mae"][1] == pytest.approx(np.abs(actual - mean)[:, 1].mean())


def test_ratios_to_zero_are_undefined():
    found, _ = score(
        Forecast(np.ones((2, 1))), np.array([[0.0], [2]]), None, mase_scale(Series(np.ones(9)))
    )
    assert np.isnan([found["mape"], found["mase"]]).all()
    assert mase_scale(Series(np.array([1.0, 5, 2, 9, np.nan, 8]), 2)) == 2


def test_the_excess_interval_covers_under_autocorrelation():
    truth, hits = 0.81 / 0.19, 0  # forecasting the mean of an AR(1) with phi 0.9
    for seed in range(300):
        y, optimal = arma(4000, [0.9], seed=seed)
        low, high = ratio_interval(optimal[:, None] ** 2, (y - optimal)[:, None] ** 2)
        hits += low <= truth <= high
    assert 0.91 <= hits / 300 <= 0.98


@pytest.mark.parametrize(
    ("horizon", "statistic", "p"), [(1, -2.825938, 0.00558392), (3, -3.174477, 0.00193863)]
)
def test_diebold_mariano_agrees_with_r(horizon, statistic, p):
    """The figures are those of dm.test in R's forecast 9.0.2."""
    y = dataset("lynx")
    found = diebold_mariano(np.diff(y) ** 2 - (y[1:] - y.mean()) ** 2, horizon)
    assert (found.statistic, found.p_value) == pytest.approx((statistic, p), rel=1e-5)


@pytest.mark.parametrize(("origins", "horizon"), [(30, 1), (200, 1), (60, 6), (300, 12)])
def test_equally_good_forecasts_are_seldom_called_different(origins, horizon):
    def loss(seed):
        return arma(origins, theta=[1.0] * (horizon - 1), seed=seed)[0] ** 2

    p = [diebold_mariano(loss(2 * s) - loss(2 * s + 1), horizon).p_value for s in range(1500)]
    assert 0.01 < np.mean(np.less(p, 0.05)) < 0.07


def test_the_test_is_withheld_for_few_origins_or_equal_forecasts():
    assert np.isnan(diebold_mariano(arma(9)[0], 1).p_value)
    assert np.isnan(diebold_mariano(arma(30)[0], 12).p_value)
    assert np.isnan(diebold_mariano(np.zeros(50), 1).p_value)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_equals_statsmodels_and_passes_over_withheld_tests(p):
    np.testing.assert_allclose(holm([*p, np.nan]), [*multipletests(p, method="holm")[1], np.nan])


def test_the_paired_test_equals_scipy():
    gaps = arma(12)[0] + 0.3
    found, expected = paired(gaps), stats.ttest_1samp(gaps, 0)
    assert (found.p_value, found.low, found.high) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval())
    )
