"""The ARIMA engine on its own, for an array or a pandas Series."""

import functools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from armabench.config.blocks import require_options
from armabench.core import limits
from armabench.core.contract import Array, Forecast
from armabench.core.errors import InputError
from armabench.core.formats import TextTable, number, plain
from armabench.core.gaps import first_observed
from armabench.data.calendar import Calendar, Timeline, infer, to_times
from armabench.data.files.spelling import looks_like_date
from armabench.data.observed import IrregularTime, Observed, Regulariser
from armabench.kernels.cache import ensure_compiled
from armabench.kernels.sarima.fitting import fit_arima
from armabench.kernels.sarima.options import ArimaOptions
from armabench.kernels.sarima.result import ArimaFit

_compile_once = functools.cache(ensure_compiled)


def _levels(given: Any) -> tuple[float, ...]:
    levels = tuple(given) if np.iterable(given) else (given,)
    if not all(1 <= level < 100 for level in levels):
        raise InputError(f"levels are percentages from 1 to below 100, not {given}")
    return levels


@functools.cache
def _columns(levels: tuple[float, ...]) -> pd.Index:
    return pd.Index(
        ["forecast", *(f"{end}_{level:g}" for level in levels for end in ("lower", "upper"))]
    )


def _numbers(y: Any) -> Array:
    try:
        values = y.to_numpy(float, na_value=np.nan) if isinstance(y, pd.Series) else y
        values = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"the series must hold numbers, with NaN for gaps ({error})") from None
    if values.ndim != 1 or np.isinf(values).any():
        raise InputError("the series must have one dimension, and no infinite value")
    return values


def _with_dates(y: Any) -> Any:
    """Dates held as objects or text are dates too: ignoring them could forecast backwards."""
    if not (isinstance(y, pd.Series) and len(y) and y.index.dtype.kind in "OTU"):
        return y
    if isinstance(y.index, pd.PeriodIndex) or not looks_like_date(str(y.index[0])):
        return y
    try:
        return y.set_axis(pd.to_datetime(y.index.astype(str), format="ISO8601"))
    except ValueError:
        raise InputError(
            "the index holds dates as text; convert it with pandas.to_datetime"
        ) from None


def _observed(y: Any) -> Observed:
    """With a date index, the values in order and on their calendar; without, as they come."""
    index = y.index if isinstance(y, pd.Series) else None
    if not isinstance(index, pd.DatetimeIndex | pd.PeriodIndex) or not len(y):
        return Observed("", _numbers(y), 1, Timeline())
    if not index.is_unique or index.hasnans:
        raise InputError("the index repeats or lacks a date; keep one value for each")
    y = y.sort_index()
    dates = y.index.to_timestamp() if isinstance(index, pd.PeriodIndex) else y.index
    if dates.tz is not None:  # days stay local; finer times take the even UTC scale
        dates = dates.tz_localize(None) if dates.normalize().is_unique else dates.tz_convert(None)
    times = to_times(dates.to_numpy())
    try:
        return Regulariser(infer(times)).series("", times, _numbers(y))
    except IrregularTime as error:
        problem = str(error).partition(". ")[0]
        raise InputError(
            f"{y.index[error.row]} {problem}. Pass y.to_numpy() to ignore the dates"
        ) from None


class FastArima:
    """Automatic seasonal ARIMA by exact maximum likelihood.

        model = FastArima(period=12).fit(y)
        print(model.summary())
        model.forecast(12)

    It takes the options of the `fast_arima` model; what is left out is searched. `period`
    comes from a date index if there is one. NaN, or a date that is absent, is a gap.
    """

    def __init__(self, *, period: int | None = None, **options: Any) -> None:
        if period is not None and not (period == int(period) and 1 <= period <= limits.PERIOD):
            raise InputError(
                f"period must be a whole number from 1 to {limits.PERIOD:,}, not {period}"
            )
        if "m" in options:
            raise InputError("FastArima: pmdarima's m is called period here")
        self.period = period
        self.options: ArimaOptions = require_options(ArimaOptions, options, "FastArima")
        self._fit: ArimaFit | None = None

    def fit(self, y: Any) -> Self:
        _compile_once()
        y = _with_dates(y)
        series = _observed(y)
        values = series.values
        self._skipped = first_observed(values) if len(values) else 0
        self._fit = fit_arima(
            values[self._skipped :], int(self.period or series.period), self.options
        )
        self._series, self._index = series, y.index if isinstance(y, pd.Series) else None
        return self

    @property
    def _result(self) -> ArimaFit:
        if self._fit is None:
            raise InputError("call fit first")
        return self._fit

    def _future(self, horizon: int) -> pd.Index:
        n, timeline, index = len(self._series.values), self._series.timeline, self._index
        if timeline.calendar == Calendar():
            if isinstance(index, pd.RangeIndex):
                return pd.RangeIndex(
                    index[-1] + index.step, index[-1] + index.step * (horizon + 1), index.step
                )
            return pd.RangeIndex(n, n + horizon)
        dates = pd.DatetimeIndex(timeline.at(n + np.arange(horizon)))
        if isinstance(index, pd.PeriodIndex):
            return dates.to_period(index.freq)
        assert index is not None
        if index.tz is None:
            return dates.as_unit(index.unit)
        local = index.normalize().is_unique
        return dates.tz_localize(
            index.tz if local else "UTC", nonexistent="shift_forward"
        ).tz_convert(index.tz)

    def forecast(self, horizon: int, levels: Sequence[float] = (80, 95)) -> pd.DataFrame:
        """The next values: columns `forecast`, `lower_80`, `upper_80` and so on."""
        fit, levels = self._result, _levels(levels)
        y = self._series.values[self._skipped :]
        mean, variance = fit.forecast(y, np.array([len(y)]), _steps(horizon))
        found = Forecast.gaussian(mean[0], np.sqrt(variance[0]), levels)
        ends = (side[level] for level in levels for side in (found.lower, found.upper))
        return pd.DataFrame(
            np.array([found.mean, *ends]).T, self._future(horizon), _columns(levels), copy=False
        )

    def forecast_from(
        self, y: Any, origins: Sequence[int], horizon: int = 1, levels: Sequence[float] = (80, 95)
    ) -> Forecast:
        """Frozen forecasts from many origins in one pass, as arrays of (origins, horizon).

        Origin o sees `y[:o]`, taken by position. The coefficients stay as they were fitted.
        """
        values, at = _numbers(y), np.array(origins, dtype=np.int64, ndmin=1)
        if not len(at) or (np.diff(at) <= 0).any() or at[0] < 0 or at[-1] > len(values):
            raise InputError(f"origins must increase, within 0 to {len(values)}")
        mean, variance = self._result.forecast(values, at, _steps(horizon))
        return Forecast.gaussian(mean, np.sqrt(variance), _levels(levels))

    @property
    def order(self) -> tuple[int, int, int]:
        model = self._result.model
        return len(model.phi), model.d, len(model.theta)

    @property
    def seasonal_order(self) -> tuple[int, int, int]:
        model = self._result.model
        return len(model.seasonal_phi), model.seasonal_d, len(model.seasonal_theta)

    @property
    def coefficients(self) -> pd.Series:
        """`mean` is the series' mean, and `drift` its slope per step."""
        return pd.Series(self._result.model.coefficients(), dtype=float)

    @property
    def standard_errors(self) -> pd.Series:
        return pd.Series(self._result.standard_errors(), dtype=float)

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
        y = self._series.values[self._skipped :]
        origins = np.arange(self._result.model.warm_up, len(y))
        return y[origins] - self._result.forecast(y, origins, 1)[0][:, 0]

    def summary(self) -> str:
        fit, errors = self._result, self._result.standard_errors()
        rows = [
            [term, number(c, 4), number(errors[term])]
            for term, c in fit.model.coefficients().items()
        ]
        lines = [f"{fit.name}, on {fit.used:,} values after differencing", ""]
        lines += [plain(TextTable(["term", "estimate", "std. error"], rows)), ""] if rows else []
        lines.append(f"sigma^2 {number(self.sigma2, 4)}   log-likelihood {fit.loglik:.2f}")
        lines.append(f"AIC {fit.aic:.2f}   AICc {fit.aicc:.2f}   BIC {fit.bic:.2f}")
        return "\n".join([*lines, *(f"Note: {note}." for note in fit.notes)])

    def __repr__(self) -> str:
        return f"<FastArima: {self._fit.name if self._fit else 'not fitted'}>"


def _steps(horizon: int) -> int:
    if not (horizon == int(horizon) and 1 <= horizon <= limits.HORIZON):
        raise InputError(
            f"horizon must be a whole number from 1 to {limits.HORIZON:,}, not {horizon}"
        )
    return int(horizon)
