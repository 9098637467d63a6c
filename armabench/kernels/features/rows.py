"""One row of features for each origin and step, from the values before that origin alone.

The same methods look at three views of the series: as it is, seasonally adjusted, and adjusted on
the log scale. The adjusted views' autoregressions give an anchor and a scale, in which all else
is written, so that a row depends on no unit.
"""

import math

import numpy as np
from numpy.typing import NDArray

from armabench.core.series import Array, Positions
from armabench.kernels.features.analogues import write_analogues
from armabench.kernels.features.character import (
    write_seasonal_changes,
    write_shape,
    write_zeros_and_gaps,
)
from armabench.kernels.features.cycles import write_cycles
from armabench.kernels.features.methods import (
    write_autoregressions,
    write_latest,
    write_lines,
    write_slow_autoregressions,
    write_smoothers,
)
from armabench.kernels.features.seasons import remove_season, remove_spikes
from armabench.kernels.features.sheet import CANDIDATE, ERROR, MOST_COLUMNS, TRAIT, put, put_all
from armabench.kernels.features.summaries import accumulate, mean_deviation
from armabench.kernels.features.window import window_of
from armabench.kernels.jit import helper, hot, kernel
from armabench.kernels.linalg import copy

CANDIDATES, ERRORS, TRAITS = 205, 97, 65
COLUMNS = CANDIDATES + ERRORS + TRAITS
GRID = 2.0**26  # rounding to it makes ties fall the same way in any unit
FURTHEST_ZERO = 1e4  # in spreads; a series that is well below zero has its zero here too
SMALLEST_SCALE = 1e-4  # in spreads
FURTHEST_CANDIDATE = 300.0  # in scales
LONGEST_STEP = 1000  # that the network is told of
MOST_CYCLES = (21, 10, 6)  # of each period
PLAIN, ADJUSTED, LOGGED = range(3)


@hot
def _zero_of(y: Array, centre: float, spread: float) -> float:
    """Return, in spreads from the centre, the level that ratios and logarithms are taken from.

    It lies a little below 0 where values are 0, and falls away quickly as they turn negative.
    """
    lowest, zeros = 0.0, 0
    for value in y:
        lowest, zeros = min(lowest, value / spread), zeros + (value <= 0)
    below = 2 * lowest / max(1 + 2 * lowest, 1e-9)
    zero = below - abs(centre) / spread * (1.001 + 0.25 * zeros / len(y))
    return float(np.rint(max(zero, -FURTHEST_ZERO) * GRID) / GRID)


@helper
def _write_view(
    x: Array, view: int, zero: float, periods: Array, steps: Positions, sheet: Array
) -> None:
    """Write what the simple methods make of one view, in the units of x."""
    z, season, horizon = np.zeros(len(x)), np.zeros(len(steps)), 0
    for step in steps:
        horizon = max(horizon, step)
    copy(x, z)
    if view == LOGGED:
        for t in range(len(x)):
            z[t] = -zero * math.log1p(max(x[t] / -zero, -0.9999))
    first_candidate, first_error = int(sheet[0, CANDIDATE, 0]) + 1, int(sheet[0, ERROR, 0]) + 1
    if view != PLAIN:
        for period in periods[:2]:
            put_all(sheet, TRAIT, 2 * remove_season(z, period, steps, season) - 1)
        remove_spikes(z)
    write_autoregressions(z, steps, horizon, sheet)
    write_smoothers(z, steps, sheet)
    write_lines(z, steps, sheet)
    if view != LOGGED:
        write_latest(z, sheet)
        write_shape(z, sheet)
    if view == ADJUSTED:
        write_slow_autoregressions(z, steps, horizon, sheet)
    for i in range(len(steps)):
        candidates, errors = sheet[i, CANDIDATE], sheet[i, ERROR]
        for column in range(first_candidate, int(candidates[0]) + 1):
            candidates[column] += season[i]
            if view == LOGGED:
                candidates[column] = -zero * math.expm1(min(candidates[column] / -zero, 12.0))
        if view == LOGGED:
            for column in range(first_error, int(errors[0]) + 1):
                errors[column] *= 1 + candidates[first_candidate] / -zero


@helper
def _write_views(
    x: Array, zero: float, periods: Array, steps: Positions, sheet: Array
) -> tuple[Array, Array]:
    """Write the three views, and return each step's anchor and scale."""
    forecasts, errors = np.zeros((len(steps), 6)), np.zeros((len(steps), 6))
    for view in range(3):
        candidate, error = int(sheet[0, CANDIDATE, 0]) + 1, int(sheet[0, ERROR, 0]) + 1
        _write_view(x, view, zero, periods, steps, sheet)
        for i in range(len(steps)):
            for k in range(2):
                forecasts[i, 2 * view + k] = sheet[i, CANDIDATE, candidate + k]
                errors[i, 2 * view + k] = sheet[i, ERROR, error + k] + SMALLEST_SCALE
    anchors, scales = np.zeros(len(steps)), np.zeros(len(steps))
    for i in range(len(steps)):
        weights = 0.0
        for k in range(2, 6):
            weights += errors[i, k] ** -2
            anchors[i] += errors[i, k] ** -2 * forecasts[i, k]
        anchors[i] /= weights
        for k in range(2, 6):
            scales[i] += (1 + ((forecasts[i, k] - anchors[i]) / errors[i, k]) ** 2) / weights
        # A few points can fit any model by chance.
        scales[i] = math.sqrt(scales[i] + steps[i] * (2 / len(x)) ** 6)
    return anchors, scales


@helper
def _write_origin(
    y: Array, is_gap: Array, periods: Array, steps: Positions, sheet: Array
) -> tuple[Array, Array, float, float]:
    """Fill a sheet, and return its anchors and scales, with the centre and spread they are in."""
    centre, x, sums = 0.0, np.zeros(len(y)), np.zeros(len(y) + 1)
    for value in y:
        centre += (value - y[-1]) / len(y)
    centre += y[-1]
    spread = mean_deviation(y, centre)
    for t in range(len(y)):
        x[t] = np.rint((y[t] - centre) / (spread or 1.0) * GRID) / GRID
    zero = _zero_of(y, centre, spread) if spread else -FURTHEST_ZERO
    anchors, scales = _write_views(x, zero, periods, steps, sheet)
    accumulate(x, sums)
    for k in range(3):
        neighbour = int(periods[0] + 0.5) if k else 1
        write_cycles(x, sums, zero, periods[k], neighbour, MOST_CYCLES[k], steps, anchors, sheet)
        write_seasonal_changes(x, periods[k], sheet)
    write_analogues(x, steps, anchors, sheet)
    write_zeros_and_gaps(y, is_gap, sheet)
    put_all(sheet, CANDIDATE, zero if zero <= -FURTHEST_ZERO else min(-centre / spread, x[-1]))
    put_all(sheet, ERROR, 1.0)
    put_all(sheet, TRAIT, math.log(-zero) / 3 - 1)
    for i in range(len(steps)):
        put(sheet, i, TRAIT, math.log(min(steps[i], LONGEST_STEP)) / 2 - 1)
        put(sheet, i, TRAIT, math.log(min(steps[i] / len(y), 10.0)) / 2 + 1)
        put(sheet, i, TRAIT, 2 / steps[i])
    return anchors, scales, centre, spread


@kernel
def write_rows(
    values: Array,
    periods: Array,
    context: int,
    origins: Positions,
    steps: Positions,
    rows: NDArray[np.float32],
    anchors: Array,
    scales: Array,
) -> None:
    """Fill `rows`, (origins, steps, columns), and the anchors and scales that they are written in.

    Steps count from 1. The value just before each origin must be observed.
    """
    sheet = np.zeros((steps.shape[1], 3, MOST_COLUMNS))
    for o in range(len(origins)):
        y, is_gap = window_of(values[: origins[o]], periods, context)
        for i in range(len(sheet)):
            sheet[i, CANDIDATE, 0] = sheet[i, ERROR, 0] = sheet[i, TRAIT, 0] = 0
        anchor, scale, centre, spread = _write_origin(y, is_gap, periods, steps[o], sheet)
        for i in range(len(sheet)):
            anchors[o, i], scales[o, i] = centre + spread * anchor[i], spread * scale[i]
            for k in range(CANDIDATES):
                candidate = (sheet[i, CANDIDATE, k + 1] - anchor[i]) / scale[i]
                rows[o, i, k] = min(max(candidate, -FURTHEST_CANDIDATE), FURTHEST_CANDIDATE)
            for k in range(ERRORS):
                rows[o, i, CANDIDATES + k] = min(sheet[i, ERROR, k + 1] / scale[i], 1e3)
            for k in range(TRAITS):
                rows[o, i, CANDIDATES + ERRORS + k] = sheet[i, TRAIT, k + 1]
