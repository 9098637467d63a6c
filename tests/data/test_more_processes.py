"""Structural, breaks, counts, vectors, gaps, regressors and ranges, against slow references."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy import linalg, stats
from statsmodels.tsa.arima_process import arma_acovf
from statsmodels.tsa.vector_ar.var_model import VARProcess, forecast

from armabench.core.series import Series
from armabench.data import DATA
from armabench.evaluation.asking import ask
from armabench.evaluation.backtest import actuals

CHANCES = np.array([0.02, 0.3, 0.5, 0.9])


def optimal(draw, origins, horizon):
    return ask(draw.optimum.fitted, draw.series, np.array(origins), horizon)


def conditional(covariance, y, origin, horizon):
    """A zero-mean normal vector's next values, given those of its first that were seen."""
    seen, ahead = np.flatnonzero(~np.isnan(y[:origin])), np.arange(origin, origin + horizon)
    gain = covariance[np.ix_(ahead, seen)] @ np.linalg.inv(covariance[np.ix_(seen, seen)])
    return gain @ y[seen], covariance[np.ix_(ahead, ahead)] - gain @ covariance[np.ix_(seen, ahead)]


def structural_covariance(n, level, slope, seasonal, amplitude, period):
    t = np.arange(n)
    shared, same_season = np.minimum.outer(t, t), np.equal.outer(t % period, t % period)
    slopes = np.maximum(t[:, None] - 1 - t, 0)  # what each of the slope's steps has added
    season = (amplitude**2 + seasonal**2 * shared) * (same_season - 1 / period)
    return np.eye(n) + level**2 * shared + slope**2 * slopes @ slopes.T + season


STRUCTURE = {"level": 0.4, "slope": 0.1, "seasonal": 0.3, "amplitude": 2.0, "period": 4}


@pytest.mark.parametrize(
    ("spec", "covariance"),
    [
        ({"type": "arma", "phi": 0.7, "theta": 0.4}, linalg.toeplitz(arma_acovf([1, -0.7], [1, 0.4], 50))),
        ({"type": "arfima", "d": 0.4}, linalg.toeplitz(DATA.build({"type": "arfima", "d": 0.4}).autocovariances(50))),
        ({"type": "structural"} | STRUCTURE, structural_covariance(50, **STRUCTURE)),
        ({"type": "structural", "slope": 0}, structural_covariance(50, 0.3, 0, 0, 0, 1)),
    ],
)  # fmt: skip
@given(seed=st.integers(0, 1000), missing=st.sampled_from([0, 0.4]))
def test_across_gaps_and_regressors_the_optimum_is_the_normal_conditional(
    spec, covariance, seed, missing
):
    keys = {"T": 50, "mu": 3, "sigma": 2, "beta": [1.5, -1], "missing": missing}
    draw = DATA.build(spec | keys).replicate(seed)
    level = 3 + 1.5 * draw.series.known["x1"] - draw.series.known["x2"]
    found = optimal(draw, [20, 21, 44], 6)
    for row, origin in enumerate([20, 21, 44]):
        mean, errors = conditional(4 * covariance, draw.values - level, origin, 6)
        np.testing.assert_allclose(found.mean[row], mean + level[origin : origin + 6], atol=1e-7)
        widths = (found.upper[95] - found.mean)[row]
        np.testing.assert_allclose(widths, 1.959964 * np.diag(errors) ** 0.5, rtol=1e-6)


def test_a_structural_series_has_the_covariance_that_its_filter_assumes():
    process = DATA.build({"type": "structural", "T": 14} | STRUCTURE)
    draws = np.array([process.simulate(np.random.default_rng(seed)) for seed in range(4000)])
    white = np.linalg.solve(np.linalg.cholesky(structural_covariance(14, **STRUCTURE)), draws.T)
    np.testing.assert_allclose(white @ white.T / 4000, np.eye(14), atol=0.08)


def test_the_optimum_of_breaks_is_the_mixture_over_every_history_of_jumps():
    draw = DATA.build(
        {"type": "breaks", "rate": 0.2, "size": 2, "T": 20, "mu": 1, "sigma": 3}
    ).replicate(3)
    x, found = (draw.values[:7] - 1) / 3, optimal(draw, [7], 2)
    weights, parts = [], []
    for jumps in itertools.product([0, 1], repeat=8):
        spell = np.cumsum([0, *jumps])
        covariance = 4 * np.equal.outer(spell, spell) + np.eye(9)
        chance = 0.2 ** sum(jumps) * 0.8 ** (8 - sum(jumps))
        weights.append(chance * stats.multivariate_normal.pdf(x, cov=covariance[:7, :7]))
        mean, errors = conditional(covariance, x, 7, 2)
        parts.append([1 + 3 * mean, 3 * np.diag(errors) ** 0.5])
    weights, (means, deviations) = np.array(weights) / sum(weights), np.swapaxes(parts, 0, 1)
    np.testing.assert_allclose(found.mean[0], weights @ means, rtol=1e-8)
    below = weights @ stats.norm.cdf(found.quantile(CHANCES), means, deviations)
    np.testing.assert_allclose(below, np.tile(CHANCES[:, None], 2), atol=2e-5)


def test_the_optimum_of_counts_is_a_power_of_their_transition_matrix():
    draw, counts = (
        DATA.build({"type": "inar", "phi": 0.7, "mu": 3, "T": 40}).replicate(0),
        np.arange(50),
    )
    arrivals = stats.poisson.pmf(counts, 0.9)
    step = np.array([np.convolve(stats.binom.pmf(counts, n, 0.7), arrivals)[:50] for n in counts])
    found = optimal(draw, range(10, 30), 3)
    for ahead in range(3):
        chances = np.linalg.matrix_power(step, ahead + 1)[draw.values[9:29].astype(int)]
        np.testing.assert_allclose(found.mean[:, ahead], chances @ counts)
        quantiles = (chances.cumsum(axis=1) < CHANCES[:, None, None]).sum(axis=2)
        np.testing.assert_array_equal(found.quantile(CHANCES)[..., ahead], quantiles)


@given(seed=st.integers(0, 1000))
def test_the_optimum_of_a_var_is_statsmodels_forecast(seed):
    draw = DATA.build(
        {"type": "var", "phi": {"random": 2}, "correlation": 0.4, "T": 60, "sigma": 2}
    ).replicate(seed)
    lags = np.reshape(list(draw.coefficients.values()), (3, 2, 3)).swapaxes(0, 1)
    reference = VARProcess(
        lags, None, 4 * (0.6 * np.eye(3) + 0.4), _params_info={"k_trend": 0, "k_exog_user": 0}
    )
    table = np.column_stack([draw.values, *draw.series.past.values()])
    mean = forecast(table[:50], lags, None, 5)
    upper = mean + 1.959963985 * reference.mse(5).diagonal(axis1=1, axis2=2) ** 0.5
    found = optimal(draw, [50], 5)
    assert reference.is_stable()
    np.testing.assert_allclose(
        [found.mean[0], found.upper[95][0]], [mean[:, 0], upper[:, 0]], atol=1e-7
    )


@pytest.mark.parametrize(
    "spec",
    [
        {"type": "structural", "period": 4, "seasonal": 0.2},
        {"type": "breaks", "rate": 0.1, "size": 1.5, "noise": "student_t", "df": 8},
        {"type": "inar", "phi": 0.8},
        {"type": "var", "correlation": 0.5},
        {"type": "arima", "theta": -0.4, "missing": 0.3, "beta": 2},
    ],
)
def test_each_simulation_has_the_errors_that_its_optimum_foresees(spec):
    draw, origins = DATA.build(spec | {"T": 12_000}).replicate(1), np.arange(100, 11_990, 4)
    found = optimal(draw, origins, 4)
    errors = actuals(draw.values, origins, 4) - found.mean
    foreseen = optimal(draw, origins[::10], 4).sample(200, 0) - found.mean[::10]
    scored = ~np.isnan(errors).any(axis=1)
    assert np.abs(stats.ttest_1samp(errors[scored], 0).statistic).max() < 4
    np.testing.assert_allclose(errors[scored].std(axis=0), foreseen.std(axis=(0, 1)), rtol=0.08)
    assert errors[scored].sum(axis=1).std() == pytest.approx(foreseen.sum(axis=2).std(), rel=0.08)
    if not np.isnan(expected := draw.expected_losses(origins, 4).squared).any():
        assert np.nanmean(errors**2 / expected) == pytest.approx(1, abs=0.06)


def test_ranges_are_drawn_for_each_replicate_and_survive_the_record():
    spec = {
        "type": "ar_garch",
        "phi": {"low": 0, "high": 0.5},
        "sigma": {"low": 1, "high": 100, "log": True},
    }
    process = DATA.build({"type": "ar_garch"} | DATA.build(spec | {"T": 50}).model_dump())
    draws = [process.replicate(seed) for seed in range(200)]
    phi, sigma = np.array([[d.coefficients["phi_1"], d.coefficients["sigma"]] for d in draws]).T
    assert (
        min(stats.kstest(u, "uniform").pvalue for u in (phi / 0.5, np.log(sigma) / np.log(100)))
        > 0.01
    )
    ahead = ask(draws[0].optimum.fitted, Series(draws[0].values), 50, 1).mean
    assert ahead[0, 0] == pytest.approx(phi[0] * draws[0].values[-1])


def test_a_draw_that_would_not_be_stationary_is_made_again():
    process = DATA.build(
        {"type": "ar", "T": 9, "phi": [{"low": -1.5, "high": 0.1}, {"low": -0.8, "high": 0.8}]}
    )
    drawn = [process.replicate(seed).coefficients for seed in range(60)]
    assert all(np.abs(np.roots([1, -c["phi_1"], -c["phi_2"]])).max() < 1 for c in drawn)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"type": "ar", "phi": {"low": 0.9, "high": 1.2}}, "not stationary"),
        ({"type": "inar", "phi": {"low": 0.2, "high": 1.2}}, "less than 1"),
        ({"type": "ar", "phi": {"low": 0.5}}, "range of phi must look like"),
        ({"type": "setar", "delay": {"low": 1, "high": 3}}, "delay cannot be a range"),
        ({"type": "ar", "phi": 0.5, "missing": 0.1, "noise": "student_t", "df": 5}, "across gaps"),
        ({"type": "arfima", "missing": 0.1, "T": 6000}, "limited to 5,000"),
        ({"type": "var", "phi": [[0.5, 0.1, 0.1], [0, 0.5, 0]]}, "a row for each"),
        ({"type": "var", "phi": [[1.0, 0.1], [0, 0.5]]}, "not stationary"),
    ],
)
def test_what_has_no_exact_optimum_is_refused(spec, message):
    with pytest.raises(ValidationError, match=message):
        DATA.build(spec)
