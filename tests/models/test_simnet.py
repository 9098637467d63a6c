"""The shipped network."""

import hashlib
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from armabench import Series
from armabench.models import MODELS
from armabench.models.compose.assembly import traits_of
from armabench.models.compose.whole_numbers import counted_unit
from armabench.models.simnet.fitted import mean_of
from armabench.models.simnet.network import CHANCES
from armabench.models.simnet.shipped import WEIGHTS
from tests.helpers import arma, forecast_of, run_model

SIMNET = {"type": "simnet"}


def test_the_weights_are_small_hold_no_pickle_and_are_the_revision():
    assert len(WEIGHTS.read_bytes()) < 4_000_000
    assert {array.dtype.name for array in np.load(WEIGHTS, allow_pickle=False).values()} == {
        "float16"
    }
    revision = traits_of(MODELS.build(SIMNET)).revisions["simnet_weights"]
    assert f"{revision:012x}" == hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()[:12]


def test_neither_it_nor_auto_imports_torch():
    code = """
import sys, armabench
for model in ("simnet", "auto"):
    armabench.fit([t % 7 + t % 5 for t in range(200)], model=model).forecast(3).sample(5)
assert not {"torch", "sklearn"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@given(st.integers(0, 1000), st.floats(-1e6, 0), st.floats(-0.9, 0.9))
def test_an_offset_changes_nothing_where_zero_has_no_meaning(seed, offset, phi):
    y = arma(60, [phi], seed=seed)[0]
    y -= y.mean()
    plain, moved = (forecast_of(SIMNET, Series(v, 12), 4)[0] for v in (y, y + offset))
    np.testing.assert_allclose(moved.table() - offset, plain.table(), atol=1e-3)
    np.testing.assert_allclose(moved.mean - offset, plain.mean, atol=1e-3)


@pytest.mark.parametrize("phi", [-0.8, 0, 0.6, 0.95])
def test_it_is_near_the_optimum_of_an_autoregression_and_its_intervals_hold(phi):
    y, optimal = arma(1500, [phi], seed=3)
    found = run_model(SIMNET, y, test=500).forecast
    assert np.mean((found.mean[:, 0] - optimal[1000:]) ** 2) < 0.04
    assert np.mean(found.upper[80] - found.lower[80]) == pytest.approx(2 * 1.28, rel=0.1)


@pytest.mark.parametrize("period", [1, 4, 12])
def test_an_exact_line_and_season_go_on_exactly(period):
    y = 7 + 0.37 * np.arange(70) + np.resize(np.random.default_rng(0).normal(size=period), 70)
    np.testing.assert_allclose(forecast_of(SIMNET, Series(y[:40], period), 30)[0].mean, y[40:])


@pytest.mark.parametrize(("length", "horizon"), [(1, 3), (3, 50), (300, 2500), (100_000, 2)])
def test_any_length_and_horizon_give_ordered_quantiles_that_hold_the_level(length, horizon):
    found, _ = forecast_of(SIMNET, Series(20 + arma(length)[0], 24), horizon)
    table = found.quantile([0.001, 0.1, 0.5, 0.9, 0.999])
    assert (np.diff(table, axis=0) >= 0).all()
    assert np.abs(found.median - 20).max() < 6


@pytest.mark.parametrize(
    ("length", "first", "period"), [(300, 20, 12), (120, 60, 1), (3300, 300, 1)]
)
def test_intervals_hold_after_one_value_has_ended_a_long_gap(length, first, period):
    inside = []
    for seed in range(20):
        y = 100 + arma(length + 3, seed=seed)[0]
        y[first : length - 1] = np.nan
        found, _ = forecast_of(SIMNET, Series(y[:length], period), 3)
        inside.append((found.lower[95] < y[length:]) & (y[length:] < found.upper[95]))
    assert np.mean(inside) > 0.85


def test_a_season_that_was_seen_once_is_not_taken_for_exact():
    y = np.zeros(68)
    y[18:40] = np.random.default_rng(0).poisson(40, 22)
    found, _ = forecast_of(SIMNET, Series(y, 52), 6)
    assert (found.upper[95] - found.lower[95])[2:].min() > 10


@pytest.mark.parametrize("place", [0, 30])
def test_a_sentinel_value_does_not_drown_the_rest(place):
    y = 100 + arma(80)[0]
    y[place] = 999_999_999_999
    assert forecast_of(SIMNET, Series(y), 6)[0].mean == pytest.approx(100, abs=2)


def test_very_slow_sellers_get_their_rate_on_average():
    sales = np.random.default_rng(0).poisson(0.05, (40, 400)).astype(float)
    means = [forecast_of(SIMNET, Series(y, 7), 7)[0].mean.mean() for y in sales]
    assert np.mean(means) == pytest.approx(0.05, rel=0.3)


def test_a_season_that_nobody_declared_is_found():
    y = 50 + 8 * np.resize(np.random.default_rng(1).normal(size=37), 640) + arma(640)[0]
    assert np.abs(forecast_of(SIMNET, Series(y[:600]), 40)[0].mean - y[600:]).mean() < 2.5


@pytest.mark.parametrize(
    ("law", "tolerance"),
    [(stats.norm(-3, 2), 1e-9), (stats.lognorm(0.3), 0.025), (stats.expon(), 0.05), (stats.poisson(0.3), 0.15)],
)  # fmt: skip
def test_the_mean_is_near_that_of_known_distributions(law, tolerance):
    assert mean_of(law.ppf(CHANCES)[:, None], law.support()[0])[0] == pytest.approx(
        law.mean(), rel=tolerance
    )


def test_a_small_chance_of_a_crisis_hardly_moves_the_mean():
    grid = np.where(CHANCES <= 0.1, 300, stats.norm(1000, 10).ppf(CHANCES))
    assert mean_of(grid[:, None], 1.0)[0] == pytest.approx(1000, abs=15)


@pytest.mark.parametrize(
    ("values", "unit"),
    [([0, 2, 5], 1), ([0, 0.25, np.nan, 1], 0.25), ([0, 600, 900], 300), ([1, 2], None), ([0, 0], None), ([0, 1, np.pi], None)],
)  # fmt: skip
def test_the_unit_that_a_series_counts_in(values, unit):
    assert counted_unit(np.array(values, float)) == unit
