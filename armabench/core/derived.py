"""Distributions that are made from others, as the forecasts of wrappers and combinations are."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from armabench.core.dependence import ranks, shared_draw
from armabench.core.distributions import Distribution, normal_quantile
from armabench.core.series import Array, Positions


@dataclass(frozen=True, eq=False)
class _OfOne(Distribution):
    inner: Distribution

    def completed(self) -> Self:
        return replace(self, inner=self.inner.completed())


@dataclass(frozen=True, eq=False)
class _OfSeveral(Distribution):
    parts: Sequence[Distribution]

    def completed(self) -> Self:
        return replace(self, parts=[part.completed() for part in self.parts])


@dataclass(frozen=True, eq=False)
class Mapped(_OfOne):
    """Another distribution, passed through an increasing function."""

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
class Widened(_OfOne):
    """Another distribution, with an independent normal error that all steps of a path share."""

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


@dataclass(frozen=True, eq=False)
class Blend(_OfSeveral):
    """Quantiles that lie as far from the mean as those of several parts do on average."""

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
class Stacked(_OfSeveral):
    """The origins of several distributions, one after another."""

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
class Selected(_OfOne):
    """Some origins and steps of another distribution."""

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
