"""The ARIMA engine on its own, for an array or a pandas Series."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd

from armabench import kernels
from armabench.api.estimator_inputs import (
    Table,
    Values,
    as_numbers,
    as_regressors,
    checked_horizon,
    checked_levels,
    on_calendar,
)
from armabench.config.blocks import require_options
from armabench.core import limits
from armabench.core.contract import Fitted
from armabench.core.errors import InputError
from armabench.core.forecast import Forecast, probabilities
from armabench.core.formats import TextTable, number, plain
from armabench.core.gaps import first_observed
from armabench.core.garbage import collection_paused
from armabench.core.series import Array, Positions, Series
from armabench.data.real.observed import Observed
from armabench.evaluation.asking import ask
from armabench.kernels.cache import ensure_compiled
from armabench.kernels.sarima.options import ArimaOptions
from armabench.kernels.sarima.result import ArimaFit
from armabench.models.statistical.arima_regression import ArimaRegression
from armabench.models.statistical.fast_arima import frozen

_compile_once = functools.cache(ensure_compiled)


@functools.cache
def _columns(levels: tuple[float, ...]) -> pd.Index:
    return pd.Index(
        ["forecast", *(f"{end}_{level:g}" for level in levels for end in ("lower", "upper"))]
    )


class FastArima:
    """Automatic seasonal ARIMA by exact maximum likelihood, with regressors if there are any.

    Args:
        period: the season's length, or several. By default it comes from a date index.
        **options: those of the `fast_arima` model, such as `order`. What is left out is searched.

    Example:
        >>> y = np.random.default_rng(0).normal(size=500).cumsum()
        >>> FastArima().fit(y).order
        (0, 1, 0)
    """

    def __init__(self, *, period: float | Sequence[float] | None = None, **options: object) -> None:
        periods = None if period is None else sorted(np.atleast_1d(period).tolist())
        if periods is not None and not (
            periods and 1 <= periods[0] <= limits.PERIOD and periods[-1] <= limits.LONGER_PERIOD
        ):
            raise InputError(
                f"period must be a number from 1 to {limits.PERIOD:,}, or a list, not {period}"
            )
        if "m" in options:
            raise InputError("FastArima: pmdarima's m is called period here")
        self.period, self._periods = period, periods
        self.options = require_options(ArimaOptions, options, "FastArima")
        self._fit: ArimaRegression | None = None

    def fit(self, y: Values, X: Table | None = None) -> Self:
        """Choose the orders and estimate the coefficients. Return this same object.

        Args:
            y: the values, oldest first. NaN, or a date that is absent, is a gap.
            X: regressors, with a row for each value of `y`.

        Example:
            >>> price, noise = np.random.default_rng(0).normal(size=(2, 500))
            >>> model = FastArima().fit(3 * price + noise, pd.DataFrame({"price": price}))
            >>> round(model.coefficients["price"])
            3
        """
        _compile_once(kernels.POSTERIOR if self.options.estimate == "posterior" else kernels.SARIMA)
        values = as_numbers(y)
        known = as_regressors(X, len(values))
        self._index = y.index if isinstance(y, pd.Series) else None
        self._loaded = on_calendar(y, known, self._periods) if isinstance(y, pd.Series) else None
        if self._loaded:  # blank values at the end are gaps here, as they are without dates
            read = self._loaded.series[0]
            blank = np.full(len(read.timeline.times) - len(read.values), np.nan)  # type: ignore[arg-type]
            observed = dataclasses.replace(read, values=np.append(read.values, blank))
        else:
            start = first_observed(values) if len(values) else 0
            periods = tuple(period for period in self._periods or () if period > 1)
            observed = Observed(
                "", values[start:], periods, known={k: v[start:] for k, v in known.items()}
            )
        self._length, self._observed, self._history = len(values), observed, observed.as_series()
        with collection_paused():  # the first fit loads Numba's registries
            self._fit = ArimaRegression.of(self._history, self.options, 1)
        return self

    @property
    def _regression(self) -> ArimaRegression:
        if self._fit is None:
            raise InputError("call fit first")
        return self._fit

    @property
    def _fitted(self) -> Fitted:
        return frozen(self._regression)

    @property
    def _result(self) -> ArimaFit:
        return self._regression.errors

    def _future(self, horizon: int) -> tuple[Positions, pd.Index]:
        """Return how many positions ahead each time lies, and the times."""
        index, steps = self._index, np.arange(horizon)
        if self._loaded:
            from armabench.analysis.forecast_tables import as_given

            steps, times = self._observed.timeline.ahead(len(self._history), horizon)
            return steps, pd.Index(as_given(pd.Series(times), self._loaded.time_type))
        if isinstance(index, pd.RangeIndex):
            return steps, pd.RangeIndex(
                index[-1] + index.step, index[-1] + index.step * (horizon + 1), index.step
            )
        return steps, pd.RangeIndex(self._length, self._length + horizon)

    def forecast(
        self, horizon: int, levels: float | Sequence[float] = (80, 95), X: Table | None = None
    ) -> pd.DataFrame:
        """Forecast past the end of the fitted values, as `forecast`, `lower_80` and so on.

        Args:
            horizon: how many steps.
            levels: the intervals, in percent.
            X: the regressors at those steps, if the model has any.

        Example:
            >>> FastArima().fit(np.arange(20.0)).forecast(2)["forecast"].round(6).tolist()
            [20.0, 21.0]
        """
        self._regression  # noqa: B018
        levels, history, (steps, index) = (
            checked_levels(levels),
            self._history,
            self._future(checked_horizon(horizon)),
        )
        if later := as_regressors(X, len(steps), list(history.known)):
            if gaps := [name for name, column in later.items() if np.isnan(column).any()]:
                raise InputError(
                    f"X's {gaps[0]} has no value at {index[np.isnan(later[gaps[0]]).argmax()]}"
                )
            rows = np.searchsorted(np.maximum.accumulate(steps), np.arange(steps.max() + 1))
            known = {
                name: np.append(column, later[name][rows]) for name, column in history.known.items()
            }
            history = dataclasses.replace(history, known=known)
        found = self._fitted.forecast(history, np.array([len(history)]), int(steps.max()) + 1)
        table = found.distribution.quantile(probabilities(levels))
        table[0] = found.mean
        return pd.DataFrame(table[:, 0, steps].T, index, _columns(levels), copy=False)

    def forecast_from(
        self,
        y: Values,
        origins: Sequence[int],
        horizon: int = 1,
        levels: float | Sequence[float] = (80, 95),
        X: Table | None = None,
    ) -> Forecast:
        """Forecast from many origins in one pass, without fitting again.

        Args:
            y: values that start where the fitted ones did, and may run further.
            origins: increasing positions. Origin o sees `y[:o]`.
            horizon: how many steps from each origin.
            levels: the intervals that the result's `lower` and `upper` hold, in percent.
            X: the regressors, from the start of `y` to the last step.

        Example:
            >>> y = np.random.default_rng(0).normal(size=300)
            >>> FastArima().fit(y[:200]).forecast_from(y, range(200, 300), 3).mean.shape
            (100, 3)
        """
        values, at = as_numbers(y), np.array(origins, dtype=np.int64, ndmin=1)
        start = first_observed(values) if self._regression.has_terms else 0  # as in the fit
        if not len(at) or (np.diff(at) <= 0).any() or at[0] < start or at[-1] > len(values):
            raise InputError(f"origins must increase, within {start} to {len(values)}")
        known = as_regressors(X, int(at[-1]) + checked_horizon(horizon), list(self._history.known))
        series = Series(values, self._history.period, known=known).between(start, int(at[-1]))
        return self._fitted.forecast(series, at - start, checked_horizon(horizon)).with_levels(
            checked_levels(levels)
        )

    @property
    def order(self) -> tuple[int, int, int]:
        """The orders (p, d, q)."""
        model = self._result.model
        return len(model.phi), model.d, len(model.theta)

    @property
    def seasonal_order(self) -> tuple[int, int, int]:
        """The seasonal orders (P, D, Q)."""
        model = self._result.model
        return len(model.seasonal_phi), model.seasonal_d, len(model.seasonal_theta)

    @property
    def coefficients(self) -> pd.Series:
        """The estimates by term. `mean` holds with every regressor at 0; `drift` is per step."""
        return pd.Series(self._regression.coefficients()[0], dtype=float)

    @property
    def standard_errors(self) -> pd.Series:
        return pd.Series(self._regression.coefficients()[1], dtype=float)

    @property
    def sigma2(self) -> float:
        return self._result.model.sigma**2

    @property
    def loglik(self) -> float:
        return self._result.loglik

    @property
    def aic(self) -> float:
        return self._result.aic

    @property
    def aicc(self) -> float:
        return self._result.aicc

    @property
    def bic(self) -> float:
        return self._result.bic

    @property
    def trace(self) -> pd.DataFrame:
        """Every candidate, with its criterion and whether it converged."""
        return pd.DataFrame(self._result.trace())

    @property
    def residuals(self) -> Array:
        """One-step errors, without the first d + D * period, which differencing uses up."""
        origins = np.arange(self._regression.warm_up, len(self._history))
        return (
            self._history.values[origins] - ask(self._fitted, self._history, origins, 1).mean[:, 0]
        )

    def summary(self) -> str:
        """Describe the fit as text: its orders, coefficients, likelihood and notes.

        Example:
            >>> y = np.random.default_rng(0).normal(size=100)
            >>> FastArima(order=(1, 0, 0)).fit(y).summary()[:12]
            'ARIMA(1,0,0)'
        """
        fit, (values, errors) = self._result, self._regression.coefficients()
        rows = [[term, number(value, 4), number(errors[term])] for term, value in values.items()]
        lines = [f"{self._regression.name}, on {fit.used:,} values after differencing", ""]
        lines += [plain(TextTable(["term", "estimate", "std. error"], rows)), ""] if rows else []
        lines.append(f"sigma^2 {number(self.sigma2, 4)}   log-likelihood {fit.loglik:.2f}")
        lines.append(f"AIC {fit.aic:.2f}   AICc {fit.aicc:.2f}   BIC {fit.bic:.2f}")
        return "\n".join([*lines, *(f"Note: {note}." for note in self._regression.notes)])

    def __repr__(self) -> str:
        return f"<FastArima: {self._fit.name if self._fit else 'not fitted'}>"
