"""Asking a fitted model for forecasts, and refusing answers that break the contract."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from armabench.core.contract import Fitted, Forecast, Positions, Series
from armabench.core.errors import ContractError

LARGEST = 1e140  # its square can still be summed


def as_forecast(answer: Any) -> Forecast:
    """Plain numbers stand for a forecast without intervals."""
    forecast = answer if isinstance(answer, Forecast) else Forecast(answer)
    try:
        return forecast.map(lambda array: np.asarray(array, dtype=float))
    except (TypeError, ValueError):
        kind = type(answer).__name__
        raise ContractError(f"forecast must return a Forecast or numbers, not {kind}") from None


def _checked(answer: Any, shape: tuple[int, ...], levels: Sequence[float]) -> Forecast:
    """With every asked level present: NaN where the model withheld it."""
    forecast = as_forecast(answer)
    withheld = np.full(shape, np.nan)
    lower = {level: forecast.lower.get(level, withheld) for level in levels}
    upper = {level: forecast.upper.get(level, withheld) for level in levels}
    for array in (forecast.mean, *lower.values(), *upper.values()):
        if array.shape != shape:
            raise ContractError(
                f"the forecast has shape {array.shape}, where {shape} was asked for"
            )
    if not (np.abs(forecast.mean) < LARGEST).all():
        raise ContractError("the forecast holds NaN or infinity, or has diverged")
    if any((lower[level] > upper[level]).any() for level in levels):
        raise ContractError("an interval's lower end lies above its upper end")
    return Forecast(forecast.mean, lower, upper)


def stack(parts: Sequence[Forecast]) -> Forecast:
    """One row an origin, from single forecasts or blocks of them."""
    return Forecast(
        np.vstack([part.mean for part in parts]),
        {level: np.vstack([part.lower[level] for part in parts]) for level in parts[0].lower},
        {level: np.vstack([part.upper[level] for part in parts]) for level in parts[0].upper},
    )


def from_past(
    fitted: Fitted, series: Series, origin: int, horizon: int, levels: Sequence[float]
) -> Forecast:
    """One forecast by a model that holds nothing from the origin on."""
    return _checked(fitted.forecast(series.between(0, origin), horizon, levels), (horizon,), levels)


def in_one_pass(fitted: object) -> bool:
    return hasattr(fitted, "forecast_many")


def from_origins(
    fitted: Any, series: Series, origins: Positions, horizon: int, levels: Sequence[float]
) -> Forecast:
    """Forecasts as (origins, horizon), in one pass if the model can."""
    if not in_one_pass(fitted) or len(origins) == 1:
        return stack([from_past(fitted, series, o, horizon, levels) for o in origins.tolist()])
    answer = fitted.forecast_many(series.between(0, origins[-1]), origins, horizon, levels)
    return _checked(answer, (len(origins), horizon), levels)
