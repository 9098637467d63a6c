"""From a series to a fitted ARIMA: choose the differences, bound the orders, and search."""

import numpy as np

from armabench.core.errors import SkipTask, count
from armabench.core.series import Array
from armabench.kernels.sarima.candidates import Order, candidates, with_long_ar
from armabench.kernels.sarima.options import ArimaOptions
from armabench.kernels.sarima.result import ArimaFit
from armabench.kernels.sarima.search import AIC, AICC, BIC, search
from armabench.kernels.sarima.standardise import Standardised, standardise
from armabench.kernels.sarima.stationarity import choose_differences, holds_two_seasons

MIN_LENGTH = 6
DEFAULT_MAX_P = 5
CRITERIA = {"aic": AIC, "aicc": AICC, "bic": BIC}
SEARCHED = (None, None, None)


def fit_arima(
    y: Array,
    period: int,
    options: ArimaOptions,
    differences: tuple[int, int] | None = None,
    regressors: int = 0,
) -> ArimaFit:
    """Fit `y`, which starts with an observed value and has NaN for gaps.

    For the errors of a regression, `differences` are settled and `regressors` count as terms.
    """
    gaps = int(np.count_nonzero(np.isnan(y)))
    if len(y) - gaps < MIN_LENGTH:
        raise SkipTask(
            f"an ARIMA needs at least {MIN_LENGTH} points, and the series has {len(y) - gaps}"
        )
    p, d, q = options.order or SEARCHED
    seasonal_p, seasonal_d, seasonal_q = options.seasonal_order or SEARCHED
    if period == 1 and (seasonal_p or seasonal_d or seasonal_q):
        raise SkipTask("seasonal_order needs a period above 1; set the data's period")
    notes = [f"{count(gaps, 'gap')}, handled exactly in the likelihood"] if gaps else []
    seasonal = holds_two_seasons(len(y), period)
    if period > 1 and not seasonal and options.seasonal_order is None:
        held = "under" if len(y) < 2 * period else "only"
        notes.append(f"no seasonal terms: {len(y)} points hold {held} two seasons of {period}")

    d, seasonal_d = differences or choose_differences(
        y, period, d, seasonal_d, options.max_d, options.max_D
    )
    if gaps and seasonal_d and len(np.unique(np.flatnonzero(~np.isnan(y)) % period)) < period:
        notes.append(
            "some seasons are never observed, so their forecasts are guesses without intervals; "
            "if those times do not exist, set gaps: close and the period"
        )
    series = standardise(y, d, seasonal_d, period, gaps, regressors)
    if not series.varies and not (options.constant is False and series.centre):
        return ArimaFit.exact(series, options, notes)

    seasons = len(y) // (3 * period) if seasonal else 0
    max_p = DEFAULT_MAX_P if options.max_p is None else options.max_p
    most = (max_p, options.max_q, min(options.max_P, seasons), min(options.max_Q, seasons))
    low, high = _bounds((p, q, seasonal_p, seasonal_q), most, options.constant, series)
    first = candidates(low, high, series.used - regressors, options.stepwise, options.max_order)
    if p is None and options.max_p is None:
        first = with_long_ar(first, series.differenced)
    table, best = search(
        series.data, series.used, regressors, first.orders, first.starts, first.bounds,
        first.most_terms, CRITERIA[options.information_criterion],
    )  # fmt: skip
    return ArimaFit(series, table, best, options, notes)


def refit_arima(fit: ArimaFit, y: Array, *, search_again: bool) -> ArimaFit:
    """Fit the same differences to slightly changed values; unless searched, from the same
    estimates.
    """
    old, options = fit.series, fit.options
    if search_again:
        return fit_arima(y, old.period, options, (old.d, old.seasonal_d), old.regressors)
    gaps = int(np.count_nonzero(np.isnan(y)))
    series = standardise(y, old.d, old.seasonal_d, old.period, gaps, old.regressors)
    if not series.varies:
        return ArimaFit.exact(series, options, fit.notes)
    model = fit.model
    blocks = (model.phi, -model.theta, model.seasonal_phi, -model.seasonal_theta)
    constant = [] if model.mean is None else [(model.mean - series.centre) / series.scale]
    order = np.array([*map(len, blocks), len(constant)])
    start = np.concatenate([*map(free_form, blocks), constant])
    table, _ = search(
        series.data, series.used, series.regressors, order[None], start[None],
        np.array([order] * 3), int(order.sum()), CRITERIA[options.information_criterion],
    )  # fmt: skip
    return fit.with_best(series, table[0])


def free_form(coefficients: Array) -> Array:
    """Return the arctanh of an AR polynomial's partial autocorrelations."""
    c = coefficients.copy()
    for k in reversed(range(1, len(c))):
        c[:k] = (c[:k] + c[k] * c[k - 1 :: -1]) / (1 - c[k] ** 2)
    return np.asarray(np.arctanh(c.clip(-0.999998, 0.999998)))


def _bounds(
    fixed: tuple[int | None, ...], most: Order, constant: bool | None, series: Standardised
) -> tuple[Order, Order]:
    low = [part or 0 for part in fixed]
    high = [limit if part is None else part for part, limit in zip(fixed, most, strict=True)]
    if constant is not None:
        return (*low, int(constant)), (*high, int(constant))
    # A level always gets its mean, or the answer would depend on the offset. Drift is searched.
    differences = series.d + series.seasonal_d
    return (*low, int(differences == 0)), (*high, int(differences <= 1))
