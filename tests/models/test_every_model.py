"""What must hold of every built-in model."""

import numpy as np
import pytest

from armabench.models import MODELS
from tests.helpers import run_model, seasonal

QUICK = {
    "lstm": {"max_steps": 30},
    "gru": {"max_steps": 20, "layers": 2, "dropout": 0.2},
    "auto_arima": {"max_p": 1, "max_q": 1, "max_P": 0, "max_Q": 1, "D": 1},
}
PLAIN = [{"type": name} | QUICK.get(name, {}) for name in MODELS if name != "oracle"]
WRAPPED = [
    {"type": "fast_arima", "transform": "boxcox", "average": True},
    {"type": "lstm", "transform": "log", "recipe": "textbook", "max_steps": 20},
    {"type": "subset_ar", "tune": {"trials": 4, "space": {"max_lag": {"low": 1, "high": 9}}}},
]


def ends(run):
    return np.array([run.forecast.mean, run.forecast.lower[80], run.forecast.upper[80]])


@pytest.mark.parametrize("spec", PLAIN + WRAPPED, ids=str)
def test_changing_later_values_changes_no_earlier_forecast_or_fit(spec):
    y = seasonal(120, 4)
    y[[30, 101, 104]] = np.nan
    changed = np.concatenate([y[:105], y[105:] * 3 + 40])
    first, second = (run_model(spec, v, 4, test=20, horizon=3, refit=12) for v in (y, changed))
    np.testing.assert_array_equal(ends(first)[:, :6], ends(second)[:, :6])
    assert not np.allclose(first.forecast.mean[-1], second.forecast.mean[-1])
    assert first.summary.name == second.summary.name
    assert repr(first.summary.tables()) == repr(second.summary.tables())


@pytest.mark.parametrize("spec", PLAIN, ids=str)
@pytest.mark.parametrize(("scale", "offset"), [(1e-8, 0), (1, 1e9)])
def test_units_and_offset_change_no_forecast(spec, scale, offset):
    y = seasonal(120, 4)
    plain, moved = (run_model(spec, v, 4, test=12, horizon=2) for v in (y, scale * y + offset))
    assert plain.summary.name == moved.summary.name
    np.testing.assert_allclose((ends(moved) - offset) / scale, ends(plain), atol=0.1)


@pytest.mark.parametrize("spec", [s for s in PLAIN if s["type"] != "auto_arima"], ids=str)
def test_a_constant_series_continues(spec):
    np.testing.assert_allclose(run_model(spec, np.full(60, 42.5), 4, horizon=3).forecast.mean, 42.5)
