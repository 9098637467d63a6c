"""The filter against dense linear algebra and statsmodels, on random models."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import toeplitz
from statsmodels.tsa.arima_process import arma_acovf
from statsmodels.tsa.statespace.sarimax import SARIMAX
from statsmodels.tsa.statespace.tools import constrain_stationary_univariate

from armabench.kernels.sarima.estimation import likelihoods
from armabench.kernels.sarima.model import Sarima, differencing, unit_trend

NONE = np.zeros(0)


def stationary(most):
    return st.lists(st.floats(-1.5, 1.5), max_size=most).map(
        lambda free: constrain_stationary_univariate(np.array(free)) if free else NONE
    )


@st.composite
def cases(draw):
    phi, theta, big_phi, big_theta = (draw(stationary(most)) for most in (3, 3, 1, 2))
    d, seasonal_d, period = (draw(st.integers(*ends)) for ends in ((0, 1), (0, 1), (4, 7)))
    model = Sarima(phi, -theta, big_phi, -big_theta, d, seasonal_d, period)
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    y = model.simulate(rng.standard_normal(draw(st.sampled_from([50, 400]))))
    blank = rng.random(len(y)) < draw(st.sampled_from([0, 0, 0.05, 0.4]))
    blank[: model.warm_up + 1] = False
    return model, np.where(blank, np.nan, y)


def parameters(model):
    return np.concatenate([model.phi, model.theta, model.seasonal_phi, model.seasonal_theta])


def reference(model, y, **options):
    order = (len(model.phi), model.d, len(model.theta))
    season = (len(model.seasonal_phi), model.seasonal_d, len(model.seasonal_theta), model.period)
    return SARIMAX(y, order=order, seasonal_order=season, use_exact_diffuse=True, **options)


def loglik(model, y):
    delta = differencing(model.d, model.seasonal_d, model.period)
    blocks = (model.phi, model.theta, model.seasonal_phi, model.seasonal_theta, ())
    order = np.array([len(block) for block in blocks])
    data = (y, delta, np.ones(len(y)), 0.0, model.period)
    return likelihoods(data, order, np.append(parameters(model), 0.0)[None])[0]


def statsmodels_loglik(model, y):
    """With the variance concentrated out, over the values after the diffuse start."""
    run = reference(model, y).filter([*parameters(model), 1.0]).filter_results
    counts = ~np.isnan(y)
    if model.warm_up:
        counts &= run.forecasts_error_diffuse_cov[0, 0] < 1e-9
    errors, variances = run.forecasts_error[0, counts], run.forecasts_error_cov[0, 0, counts]
    n = len(errors)
    return -0.5 * (
        n * np.log(2 * np.pi * np.mean(errors**2 / variances)) + n + np.log(variances).sum()
    )


@given(cases())
def test_likelihood_equals_statsmodels_with_and_without_gaps(case):
    assert loglik(*case) == pytest.approx(statsmodels_loglik(*case), abs=1e-4)


def test_gaps_among_the_first_season_are_diffuse():
    model = Sarima(np.array([0.5]), NONE, NONE, np.array([-0.4]), 1, 1, 4)
    y = model.simulate(np.random.default_rng(0).standard_normal(60))
    y[[1, 3, 20]] = np.nan
    assert loglik(model, y) == pytest.approx(statsmodels_loglik(model, y), abs=1e-4)


@given(cases())
def test_forecasts_from_many_origins_equal_statsmodels_from_each_past(case):
    model, y = case
    origins = np.array([model.warm_up + 3, 31, 32, len(y)])
    mean, variance = model.forecast(y, origins, 9)
    for row, origin in enumerate(origins):
        expected = reference(model, y[:origin]).filter([*parameters(model), 1.0]).get_forecast(9)
        np.testing.assert_allclose(mean[row], expected.predicted_mean, atol=1e-5)
        np.testing.assert_allclose(variance[row], expected.var_pred_mean, rtol=1e-5)


@given(stationary(3), st.lists(st.floats(-2, 2), max_size=3))
def test_simulation_has_the_stationary_covariance_from_its_first_value(phi, theta):
    model = Sarima(phi, np.array(theta), NONE, NONE)
    root = np.array([model.simulate(unit) for unit in np.eye(12)]).T
    expected = toeplitz(arma_acovf([1, *-phi], [1, *theta], 12))
    np.testing.assert_allclose(root @ root.T, expected, atol=1e-7 * expected[0, 0])


def test_non_invertible_theta_of_two_has_optimal_variance_four():
    model = Sarima(NONE, np.array([2.0]), NONE, NONE)
    assert model.forecast(np.ones(200), np.array([200]), 2)[1][0] == pytest.approx([4, 5])


@pytest.mark.parametrize(("d", "seasonal_d"), [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (2, 1)])
def test_unit_trend_has_differences_of_one(d, seasonal_d):
    trend = unit_trend(30, d, seasonal_d, 4)
    if seasonal_d:
        trend = trend[4:] - trend[:-4]
    np.testing.assert_allclose(np.diff(trend, d), 1)


def test_a_long_gap_is_not_taken_for_a_diffuse_start():
    model = Sarima(NONE, np.array([0.3]), NONE, NONE, 2, 0, 4)
    y = model.simulate(np.random.default_rng(0).standard_normal(600))
    y[100:500] = np.nan
    assert loglik(model, y) == pytest.approx(statsmodels_loglik(model, y), abs=1e-3)
