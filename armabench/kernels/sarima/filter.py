"""The exact Kalman filter of a zero-mean ARIMA with unit noise variance.

It runs in innovations form. With u[t] the one-step error, of variance F[t],

    y[t] = state[0] + u[t]
    state[i] <- state[i + 1] + full[i] * y[t] + theta[t][i] * u[t]

where `full` is the AR polynomial times the differences. theta[t] and F[t] tend to the MA
coefficients and 1. They follow the Chandrasekhar recursions (Morf, Sidhu and Kailath 1974;
Melard 1984), in O(r) a step for a state of size r, and do not depend on the data.

A gap leaves the state uncertain. That uncertainty is kept as a square root, one row a gap
(Potter's update), and dropped once later values have resolved it.
"""

import math

import numpy as np

from armabench.core.series import Array, Positions
from armabench.kernels.jit import helper, hot, plain_int
from armabench.kernels.linalg import add_scaled, copy, dot, fill
from armabench.kernels.sarima.polynomials import autocovariances, divide, multiply

# Rows of the workspace. The last three are scratch.
PHI, FULL, GAIN, CHANGE, STATE, THETA, PATH = range(7)
WORK_ROWS = 9

# A gap among the values that differencing starts from gets a prior this wide. Values whose
# prediction is still that vague pin the gap down, and are left out of the likelihood.
DIFFUSE_DEVIATION = 1e6
DIFFUSE_VARIANCE = 1e7


@helper
def workspace(p: int, q: int, differences: int, gaps: int) -> tuple[Array, Array]:
    """Allocate the vectors and the gap rows for any model up to these multiplied-out sizes."""
    size = max(p + differences, q, 1)
    return np.zeros((WORK_ROWS, 2 * size + 4)), np.zeros((min(gaps, 2 * size) + 1, size + 1))


@hot
def start(ar: Array, ma: Array, delta: Array, work: Array) -> float:
    """Set the gains to their stationary start. Returns F[0], or NaN if there is none."""
    r = max(len(ar), len(ma), 1)
    gamma = work[PATH, : r + 1]
    if not autocovariances(ar, ma, gamma, work[PATH + 1 :]):
        return math.nan
    size = max(len(ar) + len(delta), r)
    for i in range(size + 1):
        work[PHI, i] = ar[i] if i < len(ar) else 0.0
        work[GAIN, i] = gamma[i + 1] if i < r else 0.0
        work[STATE, i] = work[THETA, i] = 0.0
    for k in range(len(ar)):
        if ar[k] != 0.0:
            add_scaled(gamma[1:], -ar[k], work[GAIN, k + 1 : r])
    copy(work[GAIN, : r + 1], work[CHANGE])
    multiply(ar, delta, plain_int(1), -1.0, work[FULL, : size + 1])
    return float(gamma[0])


@hot
def advance(work: Array, r: int, variance: float) -> float:
    """Write this step's theta, move the gains on, and return the next F."""
    phi, gain, change, theta = work[PHI], work[GAIN], work[CHANGE], work[THETA]
    inverse = 1.0 / variance
    head = change[0]
    ratio = head * inverse
    for i in range(r):
        moved = phi[i] * head + change[i + 1]
        theta[i] = gain[i] * inverse - phi[i]
        change[i] = moved - ratio * gain[i]
        gain[i] -= ratio * moved
    return float(variance - head * ratio)


@hot
def settled(work: Array, r: int, t: int) -> bool:
    """Tell whether the gains have stopped changing. Looks every few steps only, to stay cheap."""
    return t % 8 == 7 and dot(work[CHANGE, :r], work[CHANGE, :r]) < 1e-20


@hot
def shift(state: Array, work: Array, size: int, value: float, error: float) -> None:
    """Apply the state equation. `state[size]` stays zero."""
    full, theta = work[FULL], work[THETA]
    for i in range(size):
        state[i] = state[i + 1] + full[i] * value + theta[i] * error


@hot
def _add_initial(value: float, t: int, ar: Array, delta: Array, state: Array) -> None:
    """Add to the first state what y[t], one of the values that differencing uses up, implies."""
    for i in range(t + 1):
        pulse = value * delta[len(delta) - 1 - t + i]
        if pulse != 0.0:
            state[i] += pulse
            add_scaled(ar, -pulse, state[i + 1 : i + 1 + len(ar)])


@hot
def _compress(doubt: Array, rows: int, size: int) -> int:
    """Rotate more than `size` gap rows into `size` that give the same covariance."""
    for i in range(size):
        for j in range(i + 1, rows):
            radius = math.sqrt(doubt[i, i] ** 2 + doubt[j, i] ** 2)
            if radius > 0.0:
                cos, sin = doubt[i, i] / radius, doubt[j, i] / radius
                for k in range(i, size):
                    upper, lower = doubt[i, k], doubt[j, k]
                    doubt[i, k], doubt[j, k] = cos * upper + sin * lower, cos * lower - sin * upper
    return size


@hot
def _observe_after_gap(
    value: float, variance: float, work: Array, doubt: Array, size: int
) -> float:
    """Correct the state and its gap rows by one value. Returns that value's variance."""
    covariance = work[PATH, :size]
    fill(covariance, 0.0)
    for row in range(len(doubt)):
        add_scaled(doubt[row], doubt[row, 0], covariance)
    total = variance + covariance[0]
    add_scaled(covariance, (value - work[STATE, 0]) / total, work[STATE, :size])
    shrink = 1.0 / (total + math.sqrt(total * variance))
    for row in range(len(doubt)):
        add_scaled(covariance, -shrink * doubt[row, 0], doubt[row, :size])
        shift(doubt[row], work, size, 0.0, -doubt[row, 0])
    return float(total)


@hot
def _finish_settled(y: Array, t: int, ar: Array, ma: Array, errors: Array, lags: Array) -> None:
    """Compute the errors from `t` on by the plain ARMA recursion, once that is exact.

    The nearest MA lags stay in registers, which is what makes long series quick.
    """
    copy(y[t:], errors[t:])
    for k in range(len(ar)):
        if ar[k] != 0.0:
            add_scaled(y[t - 1 - k :], -ar[k], errors[t:])
    if len(ma) == 0:
        return
    far = 0
    for k in range(3, len(ma)):
        if ma[k] != 0.0:
            lags[far] = k
            far += 1
    c1, c2, c3 = ma[0], ma[1] if len(ma) > 1 else 0.0, ma[2] if len(ma) > 2 else 0.0
    e1, e2, e3 = errors[t - 1], errors[t - 2], errors[t - 3]
    tail = errors[t:]
    for s in range(len(tail)):
        rest = tail[s]
        for j in range(far):
            k = int(lags[j])
            rest -= ma[k] * errors[t + s - 1 - k]
        e1, e2, e3 = rest - c3 * e3 - c2 * e2 - c1 * e1, e1, e2
        tail[s] = e1


@hot
def run_filter(
    y: Array,
    ar: Array,
    ma: Array,
    delta: Array,
    work: Array,
    doubt: Array,
    errors: Array,
    origins: Positions,
    forecasts: Array,
) -> tuple[float, int]:
    """Filter `y`. Returns the sum of log F (NaN if not stationary) and how many values count.

    `errors` receives u / sqrt(F), and zero where a value does not count. `forecasts` is
    (2, origins, horizon): it receives the means, and has the variance due to gaps added.
    `doubt` has one row only when `y` is known to have no gap.
    """
    variance = start(ar, ma, delta, work)
    if not variance > 0.0:
        return math.nan, 0
    r = max(len(ar), len(ma), 1)
    size = max(len(ar) + len(delta), r)
    state = work[STATE]
    rows = 0
    for t in range(len(delta)):
        errors[t] = 0.0
        if math.isnan(y[t]):
            fill(doubt[rows], 0.0)
            _add_initial(DIFFUSE_DEVIATION, t, ar, delta, doubt[rows])
            rows += 1
        else:
            _add_initial(y[t], t, ar, delta, state)

    vague = rows
    can_shortcut = len(doubt) == 1 and len(origins) == 0 and len(delta) == 0
    log_sum, product, used, steady_for, origin = 0.0, 1.0, 0, 0, 0
    for t in range(len(delta), len(y) + 1):
        if origin < len(origins) and origins[origin] == t:
            _forecast(work, doubt[:rows], size, forecasts[0, origin], forecasts[1, origin])
            origin += 1
        if t == len(y):
            break
        if can_shortcut and steady_for > r + 2:
            _finish_settled(y, t, ar, ma, errors, work[PATH])
            used += len(y) - t
            break
        now = variance
        if steady_for:
            steady_for += 1
        else:
            steady_for = int(settled(work, r, t))
            variance = advance(work, r, now)
        errors[t] = 0.0
        if math.isnan(y[t]):
            if rows == len(doubt):
                rows = _compress(doubt, rows, size)
            fill(doubt[rows], 0.0)
            for row in range(rows):
                shift(doubt[row], work, size, doubt[row, 0], 0.0)
            shift(doubt[rows], work, size, math.sqrt(now), math.sqrt(now))
            rows += 1
            shift(state, work, size, state[0], 0.0)
            continue
        error = y[t] - state[0]
        if rows:
            now = _observe_after_gap(y[t], now, work, doubt[:rows], size)
            while rows and dot(doubt[rows - 1, :size], doubt[rows - 1, :size]) < 1e-20:
                rows -= 1
        shift(state, work, size, y[t], y[t] - state[0])
        if vague and now > DIFFUSE_VARIANCE:
            vague -= 1
        else:
            errors[t] = error / math.sqrt(now)
            used += 1
            product *= now  # one logarithm for many steps
            if product > 1e200:
                log_sum += math.log(product)
                product = 1.0
    return log_sum + math.log(product), used


@hot
def extend(state: Array, work: Array, size: int, path: Array) -> None:
    """Return the values that follow a state when no more noise arrives."""
    fill(path, 0.0)
    copy(state[: min(size, len(path))], path)
    divide(path, work[FULL, :size])


@hot
def _forecast(work: Array, doubt: Array, size: int, mean: Array, variance: Array) -> None:
    for row in range(len(doubt)):
        extend(doubt[row], work, size, mean)
        for h in range(len(mean)):
            variance[h] += mean[h] ** 2
    extend(work[STATE], work, size, mean)
