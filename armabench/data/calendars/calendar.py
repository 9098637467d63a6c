"""Calendars: how dates map to positions, what the seasons are, and which dates come next.

A time is an int64: microseconds since 1970 on the local clock or, without dates, a step number.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from armabench.core.series import Dates, Mask, Positions

SECOND = 1_000_000
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86_400 * SECOND
WEEK, YEAR = 7 * DAY, 365 * DAY + 6 * HOUR
MONDAY = 4 * DAY  # 1970-01-05
LONGEST_FIRST_SEASON = 288
JITTER = 0.3  # of a step: weekly dates moved by a holiday, or a logger's drifting clock
MONTH_END = 31
WORKING_WEEK = "1111100"


def to_dates(times: ArrayLike, unit: str = "us") -> Dates:
    return np.asarray(times, dtype=np.int64).view("M8[us]").astype(f"M8[{unit}]", copy=False)


def to_times(dates: ArrayLike) -> Positions:
    return np.asarray(dates).astype("M8[us]").astype(np.int64)


def months_of(times: ArrayLike) -> Positions:
    return to_dates(times, "M").astype(np.int64)


def days_of_month(times: Positions) -> Positions:
    return np.asarray((to_dates(times, "D") - to_dates(times, "M")).astype(np.int64) + 1)


def on_day(months: Positions, day: Positions | int) -> Dates:
    """Return that day of each month, or its last if it is shorter."""
    first = months.astype("M8[M]")
    return np.asarray(
        np.minimum(first.astype("M8[D]") + (day - 1), (first + 1).astype("M8[D]") - 1)
    )


@dataclass(frozen=True)
class Calendar:
    """| unit | what | described by |
    |---|---|---|
    | step, time | evenly spaced numbers or times | `size` |
    | weekday | some days of each week | `weekdays` |
    | hours | some times of each week | `slots`, from Monday's midnight; `size` between neighbours |
    | month | every `size` months | `day`, or the `nth` of `weekdays`; `roll` moves a closed day |
    | half_month | two or three times a month | `slots`, the days; `roll` |
    | fiscal | whole weeks, 52 or 53 to a year | `slots`, the weeks of each step; `long_year` |
    """

    unit: Literal["step", "time", "weekday", "hours", "month", "half_month", "fiscal"] = "step"
    size: int = 1  # steps, microseconds or months
    day: int = 1
    weekdays: str = WORKING_WEEK  # Monday first
    consecutive: bool = False  # rows follow each other, whatever their dates skip
    slots: tuple[int, ...] = ()
    nth: int | None = None  # from 0, or -1 for the last
    roll: Literal["forward", "backward"] | None = None
    anchor: int = 0  # the date that ends the last of `slots`
    # The step that gets a 53rd week, and the earliest date that its end may have, in some year.
    long_year: tuple[int, ...] = ()
    continues: bool = True  # whether later dates can be told; if not, forecasts get steps
    season: int = 0  # of numbered steps that have one, such as weeks of the year
    zone: str | None = None
    last_moment: int | None = None  # in UTC, where the data ends in an hour that the clock repeats

    @property
    def dated(self) -> bool:
        return self.unit != "step"

    @property
    def fiscal_steps(self) -> int:
        """The number of steps in a fiscal year."""
        return 52 * len(self.slots) // sum(self.slots)

    @property
    def name(self) -> str:
        if self.unit == "month":
            names = {1: "monthly", 3: "quarterly", 6: "half-yearly", 12: "yearly"}
            return names.get(self.size, f"every {self.size} months")
        if not self.continues and self.unit != "half_month":
            return "on no regular calendar"
        if self.unit in ("time", "hours"):
            units = [(WEEK, "week"), (DAY, "day"), (HOUR, "hour"), (MINUTE, "minute")]
            length, noun = next((u for u in units if self.size % u[0] == 0), (SECOND, "second"))
            names = {WEEK: "weekly", DAY: "daily", HOUR: "hourly"}
            name = names.get(self.size, f"every {self.size / length:g} {noun}s")
            return f"{name} in business hours" if self.unit == "hours" else name
        if self.unit == "fiscal":
            return {4: "13-week quarters", 12: "4-4-5 months", 13: "4-week periods"}[
                self.fiscal_steps
            ]
        if self.unit == "half_month":
            return "twice a month" if len(self.slots) == 2 else "three times a month"
        return "trading days" if self.dated else "undated"

    @property
    def periods(self) -> tuple[float, ...]:
        """The natural seasons, shortest first: of a day, a week and a year."""
        if self.unit in ("fiscal", "half_month"):
            return (self.fiscal_steps if self.unit == "fiscal" else 12 * len(self.slots),)
        if self.unit == "step" or self.consecutive:
            return (self.season,) if self.season else ()
        if self.unit == "month":
            return (12 // self.size,) if 12 % self.size == 0 and self.size < 12 else ()
        if self.unit != "time":
            week = len(self.slots) or self.weekdays.count("1")
            per_day = set(
                np.unique(np.array(self.slots, int) // DAY, return_counts=True)[1].tolist()
            )
            found = [per_day.pop() if len(per_day) == 1 else 1, week, round(week * YEAR / WEEK, 2)]
            return tuple(dict.fromkeys(period for period in found if period > 1))
        steps: list[float] = [
            c // self.size for c in (MINUTE, HOUR, DAY, WEEK) if c % self.size == 0
        ]
        if DAY / self.size <= LONGEST_FIRST_SEASON:  # nothing much repeats by the hour
            steps = [n for n in steps if n >= DAY / self.size]
        if steps or 364 * DAY % self.size == 0:
            year = round(YEAR / self.size, 2)
            steps.append(int(year) if year == int(year) else year)
        steps = [n for n in steps if n >= 2]
        return tuple(steps) if steps and round(steps[0]) <= 366 else ()

    def _count(self, times: Positions) -> tuple[Positions, Mask]:
        """Return each time's number on this calendar, from an arbitrary zero, and whether it is off
        it.
        """
        if self.unit == "weekday":
            days = to_dates(times, "D")
            number = np.busday_count(np.datetime64("1970-01-01"), days, self.weekdays)
            return np.asarray(number), ~np.is_busday(days, self.weekdays)
        if self.unit == "hours":
            weeks, within = np.divmod(times - MONDAY, WEEK)
            slot = np.searchsorted(self.slots, within).clip(max=len(self.slots) - 1)
            return weeks * len(self.slots) + slot, np.array(self.slots)[slot] != within
        if self.unit == "half_month":
            early = times + (
                3 * DAY if self.slots[0] < 4 else -3 * DAY if self.slots[-1] > 27 else 0
            )
            day = days_of_month(times) + 30 * (months_of(times) - months_of(early))
            distances = np.abs(day[:, None] - np.minimum(self.slots, 30))
            number = len(self.slots) * months_of(early) + distances.argmin(axis=1)
            return number, distances.min(axis=1) > 4
        if self.unit == "fiscal":
            since = times - self.anchor
            return np.rint(since / (YEAR / self.fiscal_steps)).astype(np.int64), since % WEEK > 0
        counts = months_of(times + self.slack) if self.unit == "month" else times
        exact = (counts - counts[0]) / self.size
        number = np.rint(exact).astype(np.int64)
        slack = JITTER if self.unit == "time" else 0
        if self.zone and self.size == 3 * HOUR:  # even in UTC, so a clock change moves it an hour
            slack = 0.34
        return number, np.abs(exact - number) > slack

    def locate(self, times: Positions) -> tuple[Positions, Mask]:
        """Return each sorted time's position from the first, and whether it is off the calendar."""
        even = self.unit in ("step", "time") and (times[1:] - times[:-1] == self.size).all()
        if self.consecutive or even:
            return np.arange(len(times)), np.zeros(len(times), bool)
        number, off = self._count(times)
        off[1:] |= number[1:] == number[:-1]
        return number - number[0], off

    def _rolled(self, days: Dates) -> Dates:
        return np.busday_offset(days, 0, self.roll, self.weekdays) if self.roll else days

    def advance(self, time: int, steps: Positions) -> Positions:
        """Return the times that lie these numbers of steps after one."""
        if self.unit in ("step", "time"):
            return time + self.size * steps
        number = self._count(np.array([time]))[0][0] + steps
        if self.unit == "hours":
            weeks, slot = np.divmod(number, len(self.slots))
            return np.asarray(MONDAY + weeks * WEEK + np.array(self.slots)[slot])
        if self.unit == "fiscal":
            return self._fiscal_ends(time, int(number[0] - steps[0]), int(steps.max()))[steps]
        if self.unit == "weekday":
            days = np.busday_offset(to_dates(time, "D"), steps, "backward", self.weekdays)
        elif self.unit == "half_month":
            months, slot = np.divmod(number, len(self.slots))
            days = self._rolled(on_day(months, np.array(self.slots)[slot]))
        else:
            months = months_of(time + self.slack) + self.size * steps
            if self.nth is None:
                days = self._rolled(on_day(months, self.day))
            else:
                days = np.busday_offset(
                    on_day(months + (self.nth < 0), 1), self.nth, "forward", self.weekdays
                )
        return to_times(days) + time % DAY

    @property
    def slack(self) -> int:
        """A closed day can move a date into the month next to its own. This moves it back."""
        if self.roll == "backward" and self.day < 4:
            return 3 * DAY
        return -3 * DAY if self.roll == "forward" and self.day > 27 else 0

    def _fiscal_ends(self, time: int, number: int, steps: int) -> Positions:
        ends = [time]
        for step in range(number, number + steps):
            end = ends[-1] + self.slots[step % len(self.slots)] * WEEK
            if self.long_year and step % self.fiscal_steps == self.long_year[0]:
                earliest = np.array([self.long_year[1]])
                years = round((end - earliest[0]) / YEAR)
                limit = on_day(months_of(earliest) + 12 * years, days_of_month(earliest))
                end += WEEK if end < to_times(limit)[0] else 0
            ends.append(end)
        return np.array(ends)
