"""A vector autoregression, whose first variable is forecast with the others' past in view."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Discriminator, Field, Tag, model_validator

from armabench import kernels
from armabench.core.contract import FitSummary, Fitted
from armabench.core.dependence import convolve
from armabench.core.distributions import Generated, normal_quantile
from armabench.core.errors import SkipTask
from armabench.core.forecast import Forecast
from armabench.core.options import Size
from armabench.core.seeds import derive_seed
from armabench.core.series import Array, Positions, Series
from armabench.data.processes.base import FEWEST_LAGS
from armabench.data.processes.linear import Random
from armabench.data.processes.noise import Noisy
from armabench.evaluation.metrics import ExpectedLosses

MOST_VARIABLES, LARGEST_STATE, USUAL_VARIABLES = 20, 200, 3
PERSISTENCES = (0.5, 0.9)  # between which a random matrix's largest inverse root lies
Matrix = Annotated[
    Annotated[Random, Tag("(block)")] | Annotated[list[list[float]], Tag("(list)")],
    Discriminator(lambda value: "(block)" if isinstance(value, dict | Random) else "(list)"),
]


def _companion(phi: Array) -> Array:
    """Return the matrix that moves the latest values, stacked newest first, on by a step."""
    return np.vstack([phi, np.eye(phi.shape[1] - len(phi), phi.shape[1])])


def _persistence(phi: Array) -> float:
    return float(np.abs(np.linalg.eigvals(_companion(phi))).max())


class Var(Noisy):
    """Variables that depend on each other's past. Models get the others as `past` columns."""

    noise: Literal["normal"] = Field(default="normal", description="no other is offered")
    phi: Matrix = Field(
        default=[[0.4, 0.6], [0.0, 0.5]],
        description="a row for each variable, with the matrices of the lags side by side",
    )
    variables: Annotated[Size, Field(ge=2, le=MOST_VARIABLES)] | None = Field(
        default=None, description=f"how many a random phi has; {USUAL_VARIABLES}"
    )
    correlation: float = Field(default=0.0, ge=0, lt=1, description="between any two shocks")

    needs = (kernels.PROCESSES,)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of variables and of lags."""
        if isinstance(self.phi, Random):
            return self.variables or USUAL_VARIABLES, self.phi.random
        return len(self.phi), len(self.phi[0]) // len(self.phi)

    @model_validator(mode="after")
    def _stationary(self) -> Self:
        if isinstance(self.phi, list):
            widths = {len(row) for row in self.phi}
            if len(self.phi) < 2 or len(widths) > 1 or 0 in widths or widths.pop() % len(self.phi):
                raise ValueError(
                    "phi needs a row for each of 2 or more variables, and in each row a number for "
                    "each variable and lag, as in [[0.4, 0.6], [0, 0.5]]"
                )
            if self.variables not in (None, len(self.phi)):
                raise ValueError(f"phi has {len(self.phi)} rows; remove variables")
        if math.prod(self.shape) > LARGEST_STATE:
            raise ValueError(f"variables times lags is over the limit of {LARGEST_STATE}")
        if isinstance(self.phi, list) and _persistence(np.array(self.phi)) > 0.9999:
            raise ValueError("phi is not stationary: make the coefficients smaller")
        return self

    def realised(self, seed: int) -> tuple[Self, dict[str, float]]:
        process, named = super().realised(seed)
        if not isinstance(self.phi, Random):
            return process, named
        rng, (variables, lags) = np.random.default_rng(derive_seed("phi", seed)), self.shape
        phi = rng.standard_normal((variables, variables * lags))
        # Multiplying the matrix of each lag k by c^k multiplies every inverse root by c.
        factor = rng.uniform(*PERSISTENCES) / _persistence(phi)
        phi *= factor ** np.repeat(np.arange(1, lags + 1), variables)
        named |= {f"phi_{i + 1}_{j + 1}": float(c) for (i, j), c in np.ndenumerate(phi)}
        return process.model_copy(update={"phi": phi.tolist()}), named

    @property
    def lags_shown(self) -> int:
        return FEWEST_LAGS

    @property
    def mixing(self) -> Array:
        """The matrix that turns independent noise into the shocks."""
        count = self.shape[0]
        correlations = np.eye(count) * (1 - self.correlation) + self.correlation
        return np.asarray(np.linalg.cholesky(correlations))

    def _table(self, rng: np.random.Generator) -> Array:
        from armabench.kernels.processes.recursions import vector_path

        phi = np.array(self.phi)
        burn_in = phi.shape[1] + math.ceil(-20 / math.log(max(_persistence(phi), 0.01)))
        x = rng.standard_normal((burn_in + self.T, len(phi))) @ self.mixing.T
        vector_path(x, phi)
        return np.asarray(self.mu + self.sigma * x[burn_in:].T, order="C")

    def simulate(self, rng: np.random.Generator) -> Array:
        return np.asarray(self._table(rng)[0])

    def series(self, seed: int) -> Series:
        first, *others = self._table(np.random.default_rng(seed))
        return Series(first, past={f"x{number}": x for number, x in enumerate(others, 1)})

    def weights(self, horizon: int) -> Array:
        """Return in row h the weights of the latest values in the first variable h steps on."""
        companion = _companion(np.array(self.phi))
        rows = [np.eye(1, len(companion))[0]]
        for _ in range(horizon):
            rows.append(rows[-1] @ companion)
        return np.array(rows)

    def responses(self, horizon: int) -> Array:
        """Return (horizon, variables): how the first variable moves after each unit of noise."""
        return self.weights(horizon)[:-1, : self.shape[0]] @ self.mixing

    def variances(self, horizon: int) -> Array:
        return np.asarray((self.responses(horizon) ** 2).sum(axis=1).cumsum())

    def optimum(self, seed: int = 0) -> Fitted:
        variables, lags = self.shape
        return _Projected(self, FitSummary(f"VAR({lags}) of {variables} variables", warm_up=lags))

    def expected_losses(self, values: Array, origins: Positions, horizon: int) -> ExpectedLosses:
        variances = self.sigma**2 * self.variances(horizon)
        return ExpectedLosses(variances, self.noise_pinball * np.sqrt(variances))


@dataclass(frozen=True)
class _Projected(Fitted):
    process: Var
    summary: FitSummary

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        process, lags = self.process, self.process.shape[1]
        if origins[0] < lags:
            raise SkipTask(f"the optimal forecast needs {lags} values before its origin")
        x = (np.column_stack([series.values, *series.past.values()]) - process.mu) / process.sigma
        latest = x[origins[:, None] - 1 - np.arange(lags)].reshape(len(origins), -1)
        mean = latest @ process.weights(horizon)[1:].T

        def quantile(p: Array) -> Array:
            deviations = np.sqrt(process.variances(horizon))
            return np.asarray(mean + normal_quantile(p)[:, None, None] * deviations)

        def sample(n: int, rng: np.random.Generator) -> Array:
            responses = process.responses(horizon).T
            errors = (convolve(own, rng.standard_normal((n, *mean.shape))) for own in responses)
            return np.asarray(sum(errors, mean))

        return process.in_units(Generated(mean, quantile, sample))
