"""What regressors add to an ARIMA, and how far that is trusted beyond the values that it saw.

Inside a regressor's range its effect is linear. A line that was fitted to a cent's change says
nothing about a dollar's, and neither does one through points that plainly curve. So beyond the
range, the further effect `e` of the slope at its edge is an estimate, whose standard error `s`
comes from the slope's own and from any clear curvature. It is shrunk by `v / (v + s^2)`, where
`v` is a prior variance on the scale of the series, which widens once `e` is far beyond doubt,
if it lies within a few times the range.
"""

from dataclasses import dataclass, field

import numpy as np

from armabench.core.series import Array, Series
from armabench.kernels.sarima.model import Sarima
from armabench.kernels.sarima.regression import slopes_given
from armabench.models.compose.effects import Effect
from armabench.models.features.regressors import Regressors

PRIOR_DEVIATIONS = 1.5  # of the series
CLEAR_CURVE, CLEAR_EFFECT = 2.0, 4.0  # in standard errors
FURTHEST_RANGES = 10.0  # beyond this, a clear slope is likelier a coincidence than a law


@dataclass(frozen=True)
class LinearEffect:
    regressors: Regressors
    slopes: Array  # of the standardised columns; 0 for one that was dropped
    history: Series
    errors: Array  # what the fit left of the end of `history`
    model: Sarima  # of those errors
    _variances: dict[int, tuple[float, float]] = field(default_factory=dict)  # once they are needed

    def _doubts(self, index: int) -> tuple[float, float]:
        """Return the variance of one column's slope, and what curvature it has beyond doubt."""
        if index not in self._variances:
            table = self.regressors.table(self.history, len(self.history))[:, -len(self.errors) :]
            x, used = table[index], np.flatnonzero(self.slopes)
            noise = self.model.sigma**2
            slope = noise * slopes_given(self.errors, table[used], self.model)[1][used == index][0]
            found, variances = slopes_given(self.errors, np.vstack([table[used], x**2]), self.model)
            # How many points the slope rests on. If it is one, that may have been an outlier.
            points = np.sum(x**2) ** 2 / (np.sum(x**4) or 1.0)
            self._variances[index] = (
                slope * points / max(points - 1, 1e-3),
                np.sign(found[-1])
                * max(found[-1] ** 2 - CLEAR_CURVE**2 * noise * variances[-1], 0) ** 0.5,
            )
        return self._variances[index]

    def of(self, series: Series, length: int) -> Effect:
        table = self.regressors.table(series, length)
        inside = self.regressors.within_range(table)
        mean, variance = self.slopes @ inside, np.zeros(length)
        for index in np.flatnonzero((table != inside).any(axis=1) & (self.slopes != 0)).tolist():
            x, edge, (slope_variance, curve) = table[index], inside[index], self._doubts(index)
            further = (self.slopes[index] + 2 * curve * edge) * (x - edge)
            of_slope = slope_variance * (x - edge) ** 2
            noise = of_slope + curve**2 * (x**2 - edge**2) ** 2
            prior = PRIOR_DEVIATIONS**2 * np.nanvar(self.history.values)
            column = self.regressors.columns[index]
            remoteness = (x - edge) / (column.high - column.low) / FURTHEST_RANGES
            prior += np.maximum(further**2 - CLEAR_EFFECT**2 * noise, 0) * np.exp(-(remoteness**2))
            trust = prior / (prior + noise)
            # Where the slope itself is in such doubt, so is the effect that it gave at the edge.
            mean += trust * further - of_slope / (prior + of_slope) * self.slopes[index] * edge
            variance += trust * noise
        return Effect(mean, np.sqrt(variance))
