"""The floor: the best forecast that knows a process's form and prior, but not its parameters."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from armabench.core.contract import FitContext, FitSummary, Fitted
from armabench.core.derived import Mapped, Stacked
from armabench.core.errors import SkipTask
from armabench.core.forecast import Forecast
from armabench.core.gaps import observed
from armabench.core.series import Array, Positions, Series
from armabench.core.tree import Forecaster
from armabench.posterior.predictive import Posterior
from armabench.posterior.regression import Regression
from armabench.posterior.sampler import Particles, on_points, sample

NODES, FEWEST_NODES = 256, 3  # of the quadrature, and how many must carry its weight
ISLANDS, SIZES = 4, (128, 512)  # independent samples, and the points of each at each attempt
TOLERANCE = 0.02  # the share of the floor that sampling may add to it
GROWTH = 1.04  # of the past, after which the posterior takes it in


def _rows(series: Series, centre: float, scale: float, horizon: int) -> Array:
    y = np.append((series.values - centre) / scale, np.zeros(horizon))
    return np.array([*(column[: len(y)] for column in series.known.values()), y])


def _disagreement(regression: Regression, islands: list[Particles], rows: Array) -> float:
    """Return the sampling variance of the mean forecast, over the doubt about that forecast."""
    points = np.vstack([island.points for island in islands])
    given, last = regression.given(points, rows), np.array([rows.shape[1]])
    found = regression.forecasts(points, given, np.pad(rows, ((0, 0), (0, 1))), last, 1)
    means = np.concatenate([mean.ravel() for _, mean, _ in found]).reshape(len(islands), -1)
    doubt = means.var() + given.squared_scales.mean() / rows.shape[1]  # the level's own
    return float(means.mean(axis=1).var(ddof=1) / len(islands) / doubt)


def _particles(regression: Regression, rows: Array) -> tuple[Particles, str, bool]:
    """Return the posterior, how it was found, and whether that converged."""
    log_likelihood, dimensions = (
        partial(regression.log_likelihoods, rows=rows),
        regression.dimensions,
    )
    if dimensions == 0:
        return on_points(log_likelihood, np.zeros((1, 0))), "in closed form", True
    if dimensions == 1:
        nodes = on_points(log_likelihood, (np.arange(NODES)[:, None] + 0.5) / NODES)
        if nodes.worth >= FEWEST_NODES:
            return nodes, "by quadrature", True
    rng = np.random.default_rng(rows.shape)
    for size in SIZES:
        islands = [sample(log_likelihood, dimensions, size, rng) for _ in range(ISLANDS)]
        if converged := _disagreement(regression, islands, rows) < TOLERANCE:
            break
    points, found, weights = map(np.concatenate, zip(*islands, strict=True))
    return Particles(points, found, weights / ISLANDS), f"from {len(points):,} draws", converged


@dataclass(frozen=True)
class _Updating(Fitted):
    """It goes on learning after its fit, or a model that needs no fit could pass below it."""

    regression: Regression
    particles: Particles
    rows: Array  # of the history
    centre: float
    scale: float
    summary: FitSummary

    def _updated(self, particles: Particles, rows: Array) -> Particles:
        found = particles.reweighted(partial(self.regression.log_likelihoods, rows=rows))
        is_worn = found.worth < self.particles.worth / 2
        return _particles(self.regression, rows)[0] if is_worn else found

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        rows = _rows(series, self.centre, self.scale, horizon)
        past, particles, parts = self.rows, self.particles, []
        while True:
            following = math.ceil(past.shape[1] * GROWTH)
            if len(own := origins[origins < following]):
                posterior = Posterior(self.regression, particles.points, particles.weights, past)
                parts.append(posterior.distribution(rows, own, horizon))
            if not len(origins := origins[len(own) :]):
                break
            past = rows[:, :following]
            particles = self._updated(particles, past)

        def in_units(x: Array) -> Array:
            return self.centre + self.scale * x

        found = Stacked.of(parts)
        return Forecast.of(Mapped(in_units(found.mean), found, in_units))


@dataclass(frozen=True)
class Floor(Forecaster):
    regression: Regression
    warm_up: int  # the values that differencing uses up

    def fit(self, history: Series, context: FitContext) -> Fitted:
        values, needed = observed(history.values), self.warm_up + self.regression.regressors + 4
        if len(values) < needed:
            raise SkipTask(f"needs at least {needed} points to fit on, and has {len(values)}")
        centre, scale = float(values[0]), float(np.diff(values).std())
        if not scale:
            raise SkipTask("the noise is lost to rounding; raise sigma, or lower mu")
        rows = _rows(history, centre, scale, 0)
        particles, method, converged = _particles(self.regression, rows)
        notes = [] if converged else ["its samples disagree, so it may lie above the true floor"]
        summary = FitSummary(f"posterior mean, {method}", notes=notes)
        return _Updating(self.regression, particles, rows, centre, scale, summary)
