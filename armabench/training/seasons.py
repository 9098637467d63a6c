"""Seasonal patterns and cycles, each of about unit size."""

import numpy as np

from armabench.core.series import Array
from armabench.training.calendars import Calendar
from armabench.training.dice import Dice

MOST_HOLIDAYS = 12  # in a year


def _standardised(x: Array) -> Array:
    return np.asarray((x - x.mean()) / (x.std() + 1e-9))


def shape(dice: Dice, length: int) -> Array:
    """Draw one cycle: harmonics that fade, and perhaps a plateau or a few peaks."""
    harmonics = np.arange(1, length // 2 + 1)
    sizes = harmonics ** -dice.uniform(0 if length <= 12 else 0.6 if length < 200 else 0.9, 2.6)
    spectrum = np.zeros(len(sizes) + 1, complex)
    spectrum[1:] = sizes * dice.standard_normal(2 * len(sizes)).view(complex)
    cycle = _standardised(np.fft.irfft(spectrum, length))
    if dice.chance(0.25):
        cycle = np.tanh(dice.size(1, 6) * (cycle + dice.normal(0, 0.5))) + 0.1 * cycle
    if dice.chance(0.2):
        for _ in range(dice.integers(1, 4)):
            away = (np.arange(length) - dice.integers(length) + length // 2) % length - length // 2
            width = dice.size(0.3, 0.5 + length / 20)
            cycle += dice.sign(0.7) * dice.size(1, 6) * np.exp(-((away / width) ** 2))
    return _standardised(cycle)


def _changing(dice: Dice, cycles: Array) -> Array:
    """Let the rows of (cycles, steps) drift in shape and in size."""
    count, length = cycles.shape
    if dice.chance(0.7):
        size, memory = dice.size(0.03, 0.5), dice.size(0.5, 60)
        for _ in range(3):
            drift = size * dice.wander(count, memory * dice.size(0.5, 2))
            cycles = cycles + drift[:, None] * shape(dice, length)
    if dice.chance(0.5):
        swell = np.exp(dice.size(0.03, 0.5) * dice.wander(count, dice.size(0.5, 50)))
        cycles = (
            (cycles - cycles.min()) * swell[:, None] + cycles.min()
            if (length > 12 and dice.chance(0.5))
            else cycles * swell[:, None]
        )
    if dice.chance(0.04):
        cycles[dice.integers(count) :] += dice.size(0.3, 1.5) * shape(dice, length)
    return cycles


def one_season(dice: Dice, period: float, n: int) -> Array:
    """Draw a season that may drift, and may have a feast that moves between two of its steps."""
    length, count = round(period), int(n / period) + 3
    cycles = _changing(dice, np.tile(shape(dice, length), (count, 1)))
    if dice.chance(0.15):
        feast = (dice.integers(length) + dice.events(count, 0.3)) % length
        cycles[np.arange(count), feast] += dice.normal(0, 1.5)
    places = (np.arange(n) + dice.uniform(0, period)) * (length / period)
    if length > 20 and dice.chance(0.25):  # it comes early in some cycles, as an epidemic does
        places = np.abs(places + length * dice.size(0.01, 0.1) * dice.glide(n, length / 2))
    elif period == length:
        return np.asarray(cycles.ravel()[places.astype(int)])
    return np.interp(places, np.arange(cycles.size), cycles.ravel())


def _days_of_a_year(dice: Dice, calendar: Calendar, n: int) -> Array:
    """Draw a week, with holidays on fixed dates or weekdays, inside a year."""
    week, year = round(calendar.period), calendar.periods[1]
    days = shape(dice, week)
    if dice.chance(0.65):
        days *= dice.size(0.05, 0.6)
        days[-2:] -= 2 * dice.sign(0.75) * np.array([dice.uniform(0.2, 1.2), 1])
    weeks = _changing(dice, np.tile(days, (n // week + 2, 1)))
    pattern = weeks.ravel()[dice.integers(week) :][:n] * (dice.chance(0.85) and dice.size(0.3, 1))
    if dice.chance(0.7):
        rest, years = (
            days[-1] - dice.pick([(4, dice.size(0.3, 8)), (1, -dice.size(0.3, 40))]),
            np.arange(-1, n / year + 1),
        )
        for _ in range(dice.integers(1, MOST_HOLIDAYS + 1)):
            dates = (years + dice.random()) * year
            if dice.chance(0.3):
                dates = dates // week * week + dice.integers(week)
            elif dice.chance(0.2):
                dates += week * dice.integers(-2, 3, len(dates))
            length = 1 if dice.chance(0.7) else int(dice.size(2, 14))
            off = (dates[:, None] + np.arange(length)).astype(int).ravel()
            off = off[(off >= 0) & (off < n)]
            depths = dice.size(0.15, 1.3) * np.resize(dice.uniform(0.3, 1, length), len(off))
            pattern[off] += depths * (rest - pattern[off])
    if dice.chance(0.7):
        pattern += dice.size(0.1, 3) * one_season(dice, year, n)
    if dice.chance(0.06):
        pattern += dice.size(0.2, 1.5) * one_season(dice, year / 12, n)
    return pattern


def _hours_of_a_week(dice: Dice, calendar: Calendar, n: int) -> Array:
    """Draw days of several types: working days, each a little its own, weekends and holidays."""
    length = round(calendar.period)
    count, working = n // length + 2, shape(dice, length)
    days = np.tile(working, (7, 1))
    if human := dice.chance(0.7):
        alike, low = dice.random(), working.min()
        other = (1 - alike) * dice.random() * shape(dice, length)
        later = np.roll(working, int(length * dice.uniform(0, 0.15) * dice.chance(0.5)))
        free = low + (later - low) * dice.uniform(0, 1.15) + other
        days[5:] = free
        days[5] += dice.uniform(-0.1, 0.6) * dice.chance(0.6) * (working - free)
        own = shape(dice, 7 * length) + dice.uniform(0, 1.5) * dice.glide(7 * length, length / 16)
        days += dice.size(0.02, 0.35) * own.reshape(7, length)
    types = (np.arange(count) + dice.integers(7)) % 7
    if human and dice.chance(0.6):
        off = dice.events(count, 0.025)
        types[off | (np.roll(off, 1) & dice.events(count, 0.35))] = 6
    pattern = _changing(dice, days[types]).ravel()
    if length > 24 and dice.chance(0.7):  # one day runs smoothly into the next
        pattern = np.convolve(pattern, np.ones(length // 16) / (length // 16), "same")
    return np.asarray(pattern[dice.integers(length) :][:n])


def season(dice: Dice, calendar: Calendar, n: int) -> Array:
    if calendar.is_slow:
        return one_season(dice, calendar.period, n)
    return (_days_of_a_year if calendar.period <= 7 else _hours_of_a_week)(dice, calendar, n)


def long_cycle(dice: Dice, n: int, length: float) -> Array:
    """Draw a cycle whose length and height vary, and that may rise faster than it falls."""
    speed = np.exp(dice.size(0.01, 0.3) * dice.wander(n, length * dice.size(0.1, 2)))
    phase = 2 * np.pi * (np.cumsum(speed) / length + dice.random())
    wave = np.sin(phase + dice.uniform(-0.7, 0.7) * np.sin(phase)) + dice.chance(0.5)
    return np.asarray(1.4 * wave * np.exp(dice.size(0.02, 0.5) * dice.glide(n, length)))
