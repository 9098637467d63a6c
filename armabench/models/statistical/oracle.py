"""The optimal forecast: a fitted model whose parameters were never in doubt."""

from typing import Literal, Self

from pydantic import Field

from armabench.core.contract import FitContext, Fitted
from armabench.core.errors import SkipTask
from armabench.core.series import Series
from armabench.core.tree import Forecaster
from armabench.models.base import Model, Role


class Oracle(Model):
    """The optimal forecast, from the true parameters. Simulated data only."""

    transform: None = Field(default=None, description="the optimum has none")
    tune: None = Field(default=None, description="the optimum needs none")
    calibrate: Literal[False] = Field(default=False, description="the optimum needs none")

    _optimum: Forecaster | None = None

    role = Role.ORACLE

    def knowing(self, optimum: Forecaster) -> Self:
        """Return the oracle of one replicate."""
        oracle = self.model_copy()
        oracle._optimum = optimum
        return oracle

    def fit(self, history: Series, context: FitContext) -> Fitted:
        if self._optimum is None:
            raise SkipTask("the oracle needs simulated data")
        return self._optimum.fit(history, context)
