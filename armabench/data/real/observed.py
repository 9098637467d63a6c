"""Real series as they were read, with the account of that reading."""

import functools
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from armabench.core.errors import count, listing
from armabench.core.series import HOLIDAYS, Array, Series
from armabench.core.settings import Settings
from armabench.data.calendars.calendar import to_dates
from armabench.data.calendars.holidays import Holidays
from armabench.data.calendars.timeline import Timeline

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Observed:
    name: str
    values: Array
    periods: tuple[float, ...] = ()
    timeline: Timeline = field(default_factory=Timeline)
    past: dict[str, Array] = field(default_factory=dict)
    known: dict[str, Array] = field(default_factory=dict)  # may run on past the values
    ids: tuple[str | int | float, ...] = ()  # what each id column holds for it
    holidays: Holidays | None = None

    @property
    def period(self) -> int:
        return round(self.periods[0]) if self.periods else 1

    def as_series(self, horizon: int = 0) -> Series:
        times = ahead = None
        holidays = (
            self.holidays.steps(self.timeline, len(self.values) + horizon) if self.holidays else {}
        )
        if self.timeline.calendar.dated and self.timeline.times is not None and len(self.values):
            n = len(self.values)
            times = to_dates(self.timeline.times[:n])
            ahead = _times_ahead(self.timeline, n, horizon) if horizon else times[:0]
        return Series(
            self.values,
            self.period,
            self.name,
            times,
            ahead,
            self.periods,
            self.past,
            self.known,
            holidays,
        )

    def with_holidays(self, holidays: Holidays | None, horizon: int = 0) -> "Observed":
        """Add the known column that counts them, running on over the horizon."""
        if holidays is None or not len(self.values):
            return self
        column = holidays.counts(self.timeline, len(self.values) + horizon)
        return replace(self, known=self.known | {HOLIDAYS: column}, holidays=holidays)


@functools.lru_cache(maxsize=8)  # a panel's series share their timelines
def _times_ahead(timeline: Timeline, length: int, horizon: int) -> np.ndarray:
    return to_dates(timeline.raw(length + np.arange(horizon)))


@dataclass
class Account:
    """Every row of a table is used, or counted here with its reason."""

    rows_used: int = 0
    passed_over: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def skip(self, rows: int, noun: str, reason: str = "") -> None:
        if rows:
            self.passed_over[f"{noun}|{reason}"] += int(rows)

    def clauses(self) -> list[str]:
        skipped = [
            f"{count(rows, key.split('|')[0])} {key.split('|')[1]}".strip()
            for key, rows in self.passed_over.items()
        ]
        notes = [*self.notes, *(f"WARNING: {warning}" for warning in self.warnings)]
        return [f"passed over {', '.join(skipped)}", *notes] if skipped else notes


@dataclass(frozen=True)
class Loaded:
    series: list[Observed]
    source: str
    settled: Settings = field(default_factory=dict)  # the keys that were guessed
    account: Account = field(default_factory=Account)
    roles: dict[str, list[str]] = field(default_factory=dict)  # the columns used as time, id, ...
    align: Literal["dates", "ends"] = "ends"
    # Whether a fit across series must stop at the date of the earliest origin that it serves.
    shared_cut: bool = False
    time_type: str | None = None  # the dtype of a DataFrame's time column
    id_table: "pd.DataFrame | None" = None  # the id columns as they came, a row a series

    @property
    def id_names(self) -> list[str]:
        return [] if self.id_table is None else list(self.id_table)

    def description(self) -> str:
        """Return what was read, in one line."""
        filled = [series for series in self.series if len(series.values)]
        first, points = filled[0], sum(len(series.values) for series in filled)
        kinds = {(s.timeline.calendar, s.periods): None for s in filled}
        calendars = {f"{calendar.name}, {_seasons(periods)}": None for calendar, periods in kinds}
        what = first.name if len(self.series) == 1 else count(len(self.series), "series")
        parts = [count(points, "point"), " or ".join(list(calendars)[:3])]
        if (len(self.series) == 1 or self.align == "dates") and first.timeline.calendar.dated:
            longest = max(filled, key=lambda series: len(series.values))
            start, end = (longest.timeline.label(at) for at in (0, len(longest.values) - 1))
            zone = longest.timeline.calendar.zone
            parts.append(f"{start} to {end}{f' ({zone})' if zone else ''}")
        if gaps := sum(np.count_nonzero(np.isnan(series.values)) for series in filled):
            parts.append(count(int(gaps), "gap"))
        roles = "; ".join(
            f"{role}: {listing(names, 6)}" for role, names in self.roles.items() if names
        )
        head = f"Read {what} from {self.source}{f' ({roles})' if roles else ''}: {', '.join(parts)}"
        return "; ".join([head, *self.account.clauses()]) + "."


def _seasons(periods: tuple[float, ...]) -> str:
    first, *longer = (f"{period:g}" for period in periods or (1,))
    return f"period {first}" + (f" (also {' and '.join(longer)})" if longer else "")
