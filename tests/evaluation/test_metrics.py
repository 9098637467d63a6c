"""Each metric against a plain loop."""

import itertools
from statistics import NormalDist, fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from armabench import Forecast, Series
from armabench.core.forecast import DECILE_LEVELS
from armabench.evaluation.metrics import ExpectedLosses, Optimum, Trial
from armabench.evaluation.scoring import ACTUAL_TOTAL, score

DECILES = [k / 10 for k in range(1, 10)]


def pinball(y, mean, deviation):
    quantiles = {p: NormalDist(mean, deviation).inv_cdf(p) for p in DECILES}
    return 2 * fmean(p * (y - q) if y >= q else (1 - p) * (q - y) for p, q in quantiles.items())


def gaussian(mean, deviation):
    return Forecast.gaussian(mean, np.full(mean.shape, deviation), DECILE_LEVELS)


@given(st.integers(0, 999))
def test_metrics_equal_plain_loops_over_the_actuals_that_exist(seed):
    random = np.random.default_rng(seed)
    actual, mean, optimal = random.normal(2, 2, (3, 9, 2))
    actual[seed % 9, 0] = np.nan
    past = random.normal(size=12)
    trial = Trial(
        gaussian(mean, 1.5),
        actual,
        Series(past, 4),
        Optimum(gaussian(optimal, 1), ExpectedLosses(2.5)),
    )
    scores, reach = score(trial, [80], "rmse"), NormalDist(0, 1.5).inv_cdf(0.9)
    points = [p for p in zip(actual.flat, mean.flat, optimal.flat, strict=True) if p[0] == p[0]]

    def average(loss):
        return fmean(loss(*point) for point in points)

    mse, mae = average(lambda y, f, _: (y - f) ** 2), average(lambda y, f, _: abs(y - f))
    expected = {
        "rmse": mse**0.5,
        "mase": mae / fmean(abs(past[t] - past[t - 4]) for t in range(4, 12)),
        "rmsse": (mse / fmean((a - b) ** 2 for a, b in itertools.pairwise(past))) ** 0.5,
        "mape": average(lambda y, f, _: 100 * abs((y - f) / y)),
        "smape": average(lambda y, f, _: 200 * abs(y - f) / (abs(y) + abs(f))),
        "coverage_80": average(lambda y, f, _: abs(y - f) <= reach),
        "interval_score_80": average(lambda y, f, _: 2 * reach + 10 * max(abs(y - f) - reach, 0)),
        "excess_pct": 100 * average(lambda _, f, o: (f - o) ** 2) / 2.5,
    }
    assert {name: scores.overall[name] for name in expected} == pytest.approx(expected)
    size = average(lambda y, *_: abs(y))
    shares = {
        "wape": 100 * mae / size,
        "bias": 100 * average(lambda y, f, _: f - y) / size,
        "wql": average(lambda y, f, _: pinball(y, f, 1.5)) / size,
    }
    total = scores.overall[ACTUAL_TOTAL]
    assert {name: scores.overall[name] / total for name in shares} == pytest.approx(shares)
    assert scores.by_step["mae"][1] == pytest.approx(np.abs(actual - mean)[:, 1].mean())


def test_ratios_to_zero_and_missing_deciles_are_undefined():
    trial = Trial(Forecast(np.ones((2, 1))), np.array([[0.0], [2]]), Series(np.ones(9)))
    found = score(trial, [], "rmse").overall
    assert np.isnan([found[name] for name in ("mape", "mase", "rmsse", "wql")]).all()
    assert found["mae"] == 1


def test_the_naive_scale_passes_over_gaps():
    past = Series(np.array([1.0, 5, 2, 9, np.nan, 8]), 2)
    found = score(Trial(Forecast(np.zeros((1, 1))), np.ones((1, 1)), past), [], "rmse").overall
    assert found["mase"] == 1 / 2


@pytest.mark.parametrize(("shift", "deviation"), [(0, 1), (0, 2), (0.5, 1)])
@pytest.mark.parametrize("continuous", [False, True])
def test_excess_crps_is_the_expected_gap_in_pinball_loss(shift, deviation, continuous):
    outcomes = [NormalDist().inv_cdf((k + 0.5) / 1000) for k in range(1000)]
    zeros = np.zeros((1000, 1))
    forecast, actual = gaussian(zeros + shift, deviation), np.array(outcomes)[:, None]
    optimum = Optimum(gaussian(zeros, 1), continuous=continuous)
    found = score(Trial(forecast, actual, Series(np.ones(2)), optimum), [], "rmse").overall
    own, best = (fmean(pinball(y, *law) for y in outcomes) for law in ((shift, deviation), (0, 1)))
    assert found["excess_crps_pct_base"] == pytest.approx(best)
    assert found["excess_crps_pct"] == pytest.approx(100 * (own - best), abs=0.005)
