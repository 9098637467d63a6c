"""Gaps, for the models that cannot take them, or cannot forecast further than their horizon."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from armabench.core.contract import FitContext, Fitted, Forecast, Levels, merge
from armabench.core.errors import count
from armabench.core.gaps import carry_forward, gaps_before
from armabench.core.series import Positions, Series
from armabench.evaluation.asking import from_origins, from_past
from armabench.models.compose.wrapper import Wrapper, fitted_from, with_note


def up_to_last_value(history: Series, horizon: int) -> Series:
    gap = int(gaps_before(history.values, np.array([len(history)]))[0])
    return history.until(len(history) - gap, horizon) if gap else history


def _filled(series: Series) -> Series:
    return series.with_values(carry_forward(series.values))


def _over_gap(
    fitted: Fitted, series: Series, origin: int, gap: int, horizon: int, levels: Levels, reach: int
) -> Forecast:
    """The model forecasts its way to the origin, and each leg's uncertainty widens the result."""
    series = series.until(origin, horizon)
    owed = np.zeros((2, len(levels)))  # squared half-widths, below and above

    def widths(found: Forecast) -> np.ndarray:
        ends = [[side[level] for level in levels] for side in (found.lower, found.upper)]
        return np.asarray(np.reshape(ends, (2, len(levels), len(found.mean))) - found.mean)

    for start in range(origin - gap, origin, reach):
        steps = min(reach, origin - start)
        leg = from_past(fitted, series, start, max(steps, horizon), levels)
        series.values[start : start + steps] = leg.mean[:steps]
        owed += widths(leg)[..., steps - 1] ** 2
    last = from_past(fitted, series, origin, horizon, levels)
    below, above = np.sqrt(widths(last) ** 2 + owed[..., None])
    lower, upper = (dict(zip(levels, last.mean + side, strict=True)) for side in (-below, above))
    return Forecast(last.mean, lower, upper, last.median)


def bridged(
    fitted: Fitted,
    series: Series,
    origins: Positions,
    horizon: int,
    levels: Levels,
    *,
    fill: bool = False,
    reach: int = 0,
) -> Forecast:
    """Forecasts from each origin, by a model that expects its history to end in a value.

    `reach` is how many steps the model can forecast at once, if that is more than the horizon.
    """
    gaps = gaps_before(series.values, origins)
    series = _filled(series) if fill else series
    if not gaps.any():
        return from_origins(fitted, series, origins, horizon, levels)
    parts = [
        _over_gap(fitted, series, int(origin), int(gap), horizon, levels, max(reach, horizon))
        for origin, gap in zip(origins[gaps > 0], gaps[gaps > 0], strict=True)
    ]
    if not gaps.all():
        parts.append(from_origins(fitted, series, origins[gaps == 0], horizon, levels))
    order = np.argsort(np.argsort(gaps == 0, kind="stable"))
    return merge(parts, lambda arrays: np.vstack(arrays)[order])


@dataclass(frozen=True)
class GapsBridged(Wrapper):
    """A gap just before an origin is forecast across. With `fill`, others get the last value."""

    fill: bool = False
    # Whether the model can be fitted to cross a gap at its history's end in one leg. Over many
    # legs, a small bias compounds while their errors are taken to be independent.
    stretches: bool = False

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
        return fitted_from(
            lambda *asked: bridged(fitted, *asked, fill=self.fill, reach=reach),
            with_note(fitted, *notes),
            fitted,
        )
