"""Priors, each as a way to read some coordinates of a point in the unit cube."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from armabench.core.options import Range
from armabench.core.series import Array

LARGEST_PARTIAL = 1 - 1e-6


class Prior(NamedTuple):
    dimensions: int
    read: Callable[[Array], Array]  # from (points, dimensions) to (points, numbers)


def read_all(priors: Sequence[Prior], points: Array) -> list[Array]:
    """Give each prior the next coordinates."""
    found, first = [], 0
    for prior in priors:
        found.append(prior.read(points[:, first : first + prior.dimensions]))
        first += prior.dimensions
    return found


def from_partials(partials: Array) -> Array:
    """Turn rows of partial autocorrelations into stationary AR coefficients, by Levinson."""
    ar = partials.copy()
    for k in range(1, ar.shape[1]):
        ar[:, :k] -= ar[:, k, None] * ar[:, k - 1 :: -1]
    return ar


def uniform_partials(order: int, sign: int, bound: float = LARGEST_PARTIAL) -> Prior:
    """Return the prior of a stationary AR, or with a `sign` of -1, of an invertible MA."""
    return Prior(order, lambda points: sign * from_partials(bound * (2 * points - 1)))


def within_ranges(numbers: Sequence[float], ranges: Mapping[int, Range]) -> Prior:
    """Return the prior of numbers of which some, by their position, lie anywhere in a range."""

    def read(points: Array) -> Array:
        found = np.tile(np.array(numbers, dtype=float), (len(points), 1))
        for shares, (position, span) in zip(points.T, ranges.items(), strict=True):
            found[:, position] = span.at(shares)
        return found

    return Prior(len(ranges), read)
