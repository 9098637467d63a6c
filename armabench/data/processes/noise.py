"""The level, scale and noise that most processes share."""

import math
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from armabench.core.derived import Mapped
from armabench.core.distributions import Distribution, normal_quantile
from armabench.core.forecast import Forecast
from armabench.core.series import Array
from armabench.data.processes.base import BuiltIn
from armabench.evaluation.metrics import DECILES


class Noisy(BuiltIn):
    """A process that is driven by normal or Student's noise."""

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
