"""A model of the latest values alone, for one that is slow or forgetful."""

import dataclasses
from dataclasses import dataclass

from armabench.core.contract import FitContext, FitSummary, Fitted
from armabench.core.gaps import last_observed
from armabench.core.series import Positions, Series
from armabench.evaluation.backtest import training_start
from armabench.models.compose.wrapper import Adjusted, Restore, Wrapper, unchanged

# A fit costs about the length times the period.
WORK, FEWEST_CYCLES = 5000, 6


def latest_start(history: Series, points: int) -> int:
    """Return where the last `points` values up to the last observed one begin."""
    return training_start(history.values, last_observed(history.values) + 1, points)


def _view(series: Series, start: int) -> Series:
    return Series(series.values[start:], series.period, periods=series.periods[:1])


@dataclass(frozen=True)
class _FromLatest(Adjusted):
    start: int

    def summarise(self) -> FitSummary:
        summary = super().summarise()
        warm_up = None if summary.warm_up is None else self.start + summary.warm_up
        return dataclasses.replace(summary, warm_up=warm_up)

    def adjust(self, series: Series, origins: Positions, horizon: int) -> tuple[Series, Restore]:
        return _view(series, self.start), unchanged


class OnLatest(Wrapper):
    """Shows a model the latest values with their first season, and no regressor."""

    @property
    def description(self) -> str:
        return "on the latest values"

    def fit(self, history: Series, context: FitContext) -> Fitted:
        start = latest_start(history, max(WORK // history.period, FEWEST_CYCLES * history.period))
        return _FromLatest(self.inner.fit(_view(history, start), context), start)
