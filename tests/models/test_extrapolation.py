"""Regressors that take values over the horizon which the training part never had."""

import numpy as np
import pytest

from armabench import Series
from armabench.models.features.regressors import novelties
from tests.helpers import arma, forecast_of

ARIMAS = [{"type": "fast_arima"}, {"type": "auto"}, {"type": "auto_arima", "max_p": 1, "max_q": 0}]
OTHERS = [{"type": "mlp"}, {"type": "boosting"}, {"type": "boosting", "pooled": True}]


@pytest.mark.parametrize("spec", ARIMAS + OTHERS, ids=str)
@pytest.mark.parametrize(
    ("changed", "surprise"), [([70], 8), ([20, 21, 90], 0), (range(100, 150), 0)]
)
def test_a_tiny_change_teaches_nothing_about_a_large_one(spec, changed, surprise):
    y, price = 500 + 2 * arma(150, seed=3)[0], np.append(np.full(150, 20.0), [20, 14, 31])
    price[list(changed)] += 0.01
    y[70] += 2 * surprise
    found, _ = forecast_of(spec, Series(y, known={"price": price}), 3)
    np.testing.assert_allclose(found.mean, 500, atol=2 * 2 * surprise + 12 if spec in OTHERS else 3)
    assert (found.upper[95] - found.mean).max() < 20


@pytest.mark.parametrize("spec", ARIMAS, ids=str)
@pytest.mark.parametrize(("days", "surprise"), [([30, 90], 8), ([30], 160), ([30], 400)])
def test_not_even_a_clear_coincidence_is_followed_a_hundred_ranges_out(spec, days, surprise):
    y, price = 500 + 2 * arma(150, seed=3)[0], np.append(np.full(150, 20.0), 21)
    price[days], y[days] = 20.01, y[days] + surprise
    found, _ = forecast_of(spec, Series(y, known={"price": price}), 1)
    assert found.mean[0] == pytest.approx(500, abs=5 + surprise / 10)


@pytest.mark.parametrize("spec", ARIMAS, ids=str)
def test_a_line_that_the_data_shows_is_followed_far_beyond_it(spec):
    x = np.append(np.random.default_rng(0).uniform(0, 1, 200), [0.5, 4.0])
    found, _ = forecast_of(spec, Series(300 + 40 * x[:200] + arma(200)[0], known={"x": x}), 2)
    np.testing.assert_allclose(found.mean, [320, 460], atol=4)
    assert found.lower[95][1] < 460 < found.upper[95][1] < 475


@pytest.mark.parametrize("spec", ARIMAS, ids=str)
def test_a_curve_is_not_followed_as_a_line_below_zero(spec):
    price = np.append(np.random.default_rng(1).uniform(2, 4, 160), [3.0, 7.0])
    truth = 900 / price**2
    found, _ = forecast_of(
        spec, Series(truth[:160] * np.exp(0.05 * arma(160)[0]), known={"price": price}), 2
    )
    widths = found.upper[95] - found.lower[95]
    assert 0 < found.mean[1] < 60
    assert found.lower[95][1] < truth[-1] < found.upper[95][1]
    assert widths[1] > 2 * widths[0]


@pytest.mark.parametrize("usual", ["a", "z"])
def test_a_new_label_is_taken_for_the_commonest(usual):
    labels = np.array([*np.where(np.arange(100) % 5, usual, "m"), "new"])
    known = {f"kind={label}": 1.0 * (labels == label) for label in sorted(set(labels))}
    series = Series(50 + 30 * known["kind=m"][:100] + arma(100)[0], known=known)
    assert forecast_of({"type": "fast_arima"}, series, 1)[0].mean[0] == pytest.approx(50, abs=2)
    assert novelties(series) == ["the label new of kind never occurred, so its effect is unknown"]


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ([1, 2, 3, 3.1], None),
        ([1, 2, 3, -4], "x reaches -4, outside the 1 to 3 seen"),
        ([0, 0, 0, 1], "the constant 0"),
    ],
)
def test_a_value_well_outside_the_range_gets_a_note(column, words):
    notes = novelties(Series(np.ones(3), known={"x": np.array(column, float)}))
    assert words in notes[0] if words else notes == []
