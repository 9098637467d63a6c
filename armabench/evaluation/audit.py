"""The look-ahead audit: forecasts made in one pass must equal those made from the past alone."""

from operator import itemgetter

import numpy as np

from armabench.core.contract import Fitted, Forecast, Levels
from armabench.core.errors import LookAheadError
from armabench.core.gaps import observed
from armabench.core.series import Array, Positions, Series
from armabench.evaluation.asking import from_origins, from_past, in_one_pass

# Of the series' typical change: room for float32 sums taken in another order, and no more.
TOLERANCE = 1e-4


def _numbers(forecast: Forecast) -> Array:
    ends = (*forecast.lower.values(), *forecast.upper.values())
    return np.array([forecast.mean, forecast.middle, *ends])


def differ(given: Forecast, honest: Forecast, past: Array) -> bool:
    """Whether two forecasts from the end of `past` are further apart than rounding can put them."""
    changes = np.abs(np.diff(observed(past)))
    moved = np.abs(np.diff(honest.mean)).sum()
    size = (changes.mean() if len(changes) else 0.0) * honest.mean.shape[-1] + moved
    found, expected = _numbers(given), _numbers(honest)
    allowed = TOLERANCE * size + 1e-13 * np.abs(expected)
    return bool(
        (np.abs(found - expected) > allowed).any() or (np.isnan(found) != np.isnan(expected)).any()
    )


def audited(
    fitted: Fitted, series: Series, origins: Positions, horizon: int, levels: Levels
) -> Forecast:
    """Forecasts from every origin, checked at the first, middle and next-to-last.

    The references come first, and in order: a model that has seen later data may remember it.
    """
    if not in_one_pass(fitted) or len(origins) == 1:
        return from_origins(fitted, series, origins, horizon, levels)
    rows = sorted({0, (len(origins) - 1) // 2, len(origins) - 2})
    references = [from_past(fitted, series, int(origins[row]), horizon, levels) for row in rows]
    forecast = from_origins(fitted, series, origins, horizon, levels)
    for row, honest in zip(rows, references, strict=True):
        given = forecast.map(itemgetter(row))
        if differ(given, honest, series.values[: origins[row]]):
            raise LookAheadError(
                f"look-ahead: the forecast from origin {origins[row]} changes when the data "
                "from that origin on is withheld"
            )
    return forecast
