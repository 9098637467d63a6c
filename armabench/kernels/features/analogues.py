"""What followed the past moments that were most like the present (Lorenz 1969).

They stand in for what no linear method sees: a season that nobody declared, or a nonlinear rule.
"""

import math

import numpy as np

from armabench.core.series import Array, Positions
from armabench.kernels.features.sheet import CANDIDATE, ERROR, put, put_all
from armabench.kernels.jit import helper, hot, hot_sum, plain_int

COMPARED_POINTS = (1, 8, 48)
KEPT = plain_int(12)


@hot_sum
def _add_squares(x: Array, value: float, distances: Array) -> None:
    for t in range(len(x)):
        distances[t] += (x[t] - value) ** 2


@hot
def _nearest(distances: Array, first: int, places: Positions) -> int:
    """List the lowest local minima after `first`, and count them. Of equal ones the later wins."""
    count = 0
    for t in range(len(distances) - 2, first, -1):
        if count == len(places) and distances[t] >= distances[places[-1]]:
            continue
        if distances[t - 1] >= distances[t] <= distances[t + 1]:
            count = min(count + 1, len(places))
            k = count - 1
            while k and distances[places[k - 1]] > distances[t]:
                places[k] = places[k - 1]
                k -= 1
            places[k] = t
    return count


@helper
def write_analogues(x: Array, steps: Positions, anchors: Array, sheet: Array) -> None:
    """Write the best match's sequel, and the mean and spread of several, for each window."""
    n, compared = len(x), 0
    distances, room = np.zeros(n), np.zeros(KEPT, np.int64)
    for points in COMPARED_POINTS:
        while compared < min(points, (n + 1) // 2):
            _add_squares(x[: n - compared], x[-1 - compared], distances[compared:])
            compared += 1
        places = room[: _nearest(distances, compared - 1, room)]
        put_all(sheet, ERROR, math.sqrt(distances[places[0]] / compared) if len(places) else 1.0)
        for i in range(len(steps)):
            best, closest = anchors[i], -1.0
            weights, total, shifts, squares = 1e-12, 0.0, 0.0, 1e-12
            for t in places:
                if t + steps[i] < n:
                    if closest < 0:
                        best, closest = x[t + steps[i]], distances[t]
                    noise = 1e-6 + (points == 1)  # one point alone matches by chance
                    weight = ((closest + noise) / (distances[t] + noise)) ** 2
                    sequel = x[t + steps[i]] - anchors[i]
                    weights, total = weights + weight, total + weight * sequel
                    shifts, squares = shifts + weight * (x[-1] - x[t]), squares + weight * sequel**2
            put(sheet, i, CANDIDATE, best)
            put(sheet, i, CANDIDATE, anchors[i] + total / weights)
            put(sheet, i, CANDIDATE, anchors[i] + (total + shifts) / weights)
            put(sheet, i, ERROR, math.sqrt(max(squares / weights - (total / weights) ** 2, 0.0)))
