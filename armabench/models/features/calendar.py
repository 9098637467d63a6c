"""Where each time lies in the day, the week and the year."""

import numpy as np

from armabench.core.series import Array, Series


def calendar_places(series: Series, length: int) -> Array:
    """Return the share of the day, the weekday from 0, the day of the month and the share of the
    year.
    """
    assert series.clock is not None
    clock = series.clock.take(np.arange(length), mode="clip")
    days, one_day = clock.astype("M8[D]"), np.timedelta64(1, "D")
    months = days.astype("M8[M]")
    day_of_month = (days - months) / one_day
    # By month and day, so that a date has the same place in a leap year.
    of_year = (months.astype(np.int64) % 12 + day_of_month / 31) / 12
    weekday = (days.astype(np.int64) + 3) % 7  # 1970-01-01 was a Thursday
    return np.array([(clock - days) / one_day, weekday, day_of_month, of_year])


def calendar_terms(series: Series, length: int) -> Array:
    """Return the places in the calendar as smooth inputs, for a network."""
    of_day, weekday, _, of_year = calendar_places(series, length)
    angles = 2 * np.pi * np.array([of_day, weekday / 7, of_year])
    return np.concatenate([np.sin(angles), np.cos(angles)])
