"""What a pretrained network reads at an origin: the latest values, and statistics of all before.

One network must serve every member of a family, so it has to tell from the series which one it
has met. A window cannot show that; the correlations of the whole past can.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from armabench.core.gaps import carry_forward
from armabench.core.series import Array, Positions, Series
from armabench.kernels.sarima.stationarity import choose_differences

USUAL_CHUNK, LONGEST_CHUNK = 12, 110
REGRESSOR_LAGS = 3
TESTED_SERIES = 25


class Reading(NamedTuple):
    """Arrays with a row for each origin. Values are in deviations from the past's mean."""

    window: Array  # (origins, chunk, channels): the values, the regressors, and 1 where seen
    statistics: Array
    ahead: Array  # (origins, horizon, known regressors)
    centre: Array  # (origins, horizon): the forecast that an output of 0 stands for
    spread: Array  # (origins, 1)


def _lagged(table: Array, channels: Positions, lags: Positions) -> Array:
    padded = np.concatenate([np.full((len(table), lags.max()), np.nan), table], axis=1)
    return np.asarray(padded[channels, np.arange(table.shape[1])[:, None] + lags.max() - lags])


def _products_before(columns: Array, centres: Array, origins: Positions) -> Array:
    """Return the cross products of the rows before each origin, around that origin's centres.

    A gap, like a lag from before the start, counts as its centre.
    """
    both = np.hstack([np.nan_to_num(columns), ~np.isnan(columns)])
    stretches = (both[a:b] for a, b in itertools.pairwise([0, *origins.tolist()]))
    totals, count = np.cumsum([rows.T @ rows for rows in stretches], axis=0), columns.shape[1]
    half = totals[:, :count] - centres[:, :, None] * totals[:, count:]
    return np.asarray(half[..., :count] - half[..., count:] * centres[:, None])


@dataclass(frozen=True)
class Evidence:
    chunk: int
    period: int
    horizon: int
    differenced: bool
    known: Sequence[str]
    past: Sequence[str]

    @classmethod
    def of(cls, family: Sequence[Series], horizon: int, chunk: int | None) -> Self:
        """Read a family as changes if most of its members have a unit root."""
        first = family[0]
        tested = (
            choose_differences(s.values, s.period, None, None, 1, 1) for s in family[:TESTED_SERIES]
        )
        differenced = bool(np.mean([any(orders) for orders in tested]) > 0.5)
        usual = min(max(USUAL_CHUNK, 2 * first.period + 2), max(LONGEST_CHUNK, first.period + 2))
        return cls(
            chunk or usual, first.period, horizon, differenced, [*first.known], [*first.past]
        )

    @cached_property
    def _terms(self) -> tuple[Positions, Positions]:
        """The channel and lag of what the value is correlated with, and last its own."""
        seasonal = {self.period + side for side in (-1, 0, 1)} | {2 * self.period}
        lags = [k for k in range(1, self.chunk + 1) if k <= USUAL_CHUNK or k in seasonal]
        known = [(1 + i, 0) for i in range(len(self.known))]
        others = range(1, 1 + len(self.known) + len(self.past))
        earlier = [(channel, lag) for lag in range(1, REGRESSOR_LAGS) for channel in others]
        terms = [*known, (0, 1), *earlier, *((0, lag) for lag in lags[1:]), (0, 0)]
        channels, back = np.array(terms).T
        return channels, back

    def _statistics(self, table: Array, means: Array, origins: Positions) -> Array:
        """Return the value's correlation with each term, and its partial one given those before."""
        channels, lags = self._terms
        products = _products_before(_lagged(table, channels, lags), means[:, channels], origins)
        sizes = np.sqrt(products.diagonal(axis1=1, axis2=2).clip(0)) + 1e-150
        correlations = products / sizes[:, None] / sizes[..., None]
        ridge = np.eye(len(lags)) * (0.1 / origins[:, None, None] + 1e-6)
        shares = np.linalg.cholesky(correlations.clip(-1, 1) + ridge)[:, -1]
        left = np.cumsum(shares[:, ::-1] ** 2, axis=1)[:, :0:-1]
        return np.hstack([correlations[:, -1, :-1], shares[:, :-1] / np.sqrt(left)])

    def read(self, series: Series, origins: Positions) -> Reading:
        y, steps, length = series.values, np.arange(self.horizon), int(origins[-1])
        last = carry_forward(y[:length])
        own = np.append(np.nan, y[1:length] - last[:-1]) if self.differenced else y[:length]
        others = [*(series.known[k] for k in self.known), *(series.past[k] for k in self.past)]
        table = np.array([own, *(column[:length] for column in others)])
        first = np.nan_to_num(table[range(len(table)), np.isnan(table).argmin(axis=1)])
        table -= first[:, None]  # sums around a value of the series keep their digits
        filled = np.nan_to_num(table)
        counts, sums, squares = np.cumsum([~np.isnan(table), filled, filled**2], axis=2)[
            ..., origins - 1
        ]
        means = (sums / counts.clip(1)).T
        spreads = np.sqrt(((squares / counts.clip(1)).T - means**2).clip(0))
        divisors = np.where(spreads > 0, spreads, np.inf)

        at = origins[:, None] + np.arange(-self.chunk, 0)
        window = np.where(at[..., None] >= 0, table.T[at.clip(0)], np.nan)
        seen = ~np.isnan(window[..., :1])
        window = np.nan_to_num((window - means[:, None]) / divisors[:, None])
        ahead = np.zeros((len(origins), self.horizon, len(self.known)))
        for i, column in enumerate(others[: len(self.known)]):
            later = column.take(origins[:, None] + steps, mode="clip") - first[1 + i]
            ahead[..., i] = np.nan_to_num(
                (later - means[:, 1 + i, None]) / divisors[:, 1 + i, None]
            )
        amounts = np.column_stack([3 / np.sqrt(origins), counts[0] / origins - 1])
        level = first[0] + means[:, :1]
        return Reading(
            np.concatenate([window, seen], axis=2),
            np.hstack([self._statistics(table, means, origins), amounts]),
            ahead,
            last[origins - 1, None] + level * (steps + 1)
            if self.differenced
            else level + 0 * steps,
            spreads[:, :1],
        )
