"""One series as a model sees it, and the only ways to cut or transform it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Positions = NDArray[np.int64]
Mask = NDArray[np.bool_]
Dates = NDArray[np.datetime64]

YEAR_IN_DAYS = 365.25
HOLIDAYS = "holidays"  # the known column that counts them; each one's own is "holidays=Its name"
# For each such column, the day that dates the step of each holiday in it.
HolidaySteps = Mapping[str, Dates]


def count_in_steps(days: Dates, times: Dates) -> Array:
    """Count how many of the sorted `days` each time falls on."""
    own = times.astype("M8[D]")
    return np.asarray(days.searchsorted(own, "right") - days.searchsorted(own), dtype=float)


@dataclass(frozen=True)
class Series:
    """Equally spaced values with their dates and regressors, as a model sees them.

    Args:
        values: the series, oldest first. A gap is NaN.
        period: the shortest of `periods`, rounded; 1 without a season.
        name: the series' name.
        times: the values' dates on the local clock; None without dates.
        times_ahead: the dates of the horizon.
        periods: every season's length, such as 7 and 365.25 for daily data.
        past: regressors that are as long as `values`, by name.
        known: regressors that run on over the horizon, by name.
        holidays: the steps that hold each holiday, by whether a date is taken as its step's
            "start" or "end", the likelier first.

    Example:
        >>> len(Series(np.arange(36.0), period=12))
        36
    """

    values: Array
    period: int = 1
    name: str = ""
    times: Dates | None = None
    times_ahead: Dates | None = None
    periods: tuple[float, ...] = ()
    past: Mapping[str, Array] = field(default_factory=dict)
    known: Mapping[str, Array] = field(default_factory=dict)
    holidays: Mapping[str, HolidaySteps] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.periods and self.period > 1:
            object.__setattr__(self, "periods", (self.period,))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def clock(self) -> Dates | None:
        """The times, with those of the horizon."""
        if self.times is None or self.times_ahead is None or not len(self.times_ahead):
            return self.times
        return np.concatenate([self.times, self.times_ahead])

    def until(self, origin: int, horizon: int = 0, start: int = 0) -> "Series":
        """Return what a forecast may see, as copies, so that nothing later can be reached.

        Args:
            origin: the position of the first value that is left out.
            horizon: how far past the origin the dates and the `known` columns run on.
            start: the position of the first value that is kept.

        Example:
            >>> past = Series(np.arange(6.0), known={"price": np.ones(6)}).until(3, horizon=2)
            >>> len(past), len(past.known["price"])
            (3, 5)
        """
        clock, stop = self.clock, origin + horizon
        return Series(
            self.values[start:origin].copy(),
            self.period,
            self.name,
            None if clock is None else clock[start:origin].copy(),
            None if clock is None else clock[origin:stop].copy(),
            self.periods,
            {name: column[start:origin].copy() for name, column in self.past.items()},
            {name: column[start:stop].copy() for name, column in self.known.items()},
            self.holidays,
        )

    def between(self, start: int, stop: int) -> "Series":
        """Return a stretch of the values, with all the later dates and `known` columns.

        Args:
            start: the position of the first value that is kept.
            stop: the position of the first value that is left out.

        Example:
            >>> Series(np.arange(6.0)).between(2, 4).values.tolist()
            [2.0, 3.0]
        """
        return self.until(stop, np.iinfo(np.int32).max, start)

    def with_values(self, values: Array) -> "Series":
        """Return the series with other values, and the same dates and regressors.

        Args:
            values: as many as it has now.

        Example:
            >>> Series(np.ones(24), period=12).with_values(np.zeros(24)).period
            12
        """
        return replace(self, values=values)
