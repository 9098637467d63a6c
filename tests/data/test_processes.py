import itertools

import numpy as np
import pytest
from pydantic import ValidationError
from scipy import integrate, linalg, stats
from statsmodels.tsa.arima_process import arma2ma

from armabench.core.series import Series
from armabench.data import DATA
from armabench.evaluation.asking import ask
from armabench.evaluation.backtest import actuals
from tests.helpers import ahead, replicate


def optimal_errors(spec, horizon, length=60_000, step=1):
    process = DATA.build(spec | {"T": length})
    y = process.simulate(np.random.default_rng(1))
    origins = np.arange(500, length - horizon, step)
    forecast = ask(process.optimum(), Series(y), origins, horizon)
    return actuals(y, origins, horizon), forecast, y[origins - 1]


@pytest.mark.parametrize(
    ("spec", "ar", "ma"),
    [
        ({"type": "white_noise", "mu": 3}, [1], [1]),
        ({"type": "ar", "phi": 0.5, "mu": -4}, [1, -0.5], [1]),
        ({"type": "arma", "phi": [0.5], "theta": [0.4]}, [1, -0.5], [1, 0.4]),
        ({"type": "ma", "theta": [2.0]}, [1], [2, 1]),
        ({"type": "arima", "theta": [-0.3], "mu": 0.2}, [1, -1], [1, -0.3]),
        (
            {"type": "sarima", "d": 1, "D": 1, "period": 4, "seasonal_theta": [-0.6], "mu": 0.01},
            [1, -1, 0, 0, -1, 1],
            [1, 0, 0, 0, -0.6],
        ),
    ],
)
def test_the_oracles_error_agrees_with_theory_at_every_step(spec, ar, ma):
    actual, forecast, _ = optimal_errors(spec | {"sigma": 2.0}, 10)
    theory = 4 * np.cumsum(arma2ma(ar, ma, 10) ** 2)
    np.testing.assert_allclose(((actual - forecast.mean) ** 2).mean(axis=0), theory, rtol=0.04)
    np.testing.assert_allclose(
        (forecast.upper[95] - forecast.mean)[-1], 1.959964 * theory**0.5, rtol=1e-5
    )


@pytest.mark.parametrize(
    "spec",
    [
        {"type": "setar", "mu": 5.0, "sigma": 3.0},
        {"type": "nonlinear_ar", "noise": "student_t", "df": 6},
        {"type": "ar_garch"},
        {"type": "markov_switching", "scales": [0.5, 2]},
        {"type": "ar", "phi": 0.8, "noise": "student_t", "df": 4},
    ],
)
def test_optimal_errors_are_unpredictable_and_intervals_cover(spec):
    actual, forecast, last = optimal_errors(spec, 3, length=24_000, step=4)
    for known in (np.ones_like(last), last - last.mean(), np.sign(last - last.mean())):
        assert (
            np.abs(stats.ttest_1samp((actual - forecast.mean) * known[:, None], 0).statistic).max()
            < 4
        )
    for level in (80, 95):
        inside = (forecast.lower[level] <= actual) & (actual <= forecast.upper[level])
        np.testing.assert_allclose(inside.mean(axis=0), level / 100, atol=0.025)


def test_two_steps_of_a_sine_autoregression_match_the_closed_form():
    forecast = ahead(DATA.build({"type": "nonlinear_ar"}).optimum(), Series(np.array([0.8])), 2)
    first = 0.3 * 0.8 + 1.5 * np.sin(1.2)
    second = 0.3 * first + 1.5 * np.sin(1.5 * first) * np.exp(-(1.5**2) / 2)
    assert forecast.mean[0] == pytest.approx(first)
    assert forecast.mean[1] == pytest.approx(second, abs=0.04)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"type": "ar", "phi": [1.0]}, "not stationary"),
        ({"type": "ar", "phi": [2.0, -1.0]}, "not stationary"),
        ({"type": "ma", "theta": 2.0, "noise": "student_t", "df": 5}, "not invertible"),
        ({"type": "ar", "phi": 0.5, "theta": 0.1}, "Extra"),
        ({"type": "setar", "phi_low": -2.0, "phi_high": -0.6}, "stationary"),
        ({"type": "ar_garch", "alpha": 0.2}, "alpha \\+ beta"),
        ({"type": "white_noise", "noise": "student_t"}, "needs df"),
    ],
)
def test_processes_without_an_exact_optimum_are_refused(spec, message):
    with pytest.raises(ValidationError, match=message):
        DATA.build(spec)


def test_arfima_autocovariances_are_the_integral_of_its_spectrum():
    process = DATA.build({"type": "arfima", "d": 0.3, "phi": 0.5, "theta": -0.2})

    def density(w, lag):
        z = np.exp(-1j * w)
        return abs((1 - 0.2 * z) / (1 - 0.5 * z)) ** 2 * abs(1 - z) ** -0.6 * np.cos(lag * w)

    expected = [integrate.quad(density, 0, np.pi, (lag,))[0] / np.pi for lag in range(6)]
    np.testing.assert_allclose(process.autocovariances(6), expected, rtol=1e-6)


def test_the_arfima_optimum_is_the_gaussian_conditional_distribution():
    process = DATA.build({"type": "arfima", "d": 0.4, "phi": 0.3, "T": 60, "mu": 2, "sigma": 3})
    y, oracle = replicate(process, 0)
    covariance = 9 * linalg.toeplitz(process.autocovariances(54))
    gain = covariance[50:, :50] @ np.linalg.inv(covariance[:50, :50])
    variance = np.diag(covariance[50:, 50:] - gain @ covariance[:50, 50:])
    found = ahead(oracle, Series(y[:50]), 4)
    np.testing.assert_allclose(found.mean, 2 + gain @ (y[:50] - 2))
    np.testing.assert_allclose(found.upper[95] - found.mean, 1.959964 * variance**0.5, rtol=1e-6)


def test_the_switching_optimum_is_the_mean_over_every_path_of_regimes():
    intercepts, phi, scales, stay = [1.0, -2.0], [0.6, -0.3], [0.7, 1.5], [0.9, 0.7]
    spec = {"intercepts": intercepts, "phi": phi, "scales": scales, "stay": stay}
    y, oracle = replicate(DATA.build({"type": "markov_switching", "T": 100} | spec), 1)
    seen, total, means = 7, 0, np.zeros(3)
    for path in itertools.product([0, 1], repeat=seen + 2):  # from the second value on
        chance = [0.75, 0.25][path[0]]
        for a, b in itertools.pairwise(path):
            chance *= stay[a] if a == b else 1 - stay[a]
        values = list(y[:seen])
        for t, j in enumerate(path, 1):
            centre = intercepts[j] + phi[j] * values[t - 1]
            if t < seen:
                chance *= np.exp(-(((y[t] - centre) / scales[j]) ** 2) / 2) / scales[j]
            else:
                values.append(centre)
        total, means = total + chance, means + chance * np.array(values[seen:])
    np.testing.assert_allclose(ahead(oracle, Series(y[:seen]), 3).mean, means / total)


def test_random_coefficients_differ_by_replicate_and_each_has_its_own_optimum():
    process, drawn = DATA.build({"type": "ar", "phi": {"random": 3}, "T": 500}), set()
    for seed in range(20):
        (y, oracle), coefficients = replicate(process, seed), process.replicate(seed).coefficients
        phi = np.array(list(coefficients.values()))
        assert np.abs(np.roots([1, *-phi])).max() < 1
        assert ahead(oracle, Series(y), 1).mean[0] == pytest.approx(phi @ y[:-4:-1])
        drawn.add(tuple(phi))
    assert len(drawn) == 20
