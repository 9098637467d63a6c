"""Burg's autoregression, averaged over its orders."""

import math

import numpy as np

from armabench.core.series import Array
from armabench.kernels.features.summaries import TINY
from armabench.kernels.jit import helper, hot, hot_sum
from armabench.kernels.linalg import average, dot, fill
from armabench.kernels.sarima.polynomials import step_up

HIGHEST_ORDER = 30
ORDER_PENALTY = 2.4  # AIC's is 2


@hot_sum
def _burg_step(forward: Array, backward: Array) -> float:
    """Return the next partial autocorrelation, and take it out of both kinds of residual."""
    product, squares = 0.0, TINY * (len(forward) + 1)
    for i in range(len(forward)):
        product += forward[i] * backward[i]
        squares += forward[i] * forward[i] + backward[i] * backward[i]
    partial = 2 * product / squares
    for i in range(len(forward)):
        ahead, behind = forward[i], backward[i]
        forward[i], backward[i] = ahead - partial * behind, behind - partial * ahead
    return partial


@hot
def _averaged(partials: Array, n: int, ar: Array) -> float:
    """Shrink each partial by the Akaike weight of the orders that have it, and fill in `ar`.

    Returns the share of the variance that is left, with the cost of having estimated it.
    """
    score, best = 0.0, 0.0
    for k in range(len(partials)):
        score -= (n * math.log(1 - partials[k] ** 2) + ORDER_PENALTY * n / (n - k - 2)) / 2
        ar[k], best = score, max(best, score)
    total = 0.0
    for k in range(len(partials) - 1, -1, -1):
        total += math.exp(ar[k] - best)
        ar[k] = total
    left = 1 + 2 / n
    for k in range(len(partials)):
        kept = ar[k] / (total + math.exp(-best))
        ar[k] = kept * partials[k]
        left *= (1 - kept * (2 - kept) * partials[k] ** 2) * (1 + 2 * kept / n)
        step_up(ar, k)
    return left


@hot
def _continue(path: Array, ar: Array) -> None:
    """Run the recursion on from the first len(ar) values of `path`."""
    for t in range(len(ar), len(path)):
        total = 0.0
        for k in range(len(ar)):
            total += ar[k] * path[t - 1 - k]
        path[t] = total


@helper
def autoregress(x: Array, differenced: bool, horizon: int) -> tuple[Array, Array, Array]:
    """Return the forecasts of x, their standard errors, and the partial autocorrelations."""
    n = len(x) - differenced
    forward, backward, partials = np.zeros(n + 1), np.zeros(n), np.zeros(HIGHEST_ORDER)
    for t in range(n):
        forward[t] = x[t + 1] - x[t] if differenced else x[t]
    mean, order = average(forward[: max(n, 1)]), min(n // 4, HIGHEST_ORDER)
    path, response, ar = np.zeros(order + horizon), np.zeros(order + horizon), np.zeros(order)
    for t in range(n):
        forward[t] = backward[t] = forward[t] - mean
    for k in range(order):
        path[k] = backward[n - order + k]
    variance = dot(backward, backward) / max(n, 1)
    for k in range(order):
        partials[k] = _burg_step(forward[k + 1 : n], backward[: n - k - 1])
    variance *= _averaged(partials[:order], max(n, 1), ar)
    _continue(path, ar)
    fill(response, 0.0)
    response[order] = 1.0
    _continue(response[1:], ar)
    level, effect, squares = x[-1], 0.0, 0.0
    for h in range(order, order + horizon):
        level = mean + path[h] + differenced * level
        effect = response[h] + differenced * effect
        squares += effect * effect
        path[h], response[h] = level, math.sqrt(variance * squares)
    return path[order:], response[order:], partials
