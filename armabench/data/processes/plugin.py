"""The user's own process."""

from typing import Any

import numpy as np
from pydantic import ConfigDict

from armabench.core.contract import Array, Fitted
from armabench.core.errors import ContractError
from armabench.core.plugins import Plugin
from armabench.data.processes.base import Simulated


class PluginProcess(Simulated):
    model_config = ConfigDict(extra="allow")  # the constructor's own options

    plugin: Plugin

    def instance(self) -> Any:
        return self.plugin.build(self.model_extra or {}, methods=("simulate", "forecast"))

    @property
    def season(self) -> int:
        return int(getattr(self.instance(), "period", 1))

    @property
    def integrated(self) -> bool:
        return bool(getattr(self.instance(), "integrated", False))

    def simulate(self, rng: np.random.Generator) -> Array:
        values = np.array(self.instance().simulate(self.T, rng), dtype=float)
        if values.shape != (self.T,) or not np.isfinite(values).all():
            raise ContractError(f"simulate must return {self.T} finite numbers")
        return values

    def optimum(self) -> Fitted:
        optimum: Fitted = self.instance()  # a fresh one, which has never held the series
        return optimum
