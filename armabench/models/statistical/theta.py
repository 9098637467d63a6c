"""The Theta method (Assimakopoulos and Nikolopoulos 2000), and its dynamic optimised form."""

import numpy as np
from pydantic import Field

from armabench.core.contract import FitContext, FitSummary
from armabench.core.distributions import normal_score
from armabench.core.gaps import interpolated
from armabench.core.series import Array, Positions, Series
from armabench.evaluation.frozen_arima import coefficient_rows
from armabench.models.base import require_points
from armabench.models.statistical.smoothing import (
    FittedSmoother,
    Smoothing,
    can_multiply,
    sample_of,
    training_values,
    trend_slope,
)

MIN_LENGTH = 4
SMALLEST_FIGURE = 0.01


def is_seasonal(y: Array, period: int) -> bool:
    """Test the autocorrelation at the period at 90%, as R's `thetaf` does."""
    centred = y - y.mean()
    if period == 1 or len(y) <= 2 * period or not centred.any():
        return False
    acf = np.correlate(np.append(centred, np.zeros(period)), centred)
    acf = acf[1:] / acf[0]
    return bool(abs(acf[-1]) > normal_score(90) * np.sqrt((1 + 2 * acf[:-1] @ acf[:-1]) / len(y)))


class Theta(Smoothing):
    """The Theta method. Its season is multiplicative on positive data."""

    revision = 3

    optimised: bool = Field(
        default=False, description="estimate theta, and keep the trend line up to date"
    )

    def fit(self, history: Series, context: FitContext) -> FittedSmoother:
        from armabench.kernels.smoothing.fitting import Form, seasonal_figures
        from armabench.kernels.smoothing.recursions import THETA

        require_points(history, MIN_LENGTH)
        y, period = training_values(history), history.period
        filled, factors, shifts = interpolated(y), np.ones(1), np.zeros(1)
        if seasonal := is_seasonal(filled, period):
            if can_multiply(y):
                factors = seasonal_figures(filled, period, multiplicative=True)
            if len(factors) == 1 or factors.min() < SMALLEST_FIGURE:
                factors, shifts = np.ones(1), seasonal_figures(filled, period, multiplicative=False)

        def adjusted(values: Array) -> Array:
            time = np.arange(len(values))
            return (values - shifts[time % len(shifts)]) / factors[time % len(factors)]

        plain = adjusted(y)
        smoother = sample_of(plain).fit(Form(THETA) if self.optimised else Form())
        alpha, slope = float(smoother.p[0]), trend_slope(plain)
        terms = {"theta": 1 / (1 - smoother.p[1])} if self.optimised else {"slope": slope}

        def moments(values: Array, origins: Positions, horizon: int) -> tuple[Array, Array]:
            mean, variance = smoother.forecast(adjusted(values), origins, horizon)
            seen, steps = origins[:, None], np.arange(horizon)
            if not self.optimised:  # smoothing with half the trend (Hyndman and Billah 2003)
                mean += slope / 2 * (steps + (1 - (1 - alpha) ** seen) / alpha)
                variance += (slope / 2 * steps) ** 2  # the other half may well come too
            factor = factors[(seen + steps) % len(factors)]
            return mean * factor + shifts[(seen + steps) % len(shifts)], variance * factor**2

        sigma = smoother.scale * smoother.sigma2**0.5
        summary = FitSummary(
            ("Optimised Theta" if self.optimised else "Theta")
            + (f"[{period}]" if seasonal else ""),
            warm_up=2,
            tables=lambda: {"coefficients": coefficient_rows({"alpha": alpha} | terms, sigma)},
        )
        return FittedSmoother(moments, smoother, summary, 0.0 if self.optimised else slope / 2)
