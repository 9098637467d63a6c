"""Exact maximum likelihood for one order.

With the noise variance concentrated out, the likelihood is a sum of squares, which
Levenberg-Marquardt minimises. Each polynomial is free as the arctanh of its partial
autocorrelations, so every iterate is stationary and invertible (Jones 1980).

An order is the array (p, q, P, Q, constant); parameters come in that sequence.
"""

import math
from typing import NamedTuple

import numpy as np

from armabench.core.contract import Array, Positions
from armabench.kernels.jit import helper, hot, kernel
from armabench.kernels.linalg import add_scaled, cholesky_solve, copy, dot
from armabench.kernels.sarima.filter import run_filter, workspace
from armabench.kernels.sarima.polynomials import multiply, step_up

CONSTANT = 4
FREE_LIMIT = 7.0  # tanh(7) is within 2e-6 of the unit circle
DIFFERENCE_STEP = 1e-6
FIRST_DAMPING = 0.03  # bolder first steps make the maximum that is reached a matter of luck

Data = tuple[Array, Array, Array, float, int]  # the first fields of a Sample


class Sample(NamedTuple):
    """Standardised values, and the memory that fitting them reuses."""

    y: Array  # already differenced, unless it has gaps
    delta: Array  # the differences still to take
    trend: Array  # what a constant of 1 adds to y
    removed: float  # the constant already taken out of y, which keeps digits at any offset
    period: int
    work: Array
    doubt: Array
    vectors: Array  # (4, enough): coefficients, multiplied-out AR and MA, y less its trend
    no_origins: Positions
    no_forecasts: Array


@helper
def make_sample(data: Data, most: Positions) -> Sample:
    """A sample with room for every order up to `most`."""
    y, delta, trend, removed, period = data
    gaps = 0
    for value in y:
        gaps += math.isnan(value)
    p, q = most[0] + period * most[2], most[1] + period * most[3]
    work, doubt = workspace(p, q, len(delta), gaps)
    vectors = np.zeros((4, len(y) + p + q + 1))
    no_origins = np.zeros(0, np.int64)
    no_forecasts = np.zeros((2, 0, 0))
    return Sample(y, delta, trend, removed, period, work, doubt, vectors, no_origins, no_forecasts)


@hot
def to_coefficients(free: Array, order: Positions, coefficients: Array) -> None:
    first = 0
    for block in range(4):
        c = coefficients[first : first + order[block]]
        for k in range(len(c)):
            c[k] = 1.0 - 2.0 / (math.exp(2.0 * free[first + k]) + 1.0)  # tanh, at half the cost
            step_up(c, k)
        if block % 2:
            for k in range(len(c)):
                c[k] = -c[k]
        first += len(c)
    if order[CONSTANT]:
        coefficients[first] = free[first]


@hot
def whiten(sample: Sample, order: Positions, c: Array, errors: Array) -> tuple[float, int]:
    """Run the filter at the coefficients `c`."""
    p, q, seasonal_p, seasonal_q = order[0], order[1], order[2], order[3]
    ar = sample.vectors[1, : p + sample.period * seasonal_p]
    ma = sample.vectors[2, : q + sample.period * seasonal_q]
    seasonal = c[p + q :]
    multiply(c[:p], seasonal[:seasonal_p], sample.period, -1.0, ar)
    multiply(c[p : p + q], seasonal[seasonal_p : seasonal_p + seasonal_q], sample.period, 1.0, ma)
    mean = seasonal[seasonal_p + seasonal_q] if order[CONSTANT] else -sample.removed
    y, given, trend = sample.vectors[3, : len(errors)], sample.y, sample.trend
    for t in range(len(y)):
        y[t] = given[t] - mean * trend[t]
    return run_filter(
        y, ar, ma, sample.delta, sample.work, sample.doubt, errors,
        sample.no_origins, sample.no_forecasts,
    )  # fmt: skip


@hot
def _evaluate(sample: Sample, order: Positions, free: Array, errors: Array) -> tuple[float, int]:
    """The factor by which `errors` become the least-squares residuals, and their number."""
    to_coefficients(free, order, sample.vectors[0])
    log_sum, used = whiten(sample, order, sample.vectors[0], errors)
    return math.exp(0.5 * log_sum / max(used, 1)), used


@hot
def _deviance(mean_square: float, used: int) -> float:
    return used * (math.log(2.0 * math.pi * max(mean_square, 1e-300)) + 1.0)


@helper
def maximise(
    sample: Sample, order: Positions, free: Array, tolerance: float, iterations: int, rows: Array
) -> tuple[float, float, bool]:
    """Improve `free` in place. Returns -2 log L, the sum of squares, and if it converged.

    Stops when a step gains less than `tolerance`. `rows` is scratch, (len(free) + 2, len(y)).
    """
    k = len(free)
    errors, tried = rows[k], rows[k + 1]
    small = np.zeros((2 * k + 3, k))
    normal, damped = small[:k], small[k : 2 * k]
    gradient, step, trial = small[2 * k], small[2 * k + 1], small[2 * k + 2]
    factor, used = _evaluate(sample, order, free, errors)
    cost = factor**2 * dot(errors, errors)
    if not cost >= 0.0:
        return math.inf, math.inf, False
    damping, converged = FIRST_DAMPING, k == 0
    for _ in range(iterations):
        if converged:
            break
        for i in range(k):
            copy(free, trial)
            trial[i] += DIFFERENCE_STEP
            column = rows[i]
            moved = _evaluate(sample, order, trial, column)[0] / DIFFERENCE_STEP
            if math.isnan(moved):
                return _deviance(cost / used, used), cost / factor**2, False
            for t in range(len(column)):
                column[t] = moved * column[t] - factor / DIFFERENCE_STEP * errors[t]
            gradient[i] = -factor * dot(column, errors)
            for j in range(i + 1):
                normal[i, j] = dot(column, rows[j])
        converged = True  # unless a step is found that gains enough
        for _ in range(12):
            for i in range(k):
                copy(normal[i, : i + 1], damped[i])
                damped[i, i] += damping * (normal[i, i] + 1e-3 * cost)
            copy(gradient, step)
            if not cholesky_solve(damped, step):
                damping *= 10.0
                continue
            longest = 1.0
            for i in range(k - order[CONSTANT]):
                longest = max(longest, abs(step[i]))
            copy(free, trial)
            add_scaled(step, 1.0 / longest, trial)
            for i in range(k - order[CONSTANT]):
                trial[i] = min(max(trial[i], -FREE_LIMIT), FREE_LIMIT)
            promised = dot(gradient, step) / longest
            new_factor, new_used = _evaluate(sample, order, trial, tried)
            new_cost = new_factor**2 * dot(tried, tried)
            if new_cost < cost and new_used == used:
                converged = used * (cost - new_cost) < tolerance * cost
                damping = damping * 4.0 if cost - new_cost < 0.4 * promised else damping / 5.0
                copy(trial, free)
                errors, tried, factor, cost = tried, errors, new_factor, new_cost
                break
            if used * promised < 0.1 * tolerance * cost:
                break
            damping = max(damping * 8.0, 1e-3)
    return _deviance(cost / used, used), cost / factor**2, converged


@kernel
def likelihoods(data: Data, order: Positions, points: Array) -> Array:
    """The log-likelihood at each row of coefficients."""
    sample = make_sample(data, order)
    errors, values = np.zeros(len(sample.y)), np.zeros(len(points))
    for i in range(len(points)):
        log_sum, used = whiten(sample, order, points[i], errors)
        values[i] = -0.5 * (_deviance(dot(errors, errors) / used, used) + log_sum)
    return values
