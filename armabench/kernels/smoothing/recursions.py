"""One step of each smoothing model, and a pass through a series.

A form is the array (kind, error, trend, damped, season, period). `p` holds four parameters.

| kind | p | state |
|---|---|---|
| ETS (Hyndman et al. 2008) | alpha, beta, gamma, phi | level, slope, seasons |
| CES (Svetunkov et al. 2022) | a0, a1, b0, b1 | level, potential, seasons, their potentials |
| THETA (Fiorucci et al. 2016) | alpha, 1 - 1/theta | level, intercept, slope, mean, decay |
"""

import math

from armabench.core.series import Array, Positions
from armabench.kernels.jit import hot, hot_step, plain_int

KIND, ERROR, TREND, DAMPED, SEASON, PERIOD = range(6)
ETS, CES, THETA = range(3)
NONE, ADD, MULTIPLY = range(3)


@hot_step
def _trended(form: Positions, p: Array, state: Array) -> tuple[float, float]:
    """Return the level carried one step on, and the damped slope that carried it."""
    if form[TREND] == MULTIPLY:
        slope = max(state[1], 0.0) ** p[3]
        return state[0] * slope, slope
    return state[0] + p[3] * state[1], p[3] * state[1]


@hot_step
def expect(form: Positions, p: Array, state: Array, slot: int) -> float:
    """Return the one-step forecast. `slot` is the time's place in the season."""
    if form[KIND] == ETS:
        base, season = _trended(form, p, state)[0], state[2 + slot]
        return float(base * season if form[SEASON] == MULTIPLY else base + season)
    if form[KIND] == CES:
        return float(state[0] + state[2 + slot])
    reach = (1.0 - state[4] * (1.0 - p[0])) / p[0]
    return float(state[0] + p[1] * (state[4] * state[1] + reach * state[2]))


@hot_step
def _turn(state: Array, level: int, potential: int, real: float, unreal: float, e: float) -> None:
    before = state[level]
    state[level] = before - (1.0 - unreal) * state[potential] + (real - unreal) * e
    state[potential] = before + (1.0 - real) * state[potential] + (real + unreal) * e


@hot_step
def update(
    form: Positions, p: Array, state: Array, t: int, slot: int, mean: float, error: float
) -> None:
    """Move the state past the value at `t`, which was `mean + error`."""
    if form[KIND] == ETS:
        base, slope = _trended(form, p, state)
        surprise = error
        if form[SEASON] == MULTIPLY:
            surprise = error / state[2 + slot]
            state[2 + slot] += p[2] * error / base
        elif form[SEASON] == ADD:
            state[2 + slot] += p[2] * error
        state[1] = slope + p[1] * (surprise / state[0] if form[TREND] == MULTIPLY else surprise)
        state[0] = base + p[0] * surprise
    elif form[KIND] == CES:
        _turn(state, plain_int(0), plain_int(1), p[0], p[1], error)
        if form[SEASON]:
            _turn(state, 2 + slot, 2 + form[PERIOD] + slot, p[2], p[3], error)
    else:  # the regression line through all values so far, kept up to date
        value, n = mean + error, t + 1.0
        state[0] += p[0] * (value - state[0])
        state[2] = ((n - 2.0) * state[2] + 6.0 / n * (value - state[3])) / (n + 1.0) if t else 0.0
        state[3] += (value - state[3]) / n
        state[1] = state[3] - (n + 1.0) / 2.0 * state[2]
        state[4] = state[4] * (1.0 - p[0]) if state[4] > 1e-30 else 0.0


@hot
def sweep(
    y: Array, form: Positions, p: Array, state: Array, errors: Array, start: int, stop: int
) -> tuple[float, int]:
    """Move `state` from `start` to `stop`, forwards or back. A gap is a step without an error.

    Returns the sum of log |mean| under relative errors (else 0), and how many values count.
    """
    direction = 1 if stop >= start else -1
    period, relative = form[PERIOD], form[ERROR] == MULTIPLY
    slot, log_sum, product, used = start % period, 0.0, 1.0, 0
    for t in range(start, stop, direction):
        mean = expect(form, p, state, slot)
        error = y[t] - mean
        if math.isnan(y[t]):
            errors[t] = error = 0.0
        elif relative:
            errors[t], product, used = error / mean, product * mean, used + 1
            if not 1e-100 < product < 1e100:  # one logarithm for many steps; NaN if negative
                log_sum, product = log_sum + math.log(product), 1.0
        else:
            errors[t], used = error, used + 1
        update(form, p, state, t, slot, mean, error)
        slot += direction
        slot = 0 if slot == period else period - 1 if slot < 0 else slot
    return log_sum + math.log(product), used
