"""The spread of a 12-step sum of sampled paths, against its exact value."""

import numpy as np
import pytest
from pmdarima.datasets import load_sunspots
from scipy.linalg import toeplitz
from statsmodels.tsa.arima_process import arma2ma, arma_acovf

from armabench import FitContext, Series
from armabench.api.inputs import model_block
from armabench.data import DATA
from armabench.evaluation.asking import ask
from armabench.evaluation.backtest import actuals
from armabench.models.compose.assembly import assemble
from tests.fixtures.running import plugin
from tests.helpers import ahead, arma, forecast_of, replicate, seasonal

STEPS = np.arange(12)


def spread(forecast):
    return forecast.sample(20_000, 0).sum(axis=1).std()


def of_response(psi, sigma=1.0):
    return sigma * np.sqrt(np.sum(np.cumsum(psi) ** 2))


def terms_of(summary):
    return {row["term"]: row["value"] for row in summary.tables()["coefficients"]}


@pytest.mark.parametrize(("phi", "theta", "d"), [(0.8, 0.3, 0), (-0.7, -0.2, 0), (0.4, -0.8, 1)])
def test_arima(phi, theta, d):
    y = arma(400, [phi], [theta])[0]
    spec = {"type": "fast_arima", "order": [1, d, 1]}
    found, summary = forecast_of(spec, Series(y.cumsum() if d else y), 12)
    terms = terms_of(summary)
    psi = arma2ma([1, -terms["ar1"]], [1, terms["ma1"]], 12)
    assert spread(found) == pytest.approx(
        of_response(psi.cumsum() if d else psi, terms["sigma"]), rel=0.02
    )


@pytest.mark.parametrize(("phi", "theta"), [(0.9, 0.0), (0.5, 2.5), (0.0, -0.95), (0.95, -0.5)])
@pytest.mark.parametrize(("seen", "gap"), [(3, 0), (30, 0), (30, 5)])
def test_a_linear_oracle_with_little_data_or_a_gap(phi, theta, seen, gap):
    covariance = toeplitz(arma_acovf([1, -phi], [1, theta], seen + gap + 12))
    across = covariance[-12:, :seen]
    exact = covariance[-12:, -12:] - across @ np.linalg.solve(covariance[:seen, :seen], across.T)
    oracle = DATA.build({"type": "arma", "phi": phi, "theta": theta}).optimum()
    series = Series(np.append(np.ones(seen), np.full(gap, np.nan)))
    assert spread(ahead(oracle, series, 12)) == pytest.approx(exact.sum() ** 0.5, rel=0.03)


def test_additive_ets():
    y = seasonal(200, 4) + arma(200, seed=5)[0].cumsum() + 3 * arma(200, [0, 0, 0, 0.99], seed=6)[0]
    spec = {"type": "ets", "error": "add", "trend": "add", "seasonal": "add"}
    found, summary = forecast_of(spec, Series(y, 4), 12)
    terms = terms_of(summary)
    psi = terms["alpha"] + terms["beta"] * STEPS + terms["gamma"] * (STEPS % 4 == 0)
    assert spread(found) == pytest.approx(of_response([1, *psi[1:]], terms["sigma"]), rel=0.02)


def test_multiplicative_ets():
    y = 100 * np.exp(0.1 * arma(200, [], [-0.5])[0].cumsum())
    found, summary = forecast_of({"type": "ets", "error": "mul", "trend": "none"}, Series(y), 12)
    alpha, variance = terms_of(summary)["alpha"], terms_of(summary)["sigma"] ** 2
    shared = (1 + alpha**2 * variance) ** np.minimum.outer(STEPS, STEPS)
    relative = shared * (1 + np.where(np.eye(12), 1, alpha) * variance) - 1
    assert spread(found) == pytest.approx(found.mean[0] * relative.sum() ** 0.5, rel=0.02)


PROCESSES = [
    {"type": "white_noise"},
    {"type": "ar", "phi": -0.6, "noise": "student_t", "df": 6},
    {"type": "ma", "theta": [0.5, 0.4]},
    {"type": "arima", "phi": 0.5, "mu": 0.1},
    {"type": "sarima", "period": 4, "D": 1, "seasonal_theta": -0.5, "phi": 0.3},
    {"type": "arfima", "phi": 0.3, "sigma": 2},
    {"type": "setar", "mu": 5, "sigma": 3},
    {"type": "nonlinear_ar"},
    {"type": "ar_garch"},
    {"type": "markov_switching", "scales": [1, 2], "phi": [0.6, -0.2]},
]


@pytest.mark.parametrize("process", PROCESSES, ids=lambda process: process["type"])
def test_each_oracle_foresees_the_spread_of_its_own_errors(process):
    """Over 4,000 sums that do not overlap, the realised spread is known to about 1.3%."""
    y, oracle = replicate(DATA.build(process | {"T": 48_500}), 1)
    origins = np.arange(500, 48_500, 12)
    found = ask(oracle, Series(y), origins, 12)
    errors = (actuals(y, origins, 12) - found.mean).sum(axis=1)
    paths = ask(oracle, Series(y), origins[::40], 12).sample(4000, 0)
    foreseen = np.sqrt(paths.sum(axis=2).var(axis=0).mean())
    assert foreseen == pytest.approx(errors.std(), rel=0.05)
    np.testing.assert_allclose(
        paths.mean(axis=0), found.mean[::40], atol=0.1 * paths.std(axis=0).max()
    )


OTHERS = [
    {"type": "auto"},
    {"type": "simnet"},
    {"type": "subset_ar"},
    {"type": "lstm"},
    {"type": "ensemble", "members": ["fast_arima", "subset_ar"]},
    # These know each step's spread at most, so the dependence must come from their errors.
    {"type": "boosting", "trees": 20},
    {"type": "mlp", "pooled": True},
    plugin("Gaussian"),
    plugin("Gaussian", intervals=False, calibrate=True),
]


@pytest.mark.parametrize("spec", OTHERS, ids=lambda x: str(x)[-40:])
@pytest.mark.parametrize("phi", [-0.5, 0.8])
def test_other_models_paths_go_together_as_their_later_errors_do(spec, phi):
    """A sum's spread over a step's is 2.1 and 8 here, and would be 3.5 for independent steps."""
    series, origins = Series(arma(8000, [phi], seed=7)[0]), np.arange(2000, 7988, 12)
    fitted = assemble(model_block(spec).options).fit(series.until(2000), FitContext(0, 12))
    errors = actuals(series.values, origins, 12) - ask(fitted, series, origins, 12).mean
    found = ahead(fitted, series.until(2000), 12)
    drawn = found.sample(5000, 0) - found.mean
    realised, foreseen = (e.sum(axis=1).std() / e.std() for e in (errors, drawn))
    assert foreseen == pytest.approx(realised, rel=0.15)


def test_a_plug_ins_own_paths_survive_its_wrappers():
    """Its steps alternate, so that every sum of two is exact."""
    tree = assemble(model_block(plugin("Alternates")).options)
    series = Series(np.arange(1.0, 30))
    paths = ahead(tree.fit(series, FitContext(horizon=2)), series, 2).sample(50, 0)
    assert paths[:, 0].std() > 0.5
    np.testing.assert_allclose(paths.sum(axis=1), 0, atol=1e-12)


@pytest.mark.parametrize("spec", ["boosting", {"type": "ets", "transform": "log"}], ids=str)
def test_paths_of_skewed_data_average_the_point_forecast(spec):
    y = load_sunspots() + 10
    found = forecast_of(model_block(spec).as_spec(), Series(y), 12)[0]
    assert found.sample(20_000, 0).mean() == pytest.approx(found.mean.mean(), rel=0.005)
