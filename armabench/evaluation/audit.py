"""The look-ahead audit: forecasts made in one pass must equal those made from the past alone."""

import numpy as np

from armabench.core.contract import Fitted
from armabench.core.errors import LookAheadError
from armabench.core.forecast import Forecast, Levels
from armabench.core.gaps import observed
from armabench.core.series import Array, Positions, Series
from armabench.evaluation.asking import ask

# Of the series' typical change: room for float32 sums taken in another order, and no more.
TOLERANCE = 1e-4


def numbers_of(forecast: Forecast) -> Array:
    """Return a forecast's mean, median and interval ends, a row each."""
    return np.concatenate([[forecast.mean], forecast.table()])


def differ(found: Array, honest: Array, past: Array) -> bool:
    """Tell whether two `numbers_of` from the end of `past` differ by more than rounding."""
    changes = np.abs(np.diff(observed(past)))
    moved = np.abs(np.diff(honest[0])).sum()
    size = (changes.mean() if len(changes) else 0.0) * honest.shape[-1] + moved
    allowed = TOLERANCE * size + 1e-13 * np.abs(honest)
    return bool(
        (np.abs(found - honest) > allowed).any() or (np.isnan(found) != np.isnan(honest)).any()
    )


def audited(
    fitted: Fitted, series: Series, origins: Positions, horizon: int, levels: Levels
) -> Forecast:
    """Forecast from every origin, and check the first, middle and next-to-last at these levels.

    The references come first, and in order: a model that has seen later data may remember it.
    """

    def forecast_from(some: Positions) -> Forecast:
        return ask(fitted, series, some, horizon).with_levels(levels)

    if len(origins) == 1 or not fitted.in_one_pass:
        return forecast_from(origins)
    rows = sorted({0, (len(origins) - 1) // 2, len(origins) - 2})
    references = [numbers_of(forecast_from(origins[[row]]))[:, 0] for row in rows]
    forecast = forecast_from(origins)
    found = numbers_of(forecast)
    for row, honest in zip(rows, references, strict=True):
        if differ(found[:, row], honest, series.values[: origins[row]]):
            raise LookAheadError(
                f"look-ahead: the forecast from origin {origins[row]} changes when the data "
                "from that origin on is withheld"
            )
    return forecast
