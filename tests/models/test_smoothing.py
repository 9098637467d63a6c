import numpy as np
import pytest
from scipy import stats

from armabench import Series
from tests.helpers import arma, dataset, forecast_of, seasonal
from tests.r_values import SMOOTHERS, THETAS

PARTS = {"N": "none", "A": "add", "M": "mul"}


def ets(form, damped=False):
    error, trend, season = (PARTS[letter] for letter in form)
    return {
        "type": "ets",
        "error": error,
        "trend": "damped" if damped else trend,
        "seasonal": season,
    }


@pytest.mark.parametrize("case", SMOOTHERS, ids=lambda case: f"{case[0]} {case[2]}")
def test_ets_is_as_likely_as_rs_and_forecasts_alike(case):
    name, period, form, damped, loglik, mean, upper = case
    found, summary = forecast_of(ets(form, damped), Series(dataset(name), period), 8)
    assert summary.loglik > loglik - 0.5
    if summary.loglik < loglik + 3:  # else R's simplex stopped at another, worse model
        half_width = np.subtract(upper, mean)
        assert np.abs((found.mean[[0, 7]] - mean) / half_width).max() < 0.2
        np.testing.assert_allclose((found.upper[95] - found.mean)[[0, 7]], half_width, rtol=0.12)


def test_the_likelihood_is_that_of_the_plain_recursion():
    y = dataset("heartrate")
    _, summary = forecast_of(ets("ANN"), Series(y), 1)

    def loglik(alpha):
        """Errors are linear in the first level, so the best one is a regression."""
        level, errors = 0.0, []
        for value in y:
            errors.append(value - level)
            level += alpha * errors[-1]
        fading = (1 - alpha) ** np.arange(len(y))
        errors = errors - fading * (fading @ errors) / (fading @ fading)
        return stats.norm.logpdf(errors, scale=np.sqrt(np.mean(errors**2))).sum()

    assert summary.loglik == pytest.approx(
        max(map(loglik, np.linspace(0.5, 0.9999, 200))), abs=0.02
    )


@pytest.mark.parametrize(("name", "period", "mean", "upper"), THETAS)
def test_theta_agrees_with_r(name, period, mean, upper):
    found, summary = forecast_of({"type": "theta"}, Series(dataset(name), period), 8)
    np.testing.assert_allclose(found.mean[[0, 7]], mean, rtol=2e-3)
    if name in ("lynx", "austres"):  # R does not scale the width by the season
        slope = next(
            row["value"] for row in summary.tables()["coefficients"] if row["term"] == "slope"
        )
        untaken = 1.96 * slope / 2 * np.arange(8)  # R's intervals leave out this half of the trend
        widths = np.sqrt((found.upper[95] - found.mean) ** 2 - untaken**2)[[0, 7]]
        np.testing.assert_allclose(widths, np.subtract(upper, mean), rtol=0.03)


@pytest.mark.parametrize("kind", ["ets", "ces", "theta"])
def test_gaps_cost_little_accuracy(kind):
    y = seasonal(132)
    holed = np.where(np.random.default_rng(0).random(120) < 0.15, np.nan, y[:120])
    found, _ = forecast_of({"type": kind}, Series(holed, 12), 12)
    assert np.abs(found.mean - y[120:]).mean() < 3


def test_ets_follows_a_long_season():
    shape = np.tile(5 * arma(168, [0.8], seed=1)[0], 7)
    y = 200 + shape + arma(len(shape))[0]
    found, _ = forecast_of({"type": "ets"}, Series(y[:-168], 168), 168)
    assert np.abs(found.mean - y[-168:]).mean() < 1.2
