"""What the runner hands to a fit across series, and to a forecast from a run."""

import numpy as np
import pandas as pd
import pytest

import armabench
from tests.fixtures.running import plugin, run, without_workers

# Each step is one larger than the last, so a mean step tells which stretch a model saw.
VALUES = np.arange(24.0).cumsum()


@pytest.fixture(autouse=True)
def here(monkeypatch):
    without_workers(monkeypatch)


def config(model, **evaluation):
    dates = pd.date_range("2020-01-01", periods=24, freq="MS")
    frame = pd.concat(pd.DataFrame({"id": i, "date": dates, "y": VALUES}) for i in "ab")
    return {"data": frame, "models": {"own": model}, "evaluation": {"test": 4} | evaluation}


@pytest.mark.parametrize(
    ("evaluation", "steps"),
    [({}, [10] * 4), ({"refit": 2}, [10, 10, 11, 11]), ({"refit": 2, "window": 6}, [17, 17, 19, 19])],
)  # fmt: skip
def test_each_fit_across_series_sees_its_own_stretch(tmp_path, evaluation, steps):
    rows = run(config(plugin("SharedSlope"), **evaluation), tmp_path).forecasts
    forecasts = rows.query("model == 'own' and series == 'a'")["forecast"]
    np.testing.assert_allclose(forecasts - VALUES[19:23], steps)


def test_each_series_bears_its_share_of_the_time_across_series(tmp_path):
    scores = run(config(plugin("SharedSlope", busy=0.1)), tmp_path).scores
    assert (scores.query("model == 'own'")["fit_seconds"] >= 0.05).all()


def test_a_forecast_from_a_run_keeps_its_window(tmp_path):
    folder = run(config({"type": "mean"}, window=6), tmp_path).folder
    found = armabench.forecast(folder, 1, model="own")["forecast"]
    np.testing.assert_allclose(found, VALUES[-6:].mean())


def test_a_large_panels_sample_ignores_order_units_and_later_values(tmp_path, monkeypatch):
    monkeypatch.setattr("armabench.runner.scheduling.MOST_SERIES", 5)
    values = np.random.default_rng(0).normal(size=(30, 24)).cumsum(axis=1)

    def shared_slope(rows):
        frame = pd.DataFrame({"id": np.repeat([f"s{k}" for k in range(30)], 24), "y": rows.ravel()})
        found = run(config(plugin("SharedSlope")) | {"data": frame}, tmp_path).forecasts
        return found.query("model == 'own'")["forecast"].iloc[0] - rows[0, 19]

    other = 7 * values[::-1]
    other[:, 20:] = other[:, :19:-1]
    assert shared_slope(other) == pytest.approx(7 * shared_slope(values))
    assert shared_slope(values) != pytest.approx(np.diff(values[:, :20]).mean())
