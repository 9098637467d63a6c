"""What `check` puts a plug-in through. Each function raises ContractError on a breach."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from armabench.core.contract import Fitted
from armabench.core.errors import ContractError, LookAheadError
from armabench.core.forecast import Forecast
from armabench.core.gaps import carry_forward
from armabench.core.series import Array, Series
from armabench.core.tree import Forecaster
from armabench.evaluation.asking import ask
from armabench.evaluation.audit import numbers_of
from armabench.evaluation.backtest import backtest
from armabench.evaluation.plugin_fit import PluginFit
from armabench.evaluation.scheme import Scheme

ORIGINS = 8


def _same(a: Array, b: Array) -> bool:
    return bool(np.allclose(a, b, rtol=1e-9, atol=0.0, equal_nan=True))


def _alike(a: Forecast, b: Forecast) -> bool:
    return _same(numbers_of(a), numbers_of(b))


def check_model(
    build: Callable[[Sequence[Series]], Forecaster], panel: Sequence[Series], scheme: Scheme
) -> None:
    """Check a model's shapes, that it never looks ahead, that it repeats itself, and that
    forecasting leaves it unchanged.

    `build` makes the forecaster from the training parts. The first series is the one on trial.
    """
    scheme, horizon = scheme.model_copy(update={"refit": "never"}), scheme.horizon

    def origins(series: Series) -> np.ndarray:
        last = max(len(series) - horizon, len(series) // 2)
        return np.arange(max(last - ORIGINS + 1, len(series) // 2), last + 1)

    def fresh() -> Forecaster:
        return build([series.until(int(origins(series)[0]), horizon) for series in panel])

    series, *others = panel
    first = backtest(fresh(), series, origins(series), scheme, 0)
    if not _alike(first.forecast, backtest(fresh(), series, origins(series), scheme, 0).forecast):
        raise ContractError(
            "two fits with one seed differ; draw all randomness from context.seed, and keep "
            "nothing from one fit to the next"
        )
    shared = fresh()
    for other in others:
        backtest(shared, other, origins(other), scheme, 0)
    if others and not _alike(
        first.forecast, backtest(shared, series, origins(series), scheme, 0).forecast
    ):
        raise LookAheadError(OTHERS_FUTURES)
    fitted = fresh().fit(first.first.history, scheme.context(0, rolling=False))
    seen = series.between(first.first.start, int(origins(series)[-1]))
    _check_frozen(fitted, seen, len(first.first.history), scheme)


OTHERS_FUTURES = (
    "look-ahead: a forecast changes once the model has seen other series' later values; learn "
    "across series in fit_panel only"
)


def _check_frozen(fitted: Fitted, series: Series, origin: int, scheme: Scheme) -> None:
    before, _, after = (
        ask(fitted, series, at, scheme.horizon).with_levels(scheme.levels)
        for at in (origin, len(series), origin)
    )
    if not _alike(before, after):
        raise ContractError(
            "the same history gave two forecasts; forecast must not change the model or keep "
            "data, and must seed any randomness afresh"
        )


def check_process(
    build: Callable[[], Any], simulate: Callable[[Any, int], Series], scheme: Scheme
) -> None:
    """Check that a process repeats itself, and that the recent past cannot predict its oracle's
    one-step errors.

    `build` returns a copy of one instance, whose constructor may have drawn its parameters.
    `simulate` has an instance draw a series from a seed.
    """
    process = build()
    series = simulate(process, 0)
    values, length = series.values, len(series)
    if not _same(values, simulate(build(), 0).values):
        raise ContractError("two simulations with one rng differ; draw all randomness from rng")
    optimum = PluginFit(process, scheme.context(0, rolling=True))
    _check_frozen(optimum, series, length // 2, scheme)
    origins = np.arange(max(length // 2, length - 1000), length)
    errors = values[origins] - [ask(optimum, series, o, 1).mean[0, 0] for o in origins.tolist()]
    errors, last = np.nan_to_num(errors), carry_forward(values)[origins - 1]
    for known in (1.0, last - last.mean(), np.append(0.0, errors[:-1])):
        products = errors * known
        if abs(products.sum()) > 5 * np.sqrt(products @ products):
            raise ContractError(
                "forecast is not optimal: its errors can be predicted from the past"
            )
