"""What a network of one series is given: its changes, standardised, and its regressors."""

import dataclasses
from dataclasses import dataclass
from typing import Self

import numpy as np

from armabench.core.dependence import convolve
from armabench.core.errors import SkipTask
from armabench.core.gaps import interpolated, observed
from armabench.core.series import Array, Positions, Series
from armabench.kernels.sarima.model import Sarima, difference
from armabench.kernels.sarima.options import ArimaOptions
from armabench.kernels.sarima.stationarity import choose_differences, rounding_noise
from armabench.models.features.regressors import FURTHEST_INPUT, Regressors
from armabench.models.neural.options import Neural
from armabench.models.statistical.arima_regression import ArimaRegression

# A plain difference leaves a moving average, which a network needs about this many points to undo.
SMOOTHED_BELOW = 1000


@dataclass(frozen=True)
class Differencing:
    """A change is the one-step error of a model with nothing but differences.

    On a short series that model also has their moving-average terms: a change is then measured
    from a smoothed level and season, and not from the last noisy value.
    """

    model: Sarima  # its sigma is the changes' scale
    regressors: Regressors
    regression: ArimaRegression | None = None

    @classmethod
    def of(cls, options: Neural, history: Series, horizon: int) -> Self:
        y, period, none = history.values, history.period, np.zeros(0)
        d, seasonal_d = choose_differences(y, period, options.d, options.D if period > 1 else 0)
        regressors, regression = Regressors.of(history, horizon), None
        chosen = options.recipe == "tuned" and options.d is None and options.D is None
        smoothed = chosen and len(y) < SMOOTHED_BELOW
        changes = difference(interpolated(y), d, seasonal_d, period)
        if len(changes) < 4:
            raise SkipTask(f"differencing leaves {len(changes)} values; set d and D")
        varies = np.ptp(changes) > rounding_noise(y)
        if varies and d + seasonal_d and (smoothed or regressors.columns):
            # Differences would hide a regressor's level, so its linear effect comes out first.
            terms = ArimaOptions(
                order=[0, d, d * smoothed], seasonal_order=[0, seasonal_d, seasonal_d * smoothed]
            )
            regression = ArimaRegression.of(history, terms, horizon)
            model = regression.errors.model
        else:  # after two differences, a mean would be a quadratic trend
            mean = changes[0] + (changes - changes[0]).mean() if d + seasonal_d < 2 else 0.0
            model = Sarima(none, none, none, none, d, seasonal_d, period, float(mean))
        unscaled = cls(dataclasses.replace(model, sigma=1.0), regressors, regression)
        scale = float(np.sqrt(np.mean(observed(unscaled.changes(history)) ** 2)))
        scale = scale if scale > rounding_noise(y) else 0.0
        return cls(dataclasses.replace(model, sigma=scale), regressors, regression)

    @property
    def name(self) -> str:
        model = self.model
        parts = [f"{key}={n}" for key, n in (("d", model.d), ("D", model.seasonal_d)) if n]
        return "".join(f", {part}" for part in parts) + (" smoothed" if model.arma_terms else "")

    def baseline(self, series: Series, origins: Positions, horizon: int) -> Array:
        """Return the forecasts if no change were to come."""
        if not self.model.warm_up:
            return np.full((len(origins), horizon), self.model.mean)
        effect = np.zeros(len(series) + horizon)
        if self.regression:
            effect = self.regression.effect(series, len(effect)).mean
        mean = self.model.forecast(series.values - effect[: len(series)], origins, horizon)[0]
        return np.asarray(mean + effect[origins[:, None] + np.arange(horizon)])

    def changes(self, series: Series) -> Array:
        """Return the differences of a series from position `model.warm_up` on; NaN at a gap."""
        origins = np.arange(self.model.warm_up, len(series))
        errors = series.values[origins] - self.baseline(series, origins, 1)[:, 0]
        return errors / (self.model.sigma or 1.0)

    def inputs(self, series: Series, ahead: int) -> tuple[Array, Array]:
        """Return the network's inputs and the changes.

        A row holds a change and the next one's regressors, and they run on `ahead`.
        """
        changes = self.changes(series)
        table = self.regressors.table(series, len(series) + ahead + 1)[:, self.model.warm_up + 1 :]
        table = self.regressors.within_range(table, FURTHEST_INPUT)
        return np.column_stack(
            [np.append(np.nan_to_num(changes), np.zeros(ahead)), table.T]
        ), changes

    def undo(self, changes: Array) -> Array:
        """Return what changes add to the series. The first axis is the step."""
        if not self.model.warm_up:
            return self.model.sigma * changes
        return convolve(self.model.response(len(changes)), changes.T).T
