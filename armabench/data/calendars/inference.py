"""Finding the calendar of some dates. Each finder returns its kind of calendar, or None."""

import dataclasses

import numpy as np

from armabench.core.series import Array, Positions
from armabench.data.calendars.calendar import (
    DAY,
    MINUTE,
    MONDAY,
    MONTH_END,
    WEEK,
    WORKING_WEEK,
    Calendar,
    days_of_month,
    months_of,
    to_dates,
)

TELLING = 100_000  # this many first times show the calendar
MOSTLY = 0.75  # of the dates follow a rule that holds; holidays move the others
ODD_CLOSED_DAY = 0.01  # more absent working days than this share are an exchange's holidays
DEKADS = ((1, 11, 21), (10, 20, MONTH_END))  # the thirds of a month, by their starts or ends
RARELY_OPEN, WEEKS_TO_TELL = 0.05, 6  # a share of the weeks; and how many show that one day is rare
WEEKS_JUDGED, WEEKLY_PATTERN = 12, 6.0  # an F statistic that chance reaches once in 2,000 times


def _commonest(values: Positions) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])


def fits(calendar: Calendar, times: Positions) -> bool:
    return not dataclasses.replace(calendar, consecutive=False).locate(times)[1].any()


def filled_share(times: Positions, calendar: Calendar) -> float:
    """Return the share of the calendar that sorted, distinct times fill; 0 if any lies off it."""
    positions, off = dataclasses.replace(calendar, consecutive=False).locate(times)
    return 0.0 if off.any() else len(times) / (int(positions[-1]) + 1)


def _agreement(calendar: Calendar, times: Positions) -> float:
    """Return the share of the dates that the calendar's own rule gives."""
    own = calendar.advance(int(times[0]), calendar.locate(times)[0])
    return float(np.mean(own // DAY == times // DAY))


def _best_rule(rules: list[Calendar], times: Positions) -> Calendar:
    """Return the first rule that gives all the dates, else the best. Holidays may move a few."""
    best, share = rules[0], 0.0
    for rule in rules:
        if (agreement := _agreement(rule, times)) > share:
            best, share = rule, agreement
        if share == 1:
            break
    return best if share >= MOSTLY else dataclasses.replace(best, continues=False)


def _monthly(times: Positions) -> Calendar:
    times, days = times[-1200:], days_of_month(times[-1200:])
    steps = np.diff(months_of(times))
    size = max(_commonest(steps), 1)
    size = size if np.mean(steps % size == 0) > 0.9 else 1
    usual = _commonest(days)
    plain = [Calendar("month", size, day) for day in (MONTH_END, usual)]
    working = [Calendar("month", size, nth=nth) for nth in (-1, 0)]
    rolled = [Calendar("month", size, usual, roll=roll) for roll in ("forward", "backward")]
    mask = "".join("01"[day == _commonest((times - MONDAY) % WEEK // DAY)] for day in range(7))
    by_weekday = [Calendar("month", size, weekdays=mask, nth=nth) for nth in (0, 1, 2, 3, -1)]
    return _best_rule([*plain, *working, *rolled, *by_weekday], times)


def _twice_a_month(times: Positions) -> Calendar | None:
    steps = np.diff(times) // DAY
    if len(times) < 4 or not 13 <= np.median(steps) <= 18 or np.mean(steps % 14 == 0) > 0.9:
        return None
    days = days_of_month(times)
    days = np.where(months_of(times + DAY) != months_of(times), MONTH_END, days)
    first = _commonest(days)
    others = days[np.abs(np.abs(days - first) - 15) < 6]
    if not len(others):
        return None
    slots = tuple(sorted((first, _commonest(others))))
    rules = [
        Calendar("half_month", slots=slots, roll=roll) for roll in (None, "backward", "forward")
    ]
    found = _best_rule(rules, times)
    return found if fits(found, times) else None


def _three_times_a_month(times: Positions) -> Calendar | None:
    steps = np.diff(times) // DAY
    if len(times) < 3 or not 8 <= np.median(steps) <= 14:
        return None
    days = days_of_month(times)
    with_ends = np.where(months_of(times + DAY) != months_of(times), MONTH_END, days)
    # Any three dates lie on three days, and evenly spaced ones may do so by chance.
    telling = len(times) > 3 and len(set(with_ends)) > 2 and bool((steps % steps.min()).any())
    own = (np.argsort(-np.bincount(d, minlength=32))[:3] for d in (with_ends, days) if telling)
    rules = [
        Calendar("half_month", slots=slots, roll=roll)
        for slots in (*DEKADS, *(tuple(sorted(commonest.tolist())) for commonest in own))
        for roll in ((None, "backward", "forward") if len(times) >= 12 else (None,))
    ]
    rules = [rule for rule in rules if filled_share(times, rule) > MOSTLY]
    if not rules:
        return None
    found = _best_rule(rules, times)
    enough = MOSTLY if telling and len(times) >= 12 else 1
    return found if _agreement(found, times) >= enough else None


def _fiscal(times: Positions) -> Calendar | None:
    """Find a fiscal calendar: months of 4, 4 and 5 weeks in any order, or quarters or 13 periods
    with a 53rd week.
    """
    weeks, rest = np.divmod(np.diff(times), WEEK)
    if len(weeks) < 6 or rest.any() or not np.ptp(weeks):
        return None
    patterns = [(4, 4, 5), (4, 5, 4), (5, 4, 4), (13,), (4,)]
    calendars = (Calendar("fiscal", slots=slots, anchor=int(times[0])) for slots in patterns)
    rules = (_with_long_year(calendar, times) for calendar in calendars)
    return next((rule for rule in rules if rule and _agreement(rule, times) == 1), None)


def _with_long_year(calendar: Calendar, times: Positions) -> Calendar | None:
    """Add the rule for a 53rd week to a calendar, as far as the dates show one."""
    number, per_year = calendar.locate(times)[0], calendar.fiscal_steps
    adjacent = np.diff(number) == 1
    steps, weeks = number[:-1][adjacent], np.diff(times)[adjacent] // WEEK
    longer = steps[weeks != np.array(calendar.slots)[steps % len(calendar.slots)]]
    if adjacent.mean() < 0.9 or (len(calendar.slots) == 1 and not len(longer)):
        return None
    if len(longer):
        ends = times[(number - 1) % per_year == longer[0] % per_year]
        # Each end, moved into the first one's year, to find the earliest in the year.
        month_shift = np.rint((months_of(ends) - months_of(ends[0])) / 12).astype(np.int64) * 12
        order = (months_of(ends) - month_shift) * 32 + days_of_month(ends)
        long_year = (int(longer[0] % per_year), int(ends[order.argmin()]))
        calendar = dataclasses.replace(calendar, long_year=long_year)
    return calendar


def _business_hours(times: Positions, size: int) -> Calendar | None:
    """Find a calendar in which some times of the day, or days of the week, never occur."""
    weeks = (times[-1] - times[0]) / WEEK
    if DAY % size or times[-1] - times[0] < 2 * DAY or ((times - times[0]) % size).any():
        return None
    within = (times - MONDAY) % WEEK
    clock, days = np.unique(within % DAY), np.unique(within // DAY)
    if weeks < 1:  # days not yet reached are taken to be like those that were
        days = np.arange(7 if days.max() > 4 else 5)
    slots = (days[:, None] * DAY + clock).ravel()
    seen = np.unique(within)
    for rule in [slots, seen] if weeks >= 2 else [slots]:
        # Saturday's shorter hours need a few weeks to tell them from chance gaps.
        calendar = Calendar("hours", size, slots=tuple(rule.tolist()))
        short_day = (
            rule is slots
            and weeks >= 2
            and len(slots) - len(seen) > 1
            and filled_share(times, dataclasses.replace(calendar, slots=tuple(seen.tolist())))
            > 0.85
        )
        if (
            len(rule) <= 0.93 * WEEK / size
            and not short_day
            and filled_share(times, calendar) > 0.7
        ):
            return calendar
    return None


def _has_weekly_pattern(days: Positions, values: Array) -> bool:
    """Tell whether the values follow the week, from the first weeks alone, which any training part
    holds.
    """
    rows = slice(min(5 * WEEKS_JUDGED, len(days) // 2))
    changes, weekday = np.diff(values[rows]), days[rows][1:] % 7
    changes, weekday = changes[~np.isnan(changes)], weekday[~np.isnan(changes)]
    if len(changes) < 10:
        return False
    means = np.bincount(weekday, changes) / np.maximum(np.bincount(weekday), 1)
    between = np.sum((means[weekday] - changes.mean()) ** 2) / 4
    return bool(
        between > WEEKLY_PATTERN * np.sum((changes - means[weekday]) ** 2) / (len(changes) - 5)
    )


def _daily(times: Positions, values: Array | None) -> Calendar:
    """Return the calendar of every day, or of trading days if some days of the week never occur."""
    days = (times - MONDAY) // DAY
    seen, weeks = np.bincount(days % 7, minlength=7) > 0, days[-1] // 7 - days[0] // 7 + 1
    dense = len(days) >= 0.7 * seen.sum() * (weeks - 1)  # else a day can be absent by chance
    if len(days) >= (15 if dense else 50) and not seen.all():
        mask = "".join("1" if day else "0" for day in seen)
    elif not seen[5:].any() and weeks > 1 and (dense or len(days) < 5):
        mask = WORKING_WEEK
    else:
        return Calendar("time", DAY)
    calendar = Calendar("weekday", weekdays=mask)
    # A market's holiday is no gap. A shop's closed day is one, or its weekly season would shift.
    market = mask == WORKING_WEEK and 1 - filled_share(times, calendar) > ODD_CLOSED_DAY
    market = (
        market
        and (dense or len(days) < 5)
        and not (values is not None and _has_weekly_pattern(days, values))
    )
    return dataclasses.replace(calendar, consecutive=bool(market))


def stray_days(times: Positions) -> Positions:
    """Return those of sorted, distinct daily dates that fall on a day of the week that is all but
    closed.
    """
    if len(times) < 4 * WEEKS_TO_TELL or np.median(np.diff(times)) != DAY:
        return times[:0]
    weekday, weeks = (times - MONDAY) % WEEK // DAY, (times[-1] - times[0] + DAY) / WEEK
    counts = np.bincount(weekday, minlength=7)
    rare = counts <= max(1, RARELY_OPEN * weeks)
    if weeks < WEEKS_TO_TELL or (counts[~rare] < MOSTLY * weeks).any() or rare.sum() > 3:
        return times[:0]
    strays = times[rare[weekday]]
    # A day that was open in the last week may be open from now on.
    return times[:0] if (strays > times[-1] - WEEK).any() else strays


def _within_days(times: Positions, steps: Positions) -> Calendar:
    size = _commonest(steps)
    if np.mean(steps == size) < 0.5 and size > MINUTE / 2:
        size = _commonest(np.round(steps / MINUTE).astype(np.int64).clip(1)) * MINUTE
    if np.mean(steps % size > 0) > 0.1 and not (steps % steps.min()).any():
        size = int(steps.min())
    even = Calendar("time", size)
    if steps.max() > 2 * size and (hours := _business_hours(times, size)):
        return hours
    # Fixed times of the day that are unevenly spaced, as shifts and milkings are.
    uneven = len(times) > 8 * len(np.unique(times[:500] % DAY)) and np.mean(steps % size > 0) > 0.1
    return (uneven and _business_hours(times, int(np.gcd.reduce(steps, initial=DAY)))) or even


def infer(times: Positions, *, dated: bool = True, values: Array | None = None) -> Calendar:
    """Return the likeliest calendar of sorted, distinct times.

    `locate` tells whether all fit it.
    """
    if len(times) < 2:
        return Calendar("time", DAY) if dated else Calendar()
    times = times[:TELLING]
    steps = np.diff(times)
    if not dated:
        size = _commonest(steps)
        return Calendar("step", size if np.mean(steps % size > 0) < 0.1 else 1)
    if np.median(steps) < 0.9 * DAY:
        return _within_days(times, steps)
    apart = np.round(steps / DAY).astype(np.int64).clip(1)
    days = _commonest(apart)
    if days >= 27 and (len(times) < 4 or np.ptp(steps) or days in (365, 366)):
        monthly = _monthly(times)
        four_weekly = np.mean(apart % 28 == 0) > 0.9 and len(times) > 8
        if not four_weekly and (apart.min() >= 20 or np.mean(apart < 20) < 0.1):
            exact = _agreement(monthly, times) == 1
            return monthly if exact else _fiscal(times) or monthly
        if found := _fiscal(times):
            return found
    if found := _three_times_a_month(times) or _twice_a_month(times):
        return found
    # A Friday and the Monday after it, alone, are trading days and not every third day.
    if days == 1 or (len(times) == 2 and np.busday_count(*to_dates(times, "D")) == 1):
        return _daily(times, values)
    # Sparse dates: most steps are not the calendar's own, but all are multiples of it.
    for size in (days, 7):
        calendar = Calendar("time", size * DAY)
        rounded = np.abs(apart / size - np.rint(apart / size).clip(1))
        if np.mean(rounded > 0.3) < 0.1 and np.mean(rounded > 0) < 0.25:
            return calendar
    sparse = len(times) >= 8 and not (steps % DAY).any()
    if sparse:
        return _daily(times, values)
    return Calendar("time", days * DAY, continues=bool(np.mean(apart % days > 0) <= 0.5))


def for_absent_zeros(calendar: Calendar, times: Positions) -> Calendar:
    """Choose the calendar where absent dates mean 0.

    Scattered days of sale can resemble a coarse calendar, so only one that gives them counts.
    """
    whole_days = calendar.dated and not (times % DAY).any()
    if not whole_days or calendar.unit not in ("time", "month", "half_month"):
        return calendar
    return calendar if _agreement(calendar, times) >= MOSTLY else Calendar("time", DAY)
