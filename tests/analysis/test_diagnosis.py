import numpy as np
import pytest
from scipy import signal, stats

from armabench import Series
from armabench.analysis.diagnosis import diagnose_series
from armabench.evaluation.white_noise import check_white_noise
from tests.helpers import arma, dataset, seasonal
from tests.r_values import DIAGNOSTICS


def diagnosed(values, period, *decomposition, **regressors):
    return diagnose_series(Series(values, period, **regressors), *decomposition)


@pytest.mark.parametrize("row", DIAGNOSTICS, ids=lambda row: row[0])
def test_correlograms_and_ljung_box_agree_with_r(row):
    name, period, _, seasonal_d, ljung_box, acf, pacf = row
    diagnosis = diagnosed(dataset(name), period)
    found = diagnosis.stages[0].correlogram
    assert (found.acf[9], found.pacf[9]) == pytest.approx((acf, pacf), abs=1e-6)
    assert diagnosis.seasonal_d == seasonal_d
    assert check_white_noise(dataset(name)).ljung_box == pytest.approx(ljung_box)


def test_the_acf_has_bartletts_band_and_the_pacf_its_own():
    found = diagnosed(arma(400, [0.7])[0], 1).stages[0].correlogram
    assert found.pacf_band == pytest.approx(1.96 / 20, rel=1e-4)
    assert found.acf_band[2] == pytest.approx(
        1.96 / 20 * np.sqrt(1 + 2 * np.sum(found.acf[:2] ** 2)), rel=1e-4
    )


def test_known_orders_are_suggested():
    ar, ma = (
        diagnosed(arma(3000, [0.5, 0.3])[0], 1),
        diagnosed(arma(3000, [], [0.6, 0.5])[0], 1),
    )
    assert (ar.d, ar.ar_lags[:2], ar.ma_cut_off, ma.ma_cut_off) == (0, [1, 2], None, 2)
    assert diagnosed(np.cumsum(arma(500)[0]), 1).d == 1


def test_a_growing_season_is_multiplicative_unless_there_are_zeros():
    assert (
        diagnosed(dataset("airpassengers"), 12).decompositions[0].name == "classical multiplicative"
    )
    with_zero = diagnosed(seasonal() - seasonal().min(), 12, "multiplicative")
    assert with_zero.decompositions[0].name == "classical additive"
    assert "above 0" in with_zero.notes[0]


def test_white_noise_passes_and_each_fault_is_named():
    alarms = [check_white_noise(arma(300, seed=s)[0]).verdict.startswith("not") for s in range(400)]
    assert np.mean(alarms) < 0.08
    noise = arma(300)[0]
    assert "mean is not zero" in check_white_noise(noise + 0.5).verdict
    assert "variance changes" in check_white_noise(noise * np.linspace(1, 4, 300)).verdict
    assert "autocorrelated" in check_white_noise(arma(300, [0.5])[0]).verdict
    assert check_white_noise(noise).variance_p == pytest.approx(
        stats.levene(*noise.reshape(3, -1)).pvalue
    )


def test_ljung_box_keeps_its_size_with_gaps():
    def p(seed):
        noise = arma(300, seed=seed)[0]
        noise[np.random.default_rng([seed, 1]).random(300) < 0.3] = np.nan
        return check_white_noise(noise).ljung_box_p

    assert 0.035 < np.mean([p(seed) < 0.05 for seed in range(1500)]) < 0.07


@pytest.mark.parametrize(("phi", "theta", "orders"), [(0.7, 0, (1, 0)), (0, -0.6, (0, 1))])
def test_seasonal_orders_show_through_a_persistent_autoregression(phi, theta, orders):
    season = arma(1200, [0] * 11 + [phi * 0.7], [0] * 11 + [theta])[0]
    found = diagnosed(signal.lfilter([1], [1, -0.8], season), 12)
    assert (found.seasonal_ar, found.seasonal_ma) == orders


HOURS = np.arange(24 * 70)
DAILY = np.sin(2 * np.pi * HOURS / 24)


@pytest.mark.parametrize("weekend", [0, 3])
def test_a_season_is_confirmed_only_where_the_data_shows_it(weekend):
    y = 5 * DAILY + weekend * (HOURS % 168 >= 120) + arma(len(HOURS))[0]
    day, week = diagnosed(y, 24, periods=(24, 168)).seasons
    assert (day.confirmed, week.confirmed) == (True, weekend > 0)
    np.testing.assert_allclose(day.profile, 5 * DAILY[:24], atol=0.5)


def test_a_regressor_with_a_trend_and_season_of_its_own_is_still_found():
    def wandering(seed):
        return 6 * DAILY + np.cumsum(arma(len(HOURS), seed=seed)[0])

    known = {"line": wandering(1), "idle": wandering(2), "bend": arma(len(HOURS), seed=3)[0]}
    y = 20 * DAILY + 2 * known["line"] + 2 * known["bend"] ** 2 + arma(len(HOURS))[0]
    line, idle, bend = diagnosed(y, 24, known=known).regressors
    assert line.explained > 0.3
    assert np.polyfit(line.x, line.y, 1)[0] == pytest.approx(2, rel=0.15)
    assert "rising with it" in line.finding
    assert "little relation" in idle.finding
    assert "in a curve" in bend.finding


def test_the_band_is_bartletts():
    found = diagnosed(values := seasonal(), 12).stages[0].correlogram
    variances = [(1 + 2 * np.sum(found.acf[:lag] ** 2)) / len(values) for lag in range(26)]
    np.testing.assert_allclose(found.acf_band, 1.96 * np.sqrt(variances), rtol=1e-4)
