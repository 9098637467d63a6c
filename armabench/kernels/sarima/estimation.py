"""Exact maximum likelihood for one order.

With the noise variance concentrated out, the likelihood is a sum of squares, which
Levenberg-Marquardt minimises. Each polynomial is free as the arctanh of its partial
autocorrelations, so every iterate is stationary and invertible (Jones 1980).

An order is the array (p, q, P, Q, constant); parameters come in that sequence.
"""

import math
from typing import NamedTuple

import numpy as np

from armabench.core.series import Array, Positions
from armabench.kernels.jit import helper, hot, kernel
from armabench.kernels.linalg import dot
from armabench.kernels.optimiser import deviance, least_squares
from armabench.kernels.sarima.filter import run_filter, workspace
from armabench.kernels.sarima.polynomials import multiply, step_up

CONSTANT = 4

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
    """Return a sample with room for every order up to `most`."""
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
    """Return the factor by which `errors` become the least-squares residuals, and their number."""
    to_coefficients(free, order, sample.vectors[0])
    log_sum, used = whiten(sample, order, sample.vectors[0], errors)
    return math.exp(0.5 * log_sum / max(used, 1)), used


maximise = least_squares(_evaluate)


@kernel
def likelihoods(data: Data, order: Positions, points: Array) -> Array:
    """Return the log-likelihood at each row of coefficients."""
    sample = make_sample(data, order)
    errors, values = np.zeros(len(sample.y)), np.zeros(len(points))
    for i in range(len(points)):
        log_sum, used = whiten(sample, order, points[i], errors)
        values[i] = -0.5 * (deviance(dot(errors, errors) / used, used) + log_sum)
    return values
