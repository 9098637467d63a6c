"""The optimal forecast: a fitted model whose parameters were never in doubt."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from armabench.core.contract import FitContext, Fitted
from armabench.core.series import Series
from armabench.models.base import Model, Role


class Oracle(Model):
    """The optimal forecast, from the true parameters. Simulated data only."""

    transform: None = Field(default=None, description="the optimum has none")
    tune: None = Field(default=None, description="the optimum needs none")
    calibrate: Literal[False] = Field(default=False, description="the optimum needs none")

    role = Role.ORACLE


@dataclass(frozen=True)
class Known:
    optimum: Fitted

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return self.optimum
