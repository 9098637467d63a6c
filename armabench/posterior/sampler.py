"""Sequential Monte Carlo with tempering (Del Moral, Doucet and Jasra 2006), on the unit cube.

The prior is uniform there, so a model's prior is the way in which it reads a point. A population
follows the likelihood raised to a power that climbs from 0 to 1. It keeps several modes at once,
which an ARMA's near-cancelling roots make common, and where a single chain sticks in one.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from armabench.core.series import Array

LogLikelihood = Callable[[Array], Array]  # of each row of points
RISES = 2.0 ** -np.arange(0, 24, 0.5)  # the shares of the remaining power that a stage may add
KEPT = 0.4  # the share of the population that a stage's weights must be worth
MOVES = 3  # of every point, at each stage


class Particles(NamedTuple):
    points: Array  # (particles, dimensions)
    log_likelihoods: Array
    weights: Array  # which sum to 1

    @property
    def worth(self) -> float:
        """The effective sample size."""
        return float(1 / (self.weights @ self.weights))

    def reweighted(self, log_likelihood: LogLikelihood) -> "Particles":
        """Return the same points as a sample under another likelihood."""
        found = log_likelihood(self.points)
        return Particles(
            self.points, found, _normalised(np.log(self.weights) + found - self.log_likelihoods)
        ).pruned()

    def pruned(self) -> "Particles":
        return Particles(*(part[self.weights > 1e-10] for part in self))


def _normalised(log_weights: Array) -> Array:
    weights = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def on_points(log_likelihood: LogLikelihood, points: Array) -> Particles:
    """Weigh points that are spread evenly over the cube, which is quadrature."""
    found = log_likelihood(points)
    return Particles(points, found, _normalised(found)).pruned()


def _proposals(points: Array, rng: np.random.Generator) -> Array:
    """Move some coordinates by part of the difference of two other points (ter Braak 2006).

    That follows the posterior's shape, and the whole difference jumps between modes. The cube
    wraps around, so that no proposal is wasted outside it.
    """
    size, dimensions = points.shape
    first, second = points[rng.integers(size, size=(2, size))]
    chances = rng.random((size, dimensions))
    moving = chances <= np.maximum(chances.min(axis=1, keepdims=True), 2 * rng.random((size, 1)))
    shares = np.minimum(0.1 ** rng.uniform(-0.3, 1, (size, 1)), 1)
    return np.asarray((points + moving * shares * (first - second)) % 1)


def sample(
    log_likelihood: LogLikelihood, dimensions: int, size: int, rng: np.random.Generator
) -> Particles:
    """Draw `size` points of the posterior."""
    points = rng.random((2 * size, dimensions))
    found, power = log_likelihood(points), 0.0
    while power < 1:
        options = _normalised(np.outer((1 - power) * RISES, found))
        enough = (options**2).sum(axis=1) <= 1 / (KEPT * size)
        choice = int(enough.argmax()) if enough.any() else -1
        power = power + (1 - power) * RISES[choice] if choice else 1.0
        kept = options[choice].cumsum().searchsorted((np.arange(size) + rng.random()) / size)
        points, found = points.take(kept, 0, mode="clip"), found.take(kept, mode="clip")
        for _ in range(MOVES):
            proposed = _proposals(points, rng)
            rival = log_likelihood(proposed)
            better = power * (rival - found) > -rng.exponential(size=size)
            points[better], found[better] = proposed[better], rival[better]
    return Particles(points, found, np.full(size, 1 / size))
