"""Small statistics that several features share."""

from armabench.core.series import Array
from armabench.kernels.jit import hot, hot_step, hot_sum

TINY = 1e-10  # of a squared value. The series has a spread of 1, and is rounded to about 1e-8.


@hot_sum
def mean_distance(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += abs(a[i] - b[i])
    return total / max(len(a), 1)


@hot
def mean_miss(x: Array, forecasts: Array, lag: int, count: int) -> float:
    """Return the mean of |x[t] - forecasts[t - lag]| over the latest `count` values of x."""
    lag = min(lag, len(x) - 1)
    first = max(len(x) - count, lag)
    return mean_distance(x[first:], forecasts[first - lag : len(x) - lag])


@hot_sum
def mean_deviation(x: Array, centre: float) -> float:
    total = 0.0
    for i in range(len(x)):
        total += abs(x[i] - centre)
    return total / len(x)


@hot
def sort_into(x: Array, ordered: Array) -> None:
    """Sort a few dozen values by insertion, into the start of `ordered`."""
    for i in range(len(x)):
        place = i
        while place and ordered[place - 1] > x[i]:
            ordered[place] = ordered[place - 1]
            place -= 1
        ordered[place] = x[i]


@hot_step
def quantile(ordered: Array, p: float) -> float:
    place = p * (len(ordered) - 1)
    below = int(place)
    above = min(below + 1, len(ordered) - 1)
    return float(ordered[below] + (place - below) * (ordered[above] - ordered[below]))


@hot_step
def spike_at(x: Array, t: int) -> float:
    """Return how far a value lies outside both its neighbours."""
    return float(x[t] - min(max(x[t], min(x[t - 1], x[t + 1])), max(x[t - 1], x[t + 1])))


@hot
def accumulate(x: Array, sums: Array) -> None:
    """Make sums[i] the sum of the first i values."""
    sums[0] = 0.0
    for i in range(len(x)):
        sums[i + 1] = sums[i] + x[i]


@hot_step
def mean_between(sums: Array, start: int, stop: int) -> float:
    """Return the mean of x[start:stop] from its running sums; before its start, the first value."""
    start = max(start, 0)
    stop = max(stop, start + 1)
    return float(sums[stop] - sums[start]) / (stop - start)
