"""Dates that stand out every year, such as Christmas, taken out before a fit and put back after."""

from dataclasses import dataclass

import numpy as np

from armabench.core.contract import FitContext, Fitted
from armabench.core.errors import listing
from armabench.core.gaps import interpolated
from armabench.core.series import YEAR_IN_DAYS, Dates, Positions, Series
from armabench.models.compose.effects import Effect, fit_around
from armabench.models.compose.wrapper import Wrapper
from armabench.models.features.regressors import to_length

STRIKING = 5.0  # robust deviations, in every year, that make a date special


def month_and_day(times: Dates) -> Positions:
    """Return each date's month and day as one number: 1225 for the 25th of December."""
    months = times.astype("M8[M]")
    days = (times.astype("M8[D]") - months).astype(np.int64) + 1
    return np.asarray((months.astype(np.int64) % 12 + 1) * 100 + days)


def _is_daily(times: Dates | None) -> bool:
    return times is not None and np.diff(times[:10]).min() == np.timedelta64(1, "D")


def special_dates(history: Series) -> dict[int, float]:
    """Return the dates of a daily series that stand out in every year, with their usual effect."""
    if history.times is None or len(history) < 2 * YEAR_IN_DAYS or not _is_daily(history.times):
        return {}
    week, y = history.period if history.period <= 7 else 7, interpolated(history.values)
    padded = np.pad(y, 3 * week, constant_values=np.nan)
    same_weekday = np.lib.stride_tricks.sliding_window_view(padded, 6 * week + 1)[:, ::week]
    usual = np.nanmedian(np.delete(same_weekday, 3, axis=1), axis=1)
    surprise = history.values - usual
    surprise[(usual == 0) & (y == 0)] = np.nan  # a day that is shut anyway shows nothing
    for column in history.known.values():  # what a flag explains is left to that flag
        flag = to_length(column, len(history))
        if np.isin(flag, (0, 1)).all() and (on := (flag == 1) & ~np.isnan(surprise)).any():
            surprise[on] -= np.median(surprise[on])
    size = np.abs(np.nan_to_num(surprise)[~np.isnan(history.values)])
    noise = max(1.48 * np.median(size), np.quantile(size, 0.9) / 1.645)
    dates, found = month_and_day(history.times), {}
    for date in np.unique(dates[np.abs(surprise) > STRIKING * noise]).tolist():
        years = surprise[(dates == date) & ~np.isnan(surprise)]
        steady = np.quantile(years * np.sign(years.sum()), 0.2, method="lower")
        if len(years) > 1 and steady > STRIKING * noise > 0:
            found[date] = float(np.median(years[-4:]))
    return found


@dataclass(frozen=True)
class WithSpecialDates(Wrapper):
    """The model gets the series without their effects, which come back on their own dates."""

    def fit(self, history: Series, context: FitContext) -> Fitted:
        if not (special := special_dates(history)):
            return self.inner.fit(history, context)
        by_date = np.zeros(1232)
        by_date[list(special)] = list(special.values())

        def effect_of(series: Series, length: int) -> Effect:
            assert series.clock is not None
            return Effect(by_date[month_and_day(series.clock)].take(np.arange(length), mode="clip"))

        names = listing(f"{date // 100:02}-{date % 100:02}" for date in special)
        notes = [f"every year, {names} stands out"]
        return fit_around(self.inner, history, context, effect_of, notes)
