"""Interval widths from a model's own errors inside the training part."""

import contextlib
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from armabench.core.contract import FitContext, Fitted, Forecast, Levels, normal_score
from armabench.core.errors import SkipTask
from armabench.core.gaps import observed
from armabench.core.series import Array, Positions, Series
from armabench.core.tree import Traits
from armabench.evaluation.asking import from_origins
from armabench.evaluation.metrics import Trial
from armabench.models.compose.inner_backtest import inner_backtest, inner_panel_backtest
from armabench.models.compose.wrapper import Wrapper, fitted_from, with_note

BASE_LEVEL = 80.0  # every width is a multiple of the model's own at this level
MOST_SERIES, FEWEST_SERIES = 400, 20
# A level is read off the errors themselves if this many independent ones lie outside it.
FEWEST_MISSES, AMPLE_ERRORS = 5, 20
# On one series: how far outcomes usually exceed the models' own deviations, by the root of the
# horizon over the length; how many of its own errors that is worth; and the tails' freedom.
USUAL_EXCESS, USUAL_WORTH, USUAL_FREEDOM = 0.5, 3.0, 4.0


def _base_widths(forecast: Forecast, training: Series) -> tuple[Array, Array]:
    """Below and above the forecast, as deviations. Those of a random walk if it has none."""
    below, above = (
        forecast.mean - forecast.lower[BASE_LEVEL],
        forecast.upper[BASE_LEVEL] - forecast.mean,
    )
    whole = (below + above) / normal_score(BASE_LEVEL)
    # A skewed interval keeps its skew, within reason: a mean can lie outside its own interval.
    share = (below / np.where(whole > 0, below + above, 1.0)).clip(0.2, 0.8)
    if not np.isnan(whole).any():
        return share * whole, (1 - share) * whole
    changes = np.abs(np.diff(observed(training.values)))
    walk = (changes.mean() if len(changes) else np.nan) * np.sqrt(np.arange(whole.shape[1]) + 1)
    return tuple(np.where(np.isnan(whole), walk, side * whole) for side in (share, 1 - share))  # type: ignore[return-value]


@dataclass(frozen=True)
class Widths:
    """How far outcomes fell from forecasts, in the model's own deviations."""

    errors: Array  # absolute, and sorted
    by_step: Array  # the part of their size that goes by the step
    independent: float  # how many independent errors they are worth
    _factors: dict[float, float] = dataclasses.field(default_factory=dict)  # by level, once known

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> Self:
        rows = []
        for trial in trials:
            below, above = _base_widths(trial.forecast, trial.training)
            deviation = np.where(trial.error > 0, below, above)
            rows.append(trial.absolute / np.where(deviation > 0, deviation, np.nan))
        ratios = np.vstack(rows)
        horizon, counts = ratios.shape[1], np.count_nonzero(~np.isnan(ratios), axis=0)
        if not counts.any():
            raise SkipTask("there are no errors to calibrate on")
        # Within a series, errors h steps ahead overlap.
        independent = len(trials) if len(trials) > 1 else counts.max() / horizon**0.5
        by_step = np.ones(horizon)
        if independent >= FEWEST_SERIES and np.count_nonzero(counts) > 1:
            steps, seen = np.log(np.arange(horizon) + 1), counts > 0
            typical = np.log(np.nanquantile(ratios[:, seen], 0.8, axis=0) + 1e-12)
            slope = np.polyfit(steps[seen], typical, 1, w=np.sqrt(counts[seen]))[0]
            by_step = np.exp(slope.clip(-0.5, 0.5) * (steps - steps[seen].mean()))
        return cls(np.sort(observed(ratios / by_step)), by_step, independent)

    @classmethod
    def of_one(cls, trials: Sequence[Trial], length: int, horizon: int) -> Self:
        """For `auto` on one series, whose own few errors are weighed against what is usual."""
        usual, own, worth = 1 + USUAL_EXCESS * min(horizon / length, 1.0) ** 0.5, 0.0, 0.0
        with contextlib.suppress(SkipTask):
            if trials:
                found = cls.of(trials)
                if found.independent >= AMPLE_ERRORS:
                    return found
                own, worth = float(np.mean(found.errors**2)), max(found.independent, 1.0)
        size = np.sqrt((USUAL_WORTH * usual**2 + worth * min(own, 25.0)) / (USUAL_WORTH + worth))
        return cls(
            np.array([size]), np.ones(horizon), min(USUAL_FREEDOM + worth, 2 * FEWEST_MISSES - 0.1)
        )

    def factor(self, level: float) -> float:
        """Past the last level that the errors can show, the tail goes on as Student's t."""
        from scipy import special

        shown = min(level, 100 - 100 * FEWEST_MISSES / max(self.independent, 2 * FEWEST_MISSES))
        t = special.stdtrit(max(self.independent, 2), 0.5 + np.array([level, shown]) / 200)
        if self.independent < 2 * FEWEST_MISSES:
            return float(t[0] * np.sqrt(np.mean(self.errors**2)))
        return float(np.quantile(self.errors, shown / 100) * t[0] / t[1])

    def apply(self, fitted: Fitted, history: Series, *notes: str) -> Fitted:
        def forecasts(series: Series, origins: Positions, horizon: int, levels: Levels) -> Forecast:
            found = from_origins(fitted, series, origins, horizon, [BASE_LEVEL])
            below, above = (side * self.by_step[:horizon] for side in _base_widths(found, history))
            factors = {level: self._cached_factor(level) for level in levels}
            return Forecast(
                found.mean,
                {level: found.mean - factor * below for level, factor in factors.items()},
                {level: found.mean + factor * above for level, factor in factors.items()},
            )

        return fitted_from(forecasts, with_note(fitted, *notes), fitted)

    def _cached_factor(self, level: float) -> float:
        if level not in self._factors:  # a quantile costs more than a small fit
            self._factors[level] = self.factor(level)
        return self._factors[level]


@dataclass(frozen=True)
class Calibrated(Wrapper):
    """Across series where there are enough; else from many origins of each."""

    widths: Widths | None = None

    def traits(self) -> Traits:
        return Traits(learns_across=True, fits_horizon=True)

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Self:
        widths = None
        if len(panel) >= FEWEST_SERIES:
            trials = inner_panel_backtest(self.inner, panel, context, [BASE_LEVEL], MOST_SERIES)
            widths = Widths.of(list(trials.values()))
        return dataclasses.replace(self, inner=self.inner.fit_panel(panel, context), widths=widths)

    def fit(self, history: Series, context: FitContext) -> Fitted:
        fitted = self.inner.fit(history.between(0, len(history)), context)
        try:
            held_out = min(max(len(history) // 4, 2 * context.horizon), len(history) // 2)
            widths = self.widths or Widths.of(
                [inner_backtest(self.inner, history, held_out, context, [BASE_LEVEL])]
            )
        except SkipTask as reason:
            summary = with_note(fitted, f"not calibrated, as on less of the series it {reason}")
            return fitted_from(lambda *asked: from_origins(fitted, *asked), summary, fitted)
        return widths.apply(fitted, history)
