"""An ARIMA around the effects of regressors, and of Fourier terms for further seasons."""

import dataclasses
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

import numpy as np

from armabench.core.contract import Row
from armabench.core.errors import count, listing
from armabench.core.series import Array, Series
from armabench.evaluation.frozen_arima import coefficient_rows
from armabench.kernels.sarima.fitting import MIN_LENGTH, fit_arima
from armabench.kernels.sarima.options import ArimaOptions
from armabench.kernels.sarima.regression import fit_regression
from armabench.kernels.sarima.result import ArimaFit
from armabench.models.base import require_points
from armabench.models.compose.effects import Effect
from armabench.models.features.regressors import Regressors
from armabench.models.features.seasons import fourier_terms, harmonics
from armabench.models.statistical.linear_effect import LinearEffect

if TYPE_CHECKING:
    from armabench.posterior.any_arima import ArimaPosterior

# A seasonal fit costs the length times the period, and several times that with gaps. Past this,
# Fourier terms carry the season, and are no less accurate on so many cycles.
SEASONAL_WORK, GAP_FACTOR, ALWAYS_SEASONAL = 500_000, 5, 12
LARGEST_TABLE = 30_000_000  # cells; a longer series has its slopes fitted on its end


def _carries_season(history: Series, options: ArimaOptions) -> bool:
    """Tell whether the first season is left to seasonal ARIMA terms."""
    if options.seasonal_order or options.order or history.period <= ALWAYS_SEASONAL:
        return True
    # A year is not a whole number of weeks or days, and the season would slip by a step.
    slip = abs(history.periods[0] - history.period) * len(history) / history.period
    work = len(history) * history.period * (GAP_FACTOR if np.isnan(history.values).any() else 1)
    return work <= SEASONAL_WORK and slip < (1 if history.period < 100 else 0.4)


def _posterior(fit: ArimaFit, y: Array) -> "ArimaPosterior | None":
    if fit.options.estimate != "posterior" or not fit.varies:
        return None
    from armabench.posterior.any_arima import ArimaPosterior

    found = ArimaPosterior.around(fit, y)
    # A cycle without noise has its roots on the unit circle, and leaves nothing in doubt.
    return found if np.isfinite(found.posterior.given.log_likelihoods).all() else None


@dataclass(frozen=True)
class ArimaRegression:
    errors: ArimaFit
    regressors: Regressors
    linear: LinearEffect | None = None  # of the regressors
    seasons: dict[float, list[int]] = field(default_factory=dict)
    # One for each regressor and Fourier term; zero, without an error, if it was dropped.
    slopes: Array = field(default_factory=lambda: np.zeros(0))
    standard_errors: Array = field(default_factory=lambda: np.zeros(0))
    posterior: "ArimaPosterior | None" = None  # of the errors, which then forecasts them

    @classmethod
    def of(cls, history: Series, options: ArimaOptions, horizon: int) -> Self:
        y, regressors = history.values, Regressors.of(history, horizon)
        carried = _carries_season(history, options)
        seasons = {}
        if not (options.order and carried) and (len(history.periods) > 1 or not carried):
            seasons = harmonics(y, history.periods)
            if carried:
                seasons.pop(history.periods[0], None)
        period = history.period if carried else 1
        if not regressors.columns and not seasons:
            plain = fit_arima(y, period, options)
            return cls(plain, regressors, posterior=_posterior(plain, y))
        require_points(history, MIN_LENGTH)
        table = np.vstack([regressors.table(history, len(y)), fourier_terms(seasons, len(y))])
        start = max(len(y) - LARGEST_TABLE // len(table), 0)
        start += int(np.isnan(y[start:]).argmin())
        fit = fit_regression(y[start:], table[:, start:], period, options)
        slopes, errors = np.zeros(len(table)), np.full(len(table), np.nan)
        slopes[fit.kept], errors[fit.kept] = fit.slopes, fit.standard_errors
        own, rest = slopes[: len(regressors.columns)], y[start:] - slopes @ table[:, start:]
        linear = LinearEffect(regressors, own, history, rest, fit.errors.model)
        return cls(
            fit.errors, regressors, linear, seasons, slopes, errors, _posterior(fit.errors, rest)
        )

    @property
    def warm_up(self) -> int:
        return (self.posterior or self.errors.model).warm_up

    @property
    def has_terms(self) -> bool:
        return bool(self.slopes.any())

    def effect(self, series: Series, length: int) -> Effect:
        """Return what the regressors and Fourier terms add to a series, up to any length."""
        used = len(self.regressors.columns)
        total, doubt = self.linear.of(series, length) if self.linear else Effect(np.zeros(length))
        for period, numbers in self.seasons.items():
            cycle = min(int(period), length) if period == int(period) else length
            slopes = self.slopes[used : (used := used + 2 * len(numbers))]
            total += np.resize(slopes @ fourier_terms({period: numbers}, cycle), length)
        return Effect(total, doubt)

    @property
    def name(self) -> str:
        name = f"posterior mean near {self.errors.name}" if self.posterior else self.errors.name
        if not self.has_terms:
            return name
        parts = [
            c.title for c, slope in zip(self.regressors.columns, self.slopes, strict=False) if slope
        ]
        parts = [listing(parts, 4)] if parts else []
        parts += [
            f"{count(len(numbers), 'harmonic')} of {period:g}"
            for period, numbers in self.seasons.items()
        ]
        return f"{name}, around {', '.join(parts)}"

    @property
    def notes(self) -> list[str]:
        columns = zip(self.regressors.columns, self.slopes, strict=False)
        dropped = {
            "never vary in the training part": self.regressors.constant,
            "add nothing to the other regressors": [c.name for c, slope in columns if not slope],
        }
        # One label of a category always adds nothing, and some may not have occurred yet.
        dropped = {why: [n for n in names if "=" not in n] for why, names in dropped.items()}
        left_out = [
            f"left out as they {why}: {listing(names)}" for why, names in dropped.items() if names
        ]
        return [*self.errors.notes, *left_out]

    def coefficients(self) -> tuple[dict[str, float], dict[str, float]]:
        """Return estimates and standard errors, in the regressors' own units."""
        model, errors = self.errors.model, self.errors.standard_errors()
        columns = self.regressors.columns
        if columns and model.mean is not None and not model.warm_up:
            shift = sum(s * c.centre / c.scale for s, c in zip(self.slopes, columns, strict=False))
            model = dataclasses.replace(model, mean=model.mean - shift)
            spreads = self.standard_errors[: len(columns)] * [c.centre / c.scale for c in columns]
            errors["mean"] = float(np.sqrt(errors["mean"] ** 2 + np.nansum(spreads**2)))
        values = model.coefficients()
        for column, slope, error in zip(columns, self.slopes, self.standard_errors, strict=False):
            if slope:
                title = f"{column.title} (regressor)" if column.title in values else column.title
                values[title], errors[title] = slope / column.scale, error / column.scale
        return values, errors

    def rows(self) -> list[Row]:
        values, errors = self.coefficients()
        return coefficient_rows(values, self.errors.model.sigma, errors)
