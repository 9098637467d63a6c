"""The default forecast: its members, its awkward cases, and what must not move it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from armabench import FitContext, Series
from armabench.evaluation.frozen_arima import FrozenArima
from armabench.models.simnet.adaptation import own_readout
from armabench.models.simnet.fitted import CONSTANT_UNIT, FittedSimnet
from armabench.models.simnet.shipped import shipped_weights
from armabench.models.statistical.fast_arima import ArimaSearch
from tests.helpers import ahead, arma, dated, forecast_of, learnt, run_model, seasonal

AUTO = {"type": "auto"}
MONTHS = np.arange(72)


def monthly(values, horizon=12):
    return forecast_of(AUTO, Series(np.asarray(values, float), 12), horizon)[0]


def weights_of(summary):
    return {row["member"]: row["weight"] for row in summary.tables()["members"]}


def test_it_says_what_it_combined():
    y = seasonal(132)
    found, summary = forecast_of(AUTO, Series(y[:120], 12), 12)
    assert np.abs(found.mean - y[120:]).mean() < 1.5
    assert summary.notes == ["combined simnet, ARIMA"]
    assert sum(weights_of(summary).values()) == pytest.approx(1)


def test_smoothers_advise_on_a_short_series_that_wanders_and_the_arima_on_one_that_does_not():
    noise = arma(35)[0]
    wandering, steady = (forecast_of(AUTO, Series(y), 3)[1] for y in (noise + MONTHS[:35], noise))
    assert list(weights_of(wandering)) == ["simnet", "Theta", "CES"]
    assert list(weights_of(steady)) == ["simnet", "ARIMA"]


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


@pytest.mark.parametrize("values", [[8], [8, 8, 8], [4, 9, 8]])
def test_a_few_points_get_a_labelled_guess(values):
    found, summary = forecast_of(AUTO, Series(np.array(values, float), 12), 2)
    assert found.mean == pytest.approx(8, abs=1.5)
    assert found.lower[95][0] < 6.5 < 9.5 < found.upper[95][0]
    assert "too short" in summary.notes[0]


def fails_from(length, method):
    def failing(self, series, *arguments):
        return method(self, series, *arguments) if len(series) < length else 1 / 0

    return failing


@pytest.mark.parametrize(("kind", "method"), [(ArimaSearch, "fit"), (FrozenArima, "forecast")])
@pytest.mark.parametrize("points", [120, 600])
def test_a_member_that_fails_is_named_as_dropped_and_not_as_used(monkeypatch, kind, method, points):
    monkeypatch.setattr(kind, method, fails_from(0, None))
    y = seasonal(points + 12)
    found, summary = forecast_of(AUTO, Series(y[:points], 12), 12)
    assert summary.notes[0] == "used simnet alone"
    assert summary.notes[1].startswith("ARIMA was dropped: ZeroDivisionError")
    assert weights_of(summary) == {"simnet": 1}
    assert np.abs(found.mean - y[points:]).mean() < 4


def test_a_member_that_fails_at_a_later_origin_still_serves_the_earlier_ones(monkeypatch):
    y = seasonal(108)
    whole = run_model(AUTO, y, 12, test=10).forecast.mean
    monkeypatch.setattr(FrozenArima, "forecast", fails_from(104, FrozenArima.forecast))
    run = run_model(AUTO, y, 12, test=10)
    assert np.isclose(run.forecast.mean, whole)[:, 0].tolist() == [True] * 6 + [False] * 4
    assert "ARIMA" not in run.summary.name
    assert "ARIMA was dropped" in run.summary.notes[1]


def test_a_date_keeps_its_peak_across_a_leap_day():
    days = pd.date_range("2017-01-01", "2020-06-25")
    y = 60 + arma(len(days))[0] + 40 * ((days.month == 7) & (days.day == 4))
    series = dated(y, "D", 7, "2017-01-01", 20, periods=(7, 365.25))
    found, _ = forecast_of(AUTO, series, 20)
    assert series.times_ahead[found.mean.argmax()] == np.datetime64("2020-07-04")
    assert found.mean.max() == pytest.approx(100, abs=6)


@pytest.mark.parametrize("kind", ["auto", "simnet", "intermittent"])
def test_slow_sales_get_their_rate_and_whole_number_intervals(kind):
    rng = np.random.default_rng(0)
    sales = [rng.poisson(0.4, 80).astype(float) for _ in range(20)]
    found = [forecast_of({"type": kind}, Series(y, 12), 3)[0] for y in sales]
    assert np.mean([f.mean for f in found]) == pytest.approx(0.4, rel=0.2)
    ends = np.array([[f.lower[95], f.upper[95]] for f in found])
    assert (ends == ends.round()).all()
    assert np.median(ends, axis=(0, 2)).tolist() == [0, 2]  # the Poisson's own


@pytest.mark.parametrize("zeros", [5, 14, 15, 16, 40])
def test_a_launch_goes_on_however_many_zeros_precede_it(zeros):
    sales = 30.0 * np.arange(1, 52) + 8 * arma(51, seed=1)[0]
    found = monthly(np.append(np.zeros(zeros), sales[:45]), 6)
    np.testing.assert_allclose(found.mean, sales[45:], rtol=0.04)


def test_a_business_that_shuts_every_winter_keeps_its_season():
    year = np.array([0, 0, 0, 40, 150, 420, 800, 760, 300, 60, 0, 0])
    found = monthly(np.tile(year, 4) * np.exp(0.05 * arma(48)[0]))
    np.testing.assert_allclose(found.mean, year, rtol=0.12, atol=5)


def test_an_item_that_has_ended_stays_near_zero():
    found = monthly(np.append(seasonal(40), np.zeros(10)))
    assert found.median.max() < 1
    assert found.mean.max() < 0.25 * seasonal(40).mean()  # it may yet come back


@pytest.mark.parametrize("factor", [0.15, 0.5, 10])
def test_a_stray_last_point_does_not_move_the_year(factor):
    y = 20 * seasonal(72, seed=2)
    found = monthly(np.append(y[:59], factor * y[59]))
    np.testing.assert_allclose(found.mean[3:], y[63:], rtol=0.15)
    assert ((found.lower[95] < y[60:]) & (y[60:] < found.upper[95])).all()


def test_an_old_outlier_does_not_come_back():
    y = seasonal(72, seed=5)
    np.testing.assert_allclose(
        monthly((y * np.where(MONTHS == 27, 12, 1))[:60]).mean, y[60:], rtol=0.1
    )


def test_a_peak_that_was_seen_once_is_allowed_for():
    days = pd.date_range("2021-02-01", "2022-11-19")
    y = 50 + 2 * arma(len(days))[0] + 90 * (days >= "2021-11-22") * (days < "2021-12-02")
    found, _ = forecast_of(AUTO, dated(y, "D", 7, "2021-02-01", 30), 30)
    assert found.upper[95][4:10].min() > 120
    assert found.mean[20:] == pytest.approx(50, abs=5)


@pytest.mark.parametrize("days", [90, 249, 251, 420])
def test_a_closed_day_is_foreseen_from_any_length(days):
    is_open = (np.random.default_rng(3).random(days + 3) > 0.3).astype(float)
    is_open[-3:] = 1, 0, 1
    y = (is_open * (600 + 20 * arma(days + 3)[0]))[:days].round()
    found, _ = forecast_of(AUTO, dated(y, "D", 7, horizon=3, known={"open": is_open}), 3)
    np.testing.assert_allclose(found.mean, [600, 0, 600], atol=40)
    assert found.upper[95].max() < 750


def test_a_promotion_lifts_slow_sales():
    rng = np.random.default_rng(4)
    promo = np.append(rng.random(330) < 0.12, [0, 1, 0]).astype(float)
    y = rng.poisson(0.2 + 7 * promo[:330])
    found, _ = forecast_of(AUTO, dated(y, "D", 7, horizon=3, known={"promo": promo}), 3)
    np.testing.assert_allclose(found.mean, [0.2, 7.2, 0.2], atol=0.25, rtol=0.15)


@pytest.mark.parametrize("seed", range(4))
def test_a_regressor_that_explains_the_whole_level_keeps_its_effect(seed):
    rng = np.random.default_rng(seed)
    event = np.append(rng.random(200) < 0.2, [0, 1, 0, 1, 1]).astype(float)
    y = event[:200] * rng.poisson(100, 200)
    found, _ = forecast_of(AUTO, dated(y, "D", 7, horizon=5, known={"event": event}), 5)
    np.testing.assert_allclose(found.mean, 100 * event[200:], atol=8)


@pytest.mark.parametrize("seed", range(4))
def test_dry_days_stay_inside_the_intervals_of_rainfall(seed):
    rng = np.random.default_rng(seed)
    found, _ = forecast_of(AUTO, Series(rng.gamma(1, 10, 300) * (rng.random(300) < 0.2)), 12)
    assert not found.lower[80].any()


def with_one_date(value, days):
    y = 500 + 20 * arma(len(days))[0]
    return np.where((days.month == 12) & (days.day == 25), value, y)


def test_a_yearly_closure_is_foreseen_though_it_once_fell_on_a_closed_sunday():
    days = pd.date_range("2019-01-01", "2023-12-22")
    y = with_one_date(0, days) * (days.dayofweek != 6)
    found, _ = forecast_of(AUTO, dated(y, "D", 7, "2019-01-01", 4), 4)
    np.testing.assert_allclose(found.mean, [500, 0, 0, 500], atol=30)


def test_a_yearly_peak_does_not_revive_an_item_that_has_ended():
    days = pd.date_range("2019-01-01", "2023-12-22")
    y = with_one_date(1500, days) * (days < "2023-10-20")
    assert forecast_of(AUTO, dated(y, "D", 7, "2019-01-01", 4), 4)[0].mean.max() < 100


def test_a_regressor_lets_no_stray_value_in():
    y, idle = 100 + arma(100)[0], arma(106, seed=1)[0]
    y[40] = 1e4
    assert forecast_of(AUTO, Series(y, known={"x": idle}), 6)[0].mean == pytest.approx(100, abs=2)


def test_a_promotion_does_not_revive_an_item_that_has_ended():
    promo = (np.arange(106) % 9 == 3).astype(float)
    y = (100 + 50 * promo[:100] + arma(100)[0]) * (np.arange(100) < 70)
    assert forecast_of(AUTO, Series(y, known={"promo": promo}), 6)[0].mean.max() < 3


def test_a_long_series_own_past_undoes_a_bias_that_others_have_taught():
    series, bias = Series(100 + arma(1000)[0]), np.zeros(len(shipped_weights()["last"]) + 1)
    bias[-1] = 1 / CONSTANT_UNIT  # one deviation
    biased, mended = (
        ahead(FittedSimnet.of(series, readout), series, 4).mean
        for readout in (bias, own_readout(series, 4, bias)[0])
    )
    assert biased == pytest.approx(101, abs=0.25)
    assert mended == pytest.approx(100, abs=0.4)


def in_panel(panel, horizon=6):
    """Each series' mean and 95% interval, as (series, 3, horizon)."""
    model, context = learnt(AUTO, panel, horizon), FitContext(0, horizon)
    found = [ahead(model.fit(series, context), series, horizon) for series in panel]
    return np.array([[f.mean, f.lower[95], f.upper[95]] for f in found])


def mixed_panel(seed, size):
    rng = np.random.default_rng(seed)
    return [
        Series(rng.lognormal(0, 2) * seasonal(rng.integers(30, 140), 12, seed + k), 12, f"s{k}")
        for k in range(size)
    ]


def in_widths(changed, plain):
    return np.abs(changed - plain).max(axis=1) / (plain[:, 2] - plain[:, 1])


@settings(max_examples=5)
@given(st.integers(0, 1000), st.integers(2, 25))
def test_order_units_and_names_change_nothing(seed, size):
    panel, units = mixed_panel(seed, size), np.random.default_rng(seed).lognormal(0, 9, size)
    others = [Series(s.values * unit, 12, f"{unit}") for s, unit in zip(panel, units, strict=True)]
    changed = in_panel(others[::-1])[::-1] / units[:, None, None]
    assert in_widths(changed, in_panel(panel)).max() < 1e-3


def test_order_units_and_names_change_nothing_beside_trees():
    a, b = np.random.default_rng(0).choice([0.0, 1.0], (2, 403))
    known, lift = {"a": a, "b": b}, 30 * (a != b)[:400]
    panel = [Series(50 * k + lift + arma(400, seed=k)[0], known=known) for k in (1, 2)]
    others = [Series(1024 * s.values, name="other", known=known) for s in panel[::-1]]
    plain = in_panel(panel, 3)
    np.testing.assert_allclose(plain[0, 0], 50 + 30 * (a != b)[400:], atol=5)
    assert in_widths(in_panel(others, 3)[::-1] / 1024, plain).max() < 1e-3


@pytest.mark.parametrize("size", [1, 19, 39])
def test_one_more_series_changes_little(size):
    panel = mixed_panel(size, size + 1)
    assert in_widths(in_panel(panel)[:-1], in_panel(panel[:-1])).max() < 0.05


@pytest.mark.parametrize("length", [24, 48, 120, 416])
def test_one_more_point_at_the_start_changes_little(length):
    panels = [
        [[Series(seasonal(length + 1, seed=s)[cut:], 12)] for cut in (0, 1)] for s in range(5)
    ]
    assert np.mean([in_widths(in_panel(more), in_panel(fewer)) for more, fewer in panels]) < 0.15


def test_unrelated_series_set_no_width_and_bend_no_constant_or_line():
    own = [Series(y, 12) for y in (100 + 10 * arma(72)[0], np.full(72, 5.0), 3.0 * MONTHS + 1)]
    price_lists = [Series(10.0 + k + (k + 20 < MONTHS), 12) for k in range(40)]
    alone, among = in_panel(own[:1]), in_panel([*own, *price_lists, *mixed_panel(0, 60)])
    np.testing.assert_allclose(
        np.diff(among[0, 1:], axis=0), np.diff(alone[0, 1:], axis=0), rtol=1e-4
    )
    np.testing.assert_allclose(among[1:3, 0], [[5] * 6, 3 * np.arange(72, 78) + 1])


def test_a_decline_across_a_panel_is_learnt():
    """Each item's few sales hide that all are selling less."""
    sales = np.random.default_rng(0).poisson(3 * 0.955 ** np.arange(46), (300, 46)).astype(float)
    panel = [Series(y[:40], 12) for y in sales]
    alone = np.mean([in_panel([series])[0, 0] for series in panel[:60]])
    together, actual = in_panel(panel)[:60, 0].mean(), sales[:, 40:].mean()
    assert abs(together - actual) < 0.6 * abs(alone - actual)
