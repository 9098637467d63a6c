"""Fourier terms for the seasons that the training part confirms."""

import math
from collections.abc import Sequence

import numpy as np

from armabench.core.gaps import interpolated
from armabench.core.series import Array

MOST_HARMONICS, HIGHEST_HARMONIC = 40, 100
NEIGHBOURS = 12  # frequencies on each side, against which a harmonic must stand out
STANDS_OUT = 12.0  # times their median power; noise does so about once in 500 tries


def _prominence(changes: Array, period: float) -> Array:
    """Return each harmonic's power over that of the frequencies around it."""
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
    """Return, by period, the harmonics that stand out and are not those of a shorter period.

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
    for _, period, harmonic in sorted(sorted(ranked)[:MOST_HARMONICS], key=lambda term: term[1:]):
        found.setdefault(period, []).append(harmonic)
    return found


def fourier_terms(chosen: dict[float, list[int]], length: int) -> Array:
    """Return a sine and a cosine for each harmonic, as (2 * harmonics, length)."""
    table, row = np.zeros((2 * sum(map(len, chosen.values())), length)), 0
    for period, numbers in chosen.items():
        cycle = int(period) if period == int(period) else length
        angles = np.arange(min(cycle, length)) * (2 * np.pi / period)
        for number in numbers:
            for function in (np.sin, np.cos):
                table[row], row = np.resize(function(number * angles), length), row + 1
    return table
