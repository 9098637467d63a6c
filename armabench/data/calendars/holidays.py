"""Public holidays from the `holidays` package, and the steps of a series that they fall in."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np

from armabench.core.errors import InputError, listing
from armabench.core.series import HOLIDAYS, Array, Dates, HolidaySteps, Positions, count_in_steps
from armabench.data.calendars.calendar import DAY, Calendar, days_of_month, months_of, to_dates
from armabench.data.calendars.timeline import Timeline

Side = Literal["start", "end"]
MOST_DAYS = 40  # that one holiday has in a year; some releases list every Sunday for Sweden
NEAR_MONTH_START = 4  # days, by which a weekend and a holiday can move a month's first or last date
REGIONS_ASKED, TYPICAL_YEAR = 12, 2024


def _calendar_of(code: str, year: int) -> Any:
    import holidays

    country, _, region = code.partition("-")
    # In one language, since the package would otherwise go by the user's locale.
    return holidays.country_holidays(country, region or None, years=year, language="en_US")


@functools.cache
def _days_by_name(code: str, year: int) -> dict[str, list[np.datetime64]]:
    """Return a year's holidays by name.

    A day that is "(observed)" or "(estimated)" counts as the holiday itself.
    """
    calendar, found = _calendar_of(code, year), defaultdict(list)
    for day in list(calendar):
        for name in {re.sub(r" \(.*\)|\*", "", name) for name in calendar.get_list(day)}:
            found[name].append(np.datetime64(day))
    return {name: days for name, days in found.items() if len(days) <= MOST_DAYS}


def known_code(code: str) -> str:
    country, dash, region = code.partition("-")
    for spelling in (code.upper(), f"{country.upper()}{dash}{region}"):
        try:
            _days_by_name(spelling, TYPICAL_YEAR)
            return spelling
        except NotImplementedError:
            continue
    raise ValueError(
        f"{code} is not a country or region of the holidays package, as US or AU-VIC are"
    )


def _years(times: Positions) -> range:
    first, last = to_dates(times[[0, -1]], "Y").astype(int) + 1970
    return range(first, last + 1)


def _likely_sides(calendar: Calendar, times: Positions) -> tuple[Side, ...]:
    """Return which end of its step a date may name, the likelier first."""
    if calendar.unit == "month":  # the date lies in its own month, wherever that is
        late = np.median(days_of_month(times)) > 28 - NEAR_MONTH_START
        return ("end",) if late else ("start",) if calendar.size == 1 else ("start", "end")
    ends = calendar.unit == "fiscal" or (calendar.unit == "half_month" and calendar.slots[-1] > 27)
    return ("end", "start") if ends else ("start", "end")


def _edges(calendar: Calendar, times: Positions, side: Side) -> Dates:
    """Return the first day of each step, and the day after the last.

    `times` runs one step further.
    """
    if calendar.unit != "month":
        days = to_dates(times, "D")
        return days if side == "start" else np.append(days[0] - (days[1] - days[0]), days[:-1]) + 1
    size, day = calendar.size, np.median(days_of_month(times))
    months = months_of(times + calendar.slack)
    # A date beside the turn of a month can name either side of it: 1 April can end a quarter.
    if side == "end":
        months += 1 - size - (day <= NEAR_MONTH_START and months[0] % size == 0)
    else:
        months += day > 28 - NEAR_MONTH_START and (months[0] + 1) % size == 0
    return months.astype("M8[M]").astype("M8[D]")


@functools.lru_cache(maxsize=8)  # a panel's series share their timelines
def _steps(holidays: "Holidays", timeline: Timeline, length: int) -> dict[str, HolidaySteps]:
    calendar, times = timeline.calendar, timeline.raw(np.arange(length + 1))
    if not calendar.dated:
        raise InputError(
            "holidays need dates, and the series has none; set time, or remove holidays"
        )
    by_name = defaultdict[str, list[np.datetime64]](list)
    for year in _years(np.append(2 * times[0] - times[1], times)):
        for name, days in _days_by_name(holidays.code, year).items():
            by_name[f"{HOLIDAYS}={name}"] += days
    by_name[HOLIDAYS] = [day for days in by_name.values() for day in days]
    # Easter's trade goes by its Sunday, which few countries list, and which may end a month.
    for name, days_on in (("Good Friday", 2), ("Easter Monday", -1)):
        for day in by_name.get(f"{HOLIDAYS}={name}", []):
            by_name[f"{HOLIDAYS}=Easter Sunday"].append(day + days_on)
    columns = {name: np.unique(np.array(days, "M8[D]")) for name, days in by_name.items()}
    if calendar.unit in ("weekday", "hours") or np.median(np.diff(times[:50])) < 1.5 * DAY:
        return {"start": columns}
    dates, readings = to_dates(times, "D"), dict[str, HolidaySteps]()
    for side in [holidays.dated_by] if holidays.dated_by else _likely_sides(calendar, times):
        edges = _edges(calendar, times, side)
        inside = {n: days[(edges[0] <= days) & (days < edges[-1])] for n, days in columns.items()}
        readings[side] = {
            n: dates[edges.searchsorted(days, "right") - 1] for n, days in inside.items()
        }
    return readings


@functools.lru_cache(maxsize=8)
def _counts(holidays: "Holidays", timeline: Timeline, length: int) -> Array:
    days = next(iter(_steps(holidays, timeline, length).values()))[HOLIDAYS]
    return count_in_steps(days, to_dates(timeline.raw(np.arange(length))))


class Holidays(NamedTuple):
    code: str
    dated_by: Side | None = None

    def steps(self, timeline: Timeline, length: int) -> dict[str, HolidaySteps]:
        """Place the holidays in the first `length` steps, once for each way to read the dates."""
        return _steps(self, timeline, length)

    def counts(self, timeline: Timeline, length: int) -> Array:
        """Count the holidays in each step, by the likelier reading: 0 or 1 up to daily."""
        return _counts(self, timeline, length)

    def coverage_warning(self, spans: Iterable[Positions]) -> list[str]:
        """Name the years of these first and last times that the package has no holidays for."""
        years = sorted({year for span in spans for year in _years(span)})
        if not (bare := [year for year in years if not _days_by_name(self.code, year)]):
            return []
        run = bare[-1] - bare[0] + 1 == len(bare) > 2
        named = f"{bare[0]} to {bare[-1]}" if run else listing(bare, 4)
        return [
            f"the holidays package has none for {self.code} in {named}, so those days count as "
            "ordinary; give your own in a known column"
        ]

    def regional_note(self) -> list[str]:
        """Name the holidays that most of a country's regions have, and its own code lacks."""
        import holidays

        regions = holidays.list_supported_countries().get(self.code, [])
        codes = [f"{self.code}-{r}" for r in regions[:: len(regions) // REGIONS_ASKED + 1]]
        national = {day for days in _days_by_name(self.code, TYPICAL_YEAR).values() for day in days}
        extra = {
            code: [
                n
                for n, days in _days_by_name(code, TYPICAL_YEAR).items()
                if not national & set(days)
            ]
            for code in codes
        }
        shares = Counter(name for names in extra.values() for name in names)
        if not (lacking := [name for name, n in shares.items() if n > 0.6 * len(codes)]):
            return []
        example = max(extra, key=lambda code: len(set(extra[code]) & set(lacking)))
        return [
            f"{self.code} lacks {listing(lacking, 3)}, which most of its regions have; set "
            f"holidays to a region, such as {example}"
        ]
