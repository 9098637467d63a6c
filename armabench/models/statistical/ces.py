"""Complex exponential smoothing (Svetunkov, Kourentzes and Ord 2022)."""

import dataclasses

import numpy as np

from armabench.core.contract import FitContext, FitSummary
from armabench.core.errors import SkipTask
from armabench.core.series import Array, Positions, Series
from armabench.evaluation.frozen_arima import coefficient_rows
from armabench.models.base import require_points
from armabench.models.statistical.ets import Ets
from armabench.models.statistical.smoothing import (
    NEARLY_CONSTANT,
    FittedSmoother,
    Smoothing,
    sample_of,
    trace_rows,
    training_values,
    trend_slope,
)

MIN_LENGTH = 6
# Its trend is exponential, so it is held to this many times the pace that the series has shown.
FASTEST = 3.0
# In AICc points. With the usual 2, the line costs 6% of accuracy on M1's yearly series.
LINE_PENALTY = 15.0


class Ces(Smoothing):
    """Complex exponential smoothing, which needs no choice between a level and a trend."""

    revision = 3

    def fit(self, history: Series, context: FitContext) -> FittedSmoother:
        from armabench.kernels.smoothing.fitting import Form
        from armabench.kernels.smoothing.recursions import ADD, CES

        require_points(history, MIN_LENGTH)
        y, period = training_values(history), history.period
        if np.nanmax(y) - np.nanmin(y) <= NEARLY_CONSTANT * np.nanmax(np.abs(y)):
            return Ets().fit(history, context)  # a rate of growth cannot be told from none
        forms = [Form(CES)]
        seasons_seen = len(np.unique(np.flatnonzero(~np.isnan(y)) % period))
        if period > 1 and len(y) >= 2 * period and seasons_seen == period:
            forms.append(Form(CES, season=ADD, period=period))
        if not (fits := sample_of(y).search(forms)):
            raise SkipTask("complex exponential smoothing could not be fitted")
        best, slope = fits[0], trend_slope(y)

        def line(length: int) -> Array:
            return np.asarray(slope * (np.arange(length) - len(y)), dtype=float)

        # CES can only grow in proportion to its level, so it would bend a straight trend upwards.
        straight = sample_of(y - line(len(y))).fit(best.form)
        if straight.aicc + LINE_PENALTY < best.aicc:
            best = dataclasses.replace(straight, aicc=straight.aicc + LINE_PENALTY)
        else:
            slope = 0.0

        def moments(values: Array, origins: Positions, horizon: int) -> tuple[Array, Array]:
            trend, steps = line(len(values) + horizon), np.arange(horizon)
            mean, variance = best.forecast(values - trend[: len(values)], origins, horizon)
            if slope:  # with the doubt about it, as that of a random walk's drift
                mean += trend[origins[:, None] + steps]
                variance += variance[:, :1] * (steps + 1) ** 2 / len(y)
            low, high = (f.accumulate(values)[origins - 1, None] for f in (np.fmin, np.fmax))
            room = (high - low) * (0.1 + FASTEST * (steps + 1) / origins[:, None])
            bounded = np.nan_to_num(mean).clip(low - room, high + room)
            return bounded, np.fmin(variance, (high - low + room) ** 2)

        names = ("a0", "a1", "b0", "b1") if best.form.season else ("a0", "a1")
        terms = dict(zip(names, best.p.tolist(), strict=False)) | (
            {"slope": slope} if slope else {}
        )
        name = best.form.name + (" around a line" if slope else "")
        summary = FitSummary(
            name, best.loglik, best.aicc, warm_up=max(period, 2),
            tables=lambda: {
                "coefficients": coefficient_rows(terms, best.scale * best.sigma2**0.5),
                "trace": trace_rows(fits),
            },
        )  # fmt: skip
        slope_error = best.scale * (best.sigma2 / len(y)) ** 0.5 if slope else 0.0
        return FittedSmoother(moments, best, summary, slope_error)
