"""Means and variances of a smoothing model with known parameters, from many origins."""

import numpy as np

from armabench.core.series import Array, Positions
from armabench.kernels.jit import hot, kernel, plain_int
from armabench.kernels.linalg import copy
from armabench.kernels.smoothing.recursions import (
    ERROR,
    ETS,
    KIND,
    MULTIPLY,
    PERIOD,
    SEASON,
    TREND,
    expect,
    sweep,
    update,
)


@hot
def _path(form: Positions, p: Array, state: Array, origin: int, noise: Array, path: Array) -> None:
    """Return the values that this noise would give. Uses `state` up."""
    for h in range(len(path)):
        slot = (origin + h) % form[PERIOD]
        mean = expect(form, p, state, slot)
        error = noise[h] * mean if form[ERROR] == MULTIPLY else noise[h]
        path[h] = mean + error
        update(form, p, state, origin + h, slot, mean, error)


@hot
def _relative_variances(
    form: Positions, p: Array, state: Array, sigma2: float, mean: Array, out: Array, work: Array
) -> None:
    """Compute variances under multiplicative errors: Hyndman, Koehler, Ord and Snyder (2008),
    classes 2 and 3.
    """
    weights, moments, period = work[0], work[1], form[PERIOD]
    reach, power, scaled = 0.0, 1.0, form[SEASON] == MULTIPLY
    for h in range(len(mean)):
        power *= p[3]
        reach += power
        returns = not scaled and (h + 1) % period == 0
        weights[h] = (p[0] + p[1] * reach + (p[2] if returns else 0.0)) ** 2
        level = state[0] + reach * state[1] if scaled else mean[h]
        moments[h] = level**2
        for j in range(h):
            moments[h] += sigma2 * weights[j] * moments[h - 1 - j]
        spread = (1.0 + sigma2) * (1.0 + p[2] ** 2 * sigma2) ** (h // period if scaled else 0)
        out[h] = (moments[h] * spread - level**2) * (mean[h] / level) ** 2 if level else 0.0


@kernel
def predict(
    y: Array,
    form: Positions,
    p: Array,
    first: Array,
    sigma2: float,
    origins: Positions,
    noise: Array,
    paths: Array,
) -> Array:
    """Return means and variances as (2, origins, horizon).

    `noise` is (paths, horizon), of unit variance, for the forms whose variance has no formula.
    `paths`, (any number, origins, horizon), holds such noise too, and receives its values.
    """
    horizon = noise.shape[1]
    out, work = np.zeros((2, len(origins), horizon)), np.zeros((3, horizon))
    state, spare, errors = np.zeros(len(first)), np.zeros(len(first)), np.zeros(len(y))
    copy(first, state)
    relative = form[ERROR] == MULTIPLY
    simulated = form[TREND] == MULTIPLY or (form[SEASON] == MULTIPLY and not relative)
    reached, shocks = plain_int(0), work[2]
    for row in range(len(origins)):
        sweep(y, form, p, state, errors, reached, origins[row])
        reached, mean, variance = origins[row], out[0, row], out[1, row]
        for draw in range(len(paths)):
            for h in range(horizon):
                shocks[h] = paths[draw, row, h] * sigma2**0.5
            copy(state, spare)
            _path(form, p, spare, reached, shocks, paths[draw, row])
        for h in range(horizon):
            shocks[h] = 0.0
        copy(state, spare)
        _path(form, p, spare, reached, shocks, mean)
        if form[KIND] == ETS and simulated:
            for draw in range(len(noise)):
                for h in range(horizon):
                    shocks[h] = noise[draw, h] * sigma2**0.5
                copy(state, spare)
                _path(form, p, spare, reached, shocks, work[0])
                for h in range(horizon):
                    variance[h] += (work[0, h] - mean[h]) ** 2 / len(noise)
        elif relative:
            _relative_variances(form, p, state, sigma2, mean, variance, work)
        else:  # linear in the errors, so the response to one gives the variance
            shocks[0], total = sigma2**0.5, 0.0
            copy(state, spare)
            _path(form, p, spare, reached, shocks, work[0])
            for h in range(horizon):
                total += (work[0, h] - mean[h]) ** 2
                variance[h] = total
    return out
