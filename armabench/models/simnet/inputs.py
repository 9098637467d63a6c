"""From a series and its periods to the rows that the network reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from armabench.core.series import YEAR_IN_DAYS, Array, Positions, Series
from armabench.kernels.features.rows import COLUMNS, write_rows
from armabench.kernels.features.window import LONGEST_CONTEXT

SHORTEST_CONTEXT, CONTEXT_CYCLES = 2300, 8


class Rows(NamedTuple):
    """Features, (origins, steps, columns), and the anchors and scales that they are written in."""

    features: NDArray[np.float32]
    anchors: Array
    scales: Array


def periods_of(series: Series) -> Sequence[float]:
    """Add the year to a week of days. One year of them is no season yet, but it shows its peaks."""
    if series.periods in ((5,), (6,), (7,)):
        return (series.period, series.period * YEAR_IN_DAYS / 7)
    return series.periods


def cycle_lengths(periods: Sequence[float]) -> Array:
    """Return the three cycles that the network looks at.

    The second is a whole number of the first, and the third is as it was declared: for daily data,
    7, 364 and 365.25. Where only one is declared, seven of it may be a week.
    """
    first = periods[0] if periods else 1
    declared = periods[1] if len(periods) > 1 else 7 * first
    whole = round(declared / first) * first
    return np.array([first, whole if whole > first else declared, declared], float)


def rows_of(values: Array, periods: Sequence[float], origins: Positions, steps: Positions) -> Rows:
    """Describe steps, (origins, steps) and counted from 1, from origins that follow a value."""
    cycles = cycle_lengths(periods)
    longest = cycles[0] if cycles[0] <= 12 or not periods[1:] else cycles[1]
    context = int(max(CONTEXT_CYCLES * longest, SHORTEST_CONTEXT))
    rows = Rows(np.empty((*steps.shape, COLUMNS), np.float32), *np.empty((2, *steps.shape)))
    # Copies, since a kernel is compiled anew for an array that is read-only or has other strides.
    first = max(int(origins.min()) - LONGEST_CONTEXT, 0)
    seen = np.array(values[first : origins.max()], float)
    write_rows(seen, cycles, context, origins - first, np.array(steps, np.int64, order="C"), *rows)
    return rows
