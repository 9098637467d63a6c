"""Asking a fitted model for forecasts, and refusing answers that break the contract."""

import numpy as np

from armabench.core.contract import Fitted
from armabench.core.errors import ContractError
from armabench.core.forecast import Forecast
from armabench.core.series import Positions, Series

LARGEST = 1e140  # its square can still be summed


def require_finite(forecast: Forecast) -> Forecast:
    if not (np.abs(forecast.mean) < LARGEST).all():
        raise ContractError("the forecast holds NaN or infinity, or has diverged")
    return forecast


def ask(fitted: Fitted, series: Series, origins: Positions | int, horizon: int) -> Forecast:
    """Forecast (origins, horizon), from a copy of the series that ends at the last origin."""
    origins = np.ascontiguousarray(origins)  # for a strided view, kernels would compile again
    seen = series.until(int(origins[-1]), horizon)
    return require_finite(fitted.forecast(seen, origins, horizon))
