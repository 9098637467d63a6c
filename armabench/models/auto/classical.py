"""The models that `auto` fits to each series by itself."""

import contextlib
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from armabench.core.contract import (
    FitContext,
    FitSummary,
    Fitted,
    Forecast,
    Levels,
    OnePassFitted,
    summary_of,
)
from armabench.core.errors import count
from armabench.core.gaps import observed
from armabench.core.series import Positions, Series
from armabench.core.tree import Forecaster, Prefitted
from armabench.evaluation.asking import from_origins
from armabench.evaluation.backtest import training_start
from armabench.kernels.sarima.options import ArimaOptions
from armabench.models.compose.combine import Combined, Member
from armabench.models.compose.effects import around_effect
from armabench.models.compose.wrapper import Wrapper, fitted_from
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
SMOOTHERS = (
    Member(Ets(), "ETS", 0.75),
    Member(Ces(), "CES", 1.25),
    Member(Theta(optimised=True), "Theta"),
)
POOR_AICC = 0.5  # for each point: one-step errors about 30% larger
AMPLE_POINTS, CLEARLY_WORSE = 500, 1.1  # a one-step error this many times the best's, on so many
AMPLE_PLAIN_POINTS = 200  # without a season


@dataclass(frozen=True)
class _Latest(Wrapper):
    """A model of the latest values only."""

    points: int

    def fit(self, history: Series, context: FitContext) -> Fitted:
        last = int(np.flatnonzero(~np.isnan(history.values))[-1]) + 1
        if not (start := training_start(history.values, last, self.points)):
            return self.inner.fit(history, context)
        fitted = self.inner.fit(history.between(start, len(history)), context)

        def forecasts(series: Series, origins: Positions, horizon: int, levels: Levels) -> Forecast:
            return from_origins(
                fitted, series.between(start, len(series)), origins - start, horizon, levels
            )

        summary = summary_of(fitted)
        warm_up = None if summary.warm_up is None else start + summary.warm_up
        return fitted_from(forecasts, dataclasses.replace(summary, warm_up=warm_up), fitted)


@dataclass(frozen=True)
class _OnTheRest(Wrapper):
    """A model of what the ARIMA's regressors and waves leave unexplained."""

    regression: "ArimaRegression"

    def fit(self, history: Series, context: FitContext) -> Fitted:
        effect = self.regression.effect(history, len(history)).mean
        rest = Series(history.values - effect, self.regression.errors.model.period)
        fitted = self.inner.fit(rest, context)
        return around_effect(fitted, self.regression.effect, summary_of(fitted))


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
        return _Latest(_Mean(), max(ARIMA_POINTS, round(3 * weekly))).fit(history, context)


class _Mean(Forecaster):
    def fit(self, history: Series, context: FitContext) -> Fitted:
        members, notes, regression = [], [], None
        try:
            regression = ARIMA.regression(history, context)
            members.append(Member(Prefitted(frozen(regression)), "ARIMA"))
        except Exception as error:
            notes.append(f"ARIMA was dropped: {error}")
        period = regression.errors.model.period if regression else history.period
        points = max(SMOOTHED_POINTS, SMOOTHED_SEASONS * period)
        smoothers = [dataclasses.replace(m, inner=_Latest(m.inner, points)) for m in SMOOTHERS]
        if regression and regression.has_terms:
            smoothers = [
                dataclasses.replace(m, inner=_OnTheRest(m.inner, regression)) for m in smoothers
            ]
        smoothers = _without_poor_ces(smoothers, history, context, min(len(history), points))
        if members and len(history) >= (AMPLE_POINTS if period > 1 else AMPLE_PLAIN_POINTS):
            smoothers = _that_fit(members[0], smoothers, history, context)
        return Combined([*members, *smoothers], forgiving=True, notes=notes).fit(history, context)


def _without_poor_ces(
    smoothers: list[Member], history: Series, context: FitContext, points: int
) -> list[Member]:
    """CES bends a straight trend upwards. Its likelihood, far below ETS's, then shows it."""
    ready, aicc = [], {}
    for member in smoothers:
        with contextlib.suppress(Exception):  # it fails again in the ensemble, which says so
            fitted = member.fit(history, context)
            member = dataclasses.replace(member, inner=Prefitted(fitted))
            aicc[member.name] = summary_of(fitted).aicc or 0.0
        ready.append(member)
    is_poor = aicc.get("CES", -np.inf) - aicc.get("ETS", np.inf) > POOR_AICC * points
    return [member for member in ready if not (is_poor and member.name == "CES")]


def _that_fit(
    arima: Member, smoothers: list[Member], history: Series, context: FitContext
) -> list[Member]:
    """A long series can show that smoothing does not suit it, as when it reverts to its mean."""
    horizon = min(context.horizon, 12)
    origins = np.arange(len(history) - SMOOTHED_POINTS // 2 - horizon, len(history) - horizon)
    actual = history.values[origins[:, None] + np.arange(horizon)]

    def error(fitted: Fitted) -> float:
        return float(
            np.nanmean((from_origins(fitted, history, origins, horizon, ()).mean - actual) ** 2)
        )

    kept, allowed = [], CLEARLY_WORSE * error(arima.fit(history, context))
    for member in smoothers:
        try:
            if not error(fitted := member.fit(history, context)) > allowed:
                kept.append(dataclasses.replace(member, inner=Prefitted(fitted)))
        except Exception:
            kept.append(member)  # it fails again in the ensemble, which says so
    return kept


@dataclass(frozen=True)
class TooShort(OnePassFitted):
    """The mean of the last three values, with intervals that say how little that is."""

    summary: FitSummary

    @classmethod
    def of(cls, history: Series) -> "TooShort":
        points = count(len(observed(history.values)), "point")
        note = f"too short for any model ({points}), so this is only the mean of its last values"
        return cls(FitSummary("mean of the last values", notes=[note]))

    def forecast_many(
        self, series: Series, origins: Positions, horizon: int, levels: Levels
    ) -> Forecast:
        from scipy import special

        recent = [observed(series.values[:origin])[-FEWEST_POINTS:] for origin in origins]
        mean = np.array([[values[-3:].mean()] * horizon for values in recent])
        # With no more to go on, a change of a quarter of the level counts as one more observation.
        steps = [np.append(np.diff(values), values.mean() / 4) for values in recent]
        deviation = np.outer(
            [np.sqrt(np.mean(s**2)) for s in steps], np.sqrt(np.arange(horizon) + 1)
        )
        freedom = np.array([[len(s) + 2] for s in steps])
        widths = {x: special.stdtrit(freedom, 0.5 + x / 200) * deviation for x in levels}
        return Forecast.symmetric(mean, widths)
