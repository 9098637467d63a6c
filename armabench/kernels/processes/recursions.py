"""The compiled loops behind the nonlinear processes, in units of sigma around mu."""

import math

from armabench.core.series import Array, Positions
from armabench.kernels.jit import kernel


@kernel
def iterate(paths: Array, noise: Array, regimes: Array, shape: Array, delay: int) -> None:
    """Continue each column of `paths`, (lags + steps, paths), through `noise`, (steps, paths).

    `regimes` holds an intercept and AR coefficients for each side of the threshold.
    `shape` holds the threshold, and the amplitude and frequency of a sine of the delayed value.
    """
    lags = len(paths) - len(noise)
    threshold, amplitude, frequency = shape[0], shape[1], shape[2]
    # Paths are the inner loops, since one path's steps must wait for each other.
    for t in range(lags, len(paths)):
        below, above = regimes[0, 0], regimes[1, 0]
        for i in range(paths.shape[1]):
            paths[t, i] = (above if paths[t - delay, i] > threshold else below) + noise[t - lags, i]
        for k in range(1, regimes.shape[1]):
            below, above = regimes[0, k], regimes[1, k]
            for i in range(paths.shape[1]):
                slope = above if paths[t - delay, i] > threshold else below
                paths[t, i] += slope * paths[t - k, i]
        for i in range(paths.shape[1] if amplitude else 0):
            paths[t, i] += amplitude * math.sin(frequency * paths[t - delay, i])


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


@kernel
def regime_beliefs(likelihoods: Array, transitions: Array, beliefs: Array) -> None:
    """Run Hamilton's filter.

    Row t of `beliefs` becomes the regimes' chances before value t is seen.
    """
    for t in range(len(likelihoods)):
        total = 0.0
        for i in range(len(transitions)):
            total += beliefs[t, i] * likelihoods[t, i]
        for i in range(len(transitions)):
            for j in range(len(transitions)):
                beliefs[t + 1, j] += beliefs[t, i] * likelihoods[t, i] / total * transitions[i, j]


@kernel
def regime_path(uniform: Array, thresholds: Array, regimes: Positions) -> None:
    """Continue a Markov chain from `regimes[0]`. `thresholds` are its rows' cumulative sums."""
    for t in range(1, len(regimes)):
        while (
            regimes[t] < len(thresholds) - 1 and uniform[t] > thresholds[regimes[t - 1], regimes[t]]
        ):
            regimes[t] += 1


@kernel
def switching_path(x: Array, slopes: Array) -> None:
    """Add to each value its slope times the one before, in place."""
    for t in range(1, len(x)):
        x[t] += slopes[t] * x[t - 1]


@kernel
def vector_path(x: Array, phi: Array) -> None:
    """Turn shocks, (steps, variables), into a vector autoregression, in place."""
    count = len(phi)
    for t in range(phi.shape[1] // count, len(x)):
        for i in range(count):
            for j in range(phi.shape[1]):
                x[t, i] += phi[i, j] * x[t - 1 - j // count, j % count]
