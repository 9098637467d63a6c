"""The posterior predictive distribution: every point's forecast, weighed by its chance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from armabench.core.dependence import linear_errors
from armabench.core.distributions import Distribution, Scaled
from armabench.core.series import Array, Positions
from armabench.kernels.sarima.filter import DIFFUSE_DEVIATION
from armabench.posterior.regression import Given, Regression


@dataclass(frozen=True)
class Posterior:
    regression: Regression
    points: Array
    weights: Array
    rows: Array  # what it has seen: any regressors, and last the series

    @cached_property
    def given(self) -> Given:
        return self.regression.given(self.points, self.rows)

    @property
    def freedom(self) -> float:
        return float(self.given.freedom[0])

    def moments(self, rows: Array, origins: Positions, horizon: int) -> tuple[Array, Array]:
        """Return the mixture's mean, and the squared scale of a t with its variance.

        `rows` run on over the last horizon, where the series itself is not read.
        """
        sums, centre = np.zeros((3, len(origins), horizon)), None
        for chunk, means, scales in self.regression.forecasts(
            self.points, self.given, rows, origins, horizon
        ):
            centre = means[0] if centre is None else centre  # squares around it keep their digits
            apart = means - centre
            sums += np.einsum(
                "p,spoh->soh", self.weights[chunk], np.array([apart, apart**2, scales])
            )
        between = np.maximum(sums[1] - sums[0] ** 2, 0)
        return centre + sums[0], sums[2] + between * max(1 - 2 / self.freedom, 0)

    def _response(self, horizon: int) -> Array:
        """Return how the forecasts move, on average, after a surprise of 1."""
        past = self.rows.shape[1]
        rows = np.zeros((len(self.rows), past + horizon))
        rows[-1, past - 1] = 1.0
        points = self.points[:, : self.regression.form.dimensions]
        errors = self.regression.form.surprises(points, rows, np.array([past]), horizon)[:, -2, 0]
        return np.append(1.0, -self.weights @ errors[:, :-1])

    def distribution(self, rows: Array, origins: Positions, horizon: int) -> Distribution:
        mean, squared = self.moments(rows, origins, horizon)
        noise = self.weights @ self.given.squared_scales
        if np.isnan(rows[-1]).any():  # a season never yet observed has only its prior
            squared[squared > noise * DIFFUSE_DEVIATION**2 / 1e4] = np.nan

        def shape(p: Array) -> Array:
            from scipy import special

            return np.asarray(special.stdtrit(self.freedom, p))

        def errors(n: int, rng: np.random.Generator) -> Array:
            shocks = rng.standard_normal((n, *mean.shape))
            response = self._response(horizon) * np.sqrt(noise)
            return linear_errors(response, squared, shocks, rng)

        return Scaled(mean, np.sqrt(squared), shape, joined_by=errors)
