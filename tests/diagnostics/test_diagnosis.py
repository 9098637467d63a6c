import numpy as np
import pytest
from scipy import stats

from armabench.analysis.diagnosis import diagnose_series
from armabench.evaluation.white_noise import check_white_noise
from tests.helpers import arma, dataset, seasonal
from tests.r_values import DIAGNOSTICS


@pytest.mark.parametrize("row", DIAGNOSTICS, ids=lambda row: row[0])
def test_correlograms_and_ljung_box_agree_with_r(row):
    name, period, _, seasonal_d, ljung_box, acf, pacf = row
    diagnosis = diagnose_series(dataset(name), period)
    found = diagnosis.stages[0].correlogram
    assert (found.acf[9], found.pacf[9]) == pytest.approx((acf, pacf), abs=1e-6)
    assert diagnosis.seasonal_d == seasonal_d
    assert check_white_noise(dataset(name)).ljung_box == pytest.approx(ljung_box)


def test_the_acf_has_bartletts_band_and_the_pacf_its_own():
    found = diagnose_series(arma(400, [0.7])[0], 1).stages[0].correlogram
    assert found.pacf_band == pytest.approx(1.96 / 20, rel=1e-4)
    assert found.acf_band[2] == pytest.approx(
        1.96 / 20 * np.sqrt(1 + 2 * np.sum(found.acf[:2] ** 2)), rel=1e-4
    )


def test_known_orders_are_suggested():
    ar, ma = (
        diagnose_series(arma(3000, [0.5, 0.3])[0], 1),
        diagnose_series(arma(3000, [], [0.6, 0.5])[0], 1),
    )
    assert (ar.d, ar.ar_lags[:2], ar.ma_cut_off, ma.ma_cut_off) == (0, [1, 2], None, 2)
    assert diagnose_series(np.cumsum(arma(500)[0]), 1).d == 1


def test_a_growing_season_is_multiplicative_unless_there_are_zeros():
    assert (
        diagnose_series(dataset("airpassengers"), 12).decompositions[0].name
        == "classical multiplicative"
    )
    with_zero = diagnose_series(seasonal() - seasonal().min(), 12, "multiplicative")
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
