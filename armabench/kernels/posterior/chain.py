"""A Markov chain over an ARIMA's coefficients, orders and unit root (Green 1995).

Its state is the partial autocorrelations of the four polynomials. Each is uniform with some
chance, and otherwise exactly 0 (Barnett, Kohn and Sheather 1996). The first may also be exactly 1.
That is one more difference, and the partials after it, negated, are then those of the changes.

The mean and the scale are integrated out. A flat mean and one more difference each take one degree
of freedom, and both leave the likelihood of the changes (Harville 1974), so the two compare.
"""

import math
from typing import NamedTuple

import numpy as np

from armabench.core.series import Array, Positions
from armabench.kernels.jit import helper, hot, kernel
from armabench.kernels.linalg import copy, dot
from armabench.kernels.sarima.filter import run_filter, workspace
from armabench.kernels.sarima.polynomials import multiply, step_up

JUMPS = 0.35  # the share of moves that add or remove a term
NEAR = 0.6  # the share of new terms that are proposed near the value that they leave
DRIFT_FLIPS = 0.3  # the share of a unit root's moves that add or remove its drift
DICE = 7

# A trend: the constant and the series as two rows, the differences still to take, and the
# precision of the constant's prior, which is 0 if it is flat and infinite if there is none.
Trend = tuple[Array, Array, float]


class Room(NamedTuple):
    orders: Positions
    period: int
    work: Array
    doubt: Array
    vectors: Array  # coefficients, multiplied-out AR and MA, and two rows of errors
    no_origins: Positions
    no_forecasts: Array


@hot
def _polynomial(partials: Array, sign: float, coefficients: Array) -> int:
    """Fill in one factor, and return its order."""
    order = 0
    for k in range(len(partials)):
        coefficients[k] = partials[k]
        step_up(coefficients, k)
        order = k + 1 if partials[k] != 0.0 else order
    for k in range(order):
        coefficients[k] *= sign
    return order


@hot
def _log_likelihood(state: Array, trend: Trend, room: Room) -> float:
    (rows, delta, precision), c, period = trend, room.vectors[0], room.period
    second, third = room.orders[0], room.orders[0] + room.orders[1]
    fourth, root = third + room.orders[2], int(second > 0 and state[0] == 1.0)
    for k in range(second - root):
        c[k] = state[k + root] * (1 - 2 * root)
    p = _polynomial(c[: second - root], 1.0, c)
    q = _polynomial(state[second:third], -1.0, c[second:])
    seasonal_p = _polynomial(state[third:fourth], 1.0, c[third:])
    seasonal_q = _polynomial(state[fourth:-1], -1.0, c[fourth:])
    ar, ma = room.vectors[1, : p + period * seasonal_p], room.vectors[2, : q + period * seasonal_q]
    multiply(c[:p], c[third : third + seasonal_p], period, -1.0, ar)
    multiply(c[second : second + q], c[fourth : fourth + seasonal_q], period, 1.0, ma)
    errors, log_sum, used = room.vectors[3:], 0.0, 0
    for row in range(int(precision == math.inf), 2):
        log_sum, used = run_filter(
            rows[row], ar, ma, delta, room.work, room.doubt, errors[row, : rows.shape[1]],
            room.no_origins, room.no_forecasts,
        )  # fmt: skip
    constant, series = errors[0, : rows.shape[1]], errors[1, : rows.shape[1]]
    squares = dot(series, series)
    if precision < math.inf:
        information = dot(constant, constant) + precision
        squares -= dot(constant, series) ** 2 / information
        log_sum += math.log(information / (precision or 1.0))
    return -0.5 * (log_sum + (used - (precision == 0.0)) * math.log(squares)) if used else math.nan


@hot
def _jump(state: Array, term: int, atom: float, odds: float, width: float, dice: Array) -> float:
    """Move a term onto an atom of its prior, or off it. Return the log of Green's ratio.

    `odds` are those of the uniform part against the atom.
    """
    leaves, low = state[term] == atom, max(atom - width, -1.0)
    span = min(atom + width, 1.0) - low
    if leaves:
        state[term] = low + span * dice[1] if dice[0] < NEAR else 2.0 * dice[1] - 1.0
    elif state[term] == 0.0 or state[term] == 1.0:  # it is on the other atom
        return -math.inf
    proposal = 1.0 - NEAR + NEAR * (abs(state[term] - atom) < width) * 2.0 / span
    if not leaves:
        state[term] = atom
    return math.log(odds / proposal) * (1.0 if leaves else -1.0)


@hot
def _walk(
    state: Array, first: Array, second: Array, noise: Array, scale: float, dice: Array
) -> float:
    """Move the terms that are present: one, or all along the difference of two earlier states.

    Such differences follow the ridges where AR and MA roots cancel (ter Braak and Vrugt 2008).
    """
    present = 0
    for k in range(len(state) - 1):
        present += state[k] != 0.0 and state[k] != 1.0
    chosen, along = int(dice[0] * present), dice[1] < 0.7
    share = 1.7 / math.sqrt(max(present, 1)) * 0.15 ** dice[2]
    for k in range(len(state) - 1):
        if state[k] != 0.0 and state[k] != 1.0:
            if along:
                state[k] += share * (first[k] - second[k] + scale * noise[k])
            elif chosen == 0:
                state[k] += 5.0 * 0.15 ** dice[2] * scale * noise[k]
            chosen -= 1
            if not abs(state[k]) < 1.0:
                return -math.inf
    return 0.0 if present else -math.inf


@helper
def _room(orders: Positions, period: int, trend: Trend, length: int) -> Room:
    rows, delta, _ = trend
    gaps = 0
    for value in rows[1]:
        gaps += math.isnan(value)
    p, q = orders[0] + period * orders[2], orders[1] + period * orders[3]
    work, doubt = workspace(p, q, len(delta), gaps)
    vectors = np.zeros((5, length + p + q + 1))
    return Room(orders, period, work, doubt, vectors, np.zeros(0, np.int64), np.zeros((2, 0, 0)))


@kernel
def run_chain(
    trends: tuple[Trend, Trend, Trend],
    orders: Positions,
    period: int,
    chances: Array,
    root_odds: float,
    states: Array,
    dice: Array,
    noise: Array,
) -> None:
    """Fill `states` from its first row on. A row ends with the number of its trend.

    The trends are that without a unit root, and those with one, without and with a drift.
    `dice`, (steps, DICE), are uniform, and `noise` is normal in the shape of `states`.
    """
    length = trends[0][0].shape[1]
    room, scale = _room(orders, period, trends[1], length), 1.0 / math.sqrt(length)
    now = _log_likelihood(states[0], trends[int(states[0, -1])], room)
    for step in range(1, len(states)):
        state, own = states[step], dice[step]
        copy(states[step - 1], state)
        term = int(own[3] / JUMPS * (len(chances) + 1))
        if term < len(chances) and chances[term] < 1.0:
            odds = chances[term] / (1.0 - chances[term])
            ratio = _jump(state, term, 0.0, odds, 3.0 * scale, own)
        elif term == len(chances) and root_odds > 0.0:
            if state[-1] and own[2] < DRIFT_FLIPS:
                ratio, state[-1] = 0.0, 3.0 - state[-1]
            else:
                ratio = _jump(state, 0, 1.0, chances[0] / root_odds, 15.0 * scale**2, own)
                ratio += math.log(1.0 - DRIFT_FLIPS) * (1.0 if state[0] == 1.0 else -1.0)
                state[-1] = (state[0] == 1.0) * (1.0 + (noise[step, -1] > 0.0))
        else:
            first = states[int((step - 1) * (1.0 + own[4]) / 2.0)]  # from the later half
            second = states[int((step - 1) * (1.0 + own[6]) / 2.0)]
            ratio = _walk(state, first, second, noise[step], scale, own)
        rival = math.nan
        if ratio > -math.inf:
            rival = _log_likelihood(state, trends[int(state[-1])], room)
        if rival - now + ratio > math.log(own[5]) or (math.isnan(now) and not math.isnan(rival)):
            now = rival
        else:
            copy(states[step - 1], state)
