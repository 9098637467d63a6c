"""Intervals at any level, from forecasts at a few quantiles."""

import functools

import numpy as np

from armabench.core.contract import Forecast, Levels, probabilities
from armabench.core.series import Array


@functools.lru_cache(maxsize=64)
def _weights(have: tuple[float, ...], levels: tuple[float, ...], extrapolate: bool) -> Array:
    """Straight lines between the quantiles, on the scale on which a normal's are a line."""
    from scipy import special

    known, wanted = special.ndtri(have), special.ndtri(probabilities(levels))
    above = np.searchsorted(known, wanted).clip(1, len(known) - 1)
    share = (wanted - known[above - 1]) / (known[above] - known[above - 1])
    if not extrapolate:
        share[np.abs(share - 0.5) > 0.5 + 1e-6] = np.nan
    weights, rows = np.zeros((len(wanted), len(known))), np.arange(len(wanted))
    weights[rows, above - 1], weights[rows, above] = 1 - share, share
    return weights


def from_grid(
    mean: Array, grid: Array, have: tuple[float, ...], levels: Levels, *, extrapolate: bool
) -> Forecast:
    """`grid` is (origins, horizon, quantiles), sorted along the last."""
    # Around the mean, so that a large offset costs no digits.
    offsets = (grid - mean[..., None]) @ _weights(have, tuple(levels), extrapolate).T
    return Forecast.from_quantiles(mean, mean + np.moveaxis(offsets, -1, 0), levels)
