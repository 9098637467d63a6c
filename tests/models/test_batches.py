"""Forecasting many series in one call changes nothing but the time."""

import numpy as np
import pytest

from armabench import SkipTask
from armabench.evaluation.audit import numbers_of
from armabench.evaluation.backtest import backtest, backtest_batch
from armabench.evaluation.scheme import Scheme
from armabench.models.boosting import direct
from armabench.models.statistical.smoothing import FittedSmoother
from tests.helpers import dated, learnt, seasonal

TREES = {"type": "boosting", "pooled": True, "trees": 5}
SCHEME = Scheme(horizon=3)


def cases():
    panel = [dated(seasonal(60 + seed, 7, seed), "D", 7) for seed in range(5)]
    panel[1].values[48:50] = np.nan
    return [(series, 50) for series in panel]


def fitted_across(spec):
    return learnt(spec, [series.until(origin, 3) for series, origin in cases()], 3)


@pytest.mark.parametrize(
    "spec",
    [
        TREES | {"transform": "log", "calibrate": True},
        {"type": "ensemble", "members": [TREES, "theta", TREES | {"leaves": 2}]},
        {"type": "chronos", "model": "amazon/chronos-bolt-tiny"},
    ],
    ids=lambda spec: spec["type"],
)
def test_a_batch_gives_each_series_its_own_forecast(spec):
    model = fitted_across(spec)
    for run, (series, origin) in zip(
        backtest_batch(model, cases(), SCHEME, 0), cases(), strict=True
    ):
        alone = backtest(model, series, np.array([origin]), SCHEME, 0)
        np.testing.assert_allclose(numbers_of(run.forecast), numbers_of(alone.forecast), rtol=1e-4)


def test_a_batch_reaches_the_trees_through_every_wrapper(monkeypatch):
    model = fitted_across({"type": "ensemble", "members": [TREES | {"transform": "log"}, "naive"]})
    sizes, predict = [], direct._predict
    monkeypatch.setattr(direct, "_predict", lambda *a: sizes.append(len(a[1])) or predict(*a))
    backtest_batch(model, cases(), SCHEME, 0)
    assert sizes == [4 * 3, 3, 3]  # the series with a gap takes two legs of its own


def test_a_failure_in_a_batch_falls_on_its_own_series(monkeypatch):
    model, given = fitted_across({"type": "ensemble", "members": [TREES, "theta"]}), cases()
    given[2][0].values[:] = np.nan
    given[3][0].values[0], forecast = 1.0, FittedSmoother.forecast
    monkeypatch.setattr(
        FittedSmoother,
        "forecast",
        lambda s, y, *a: 1 / 0 if y.values[0] == 1 else forecast(s, y, *a),
    )
    runs = backtest_batch(model, given, SCHEME, 0)
    assert [isinstance(run, Exception) for run in runs] == [False, False, True, True, False]
    assert isinstance(runs[2], SkipTask)
    assert "its member theta: ZeroDivisionError" in str(runs[3])
