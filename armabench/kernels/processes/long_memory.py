"""Any stationary process by its autocovariances, through Durbin and Levinson's recursion."""

import math

import numpy as np

from armabench.core.series import Array, Positions
from armabench.kernels.jit import hot, kernel
from armabench.kernels.linalg import add_scaled, copy, dot


@hot
def _lengthen(gamma: Array, rows: Array, t: int, variance: float) -> float:
    """Go from the best predictor on t values to that on t + 1, and return its error variance.

    Row 0 has its weights newest first, and the end of row 1 has them oldest first.
    """
    end = rows.shape[1]
    newest, oldest, before = rows[0, :t], rows[1, end - t :], rows[2, :t]
    partial = (gamma[t + 1] - dot(oldest, gamma[1:])) / variance
    copy(newest, before)
    add_scaled(oldest, -partial, newest)
    add_scaled(before, -partial, oldest)
    rows[0, t] = rows[1, end - t - 1] = partial
    return float(variance * (1.0 - partial * partial))


@kernel
def colour_by_covariance(noise: Array, gamma: Array) -> Array:
    """Return the process that unit noise drives, exactly stationary from its first value."""
    n = len(noise)
    x, rows, variance = np.zeros(n), np.zeros((3, n + 1)), gamma[0]
    for t in range(n):
        x[t] = dot(rows[1, n + 1 - t :], x) + math.sqrt(variance) * noise[t]
        variance = _lengthen(gamma, rows, t, variance)
    return x


@kernel
def predict_by_covariance(x: Array, gamma: Array, origins: Positions, horizon: int) -> Array:
    """Return means and variances as (2, origins, horizon), each from its origin's whole past."""
    end = origins[-1] + horizon
    out, rows, variance = np.zeros((2, len(origins), horizon)), np.zeros((3, end + 1)), gamma[0]
    # For the last `horizon` times: the innovation's variance, and the response to earlier ones.
    variances, responses, first = np.zeros(horizon), np.zeros((horizon, horizon)), 0
    for t in range(end):
        if t >= origins[0]:
            weights, own = rows[1, end + 1 - t :], responses[t % horizon]
            variances[t % horizon], own[0] = variance, 1.0
            for j in range(1, min(horizon, t - origins[0] + 1)):
                own[j] = 0.0
                for k in range(1, j + 1):
                    own[j] += rows[0, k - 1] * responses[(t - k) % horizon, j - k]
            while origins[first] + horizon <= t:
                first += 1
            row, reached, known = first, 0, 0.0
            while row < len(origins) and origins[row] <= t:
                origin, step = origins[row], t - origins[row]
                known += dot(weights[reached:origin], x[reached:])
                out[0, row, step] = known + dot(weights[origin:], out[0, row])
                for j in range(step + 1):
                    out[1, row, step] += own[j] ** 2 * variances[(t - j) % horizon]
                row, reached = row + 1, origin
        variance = _lengthen(gamma, rows, t, variance)
    return out
