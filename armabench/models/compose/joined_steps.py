"""Paths for a model that knows only each step's own distribution.

The steps are joined by a normal copula, with the correlation of that model's errors in an inner
backtest. That backtest is run only once somebody asks for paths.
"""

import dataclasses
import math
import warnings
from dataclasses import dataclass

import numpy as np

from armabench.core.contract import FitContext, Fitted
from armabench.core.dependence import implied_by_widths, like_past_errors
from armabench.core.distributions import Distribution, Marginals
from armabench.core.errors import SkipTask
from armabench.core.seeds import keeping_global_generators
from armabench.core.series import Array, Positions, Series
from armabench.core.tree import Forecaster
from armabench.models.compose.inner_backtest import inner_backtest
from armabench.models.compose.wrapper import Adjusted, Restore, Wrapper

MOST_ORIGINS = 200


@dataclass(frozen=True)
class _Joined(Adjusted):
    forecaster: Forecaster
    history: Series
    context: FitContext
    _errors: dict[int, tuple[Array, float]] = dataclasses.field(default_factory=dict)  # by horizon

    def _backtested(self, horizon: int) -> tuple[Array, float]:
        """Return the errors on the history's last third, and how many origins one spans."""
        held_out = min(len(self.history) // 3, MOST_ORIGINS * horizon)
        step = max(math.ceil(held_out / MOST_ORIGINS), 1)
        context = dataclasses.replace(self.context, horizon=horizon, step=1)
        try:
            with keeping_global_generators(), warnings.catch_warnings(action="ignore"):
                trial = inner_backtest(self.forecaster, self.history, held_out, context, step)
        except SkipTask:  # too short, so the forecast's widths are all that there is to go by
            return np.zeros((0, horizon)), 1.0
        return trial.error, max(horizon / step, 1.0)

    def _join(self, found: Distribution) -> Distribution:
        horizon = found.mean.shape[1]
        if horizon == 1 or not isinstance(found, Marginals):
            return found

        def errors(n: int, rng: np.random.Generator) -> Array:
            if horizon not in self._errors:
                self._errors[horizon] = self._backtested(horizon)
            prior = implied_by_widths(found.deviation(), n, rng)
            return like_past_errors(*self._errors[horizon], prior, rng)

        return dataclasses.replace(found, joined_by=errors)

    def adjust(self, series: Series, origins: Positions, horizon: int) -> tuple[Series, Restore]:
        return series, self._join


class JoinedSteps(Wrapper):
    """Gives paths to a forecaster whose distributions are `Marginals`."""

    @property
    def description(self) -> str:
        return "with paths correlated as its errors are"

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return _Joined(self.inner.fit(history, context), self.inner, history, context)
