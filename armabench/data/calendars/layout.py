"""From one series' times and values to equally spaced arrays with gaps."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armabench.core import limits
from armabench.core.errors import InputError
from armabench.core.series import Array, Positions
from armabench.data.calendars.calendar import Calendar
from armabench.data.calendars.inference import filled_share, fits, infer
from armabench.data.calendars.timeline import Timeline

LEAST_FILLED = 0.1  # sparser dates are more likely mistyped than a calendar
CURE = "Correct it, or set gaps: close to take the rows as consecutive"


class IrregularTime(InputError):
    """The message continues a sentence that starts with the time in `row`."""

    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row


@dataclass(frozen=True)
class Layout:
    positions: Positions  # of the rows
    timeline: Timeline

    def __len__(self) -> int:
        assert self.timeline.times is not None
        return len(self.timeline.times)

    def spread(self, values: Array, absent: float = np.nan) -> Array:
        if len(self) == len(values):
            return values
        regular = np.full(len(self), absent)
        regular[self.positions] = values
        return regular


def seasons_of(calendar: Calendar, length: int, given: Sequence[float] | None) -> tuple[float, ...]:
    """Return the first natural season, and each longer one that the series holds twice."""
    natural = calendar.periods
    if given is None:
        return natural[:1] + tuple(period for period in natural[1:] if length >= 2 * period)
    exact = {round(period): period for period in natural}  # 365 on daily data means the year
    return tuple(sorted({exact.get(round(p), p) if p == int(p) else p for p in given if p > 1}))


class Layouts:
    """Lays series on their calendars. Series often share their times, so layouts are reused."""

    def __init__(self, usual: Calendar, gaps: str = "keep", *, sparse: bool = False) -> None:
        """Prepare to lay out the series of one file.

        `sparse` says that the file as a whole has a calendar, however little of it one fills.
        """
        self._usual, self._gaps, self._sparse = usual, gaps, sparse or gaps in ("zero", "missing")
        self._known: dict[tuple[bytes, int | None], Layout] = {}

    def _calendar(self, times: Positions) -> Calendar:
        """Return the file's usual calendar, unless this series plainly has its own."""
        usual = self._usual
        share = filled_share(times, usual)
        if self._gaps == "close":
            return dataclasses.replace(
                usual, consecutive=True, continues=usual.continues and share > 0.5
            )
        if share == 1 or (share and (len(times) < 4 or self._gaps == "zero")):
            return usual
        own = dataclasses.replace(
            infer(times, dated=usual.dated),
            zone=usual.zone,
            season=usual.season,
            last_moment=usual.last_moment,
        )
        if own.unit == usual.unit == "weekday" and share:
            return usual
        own_share = filled_share(times, own)
        plainly = own_share > share and (
            not share or (own_share > 0.9 and len(times) >= 8) or own_share == 1
        )
        if self._gaps in ("zero", "missing"):
            own = dataclasses.replace(own, consecutive=False)
        return own if plainly else usual

    def _layout(self, times: Positions, end: int | None) -> Layout:
        calendar = self._calendar(times)
        positions, off = calendar.locate(times)
        if off.any():
            raise IrregularTime(int(off.argmax()), f"is off the calendar ({calendar.name}). {CURE}")
        spread = positions
        if calendar.consecutive and self._gaps != "close":  # holidays are brief; a typo is not
            spread = dataclasses.replace(calendar, consecutive=False).locate(times)[0]
        if len(times) < LEAST_FILLED * spread[-1] and spread[-1] > 100 and not self._sparse:
            row = int(np.diff(spread).argmax()) + 1
            jump = spread[row] - spread[row - 1]
            cure = f"{CURE}; or gaps: zero or missing, if the dates are that sparse"
            raise IrregularTime(row, f"comes {jump:,} steps after the date before it. {cure}")
        length = int(positions[-1]) + 1
        if end is not None and end > times[-1]:
            gapped = dataclasses.replace(calendar, consecutive=False)
            length += int(gapped.locate(np.array([times[-1], end]))[0][1])
        if length > limits.SERIES_LENGTH:
            limit = f"the limit of {limits.SERIES_LENGTH:,}"
            raise IrregularTime(
                len(times) - 1, f"ends a series of {length:,} points, over {limit}; set start"
            )
        if length > len(times):
            rows, start = times, 0 if not calendar.consecutive else len(times) - 1
            times = np.zeros(length, np.int64)
            times[start:] = calendar.advance(int(rows[start]), np.arange(length - start))
            times[positions] = rows
        return Layout(positions, Timeline(calendar, times))

    def of(self, times: Positions, end: int | None = None) -> Layout:
        """Lay sorted, distinct times on their calendar.

        The timeline runs on to `end`, if that is later.
        """
        key = (times.tobytes() if len(times) < 100_000 else f"{id(times)}".encode(), end)
        if key not in self._known or len(times) >= 100_000:
            self._known[key] = self._layout(times.copy() if len(times) < 100_000 else times, end)
        return self._known[key]


def usual_calendar(dates: Positions, longest: Positions, values: Array, *, dated: bool) -> Calendar:
    """Return the calendar of all the file's dates together if they have one; else that of its
    longest series.
    """
    own = infer(longest, dated=dated, values=values)
    if len(dates) == len(longest) or (fits(own, dates) and len(longest) > 0.9 * len(dates)):
        return own
    shared = infer(dates, dated=dated)
    regular = fits(own, longest) and filled_share(longest, own) > 0.9 and len(longest) >= 8
    return shared if fits(shared, dates) and not regular else own
