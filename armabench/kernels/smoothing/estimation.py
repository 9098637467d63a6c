"""Maximum likelihood for one form of smoothing, by the shared optimiser.

The free parameters are those of `p` that the form has, each squashed into its bounds, and then
changes to the first state, in units of the series' typical change.
"""

import math

import numpy as np

from armabench.core.series import Array, Positions
from armabench.kernels.jit import hot, kernel, plain_int
from armabench.kernels.linalg import copy
from armabench.kernels.optimiser import least_squares
from armabench.kernels.smoothing.recursions import (
    CES,
    DAMPED,
    ETS,
    KIND,
    PERIOD,
    SEASON,
    THETA,
    TREND,
    sweep,
)

# The values, the first state as guessed, a typical change, and room for `p` and a state.
Problem = tuple[Array, Array, float, Array, Array]


@hot
def _within(low: float, high: float, free: float) -> float:
    return low + (high - low) / (1.0 + math.exp(-2.0 * free))


@hot
def _unpack(problem: Problem, form: Positions, free: Array) -> None:
    """Map free parameters into their bounds, which for ETS are the usual ones of R's `ets`."""
    _, guess, unit, p, state = problem
    copy(guess, state)
    if form[KIND] == CES:
        for i in range(len(free)):
            p[i] = _within(0.01, 1.5 if i > 1 else 1.8 + 0.1 * i, free[i])
        return
    if form[KIND] == THETA:
        p[0], p[1] = _within(0.1, 0.99, free[0]), _within(0.0, 1.0, free[1])
        state[0] += unit * free[2]
        return
    p[0], p[1], p[2], p[3], k = _within(1e-4, 0.9999, free[0]), 0.0, 0.0, 1.0, 1
    if form[TREND]:
        p[1], k = _within(1e-4, p[0], free[k]), k + 1
    if form[SEASON]:
        p[2], k = _within(1e-4, 1.0 - p[0], free[k]), k + 1
    if form[DAMPED]:
        p[3], k = _within(0.8, 0.98, free[k]), k + 1
    state[0], k = state[0] + unit * free[k], k + 1
    if form[TREND]:
        state[1], k = state[1] + unit * free[k], k + 1
    for i in range(len(free) - k):  # the seasons keep their sum
        state[2 + i] += unit * free[k + i]
        state[1 + form[PERIOD]] -= unit * free[k + i]


@hot
def _start(problem: Problem, form: Positions, free: Array, errors: Array) -> None:
    """Set `p` and the first state. That of CES comes from smoothing there and back."""
    y, _, _, p, state = problem
    _unpack(problem, form, free)
    if form[KIND] == CES:
        stretch = min(len(y), max(200, 20 * form[PERIOD]))
        sweep(y, form, p, state, errors, plain_int(0), stretch)
        sweep(y, form, p, state, errors, stretch - 1, plain_int(-1))


@hot
def _evaluate(problem: Problem, form: Positions, free: Array, errors: Array) -> tuple[float, int]:
    y, _, _, p, state = problem
    _start(problem, form, free, errors)
    log_sum, used = sweep(y, form, p, state, errors, plain_int(0), len(y))
    if form[KIND] == THETA:  # its line needs two values first
        errors[0] = errors[1] = 0.0
    return math.exp(log_sum / used), used


_maximise = least_squares(_evaluate, near_bound=1.5)  # smoothing often ends on its bounds


@kernel
def fit_form(
    y: Array, form: Positions, guess: Array, unit: float, free: Array, tolerance: float
) -> Array:
    """Improve `free` in place. Returns -2 log L, the sum of squares, `p`, and the first state."""
    found = np.zeros(6 + len(guess))
    problem = (y, guess, unit, found[2:6], found[6:])
    bounded = len(free) - (form[KIND] == THETA)
    if form[KIND] == ETS:
        bounded = 1 + (form[TREND] > 0) + (form[SEASON] > 0) + form[DAMPED]
    rows = np.zeros((len(free) + 2, len(y)))
    found[0], found[1], _ = _maximise(problem, form, free, bounded, tolerance, plain_int(100), rows)
    _start(problem, form, free, rows[0])
    return found
