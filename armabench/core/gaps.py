"""Filling gaps from the past alone."""

import numpy as np

from armabench.core.contract import Array


def carry_forward(values: Array, lag: int = 1) -> Array:
    """Fill each gap with the latest value a whole number of lags earlier, if there is one."""
    if not np.isnan(values).any():
        return values
    table = np.append(values, np.full(-len(values) % lag, np.nan)).reshape(-1, lag)
    rows = np.where(np.isnan(table), 0, np.arange(len(table))[:, None])
    filled = np.take_along_axis(table, np.maximum.accumulate(rows), axis=0)
    return filled.ravel()[: len(values)]


def first_observed(values: Array) -> int:
    return int(np.isnan(values).argmin())
