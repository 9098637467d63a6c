"""The Kalman filter of a level, a slope and a season that drift, seen through unit noise.

The state is the level, the slope, and then one effect for each step of the season. `steps` holds
the variances of what each of the three moves by. The effects move so as to keep summing to zero
(Harrison and Stevens 1976), which leaves each in its place, and makes a step cost O(period^2).
"""

import math

import numpy as np

from armabench.core.series import Array, Positions
from armabench.kernels.jit import hot, kernel
from armabench.kernels.linalg import add_scaled

LEVEL, SLOPE, SEASON = range(3)


@hot
def _add_to_season(covariance: Array, variance: float) -> None:
    period = len(covariance) - SEASON
    for i in range(SEASON, len(covariance)):
        for j in range(SEASON, len(covariance)):
            covariance[i, j] += variance * ((i == j) - 1.0 / period)


@hot
def _forecast(state: Array, p: Array, steps: Array, t: int, mean: Array, variance: Array) -> None:
    period = len(state) - SEASON
    for h in range(len(mean)):
        own = SEASON + (t + h) % period
        mean[h] = state[LEVEL] + h * state[SLOPE] + state[own]
        doubt = p[LEVEL, LEVEL] + h * h * p[SLOPE, SLOPE] + p[own, own]
        doubt += 2.0 * (h * p[LEVEL, SLOPE] + p[LEVEL, own] + h * p[SLOPE, own])
        drift = h * (steps[LEVEL] + steps[SEASON] * (1.0 - 1.0 / period))
        variance[h] = 1.0 + doubt + drift + steps[SLOPE] * (h - 1) * h * (2 * h - 1) / 6.0


@kernel
def predict_structural(
    x: Array, steps: Array, first_season: float, period: int, origins: Positions, horizon: int
) -> Array:
    """Return means and variances as (2, origins, horizon). The level and slope start at 0."""
    size = SEASON + period
    out, state, gain = np.zeros((2, len(origins), horizon)), np.zeros(size), np.zeros(size)
    covariance, row = np.zeros((size, size)), 0
    _add_to_season(covariance, first_season)
    for t in range(origins[-1] + 1):
        if origins[row] == t:
            _forecast(state, covariance, steps, t, out[0, row], out[1, row])
            row += 1
        if row < len(origins) and not math.isnan(x[t]):
            own = SEASON + t % period
            for i in range(size):
                gain[i] = covariance[LEVEL, i] + covariance[own, i]
            variance = 1.0 + gain[LEVEL] + gain[own]
            add_scaled(gain, (x[t] - state[LEVEL] - state[own]) / variance, state)
            for i in range(size):
                add_scaled(gain, -gain[i] / variance, covariance[i])
        state[LEVEL] += state[SLOPE]
        add_scaled(covariance[SLOPE], 1.0, covariance[LEVEL])
        for i in range(size):
            covariance[i, LEVEL] += covariance[i, SLOPE]
        covariance[LEVEL, LEVEL] += steps[LEVEL]
        covariance[SLOPE, SLOPE] += steps[SLOPE]
        _add_to_season(covariance, steps[SEASON])
    return out
