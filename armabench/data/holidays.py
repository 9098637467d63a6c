"""Public holidays as a known column, from the `holidays` package."""

import dataclasses
import functools

import numpy as np

from armabench.core.errors import InputError
from armabench.core.series import Array
from armabench.data.calendar import to_dates
from armabench.data.observed import Observed
from armabench.data.timeline import Timeline

COLUMN = "holidays"


@functools.cache
def _days(code: str, year: int) -> list[np.datetime64]:
    import holidays

    country, _, region = code.partition("-")
    return list(map(np.datetime64, holidays.country_holidays(country, region or None, years=year)))


def known_code(code: str) -> str:
    country, dash, region = code.partition("-")
    for spelling in (code.upper(), f"{country.upper()}{dash}{region}"):
        try:
            _days(spelling, 2020)
            return spelling
        except NotImplementedError:
            continue
    raise ValueError(
        f"{code} is not a country or region of the holidays package, as US or AU-VIC are"
    )


@functools.lru_cache(maxsize=8)  # a panel's series share their timelines
def _column(code: str, timeline: Timeline, length: int) -> Array:
    """The holidays in each step: 0 or 1 up to daily, and a count in weeks or months."""
    days = to_dates(timeline.raw(np.arange(length + 1)), "D")
    first, last = days[[0, -1]].astype("M8[Y]").astype(int) + 1970
    known = np.array(
        sorted(day for year in range(first, last + 1) for day in _days(code, year)), "M8[D]"
    )
    coarse = np.median(np.diff(days[:50])) > np.timedelta64(3, "D")
    if not coarse:
        return np.isin(days[:-1], known).astype(float)
    if (
        days[0].astype("M8[M]") != (days[0] + 1).astype("M8[M]")
        and timeline.calendar.unit == "month"
    ):
        days = np.append(
            days[0].astype("M8[M]") + 1 - timeline.calendar.size, days[:-1] + 1
        )  # ends
    return np.diff(np.searchsorted(known, days)).astype(float)


def with_holidays(series: Observed, code: str | None, horizon: int = 0) -> Observed:
    if code is None or not len(series.values):
        return series
    if not series.timeline.calendar.dated:
        raise InputError(
            "holidays need dates, and the series has none; set time, or remove holidays"
        )
    column = _column(code, series.timeline, len(series.values) + horizon)
    return dataclasses.replace(series, known=series.known | {COLUMN: column})
