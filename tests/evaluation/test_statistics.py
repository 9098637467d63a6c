import functools

import numpy as np
import pytest
from scipy import linalg, stats
from statsmodels.stats.multitest import multipletests

from armabench.evaluation.scoring import ratio_interval
from armabench.evaluation.significance import diebold_mariano, holm, mean_interval, paired
from tests.helpers import arma, dataset


@pytest.mark.parametrize("replicates", [5, 20])
@pytest.mark.parametrize("order", [1, 4])
def test_the_interval_of_a_mean_excess_covers_and_stays_within_reason(replicates, order):
    """Least squares with a mean, on AR(1): each replicate's excess is known exactly."""
    excess = least_squares_excess(order)
    trials = np.random.default_rng(0).choice(excess, (2000, replicates))
    mean, error = trials.mean(axis=1), stats.sem(trials, axis=1)
    low, high = mean_interval(np.full(2000, replicates), mean, error, skewed=True)
    assert 0.93 < np.mean((low < excess.mean()) & (excess.mean() < high)) < 0.99
    assert low.min() > 0
    assert (high / mean).max() < 7


@functools.cache
def least_squares_excess(order):
    def excess(seed):
        windows = np.lib.stride_tricks.sliding_window_view(
            arma(500, [0.5], seed=seed)[0], order + 1
        )
        design = np.column_stack([np.ones(len(windows)), windows[:, :-1]])
        miss = np.linalg.lstsq(design, windows[:, -1])[0] - np.append(np.zeros(order), 0.5)
        return 100 * (
            miss[0] ** 2 + miss[1:] @ linalg.toeplitz(0.5 ** np.arange(order)) @ miss[1:] / 0.75
        )

    return np.array([excess(seed) for seed in range(2000)])


def test_equal_replicates_have_an_interval_of_no_width():
    ends = mean_interval(np.array([5, 5]), np.array([0.0, 2]), np.zeros(2), skewed=True)
    np.testing.assert_array_equal(ends, [[0, 2], [0, 2]])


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


@pytest.mark.parametrize("p", [[0.3], [0.04, 0.001, 0.03, 0.03, 0.6, 0.0, 0.7]])
def test_holm_equals_statsmodels_and_passes_over_withheld_tests(p):
    np.testing.assert_allclose(holm([*p, np.nan]), [*multipletests(p, method="holm")[1], np.nan])


def test_the_paired_test_equals_scipy():
    gaps = arma(12)[0] + 0.3
    found, expected = paired(gaps), stats.ttest_1samp(gaps, 0)
    assert (found.p_value, found.low, found.high) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval())
    )
