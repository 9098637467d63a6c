"""Forecasting many steps with a one-step rule, by feeding it its own forecasts."""

from collections.abc import Callable

import numpy as np

from armabench.core.contract import Array, Positions


def windows_before(values: Array, origins: Positions, width: int) -> Array:
    return values.take(origins[:, None] + np.arange(-width, 0))


def roll_forward(next_value: Callable[[Array], Array], windows: Array, horizon: int) -> Array:
    """From windows (origins, width), oldest value first, to forecasts (origins, horizon)."""
    width = windows.shape[1]
    paths = np.concatenate([windows, np.zeros((len(windows), horizon))], axis=1)
    for step in range(horizon):
        paths[:, width + step] = next_value(paths[:, step : width + step])
    return paths[:, width:]
