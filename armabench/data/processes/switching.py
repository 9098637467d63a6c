"""An autoregression whose parameters follow a hidden Markov chain (Hamilton 1989)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from armabench import kernels
from armabench.core.contract import FitSummary, Fitted
from armabench.core.distributions import Generated
from armabench.core.forecast import Forecast
from armabench.core.options import OneOrMore, Positive, Probability
from armabench.core.series import Array, Positions, Series
from armabench.data.processes.base import order_statistics
from armabench.data.processes.noise import Noisy

PATHS, MOST_REGIMES, BISECTIONS = 2000, 10, 45
Slope = Annotated[float, Field(gt=-1, lt=1)]


class MarkovSwitching(Noisy):
    """x[t] = intercept + phi x[t-1] + scale e[t], each by a regime that is never observed."""

    intercepts: Annotated[OneOrMore[float], Field(min_length=2, max_length=MOST_REGIMES)] = [
        1.0,
        -1.0,
    ]
    phi: OneOrMore[Slope] = Field(default=[0.3], description="one for all regimes, or one for each")
    scales: OneOrMore[Positive] = Field(default=[1.0], description="of the noise, likewise")
    stay: OneOrMore[Probability] = Field(default=[0.95], description="a regime's chance to last")

    needs = (kernels.PROCESSES,)

    @model_validator(mode="after")
    def _one_for_each_regime(self) -> Self:
        for name in ("phi", "scales", "stay"):
            if len(getattr(self, name)) not in (1, len(self.intercepts)):
                raise ValueError(
                    f"{name} needs one value, or one for each of {len(self.intercepts)} intercepts"
                )
        return self

    def by_regime(self) -> Array:
        """Return rows of intercepts, slopes and scales, with a column for each regime."""
        return np.array(np.broadcast_arrays(self.intercepts, self.phi, self.scales))

    def transitions(self) -> Array:
        """Return the transition matrix.

        A regime that ends gives way to each of the others alike.
        """
        count = len(self.intercepts)
        stay = np.broadcast_to(self.stay, count)[:, None]
        return np.where(np.eye(count, dtype=bool), stay, (1 - stay) / (count - 1))

    def long_run(self) -> Array:
        spells = 1 / (1 - np.diag(self.transitions()))
        return np.asarray(spells / spells.sum())

    def simulate(self, rng: np.random.Generator) -> Array:
        from armabench.kernels.processes.recursions import regime_path, switching_path

        burn_in = min(100 + math.ceil(-20 / math.log(max(*map(abs, self.phi), 0.01))), 5_000_000)
        noise, regimes = self.draw(rng, burn_in + self.T), np.zeros(burn_in + self.T, np.int64)
        regimes[0] = rng.choice(len(self.intercepts), p=self.long_run())
        regime_path(rng.random(len(regimes)), self.transitions().cumsum(axis=1), regimes)
        intercept, slope, scale = self.by_regime()[:, regimes]
        x = intercept + scale * noise
        switching_path(x, np.ascontiguousarray(slope))
        return np.asarray(self.mu + self.sigma * x[burn_in:])

    def optimum(self, seed: int = 0) -> Fitted:
        return _Filtered(self, FitSummary("Markov switching", warm_up=1), seed)


@dataclass(frozen=True)
class _Filtered(Fitted):
    """The mean is exact at every step. Quantiles are exact at the first, and then from paths."""

    process: MarkovSwitching
    summary: FitSummary
    seed: int

    def _beliefs(self, x: Array) -> Array:
        """Return in row t the chances of the regime at t + 1, given the values up to t."""
        from armabench.kernels.processes.recursions import regime_beliefs

        process, (intercept, slope, scale) = self.process, self.process.by_regime()
        logs = process.noise_log_density(
            (x[1:, None] - intercept - slope * x[:-1, None]) / scale
        ) - np.log(scale)
        beliefs = np.zeros((len(x), len(intercept)))
        beliefs[0] = process.long_run()
        regime_beliefs(
            np.exp(logs - logs.max(axis=1, keepdims=True)), process.transitions(), beliefs
        )
        return beliefs

    def _first_quantiles(self, last: Array, beliefs: Array, chances: Array) -> Array:
        intercept, slope, scale = self.process.by_regime()
        centres = intercept + slope * last[:, None]
        reach = scale.max() * (np.abs(self.process.noise_quantile(chances)).max() + 1e-9)
        low, high = (
            np.tile(end, (len(chances), 1))
            for end in (centres.min(1) - reach, centres.max(1) + reach)
        )
        for _ in range(BISECTIONS):
            middle = (low + high) / 2
            below = (beliefs * self.process.noise_cdf((middle[..., None] - centres) / scale)).sum(
                2
            ) < chances[:, None]
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return np.asarray(low)

    def _paths(self, horizon: int, n: int, rng: np.random.Generator) -> Array:
        """Draw a and b, as (2, first regime, steps, n): a future value is a + b times the last."""
        process = self.process
        count, thresholds = len(process.intercepts), process.transitions().cumsum(axis=1)
        regimes = np.repeat(np.arange(count)[:, None], n, axis=1)
        a, b, steps = np.zeros(regimes.shape), np.ones(regimes.shape), []
        for _ in range(horizon):
            intercept, slope, scale = process.by_regime()[:, regimes]
            a, b = intercept + slope * a + scale * process.draw(rng, n), slope * b
            steps.append([a, b])
            regimes = (rng.random((n, 1)) > thresholds[regimes][..., :-1]).sum(axis=2)
        return np.moveaxis(np.array(steps), 0, 2)

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        process, (intercept, slope, _) = self.process, self.process.by_regime()
        x = (series.values - process.mu) / process.sigma
        last, beliefs, transitions = (
            x[origins - 1],
            self._beliefs(x)[origins - 1],
            process.transitions(),
        )
        chances, joint, means = beliefs, beliefs * last[:, None], []
        for _ in range(horizon):  # `joint` is the value's mean within each regime, times its chance
            joint = intercept * chances + slope * joint
            means.append(joint.sum(axis=1))
            chances, joint = chances @ transitions, joint @ transitions

        def from_each_origin(n: int, rng: np.random.Generator) -> Iterator[Array]:
            """Yield (steps, n), with as many paths in each first regime as its chance says."""
            a, b = self._paths(horizon, n, rng)
            for value, edges in zip(
                last, np.rint(n * beliefs.cumsum(axis=1)).astype(int), strict=True
            ):
                shares = map(slice, np.append(0, edges[:-1]), edges)
                yield np.hstack(
                    [a[j, :, own] + b[j, :, own] * value for j, own in enumerate(shares)]
                )

        def quantile(p: Array) -> Array:
            found = np.empty((len(p), len(origins), horizon))
            if horizon > 1:
                for row, paths in enumerate(
                    from_each_origin(PATHS, np.random.default_rng(self.seed))
                ):
                    found[:, row] = order_statistics(paths, p)
            found[..., 0] = self._first_quantiles(last, beliefs, p)
            return found

        def sample(n: int, rng: np.random.Generator) -> Array:
            paths = np.stack([each.T for each in from_each_origin(max(n, PATHS), rng)], axis=1)
            return rng.permutation(paths)[:n]

        return process.in_units(Generated(np.column_stack(means), quantile, sample))
