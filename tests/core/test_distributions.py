import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from armabench.core.dependence import like_past_errors
from armabench.core.derived import Blend, Mapped, Selected, Stacked, Widened
from armabench.core.distributions import Counts, Normal, Scaled
from armabench.core.errors import InputError
from armabench.core.forecast import Forecast
from armabench.core.tails import ErrorSample

STEPS, P = np.arange(1.0, 7), np.array([0.025, 0.2, 0.5, 0.9])
WALK = Normal(np.full((1, 6), 3.0), STEPS[None], np.ones)
NOISE = Scaled(np.zeros((1, 6)), np.ones((1, 6)))
WALKS = 3 + np.random.default_rng(0).standard_normal((20_000, 6)).cumsum(axis=1)
ENDS = Forecast.of(WALK, [50, 80], flat=True)


def variance_of_sum(covariance):
    return covariance(STEPS[:, None], STEPS).sum()


OF_WALK = variance_of_sum(np.minimum)
# Each kind, with the exact variance of the sum of its steps.
KINDS = {
    "normal": (WALK, OF_WALK),
    "normal, with a doubtful state": (Normal(WALK.mean, WALK.variance + 4, np.ones), OF_WALK + 4 * 36),
    "constant widths": (NOISE, 6),
    "growing widths": (Forecast.gaussian(np.zeros(6), STEPS**0.5).distribution, OF_WALK),
    "ends": (Forecast(ENDS.mean, ENDS.lower, ENDS.upper).distribution, OF_WALK),
    "paths": (Forecast.from_paths(WALKS).distribution, OF_WALK),
    "counts": (Counts(np.full((1, 6), 2.0), 3.0, 1.0), 6 * 6),
    "shifted": (Mapped.shifted(WALK, STEPS[None]), OF_WALK),
    "widened": (Widened(WALK.mean, WALK, np.array(2.0)), OF_WALK + 4 * 36),
    "blend": (Blend(NOISE.mean, [NOISE, Normal(NOISE.mean, NOISE.scale, np.zeros)], np.array([3.0, 1])), 6 + 30 / 4),
    "selected": (Selected.of(Stacked.of([NOISE, WALK]), np.array([1]), np.array([4, 5])), 5 + 6 + 2 * 5),
}  # fmt: skip


@pytest.mark.parametrize("kind", KINDS)
def test_paths_have_the_mean_the_quantiles_and_the_exact_spread_of_their_sum(kind):
    distribution, variance = KINDS[kind]
    paths = distribution.sample(20_000, np.random.default_rng(1))
    np.testing.assert_allclose(paths.mean(axis=0), distribution.mean, atol=0.07)
    np.testing.assert_allclose(np.quantile(paths, P, axis=0), distribution.quantile(P), atol=0.16)
    assert paths.sum(axis=2).std() == pytest.approx(variance**0.5, rel=0.03)


@pytest.mark.parametrize("kind", KINDS)
def test_a_blend_of_one_keeps_its_dependence(kind):
    distribution, variance = KINDS[kind]
    paths = Blend(distribution.mean, [distribution], np.ones(1)).sample(
        20_000, np.random.default_rng(1)
    )
    assert paths.sum(axis=2).std() == pytest.approx(variance**0.5, rel=0.03)


@given(st.sampled_from(list(KINDS)), st.lists(st.floats(1e-6, 1 - 1e-6), min_size=2, max_size=5), st.integers(1, 3))  # fmt: skip
def test_quantiles_never_cross_and_a_seed_repeats_its_paths(kind, chances, n):
    forecast = Forecast.of(KINDS[kind][0], flat=True)
    assert (np.diff(forecast.quantile(sorted(chances)), axis=0) >= -1e-12).all()
    np.testing.assert_array_equal(
        forecast.sample(n, 5), forecast.sample(n, np.random.default_rng(5))
    )
    assert forecast.sample(n).shape == (n, *forecast.mean.shape)


def test_quantiles_are_scipys_and_numpys():
    np.testing.assert_array_equal(
        KINDS["counts"][0].quantile(P)[:, 0, 0], stats.nbinom.ppf(P, 1, 1 / 3)
    )
    np.testing.assert_allclose(
        Forecast.from_paths(WALKS).quantile(P), np.quantile(WALKS, P, axis=0)
    )
    np.testing.assert_allclose(
        KINDS["ends"][0].quantile(P)[:, 0], stats.norm.ppf(P[:, None], 3, STEPS**0.5)
    )


def test_a_withheld_level_stays_withheld_and_paths_do_without_it():
    forecast = Forecast(ENDS.mean, ENDS.lower, ENDS.upper).with_levels([80, 95])
    assert np.isnan(forecast.upper[95]).all()
    assert np.isnan(forecast.quantile(0.975)).all()
    np.testing.assert_allclose(forecast.quantile(0.9), ENDS.upper[80])
    np.testing.assert_allclose(forecast.sample(5000, 0).std(axis=0), STEPS**0.5, rtol=0.02)


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda: Forecast([1.0]).sample(5), "calibrate: true"),
        (lambda: ENDS.quantile(90), "between 0 and 1"),
        (lambda: ENDS.sample(0), "from 1"),
        (lambda: Forecast.from_paths([1.0, 2.0]), r"\(paths, horizon\)"),
    ],
)
def test_what_cannot_be_answered_says_why(ask, words):
    with pytest.raises(InputError, match=words):
        ask()


def test_a_forecast_can_be_pickled():
    for forecast in (ENDS, Forecast.from_paths(WALKS[:9]), Forecast.gaussian([1.0], 2.0)):
        np.testing.assert_array_equal(
            pickle.loads(pickle.dumps(forecast)).sample(3, 0), forecast.sample(3, 0)
        )


def test_past_errors_give_their_correlation_as_far_as_they_are_many():
    rng = np.random.default_rng(0)
    past = rng.multivariate_normal([0, 0], [[1, -8], [-8, 100]], 3000)
    prior = rng.standard_normal((20_000, 1, 2))
    many, none = (
        np.corrcoef(like_past_errors(e, 1, prior, rng)[:, 0].T)[0, 1] for e in (past, past[:0])
    )
    assert (many, none) == pytest.approx((-0.8, 0), abs=0.03)


def test_few_errors_get_students_tails_and_many_their_own():
    np.testing.assert_allclose(
        ErrorSample.of(np.array([2.0, -2.0]), 4).quantile(P), stats.t.ppf(P, 4, scale=2)
    )
    skewed = np.random.default_rng(0).exponential(size=1000)
    ample = ErrorSample.of(skewed, 1000, is_ample=True)
    np.testing.assert_allclose(ample.quantile(P), np.quantile(skewed, P))
    assert ample.quantile(np.array([1 - 1e-7])) > skewed.max()
