"""The course of a series before it is measured: a sum of noise, levels, trends and seasons."""

import math

import numpy as np
from scipy.signal import lfilter

from armabench.core.series import Array
from armabench.data.processes.linear import Random
from armabench.training.calendars import Calendar
from armabench.training.dice import Dice, decaying
from armabench.training.seasons import long_cycle, one_season, season, shape


def shocks(dice: Dice, calendar: Calendar, n: int) -> Array:
    """Draw uncorrelated shocks, whose tails may be heavy or skewed and whose size may vary."""
    freedom = dice.pick([(1.5, 3), (2, 4.5), (3, 7), (3, 40)])
    noise = dice.standard_t(freedom, n) * math.sqrt(1 - 2 / freedom)
    if dice.chance(0.15):
        noise = dice.sign(0.65) * (np.expm1(0.3 * noise.clip(-8, 7)) / 0.3 - 0.15)
    if dice.chance(0.45):
        noise *= np.exp(dice.uniform(0.1, 0.7) * dice.wander(n, dice.size(3, 300)))
    if calendar.period > 1 and dice.chance(0.45 if calendar.period >= 24 else 0.1):
        by_phase = np.exp(dice.uniform(0.1, 0.6) * shape(dice, round(calendar.period)))
        noise *= np.resize(by_phase, n)
    return noise


def _noise(dice: Dice, calendar: Calendar, n: int) -> Array:
    """Draw what is forgotten soon, of unit variance."""
    noise, kind = shocks(dice, calendar, n), dice.random()
    if kind < 0.35:
        return noise
    if kind < 0.8:
        return dice.wander(n, dice.size(0.4, 3 + calendar.period * (calendar.period >= 24)), noise)
    ar, ma = (np.append(1, -Random(random=int(k)).draw(dice)) for k in dice.integers(1, 3, 2))
    ma = ma if dice.chance(0.5) else ma[:1]
    return np.asarray(lfilter(ma, ar, noise) / np.linalg.norm(lfilter(ma, ar, np.eye(1, 60)[0])))


def _levels(dice: Dice, calendar: Calendar, n: int) -> Array:
    """Draw what lasts: slow swings, a random walk, jumps, and bursts that fade."""
    level, pace = np.zeros(n), calendar.pace
    for _ in range(2):
        if dice.chance(0.4):
            memory = dice.size(1.5, 10 * pace + 5)
            swing = dice.glide(n, memory / 2) if dice.chance(0.4) else dice.wander(n, memory)
            level += dice.size(0.1, 2) * swing
    if dice.chance(0.75 if calendar.is_slow else 0.45):
        steps = shocks(dice, calendar, n)
        steps = dice.wander(n, dice.size(0.3, 3), steps) if dice.chance(0.25) else steps
        level += dice.size(0.12, 3 if dice.chance(0.9) else 30) / math.sqrt(pace) * steps.cumsum()
    if not calendar.is_slow and dice.chance(0.2):
        level += dice.size(0.5, 8) * dice.glide(n, dice.size(0.1, 2) * pace)
    if dice.chance(0.25):
        jumps = dice.events(n, dice.size(0.5, 6) / max(n, 60)) * dice.standard_normal(n)
        level += dice.size(0.5, 5) * decaying(jumps, dice.size(2, 300) * pace)
    if dice.chance(0.1 if calendar.is_slow else 0.3):
        bursts = dice.events(n, dice.size(0.002, 0.08)) * dice.exponential(size=n)
        level += dice.sign(0.6) * dice.size(0.5, 5) * decaying(bursts, dice.size(0.3, 15))
    if dice.chance(0.15 if calendar.is_slow else 0.04):
        level += dice.size(0.3, 5) * long_cycle(dice, n, dice.size(5, max(min(n / 3, 300), 9)))
    return level


def _trend(dice: Dice, calendar: Calendar, n: int) -> Array:
    """Draw growth, which is likelier than decline, at a rate that wanders, breaks or fades."""
    rate = np.full(n, dice.normal(0.7, 0.8))
    if dice.chance(0.75):
        rate += dice.uniform(0.2, 1.5) * dice.wander(n, dice.size(0.7, 20) * calendar.pace)
    if dice.chance(0.25):
        spell = dice.events(n, 1 / (dice.size(3, 20) * calendar.pace)).cumsum()
        rate += dice.standard_normal(spell[-1] + 1)[spell]
    if dice.chance(0.3):
        rate *= np.exp(-np.arange(n) / (dice.size(8, 60) * calendar.pace))
    size = dice.size(0.1, 3) if calendar.is_slow else dice.size(0.03, 0.6)
    return np.asarray(size / calendar.pace * rate.cumsum())


def _upheaval(dice: Dice, calendar: Calendar, x: Array) -> Array:
    """Draw rare turns that no past foretells, each in proportion to the series' usual changes."""
    n, lag = len(x), round(calendar.period)
    start = x[: max(3 * lag, 12)]
    usual = np.abs(start[lag:] - start[:-lag]).mean() if n > lag else 1.0
    turns = dice.events(n, 1 / (dice.size(4, 20) * max(calendar.pace, 2))) * dice.standard_t(4, n)
    length = dice.size(0.1, 3) * max(calendar.pace, 2)
    return np.asarray(usual * dice.size(0.7, 4) * decaying(turns, length).cumsum() / (length + 0.5))


def signal(dice: Dice, calendar: Calendar, n: int) -> Array:
    """Draw a sum of parts, any of which may stand out. A typical part has about unit size."""
    quiet = dice.chance(0.3 if calendar.pace == 1 else 0.12)
    total = (dice.size(0.01, 0.15) if quiet else dice.size(0.1, 1.5)) * _noise(dice, calendar, n)
    if calendar.period >= 24 and dice.chance(0.5):
        total += dice.size(0.02, 0.4) * shocks(dice, calendar, n)
    if dice.chance(0.94):
        total += _levels(dice, calendar, n)
    if dice.chance(0.85 if calendar.pace == 1 else 0.65 if calendar.is_slow else 0.25):
        total += _trend(dice, calendar, n)
    if dice.chance(0.5 if calendar.is_slow else 0.25):
        total += _upheaval(dice, calendar, total)
    if calendar.periods and dice.chance(0.75 if calendar.is_slow else 0.9):
        total += dice.size(0.2, 5) * season(dice, calendar, n)
    if dice.chance(0.03 if calendar.periods else 0.15 * (n > 70)):  # a season nobody declared
        period = dice.pick([(1, 7), (1, 12), (1, 24), (3, dice.size(2, max(n / 5, 3)))])
        total += dice.size(0.5, 5) * one_season(dice, period, n)
    return total
