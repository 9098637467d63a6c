"""A level that jumps at random times, and the filter that weighs every history of jumps."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import Field

from armabench.core.contract import FitSummary, Fitted
from armabench.core.distributions import Generated
from armabench.core.forecast import Forecast
from armabench.core.series import Array, Positions, Series
from armabench.data.processes.noise import Noisy

REACH = 7.0  # of the grid of levels, in their standard deviations
OUTCOME_SPACING = 0.02  # at most, since quantiles are interpolated between outcomes
STEPS_AT_ONCE = 32


class Breaks(Noisy):
    """Noise around a level that is drawn anew, from a normal distribution, at random times."""

    rate: float = Field(default=0.02, ge=1e-4, le=1, description="the chance of a jump at a step")
    size: float = Field(default=3.0, ge=0.01, le=30, description="the levels' standard deviation")

    def paths(self, first: Array, steps: int, rng: np.random.Generator) -> Array:
        """Return (len(first), steps) values of x, whose level at the first step is given."""
        shape = (len(first), steps)
        levels = np.column_stack([first, self.size * rng.standard_normal(shape)[:, 1:]])
        last_jump = np.maximum.accumulate((rng.random(shape) < self.rate) * np.arange(steps), 1)
        return np.asarray(np.take_along_axis(levels, last_jump, axis=1) + self.draw(rng, shape))

    def simulate(self, rng: np.random.Generator) -> Array:
        x = self.paths(self.size * rng.standard_normal(1), self.T, rng)[0]
        return np.asarray(self.mu + self.sigma * x)

    def optimum(self, seed: int = 0) -> Fitted:
        return _OnGrid(self, FitSummary("level with breaks", warm_up=1))


@dataclass(frozen=True)
class _OnGrid(Fitted):
    """Bayes' rule on a grid of levels. Sums of smooth densities over it are their integrals."""

    process: Breaks
    summary: FitSummary

    @cached_property
    def spacing(self) -> float:
        """About the doubt that is left about the level after a long spell."""
        return min(math.sqrt(self.process.rate) / 2, self.process.size / 2, 0.2)

    @cached_property
    def levels(self) -> Array:
        half = math.ceil(REACH * self.process.size / self.spacing)
        return self.spacing * np.arange(-half, half + 1.0)

    @cached_property
    def after_a_jump(self) -> Array:
        density = np.exp(-((self.levels / self.process.size) ** 2) / 2)
        return np.asarray(density / density.sum())

    def _beliefs(self, x: Array, origins: Positions) -> Iterator[Array]:
        """Yield the chances of the level at each origin's first step."""
        process, belief, seen = self.process, self.after_a_jump, 0
        jumped = process.rate * belief
        for origin in origins.tolist():
            for first in range(seen, origin, STEPS_AT_ONCE):
                errors = x[first : min(first + STEPS_AT_ONCE, origin), None] - self.levels
                for likelihood in np.exp(process.noise_log_density(errors)):
                    belief = belief * likelihood * ((1 - process.rate) / (belief @ likelihood))
                    belief += jumped
            seen = origin
            yield belief

    def _quantiles(self, beliefs: Iterator[Array], lasting: Array, p: Array) -> Array:
        """Return (len(p), origins, horizon), from the distribution function on a finer grid."""
        from scipy.signal import fftconvolve

        reach = np.abs(self.process.noise_quantile(np.append(p, 1e-4))).max()
        finer = math.ceil(self.spacing / OUTCOME_SPACING)
        half, spacing = finer * (len(self.levels) // 2), self.spacing / finer
        wider = half + math.ceil(reach / spacing)
        outcomes = spacing * np.arange(-wider, wider + 1)
        noise = self.process.noise_cdf(spacing * np.arange(-wider - half, wider + half + 1.0))

        def below(belief: Array) -> Array:
            chances = np.zeros(2 * half + 1)
            chances[::finer] = belief
            return np.asarray(fftconvolve(noise, chances, "valid"))

        fresh, rows = below(self.after_a_jump), []
        for belief in beliefs:
            own = below(belief) - fresh
            rows.append([np.interp(p, fresh + share * own, outcomes) for share in lasting])
        return np.moveaxis(np.array(rows), 2, 0)

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        process = self.process
        x = (series.values - process.mu) / process.sigma
        lasting = np.power(1 - process.rate, range(horizon))  # the chance of no further jump
        mean = np.outer([belief @ self.levels for belief in self._beliefs(x, origins)], lasting)

        def quantile(p: Array) -> Array:
            return self._quantiles(self._beliefs(x, origins), lasting, p)

        def sample(n: int, rng: np.random.Generator) -> Array:
            firsts = (rng.choice(self.levels, n, p=b) for b in self._beliefs(x, origins))
            return np.stack([process.paths(first, horizon, rng) for first in firsts], axis=1)

        return process.in_units(Generated(mean, quantile, sample))
