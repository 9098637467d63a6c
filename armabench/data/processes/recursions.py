"""The compiled loop behind the nonlinear processes, in units of sigma around mu."""

import math

import numpy as np
from filelock import FileLock

from armabench.core.contract import Array
from armabench.kernels import cache
from armabench.kernels.jit import kernel


@kernel
def iterate(paths: Array, noise: Array, regimes: Array, shape: Array, delay: int) -> None:
    """Continue each row of `paths`, (rows, lags + steps), through `noise`, (rows, steps).

    `regimes` holds an intercept and AR coefficients for each side of the threshold.
    `shape` holds the threshold, and the amplitude and frequency of a sine of the delayed value.
    """
    lags = paths.shape[1] - noise.shape[1]
    for row in range(len(paths)):
        for t in range(lags, paths.shape[1]):
            delayed = paths[row, t - delay]
            side = int(delayed > shape[0])
            value = regimes[side, 0] + noise[row, t - lags]
            for k in range(1, regimes.shape[1]):
                value += regimes[side, k] * paths[row, t - k]
            paths[row, t] = value + shape[1] * math.sin(shape[2] * delayed) if shape[1] else value


@kernel
def garch_shocks(
    values: Array, variances: Array, alpha: float, beta: float, filtering: bool
) -> None:
    """Run the GARCH(1,1) variance, of long-run level 1, along each row from `variances[:, 0]`.

    When filtering, `values` are observed shocks. Otherwise they are unit noise, scaled in place.
    """
    for row in range(len(values)):
        for t in range(values.shape[1]):
            if not filtering:
                values[row, t] *= math.sqrt(variances[row, t])
            recent = alpha * values[row, t] ** 2 + beta * variances[row, t]
            variances[row, t + 1] = 1.0 - alpha - beta + recent


def prepare() -> None:
    with FileLock(cache.folder() / "lock"):  # one worker compiles, and the others load
        iterate(np.zeros((1, 2)), np.zeros((1, 1)), np.zeros((2, 2)), np.zeros(3), 1)
        garch_shocks(np.zeros((1, 1)), np.ones((1, 2)), 0.1, 0.1, True)
