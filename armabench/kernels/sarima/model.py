"""A SARIMA whose coefficients are known: true ones, ours, or pmdarima's."""

import functools
from dataclasses import dataclass

import numpy as np

from armabench.core.errors import SkipTask
from armabench.core.series import Array, Positions
from armabench.kernels.sarima.filter import DIFFUSE_DEVIATION
from armabench.kernels.sarima.prediction import colour, predict


def multiply_out(plain: Array, seasonal: Array, period: int, sign: float) -> Array:
    """Return the coefficients of a plain polynomial times a seasonal one."""
    if not len(seasonal):
        return np.array(plain, dtype=float)
    spread = np.zeros(len(seasonal) * period + 1)
    spread[0], spread[period::period] = 1.0, sign * seasonal
    return sign * np.convolve(np.append(1.0, sign * plain), spread)[1:]


@functools.lru_cache(maxsize=64)
def differencing(d: int, seasonal_d: int, period: int) -> Array:
    """Return (1 - B)^d (1 - B^period)^D as AR coefficients.

    Callers share the array: do not change it.
    """
    delta = np.zeros(0)
    for lag in [1] * d + [period] * seasonal_d:
        delta = multiply_out(delta, np.ones(1), lag, -1.0)
    return delta


def difference(y: Array, d: int, seasonal_d: int, period: int) -> Array:
    for lag in [1] * d + [period] * seasonal_d:
        y = y[lag:] - y[:-lag]
    return y


def unit_trend(length: int, d: int, seasonal_d: int, period: int) -> Array:
    """Return a path whose differences are all 1: a level, a line or a higher power."""
    trend = np.ones(length)
    for power in range(1, d + seasonal_d + 1):
        trend *= np.arange(length) / (power * (period if power <= seasonal_d else 1))
    return trend


@dataclass(frozen=True)
class Sarima:
    phi: Array
    theta: Array
    seasonal_phi: Array
    seasonal_theta: Array
    d: int = 0
    seasonal_d: int = 0
    period: int = 1
    mean: float | None = None  # of the differenced series; None without a constant
    sigma: float = 1.0

    @property
    def warm_up(self) -> int:
        """How many values differencing uses up."""
        return self.d + self.seasonal_d * self.period

    @property
    def arma_terms(self) -> int:
        return len(self.phi) + len(self.theta) + len(self.seasonal_phi) + len(self.seasonal_theta)

    @property
    def constant_name(self) -> str:
        return ("mean", "drift", "constant")[min(self.d + self.seasonal_d, 2)]

    @property
    def name(self) -> str:
        name = f"ARIMA({len(self.phi)},{self.d},{len(self.theta)})"
        seasonal = (len(self.seasonal_phi), self.seasonal_d, len(self.seasonal_theta))
        if any(seasonal):
            name += "({},{},{})[{}]".format(*seasonal, self.period)
        return name if self.mean is None else f"{name} with {self.constant_name}"

    @property
    def steps_per_difference(self) -> int:
        """Drift is reported as the slope per step, as R does, and not per season."""
        return self.period if (self.d, self.seasonal_d) == (0, 1) else 1

    def coefficients(self) -> dict[str, float]:
        blocks = {"ar": self.phi, "ma": self.theta}
        blocks |= {"sar": self.seasonal_phi, "sma": self.seasonal_theta}
        named = {
            f"{prefix}{lag}": value
            for prefix, block in blocks.items()
            for lag, value in enumerate(block.tolist(), 1)
        }
        if self.mean is not None:
            named[self.constant_name] = self.mean / self.steps_per_difference
        return named

    def polynomials(self) -> tuple[Array, Array, Array]:
        """Return the multiplied-out AR, MA and differencing coefficients."""
        return (
            multiply_out(self.phi, self.seasonal_phi, self.period, -1.0),
            multiply_out(self.theta, self.seasonal_theta, self.period, 1.0),
            differencing(self.d, self.seasonal_d, self.period),
        )

    def _trend(self, length: int) -> Array:
        if not self.mean:
            return np.zeros(length)
        return self.mean * unit_trend(length, self.d, self.seasonal_d, self.period)

    def forecast(self, y: Array, origins: Positions, horizon: int) -> tuple[Array, Array]:
        """Return means and variances, (origins, horizon), each row from the values before its
        origin.
        """
        if origins[0] < self.warm_up:
            raise SkipTask(f"{self.name} needs {self.warm_up} values before its first forecast")
        last = int(origins[-1])
        baseline = self._trend(last + horizon)
        unit = self.sigma or 1.0
        if self.warm_up and not np.isnan(y[0]):  # differences ignore a level, which costs digits
            baseline += y[0]
        centred = (y[:last] - baseline[:last]) / unit
        mean, variance = predict(centred, *self.polynomials(), origins, horizon)
        if np.isnan(y[: self.warm_up]).any():  # a season never yet observed has only its prior
            variance[variance > DIFFUSE_DEVIATION**2 / 100] = np.nan
        return baseline[
            origins[:, None] + np.arange(horizon)
        ] + unit * mean, self.sigma**2 * variance

    def impulse_response(self, length: int) -> Array:
        """Return the weights psi of the noise, newest first, in the present value."""
        ar, ma, delta = self.polynomials()
        full, psi = multiply_out(ar, delta, 1, -1.0), np.concatenate([[1.0], ma, np.zeros(length)])
        for t in range(1, length):
            psi[t] += full[:t] @ psi[t - 1 :: -1][: len(full)]
        return psi[:length]

    def response(self, horizon: int) -> Array:
        """Return how each step moves after a shock of one standard deviation."""
        return self.sigma * self.impulse_response(horizon)

    def simulate(self, noise: Array) -> Array:
        """Return the series that white noise of unit variance produces."""
        return self._trend(len(noise)) + self.sigma * colour(noise, *self.polynomials())
