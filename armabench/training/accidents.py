"""What befalls a real series: shocks, peaks, launches, closures, strays, rounding and gaps."""

import numpy as np

from armabench.core.series import Array
from armabench.training.calendars import Calendar
from armabench.training.dice import Dice


def _strays(dice: Dice, y: Array) -> Array:
    """Move single values, by a few usual changes or, in a positive series, by a factor."""
    n = len(y)
    stray = dice.events(n, dice.size(0.003, 0.04))
    if y.min() >= 0 and dice.chance(0.6):
        y[stray] *= np.exp(dice.size(0.3, 2) * dice.normal(dice.normal(0, 0.7), 1, stray.sum()))
        return y
    sizes = dice.size(2, 15) * np.abs(np.diff(y[:40])).mean()
    moved = y + stray * sizes * dice.normal(dice.normal(), 1, n)
    return np.asarray(np.maximum(moved, 0) if y.min() >= 0 else moved)


def _crisis(dice: Dice, calendar: Calendar, y: Array) -> Array:
    """Let a positive series collapse or surge for a spell, and then recover, mostly in full."""
    since = np.arange(len(y)) - dice.integers(len(y))
    length = dice.size(0.1, 1.5) * max(calendar.pace, 6)
    onset = ((since + 1) / dice.size(0.5, 1 + length / 4)).clip(0, 1)
    left = np.exp(-(since - length).clip(0) / (length * dice.size(0.03, 1)))
    depth = dice.size(0.2, 2.5) * (-1 if dice.chance(0.8) else 0.4)
    return np.asarray(y * np.exp(depth * onset * np.maximum(left, 0.2 * dice.chance(0.3))))


def _yearly_peak(dice: Dice, calendar: Calendar, y: Array) -> Array:
    """Lift or cut a few days or weeks of a positive series by a factor, in most years."""
    year, days = calendar.periods[-1], np.arange(len(y))
    years, within = np.divmod(days + dice.uniform(0, year), year)
    length = dice.size(1, 1 + year / 14)
    build_up = (within + 1) / length if dice.chance(0.4) else 1.0
    sizes = np.exp(dice.size(0.03, 0.4) * dice.standard_normal(int(years[-1]) + 1))
    sizes *= dice.events(len(sizes), dice.pick([(3, 1.0), (1, 0.6)]))
    peak = dice.sign(0.7) * dice.size(0.2, 1.8) * build_up * sizes[years.astype(int)]
    return np.asarray(y * np.exp(peak * (within < length)))


def _zeros(dice: Dice, calendar: Calendar, y: Array) -> Array:
    """Start a non-negative series late, end it, shut it for a part of each cycle or at random."""
    n, period = len(y), round(calendar.period)
    if dice.chance(0.04) and y.all():
        age = np.arange(n) - dice.integers(n) + 1
        y = y * (age / (dice.size(1, 2 * n) if dice.chance(0.6) else 1)).clip(0, 1)
    if dice.chance(0.025):
        left = dice.integers(n // 3, n) - np.arange(n)
        y = y * (left / (dice.size(1, n / 3) if dice.chance(0.5) else 1)).clip(0, 1)
    if period > 1 and dice.chance(0.03):
        shut = (np.arange(n) + dice.integers(period)) % period < dice.size(1, 0.7 * period + 0.5)
        y = y * ~shut
    if dice.chance(0.03):
        outages = dice.events(n, dice.size(0.002, 0.04))
        y = y * (np.convolve(outages, np.ones(int(dice.size(1, 3 + period))))[:n] == 0)
    return y


def _gaps(dice: Dice, y: Array) -> Array:
    """Take out spells of any length, every other value, most values, or most of the series."""
    n, kind, length = len(y), dice.random(), int(dice.size(1, 1 + len(y) / 8))
    if kind < 0.68:
        starts = dice.events(n, dice.size(0.005, 0.4) / length)
        missing = np.convolve(starts, np.ones(length))[:n] > 0
    elif kind < 0.72:
        missing = np.arange(n) % 2 > 0
    elif kind < 0.84:
        missing = dice.events(n, dice.uniform(0.3, 0.95))
    else:
        start = dice.size(0.03, 0.5) * n
        missing = (start < np.arange(n)) & (np.arange(n) < start + dice.uniform(0.1, 0.45) * n)
    missing[0] = False
    return np.where(missing, np.nan, y)


def with_accidents(dice: Dice, calendar: Calendar, y: Array) -> Array:
    is_whole = not (y % 1).any()
    if dice.chance(0.22):
        y = _strays(dice, y)
    if y.min() >= 0:
        if 50 < calendar.pace < 100 and dice.chance(0.22):  # days and weeks
            y = _yearly_peak(dice, calendar, y)
        y = _zeros(dice, calendar, _crisis(dice, calendar, y) if dice.chance(0.08) else y)
    if is_whole or dice.chance(0.08):
        unit = 1 if is_whole else np.abs(np.diff(y[:40])).mean() * dice.size(0.1, 2) + 1e-12
        y = np.asarray(np.round(y / unit), float)
    return _gaps(dice, y) if dice.chance(0.1) else y
