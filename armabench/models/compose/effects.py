"""Forecasts of what some known effect leaves of a series, with that effect put back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from armabench.core.derived import Mapped, Widened
from armabench.core.distributions import Distribution
from armabench.core.series import Array, Positions, Series
from armabench.models.compose.wrapper import Adjusted, Restore


class Effect(NamedTuple):
    mean: Array
    doubt: Array | None = None  # its standard deviation, where that is allowed for


@dataclass(frozen=True)
class AroundEffect(Adjusted):
    """The inner model forecasts a series less its effect, which is then added to the forecast."""

    effect_of: Callable[[Series, int], Effect]  # on a series, up to any length

    def _less(self, values: Array, effects: Array) -> Array:
        return values - effects

    def _added(self, found: Distribution, effects: Array) -> Array:
        return effects

    def adjust(self, series: Series, origins: Positions, horizon: int) -> tuple[Series, Restore]:
        mean, doubt = self.effect_of(series, len(series) + horizon)
        targets = origins[:, None] + np.arange(horizon)

        def restore(found: Distribution) -> Distribution:
            # The model has already met the effect's error at the origin, so only more of it counts.
            if doubt is not None and (more := doubt[targets] - doubt[origins - 1, None]).any():
                found = Widened(found.mean, found, more)
            return Mapped.shifted(found, self._added(found, mean[targets]))

        return series.with_values(self._less(series.values, mean[: len(series)])), restore
