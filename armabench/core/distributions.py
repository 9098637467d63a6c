"""The kinds of distribution that a model can give, each over (origins, horizon).

`derived.py` has those that are made from others.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Self

import numpy as np

from armabench.core.dependence import Sampler, implied_by_widths, linear_errors, ranks
from armabench.core.series import Array

FEWEST_RANKED = 1000  # paths, so that a few of them still reach the tails
QuantileFunction = Callable[[Array], Array]


def normal_quantile(p: Array) -> Array:
    # SciPy's takes longer to import than this takes for a hundred thousand values.
    return np.fromiter(map(NormalDist().inv_cdf, p.tolist()), float, len(p))


def normal_score(level: float) -> float:
    """Return half the width, in standard deviations, of a normal interval of this percentage."""
    return NormalDist().inv_cdf(0.5 + level / 200)


@dataclass(frozen=True, eq=False)
class Distribution(ABC):
    """The joint distribution of the next values, from each origin."""

    mean: Array

    @abstractmethod
    def quantile(self, p: Array) -> Array:
        """Return (len(p), origins, horizon), with NaN where the model withholds one."""

    @abstractmethod
    def dependence(self, n: int, rng: np.random.Generator) -> Array:
        """Draw n paths whose ranks at each step go together as the outcomes' do."""

    def completed(self) -> "Distribution":
        """Guess what is withheld from the rest, since a path needs every quantile."""
        return self

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        """Draw n whole paths, as (n, origins, horizon).

        Each step's quantiles are put in the order of `dependence`, as in ensemble copula coupling
        (Schefzik, Thorarinsdottir and Gneiting 2013).
        """
        size = max(n, FEWEST_RANKED)
        table = self.completed().quantile((np.arange(size) + rng.random(size)) / size)
        return np.take_along_axis(table, ranks(self.dependence(size, rng))[:n], axis=0)

    def deviation(self) -> Array:
        """Return the standard deviation of a normal distribution with the same 80% interval."""
        low, high = self.completed().quantile(np.array([0.1, 0.9]))
        return np.asarray((high - low) / (2 * normal_score(80)))


@dataclass(frozen=True, eq=False)
class Normal(Distribution):
    """A linear model's forecast. Its covariance follows from its response to one shock."""

    variance: Array
    response: Callable[[int], Array]  # over a horizon, to a shock of one standard deviation

    def quantile(self, p: Array) -> Array:
        return self.mean + normal_quantile(p)[:, None, None] * np.sqrt(self.variance)

    def _errors(self, variance: Array, n: int, rng: np.random.Generator) -> Array:
        shocks = rng.standard_normal((n, *self.mean.shape))
        return linear_errors(self.response(self.mean.shape[1]), variance, shocks, rng)

    def dependence(self, n: int, rng: np.random.Generator) -> Array:
        if (self.variance > 0).all():
            return self._errors(self.variance, n, rng)
        return implied_by_widths(self.deviation(), n, rng)

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        return self.mean + self._errors(self.variance, n, rng)


@dataclass(frozen=True, eq=False)
class Generated(Distribution):
    """The forecast of a process that draws its own paths."""

    quantiles: QuantileFunction
    paths: Sampler

    @classmethod
    def of_paths(cls, paths: Array) -> Self:
        """Take given paths, (n, origins, horizon), as the distribution itself."""
        given = _GivenPaths(paths)
        return cls(paths.mean(axis=0), given.quantile, given.sample)

    def quantile(self, p: Array) -> Array:
        return self.quantiles(p)

    def dependence(self, n: int, rng: np.random.Generator) -> Array:
        paths = self.paths(n, rng) - self.mean
        # Counts have ties, which must not be broken in the same order at every step.
        return np.asarray(paths + 1e-9 * (paths.std() or 1.0) * rng.random(paths.shape))

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        return self.paths(n, rng)


@dataclass(frozen=True, eq=False)
class _GivenPaths:
    paths: Array

    def quantile(self, p: Array) -> Array:
        return sorted_quantiles(np.sort(self.paths, axis=0), p)

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        """Use every path once before any is used again."""
        return self.paths[np.resize(rng.permutation(len(self.paths)), n)]


def sorted_quantiles(ordered: Array, p: Array) -> Array:
    """Return what `np.quantile` does along the first axis, without sorting that again."""
    below, share = np.divmod(p * (len(ordered) - 1), 1)
    low, high = (ordered.take(below.astype(int) + k, axis=0, mode="clip") for k in (0, 1))
    return np.asarray(low + share.reshape(-1, *[1] * (ordered.ndim - 1)) * (high - low))


@dataclass(frozen=True, eq=False)
class Marginals(Distribution):
    """Each step's own distribution. Something else must say how the steps are joined."""

    joined_by: Sampler | None = field(default=None, kw_only=True)

    def dependence(self, n: int, rng: np.random.Generator) -> Array:
        if self.joined_by:
            return self.joined_by(n, rng)
        return implied_by_widths(self.deviation(), n, rng)


@dataclass(frozen=True, eq=False)
class Scaled(Marginals):
    """Errors of one shape around the mean, with a scale for each origin and step."""

    scale: Array
    shape: QuantileFunction = normal_quantile

    def quantile(self, p: Array) -> Array:
        return self.mean + self.shape(p)[:, None, None] * self.scale


@dataclass(frozen=True, eq=False)
class Quantiles(Marginals):
    """A few quantiles, joined by lines on the scale on which a normal's are one straight line."""

    chances: Array  # increasing
    grid: Array  # (chances, origins, horizon)
    extrapolates: bool = True  # else a quantile beyond the grid is withheld

    @classmethod
    def of(cls, chances: Array, grid: Array, *, extrapolates: bool) -> Self:
        """Take the mean from the quantiles, each standing for the probability nearest to it."""
        shares = np.diff([0, *np.convolve(chances, [0.5, 0.5], "valid"), 1])
        middle = grid[len(grid) // 2]  # sums around it keep the digits of large values
        return cls(middle + np.tensordot(shares, grid - middle, 1), chances, grid, extrapolates)

    def quantile(self, p: Array) -> Array:
        nearest = np.abs(p[:, None] - self.chances).argmin(axis=1)
        found, between = self.grid[nearest], np.abs(p - self.chances[nearest]) > 1e-9
        if between.any():
            found[between] = self._interpolated(p[between]) if len(self.chances) > 1 else np.nan
        return np.asarray(found)

    def _interpolated(self, p: Array) -> Array:
        known, wanted = normal_quantile(self.chances), normal_quantile(p)
        above = np.searchsorted(known, wanted).clip(1, len(known) - 1)
        share = (wanted - known[above - 1]) / (known[above] - known[above - 1])
        if not self.extrapolates:
            share[(share < 0) | (share > 1)] = np.nan
        low, high = self.grid[above - 1], self.grid[above]
        return np.asarray(low + share[:, None, None] * (high - low))

    def completed(self) -> Self:
        given = ~np.isnan(self.grid).any(axis=(1, 2)) | (self.chances == 0.5)
        grid = np.sort(self.grid[given], axis=0)
        return replace(self, chances=self.chances[given], grid=grid, extrapolates=True)


@dataclass(frozen=True, eq=False)
class Counts(Marginals):
    """Negative binomial counts of some unit."""

    dispersion: float  # the variance of a count over its mean
    unit: float

    def quantile(self, p: Array) -> Array:
        from scipy import special

        rate, places = np.unique(self.mean / self.unit, return_inverse=True)
        size, chances = np.maximum(rate, 1e-9) / (self.dispersion - 1), p[:, None]
        spread = np.sqrt(rate * self.dispersion / (1 - chances))  # Cantelli's bound on the answer
        low, high = np.full(spread.shape, -1.0), np.ceil(rate + spread)
        while (high - low > 1).any():
            middle = np.maximum(np.floor((low + high) / 2), 0)
            enough = special.betainc(size, middle + 1, 1 / self.dispersion) >= chances
            low, high = np.where(enough, low, middle), np.where(enough, middle, high)
        return np.asarray(self.unit * high[:, places.reshape(self.mean.shape)])

    def deviation(self) -> Array:
        return np.sqrt(self.mean * self.dispersion * self.unit)
