from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from armabench import Series
from armabench.core.errors import ContractError
from armabench.core.tree import Forecaster
from armabench.evaluation.backtest import backtest
from armabench.evaluation.conformance import check_model, check_process
from armabench.evaluation.plugin_fit import PluginFit
from armabench.evaluation.scheme import Scheme
from tests.fixtures import plugins
from tests.helpers import arma, run_model


@dataclass
class Own(Forecaster):
    instance: object

    def fit(self, history, context):
        return PluginFit(self.instance.fit(history, context), context)


@given(
    st.integers(1, 4),
    st.integers(1, 3),
    st.sampled_from(["never", 1, 3]),
    st.sampled_from([None, 5, 99]),
)
def test_origins_refits_and_windows_match_a_plain_loop(horizon, step, refit, window):
    y, expected = arma(40)[0], []
    for index, origin in enumerate(range(28, 40 - horizon + 1, step)):
        if index == 0 or (refit != "never" and index % refit == 0):
            level = y[:origin][-(window or origin) :].mean()
        expected.append([level] * horizon)
    run = run_model(
        {"type": "mean"}, y, test=12, horizon=horizon, step=step, refit=refit, window=window
    )
    np.testing.assert_allclose(run.forecast.mean, expected)


@pytest.mark.parametrize(
    "leaky",
    [plugins.Peeks, plugins.ScalesOnEverything, plugins.StoresTheMean, plugins.PeeksForIntervals],
)
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-8, 0), (1, 1e9)])
def test_the_audit_catches_a_model_that_looks_ahead(leaky, scale, offset):
    series = Series(scale * arma(200)[0] + offset)
    with pytest.raises(ContractError, match="look-ahead"):
        backtest(Own(leaky()), series, np.arange(160, 200), Scheme(), 0)


def test_the_audit_covers_past_columns():
    series = Series(arma(60)[0], past={"x": arma(60, seed=1)[0]})
    honest = backtest(Own(plugins.UsesPastColumn()), series, np.arange(50, 60), Scheme(), 0)
    np.testing.assert_array_equal(honest.forecast.mean[:, 0], series.past["x"][49:59])
    with pytest.raises(ContractError, match="look-ahead"):
        backtest(Own(plugins.UsesPastColumn(ahead=1)), series, np.arange(50, 60), Scheme(), 0)


def test_a_model_holds_copies_that_cannot_reach_the_future():
    seen = []

    class Spy(plugins.Last):
        def forecast(self, history, horizon, levels):
            seen.append((len(history), history.values.base))
            return [0.0]

    backtest(Own(Spy()), Series(arma(20)[0]), np.array([17, 18]), Scheme(), 0)
    assert seen == [(17, None), (18, None)]


@pytest.mark.parametrize(
    ("model", "message"),
    [(plugins.Unseeded, "seed"), (plugins.Remembers, "same history"), (plugins.WrongShape, "shape"), (plugins.Peeks, "look-ahead"),
     (plugins.StoresTheMean, "look-ahead"), (plugins.PeeksForIntervals, "look-ahead")],
)  # fmt: skip
def test_conformance_names_each_breach(model, message):
    series = Series(arma(100)[0])
    check_model(lambda _: Own(plugins.Last()), [series], Scheme())
    with pytest.raises(ContractError, match=message):
        check_model(lambda _: Own(model()), [series], Scheme())


def test_conformance_catches_a_process_whose_forecast_is_not_optimal():
    def simulate(process, seed):
        return Series(process.simulate(3000, np.random.default_rng(seed)))

    check_process(plugins.Ar1, simulate, Scheme())
    with pytest.raises(ContractError, match="not optimal"):
        check_process(lambda: plugins.Ar1(claimed=0.2), simulate, Scheme())
