"""Which seasons the training part confirms, as waves; and dates that stand out every year."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armabench.core.contract import FitContext, Fitted
from armabench.core.errors import listing
from armabench.core.series import Array, Dates, Positions, Series
from armabench.models.around_effect import Effect, around_effect
from armabench.models.regressors import to_length
from armabench.models.wrapping import Wrapper, with_note

MOST_WAVES, HIGHEST_HARMONIC = 40, 100
NEIGHBOURS = 12  # frequencies on each side, against which a harmonic must stand out
STANDS_OUT = 12.0  # times their median power; noise does so about once in 500 tries
YEAR_IN_DAYS = 365.25
STRIKING = 5.0  # robust deviations, in every year, that make a date special


def interpolated(values: Array) -> Array:
    """This looks ahead, so it serves a training part and never a forecast."""
    known = np.flatnonzero(values == values)
    return (
        values if len(known) == len(values) else np.interp(range(len(values)), known, values[known])
    )


def _prominence(changes: Array, period: float) -> Array:
    """For each harmonic, its power over that of the frequencies around it."""
    cycles = int(len(changes) // period)
    power = np.abs(np.fft.rfft(changes[-round(cycles * period) :])) ** 2
    bins = cycles * np.arange(1, min(int(period / 2), HIGHEST_HARMONIC) + 1)
    bins = np.minimum(bins, len(power) - 1)
    offsets = np.array([k for k in range(1, 2 * NEIGHBOURS + 1) if k % cycles][:NEIGHBOURS])
    # A spectrum can be steep, so the higher of the two sides is the fair background.
    sides = [np.abs(bins[:, None] + sign * offsets).clip(1, len(power) - 1) for sign in (-1, 1)]
    around = np.maximum(*(np.median(power[side], axis=1) for side in sides))
    return np.asarray(power[bins] / np.maximum(around, 1e-12 * power.max() + 1e-300))


def harmonics(values: Array, periods: Sequence[float]) -> dict[float, list[int]]:
    """By period, the harmonics that stand out and are not those of a shorter period.

    A period that the values do not hold twice, or that has none, is left out.
    """
    changes, ranked = np.diff(interpolated(values), prepend=values[0]), []
    for index, period in enumerate(periods):
        if len(values) < 2 * period:
            continue
        # Trends in a season of few cycles show in the values' level, and not in their changes.
        for harmonic, height in enumerate(_prominence(changes - changes.mean(), period), 1):
            own = all((harmonic * shorter / period) % 1 for shorter in periods[:index])
            if own and height > STANDS_OUT:
                ranked.append((-height / math.sqrt(harmonic), period, harmonic))
    found: dict[float, list[int]] = {}
    for _, period, harmonic in sorted(sorted(ranked)[:MOST_WAVES], key=lambda wave: wave[1:]):
        found.setdefault(period, []).append(harmonic)
    return found


def waves(chosen: dict[float, list[int]], length: int) -> Array:
    """A sine and a cosine for each harmonic, as (2 * harmonics, length)."""
    table, row = np.zeros((2 * sum(map(len, chosen.values())), length)), 0
    for period, numbers in chosen.items():
        cycle = int(period) if period == int(period) else length
        angles = np.arange(min(cycle, length)) * (2 * np.pi / period)
        for number in numbers:
            for wave in (np.sin, np.cos):
                table[row], row = np.resize(wave(number * angles), length), row + 1
    return table


def month_and_day(times: Dates) -> Positions:
    """As 1225 for the 25th of December."""
    months = times.astype("M8[M]")
    days = (times.astype("M8[D]") - months).astype(np.int64) + 1
    return np.asarray((months.astype(np.int64) % 12 + 1) * 100 + days)


def _is_daily(times: Dates | None) -> bool:
    return times is not None and np.diff(times[:10]).min() == np.timedelta64(1, "D")


def special_dates(history: Series) -> dict[int, float]:
    """The dates of a daily series that stand out in every year, with their usual effect."""
    if history.times is None or len(history) < 2 * YEAR_IN_DAYS or not _is_daily(history.times):
        return {}
    week, y = history.period if history.period <= 7 else 7, interpolated(history.values)
    padded = np.pad(y, 3 * week, constant_values=np.nan)
    same_weekday = np.lib.stride_tricks.sliding_window_view(padded, 6 * week + 1)[:, ::week]
    surprise = history.values - np.nanmedian(np.delete(same_weekday, 3, axis=1), axis=1)
    for column in history.known.values():  # what a flag explains is left to that flag
        flag = to_length(column, len(history))
        if np.isin(flag, (0, 1)).all() and (on := (flag == 1) & (surprise == surprise)).any():
            surprise[on] -= np.median(surprise[on])
    size = np.abs(surprise[surprise == surprise])
    noise = max(1.48 * np.median(size), np.quantile(size, 0.9) / 1.645)
    dates, found = month_and_day(history.times), {}
    for date in np.unique(dates[np.abs(surprise) > STRIKING * noise]).tolist():
        years = surprise[(dates == date) & (surprise == surprise)]
        steady = np.quantile(years * np.sign(years.sum()), 0.2, method="lower")
        if len(years) > 1 and steady > STRIKING * noise > 0:
            found[date] = float(np.median(years[-4:]))
    return found


@dataclass(frozen=True)
class WithSpecialDates(Wrapper):
    """The model gets the series without their effects, which come back on their own dates."""

    def fit(self, history: Series, context: FitContext) -> Fitted:
        if not (special := special_dates(history)):
            return self.inner.fit(history, context)
        by_date = np.zeros(1232)
        by_date[list(special)] = list(special.values())

        def effect_of(series: Series, length: int) -> Effect:
            assert series.clock is not None
            return Effect(by_date[month_and_day(series.clock)].take(np.arange(length), mode="clip"))

        rest = history.with_values(history.values - effect_of(history, len(history)).mean)
        fitted = self.inner.fit(rest, context)
        names = listing(f"{date // 100:02}-{date % 100:02}" for date in special)
        return around_effect(
            fitted, effect_of, with_note(fitted, f"every year, {names} stands out")
        )
