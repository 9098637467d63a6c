"""What every simulated process has: a length, noise, and an optimal forecast."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from armabench.core import limits
from armabench.core.contract import Fitted
from armabench.core.derived import Mapped
from armabench.core.distributions import Distribution, normal_quantile
from armabench.core.forecast import Forecast
from armabench.core.options import DataBlock, OneOrMore, Size
from armabench.core.seeds import derive_seed
from armabench.core.series import Array, Positions
from armabench.core.tree import Forecaster, Prefitted
from armabench.evaluation.metrics import DECILES, ExpectedLosses
from armabench.kernels.cache import load_library

Coefficients = Annotated[OneOrMore[float], Field(max_length=500)]


@dataclass(frozen=True, eq=False)
class Draw:
    """One replicate of a process."""

    values: Array
    optimum: Forecaster  # which has nothing to fit
    coefficients: dict[str, float]  # those that were drawn at random
    expected_losses: Callable[[Positions, int], ExpectedLosses]  # from origins, over a horizon
    continuous: bool = True


class Simulated(DataBlock):
    T: Annotated[Size, Field(le=limits.SERIES_LENGTH)] = Field(
        default=2000, description="the length"
    )

    needs: ClassVar[tuple[str, ...]] = ()  # the kernels that it loads

    @property
    def season(self) -> int:
        return 1

    @property
    def integrated(self) -> bool:
        return False

    def prepared(self, seed: int) -> bytes | None:
        """Return what every task on one replicate must be given to make the same series."""
        return None

    @abstractmethod
    def replicate(self, seed: int, prepared: bytes | None = None) -> Draw: ...

    def expected_losses(self, origins: Positions, horizon: int) -> ExpectedLosses:
        """Return the optimum's losses, averaged over every past that the process can have."""
        return ExpectedLosses()


class Noisy(Simulated):
    """A built-in process, driven by normal or Student's noise."""

    mu: float = Field(
        default=0.0, description="the level; after differencing, the differences' mean"
    )
    sigma: float = Field(
        default=1.0, ge=1e-100, le=1e100, description="the noise's standard deviation"
    )
    noise: Literal["normal", "student_t"] = "normal"
    df: Annotated[float, Field(gt=2)] | None = Field(
        default=None, description="for student_t noise"
    )

    @model_validator(mode="after")
    def _df_goes_with_student_t(self) -> Self:
        if self.noise == "student_t" and self.df is None:
            raise ValueError("student_t noise needs df, above 2")
        if self.noise == "normal" and self.df is not None:
            raise ValueError("df applies only with noise: student_t")
        return self

    @abstractmethod
    def simulate(self, rng: np.random.Generator) -> Array: ...

    @abstractmethod
    def optimum(self, seed: int = 0) -> Fitted:
        """Return the optimal forecast, from the true parameters and the observed past alone.

        Where it simulates paths, each replicate has its own `seed`, so their errors average out.
        """

    def realised(self, seed: int) -> tuple[Self, dict[str, float]]:
        """Return the process with its random coefficients drawn, and those by name."""
        return self, {}

    def replicate(self, seed: int, prepared: bytes | None = None) -> Draw:
        for name in self.needs:
            load_library(name)
        process, coefficients = self.realised(seed)
        values = process.simulate(np.random.default_rng(seed))
        optimum = Prefitted(process.optimum(derive_seed("paths", seed)))
        return Draw(values, optimum, coefficients, process.expected_losses)

    def draw(self, rng: np.random.Generator, shape: int | tuple[int, ...]) -> Array:
        """Draw noise of mean 0 and variance 1."""
        if self.df is None:
            return rng.standard_normal(shape)
        return rng.standard_t(self.df, shape) * math.sqrt(1 - 2 / self.df)

    def in_units(self, standard: Distribution) -> Forecast:
        """Turn the distribution of x into the forecast of mu + sigma * x."""

        def in_units(x: Array) -> Array:
            return self.mu + self.sigma * x

        return Forecast.of(Mapped(in_units(standard.mean), standard, in_units))

    def noise_cdf(self, x: Array) -> Array:
        from scipy import special

        if self.df is None:
            return np.asarray(special.ndtr(x))
        return np.asarray(special.stdtr(self.df, x / math.sqrt(1 - 2 / self.df)))

    def noise_log_density(self, x: Array) -> Array:
        """Return the log density of the noise, up to a constant."""
        return (
            -(x**2) / 2 if self.df is None else -(self.df + 1) / 2 * np.log1p(x**2 / (self.df - 2))
        )

    @property
    def noise_pinball(self) -> float:
        """The expected pinball loss of the noise's own deciles: -2 E[x; x < q], averaged."""
        from scipy import special

        if (df := self.df) is None:
            partial_means = np.exp(-(special.ndtri(DECILES) ** 2) / 2) / math.sqrt(2 * math.pi)
        else:
            tails = (1 + special.stdtrit(df, DECILES) ** 2 / df) ** ((1 - df) / 2)
            partial_means = tails * math.sqrt(df - 2) / (df - 1) / special.beta(df / 2, 0.5)
        return 2 * float(partial_means.mean())

    def noise_quantile(self, p: Array) -> Array:
        if self.df is None:
            return normal_quantile(p)
        from scipy import special

        return np.asarray(special.stdtrit(self.df, p) * np.sqrt(1 - 2 / self.df))


def order_statistics(paths: Array, p: Array) -> Array:
    """Return the quantiles, (len(p), steps), of simulated values, (steps, paths)."""
    ranks = np.round((paths.shape[1] - 1) * p).astype(int)
    return np.sort(np.ascontiguousarray(paths))[:, ranks].T


def persistence(ar: list[float]) -> float:
    """Return the largest inverse root of an AR polynomial; below 1 if it is stationary."""
    largest = np.abs(np.roots([1.0, *(-c for c in ar)])).max(initial=0.0)
    # Roots are inexact, most of all repeated ones; a root at 1 or -1 shows exactly in a sum.
    at_ends = min(1 - sum(ar), 1 - sum(c * (-1) ** lag for lag, c in enumerate(ar, 1)))
    return max(float(largest), 1.0) if at_ends < 1e-12 else float(largest)


def require_stationary(name: str, ar: list[float], cure: str = "") -> None:
    if persistence(ar) > 1 - 1e-9:
        raise ValueError(f"{name} = {ar} is not stationary: make the coefficients smaller{cure}")
