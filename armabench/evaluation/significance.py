"""Is a difference between two models real?"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from armabench.core.series import Array, Mask

MIN_ORIGINS = 10
MIN_SPANS, AMPLE_SPANS = 5, 30  # non-overlapping horizons that the origins cover


class Difference(NamedTuple):
    """A mean difference, its 95% interval and its test. NaN where the test is withheld."""

    n: int
    difference: float
    low: float = math.nan
    high: float = math.nan
    statistic: float = math.nan
    p_value: float = math.nan


def t_margin(n: Array | int, error: Array | float) -> Array:
    """Return half the width of a 95% interval for a mean of n values with this standard error."""
    return np.asarray(special.stdtrit(n - 1, 0.975) * error)


def mean_interval(
    n: Array, mean: Array, error: Array, *, skewed: Mask | bool
) -> tuple[Array, Array]:
    """Return a 95% interval for a mean of n values with this standard error.

    The mean of a few positive values that are `skewed` to the right mostly falls short, and so
    does their spread. So the lower end is Student's on the log scale, and the upper end is that
    of a gamma variable, whose spread is raised from the 97.5% point of t to the 99% point. Its
    shape is at least n/2, that of n squared normal errors, or the end would run to millions.
    """
    margin = t_margin(n, error)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        spread = special.stdtrit(n - 1, 0.99) / special.ndtri(0.975) * error / mean
        shape = np.maximum(spread**-2, n / 2)
        low = mean * np.exp(-margin / mean)
        high = np.maximum(mean * shape / special.gammaincinv(shape, 0.025), mean + margin)
    skewed = skewed & (margin > 0)
    return np.where(skewed, low, mean - margin), np.where(skewed, high, mean + margin)


def with_noisy_divisor(
    ratio: Array, ends: tuple[Array, Array], divisor: tuple[Array, Array], correlation: Array
) -> tuple[Array, Array]:
    """Widen a ratio's interval from one for its numerator alone to one for both of its parts.

    `divisor` is the interval of the denominator, over its estimate. On the log scale, each end's
    distance and that of the divisor's opposite end add as standard errors do (Zou and Donner
    2008). An end beyond zero stays: no divisor can change a sign.
    """

    def widened(end: Array, side: int) -> Array:
        with np.errstate(invalid="ignore", divide="ignore"):
            own, outwards = np.abs(np.log(end / ratio)), side * ratio > 0
            other = np.abs(np.log(np.where(outwards, *divisor)))
            both = np.sqrt(own**2 + other**2 - 2 * correlation * np.sign(ratio) * own * other)
            return np.where(both < np.inf, ratio * np.exp(np.where(outwards, both, -both)), end)

    return widened(ends[0], -1), widened(ends[1], 1)


def _t_test(differences: Array, variance_of_mean: float, freedom: int) -> Difference:
    n, mean = len(differences), float(differences.mean())
    if not variance_of_mean > 0:  # the same gap in every case is no chance, unless it is none
        same = variance_of_mean == 0 and mean
        return Difference(n, mean, mean, mean, mean * math.inf, 0) if same else Difference(n, mean)
    error = math.sqrt(variance_of_mean)
    margin, p = (
        float(t_margin(freedom + 1, error)),
        float(2 * special.stdtr(freedom, -abs(mean / error))),
    )
    return Difference(n, mean, mean - margin, mean + margin, mean / error, p)


def paired(differences: Array) -> Difference:
    """Test whether differences across independent replicates or series average 0."""
    if len(differences) < 2:
        return Difference(len(differences), float(differences.sum()))
    return _t_test(
        differences, float(differences.var(ddof=1)) / len(differences), len(differences) - 1
    )


def diebold_mariano(differences: Array, overlap: int) -> Difference:
    """Test whether one series' loss differences average 0, where a forecast spans `overlap`
    origins.

    Diebold and Mariano (1995) with the correction of Harvey, Leybourne and Newbold (1997), as
    R's dm.test does. statsmodels tapers the autocovariances, which rejects too often here.
    """
    n = len(differences)
    if n < max(MIN_ORIGINS, MIN_SPANS * overlap):
        return Difference(n, float(differences.mean()) if n else math.nan)
    centred = differences - differences.mean()
    gamma = np.array([centred[lag:] @ centred[: n - lag] for lag in range(overlap)]) / n
    long_run, spans = gamma[0] + 2 * gamma[1:].sum(), n // overlap
    if spans < AMPLE_SPANS or long_run <= 0:
        # R's form rejects too often on few spans: its estimate is then noisy, and can be too small.
        long_run, freedom = max(long_run, gamma[0]), spans - 1
    else:
        freedom = n - 1
    correction = (n + 1 - 2 * overlap + overlap * (overlap - 1) / n) / n
    return _t_test(differences, long_run / (n * correction), freedom)


def holm(p_values: list[float]) -> list[float]:
    """Adjust p-values by Holm's method, over the tests that were not withheld."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if not math.isnan(p))
    adjusted, highest = [math.nan] * len(p_values), 0.0
    for rank, (p, index) in enumerate(ranked):
        adjusted[index] = highest = max(highest, min(p * (len(ranked) - rank), 1.0))
    return adjusted
