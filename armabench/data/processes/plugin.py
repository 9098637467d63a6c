"""The user's own process."""

import pickle
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from pydantic import ConfigDict

from armabench.core.contract import FitContext, Fitted
from armabench.core.errors import ContractError
from armabench.core.plugins import Plugin
from armabench.core.seeds import keeping_global_generators, seed_global_generators
from armabench.core.series import Series
from armabench.core.tree import Forecaster
from armabench.data.processes.base import Draw, Simulated
from armabench.evaluation.plugin_fit import PluginFit


@dataclass(frozen=True)
class _OwnForecast(Forecaster):
    process: Any

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return PluginFit(self.process, context)


class PluginProcess(Simulated):
    model_config = ConfigDict(extra="allow")  # the constructor's own options

    plugin: Plugin

    def instance(self) -> Any:
        shared = {"label": self.label} if self.label and self.plugin.takes("label") else {}
        return self.plugin.build((self.model_extra or {}) | shared, ("simulate", "forecast"))

    def settled(self) -> Self:
        self.instance()
        return self

    @property
    def season(self) -> int:
        return int(getattr(self.instance(), "period", 1))

    @property
    def integrated(self) -> bool:
        return bool(getattr(self.instance(), "integrated", False))

    def prepared(self, seed: int) -> bytes | None:
        """Make one instance for all of a replicate's tasks: a constructor may draw parameters."""
        import cloudpickle

        with keeping_global_generators():
            seed_global_generators(seed)
            instance = self.instance()
        try:
            return bytes(cloudpickle.dumps(instance))
        except (TypeError, pickle.PicklingError):
            return None  # it holds a file or the like, so each worker makes its own

    def copy_of(self, prepared: bytes | None) -> Any:
        self.plugin.load()
        return self.instance() if prepared is None else pickle.loads(prepared)

    def simulated_by(self, process: Any, seed: int) -> Series:
        simulated = process.simulate(self.T, np.random.default_rng(seed))
        return _as_series(simulated, self.T, int(getattr(process, "period", 1)))

    def replicate(self, seed: int, prepared: bytes | None = None) -> Draw:
        seed_global_generators(seed)
        process = self.copy_of(prepared)
        series = self.simulated_by(process, seed)
        # The instance that simulated knows what it drew, so it is the one that forecasts.
        continuous = bool(getattr(process, "continuous", False))
        losses = partial(self.expected_losses, series.values)
        return Draw(series, _OwnForecast(process), {}, losses, continuous)


def _as_series(simulated: Any, length: int, period: int) -> Series:
    """Check what a user's `simulate` returned: numbers, or a Series with gaps and regressors."""
    if not isinstance(simulated, Series):
        values = np.array(simulated, dtype=float)
        if values.shape != (length,) or not np.isfinite(values).all():
            raise ContractError(
                f"simulate must return {length} finite numbers; for gaps, return a Series"
            )
        return Series(values, period)
    values = np.array(simulated.values, dtype=float)
    if values.shape != (length,) or np.isinf(values).any() or np.isnan(values[0]):
        raise ContractError(
            f"the Series must hold {length} numbers or NaN, and start with a number"
        )
    known, past = (
        {str(name): np.array(column, dtype=float, ndmin=1)[:length] for name, column in own.items()}
        for own in (simulated.known, simulated.past)
    )
    for name, column in (known | past).items():
        if column.shape != (length,):
            raise ContractError(f"the Series' column {name} must hold {length} numbers")
    period = simulated.period if simulated.period > 1 else period
    return Series(values, period, periods=simulated.periods, known=known, past=past)
