"""Long memory: an ARMA of fractionally differenced values (Granger and Joyeux 1980)."""

import math
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from armabench import kernels
from armabench.core import limits
from armabench.core.contract import Fitted
from armabench.core.options import Range, Size
from armabench.core.series import Array, Positions
from armabench.data.processes.base import persistence
from armabench.data.processes.linear import Linear, Terms

if TYPE_CHECKING:
    from armabench.posterior.forms import Form

LONGEST_RESPONSE = 1_000_000


def _predict_across_gaps(x: Array, gamma: Array, origins: Positions, horizon: int) -> Array:
    """Return means and variances as (2, origins, horizon), by conditioning on the values seen.

    Row k of the Cholesky factor's solutions uses only the first k + 1 of them, so one factor
    serves every origin.
    """
    from scipy import linalg

    seen, targets = np.flatnonzero(~np.isnan(x)), np.arange(origins[0], origins[-1] + horizon)
    factor = linalg.cholesky(gamma[np.abs(seen[:, None] - seen)], lower=True)
    beside = np.column_stack([x[seen], gamma[np.abs(seen[:, None] - targets)]])
    solved = np.vstack([0 * beside[0], linalg.solve_triangular(factor, beside, lower=True)])
    surprises, weights = solved[:, :1], solved[:, 1:]
    at = seen.searchsorted(origins)[:, None], (origins - origins[0])[:, None] + np.arange(horizon)
    return np.array([(surprises * weights).cumsum(0)[at], gamma[0] - (weights**2).cumsum(0)[at]])


class Arfima(Linear):
    """A long-memory process. Its optimal forecast weighs every value that it has seen."""

    T: Annotated[Size, Field(le=limits.LONG_MEMORY_LENGTH)] = 2000
    d: float = Field(default=0.3, gt=-0.5, lt=0.5, description="the fractional difference")
    phi: Terms = Field(default_factory=list)
    theta: Terms = Field(default_factory=list)

    needs = (kernels.PROCESSES,)
    longest_with_floor = limits.GAPPED_LONG_MEMORY_LENGTH

    @model_validator(mode="after")
    def _response_dies_out(self) -> Self:
        if persistence(self.terms("phi")) > 0.9999:
            raise ValueError("phi is too near a unit root for an exact optimum; make it smaller")
        if self.missing and self.T > limits.GAPPED_LONG_MEMORY_LENGTH:
            raise ValueError(
                f"with gaps, T is limited to {limits.GAPPED_LONG_MEMORY_LENGTH:,}; lower it"
            )
        return self

    @property
    def warm_up(self) -> int:
        return 1

    def autocovariances(self, length: int) -> Array:
        """Pass the autocovariances of fractional noise (Hosking 1981) through the ARMA."""
        phi, theta, d = self.terms("phi"), self.terms("theta"), self.d
        decay = max(persistence(phi), 0.1)
        reach = min(len(phi) + len(theta) + math.ceil(-60 / math.log(decay)), LONGEST_RESPONSE)
        lags = np.arange(1, length + reach)
        noise = np.cumprod(np.append(1.0, (lags - 1 + d) / (lags - d)))
        noise *= math.gamma(1 - 2 * d) / math.gamma(1 - d) ** 2
        size = 1 << (length + 4 * reach).bit_length()
        ma, ar = (np.fft.rfft([1.0, *terms], size) for terms in (theta, [-c for c in phi]))
        both_sides = np.fft.rfft(np.concatenate([noise[reach:0:-1], noise]), size)
        return np.fft.irfft(both_sides * np.abs(ma / ar) ** 2, size)[reach : reach + length].copy()

    def simulate(self, rng: np.random.Generator) -> Array:
        from armabench.kernels.processes.long_memory import colour_by_covariance

        x = colour_by_covariance(self.draw(rng, self.T), self.autocovariances(self.T + 1))
        return self.mu + self.sigma * x

    def forecast(self, y: Array, origins: Positions, horizon: int) -> tuple[Array, Array]:
        from armabench.kernels.processes.long_memory import predict_by_covariance

        gamma = self.autocovariances(max(self.T, int(origins[-1])) + horizon + 1)
        predict = _predict_across_gaps if np.isnan(y).any() else predict_by_covariance
        mean, variance = predict((y - self.mu) / self.sigma, gamma, origins, horizon)
        return self.mu + self.sigma * mean, self.sigma**2 * variance

    def response(self, horizon: int) -> Array:
        """Return the weights of (1 - B)^-d, passed through the ARMA, for a shock of sigma."""
        from scipy.signal import lfilter

        lags = np.arange(1, horizon)
        fractional = self.sigma * np.cumprod(np.append(1.0, (lags - 1 + self.d) / lags))
        ar = [1.0, *(-c for c in self.terms("phi"))]
        return np.asarray(lfilter([1.0, *self.terms("theta")], ar, fractional))

    def form(self) -> "Form":
        priors = {name: self.prior(name) for name in ("phi", "theta")}
        return self.form_of(priors | {"d": self.prior("d", Range(low=-0.499, high=0.499))})

    def model(self) -> Self:
        return self

    def optimum(self, seed: int = 0) -> Fitted:
        phi, theta = self.terms("phi"), self.terms("theta")
        named = {f"ar{lag}": c for lag, c in enumerate(phi, 1)}
        named |= {f"ma{lag}": c for lag, c in enumerate(theta, 1)} | {"d": self.d, "mean": self.mu}
        return self.optimum_from(f"ARFIMA({len(phi)},{self.d:g},{len(theta)})", named, seed)
