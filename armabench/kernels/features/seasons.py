"""A robust seasonal adjustment, which takes out as much of a season as the cycles agree on."""

import math

import numpy as np

from armabench.core.series import Array, Positions
from armabench.kernels.features.summaries import (
    TINY,
    accumulate,
    mean_distance,
    mean_miss,
    spike_at,
)
from armabench.kernels.jit import helper, hot, hot_step, plain_int
from armabench.kernels.linalg import add_scaled, average, copy, fill

REMEMBERED_CYCLES = 7.0  # a cycle's weight falls to 1/e in so many
MOST_CYCLES, ROUNDS = 28, 3
FAR_RESIDUAL, FAR_SPIKE = 4.0, 5.0  # in mean absolute residuals, and changes


@hot_step
def _trust(residual: float, far: float) -> float:
    """Return a weight that is near 1 until a residual is `far`, and then falls quickly."""
    ratio = residual * residual / (far * far + TINY)
    return 1 / (1 + ratio * ratio)


@hot
def _moving_average(x: Array, width: int, sums: Array, trend: Array) -> None:
    """Take the centred mean over one cycle, and continue it as a line at both ends."""
    accumulate(x, sums)
    half, even = width // 2, 1 - width % 2
    first, last = half, len(x) - half - 1
    stops, inner_stops, inner_starts = (
        sums[2 * half + 1 :],
        sums[2 * half + 1 - even :],
        sums[even:],
    )
    middle = trend[first : last + 1]
    for t in range(len(middle)):
        middle[t] = (stops[t] - sums[t] + inner_stops[t] - inner_starts[t]) * (0.5 / width)
    span = min(width, last - first)
    for k in range(1, half + 1):
        trend[first - k] = trend[first] - k * (trend[first + span] - trend[first]) / span
        trend[last + k] = trend[last] + k * (trend[last] - trend[last - span]) / span


@hot
def _split_band(profile: Array, half: int, band: Array) -> None:
    """Smooth a profile around its circle, or flatten it if `half` is 0. `band` gets the rest."""
    copy(profile, band)
    total, bins = band[0] if half else average(band), len(band)
    for k in range(1, half + 1):
        total += band[k] + band[-k]
    for i in range(bins):
        profile[i] = total * (1 / (2 * half + 1))
        total += band[i + half + 1 - bins] - band[i - half] if half else 0.0
    add_scaled(profile, -1.0, band)


@helper
def _shrink(profiles: Array) -> float:
    """Shrink each band of frequencies in the last profile by how far the other two disagree there.

    Those two come from the odd and the even cycles. Returns the share of the last that is kept.
    """
    bins = profiles.shape[1]
    kept, band = np.zeros(bins), np.zeros((3, bins))
    before, after, half = TINY, 0.0, 1
    while half:
        half = half if 8 * half <= bins else 0  # the last band is all that is left
        for row in range(3):
            _split_band(profiles[row], half, band[row])
        noise, power = 0.0, TINY
        for i in range(bins):
            noise += (band[0, i] - band[1, i]) ** 2
            power += (band[0, i] + band[1, i]) ** 2
        gain = max(1 - noise / power, 0.0)
        for i in range(bins):
            kept[i] += gain * band[2, i]
            before, after = before + abs(band[2, i]), after + gain * abs(band[2, i])
        half *= 3
    copy(kept, profiles[2])
    return after / before


@hot_step
def _phase(offset: int, period: float) -> int:
    """Return the bin of a time that lies `offset` steps after the origin, or before it."""
    phase = int(offset + 0.5 - period * np.floor((offset + 0.5) * (1 / period)))
    return phase if phase < int(period + 0.5) else 0


@helper
def remove_season(x: Array, period: float, steps: Positions, ahead: Array) -> float:
    """Subtract a season from x, add it to `ahead` at each step, and return the share believed."""
    bins = int(period + 0.5)
    if bins < 2 or len(x) < bins + 3:
        return 0.0
    phases = np.zeros(len(x), np.int64)
    for t in range(len(x)):
        phases[t] = _phase(t - len(x), period)
    n = min(len(x), MOST_CYCLES * bins)
    seen, seen_phases = x[len(x) - n :], phases[len(x) - n :]
    clean, trend, sums, trust = np.zeros(n), np.zeros(n), np.zeros(n + 1), np.zeros(n)
    profiles, weights = np.zeros((3, bins)), np.zeros((2, bins))
    copy(seen, clean)
    fill(trust, 1.0)
    for _ in range(ROUNDS):
        _moving_average(clean, bins, sums, trend)
        for side in range(2):
            fill(profiles[side], 0.0)
            fill(weights[side], 0.0)
        for cycle in range((n - 1) // bins + 1):
            side, recency = cycle % 2, math.exp(-cycle / REMEMBERED_CYCLES)
            for t in range(max(n - (cycle + 1) * bins, 0), n - cycle * bins):
                profiles[side, seen_phases[t]] += recency * trust[t] * (seen[t] - trend[t])
                weights[side, seen_phases[t]] += recency * trust[t]
        for i in range(bins):
            total = weights[0, i] + weights[1, i] + 1e-300
            profiles[2, i] = (profiles[0, i] + profiles[1, i]) / total
            for side in range(2):
                profiles[side, i] /= weights[side, i] + 1e-300
        for t in range(n):
            trend[t] += profiles[2, seen_phases[t]]
        far = FAR_RESIDUAL * mean_distance(seen, trend)
        for t in range(n):
            trust[t] = _trust(seen[t] - trend[t], far)
            clean[t] = trend[t] + trust[t] * (seen[t] - trend[t])
    believed = _shrink(profiles)
    for t in range(len(x)):
        x[t] -= profiles[2, phases[t]]
    for i in range(len(steps)):
        ahead[i] += profiles[2, _phase(steps[i] - 1, period)]
    return believed


@hot
def remove_spikes(x: Array) -> None:
    """Pull in each value that is far outside both its neighbours. The last has only one."""
    far = FAR_SPIKE * mean_miss(x, x, plain_int(1), len(x))
    for t in range(1, len(x) - 1):
        spike = spike_at(x, t)
        x[t] -= spike * (1 - _trust(spike, far))
