"""Regression with ARIMA errors, by exact likelihood.

Given the ARMA coefficients, the best slopes are those of least squares on filtered columns. Given
the slopes, the errors are a plain ARIMA. Taking turns climbs to the joint maximum, and quickly,
since the two sets of estimates are nearly uncorrelated.
"""

import math
from dataclasses import dataclass

import numpy as np

from armabench.core.errors import SkipTask
from armabench.core.series import Array
from armabench.kernels.sarima.fitting import fit_arima, refit_arima
from armabench.kernels.sarima.model import Sarima, unit_trend
from armabench.kernels.sarima.options import ArimaOptions
from armabench.kernels.sarima.prediction import whiten_rows
from armabench.kernels.sarima.result import ArimaFit
from armabench.kernels.sarima.stationarity import choose_differences

MOST_TURNS, TURN_TOLERANCE = 200, 2e-5
COLLINEAR = 1e-7  # of a column's squared length, left after the columns before it
SPARE_VALUES = 8


@dataclass(frozen=True)
class RegressionFit:
    errors: ArimaFit
    kept: list[int]  # the columns that are neither constant nor made up of the others
    slopes: Array
    standard_errors: Array


def _independent(gram: Array, sizes: Array, most: int) -> list[int]:
    """Return columns that add something, in their order, by a Cholesky sweep."""
    rest, kept = gram.copy(), list[int]()
    for i in range(len(gram)):
        if rest[i, i] > COLLINEAR * max(gram[i, i], 1e-9 * sizes[i]) and len(kept) < most:
            kept.append(i)
            rest -= np.outer(rest[:, i], rest[i] / rest[i, i])
    return kept


def _moments(y: Array, columns: Array, model: Sarima) -> Array:
    """Return cross products of the filtered constant, columns and `y`, in that order."""
    trend = unit_trend(len(y), model.d, model.seasonal_d, model.period)
    rows = np.vstack([trend * (model.mean is not None), columns, y])
    rows[:, np.isnan(y)] = np.nan
    whiten_rows(rows, *model.polynomials())
    return np.asarray(rows @ rows.T)


def _slopes(moments: Array, kept: list[int]) -> tuple[Array, Array]:
    """Return least-squares slopes, with their variances for unit noise."""
    terms = [0] * bool(moments[0, 0]) + [i + 1 for i in kept]
    sizes = np.sqrt(moments[terms, terms])
    inverse = np.linalg.pinv(moments[np.ix_(terms, terms)] / np.outer(sizes, sizes), hermitian=True)
    own = slice(len(terms) - len(kept), None)
    return (inverse @ (moments[terms, -1] / sizes) / sizes)[own], (np.diag(inverse) / sizes**2)[own]


def slopes_given(y: Array, columns: Array, model: Sarima) -> tuple[Array, Array]:
    """Return least-squares slopes under this model's errors, and their unit-noise variances."""
    return _slopes(_moments(y, columns, model), list(range(len(columns))))


def fit_regression(y: Array, columns: Array, period: int, options: ArimaOptions) -> RegressionFit:
    """Fit a regression with ARIMA errors.

    `columns` is (regressors, len(y)), of about unit size and without gaps.
    """
    none, level = np.zeros(0), y - y[0] * (options.constant is not False)
    used = int(np.count_nonzero(~np.isnan(y)))

    def plain_slopes(d: int, seasonal_d: int) -> tuple[list[int], Array]:
        constant = options.constant if options.constant is not None else d + seasonal_d < 2
        model = Sarima(none, none, none, none, d, seasonal_d, period, 1.0 if constant else None)
        if used < model.warm_up + 3:
            raise SkipTask(f"differencing leaves too few of the {used} values")
        moments = _moments(level, columns, model)
        gram = moments[1:-1, 1:-1]
        if moments[0, 0]:
            gram = gram - np.outer(moments[1:-1, 0], moments[0, 1:-1] / moments[0, 0])
        room = max(used - model.warm_up - SPARE_VALUES, 0)
        kept = _independent(gram, np.einsum("ij,ij->i", columns, columns) + 1, room)
        return kept, _slopes(moments, kept)[0] if kept else none

    kept, slopes = plain_slopes(0, 0)
    given = [(triple or [None] * 3)[1] for triple in (options.order, options.seasonal_order)]
    d, seasonal_d = choose_differences(
        y - slopes @ columns[kept], period, given[0], given[1], options.max_d, options.max_D
    )
    if d or seasonal_d:
        kept, slopes = plain_slopes(d, seasonal_d)
    columns = columns[kept]
    fit = fit_arima(y - slopes @ columns, period, options, (d, seasonal_d), len(kept))
    variances = np.full(len(kept), np.nan)
    for turn in range(MOST_TURNS if kept and fit.varies else 0):
        slopes, variances = slopes_given(level, columns, fit.model)
        before, errors = fit.loglik, y - slopes @ columns
        # The first search met errors that ignored their own correlation, so it is repeated once.
        fit = refit_arima(fit, errors, search_again=turn == 0)
        if turn and not fit.loglik - before > TURN_TOLERANCE:
            break
    noise = fit.model.sigma * math.sqrt(fit.spare / fit.used)  # at the maximum, as R reports it
    return RegressionFit(fit, kept, slopes, noise * np.sqrt(variances))
