"""Forecasting and simulating with known coefficients, through the one filter."""

import math

import numpy as np

from armabench.core.series import Array, Positions
from armabench.kernels.jit import helper, kernel, plain_int
from armabench.kernels.linalg import copy
from armabench.kernels.sarima.filter import (
    FULL,
    STATE,
    THETA,
    advance,
    extend,
    run_filter,
    settled,
    shift,
    start,
    workspace,
)
from armabench.kernels.sarima.polynomials import divide


@helper
def _noise_variances(
    ar: Array, ma: Array, delta: Array, work: Array, origins: Positions, variances: Array
) -> None:
    """Compute the forecast variance owed to future errors, for origins counted after `delta`."""
    r = max(len(ar), len(ma), 1)
    size = max(len(ar) + len(delta), r)
    horizon = variances.shape[1]
    first, last = origins[0] - len(delta), origins[-1] - len(delta) + horizon - 1
    # Row k: F, then the state's response to the error, at step first + k or the settled step.
    responses = np.zeros((last - first + 1, size + 1))
    variance, kept = start(ar, ma, delta, work), 0
    for t in range(last + 1):
        steady = settled(work, r, t)
        now, variance = variance, advance(work, r, variance)
        if t >= first or steady:
            responses[kept, 0] = now
            for i in range(size):
                responses[kept, i + 1] = work[FULL, i] + work[THETA, i]
            kept += 1
        if steady:
            break
    # Backwards in time: variance[t][h] = variance[t + 1][h - 1] + F[t] * response[t][h]^2.
    running, path, origin = np.zeros(horizon), np.ones(horizon), len(origins) - 1
    for t in range(last, first - 1, -1):
        row = responses[min(t - first, kept - 1)]
        if t == last or t - first < kept:
            extend(row[1:], work, size, path[1:])
        for h in range(horizon - 1, -1, -1):
            running[h] = row[0] * path[h] ** 2 + (running[h - 1] if h else 0.0)
        if origins[origin] - len(delta) == t:
            copy(running, variances[origin])
            origin -= 1


@kernel
def predict(
    y: Array, ar: Array, ma: Array, delta: Array, origins: Positions, horizon: int
) -> Array:
    """Return means and variances as (2, origins, horizon).

    Origins increase from len(delta) or later.
    """
    gaps = 0
    for value in y:
        gaps += math.isnan(value)
    work, doubt = workspace(len(ar), len(ma), len(delta), gaps)
    forecasts = np.zeros((2, len(origins), horizon))
    _noise_variances(ar, ma, delta, work, origins, forecasts[1])
    run_filter(y, ar, ma, delta, work, doubt, np.zeros(len(y)), origins, forecasts)
    return forecasts


@kernel
def colour(noise: Array, ar: Array, ma: Array, delta: Array) -> Array:
    """Turn unit white noise into the process, exactly stationary from its first value.

    The first len(delta) values are the noise itself: the start that differencing uses up.
    """
    work, _ = workspace(len(ar), len(ma), plain_int(0), plain_int(0))
    r = max(len(ar), len(ma), 1)
    variance, steady = start(ar, ma, delta[:0], work), False
    y = np.zeros(len(noise))
    for t in range(len(delta), len(noise)):
        error = noise[t] * math.sqrt(variance)
        if not steady:
            steady = settled(work, r, t)
            variance = advance(work, r, variance)
        y[t] = work[STATE, 0] + error
        shift(work[STATE], work, r, y[t], error)
    copy(noise[: len(delta)], y)
    divide(y, delta)
    return y


@kernel
def whiten_rows(rows: Array, ar: Array, ma: Array, delta: Array) -> tuple[float, int]:
    """Replace each row by its standardised one-step errors. All rows have the same gaps.

    Returns the sum of log F, which is NaN if `ar` is not stationary, and how many values count.
    """
    gaps = 0
    for value in rows[0]:
        gaps += math.isnan(value)
    work, doubt = workspace(len(ar), len(ma), len(delta), gaps)
    y, no_origins, no_forecasts = (
        np.zeros(rows.shape[1]),
        np.zeros(0, np.int64),
        np.zeros((2, 0, 0)),
    )
    found = math.nan, 0
    for row in range(len(rows)):
        copy(rows[row], y)
        found = run_filter(y, ar, ma, delta, work, doubt, rows[row], no_origins, no_forecasts)
    return found
