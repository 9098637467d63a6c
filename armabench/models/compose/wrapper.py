"""One step around a model: before its fit as a `Wrapper`, and after it as an `Adjusted`."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from armabench.core.contract import FitContext, FitSummary, Fitted, forecast_together
from armabench.core.distributions import Distribution
from armabench.core.forecast import Forecast
from armabench.core.series import Positions, Series
from armabench.core.tree import Forecaster

Restore = Callable[[Distribution], Distribution]


def unchanged(distribution: Distribution) -> Distribution:
    return distribution


@dataclass(frozen=True)
class Wrapper(Forecaster):
    """A forecaster around another. A subclass writes `fit`, which returns an `Adjusted`."""

    inner: Forecaster

    @property
    def description(self) -> str:
        return self.kind.replace("_", " ")

    @property
    def children(self) -> Sequence[Forecaster]:
        return (self.inner,)

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Self:
        """Let the inner forecaster learn. A wrapper that changes a series must change these too."""
        return dataclasses.replace(self, inner=self.inner.fit_panel(panel, context))


@dataclass(frozen=True)
class Adjusted(Fitted):
    """A fitted model with notes added. A subclass changes what goes in or what comes out."""

    inner: Fitted
    notes: Sequence[str] = dataclasses.field(default=(), kw_only=True)

    @property
    def children(self) -> Sequence[Fitted]:
        return (self.inner,)

    def summarise(self) -> FitSummary:
        summary = self.inner.summarise()
        return dataclasses.replace(summary, notes=[*summary.notes, *self.notes])

    def adjust(self, series: Series, origins: Positions, horizon: int) -> tuple[Series, Restore]:
        """Return the series that the inner model sees, and what turns its forecast into ours.

        That series may lack the oldest values. None of its values may depend on a later one.
        """
        return series, unchanged

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        seen, restore = self.adjust(series, origins, horizon)
        found = self.inner.forecast(seen, origins - (len(series) - len(seen)), horizon)
        return Forecast.of(restore(found.distribution))

    @classmethod
    def forecast_batch(
        cls, fits: Sequence[Self], histories: Sequence[Series], horizon: int
    ) -> list[Forecast]:
        steps = [
            fit.adjust(series, np.array([len(series)]), horizon)
            for fit, series in zip(fits, histories, strict=True)
        ]
        found = forecast_together([fit.inner for fit in fits], [seen for seen, _ in steps], horizon)
        pairs = zip(steps, found, strict=True)
        return [Forecast.of(restore(forecast.distribution)) for (_, restore), forecast in pairs]
