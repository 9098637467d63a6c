"""The kernels behind simnet's inputs, against slow and obvious versions."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.tsa.arima_process import arma2ma
from statsmodels.tsa.stattools import pacf_burg

from armabench.kernels.features import rows as layout
from armabench.kernels.features.autoregression import autoregress
from armabench.kernels.features.seasons import remove_season
from armabench.models.simnet.inputs import cycle_lengths, rows_of
from armabench.training.calendars import CALENDARS
from armabench.training.dice import Dice
from armabench.training.examples import simulate
from tests.helpers import arma

STEPS = np.array([[1, 2, 13, 400]])


@numba.njit
def call(function, *arguments):
    """Helpers are compiled for other kernels alone."""
    return function(*arguments)


def any_series(seed):
    dice = Dice(np.random.PCG64(seed))
    series = simulate(dice, dice.pick(CALENDARS), int(dice.size(8, 600)))
    origin = int(dice.choice(np.flatnonzero(~np.isnan(series.values)))) + 1
    return series, np.array([origin])


def test_the_autoregression_is_burgs_and_forecasts_as_theory_does():
    y = arma(4000, [0.5, -0.3])[0]
    path, errors, partials = call(autoregress, y, False, 5)
    np.testing.assert_allclose(partials, pacf_burg(y, 30)[0][1:], atol=1e-8)
    assert path[0] == pytest.approx(0.5 * y[-1] - 0.3 * y[-2], abs=0.08)
    theory = np.sqrt(np.cumsum(arma2ma([1, -0.5, 0.3], [1], 5) ** 2))
    np.testing.assert_allclose(errors, theory, rtol=0.03)


def test_a_season_is_found_beside_a_trend_and_an_outlier_but_not_in_noise():
    season, ahead = np.random.default_rng(0).normal(size=12), np.zeros(3)
    y = 0.3 * np.arange(62) + np.resize(season, 62)
    y[30] += 100
    assert call(remove_season, y, 12.0, np.array([1, 2, 13]), ahead) > 0.99
    np.testing.assert_allclose(ahead, (season - season.mean())[[2, 3, 2]], atol=0.03)
    noise = [arma(240, seed=seed)[0] for seed in range(30)]
    assert np.mean([call(remove_season, y, 24.0, STEPS[0, :3], ahead) for y in noise]) < 0.3


@pytest.mark.parametrize(
    ("periods", "cycles"),
    [((), [1, 7, 7]), ((24,), [24, 168, 168]), ((7, 365.25), [7, 364, 365.25]), ((5, 7), [5, 7, 7])],
)  # fmt: skip
def test_cycles(periods, cycles):
    assert cycle_lengths(periods).tolist() == cycles


@given(st.integers(0, 10**6), st.sampled_from([1e-9, 3.7, 1e12]))
def test_rows_are_finite_and_depend_on_no_unit_and_no_later_value(seed, unit):
    series, origin = any_series(seed)
    plain = rows_of(series.values, series.periods, origin, STEPS)
    changed = np.append(unit * series.values[: origin[0]], [-1e30, 5])
    other = rows_of(changed, series.periods, origin + np.array([0, 2]), STEPS.repeat(2, axis=0))
    assert np.isfinite(plain.features).all()
    np.testing.assert_allclose(other.features[:1], plain.features, atol=1e-3, rtol=1e-3)
    np.testing.assert_allclose(other.scales[:1] / unit, plain.scales, rtol=1e-5)


def test_the_last_column_of_each_kind_is_the_last_one_written():
    """Were a count wrong, a column would be empty or be left out."""
    y = 100 + arma(80)[0]
    found = rows_of(y, (12,), np.array([80]), STEPS)
    zero, spread, nearness = (
        found.features[0, :, end - 1]
        for end in np.cumsum([layout.CANDIDATES, layout.ERRORS, layout.TRAITS])
    )
    np.testing.assert_allclose(zero, (-found.anchors / found.scales)[0], rtol=1e-5)
    np.testing.assert_allclose(spread * found.scales[0], np.abs(y - y.mean()).mean(), rtol=1e-5)
    np.testing.assert_allclose(nearness, 2 / STEPS[0], rtol=1e-6)
