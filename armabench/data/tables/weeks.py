"""Years with week numbers, under whichever numbering they follow."""

import numpy as np

from armabench.core.series import Positions
from armabench.data.calendars.calendar import DAY, WEEK, to_times

# Days from a week's first day to 1970's first, and the day of January that week 1 holds.
ISO, EPIDEMIC, FIRST_MONDAY = (3, 4), (4, 4), (3, 7)


def _first_week(years: Positions, numbering: tuple[int, int]) -> Positions:
    start, held = numbering
    day = to_times((years - 1970).astype("M8[Y]")) // DAY + held - 1
    return np.asarray((day - (day + start) % 7) * DAY)


def week_times(years: Positions, weeks: Positions) -> tuple[Positions, bool]:
    """Return the weeks' first days, and True; or, if no known numbering fits, step numbers and
    False.
    """
    readings = []
    for numbering in (ISO, EPIDEMIC, FIRST_MONDAY):
        times = _first_week(years, numbering) + (weeks - 1) * WEEK
        fitting = weeks.min() >= 1 and (times < _first_week(years + 1, numbering)).all()
        # Among other gaps, an absent week 53 is one more, and no sign of a rare numbering.
        if fitting and (numbering != FIRST_MONDAY or np.ptp(times) < WEEK * len(np.unique(times))):
            readings.append(times)
    if readings:  # the one that leaves fewer weeks absent; ISO's, if they are alike
        return min(readings, key=lambda times: int(np.ptp(times))), True
    year = years - years.min()
    first, last = np.ones(year.max() + 1, np.int64), np.full(year.max() + 1, 52)
    np.minimum.at(first, year, weeks)
    np.maximum.at(last, year, weeks)
    before = np.append(0, np.cumsum(last - first + 1))
    return before[year] + weeks - first[year] + 1, False
