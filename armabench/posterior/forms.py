"""Linear models whose parameters are a point in the unit cube, for many points at once.

A form filters `rows`: any regressors, and last the series, all with the series' gaps. It puts a
constant of its own before them. Its noise has a variance of 1.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from armabench.core.series import Array, Mask, Positions
from armabench.evaluation.frozen_arima import LinearModel
from armabench.kernels.posterior.many import predict_each, whiten_each
from armabench.kernels.sarima.model import difference, differencing, unit_trend
from armabench.posterior.priors import Prior, read_all

FLAT, ABSENT = 0.0, math.inf  # two precisions of a constant's prior


class Whitened(NamedTuple):
    errors: Array  # (points, 1 + rows, values): standardised, and 0 where a value does not count
    log_determinants: Array  # NaN for a point that is no valid model
    used: Array  # how many values count
    precisions: Array  # of the constant's normal prior around 0


class Form(ABC):
    @property
    @abstractmethod
    def dimensions(self) -> int: ...

    @abstractmethod
    def whiten(self, points: Array, rows: Array) -> Whitened: ...

    @abstractmethod
    def surprises(self, points: Array, rows: Array, origins: Positions, horizon: int) -> Array:
        """Return (points, rows + 2, origins, horizon): the forecast errors of the constant and of
        each row, and last their variance. The series' own future is taken as 0.
        """


def _with_constant(constant: Array, rows: Array, origins: Positions | None = None) -> Array:
    """Stack a constant on the rows, up to the last origin, and give them all the series' gaps."""
    table = np.vstack([constant, rows])[:, : None if origins is None else origins[-1]]
    return np.where(np.isnan(table[-1]), np.nan, table)


def _to_errors(found: Array, constant: Array, rows: Array, origins: Positions) -> Array:
    """Turn the forecasts among `found` into their errors, in place."""
    targets = origins[:, None] + np.arange(found.shape[-1])
    found[:, :-1] *= -1
    found[:, :-2] += np.vstack([constant, rows[:-1]])[:, targets]
    return found


class Trend(NamedTuple):
    """One way to difference a series, with the prior of what its differences average."""

    d: int
    seasonal_d: int
    period: int
    precision: float

    @property
    def delta(self) -> Array:
        return differencing(self.d, self.seasonal_d, self.period)

    def constant(self, length: int) -> Array:
        return unit_trend(length, self.d, self.seasonal_d, self.period) * (self.precision < ABSENT)

    def for_filter(self, rows: Array) -> tuple[Array, Array]:
        """Return the constant and the rows, and the differences that the filter must still take.

        It is quicker on what is differenced already, but differencing would spread each gap.
        """
        table = _with_constant(self.constant(rows.shape[1]), rows)
        if np.isnan(table).any():
            return table, self.delta
        return difference(table.T, self.d, self.seasonal_d, self.period).T.copy(), np.zeros(0)


def _multiplied_out(plain: Array, seasonal: Array, period: int, sign: int) -> Array:
    order = plain.shape[1]
    product = np.zeros((len(plain), order + period * seasonal.shape[1]))
    product[:, :order] = plain
    for lag, terms in enumerate(seasonal.T, 1):
        product[:, lag * period - 1] += terms
        product[:, lag * period : lag * period + order] += sign * terms[:, None] * plain
    return product


@dataclass(frozen=True)
class ArimaForm(Form):
    """A seasonal ARIMA. Where there are several trends, a last coordinate is the number of one."""

    priors: Sequence[Prior]  # of phi, theta, and their seasonal terms
    trends: Sequence[Trend]

    @property
    def dimensions(self) -> int:
        return sum(prior.dimensions for prior in self.priors) + (len(self.trends) > 1)

    def _by_trend(self, points: Array) -> Iterator[tuple[Mask, Trend, Array, Array]]:
        """Yield the points of each trend, with their multiplied-out AR and MA coefficients."""
        phi, theta, seasonal_phi, seasonal_theta = read_all(self.priors, points)
        chosen = points[:, -1] if self.trends[1:] else np.zeros(len(points))
        for index, trend in enumerate(self.trends):
            if (own := chosen == index).any():
                ar = _multiplied_out(phi[own], seasonal_phi[own], trend.period, -1)
                ma = _multiplied_out(theta[own], seasonal_theta[own], trend.period, 1)
                yield own, trend, ar, ma

    def whiten(self, points: Array, rows: Array) -> Whitened:
        errors = np.zeros((len(points), 1 + len(rows), rows.shape[1]))
        totals = np.zeros((3, len(points)))
        for own, trend, ar, ma in self._by_trend(points):
            table, delta = trend.for_filter(rows)
            found = np.empty((len(ar), *table.shape))
            totals[:2, own] = whiten_each(table, ar, ma, delta, found)
            errors[own, :, : table.shape[1]] = found
            totals[2, own] = 1.0 if trend.precision == ABSENT else trend.precision
        return Whitened(errors, *totals)

    def surprises(self, points: Array, rows: Array, origins: Positions, horizon: int) -> Array:
        out = np.zeros((len(points), len(rows) + 2, len(origins), horizon))
        for own, trend, ar, ma in self._by_trend(points):
            constant = trend.constant(rows.shape[1])
            table = _with_constant(constant, rows, origins)
            found = predict_each(table, ar, ma, trend.delta, origins, horizon)
            out[own] = _to_errors(found, constant, rows, origins)
        return out


@dataclass(frozen=True)
class AnyForm(Form):
    """Any linear model around an unknown level, built anew for each point. That is far slower."""

    priors: Sequence[Prior]
    build: Callable[[Sequence[Array]], LinearModel | None]  # from what each prior reads

    @property
    def dimensions(self) -> int:
        return sum(prior.dimensions for prior in self.priors)

    def _forecasts(self, points: Array, table: Array, origins: Positions, horizon: int) -> Array:
        out = np.full((len(points), len(table) + 1, len(origins), horizon), np.nan)
        for found, *values in zip(out, *read_all(self.priors, points), strict=True):
            if model := self.build(values):
                for index, row in enumerate(table):
                    found[index], found[-1] = model.forecast(row, origins, horizon)
        return out

    def whiten(self, points: Array, rows: Array) -> Whitened:
        table = _with_constant(np.ones(rows.shape[1]), rows)
        seen = np.flatnonzero(~np.isnan(rows[-1]))
        found = self._forecasts(points, table[:, : seen[-1]], seen, 1)[..., 0]
        errors = (table[:, seen] - found[:, :-1]) / np.sqrt(found[:, -1:])
        used, flat = np.full(len(points), float(len(seen))), np.full(len(points), FLAT)
        return Whitened(errors, np.log(found[:, -1]).sum(axis=1), used, flat)

    def surprises(self, points: Array, rows: Array, origins: Positions, horizon: int) -> Array:
        ones = np.ones(rows.shape[1])
        found = self._forecasts(points, _with_constant(ones, rows, origins), origins, horizon)
        return _to_errors(found, ones, rows, origins)
