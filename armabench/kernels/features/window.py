"""The stretch of a series that one origin's features are made from, without gaps or sentinels."""

import math

import numpy as np

from armabench.core.series import Array
from armabench.kernels.features.summaries import spike_at
from armabench.kernels.jit import helper, hot
from armabench.kernels.linalg import copy

LONGEST_CONTEXT = 45_000
FEWEST_OBSERVED = 200  # a window reaches back beyond a long gap for so many values
LONGEST_COPIED = 15  # times the first period: a week of hours fills a gap, but no year of days
LONGEST_LINE = 3  # a longer gap gets the noise of an earlier stretch, and not a straight line
COPIED_CYCLES = 2  # the fewest that fill a gap which is longer than the past
LARGEST_SPIKE, COMPARED_SPIKES = 100.0, 4


@hot
def _first_place(values: Array, context: int) -> int:
    first, count = len(values) - 1, 0
    for t in range(len(values) - 1, max(len(values) - LONGEST_CONTEXT, 0) - 1, -1):
        if t < len(values) - context and count >= FEWEST_OBSERVED:
            break
        if not math.isnan(values[t]):
            first, count = t, count + 1
    return first


@hot
def _copied_cycle(periods: Array, start: int, length: int) -> int:
    """Return the cycle in which a gap after `start` is filled from the past; 0 for a line."""
    cycle = int(length > LONGEST_LINE and start > 0)
    for k in range(2 if periods[0] > 1 else 0):
        held = COPIED_CYCLES * (periods[k] + 0.5) <= start or (periods[k] + 0.5 <= start > length)
        if held and periods[k] < LONGEST_COPIED * periods[0]:
            cycle = int(periods[k] + 0.5)
    return cycle


@hot
def _fill_gap(y: Array, start: int, stop: int, cycle: int) -> None:
    """Fill between two observed values with an earlier stretch, tilted to meet both."""
    cycles = min((stop - start - 1) // cycle + 1, start // cycle) if cycle else 0
    lag, last = cycles * cycle, y[stop]
    slope = (y[start] - y[start - lag]) / max(lag, 1)
    for t in range(start + 1, stop + 1):
        source = t - lag if lag else start
        if source > start:
            # Copying one stretch again and again would make an exact season, so cycles are mixed.
            mixed = ((t - start) ** 2 * 40_503 >> 7) % cycles
            source = start - (start - t) % cycle - mixed * cycle
        y[t] = y[source] + slope * (t - source)
    miss, y[stop] = last - y[stop], last
    for t in range(start + 1, stop):
        y[t] += miss * (t - start) / (stop - start)


@hot
def _fill_gaps(y: Array, periods: Array, is_gap: Array) -> None:
    floor, start = 0.0, 0
    for value in y:
        floor = -math.inf if value < 0 else floor
    for stop in range(1, len(y)):
        if not math.isnan(y[stop]):
            if stop > start + 1:
                _fill_gap(y, start, stop, _copied_cycle(periods, start, stop - start - 1))
            for t in range(start + 1, stop):
                y[t], is_gap[t] = max(y[t], floor), 1.0
            start = stop


@hot
def _cap_sentinels(y: Array, largest: Array) -> None:
    """Cut down a spike that dwarfs the next few, such as 999999, lest the rest round to nothing."""
    for t in range(1, len(y) - 1):
        size = abs(spike_at(y, t))
        if size > largest[-1]:
            for k in range(len(largest)):
                size, largest[k] = min(size, largest[k]), max(size, largest[k])
    cap = LARGEST_SPIKE * largest[-1]
    if 0 < cap < largest[0]:
        for t in range(1, len(y) - 1):
            spike = spike_at(y, t)
            y[t] -= spike - min(max(spike, -cap), cap)
    if cap > 0:  # the first value has one neighbour, and may begin a steep slope
        cap = max(cap, LARGEST_SPIKE * abs(y[2] - y[1]))
        y[0] = min(max(y[0], y[1] - cap), y[1] + cap)


@helper
def window_of(values: Array, periods: Array, context: int) -> tuple[Array, Array]:
    """Return the latest values, which end in an observed one, and 1 for each that was a gap."""
    seen = values[_first_place(values, context) :]
    y, is_gap = np.zeros(len(seen)), np.zeros(len(seen))
    copy(seen, y)
    _fill_gaps(y, periods, is_gap)
    _cap_sentinels(y, np.zeros(COMPARED_SPIKES))
    return y, is_gap
