"""Years with week numbers, under whichever numbering they follow."""

import numpy as np

from armabench.core.series import Positions
from armabench.data.calendar import DAY, WEEK, to_times

ISO_START, EPIDEMIC_START = 3, 4  # days from that weekday, Monday or Sunday, to 1970's first


def _first_week(years: Positions, start: int) -> Positions:
    """Week 1 is the one that holds the 4th of January."""
    fourth = to_times((years - 1970).astype("M8[Y]")) // DAY + 3
    return np.asarray((fourth - (fourth + start) % 7) * DAY)


def week_times(years: Positions, weeks: Positions) -> tuple[Positions, bool]:
    """The weeks' first days, and True; or, if no known numbering fits, step numbers and False."""
    readings = []
    for start in (ISO_START, EPIDEMIC_START):
        times = _first_week(years, start) + (weeks - 1) * WEEK
        if weeks.min() >= 1 and (times < _first_week(years + 1, start)).all():
            readings.append(times)
    if readings:  # the one that leaves fewer weeks absent; ISO's, if they are alike
        return min(readings, key=lambda times: int(np.ptp(times))), True
    year = years - years.min()
    first, last = np.ones(year.max() + 1, np.int64), np.full(year.max() + 1, 52)
    np.minimum.at(first, year, weeks)
    np.maximum.at(last, year, weeks)
    before = np.append(0, np.cumsum(last - first + 1))
    return before[year] + weeks - first[year] + 1, False
