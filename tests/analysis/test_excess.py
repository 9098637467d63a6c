"""The distance from the optimum, for forecasters whose true excess is known."""

from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, stats

import armabench
from armabench.data import DATA
from armabench.evaluation.asking import ask
from armabench.evaluation.significance import mean_interval, paired, with_noisy_divisor
from tests.fixtures import running
from tests.fixtures.known_excess import Poisson

KNOWN = Path(__file__).parent.parent / "fixtures" / "known_excess.py"
DECILES = np.arange(1, 10) / 10


@pytest.fixture
def run(tmp_path, monkeypatch):
    running.without_workers(monkeypatch)

    def run(data, model, origins, horizon, replicates, **keys):
        test = origins + horizon - 1
        evaluation = {"test": test, "horizon": horizon} | keys.pop("evaluation", {})
        config = {
            "data": data | {"T": test + 30},
            "models": {"own": model},
            "evaluation": evaluation,
        }
        return running.run(config | {"replicates": replicates} | keys, tmp_path)

    return run


def known(name, **options):
    return {"type": f"{KNOWN}:{name}", **options}


def own(table):
    return table[table["model"] == "own"]


def assert_holds(row, name, truth, width):
    """Within three standard errors. `width` bounds the interval, so that a vague one cannot pass."""
    mean, low, high = (row[name + end] for end in ("", "_low", "_high"))
    assert 1.5 * (low - mean) - 1e-9 <= truth - mean <= 1.5 * (high - mean) + 1e-9
    assert high - low <= width * truth


def normal_pinball(shift, deviation):
    """The expected loss of normal deciles that are `shift` too high."""
    z = stats.norm.ppf(DECILES)[:, None] + shift / deviation
    losses = stats.norm.pdf(z) + z * (stats.norm.cdf(z) - DECILES[:, None])
    return 2 * np.mean(deviation * losses)


@pytest.mark.parametrize("horizon", [1, 30])
@pytest.mark.parametrize("origins", [1, 20, 4000])
@pytest.mark.parametrize(
    ("data", "phi"),
    [
        ({"type": "arima"}, 1.0),
        ({"type": "ar", "phi": 0.8, "noise": "student_t", "df": 3}, 0.8),
        ({"type": "ar_garch", "phi": 0.6, "alpha": 0.2, "beta": 0.75}, 0.6),
    ],
)
def test_a_shift_has_its_exact_excess_where_the_loss_is_known(run, data, phi, origins, horizon):
    if data["type"] == "ar_garch" and horizon > 1:
        origins = min(origins, 100)  # its oracle simulates paths from each
    results = run(data, known("Shifted", phi=phi), origins, horizon, 2)
    variances = np.cumsum(phi ** (2 * np.arange(horizon)))
    row = own(results.summary).iloc[0]
    assert row[["excess_pct", "excess_pct_median"]].tolist() == pytest.approx(
        [400 / variances.mean()] * 2
    )
    assert_holds(row, "excess_pct", 400 / variances.mean(), 1e-6)
    np.testing.assert_allclose(own(results.horizons)["excess_pct"], 400 / variances)


@pytest.mark.parametrize(
    ("df", "origins", "horizon", "replicates", "width"),
    [(None, 1, 1, 300, 0.45), (None, 1, 30, 300, 0.4), (6, 20, 1, 100, 0.3), (6, 4000, 30, 4, 0.9)],
)
def test_a_plug_ins_loss_is_pooled_over_replicates(run, df, origins, horizon, replicates, width):
    results = run(known("Walk", df=df), known("Shifted"), origins, horizon, replicates)
    row, truth = own(results.summary).iloc[0], 800 / (horizon + 1)
    assert_holds(row, "excess_pct", truth, width)
    oracle = results.scores.query("model == 'oracle'")["mse"].mean()
    assert [row["excess_pct"], row["excess_pct_median"]] == pytest.approx([400 / oracle] * 2)
    np.testing.assert_allclose(own(results.scores)["excess_pct"], 400 / oracle)
    steps = results.horizons.set_index(["model", "step"])
    np.testing.assert_allclose(steps["excess_pct"]["own"], 400 / steps["mse"]["oracle"])
    pair = results.comparisons.query("model_a == 'naive' and model_b == 'own'").iloc[0]
    assert [pair["low"], pair["high"]] == pytest.approx(
        [-row["excess_pct_high"], -row["excess_pct_low"]]
    )
    assert pair["p_value"] < 0.001


@pytest.mark.parametrize("data", [{"type": "arima"}, known("Walk")])
@pytest.mark.parametrize(("origins", "horizon", "replicates"), [(1, 30, 200), (4000, 1, 6)])
def test_excess_crps_of_a_shift(run, data, origins, horizon, replicates):
    row = own(run(data, known("Shifted"), origins, horizon, replicates).summary).iloc[0]
    deviations = np.sqrt(np.arange(1, horizon + 1))
    truth = 100 * (normal_pinball(2, deviations) / normal_pinball(0, deviations) - 1)
    assert_holds(row, "excess_crps_pct", truth, 1.6 if origins == 1 else 0.15)


def test_excess_crps_on_counts_keeps_the_term_of_ties(run):
    def loss(model):
        errors = np.arange(30)[:, None] - model.quantiles(DECILES)
        return stats.poisson(0.7).pmf(np.arange(30)) @ (errors * (DECILES - (errors < 0))).mean(1)

    results = run(known("Poisson", rate=0.7), known("Poisson", rate=0.7, normal=True), 4000, 1, 8)
    truth = 100 * (loss(Poisson(0.7, normal=True)) / loss(Poisson(0.7)) - 1)
    assert_holds(own(results.summary).iloc[0], "excess_crps_pct", truth, 0.15)


def test_rules_and_rmse_go_by_pooled_squares(run):
    """From one error each, the mean of the replicates' RMSEs would be their MAE."""
    rule = {"own": {"excess_pct": {"min": 300, "max": 520}}}
    results = run(
        known("Walk"), known("Shifted"), 1, 1, 200, expect=rule, evaluation={"metric": "rmse"}
    )
    assert results.broken_rules == []
    summary = results.summary.set_index("model")
    np.testing.assert_allclose(summary["rmse"] ** 2, summary["mse"])
    np.testing.assert_allclose(own(results.horizons)["rmse"], summary["rmse"]["own"])
    assert_holds(summary.loc["oracle"], "rmse", 1, 0.3)
    pair = results.comparisons.query("model_a == 'naive' and model_b == 'own'").iloc[0]
    assert pair["difference"] == pytest.approx(summary["rmse"]["naive"] - summary["rmse"]["own"])
    gain = 1 - summary["rmse"]["naive"] / summary["rmse"]["own"]
    assert results.verdict.startswith(f"naive has {gain:.0%} lower RMSE than own")


@pytest.mark.parametrize("df", [None, 2.5, 8])
def test_the_noises_pinball_loss_equals_its_integral(df):
    process = DATA.build({"type": "white_noise"} | ({"noise": "student_t", "df": df} if df else {}))
    law = stats.t(df, scale=(1 - 2 / df) ** 0.5) if df else stats.norm()
    below = [integrate.quad(lambda x: x * law.pdf(x), -np.inf, law.ppf(p))[0] for p in DECILES]
    assert process.noise_pinball == pytest.approx(-2 * np.mean(below), rel=1e-6)


@pytest.mark.parametrize(
    "spec",
    [
        {"type": "sarima", "theta": 1.5, "D": 1, "period": 4, "sigma": 2},
        {"type": "arfima", "phi": {"random": 1}, "sigma": 0.5},
        {"type": "setar", "sigma": 3},
    ],
)
def test_expected_losses_are_the_oracles_mean_losses(spec):
    draw, origins = DATA.build(spec | {"T": 6002}).replicate(4), np.arange(1000, 6000)
    errors = (
        draw.values[origins]
        - ask(draw.optimum.fitted, armabench.Series(draw.values), origins, 1).mean[:, 0]
    )
    assert np.mean(draw.expected_losses(origins, 1).squared) == pytest.approx(
        np.mean(errors**2), rel=0.06
    )


@pytest.mark.parametrize("replicates", [5, 40])
@pytest.mark.parametrize("freedom", [1, 20])
def test_the_interval_covers_where_all_noise_is_the_divisors(replicates, freedom):
    bases = np.random.default_rng(0).chisquare(freedom, (3000, replicates)) / freedom
    ratio, n = 1 / bases.mean(axis=1), np.full(3000, replicates)
    divisor = mean_interval(n, np.ones(3000), stats.sem(bases, axis=1) * ratio, skewed=True)
    low, high = with_noisy_divisor(ratio, (ratio, ratio), divisor, np.zeros(3000))
    assert 0.93 < np.mean((low < 1) & (high > 1)) < 0.99


def test_the_same_gap_in_every_replicate_is_no_chance():
    assert paired(np.full(4, 2.0))[1:4] == (2, 2, 2)
    assert paired(np.full(4, 2.0)).p_value == 0
