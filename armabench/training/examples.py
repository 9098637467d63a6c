"""Simulated series, cut into the rows and outcomes that the network learns from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from armabench.core.gaps import lowest_before
from armabench.core.series import Array, Positions, Series
from armabench.kernels.features.rows import COLUMNS, LONGEST_STEP
from armabench.models.simnet.inputs import rows_of
from armabench.training.accidents import with_accidents
from armabench.training.calendars import CALENDARS, Calendar
from armabench.training.dice import Dice
from armabench.training.families import family_shares, textbook

ORIGINS, STEPS = 6, 5  # taken from each series, and from each origin
SURPRISING = 10.0  # times the usual change
FURTHEST_OUTCOME = 300.0  # in scales


class Examples(NamedTuple):
    rows: NDArray[np.float16]
    outcomes: NDArray[np.float32]  # in each row's own anchor and scale
    # Whether the outcome is a zero in a series that has met that floor before. Forecasts are cut
    # there, so a quantile below it is no error.
    on_floor: NDArray[np.bool_]


def simulate(dice: Dice, calendar: Calendar, n: int) -> Series:
    family = dice.pick(family_shares(calendar))
    values = family(dice, calendar, n)
    if family is not textbook or dice.chance(0.1):
        values = with_accidents(dice, calendar, values)
    # Undated data often has its shortest period declared, and no other.
    periods = calendar.periods[: 1 if dice.chance(0.15) else None]
    return Series(values, round(calendar.period), family.__name__, periods=periods)


def _surprises(series: Series) -> Array:
    """Return how far each value is from the last one and the last cycle's, in usual changes."""
    y, lag = series.values, min(series.period, len(series) // 2)
    changes = np.nan_to_num(np.minimum(np.abs(y[lag:] - y[:-lag]), np.abs(np.diff(y[lag - 1 :]))))
    usual = changes.cumsum() / np.arange(1, len(changes) + 1)
    return np.append(np.zeros(lag), changes / (usual + 1e-12))


def _after_surprises(dice: Dice, surprises: Array) -> Positions:
    """Draw a few origins that follow a surprising value, since those are rare and hard.

    Whether one is drawn depends on its past alone, which leaves its future's distribution as it is.
    """
    chances = (surprises / SURPRISING).clip(0, 1) ** 3 * min(150 / len(surprises), 1)
    origins = np.flatnonzero(dice.random(len(chances)) < chances) + 1
    origins += dice.integers(3, size=len(origins)) * dice.chance(0.4)
    return origins[origins < len(surprises)][:ORIGINS]


def _steps(
    dice: Dice, series: Series, surprises: Array, origins: Positions, horizon: int
) -> Positions:
    """Draw steps, the nearer ones more often, and some that fall a cycle after a surprise."""
    longest = np.minimum(len(series) - origins, horizon)
    steps = 1 + (longest[:, None] * dice.random((len(origins), STEPS)) ** 1.4).astype(np.int64)
    cycle = round(max(series.periods, default=0))
    for row, origin in enumerate(origins):
        if 0 < cycle <= origin and dice.chance(0.7 if cycle > 300 else 0.2):
            steps[row, 0] = 1 + surprises[origin - cycle : origin][: longest[row]].argmax()
    return steps


def _with_stray_end(dice: Dice, y: Array, origin: int) -> None:
    """Spoil a positive value before an origin: a file's last one is often partial, or mistyped."""
    if np.nanmin(y[:origin]) > 0:
        y[origin - 1] *= dice.uniform(0.02, 0.85) if dice.chance(0.65) else dice.size(1.5, 30)


def _from_one_series(dice: Dice) -> Examples:
    calendar = dice.pick(CALENDARS)
    n, horizon = int(dice.size(*calendar.lengths)), calendar.horizon
    places = dice.uniform(0.35, 0.97, ORIGINS) * n
    places[0] *= dice.size(min(5 / n, 1), 1) if dice.chance(0.5) else 1  # a very short past
    if dice.chance(0.08):  # a far horizon
        horizon = min(int(horizon * dice.size(1, 30)), 2 * LONGEST_STEP)
        n += horizon
    series = simulate(dice, calendar, n)
    y, origins = series.values, np.maximum(places, 2).astype(np.int64)
    unspoilt = y.copy()
    if dice.chance(0.08):
        _with_stray_end(dice, y, origins.max())
    surprises = _surprises(series)
    origins = np.append(origins, _after_surprises(dice, surprises))
    # An origin in a gap moves on to the next value, so that the end of a long gap is often met.
    after_values = np.flatnonzero(~np.isnan(y[:-1])) + 1
    origins = after_values.take(after_values.searchsorted(origins), mode="clip")
    steps = _steps(dice, series, surprises, origins, horizon)
    rows, anchors, scales = rows_of(y, series.periods, origins, steps)
    outcomes = unspoilt[origins[:, None] + steps - 1]
    usable = (scales > 0) & np.isfinite(outcomes) & np.isfinite(rows.sum(axis=2))
    on_floor = (outcomes == 0) & (lowest_before(y, origins) == 0)
    scaled = ((outcomes - anchors)[usable] / scales[usable]).astype(np.float32)
    return Examples(
        rows[usable], scaled.clip(-FURTHEST_OUTCOME, FURTHEST_OUTCOME), on_floor[usable]
    )


def draw_examples(dice: Dice, count: int) -> Examples:
    """Draw so many examples, from as many series as that takes."""
    found = Examples(
        np.empty((count, COLUMNS), np.float16), np.empty(count, np.float32), np.empty(count, bool)
    )
    filled = 0
    while filled < count:
        more = _from_one_series(dice)
        for field in range(len(found)):
            found[field][filled : filled + len(more.rows)] = more[field][: count - filled]
        filled += len(more.rows)
    return found
