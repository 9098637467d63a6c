"""Differencing and scaling, so that no answer depends on a series' units or offset."""

import math
from dataclasses import dataclass

import numpy as np

from armabench.core.errors import SkipTask
from armabench.core.series import Array
from armabench.kernels.sarima.estimation import Data
from armabench.kernels.sarima.model import difference, differencing, unit_trend
from armabench.kernels.sarima.stationarity import fill_seasonally, rounding_noise

# On a flat likelihood, a last-digit difference can send the search elsewhere. Rounding to this
# many parts of a standard deviation gives it the very same input whatever the units.
GRID = 2.0**26


@dataclass(frozen=True)
class Standardised:
    data: Data  # its differences have mean 0 and variance 1
    differenced: Array  # in the series' units
    d: int
    seasonal_d: int
    period: int
    centre: float
    scale: float
    varies: bool
    used: int  # the values that count in the likelihood
    regressors: int  # the slopes that were estimated to give these values


def standardise(
    y: Array, d: int, seasonal_d: int, period: int, gaps: int, regressors: int
) -> Standardised:
    delta = differencing(d, seasonal_d, period)
    differenced = difference(y, d, seasonal_d, period)
    known = differenced[~np.isnan(differenced)] if gaps else differenced
    used = len(y) - gaps - len(delta)
    if used < 3:
        raise SkipTask(f"differencing leaves {max(used, 0)} values, and at least 3 are needed")
    if len(known) < used / 4 + 2 and gaps:  # few neighbours are observed; this only sets the scale
        differenced = known = difference(fill_seasonally(y, period), d, seasonal_d, period)
    centre = float(np.add.reduce(known)) / len(known)
    deviations = known - centre
    scale, noise = math.sqrt(deviations @ deviations / len(known)), rounding_noise(y)
    varies = scale > noise
    if not varies:
        centre = float(known[0]) if abs(centre) > noise else 0.0
        scale = abs(centre) or 1.0
    if gaps and len(delta):  # differencing here would spread each gap, so the filter does it
        trend = unit_trend(len(y), d, seasonal_d, period)
        centred, left = y - y[0] - centre * trend, delta
    else:
        centred, left, trend = differenced - centre, delta[:0], np.ones(len(differenced))
    rounded = np.rint(centred * (GRID / scale)) / GRID
    data = (rounded, left, trend, round(centre / scale * GRID) / GRID, period)
    return Standardised(
        data, differenced, d, seasonal_d, period, centre, scale, varies, used, regressors
    )
