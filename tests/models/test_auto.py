import numpy as np
import pandas as pd
import pytest

from armabench import FitContext, Series
from armabench.api.inputs import model_block
from armabench.core.errors import ArmabenchError
from armabench.evaluation.backtest import actuals
from armabench.evaluation.frozen_arima import FrozenArima
from armabench.models.compose.assembly import assemble
from armabench.models.statistical.ces import Ces
from armabench.models.statistical.smoothing import FittedSmoother
from tests.fixtures.running import plugin
from tests.helpers import ahead, arma, dated, forecast_of, learnt, run_model, seasonal

AUTO = {"type": "auto"}


def test_it_says_what_it_combined_and_how_that_did():
    y = seasonal(132)
    found, summary = forecast_of(AUTO, Series(y[:120], 12), 12)
    assert np.abs(found.mean - y[120:]).mean() < 1.5
    assert "combined ARIMA, ETS" in summary.notes[0]
    assert "below seasonal naive" in summary.notes[0]


def test_a_past_shock_is_not_echoed():
    y = 10 * seasonal(120, seed=3)
    shocked = y[:108].copy()
    shocked[74:80] *= [0.5, 0.2, 0.3, 0.5, 0.7, 0.85]
    found, _ = forecast_of(AUTO, Series(shocked, 12), 12)
    np.testing.assert_allclose(found.mean, y[108:], rtol=0.08)


def test_a_cycle_that_smoothing_cannot_follow_is_kept():
    series = Series(80 + 10 * arma(300, [1.6, -0.9])[0])
    auto, arima = (forecast_of({"type": m}, series, 12)[0].mean for m in ("auto", "fast_arima"))
    assert np.ptp(auto) > 0.8 * np.ptp(arima) > 20


def test_three_points_get_a_labelled_forecast():
    found, summary = forecast_of(AUTO, Series(np.array([4.0, 9.0, 8.0]), 12), 2)
    assert list(found.mean) == [7, 7]
    assert found.lower[95][0] < 4 < 9 < found.upper[95][0]
    assert "too short" in summary.notes[0]


def fails_from(length, method):
    def failing(self, series, *arguments):
        return method(self, series, *arguments) if len(series) < length else 1 / 0

    return failing


@pytest.mark.parametrize(
    ("kind", "method", "dropped"),
    [(Ces, "fit", {"CES"}), (FrozenArima, "forecast", {"ARIMA"}), (FittedSmoother, "forecast", {"ETS", "CES", "Theta"})],
)  # fmt: skip
@pytest.mark.parametrize("points", [96, 600])
def test_a_member_that_fails_is_named_as_dropped_and_not_as_used(
    monkeypatch, kind, method, dropped, points
):
    monkeypatch.setattr(kind, method, fails_from(0, None))
    y = seasonal(points + 12)
    found, summary = forecast_of(AUTO, Series(y[:points], 12), 12)
    assert {
        note.partition(" was dropped: ZeroDivisionError")[0] for note in summary.notes[1:]
    } == dropped
    listed = (
        summary.name
        + summary.notes[0]
        + str([row["member"] for row in summary.tables()["members"]])
    )
    assert [name for name in dropped if name in listed] == []
    assert sum(row["weight"] for row in summary.tables()["members"]) == pytest.approx(1)
    assert np.abs(found.mean - y[points:]).mean() < 4


def test_a_member_that_fails_at_a_later_origin_still_serves_the_earlier_ones(monkeypatch):
    y = seasonal(108)
    whole = run_model(AUTO, y, 12, test=10).forecast.mean
    monkeypatch.setattr(FrozenArima, "forecast", fails_from(104, FrozenArima.forecast))
    run = run_model(AUTO, y, 12, test=10)
    assert np.isclose(run.forecast.mean, whole)[:, 0].tolist() == [True] * 6 + [False] * 4
    assert "ARIMA" not in run.summary.name
    assert "ARIMA was dropped" in run.summary.notes[1]


def test_an_ensemble_names_the_member_that_it_fails_by():
    spec = model_block({"type": "ensemble", "members": ["naive", plugin("WrongShape")]}).as_spec()
    with pytest.raises(ArmabenchError, match="its member WrongShape: the forecast has shape"):
        forecast_of(spec, Series(seasonal()), 2)


def test_a_date_keeps_its_peak_across_a_leap_day():
    days = pd.date_range("2017-01-01", "2020-06-25")
    y = 60 + arma(len(days))[0] + 40 * ((days.month == 7) & (days.day == 4))
    series = dated(y, "D", 7, "2017-01-01", 20, periods=(7, 365.25))
    found, _ = forecast_of(AUTO, series, 20)
    assert series.times_ahead[found.mean.argmax()] == np.datetime64("2020-07-04")
    assert found.mean.max() == pytest.approx(100, abs=6)


@pytest.mark.parametrize("kind", ["auto", "intermittent"])
def test_slow_sales_get_their_rate_and_whole_number_intervals(kind):
    rng = np.random.default_rng(0)
    sales = [rng.poisson(0.4, 80).astype(float) for _ in range(20)]
    found = [forecast_of({"type": kind}, Series(y, 12), 3)[0] for y in sales]
    assert np.mean([f.mean for f in found]) == pytest.approx(0.4, rel=0.2)
    ends = np.array([[f.lower[95], f.upper[95]] for f in found])
    assert (ends == ends.round()).all()
    assert np.median(ends, axis=(0, 2)).tolist() == [0, 2]  # the Poisson's own


def test_a_panel_gains_a_network_and_intervals_that_cover():
    values = [(1 + seed % 5) * seasonal(72, seed=seed) for seed in range(60)]
    panel = [Series(y[:-6], 12) for y in values]
    model = learnt(AUTO, panel, 6)
    fits = [model.fit(series, FitContext(0, 6)) for series in panel]
    assert "pooled network" in fits[0].summarise().name
    found = [ahead(fit, series, 6) for fit, series in zip(fits, panel, strict=True)]
    inside = [
        (f.lower[80] < y[-6:]) & (y[-6:] < f.upper[80]) for f, y in zip(found, values, strict=True)
    ]
    assert np.mean(inside) == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize(("combine", "function"), [("mean", np.mean), ("median", np.median)])
def test_an_ensemble_combines_its_members(combine, function):
    members, series = ["naive", "drift", "mean"], Series(seasonal(), 12)
    found, _ = forecast_of({"type": "ensemble", "members": members, "combine": combine}, series, 4)
    parts = [forecast_of({"type": member}, series, 4)[0].mean for member in members]
    np.testing.assert_allclose(found.mean, function(parts, axis=0))


def test_calibration_mends_intervals_that_do_not_hold():
    y = arma(3000)[0]  # a random walk's intervals are far too wide for white noise

    def coverage(**options):
        forecast = run_model({"type": "naive"} | options, y, horizon=8).forecast
        actual = actuals(y, np.arange(2400, 2993), 8)
        return np.mean((forecast.lower[80] < actual) & (actual < forecast.upper[80]))

    assert coverage() > 0.95
    assert coverage(calibrate=True) == pytest.approx(0.8, abs=0.06)


def test_an_ensembles_member_tunes_by_the_runs_metric():
    """On skewed noise the median has the lower MAE, and the mean the lower MSE."""
    member = plugin("Centre", tune={"trials": 6, "space": {"of": ["mean", "median"]}})
    model = model_block(
        {"type": "ensemble", "members": [{"type": "ensemble", "members": [member]}]}
    )
    series, tree = Series(np.exp(arma(2000)[0])), assemble(model.options)
    found = {
        m: ahead(tree.fit(series, FitContext(metric=m)), series, 1).mean[0] for m in ("mse", "mae")
    }
    assert found == pytest.approx({"mse": np.exp(0.5), "mae": 1}, rel=0.1)


def test_an_ensembles_intervals_reach_as_far_as_its_members_do_on_average():
    members, series = ["naive", "mean"], Series(seasonal(), 12)
    specs = [{"type": "ensemble", "members": members}, *({"type": name} for name in members)]
    both, *each = (f.upper[95] - f.mean for f, _ in (forecast_of(s, series, 4) for s in specs))
    np.testing.assert_allclose(both, np.mean(each, axis=0))


def test_a_gap_before_the_origin_widens_a_plug_ins_intervals():
    series = Series(np.append(arma(30)[0].cumsum(), np.full(7, np.nan)))
    found, _ = forecast_of(model_block(plugin("Walk")).as_spec(), series, 3)
    np.testing.assert_allclose(found.upper[95] - found.mean, 1.96 * np.sqrt([8, 9, 10]), rtol=1e-3)
