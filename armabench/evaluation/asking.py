"""Asking a fitted model for forecasts, and refusing answers that break the contract."""

import numpy as np

from armabench.core.contract import Fitted, Forecast, Levels, merge
from armabench.core.errors import ContractError
from armabench.core.series import Array, Positions, Series

LARGEST = 1e140  # its square can still be summed


def _checked(answer: Forecast | Array, shape: tuple[int, ...], levels: Levels) -> Forecast:
    """With every asked level present: NaN where the model withheld it."""
    forecast = answer if isinstance(answer, Forecast) else Forecast(answer)  # plain numbers will do
    withheld = np.full(shape, np.nan)
    try:
        arrays = [forecast.mean, forecast.middle]
        arrays += [
            side.get(x, withheld) for x in levels for side in (forecast.lower, forecast.upper)
        ]
        shapes = {np.shape(array) for array in arrays}
        # A copy, since a model could go on writing to the arrays that it returned.
        table = np.array(arrays, dtype=float) if shapes == {shape} else None
    except (TypeError, ValueError, AttributeError):
        kind = type(answer).__name__
        raise ContractError(f"forecast must return a Forecast or numbers, not {kind}") from None
    if table is None:
        wrong = (shapes - {shape}).pop()
        raise ContractError(f"the forecast has shape {wrong}, where {shape} was asked for")
    if not (np.abs(table[0]) < LARGEST).all():
        raise ContractError("the forecast holds NaN or infinity, or has diverged")
    if (table[2::2] > table[3::2]).any():
        raise ContractError("an interval's lower end lies above its upper end")
    return Forecast.from_quantiles(table[0], table[1:], levels)


def from_past(
    fitted: Fitted, series: Series, origin: int, horizon: int, levels: Levels
) -> Forecast:
    """One forecast by a model that holds nothing from the origin on."""
    answer = fitted.forecast(series.until(origin, horizon), horizon, levels)
    return _checked(answer, (horizon,), levels)


def in_one_pass(fitted: object) -> bool:
    return hasattr(fitted, "forecast_many")


def from_origins(
    fitted: Fitted, series: Series, origins: Positions, horizon: int, levels: Levels
) -> Forecast:
    """Forecasts as (origins, horizon), in one pass if the model can."""
    if len(origins) == 1:
        return from_past(fitted, series, int(origins[0]), horizon, levels).map(np.atleast_2d)
    if one_pass := getattr(fitted, "forecast_many", None):
        answer = one_pass(series.until(int(origins[-1]), horizon), origins, horizon, levels)
        return _checked(answer, (len(origins), horizon), levels)
    rows = [from_past(fitted, series, origin, horizon, levels) for origin in origins.tolist()]
    return merge(rows, np.vstack)
