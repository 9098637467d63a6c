"""Real series, from rows of times and values to equally spaced arrays with gaps."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from armabench.core import limits
from armabench.core.contract import Array, Positions
from armabench.core.errors import InputError, count
from armabench.core.gaps import first_observed
from armabench.data.calendar import Calendar, Timeline, infer, to_times
from armabench.data.files.spelling import tidy

LEAST_FILLED = 0.1  # sparser dates are more likely mistyped than a calendar


class IrregularTime(InputError):
    """The message continues a sentence that starts with the time in `row`."""

    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row


@dataclass(frozen=True)
class Observed:
    name: str
    values: Array
    period: int
    timeline: Timeline


@dataclass(frozen=True)
class Loaded:
    series: list[Observed]
    source: str
    settled: dict[str, Any] = field(default_factory=dict)  # the keys that were guessed
    notes: list[str] = field(default_factory=list)

    def description(self) -> str:
        """What was read, in one line."""
        filled = [series for series in self.series if len(series.values)]
        first, points = filled[0], sum(len(series.values) for series in filled)
        calendars = {f"{s.timeline.calendar.name}, period {s.period}": None for s in filled}
        what = first.name if len(self.series) == 1 else count(len(self.series), "series")
        parts = [count(points, "point"), " or ".join(calendars)]
        if len(self.series) == 1 and first.timeline.calendar.dated:
            parts.append(f"{first.timeline.label(0)} to {first.timeline.label(points - 1)}")
        if gaps := sum(int(np.isnan(series.values).sum()) for series in filled):
            parts.append(count(gaps, "gap"))
        return "; ".join([f"Read {what} from {self.source}: {', '.join(parts)}", *self.notes]) + "."


def time_span(text: str, *, dated: bool) -> tuple[int, int]:
    """The first time that a date such as 2019-06 covers, and the first that it does not."""
    if not dated:
        if not text.isdigit():
            raise InputError(f"{text} is a date, and the series has none; give a step number")
        return int(text), int(text) + 1
    length = 1
    if "q" in text.lower():
        text, length = tidy(text), 3
    elif text.isdigit() and len(text) != 4:
        raise InputError(f"{text} is not a date. Write it as 2016-02-28, 2016-02, 2016-Q1 or 2016")
    date = np.datetime64(text)
    return int(to_times(date)), int(to_times(date + length))


def filled_share(times: Positions, calendar: Calendar) -> float:
    """How much of the calendar sorted, distinct times fill; 0 if any lies off it."""
    positions, off = dataclasses.replace(calendar, consecutive=False).locate(times)
    return 0.0 if off.any() else len(times) / (int(positions[-1]) + 1)


class Regulariser:
    """Lays series on their calendars. Series often share their times, so layouts are reused."""

    def __init__(self, usual: Calendar, *, close_gaps: bool = False) -> None:
        self._usual, self._close_gaps = usual, close_gaps
        self._layouts: dict[bytes, tuple[Positions, Timeline]] = {}

    def _calendar(self, times: Positions) -> Calendar:
        """The file's usual calendar, unless this series plainly has its own."""
        usual = self._usual
        if self._close_gaps:
            return dataclasses.replace(usual, consecutive=True)
        share = filled_share(times, usual)
        if share == 1 or (share and len(times) < 4):
            return usual
        own = infer(times, dated=usual.dated)
        return own if own.unit == "weekday" or filled_share(times, own) > share else usual

    def _layout(self, times: Positions) -> tuple[Positions, Timeline]:
        calendar = self._calendar(times)
        positions, off = calendar.locate(times)
        cure = "Correct it, or set gaps: close to take the rows as consecutive"
        if off.any():
            raise IrregularTime(int(off.argmax()), f"is off the calendar ({calendar.name}). {cure}")
        spread = positions
        if calendar.consecutive and not self._close_gaps:  # holidays are brief; a typo is not
            spread = dataclasses.replace(calendar, consecutive=False).locate(times)[0]
        if len(times) < LEAST_FILLED * spread[-1] and spread[-1] > 100:
            row = int(np.diff(spread).argmax()) + 1
            jump = spread[row] - spread[row - 1]
            raise IrregularTime(row, f"comes {jump:,} steps after the date before it. {cure}")
        if positions[-1] >= limits.SERIES_LENGTH:
            raise IrregularTime(
                len(times) - 1,
                f"ends a series of {positions[-1] + 1:,} points, over the "
                f"limit of {limits.SERIES_LENGTH:,}; set start",
            )
        if positions[-1] >= len(times):
            known, times = times, calendar.advance(int(times[0]), np.arange(positions[-1] + 1))
            times[positions] = known
        return positions, Timeline(calendar, times)

    def series(self, name: str, times: Positions, values: Array) -> Observed:
        """From sorted, distinct times."""
        if np.isnan(values).all():
            return Observed(name, values[:0], self._usual.period, Timeline(self._usual, times[:0]))
        key = times.tobytes()
        if key not in self._layouts:
            self._layouts[key] = self._layout(times)
        positions, timeline = self._layouts[key]
        regular = values
        if positions[-1] >= len(values):
            regular = np.full(positions[-1] + 1, np.nan)
            regular[positions] = values
        if start := first_observed(regular):  # what precedes the first value is no gap
            assert timeline.times is not None
            timeline = Timeline(timeline.calendar, timeline.times[start:])
        return Observed(name, regular[start:], timeline.calendar.period, timeline)
