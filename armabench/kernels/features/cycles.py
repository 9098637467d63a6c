"""What happened at a step's own phase in earlier cycles, carried over to today's level."""

import math

import numpy as np

from armabench.core.series import Array, Positions
from armabench.kernels.features.sheet import CANDIDATE, ERROR, TRAIT, put
from armabench.kernels.features.summaries import mean_between, mean_deviation, quantile, sort_into
from armabench.kernels.jit import helper, hot_step

SHOWN_CYCLES, RECENCY = 3, 0.75
# The ways to carry a value over. The first few are shown for single cycles too.
AS_IT_WAS, BY_LAST_VALUE, BY_CYCLE_RATIO, STANDING_OUT, BY_CYCLE_MEAN, BY_RECENT_RATIO = range(6)
WAYS, SHOWN_WAYS = 6, 4


@hot_step
def _by_ratio(value: float, then: float, now: float, zero: float) -> float:
    """Multiply a value by now over then, which far from zero is to add their difference."""
    return value + (now - then) * min((value - zero) / (then - zero), 50.0)


@helper
def write_cycles(
    x: Array,
    sums: Array,
    zero: float,
    period: float,
    neighbour: int,
    most: int,
    steps: Positions,
    anchors: Array,
    sheet: Array,
) -> None:
    """Write the latest cycles' values, with the quantiles and spread of up to `most` of them.

    How far a value stood out is measured against those `neighbour` steps before and after it.
    """
    n, cycle = len(x), max(int(period + 0.5), 4)
    recent = min(max(cycle // 7, 2), 2 * max(neighbour, 2))
    cycle_now, recent_now = mean_between(sums, n - cycle, n), mean_between(sums, n - recent, n)
    carried, room = np.zeros((WAYS, most)), np.zeros(most)
    for i in range(len(steps)):
        count, nearest = 0, math.ceil((steps[i] - 0.5) / period)
        while count < most:
            origin = n - int((nearest + count) * period + 0.5)
            target = origin + steps[i] - 1
            if target < 0:
                break
            value, cycle_then = x[target], mean_between(sums, origin - cycle, origin)
            recent_then = mean_between(sums, origin - recent, origin)
            before = x[target - neighbour] if target >= neighbour else value
            after = x[target + neighbour] if target + neighbour < n else before
            carried[AS_IT_WAS, count] = value
            carried[BY_LAST_VALUE, count] = value + x[-1] - x[max(origin - 1, 0)]
            carried[BY_CYCLE_RATIO, count] = _by_ratio(value, cycle_then, cycle_now, zero)
            carried[STANDING_OUT, count] = anchors[i] + value - (before + after) / 2
            carried[BY_CYCLE_MEAN, count] = value + cycle_now - cycle_then
            carried[BY_RECENT_RATIO, count] = _by_ratio(value, recent_then, recent_now, zero)
            count += 1
        put(sheet, i, TRAIT, math.log1p(count) - 1)
        put(sheet, i, TRAIT, math.log(nearest) / 2)
        for way in range(WAYS):
            if not count:
                carried[way, 0] = anchors[i]
            values = carried[way, : max(count, 1)]
            for k in range(SHOWN_CYCLES if way < SHOWN_WAYS else 0):
                put(sheet, i, CANDIDATE, values[min(k, len(values) - 1)])
            total, weight = 0.0, 0.0
            for k in range(len(values) - 1, -1, -1):
                total, weight = RECENCY * total + values[k], RECENCY * weight + 1
            put(sheet, i, CANDIDATE, total / weight)
            ordered = room[: len(values)]
            sort_into(values, ordered)
            for p in (0.15, 0.5, 0.85):
                put(sheet, i, CANDIDATE, quantile(ordered, p))
            put(sheet, i, ERROR, mean_deviation(values, quantile(ordered, 0.5)))
