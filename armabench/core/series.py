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
    """Equally spaced values, oldest first. A gap is NaN."""

    values: Array
    period: int = 1  # the shortest of `periods`, rounded
    name: str = ""
    times: Dates | None = None  # on the local clock; None without dates
    times_ahead: Dates | None = None  # those of the horizon
    periods: tuple[float, ...] = ()  # a year is 52.18 weeks, or 365.25 days
    past: Mapping[str, Array] = field(default_factory=dict)  # as long as `values`
    known: Mapping[str, Array] = field(default_factory=dict)  # runs on over the horizon
    # By whether a date is taken as its step's "start" or "end", the likelier first.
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
        """Return what a forecast from `origin` may see, as copies, so that nothing later can be
        reached.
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
        """Return a stretch of the series with its own horizon, as far as this series has one."""
        return self.until(stop, np.iinfo(np.int32).max, start)

    def with_values(self, values: Array) -> "Series":
        return replace(self, values=values)
