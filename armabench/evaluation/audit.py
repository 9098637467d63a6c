"""The look-ahead audit: forecasts made in one pass must equal those made from the past alone."""

import numpy as np

from armabench.core.contract import Fitted, Forecast, Positions, Series
from armabench.core.errors import LookAheadError
from armabench.evaluation.asking import from_past, in_one_pass

# Of the series' typical change: room for float32 sums taken in another order, and no more.
TOLERANCE = 1e-4


def audit(fitted: Fitted, series: Series, origins: Positions, forecast: Forecast) -> None:
    """Recompute the first, middle and next-to-last origin. The last one saw no future."""
    if not in_one_pass(fitted) or len(origins) == 1:
        return
    past = series.values[: origins[0]]
    past = past[~np.isnan(past)]
    change = np.abs(np.diff(past)).mean() if len(past) > 1 else 0.0
    horizon, levels = forecast.mean.shape[1], list(forecast.lower)
    for row in sorted({0, (len(origins) - 1) // 2, len(origins) - 2}):
        honest = from_past(fitted, series, int(origins[row]), horizon, levels)
        expected = np.array([honest.mean, *honest.lower.values(), *honest.upper.values()])
        arrays = (forecast.mean, *forecast.lower.values(), *forecast.upper.values())
        given = np.array([array[row] for array in arrays])
        moved = np.abs(np.diff(honest.mean)).sum()
        allowed = TOLERANCE * (change * horizon + moved) + 1e-13 * np.abs(expected)
        if (np.abs(given - expected) > allowed).any() or (
            np.isnan(given) != np.isnan(expected)
        ).any():
            raise LookAheadError(
                f"look-ahead: the forecast from origin {origins[row]} changes when the values "
                "from that origin on are withheld"
            )
