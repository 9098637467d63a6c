"""Simple methods for a series without a season, each with the size of its past errors."""

import numpy as np

from armabench.core.series import Array, Positions
from armabench.kernels.features.autoregression import autoregress
from armabench.kernels.features.sheet import CANDIDATE, ERROR, TRAIT, put, put_all
from armabench.kernels.features.summaries import mean_miss, quantile, sort_into
from armabench.kernels.jit import helper, hot, plain_int
from armabench.kernels.linalg import average

FITTED_POINTS, JUDGED_POINTS = plain_int(1000), plain_int(200)
SMOOTHING = (1.0, 0.5, 0.2, 0.05)
LINE_POINTS, DRIFT_POINTS = (4, 10, 30, 120), (5, 16, 100)
BLOCK_SIZES, MOST_BLOCKS = (4, 16), 256
SHOWN_PARTIALS, SHOWN_VALUES = 4, 10


@helper
def write_autoregressions(x: Array, steps: Positions, horizon: int, sheet: Array) -> None:
    """Write the forecasts of the values and of their changes. They are a view's first columns."""
    for differences in range(2):
        path, errors, partials = autoregress(x[-FITTED_POINTS:], differences > 0, horizon)
        for i in range(len(steps)):
            put(sheet, i, CANDIDATE, path[steps[i] - 1])
            put(sheet, i, ERROR, errors[steps[i] - 1])
        for lag in range(SHOWN_PARTIALS):
            put_all(sheet, TRAIT, 2 * partials[lag])


@helper
def write_smoothers(x: Array, steps: Positions, sheet: Array) -> None:
    """Write exponentially smoothed levels, with their errors one step and each step ahead."""
    x = x[-FITTED_POINTS:]
    levels = np.zeros(len(x))
    for alpha in SMOOTHING:
        level = 0.0
        for t in range(len(x)):
            level += max(alpha, 1 / (t + 1)) * (x[t] - level)
            levels[t] = level
        put_all(sheet, CANDIDATE, level)
        put_all(sheet, ERROR, mean_miss(x, levels, plain_int(1), JUDGED_POINTS))
        for i in range(len(steps)):
            put(sheet, i, ERROR, mean_miss(x, levels, steps[i], 3 * JUDGED_POINTS))


@hot
def write_lines(x: Array, steps: Positions, sheet: Array) -> None:
    """Write least-squares lines, and random walks with drift, each over several windows."""
    for points in LINE_POINTS:
        seen = x[-points:]
        n, mean, slope, miss = len(seen), average(seen), 0.0, 0.0
        for t in range(n):
            slope += (t - (n - 1) / 2) * seen[t] * 12 / max(n**3 - n, 1)
        for t in range(n):
            miss += abs(seen[t] - mean - slope * (t - (n - 1) / 2)) / n
        put_all(sheet, ERROR, miss)
        for i in range(len(steps)):
            put(sheet, i, CANDIDATE, mean + slope * (steps[i] + (n - 1) / 2))
    for points in DRIFT_POINTS:
        seen = x[-points - 1 :]
        changes, miss = max(len(seen) - 1, 1), 0.0
        drift = (seen[-1] - seen[0]) / changes
        for t in range(1, len(seen)):
            miss += abs(seen[t] - seen[t - 1] - drift) / changes
        put_all(sheet, ERROR, miss)
        for i in range(len(steps)):
            put(sheet, i, CANDIDATE, x[-1] + drift * steps[i])


@helper
def write_slow_autoregressions(x: Array, steps: Positions, horizon: int, sheet: Array) -> None:
    """Write autoregressions on the means of blocks, which reach back far enough for long cycles."""
    for size in BLOCK_SIZES:
        means = np.zeros(min(max(len(x) // size, 1), MOST_BLOCKS))
        for k in range(len(means)):
            means[-1 - k] = average(x[: len(x) - k * size][-size:])
        path, errors, _ = autoregress(means, size < 0, horizon // size + 2)
        for i in range(len(steps)):
            place = (steps[i] + (size - 1) / 2) / size  # in blocks, from the middle of the last
            block = int(place)
            before = path[block - 1] if block else means[-1]
            put(sheet, i, CANDIDATE, before + (place - block) * (path[block] - before))
            put(sheet, i, ERROR, errors[(steps[i] - 1) // size])


@helper
def write_latest(x: Array, sheet: Array) -> None:
    """Write the latest values, their means and order statistics, and the size of their changes."""
    for back in range(2, SHOWN_VALUES + 1):
        put_all(sheet, CANDIDATE, x[max(len(x) - back, 0)])
    for points in (12, 24, 64, 256, 4096):
        put_all(sheet, CANDIDATE, average(x[-points:]))
    room = np.zeros(48)
    for points in (5, 13):
        sort_into(x[-points:], room)
        put_all(sheet, CANDIDATE, quantile(room[: min(points, len(x))], 0.5))
    ordered = room[: len(x)]
    sort_into(x[-len(room) :], ordered)
    for p in (0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0):
        put_all(sheet, CANDIDATE, quantile(ordered, p))
    for points in (1, 3, 10, 40):
        put_all(sheet, ERROR, mean_miss(x, x, plain_int(1), points))
