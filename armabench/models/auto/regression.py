"""The linear effect of regressors, taken out for a model that reads none and put back after."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from armabench.core.contract import FitContext, Fitted
from armabench.core.errors import SkipTask
from armabench.core.gaps import first_observed, observed
from armabench.core.series import Series
from armabench.core.tree import Forecaster
from armabench.models.compose.effects import Effect, fit_around
from armabench.models.compose.latest import latest_start
from armabench.models.compose.wrapper import Adjusted, Wrapper
from armabench.models.features.regressors import has_regressors
from armabench.models.statistical.fast_arima import ArimaSearch

if TYPE_CHECKING:
    from armabench.models.statistical.linear_effect import LinearEffect

FITTED_POINTS = 5000
STRAY = 8.0  # times a large change of the errors, beyond their usual range


def _without_strays(history: Series, linear: "LinearEffect") -> Series | None:
    """Return the series with gaps for values that the regression leaves far from all others."""
    rest = history.values - linear.of(history, len(history)).mean
    seen = observed(rest)
    beyond = np.abs(rest - rest.clip(*np.quantile(seen, [0.05, 0.95])))
    strays = beyond > STRAY * (np.quantile(np.abs(np.diff(seen)), 0.9) or np.inf)
    if not strays.any():
        return None
    cleaned = history.with_values(np.where(strays, np.nan, history.values))
    return cleaned.between(first_observed(cleaned.values), len(cleaned))


@dataclass(frozen=True)
class AroundRegression(Wrapper):
    """The slopes come from a regression with ARIMA errors."""

    search: ArimaSearch

    @property
    def description(self) -> str:
        return "around the linear effect of any regressors"

    @property
    def children(self) -> Sequence[Forecaster]:
        return (self.search, self.inner)

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Self:
        """Learn from the series that need no regression. Trees learn across the others."""
        return super().fit_panel([s for s in panel if not has_regressors(s)], context)

    def fit(self, history: Series, context: FitContext) -> Fitted:
        if not has_regressors(history):
            return self.inner.fit(history, context)
        try:
            linear = self._linear_effect(history, context)
        except SkipTask as reason:
            note = f"the regressors are not used, as their regression {reason}"
            return Adjusted(self.inner.fit(history, context), notes=[note])
        if linear is None:
            return self.inner.fit(history, context)
        middle = float(np.median(linear.of(history, len(history)).mean))  # an ordinary day's

        def effect_of(series: Series, length: int) -> Effect:
            mean, doubt = linear.of(series, length)
            return Effect(mean - middle, doubt)

        return fit_around(self.inner, history, context, effect_of)

    def _linear_effect(self, history: Series, context: FitContext) -> "LinearEffect | None":
        """Fit the slopes, and again without any stray values, one of which can ruin them all."""
        latest = history.between(latest_start(history, FITTED_POINTS), len(history))
        linear = self.search.regression(latest, context).linear
        if linear and (cleaned := _without_strays(latest, linear)):
            return self.search.regression(cleaned, context).linear
        return linear
