"""Interval widths from a model's own errors inside the training part."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from armabench.core.contract import FitContext, FitSummary, Fitted
from armabench.core.distributions import Distribution, Marginals, normal_score
from armabench.core.errors import SkipTask
from armabench.core.forecast import probabilities
from armabench.core.gaps import observed
from armabench.core.series import Array, Positions, Series
from armabench.core.tails import FEWEST_MISSES, ErrorSample
from armabench.core.tree import Traits
from armabench.evaluation.metrics import Trial
from armabench.models.compose.inner_backtest import inner_backtest, inner_panel_backtest
from armabench.models.compose.wrapper import Adjusted, Restore, Wrapper

MOST_SERIES, FEWEST_SERIES = 400, 20


def _centre_and_deviations(found: Distribution, training: Series) -> tuple[Array, Array, Array]:
    """Return the median, and the deviations below and above it that the 80% interval implies.

    A model without intervals gets those of a random walk.
    """
    median, low, high = found.quantile(probabilities([80]))
    centre, whole = np.where(np.isnan(median), found.mean, median), (high - low) / normal_score(80)
    # A skewed interval keeps its skew, within reason: a count's median can be its lower end.
    share = ((centre - low) / np.where(whole > 0, high - low, 1.0)).clip(0.2, 0.8)
    if not np.isnan(whole).any():
        return centre, share * whole, (1 - share) * whole
    changes = np.abs(np.diff(observed(training.values)))
    walk = (changes.mean() if len(changes) else np.nan) * np.sqrt(np.arange(whole.shape[1]) + 1)
    below, above = (np.where(np.isnan(whole), walk, side * whole) for side in (share, 1 - share))
    return centre, below, above


@dataclass(frozen=True)
class Widths:
    """How far outcomes fell from forecasts, in the model's own deviations."""

    errors: ErrorSample  # each with both signs
    by_step: Array  # the part of their size that goes by the step

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> Self:
        """Measure the errors of one series' many origins, or of many series."""
        rows = []
        for trial in trials:
            centre, below, above = _centre_and_deviations(
                trial.forecast.distribution, trial.training
            )
            deviation = np.where(trial.actual < centre, below, above)
            rows.append(np.abs(trial.actual - centre) / np.where(deviation > 0, deviation, np.nan))
        ratios = np.vstack(rows)
        horizon, counts = ratios.shape[1], np.count_nonzero(~np.isnan(ratios), axis=0)
        if not counts.any():
            raise SkipTask("has no errors to calibrate on")
        # Within a series, errors h steps ahead overlap.
        independent = len(trials) if len(trials) > 1 else counts.max() / horizon**0.5
        by_step = np.ones(horizon)
        if independent >= FEWEST_SERIES and np.count_nonzero(counts) > 1:
            steps, seen = np.log(np.arange(horizon) + 1), counts > 0
            typical = np.log(np.nanquantile(ratios[:, seen], 0.8, axis=0) + 1e-12)
            slope = np.polyfit(steps[seen], typical, 1, w=np.sqrt(counts[seen]))[0]
            by_step = np.exp(slope.clip(-0.5, 0.5) * (steps - steps[seen].mean()))
        sizes, is_ample = observed(ratios / by_step), independent >= 2 * FEWEST_MISSES
        return cls(
            ErrorSample.of(np.append(-sizes, sizes), independent, is_ample=is_ample), by_step
        )


@dataclass(frozen=True, eq=False)
class _Recalibrated(Marginals):
    inner: Distribution
    widths: Widths
    training: Series

    def quantile(self, p: Array) -> Array:
        centre, below, above = _centre_and_deviations(self.inner, self.training)
        errors = (
            self.widths.errors.quantile(p)[:, None, None] * self.widths.by_step[: centre.shape[1]]
        )
        return np.asarray(centre + errors * np.where(errors < 0, below, above))


@dataclass(frozen=True)
class _CalibratedFit(Adjusted):
    """A fitted model whose intervals are its own, times the quantiles of measured errors."""

    widths: Widths
    training: Series

    def summarise(self) -> FitSummary:
        return dataclasses.replace(super().summarise(), checked=True)

    def adjust(self, series: Series, origins: Positions, horizon: int) -> tuple[Series, Restore]:
        return series, self._restore

    def _restore(self, found: Distribution) -> Distribution:
        return _Recalibrated(
            found.mean, found, self.widths, self.training, joined_by=found.dependence
        )


@dataclass(frozen=True)
class Calibrated(Wrapper):
    """Measures errors across series where there are enough, and else at many origins of each."""

    widths: Widths | None = None

    revision = 2

    def traits(self) -> Traits:
        return Traits(learns_across=True, fits_horizon=True)

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Self:
        widths = None
        if len(panel) >= FEWEST_SERIES:
            trials = inner_panel_backtest(self.inner, panel, context, MOST_SERIES)
            widths = Widths.of(list(trials.values()))
        return dataclasses.replace(self, inner=self.inner.fit_panel(panel, context), widths=widths)

    def fit(self, history: Series, context: FitContext) -> Fitted:
        fitted = self.inner.fit(history, context)
        try:
            held_out = min(max(len(history) // 4, 2 * context.horizon), len(history) // 2)
            widths = self.widths or Widths.of(
                [inner_backtest(self.inner, history, held_out, context)]
            )
        except SkipTask as reason:
            return Adjusted(fitted, notes=[f"not calibrated, as on less of the series it {reason}"])
        return _CalibratedFit(fitted, widths, history)
