"""Distributions that are made from others, as the forecasts of wrappers and combinations are."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from armabench.core.dependence import ranks, shared_draw
from armabench.core.distributions import Distribution, normal_quantile
from armabench.core.series import Array, Positions


@dataclass(frozen=True, eq=False)
class Mapped(Distribution):
    """Another distribution, passed through an increasing function."""

    inner: Distribution
    function: Callable[[Array], Array]

    @classmethod
    def shifted(cls, inner: Distribution, offsets: Array) -> Self:
        """Add offsets, which may give a distribution of one origin to each of many."""
        return cls(inner.mean + offsets, inner, functools.partial(np.add, offsets))

    def quantile(self, p: Array) -> Array:
        return self.function(self.inner.quantile(p))

    def dependence(self, n: int, rng: np.random.Generator) -> Array:
        return np.broadcast_to(self.inner.dependence(n, rng), (n, *self.mean.shape))

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        return self.function(self.inner.sample(n, rng))


@dataclass(frozen=True, eq=False)
class Widened(Distribution):
    """Another distribution, with an independent normal error that all steps of a path share."""

    inner: Distribution
    doubt: Array  # that error's standard deviation

    def quantile(self, p: Array) -> Array:
        found, scores = self.inner.quantile(np.append(p, 0.5)), normal_quantile(p)[:, None, None]
        widths = np.hypot(found[:-1] - found[-1], np.where(scores, scores * self.doubt, 0))
        return np.asarray(found[-1] + np.sign(scores) * widths)

    def dependence(self, n: int, rng: np.random.Generator) -> Array:
        own, deviation = self.inner.dependence(n, rng), self.inner.deviation()
        if not (deviation > 0).all():
            return own
        return np.asarray(own * deviation / own.std(axis=0) + self.doubt * shared_draw(own, rng))

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        paths = self.inner.sample(n, rng)
        return paths + self.doubt * shared_draw(paths, rng)


@dataclass(frozen=True, eq=False)
class Blend(Distribution):
    """Quantiles that lie as far from the mean as those of several parts do on average."""

    parts: Sequence[Distribution]
    weights: Array

    def quantile(self, p: Array) -> Array:
        offsets = np.array([part.quantile(p) - part.mean for part in self.parts])
        weights = self.weights[:, None, None, None] * ~np.isnan(offsets)
        total = weights.sum(axis=0)
        sums = (weights * np.nan_to_num(offsets)).sum(axis=0)
        return np.asarray(self.mean + sums / np.where(total > 0, total, np.nan))

    def dependence(self, n: int, rng: np.random.Generator) -> Array:
        """Let each path follow one part, so that the correlations are the parts' weighted mean."""
        each = np.array([ranks(part.dependence(n, rng)) for part in self.parts])
        chosen = rng.choice(len(self.parts), n, p=self.weights / self.weights.sum())
        return np.asarray(each[chosen, np.arange(n)] + rng.random(each.shape[1:]))


@dataclass(frozen=True, eq=False)
class Stacked(Distribution):
    """The origins of several distributions, one after another."""

    parts: Sequence[Distribution]

    @classmethod
    def of(cls, parts: Sequence[Distribution]) -> Distribution:
        return cls(np.vstack([part.mean for part in parts]), parts) if parts[1:] else parts[0]

    def quantile(self, p: Array) -> Array:
        return np.hstack([part.quantile(p) for part in self.parts])

    def dependence(self, n: int, rng: np.random.Generator) -> Array:
        return np.hstack([part.dependence(n, rng) for part in self.parts])

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        return np.hstack([part.sample(n, rng) for part in self.parts])


@dataclass(frozen=True, eq=False)
class Selected(Distribution):
    """Some origins and steps of another distribution."""

    inner: Distribution
    rows: Positions  # these two broadcast to (origins, horizon)
    steps: Positions

    @classmethod
    def of(cls, inner: Distribution, rows: Positions, steps: Positions) -> Self:
        return cls(inner.mean[rows[:, None], steps], inner, rows[:, None], steps)

    def quantile(self, p: Array) -> Array:
        return self.inner.quantile(p)[:, self.rows, self.steps]

    def dependence(self, n: int, rng: np.random.Generator) -> Array:
        return self.inner.dependence(n, rng)[:, self.rows, self.steps]

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        return self.inner.sample(n, rng)[:, self.rows, self.steps]
