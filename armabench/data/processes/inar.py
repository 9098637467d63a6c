"""Counts that depend on the last one: the Poisson INAR(1) of Al-Osh and Alzaid (1987)."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from armabench.core.contract import FitSummary, Fitted
from armabench.core.distributions import Generated
from armabench.core.forecast import Forecast
from armabench.core.series import Array, Positions, Series
from armabench.data.processes.base import BuiltIn
from armabench.evaluation.metrics import ExpectedLosses


class Inar(BuiltIn):
    """Each unit of the last count stays with the chance phi, and new ones arrive at random."""

    phi: float = Field(default=0.5, ge=0, lt=1, description="the chance that a unit stays")
    mu: float = Field(default=2.0, gt=0, le=10_000, description="the mean count")

    continuous = False

    def following(self, counts: Array, steps: int, rng: np.random.Generator) -> Array:
        """Return the counts that follow these, along a new last axis."""
        last = counts.astype(np.int64)
        paths = rng.poisson(self.mu * (1 - self.phi), (steps, *counts.shape))
        for step in range(steps):
            paths[step] += rng.binomial(last, self.phi)
            last = paths[step]
        return np.moveaxis(paths, 0, -1).astype(float)

    def simulate(self, rng: np.random.Generator) -> Array:
        return self.following(np.array(rng.poisson(self.mu)), self.T, rng)

    def staying(self, horizon: int) -> Array:
        """Return the chance that a unit is still there at each step."""
        return self.phi ** np.arange(1.0, horizon + 1)

    def optimum(self, seed: int = 0) -> Fitted:
        return _Thinned(self, FitSummary("INAR(1)", warm_up=1))

    def expected_losses(self, values: Array, origins: Positions, horizon: int) -> ExpectedLosses:
        return ExpectedLosses(self.mu * (1 - self.staying(horizon) ** 2))


@dataclass(frozen=True)
class _Thinned(Fitted):
    """A later count is the binomial number that stay, plus the Poisson number that arrive."""

    process: Inar
    summary: FitSummary

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        process, last = self.process, series.values[origins - 1]
        staying = process.staying(horizon)
        arriving = process.mu * (1 - staying)

        def quantile(p: Array) -> Array:
            from scipy import signal, stats

            starts, rows = np.unique(last, return_inverse=True)
            counts = np.arange(starts[-1] + process.mu + 10 * process.mu**0.5 + 30)
            arrived, found = stats.poisson.cdf(counts, arriving[:, None]), []
            for start in starts:
                stayed = stats.binom.pmf(np.arange(start + 1), start, staying[:, None])
                below = signal.fftconvolve(arrived, stayed, axes=1)[:, : len(counts)]
                found.append([(below < chance - 1e-12).sum(axis=1) for chance in p])
            return np.array(found, dtype=float).swapaxes(0, 1)[:, rows]

        def sample(n: int, rng: np.random.Generator) -> Array:
            return process.following(np.tile(last, (n, 1)), horizon, rng)

        return Forecast.of(Generated(np.outer(last, staying) + arriving, quantile, sample))
