"""Forecasts of what some known effect leaves of a series, with that effect put back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from armabench.core.contract import FitContext, Fitted
from armabench.core.derived import Mapped, Widened
from armabench.core.distributions import Distribution
from armabench.core.series import Array, Positions, Series
from armabench.core.tree import Forecaster
from armabench.models.compose.wrapper import Adjusted, Restore

FADING_LEVEL = 0.25  # of the usual one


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


def _less_effect(values: Array, effects: Array, usual: float) -> Array:
    return np.where((values == 0) & (effects > -usual / 2), 0.0, values - effects)


@dataclass(frozen=True)
class _BesideZeros(AroundEffect):
    """For a series that is sometimes 0, where a promotion sells nothing in a shop that is shut.

    A zero stays one unless the effect explains it, and the effect fades with the forecast's size.
    """

    usual: float  # the series' level, less the effect

    def _less(self, values: Array, effects: Array) -> Array:
        return _less_effect(values, effects, self.usual)

    def _added(self, found: Distribution, effects: Array) -> Array:
        size = np.hypot(found.mean, found.deviation())
        return np.asarray(effects * np.minimum(size / (FADING_LEVEL * self.usual), 1))


def fit_around(
    model: Forecaster,
    history: Series,
    context: FitContext,
    effect_of: Callable[[Series, int], Effect],
    notes: Sequence[str] = (),
) -> Fitted:
    """Fit a model to what an effect leaves of a series."""
    y, effects = history.values, effect_of(history, len(history)).mean
    rest = y - effects
    # Values below 0 count twice, so that a rest which is only noise around 0 has no level to lose.
    if np.nanmin(y) == 0 < (usual := float(np.nanmean(rest + np.minimum(rest, 0)))):
        fitted = model.fit(history.with_values(_less_effect(y, effects, usual)), context)
        return _BesideZeros(fitted, effect_of, usual, notes=notes)
    return AroundEffect(model.fit(history.with_values(rest), context), effect_of, notes=notes)
