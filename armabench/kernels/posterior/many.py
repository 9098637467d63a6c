"""The filter under many sets of coefficients at once: `ar` and `ma` have a row for each."""

import numpy as np

from armabench.core.series import Array, Positions
from armabench.kernels.jit import hot, kernel
from armabench.kernels.linalg import copy
from armabench.kernels.sarima.prediction import predict, whiten_rows


@hot
def _order(coefficients: Array) -> int:
    order = len(coefficients)
    while order and coefficients[order - 1] == 0.0:
        order -= 1
    return order


@kernel
def whiten_each(rows: Array, ar: Array, ma: Array, delta: Array, errors: Array) -> Array:
    """Fill `errors`, (sets, rows, values). Return each set's sum of log F and values that count."""
    totals = np.zeros((2, len(ar)))
    for i in range(len(ar)):
        for row in range(len(rows)):
            copy(rows[row], errors[i, row])
        own_ar, own_ma = ar[i, : _order(ar[i])], ma[i, : _order(ma[i])]
        totals[0, i], totals[1, i] = whiten_rows(errors[i], own_ar, own_ma, delta)
    return totals


@kernel
def predict_each(
    rows: Array, ar: Array, ma: Array, delta: Array, origins: Positions, horizon: int
) -> Array:
    """Return (sets, rows + 1, origins, horizon): each row's means, and then the variances."""
    out = np.zeros((len(ar), len(rows) + 1, len(origins), horizon))
    for i in range(len(ar)):
        own_ar, own_ma = ar[i, : _order(ar[i])], ma[i, : _order(ma[i])]
        for row in range(len(rows)):
            found = predict(rows[row], own_ar, own_ma, delta, origins, horizon)
            for origin in range(len(origins)):
                copy(found[0, origin], out[i, row, origin])
                copy(found[1, origin], out[i, len(rows), origin])
    return out
