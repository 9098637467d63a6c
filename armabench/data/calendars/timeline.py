"""The times of a series' positions, and the clock that they are on."""

import datetime
import re
import zoneinfo
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from armabench.core.errors import InputError
from armabench.core.series import Dates, Mask, Positions
from armabench.data.calendars.calendar import DAY, HOUR, SECOND, Calendar, to_dates, to_times

if TYPE_CHECKING:
    import pandas as pd


def zone_of(name: str) -> datetime.tzinfo:
    """Look up a name such as Europe/Berlin, or an offset such as +02:00. Raises ValueError."""
    if offset := re.fullmatch(r"([+-])(\d\d):(\d\d)", name):
        span = datetime.timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return datetime.timezone(span if offset[1] == "+" else -span)
    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name} is not a time zone; write it as Europe/Berlin or UTC") from None


def to_local(universal: Positions, zone: str) -> Positions:
    import pandas as pd

    moments = pd.DatetimeIndex(to_dates(universal), tz="UTC").tz_convert(zone_of(zone))
    return to_times(moments.tz_localize(None).to_numpy())


def with_zone(local: Dates, zone: str) -> "pd.DatetimeIndex":
    """Attach a zone to local times.

    An hour that the clock repeats is taken at its first passing.
    """
    import pandas as pd

    first = np.ones(len(local), bool)
    moments = pd.DatetimeIndex(local.astype("M8[us]"))
    return moments.tz_localize(zone_of(zone), ambiguous=first, nonexistent="shift_forward")


def time_span(text: str, *, dated: bool) -> tuple[int, int]:
    """Return the first time that a date such as 2019-06 covers, and the first that it does not."""
    if not dated:
        if not text.isdigit():
            raise InputError(f"{text} is a date, and the series has none; give a step number")
        return int(text), int(text) + 1
    length = 1
    if quarter := re.fullmatch(r"(?i)(\d{4})-?q(\d)", text):
        text, length = f"{quarter[1]}-{3 * int(quarter[2]) - 2:02}", 3
    elif text.isdigit() and len(text) != 4:
        raise InputError(f"{text} is not a date. Write it as 2016-02-28, 2016-02, 2016-Q1 or 2016")
    date = np.datetime64(text)
    return int(to_times(date)), int(to_times(date + length))


def in_range(times: Positions, start: str | None, end: str | None, *, dated: bool) -> Mask:
    keep = np.ones(len(times), bool)
    if start:
        keep &= times >= time_span(start, dated=dated)[0]
    if end:
        keep &= times < time_span(end, dated=dated)[1]
    if not keep.any():
        raise InputError("no row lies between start and end; widen them")
    return keep


@dataclass(frozen=True, eq=False)
class Timeline:
    """Simulated series have no times: a position is its own. Times may run on past the values."""

    calendar: Calendar = field(default_factory=Calendar)
    times: Positions | None = None

    def raw(self, positions: Positions) -> Positions:
        """Return each position's time as a whole number. Positions may lie past the end."""
        if self.times is None:
            return positions
        last = len(self.times) - 1
        times = self.times[np.minimum(positions, last)]
        if (future := positions > last).any():
            times[future] = self.calendar.advance(int(self.times[last]), positions[future] - last)
        return times

    def at(self, positions: Positions) -> np.ndarray:
        """Return dates on the local clock, as coarse as they can be, or step numbers."""
        times = self.raw(positions)
        if self.times is None or not self.calendar.dated:
            return times
        whole_days = not (self.times[:50] % DAY).any() and not (times % DAY).any()
        return to_dates(times, "D" if whole_days else "us" if (times % SECOND).any() else "s")

    def label(self, position: int) -> str:
        return str(self.at(np.array([position]))[0]).replace("T", " ")

    def ahead(self, origin: int, horizon: int) -> "tuple[Positions, np.ndarray | pd.DatetimeIndex]":
        """Return the next times that will really occur, and how many positions past `origin` each
        lies.

        A clock change skips positions or passes them twice. Dates that cannot be told are steps.
        """
        calendar, steps = self.calendar, np.arange(horizon)
        if not calendar.continues and self.times is not None and origin + horizon > len(self.times):
            return steps, origin + steps
        if calendar.zone is None:
            return steps, self.at(origin + steps)
        if calendar.unit != "time" or calendar.size > HOUR or HOUR % calendar.size:
            return steps, with_zone(self.at(origin + steps), calendar.zone)
        import pandas as pd

        before = self.raw(np.array([origin - 1]))
        zone = zone_of(calendar.zone)
        last = pd.Timestamp(to_dates(before)[0]).tz_localize(zone, False, "shift_backward")
        if calendar.last_moment is not None:
            moment = pd.Timestamp(calendar.last_moment, unit="us", tz="UTC").tz_convert(zone)
            last = moment if abs(moment - last) <= pd.Timedelta(HOUR, "us") else last
        step = pd.Timedelta(calendar.size, "us")
        moments = pd.date_range(last + step, periods=horizon, freq=step).as_unit("us")
        local = to_times(moments.tz_localize(None).to_numpy())
        return np.rint((local - before[0]) / calendar.size).astype(np.int64).clip(1) - 1, moments
