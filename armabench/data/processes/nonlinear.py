"""Processes whose optimal forecast no ARIMA can reach.

Each is y = mu + sigma * x, and its other keys describe x.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from armabench import kernels
from armabench.core.contract import FitSummary, Fitted
from armabench.core.distributions import Generated
from armabench.core.errors import SkipTask
from armabench.core.forecast import Forecast
from armabench.core.options import Size
from armabench.core.series import Array, Positions, Series
from armabench.core.windows import windows_before
from armabench.data.processes.base import (
    Coefficients,
    order_statistics,
    persistence,
    require_stationary,
)
from armabench.data.processes.noise import Noisy
from armabench.evaluation.metrics import ExpectedLosses

PATHS = 2000  # adds under 0.05 to the excess_pct of steps after the first
LONGEST_BURN_IN = 5_000_000
Delay = Annotated[Size, Field(le=500)]


class Nonlinear(Noisy):
    needs = (kernels.PROCESSES,)

    @abstractmethod
    def skeleton(self) -> tuple[list[list[float]], list[float], int]:
        """Return the regimes, shape and delay that `recursions.iterate` takes."""

    @abstractmethod
    def memory(self) -> float:
        """Return the rate at which the start is forgotten."""

    def shocks(self, noise: Array, variance: float = 1.0) -> Array:
        """Return the shocks that unit noise, (rows, steps), makes from this first variance."""
        return noise

    def shock_variances(self, x: Array) -> Array:
        """Return the variance of the next shock at each origin from 0 to len(x)."""
        return np.ones(len(x) + 1)

    @property
    def lags(self) -> int:
        regimes, _, delay = self.skeleton()
        return max(delay, *(len(regime) - 1 for regime in regimes))

    def continue_paths(self, recent: Array, shocks: Array) -> Array:
        from armabench.kernels.processes.recursions import iterate

        regimes, shape, delay = self.skeleton()
        table = np.array([regime + [0.0] * (self.lags + 1 - len(regime)) for regime in regimes])
        paths = np.empty((self.lags + shocks.shape[1], len(shocks)))
        paths.T[:, : self.lags] = recent
        iterate(paths, np.ascontiguousarray(shocks.T), table, np.array(shape), delay)
        return paths[self.lags :].T

    def simulate(self, rng: np.random.Generator) -> Array:
        burn_in = min(500 + math.ceil(-20 / math.log(max(self.memory(), 0.01))), LONGEST_BURN_IN)
        shocks = self.shocks(self.draw(rng, (1, burn_in + self.T)))
        return self.mu + self.sigma * self.continue_paths(np.zeros(self.lags), shocks)[0, burn_in:]

    def optimum(self, seed: int = 0) -> Fitted:
        return _PathAverage(self, FitSummary(type(self).__name__, warm_up=self.lags), seed)

    def expected_losses(self, values: Array, origins: Positions, horizon: int) -> ExpectedLosses:
        """Return the optimum's expected losses.

        The first step's error is the noise itself. Later ones have no closed form.
        """
        first = np.where(np.arange(horizon) == 0, self.sigma, np.nan)
        return ExpectedLosses(first**2, self.noise_pinball * first)


@dataclass(frozen=True)
class _PathAverage(Fitted):
    """Exact at one step. Beyond it, the mean of simulated paths: iterating the mean is wrong."""

    process: Nonlinear
    summary: FitSummary
    seed: int

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        process = self.process
        if origins[0] < process.lags:
            raise SkipTask(f"the optimal forecast needs {process.lags} values before its origin")
        x = (series.values - process.mu) / process.sigma
        recent = windows_before(x, origins, process.lags)
        variances = process.shock_variances(x)[origins]

        def from_each_origin(noise: Array) -> Iterator[Array]:
            for last, variance in zip(recent, variances, strict=True):
                yield process.continue_paths(last, process.shocks(noise, variance))

        # The same mirrored noise at every origin: a forecast then depends on its past alone.
        half = process.draw(np.random.default_rng(self.seed), (PATHS // 2, horizon))
        mirrored = np.asfortranarray(np.concatenate([half, -half]))  # as the kernel reads it
        mean = np.empty((len(origins), horizon))
        if horizon > 1:
            mean[:] = [paths.mean(axis=0) for paths in from_each_origin(mirrored)]
        mean[:, 0] = process.continue_paths(recent, np.zeros((len(origins), 1)))[:, 0]

        def quantile(p: Array) -> Array:
            found = np.empty((len(p), *mean.shape))
            for row, paths in enumerate(from_each_origin(mirrored) if horizon > 1 else ()):
                found[:, row] = order_statistics(paths.T, p)
            found[..., 0] = mean[:, 0] + np.outer(process.noise_quantile(p), np.sqrt(variances))
            return found

        def sample(n: int, rng: np.random.Generator) -> Array:
            return np.stack(list(from_each_origin(process.draw(rng, (n, horizon)))), axis=1)

        return process.in_units(Generated(mean, quantile, sample))


class Setar(Nonlinear):
    """Two autoregressions, chosen by whether the value `delay` steps ago is above a threshold."""

    phi_low: Coefficients = [0.5]
    phi_high: Coefficients = [0.5]
    intercept_low: float = 1.0
    intercept_high: float = -1.0
    threshold: float = 0.0
    delay: Delay = 1

    @model_validator(mode="after")
    def _stationary(self) -> Self:
        if self.memory() >= 1:
            raise ValueError(
                "the process may not be stationary: keep the sum of |phi| below 1 in each regime "
                "(with one lag and delay 1: phi_low, phi_high and their product below 1)"
            )
        return self

    def skeleton(self) -> tuple[list[list[float]], list[float], int]:
        regimes = [[self.intercept_low, *self.phi_low], [self.intercept_high, *self.phi_high]]
        return regimes, [self.threshold, 0.0, 0.0], self.delay

    def memory(self) -> float:
        if len(self.phi_low) == len(self.phi_high) == self.delay == 1:  # Petruccelli and Woolford
            return max(self.phi_low[0], self.phi_high[0], self.phi_low[0] * self.phi_high[0])
        return float(
            max(sum(map(abs, self.phi_low)), sum(map(abs, self.phi_high))) ** (1 / self.lags)
        )


class NonlinearAr(Nonlinear):
    """An autoregression plus amplitude * sin(frequency * the value `delay` steps ago)."""

    phi: Coefficients = [0.3]
    amplitude: float = 1.5
    frequency: float = 1.5
    delay: Delay = 1

    @model_validator(mode="after")
    def _stationary(self) -> Self:
        require_stationary("phi", self.phi)  # a bounded term cannot undo that
        return self

    def skeleton(self) -> tuple[list[list[float]], list[float], int]:
        return [[0.0, *self.phi]] * 2, [0.0, self.amplitude, self.frequency], self.delay

    def memory(self) -> float:
        return persistence(self.phi)


class ArGarch(Nonlinear):
    """An autoregression with GARCH(1,1) noise: the optimal mean is linear, its intervals vary."""

    phi: Coefficients = [0.5]
    alpha: float = Field(default=0.1, ge=0, description="the weight of the last squared shock")
    beta: float = Field(default=0.85, ge=0, description="the weight of the last variance")

    @model_validator(mode="after")
    def _stationary(self) -> Self:
        require_stationary("phi", self.phi)
        if self.alpha + self.beta >= 1:
            raise ValueError("the variance is not stationary: keep alpha + beta below 1")
        return self

    def skeleton(self) -> tuple[list[list[float]], list[float], int]:
        return [[0.0, *self.phi]] * 2, [0.0, 0.0, 0.0], 1

    def memory(self) -> float:
        return max(persistence(self.phi), self.alpha + self.beta)

    def expected_losses(self, values: Array, origins: Positions, horizon: int) -> ExpectedLosses:
        """Return the optimum's expected losses.

        The shocks are uncorrelated and average a variance of 1, as in a plain autoregression.
        """
        response = self.continue_paths(np.zeros(self.lags), np.eye(1, horizon))[0]
        return ExpectedLosses(self.sigma**2 * np.cumsum(response**2))

    def _run(self, values: Array, first: float, *, filtering: bool) -> Array:
        from armabench.kernels.processes.recursions import garch_shocks

        variances = np.full((len(values), values.shape[1] + 1), first)
        garch_shocks(values, variances, self.alpha, self.beta, filtering)
        return variances

    def shocks(self, noise: Array, variance: float = 1.0) -> Array:
        scaled = noise.copy()
        self._run(scaled, variance, filtering=False)
        return scaled

    def shock_variances(self, x: Array) -> Array:
        seen = np.convolve(x, [1.0, *(-c for c in self.phi)])[: len(x)]
        return np.asarray(self._run(seen[None], 1.0, filtering=True)[0])
