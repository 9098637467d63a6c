"""Calendars: how dates map to positions, what the period is, and which dates come next.

A time is an int64: microseconds since 1970 or, for undated series, a step number.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from armabench.core.contract import Positions

SECOND = 1_000_000
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86_400 * SECOND
LONGEST_DAILY_SEASON = 288
TELLING = 100_000  # this many first times show the calendar
JITTER = 0.3  # of a step: weekly dates moved by a holiday, or a logger's drifting clock


def to_dates(times: Any, unit: str = "us") -> Any:
    return np.asarray(times, dtype=np.int64).astype("M8[us]").astype(f"M8[{unit}]")


def to_times(dates: Any) -> Positions:
    return np.asarray(dates).astype("M8[us]").astype(np.int64)


@dataclass(frozen=True)
class Calendar:
    unit: Literal["step", "time", "month", "weekday"] = "step"
    size: int = 1  # steps, microseconds or months
    day: int = 1  # of the month; 31 stands for its last
    weekdays: str = "1111100"  # Monday first
    consecutive: bool = False  # rows follow each other, whatever their dates skip

    @property
    def dated(self) -> bool:
        return self.unit != "step"

    @property
    def name(self) -> str:
        if self.unit == "month":
            names = {1: "monthly", 3: "quarterly", 6: "half-yearly", 12: "yearly"}
            return names.get(self.size, f"every {self.size} months")
        if self.unit != "time":
            return "trading days" if self.dated else "undated"
        units = [(7 * DAY, "week"), (DAY, "day"), (HOUR, "hour"), (MINUTE, "minute")]
        length, noun = next((u for u in units if self.size % u[0] == 0), (SECOND, "second"))
        names = {7 * DAY: "weekly", DAY: "daily", HOUR: "hourly"}
        return names.get(self.size, f"every {self.size / length:g} {noun}s")

    @property
    def period(self) -> int:
        """The shortest natural season: a day, a week or a year."""
        if self.unit == "step" or self.consecutive:
            return 1
        if self.unit == "weekday":
            return self.weekdays.count("1")
        if self.unit == "month":
            return 12 // self.size if 12 % self.size == 0 else 1
        cycles = (MINUTE, HOUR, DAY, 7 * DAY, 364 * DAY)
        fitting = [cycle // self.size for cycle in cycles if cycle % self.size == 0]
        steps = [n for n in fitting if 1 < n <= LONGEST_DAILY_SEASON]
        return (DAY // self.size if DAY / self.size in steps else steps[0]) if steps else 1

    def locate(self, times: Positions) -> tuple[Positions, NDArray[np.bool_]]:
        """Each sorted time's position from the first, and whether it is off the calendar."""
        if self.consecutive:
            return np.arange(len(times)), np.zeros(len(times), bool)
        if self.unit in ("step", "time") and (times[1:] - times[:-1] == self.size).all():
            return np.arange(len(times)), np.zeros(len(times), bool)
        if self.unit == "weekday":
            days = to_dates(times, "D")
            exact = np.busday_count(days[0], days, self.weekdays)
            exact = exact + 0.5 * ~np.is_busday(days, self.weekdays)
        else:
            counts = to_dates(times, "M").astype(np.int64) if self.unit == "month" else times
            exact = (counts - counts[0]) / self.size
        positions = np.round(exact).astype(np.int64)
        off = np.abs(exact - positions) > (JITTER if self.unit == "time" else 0)
        off[1:] |= positions[1:] == positions[:-1]
        return positions, off

    def advance(self, time: int, steps: Positions) -> Positions:
        if self.unit in ("step", "time"):
            return time + self.size * steps
        if self.unit == "weekday":
            days = np.busday_offset(to_dates(time, "D"), steps, "backward", self.weekdays)
        else:
            months = to_dates(time, "M") + self.size * steps
            days = np.minimum(
                months.astype("M8[D]") + (self.day - 1), (months + 1).astype("M8[D]") - 1
            )
        return to_times(days) + time % DAY


def _commonest(values: Positions) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])


def infer(times: Positions, *, dated: bool = True) -> Calendar:
    """The likeliest calendar of sorted, distinct times. `locate` tells whether all fit it."""
    if len(times) < 2:
        return Calendar("time", DAY) if dated else Calendar()
    steps = np.diff(times[:TELLING])
    if not dated:
        return Calendar("step", _commonest(steps))
    if np.median(steps) < 0.9 * DAY:
        size = _commonest(steps)
        if np.mean(steps == size) < 0.5 and size > MINUTE / 2:
            size = _commonest(np.round(steps / MINUTE).astype(np.int64).clip(1)) * MINUTE
        return Calendar("time", size)
    days = _commonest(np.round(steps / DAY).astype(np.int64).clip(1))
    if days >= 27 and (len(times) < 4 or np.ptp(steps) or days in (365, 366)):
        months = to_dates(times, "M")
        day = (to_dates(times, "D") - months.astype("M8[D]")).astype(np.int64) + 1
        usual = _commonest(day) if np.ptp(day) == 0 or day.min() < 25 else 31
        at_end = (to_dates(times + DAY, "M") != months).all()
        size = max(_commonest(np.diff(months).astype(np.int64)), 1)
        return Calendar("month", size, 31 if at_end else usual)
    return (
        _working_week(times)
        if days == 1 or _is_working_week(times)
        else Calendar("time", days * DAY)
    )


def _is_working_week(times: Positions) -> bool:
    """A Friday and the Monday after it, alone, are trading days and not every third day."""
    return len(times) == 2 and int(np.busday_count(*to_dates(times, "D"))) == 1


def _working_week(times: Positions) -> Calendar:
    """Daily, or trading days if some days of the week never occur."""
    days = to_dates(times, "D").astype(np.int64)
    seen = np.bincount((days + 3) % 7, minlength=7) > 0  # 1970-01-01 was a Thursday
    if len(days) >= 15 and not seen.all():
        mask = "".join("1" if day else "0" for day in seen)
    elif not seen[5:].any() and (days[0] + 3) // 7 != (days[-1] + 3) // 7:
        mask = "1111100"
    else:
        return Calendar("time", DAY)
    # An absent working day is a holiday, not a gap. Holidays also shift the weekly season.
    positions, _ = Calendar("weekday", weekdays=mask).locate(times)
    return Calendar("weekday", weekdays=mask, consecutive=bool(positions[-1] >= len(times)))


@dataclass(frozen=True)
class Timeline:
    """The times of a series' positions. Simulated series have none: a position is its own time."""

    calendar: Calendar = Calendar()
    times: Positions | None = None

    def at(self, positions: Positions) -> Any:
        """Dates, as coarse as they can be, or step numbers. Positions may lie past the end."""
        if self.times is None:
            return positions
        last = len(self.times) - 1
        times = self.times[np.minimum(positions, last)]
        if (future := positions > last).any():
            times[future] = self.calendar.advance(int(self.times[last]), positions[future] - last)
        if not self.calendar.dated:
            return times
        whole_days = not (self.times[:50] % DAY).any() and not (times % DAY).any()
        return to_dates(times, "D" if whole_days else "us" if (times % SECOND).any() else "s")

    def label(self, position: int) -> str:
        return str(self.at(np.array([position]))[0]).replace("T", " ")
