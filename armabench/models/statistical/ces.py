"""Complex exponential smoothing (Svetunkov, Kourentzes and Ord 2022)."""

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
)

MIN_LENGTH = 6
# Its trend is exponential, so it is held to this many times the pace that the series has shown.
FASTEST = 3.0


class Ces(Smoothing):
    """Complex exponential smoothing, which needs no choice between a level and a trend."""

    def fit(self, history: Series, context: FitContext) -> FittedSmoother:
        from armabench.kernels.smoothing.fitting import Form
        from armabench.kernels.smoothing.recursions import ADD, CES

        require_points(history, MIN_LENGTH)
        y, period = training_values(history), history.period
        if np.nanmax(y) - np.nanmin(y) <= NEARLY_CONSTANT * np.nanmax(np.abs(y)):
            return Ets().fit(history, context)  # a rate of growth cannot be told from none
        forms = [Form(CES)]
        seasons_seen = len(np.unique(np.flatnonzero(y == y) % period))
        if period > 1 and len(y) >= 2 * period and seasons_seen == period:
            forms.append(Form(CES, season=ADD, period=period))
        if not (fits := sample_of(y).search(forms)):
            raise SkipTask("complex exponential smoothing could not be fitted")
        best = fits[0]

        def moments(values: Array, origins: Positions, horizon: int) -> tuple[Array, Array]:
            mean, variance = best.forecast(values, origins, horizon)
            low, high = (f.accumulate(values)[origins - 1, None] for f in (np.fmin, np.fmax))
            room = (high - low) * (0.1 + FASTEST * (np.arange(horizon) + 1) / origins[:, None])
            bounded = np.nan_to_num(mean).clip(low - room, high + room)
            return bounded, np.fmin(variance, (high - low + room) ** 2)

        names = ("a0", "a1", "b0", "b1") if best.form.season else ("a0", "a1")
        terms = dict(zip(names, best.p.tolist(), strict=False))
        summary = FitSummary(
            best.form.name, best.loglik, best.aicc, warm_up=max(period, 2),
            tables=lambda: {
                "coefficients": coefficient_rows(terms, best.scale * best.sigma2**0.5),
                "trace": trace_rows(fits),
            },
        )  # fmt: skip
        return FittedSmoother(moments, summary)
