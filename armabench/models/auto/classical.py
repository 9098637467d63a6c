"""The models that `auto` fits to each series by itself."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from armabench.core.contract import FitContext, FitSummary, Fitted
from armabench.core.derived import Stacked
from armabench.core.distributions import Scaled
from armabench.core.errors import count
from armabench.core.forecast import Forecast
from armabench.core.gaps import last_observed, observed
from armabench.core.series import Positions, Series
from armabench.core.tails import ErrorSample
from armabench.core.tree import Forecaster, Prefitted
from armabench.evaluation.asking import ask
from armabench.evaluation.backtest import actuals, training_start
from armabench.kernels.sarima.options import ArimaOptions
from armabench.models.compose.combine import Combination, Combined, Member
from armabench.models.compose.effects import AroundEffect
from armabench.models.compose.wrapper import Adjusted, Restore, unchanged
from armabench.models.statistical.ces import Ces
from armabench.models.statistical.ets import Ets
from armabench.models.statistical.fast_arima import ArimaSearch, frozen
from armabench.models.statistical.theta import Theta

if TYPE_CHECKING:
    from armabench.models.statistical.arima_regression import ArimaRegression

FEWEST_POINTS = 6
SMOOTHED_POINTS, SMOOTHED_SEASONS = 300, 12  # smoothing forgets the rest, so it is not fitted on it
ARIMA_POINTS, LONGEST_KEPT_SEASON = 5000, 2016  # or three seasons, up to a week of 5 minutes
ARIMA = ArimaSearch(ArimaOptions(average=True))
POOR_AICC = 0.5  # for each point: one-step errors about 30% larger
AMPLE_POINTS, CLEARLY_WORSE = 500, 1.1  # a one-step error this many times the best's, on so many
AMPLE_PLAIN_POINTS = 200  # without a season


@dataclass(frozen=True)
class _FromLatest(Adjusted):
    start: int

    def summarise(self) -> FitSummary:
        summary = super().summarise()
        warm_up = None if summary.warm_up is None else self.start + summary.warm_up
        return dataclasses.replace(summary, warm_up=warm_up)

    def adjust(self, series: Series, origins: Positions, horizon: int) -> tuple[Series, Restore]:
        return series.between(self.start, len(series)), unchanged


def _fit_latest(fit: Callable[[Series], Fitted], history: Series, points: int) -> Fitted:
    """Fit a model to no more than the latest `points` values."""
    last = last_observed(history.values) + 1
    if not (start := training_start(history.values, last, points)):
        return fit(history)
    return _FromLatest(fit(history.between(start, len(history))), start)


@dataclass(frozen=True)
class _Smoother(Member):
    """A smoother of the latest values, less what the ARIMA's regression explains."""

    points: int = SMOOTHED_POINTS
    regression: "ArimaRegression | None" = None

    def fit(self, history: Series, context: FitContext) -> Fitted:
        def smooth(series: Series) -> Fitted:
            return _fit_latest(lambda seen: self.inner.fit(seen, context), series, self.points)

        if not (self.regression and self.regression.has_terms):
            return smooth(history)
        effect, period = self.regression.effect, self.regression.errors.model.period
        rest = Series(history.values - effect(history, len(history)).mean, period)
        return AroundEffect(smooth(rest), effect)


SMOOTHERS = (
    _Smoother(Ets(), "ETS", 0.75),
    _Smoother(Ces(), "CES", 1.25),
    _Smoother(Theta(optimised=True), "Theta"),
)


class Classical(Forecaster):
    """The mean of an ARIMA and three smoothers."""

    @property
    def description(self) -> str:
        return "on the latest values, the mean of those that fit"

    @property
    def children(self) -> Sequence[Forecaster]:
        return (Member(ARIMA, "ARIMA"), *SMOOTHERS)

    def fit(self, history: Series, context: FitContext) -> Fitted:
        weekly = max((p for p in history.periods if p <= LONGEST_KEPT_SEASON), default=1)
        points = max(ARIMA_POINTS, round(3 * weekly))
        return _fit_latest(lambda seen: _fit_members(seen, context), history, points)


def _fit_members(history: Series, context: FitContext) -> Combination:
    rule, members, notes, regression = Combined([], forgiving=True), [], [], None
    try:
        regression = ARIMA.regression(history, context)
        members.append(Member(Prefitted(frozen(regression)), "ARIMA"))
    except Exception as error:
        notes.append(rule.excuse("ARIMA", error))
    period = regression.errors.model.period if regression else history.period
    points = max(SMOOTHED_POINTS, SMOOTHED_SEASONS * period)
    members += [dataclasses.replace(m, points=points, regression=regression) for m in SMOOTHERS]
    combination = dataclasses.replace(rule, members=members, notes=notes).fit(history, context)

    fits = {member.name: member.fitted for member in combination.members}
    poor = ["CES"] if _ces_is_poor(fits, min(len(history), points)) else []
    if len(history) >= (AMPLE_POINTS if period > 1 else AMPLE_PLAIN_POINTS):
        poor += _worse_than_arima(combination, history, min(context.horizon, 12))
    kept = [member for member in combination.used if member.name not in poor]
    return Combination(rule, kept, [*combination.notes, *combination.failures.values()])


def _ces_is_poor(fits: dict[str, Fitted], points: int) -> bool:
    """Tell whether CES's likelihood is far below ETS's, as where it has bent a trend."""
    if not fits.keys() >= {"CES", "ETS"}:
        return False
    ces, ets = (fits[name].summarise().aicc or 0.0 for name in ("CES", "ETS"))
    return ces - ets > POOR_AICC * points


def _worse_than_arima(combination: Combination, history: Series, horizon: int) -> list[str]:
    """Name the smoothers that a long series shows not to suit it, as when it reverts to a mean."""
    origins = np.arange(len(history) - SMOOTHED_POINTS // 2 - horizon, len(history) - horizon)
    actual, errors = actuals(history.values, origins, horizon), {}
    for place, (fitted, name, _) in enumerate(combination.members):
        try:
            errors[name] = np.nanmean((ask(fitted, history, origins, horizon).mean - actual) ** 2)
        except Exception as error:
            combination.failures[place] = combination.rule.excuse(name, error)
    allowed = CLEARLY_WORSE * errors.get("ARIMA", np.inf)
    return [name for name, error in errors.items() if error > allowed]


@dataclass(frozen=True)
class TooShort(Fitted):
    """The mean of the last three values, with intervals that say how little that is."""

    summary: FitSummary

    @classmethod
    def of(cls, history: Series) -> "TooShort":
        points = count(len(observed(history.values)), "point")
        note = f"too short for any model ({points}), so this is only the mean of its last values"
        return cls(FitSummary("mean of the last values", notes=[note]))

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        rows, growth = [], np.sqrt(np.arange(horizon) + 1.0)[None]
        for origin in origins:
            recent = observed(series.values[:origin])[-FEWEST_POINTS:]
            # With no more to go on, a change of a quarter of the level counts as one more change.
            errors = ErrorSample.of(np.append(np.diff(recent), recent.mean() / 4), len(recent) + 2)
            rows.append(Scaled(np.full((1, horizon), recent[-3:].mean()), growth, errors.quantile))
        return Forecast.of(Stacked.of(rows))
