"""The floor and `estimate: posterior`, against dense likelihoods that are integrated by brute force."""

import itertools

import numpy as np
import pytest
from scipy import linalg, special, stats
from statsmodels.tsa.arima_process import arma_acovf

from armabench import FastArima
from armabench.core.contract import FitContext
from armabench.core.errors import SkipTask
from armabench.core.series import Series
from armabench.data import DATA
from armabench.evaluation.asking import ask
from armabench.evaluation.audit import audited
from armabench.posterior import floor
from tests.helpers import ahead, arma, dataset, forecast_of, seasonal

RANDOM = {"type": "arma", "phi": {"random": 2}, "theta": {"random": 1}}


def floor_of(spec, series):
    return DATA.build(spec).floor().fit(series, FitContext())


def midpoints(low, high, count):
    return low + (high - low) * (np.arange(count) + 0.5) / count


def dense(y, covariance, design):
    """The log marginal likelihood, the next value's mean, and its t's scale, by generalised least squares."""
    seen = np.flatnonzero(~np.isnan(y))
    inverse, x, y = np.linalg.inv(covariance[np.ix_(seen, seen)]), design[seen], y[seen]
    information, freedom = x.T @ inverse @ x, len(seen) - x.shape[1]
    slopes = np.linalg.solve(information, x.T @ inverse @ y)
    rest, gain = y - x @ slopes, covariance[-1, seen] @ inverse
    squares, lever = rest @ inverse @ rest, design[-1] - gain @ x
    logs = (
        np.linalg.slogdet(inverse)[1]
        - np.linalg.slogdet(information)[1]
        - freedom * np.log(squares)
    )
    variance = (
        covariance[-1, -1]
        - gain @ covariance[-1, seen]
        + lever @ np.linalg.solve(information, lever)
    )
    return logs / 2, design[-1] @ slopes + gain @ rest, np.sqrt(variance * squares / freedom)


def mixture(y, covariances, design=None):
    design = np.ones((len(y) + 1, 1)) if design is None else design
    logs, means, scales = np.array([dense(y, c, design) for c in covariances]).T
    return special.softmax(logs), means, scales


def arma_covariance(n, phi=(), theta=()):
    return linalg.toeplitz(arma_acovf([1, *(-c for c in phi)], [1, *theta], n + 1))


def ar1_by_brute_force(y, phis, log_density, width):
    """Sum over a grid of phi, the mean and the scale, with nothing integrated by hand."""
    phi, mu, sigma = np.ix_(
        phis, y.mean() + midpoints(-width, width, 160), np.exp(midpoints(-2, 2, 50))
    )
    shrink = np.sqrt(1 - phi**2)
    logs = log_density((y[0] - mu) * shrink / sigma) + np.log(shrink) - len(y) * np.log(sigma)
    for before, value in itertools.pairwise(y):
        logs = logs + log_density((value - mu - phi * (before - mu)) / sigma)
    return (special.softmax(logs) * (mu + phi * (y[-1] - mu))).sum()


@pytest.mark.parametrize(
    ("phi", "low", "high"), [({"random": 1}, -0.9, 0.9), ({"low": 0.2, "high": 0.6}, 0.2, 0.6)]
)
def test_the_floor_of_an_ar1_is_the_integral_over_phi_the_mean_and_the_scale(phi, low, high):
    y = 5 + arma(25, [0.6], seed=2)[0]
    fitted = floor_of({"type": "ar", "phi": phi}, Series(y))
    expected = ar1_by_brute_force(y, midpoints(low, high, 200), lambda e: -(e**2) / 2, 12)
    assert ahead(fitted, Series(y), 1).mean[0] == pytest.approx(expected, abs=1e-4)
    assert fitted.summary.name == "posterior mean, by quadrature"


def test_under_heavy_tails_the_floor_uses_their_likelihood():
    y = arma(25, [0.6], seed=2)[0]
    y[8:] += 9 * 0.6 ** np.arange(17)
    spec = {"type": "ar", "phi": {"random": 1}, "noise": "student_t", "df": 3}
    heavy, normal = (
        ar1_by_brute_force(y, midpoints(-0.9, 0.9, 100), density, 10)
        for density in (lambda e: -2 * np.log1p(e**2), lambda e: -(e**2) / 2)
    )
    assert (
        abs(ahead(floor_of(spec, Series(y)), Series(y), 1).mean[0] - heavy)
        < abs(heavy - normal) / 6
    )


def test_across_gaps_and_regressors_the_floor_is_the_mixture_of_dense_forecasts():
    spec = {"type": "ma", "theta": 0.5, "beta": [2], "missing": 0.2, "mu": 7, "T": 41}
    series = DATA.build(spec).replicate(1).series
    past, design = series.until(40, 1), np.column_stack([np.ones(41), series.known["x1"]])
    covariances = [arma_covariance(40, theta=[theta]) for theta in midpoints(-1, 1, 100)]
    weights, means, scales = mixture(past.values, covariances, design)
    found = ahead(floor_of(spec, past), past, 1)
    assert found.mean[0] == pytest.approx(weights @ means, abs=1e-4)
    below = weights @ stats.t.cdf(
        found.upper[95], np.isfinite(past.values).sum() - 2, means, scales
    )
    assert below == pytest.approx(0.975, abs=0.001)


def test_the_floor_of_long_memory_is_the_integral_over_d():
    y = DATA.build({"type": "arfima", "T": 40}).replicate(0).values
    gammas = (
        DATA.build({"type": "arfima", "d": float(d)}).autocovariances(41)
        for d in midpoints(-0.499, 0.499, 100)
    )
    weights, means, _ = mixture(y, map(linalg.toeplitz, gammas))
    found = ahead(floor_of({"type": "arfima", "T": 40}, Series(y)), Series(y), 1)
    assert found.mean[0] == pytest.approx(weights @ means, abs=1e-4)


def test_a_drifting_walk_has_a_floor_in_closed_form():
    y = arma(30)[0].cumsum()
    found = ahead(floor_of({"type": "arima", "mu": 0.5}, Series(y)), Series(y), 3)
    steps, changes = np.arange(1, 4), np.diff(y)
    np.testing.assert_allclose(found.mean, y[-1] + steps * changes.mean())
    widths = stats.t.ppf(0.975, 28) * changes.std(ddof=1) * np.sqrt(steps + steps**2 / 29)
    np.testing.assert_allclose(found.upper[95] - found.mean, widths)


@pytest.mark.parametrize("seed", range(3))
def test_both_samplers_find_the_integral_over_two_coefficients(seed):
    y, grid = arma(30, [0.7], [0.4], seed)[0], midpoints(-1, 1, 40)
    weights, means, _ = mixture(y, [arma_covariance(30, [a], [b]) for a in grid for b in grid])
    doubt = np.sqrt(weights @ (means - weights @ means) ** 2)
    by_population = ahead(
        floor_of({"type": "arma", "phi": 0.7, "theta": 0.4}, Series(y)), Series(y), 1
    ).mean[0]
    by_chain = (
        FastArima(order=(1, 0, 1), estimate="posterior").fit(y).forecast(1)["forecast"].iloc[0]
    )
    assert [by_population, by_chain] == pytest.approx([weights @ means] * 2, abs=0.25 * doubt)


def test_the_chain_weighs_orders_and_a_unit_root_by_their_evidence():
    y, grid, t = arma(25, [0.75], seed=5)[0], midpoints(-1, 1, 400), np.arange(26)
    walk = 1.0 + np.minimum.outer(t, t)
    covariances = [
        np.eye(26),
        walk,
        walk + np.outer(t, t) * (1 + np.diff(y).mean() ** 2 / np.diff(y).var()),
        *(arma_covariance(25, [a]) for a in grid),
    ]
    weights, means, _ = mixture(y, covariances)
    weights *= [0.75 * 0.15, 0.125, 0.125, *[0.75 * 0.85 / 400] * 400]
    weights /= weights.sum()
    model = FastArima(max_p=1, max_q=0, max_d=1, estimate="posterior").fit(y)
    points = model._regression.posterior.posterior.points
    assert 0.1 < weights[1:3].sum() == pytest.approx((points[:, 0] == 1).mean(), abs=0.08)
    assert model.forecast(1)["forecast"].iloc[0] == pytest.approx(
        weights @ means, abs=0.25 * np.sqrt(weights @ (means - weights @ means) ** 2)
    )


def test_from_30_points_the_posterior_beats_the_likelihood_and_its_intervals_hold():
    process, errors, covered = DATA.build(RANDOM | {"T": 31}), [], []
    for draw in map(process.replicate, range(150)):
        y, optimal = draw.values[:30], ask(draw.optimum.fitted, draw.series, 30, 1).mean[0, 0]
        best, mean = (
            FastArima(estimate=how).fit(y).forecast(1).iloc[0]
            for how in ("likelihood", "posterior")
        )
        errors.append([(best["forecast"] - optimal) ** 2, (mean["forecast"] - optimal) ** 2])
        covered.append(np.diff(stats.norm.cdf(mean[["lower_95", "upper_95"]], optimal)))
    assert np.mean(errors, axis=0)[1] < 0.7 * np.mean(errors, axis=0)[0]
    assert 0.93 < np.mean(covered) < 0.97


def test_the_floor_learns_from_the_past_of_each_origin_and_from_nothing_later():
    spec, series = {"type": "ar", "phi": 0.5}, Series(arma(200, [0.5])[0])
    found = audited(floor_of(spec, series.until(20)), series, np.arange(20, 200), 1, [95]).mean
    late = ahead(floor_of(spec, series.until(199)), series.until(199), 1).mean
    frozen = ahead(floor_of(spec, series.until(20)), series.until(20), 1).mean
    assert found[-1] == pytest.approx(late, abs=0.02)
    assert found[0] == pytest.approx(frozen)


def test_samples_that_disagree_are_reported(monkeypatch):
    series = Series(arma(300, [0.9, -0.5], [0.8])[0])
    assert not floor_of(RANDOM, series).summary.notes
    monkeypatch.setattr(floor, "SIZES", (3,))
    assert "disagree" in floor_of(RANDOM, series).summary.notes[0]


def test_a_nonlinear_process_has_no_floor():
    with pytest.raises(SkipTask, match="only for the linear processes"):
        DATA.build({"type": "setar"}).floor()


def posterior_of(y, horizon, **options):
    return forecast_of({"type": "fast_arima", "estimate": "posterior"} | options, y, horizon)[0]


@pytest.mark.parametrize("drift", [1, 30, 3000])
def test_a_steep_trend_is_not_taken_for_noise(drift):
    y = Series(np.cumsum(drift + arma(40)[0]))
    for options in ({}, {"order": [0, 1, 0]}):
        found = posterior_of(y, 12, **options)
        assert found.mean[-1] == pytest.approx(y.values[-1] + 12 * drift, abs=4)
        assert 10 < found.upper[95][-1] - found.lower[95][-1] < 30  # 13.6 at the true parameters


def test_a_remote_tail_does_not_make_the_forecast_of_logs():
    y = dataset("lynx")[:15]
    assert posterior_of(Series(y), 12, transform="log").mean.max() < 3 * y.max()


def test_a_cycle_without_noise_is_continued():
    np.testing.assert_allclose(
        posterior_of(Series(np.tile([1.0, 2.0], 15)), 4).mean, [1, 2, 1, 2], atol=1e-3
    )


def test_a_season_that_was_never_seen_gets_no_interval():
    y = np.where(np.arange(140) % 7 == 6, np.nan, seasonal(140, 7))
    found = posterior_of(Series(y, 7), 7, seasonal_order=[0, 1, 1])
    assert np.isnan(found.upper[95]).tolist() == [False] * 6 + [True]
