"""The forecasts that a simulated process gives of itself: the optimum, and the floor."""

from typing import Literal, Self

from pydantic import Field

from armabench import kernels
from armabench.core.contract import FitContext, Fitted
from armabench.core.errors import SkipTask
from armabench.core.series import Series
from armabench.core.tree import Forecaster, Traits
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


class FittedOracle(Oracle):
    """The floor: the posterior mean, given a process's form but not its parameters."""

    role = Role.FLOOR
    cost = 2

    def traits(self) -> Traits:
        return Traits((kernels.POSTERIOR, "armabench.posterior.floor"))
