"""Tests that choose the number of differences.

statsmodels has each of them, and the tests compare against it; there one call takes longer
than a whole search takes here.
"""

import math

import numpy as np

from armabench.core.series import Array
from armabench.kernels.jit import helper, hot, kernel, plain_bool, plain_int
from armabench.kernels.linalg import add_scaled, average, cholesky_solve, copy, dot, fill
from armabench.kernels.sarima.model import difference

KPSS_USUAL, KPSS_STRICT = 0.463, 0.574  # 5% and 2.5%, Kwiatkowski et al. (1992)
# KPSS alone differences half of all AR(1) series with phi 0.95. A decisive ADF overrules it.
# Series too short for that guard need stronger evidence before a second difference.
ADF_DECISIVE, ADF_MIN_LENGTH = -3.96, 50
STRONG_SEASON = 0.64  # Wang, Smith and Hyndman (2006), as R's forecast package uses it
SEASONAL_WINDOW = 11


@helper
def _centred(y: Array) -> Array:
    mean, centred = average(y), np.zeros(len(y))
    for t in range(len(y)):
        centred[t] = y[t] - mean
    return centred


def kpss_lags(length: int) -> int:
    return int(3 * math.sqrt(length) / 13)


def adf_lags(length: int) -> int:
    return min(int((length - 1) ** (1 / 3)), 24)


@kernel
def kpss(y: Array, lags: int) -> float:
    """Return the KPSS statistic for level stationarity."""
    n, centred = len(y), _centred(y)
    # Squared sums over a moving window add up to the Bartlett estimate, in O(n) for any lags.
    running, partial_sums, window, long_run = 0.0, 0.0, 0.0, 0.0
    for t in range(n + lags):
        if t < n:
            running += centred[t]
            partial_sums += running * running
            window += centred[t]
        if t > lags:
            window -= centred[t - lags - 1]
        long_run += window * window
    return partial_sums * (lags + 1) / (n * long_run)


@kernel
def adf(y: Array, lags: int) -> float:
    """Return the augmented Dickey-Fuller t statistic, with a constant.

    NaN if the fit is singular.
    """
    n, k = len(y) - 1 - lags, lags + 1
    changes = np.zeros(len(y) - 1)
    for t in range(len(changes)):
        changes[t] = y[t + 1] - y[t]
    changes, level = _centred(changes), _centred(y[lags : lags + n])
    target = _centred(changes[lags:])
    normal, moments, means = np.zeros((k, k)), np.zeros(k), np.zeros(k)
    for i in range(k):  # the level comes last, so its variance can be read off the factor
        column = changes[i : i + n] if i < lags else level
        means[i], moments[i] = average(column), dot(column, target)
        for j in range(i + 1):
            other = changes[j : j + n] if j < lags else level
            normal[i, j] = dot(column, other) - n * means[i] * means[j]
    slopes = np.zeros(k)
    copy(moments, slopes)
    if not cholesky_solve(normal, slopes):
        return math.nan
    variance = (dot(target, target) - dot(slopes, moments)) / (n - k - 1)
    return float(slopes[lags] * normal[lags, lags] / math.sqrt(variance))


@hot
def _local_fit(y: Array, at: int, window: int, linear: bool) -> float:
    """Evaluate loess at one position, which may lie just outside `y`."""
    n = len(y)
    left = min(max(at - window // 2, 0), max(n - window, 0))
    right = min(left + window, n) - 1
    reach = max(at - left, right - at) + max(window - n, 0) // 2
    s0 = s1 = s2 = t0 = t1 = 0.0
    for t in range(left, right + 1):
        x = (t - at) * (1.0 / reach)
        weight = (1.0 - abs(x) ** 3) ** 3
        s0, s1, s2 = s0 + weight, s1 + weight * x, s2 + weight * x * x
        t0, t1 = t0 + weight * y[t], t1 + weight * x * y[t]
    spread = s0 * s2 - s1 * s1
    return (s2 * t0 - s1 * t1) / spread if linear and spread > 1e-9 else t0 / s0


@hot
def _loess(y: Array, window: int, linear: bool, smooth: Array) -> None:
    """Fit at every tenth of a window, and interpolate between."""
    jump, t = (window + 9) // 10, plain_int(0)
    smooth[0] = _local_fit(y, t, window, linear)
    while t < len(y) - 1:
        ahead = min(t + jump, len(y) - 1)
        smooth[ahead] = _local_fit(y, ahead, window, linear)
        for s in range(t + 1, ahead):
            smooth[s] = smooth[t] + (smooth[ahead] - smooth[t]) * (s - t) / (ahead - t)
        t = ahead


@hot
def _moving_average(y: Array, window: int) -> None:
    """Take a moving average in place; the last window - 1 entries are left meaningless."""
    total = average(y[:window]) * window
    for t in range(len(y) - window + 1):
        leaving, y[t] = y[t], total / window
        if t + window < len(y):
            total += y[t + window] - leaving


@kernel
def seasonal_strength(y: Array, period: int) -> float:
    """Return 1 - var(remainder) / var(season + remainder) of an STL (Cleveland et al. 1990)."""
    n, window, linear = len(y), plain_int(SEASONAL_WINDOW), plain_bool(True)
    rows = np.zeros((6, n + 2 * period))
    trend, season, rest, cycle = rows[0, :n], rows[1, :n], rows[2, :n], rows[3]
    for _ in range(2):
        for phase in range(period):
            k = (n - phase + period - 1) // period
            values, smooth = rows[4, :k], rows[5, : k + 2]
            for i in range(k):
                values[i] = y[phase + i * period] - trend[phase + i * period]
            _loess(values, window, not linear, smooth[1:])
            smooth[0] = _local_fit(values, plain_int(-1), window, not linear)
            smooth[k + 1] = _local_fit(values, k, window, not linear)
            for i in range(k + 2):
                cycle[phase + i * period] = smooth[i]
        copy(cycle[period : period + n], season)
        for span in (period, period, plain_int(3)):
            _moving_average(cycle, span)
        _loess(cycle[:n], period | 1, linear, rest)
        add_scaled(rest, -1.0, season)
        copy(y, rest)
        add_scaled(season, -1.0, rest)
        fill(trend, 0.0)
        _loess(rest, math.ceil(1.5 * period / (1.0 - 1.5 / window)) | 1, linear, trend)
    add_scaled(trend, -1.0, rest)
    add_scaled(rest, 1.0, season)
    remainder, detrended = _centred(rest), _centred(season)
    if dot(detrended, detrended) <= 1e-24 * dot(y, y):
        return 0.0
    return max(0.0, 1.0 - dot(remainder, remainder) / dot(detrended, detrended))


def holds_two_seasons(length: int, period: int) -> bool:
    return period > 1 and length > 2 * period


def rounding_noise(y: Array) -> float:
    """Return the size below which variation is an artefact of floating point."""
    return 16 * float(np.spacing(np.fmax.reduce(np.abs(y))))


def choose_differences(
    y: Array,
    period: int,
    d: int | None = None,
    seasonal_d: int | None = None,
    max_d: int = 2,
    max_seasonal_d: int = 1,
    *,
    kpss_alone: bool = False,
) -> tuple[int, int]:
    """Choose d and D, each by its test unless it is given. `y` starts with an observed value.

    `kpss_alone` gives the d of R's ndiffs, for comparison.
    """
    noise = rounding_noise(y)
    y = y - y[0]
    if seasonal_d is None:
        testable = max_seasonal_d > 0 and holds_two_seasons(len(y), period)
        strong = testable and seasonal_strength(fill_seasonally(y, period), period) > STRONG_SEASON
        seasonal_d = int(strong and np.nanmax(np.abs(np.diff(y, 2)), initial=0) > noise)
    if d is not None:
        return d, seasonal_d
    y = difference(fill_seasonally(y, period if seasonal_d else 1), 0, seasonal_d, period)
    for d in range(max_d):
        guarded = len(y) >= ADF_MIN_LENGTH
        critical = KPSS_USUAL if guarded or d == 0 or kpss_alone else KPSS_STRICT
        if len(y) < 4 or y.max() - y.min() <= noise or not kpss(y, kpss_lags(len(y))) > critical:
            return d, seasonal_d
        if guarded and not kpss_alone and adf(y, adf_lags(len(y))) < ADF_DECISIVE:
            return d, seasonal_d
        y = y[1:] - y[:-1]
    return max_d, seasonal_d


def fill_seasonally(y: Array, period: int) -> Array:
    """Interpolate around the average season, since a straight line would blur the season.

    This looks ahead, so it serves tests on a training part and never a forecast.
    """
    known = ~np.isnan(y)
    if known.all():
        return y
    time = np.arange(len(y))
    phase = time % period
    detrended = y[known] - np.polyval(np.polyfit(time[known], y[known], 1), time[known])
    counts = np.bincount(phase[known], minlength=period)
    season = (np.bincount(phase[known], detrended, period) / np.maximum(counts, 1))[phase]
    return np.interp(time, time[known], (y - season)[known]) + season
