"""Which orders a search may try, and where it starts."""

import functools
import itertools
from dataclasses import dataclass

import numpy as np

from armabench.core.errors import SkipTask
from armabench.core.series import Array, Positions

Order = tuple[int, ...]  # (p, q, P, Q, constant)

FIRST_ORDERS = [(0, 0, 0, 0, 1), (1, 0, 1, 0, 1), (0, 1, 0, 1, 1), (2, 2, 1, 1, 1), (0, 0, 0, 0, 0)]
VALUES_PER_TERM = 12  # short series forecast worse with the large models that AICc can pick
LONG_AR_MIN_LENGTH, LONG_AR_MOST = 500, 40
MANY_STARTS_MAX_LENGTH = 2000


@dataclass(frozen=True)
class Candidates:
    """The arguments of `search.search` that say what to try."""

    orders: Positions
    starts: Array
    bounds: Positions
    most_terms: int


def _pack(fits: list[tuple[Order, Array]], low: Order, high: Order, most_terms: int) -> Candidates:
    orders = np.array([order for order, _ in fits])
    widest = np.maximum(high, orders.max(axis=0))
    starts = np.zeros((len(fits), widest.sum()))
    for row, (_, start) in zip(starts, fits, strict=True):
        row[: len(start)] = start
    return Candidates(orders, starts, np.array([low, high, widest]), most_terms)


@functools.lru_cache(maxsize=1024)
def candidates(low: Order, high: Order, used: int, stepwise: bool, max_order: int) -> Candidates:
    """Return the first fits between two orders, for `used` values after differencing."""
    needed = sum(low) + 3
    if used < needed:
        raise SkipTask(f"this order needs {needed} values after differencing; there are {used}")
    fixed_terms = sum(low[:4])
    most_terms = max(used // VALUES_PER_TERM, int(used >= 6), fixed_terms)
    if used < needed + 1:
        high = low
    if low == high:
        return _pack([(low, start) for start in _spread_starts(low, used)], low, high, most_terms)
    if stepwise:
        clipped = (tuple(np.clip(order, low, high).tolist()) for order in FIRST_ORDERS)
        orders = list(dict.fromkeys(clipped))
    else:
        most_terms = min(most_terms, max(max_order, fixed_terms))
        orders = list(
            itertools.product(
                *(
                    range(a, max(min(b, most_terms), a, min(b, 1)) + 1)
                    for a, b in zip(low, high, strict=True)
                )
            )
        )
    fresh = np.zeros(0)
    fits = [(order, fresh) for order in orders if sum(order[:4]) <= most_terms]
    return _pack(fits, low, high, most_terms)


def _spread_starts(order: Order, used: int) -> list[Array]:
    """Return several starts for a given order, since a likelihood with MA terms can have several
    maxima.
    """
    p, q, seasonal_p, seasonal_q, _ = order
    starts = [np.zeros(sum(order))]
    if q + seasonal_q and used <= MANY_STARTS_MAX_LENGTH:
        for ar, ma in [(1.0, 1.0), (-1.0, -1.0), (0.0, 1.5), (1.0, 0.0)]:
            for second in (0.0, -1.0)[: 1 + (max(p, q) > 1)]:
                blocks = [(p, [ar, second]), (q, [ma, second])]
                blocks += [(seasonal_p, [0.5 * abs(ar)]), (seasonal_q, [0.5 * abs(ma)])]
                starts.append(np.array([x for n, first in blocks for x in (first + [0.0] * n)[:n]]))
    return starts


def with_long_ar(base: Candidates, differenced: Array) -> Candidates:
    """Add the AR order that BIC picks from a Levinson scan, if no step could reach it."""
    low, high = base.bounds[0], base.bounds[1]
    n = len(differenced)
    if n < LONG_AR_MIN_LENGTH or np.isnan(differenced).mean() > 0.5:
        return base
    centred = np.nan_to_num(differenced - np.nanmean(differenced))
    lags = min(LONG_AR_MOST, n // 40)
    gamma = np.array([centred[lag:] @ centred[: n - lag] for lag in range(lags + 1)])
    ar, variance, partials = np.zeros(0), gamma[0], []
    for k in range(lags):
        partial = (gamma[k + 1] - ar @ gamma[k:0:-1]) / variance
        ar, variance = np.append(ar - partial * ar[::-1], partial), variance * (1 - partial**2)
        partials.append(partial)
    gains = n * np.log1p(-np.square(partials))
    if np.cumsum(gains + np.log(n)).argmin() < high[0]:
        return base
    # Under changing variance, a few large errors that lie k apart look like a correlation at lag
    # k. Each gain is scaled by its variance as Diebold (1986) estimates it.
    squares = np.convolve(centred, np.append(1.0, -ar), "valid") ** 2
    squares /= squares.mean()
    spread = [squares[k:] @ squares[:-k] / len(squares) for k in range(1, lags + 1)]
    bic = np.cumsum(gains / np.maximum(spread, 1.0) + np.log(n))
    p = int(bic.argmin()) + 1
    if p <= high[0] or bic.min() > 0:
        return base
    fits = [(tuple(order), start) for order, start in zip(base.orders, base.starts, strict=True)]
    fits.append(((p, *low[1:4], high[4]), np.arctanh(partials[:p])))
    return _pack(fits, tuple(low), tuple(high), base.most_terms)
