"""Traits of a series as a whole: its length, its zeros and gaps, and the shape of its changes."""

import math

from armabench.core.series import Array
from armabench.kernels.features.sheet import ERROR, TRAIT, put_all
from armabench.kernels.features.summaries import TINY, mean_miss
from armabench.kernels.jit import hot
from armabench.kernels.linalg import average


@hot
def write_zeros_and_gaps(y: Array, is_gap: Array, sheet: Array) -> None:
    """Write how often the values are zero, unchanged or filled in, and how long since they were."""
    for points in (3, 12, 48, 1000):
        seen, zeros, repeats = y[-points:], 0, 0
        for t in range(len(seen)):
            zeros += seen[t] == 0
            repeats += t > 0 and seen[t] == seen[t - 1]
        put_all(sheet, TRAIT, 2 * math.sqrt(zeros / len(seen)))
        put_all(sheet, TRAIT, 2 * repeats / len(seen))
        put_all(sheet, TRAIT, 2 * math.sqrt(average(is_gap[-points:])))
    first, last, longest, run = len(y), 0, 0, 0
    for t in range(len(y)):
        if y[t] != 0:
            longest = max(longest, run) if first < t else 0
            first, last, run = min(first, t), t, -1
        run += 1
    for length in (len(y), len(y) - first, len(y) - 1 - last, longest):
        put_all(sheet, TRAIT, math.log1p(length) / 2 - 1)


@hot
def write_shape(x: Array, sheet: Array) -> None:
    """Write the skew and weight of the tails, of values and of changes, and the least change."""
    seen = x[-400:]
    mean, least = average(seen), math.inf
    for of_changes in range(2):
        sizes, squares, cubes = 1e-5, TINY, 0.0
        for t in range(of_changes, len(seen)):
            value = seen[t] - (seen[t - 1] if of_changes else mean)
            sizes, squares, cubes = sizes + abs(value), squares + value**2, cubes + value**3
            least = min(least, abs(value)) if of_changes and value else least
        put_all(sheet, TRAIT, math.log(squares * len(seen) / sizes**2))
        put_all(sheet, TRAIT, math.asinh(cubes * math.sqrt(len(seen)) / squares**1.5))
    put_all(sheet, ERROR, min(least, 10.0))


@hot
def write_seasonal_changes(x: Array, period: float, sheet: Array) -> None:
    """Write the size of the changes over one cycle, lately and for long, and over half of one."""
    lag = int(period + 0.5)
    put_all(sheet, ERROR, mean_miss(x, x, lag, min(max(lag, 4), 48)))
    put_all(sheet, ERROR, mean_miss(x, x, lag, len(x)))
    put_all(sheet, ERROR, mean_miss(x, x, lag // 2 + 1, len(x)))
    put_all(sheet, TRAIT, math.log(min(period, 3000.0)) / 2 - 1)
