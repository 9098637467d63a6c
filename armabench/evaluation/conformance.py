"""What `check` puts a plug-in through. Each function raises ContractError on a breach."""

from collections.abc import Callable

import numpy as np

from armabench.core.contract import Array, FitContext, Fitted, Forecaster, Process, Series
from armabench.core.errors import ContractError
from armabench.evaluation.asking import from_past
from armabench.evaluation.backtest import backtest
from armabench.evaluation.scheme import Scheme

ORIGINS = 8


def _same(a: Array, b: Array) -> bool:
    return bool(np.allclose(a, b, rtol=1e-9, atol=0.0))


def check_model(build: Callable[[], Forecaster], series: Series, scheme: Scheme) -> None:
    """Shapes, the look-ahead audit, repeatability, and forecasts that leave the model alone."""
    scheme = scheme.model_copy(update={"refit": "never"})
    origins = np.arange(max(len(series) - ORIGINS, len(series) // 2), len(series))
    first = backtest(build(), series, origins, scheme, 0)
    if not _same(first.forecast.mean, backtest(build(), series, origins, scheme, 0).forecast.mean):
        raise ContractError("two fits with one seed differ; draw all randomness from context.seed")
    fitted = build().fit(first.first_history, FitContext(0, scheme.horizon))
    seen = Series(series.values[origins[0] - len(first.first_history) :], series.period)
    _check_frozen(fitted, seen, len(first.first_history), scheme)


def _check_frozen(fitted: Fitted, series: Series, origin: int, scheme: Scheme) -> None:
    before = from_past(fitted, series, origin, scheme.horizon, scheme.levels)
    from_past(fitted, series, len(series), scheme.horizon, scheme.levels)
    after = from_past(fitted, series, origin, scheme.horizon, scheme.levels)
    if not _same(before.mean, after.mean):
        raise ContractError(
            "the same history gave two forecasts; forecast must not change the model or keep "
            "data, and must seed any randomness afresh"
        )


def check_process(process: Process, length: int, period: int, scheme: Scheme) -> None:
    """Repeatability, and one-step errors that the recent past cannot predict."""
    values = process.simulate(length, np.random.default_rng(0))
    if not _same(values, process.simulate(length, np.random.default_rng(0))):
        raise ContractError("two simulations with one rng differ; draw all randomness from rng")
    series = Series(values, period)
    _check_frozen(process, series, length // 2, scheme)
    origins = np.arange(max(length // 2, length - 1000), length)
    errors = values[origins] - [
        from_past(process, series, o, 1, ()).mean[0] for o in origins.tolist()
    ]
    last = values[origins - 1]
    for known in (1.0, last - last.mean(), np.append(0.0, errors[:-1])):
        products = errors * known
        if abs(products.sum()) > 5 * np.sqrt(products @ products):
            raise ContractError(
                "forecast is not optimal: its errors can be predicted from the past"
            )
