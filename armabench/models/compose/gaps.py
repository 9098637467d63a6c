"""Gaps, for the models that cannot take them, or cannot forecast further than their horizon."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from armabench.core.contract import FitContext, Fitted
from armabench.core.derived import Selected, Stacked, Widened
from armabench.core.distributions import Distribution
from armabench.core.errors import count
from armabench.core.forecast import Forecast
from armabench.core.gaps import carry_forward, gaps_before
from armabench.core.series import Positions, Series
from armabench.evaluation.asking import ask
from armabench.models.compose.wrapper import Adjusted, Restore, Wrapper, unchanged


def up_to_last_value(history: Series, horizon: int) -> Series:
    gap = int(gaps_before(history.values, np.array([len(history)]))[0])
    return history.until(len(history) - gap, horizon) if gap else history


def _filled(series: Series) -> Series:
    return series.with_values(carry_forward(series.values))


@dataclass(frozen=True)
class _Bridged(Adjusted):
    """The inner model expects its history to end in a value."""

    fill: bool
    reach: int  # how many steps it can forecast at once, if that is more than the horizon

    def adjust(self, series: Series, origins: Positions, horizon: int) -> tuple[Series, Restore]:
        return (_filled(series) if self.fill else series), unchanged

    def _over_gap(self, series: Series, origin: int, gap: int, horizon: int) -> Distribution:
        """Let the model forecast its way to the origin. Each leg's error widens the result."""
        series, reach, variance = series.until(origin, horizon), max(self.reach, horizon), 0.0
        for start in range(origin - gap, origin, reach):
            steps = min(reach, origin - start)
            leg = ask(self.inner, series, start, max(steps, horizon)).distribution
            series.values[start : start + steps] = leg.mean[0, :steps]
            variance += leg.deviation()[0, steps - 1] ** 2
        last = ask(self.inner, series, origin, horizon).distribution
        return Widened(last.mean, last, np.sqrt(np.nan_to_num(variance)))

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        gaps = gaps_before(series.values, origins)
        if not gaps.any():
            return super().forecast(series, origins, horizon)
        series = self.adjust(series, origins, horizon)[0]
        parts = [
            self._over_gap(series, int(origin), int(gap), horizon)
            for origin, gap in zip(origins[gaps > 0], gaps[gaps > 0], strict=True)
        ]
        if not gaps.all():
            parts.append(ask(self.inner, series, origins[gaps == 0], horizon).distribution)
        rows = np.argsort(np.argsort(gaps == 0, kind="stable"))
        return Forecast.of(Selected.of(Stacked.of(parts), rows, np.arange(horizon)))

    @classmethod
    def forecast_batch(
        cls, fits: Sequence[Self], histories: Sequence[Series], horizon: int
    ) -> list[Forecast]:
        """Batch the histories that end in a value. The others must cross their gaps first."""
        ready = [i for i, series in enumerate(histories) if not np.isnan(series.values[-1])]
        batch = super().forecast_batch(
            [fits[i] for i in ready], [histories[i] for i in ready], horizon
        )
        found = dict(zip(ready, batch, strict=True))
        return [
            found.get(i) or ask(fits[i], series, len(series), horizon)
            for i, series in enumerate(histories)
        ]


@dataclass(frozen=True)
class GapsBridged(Wrapper):
    """A gap just before an origin is forecast across. With `fill`, others get the last value."""

    fill: bool = False
    # Whether the model can be fitted to cross a gap at its history's end in one leg. Over many
    # legs, a small bias compounds while their errors are taken to be independent.
    stretches: bool = False

    @property
    def description(self) -> str:
        return "with gaps filled" if self.fill else "across any gap at the origin"

    def _seen(self, series: Series, horizon: int) -> Series:
        series = up_to_last_value(series, horizon)
        return _filled(series) if self.fill else series

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Self:
        return super().fit_panel([self._seen(series, context.horizon) for series in panel], context)

    def fit(self, history: Series, context: FitContext) -> Fitted:
        seen = self._seen(history, context.horizon)
        reach = min(len(history) - len(seen), len(seen) // 3) if self.stretches else 0
        if reach > context.horizon:
            context = dataclasses.replace(context, horizon=reach)
            seen = self._seen(history, reach)
        if len(seen) < len(history):  # origins are no longer a fixed step from its end
            context = dataclasses.replace(context, step=1)
        fitted = self.inner.fit(seen, context)
        filled = int(np.isnan(history.values[: len(seen)]).sum()) if self.fill else 0
        notes = [f"{count(filled, 'gap')}, filled with the value before"] if filled else []
        return _Bridged(fitted, self.fill, reach, notes=notes)
