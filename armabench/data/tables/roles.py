"""Which columns name the series, and which hold values. Contents decide; names break ties."""

import numpy as np
import pandas as pd

from armabench.core.errors import InputError, listing
from armabench.core.series import Positions
from armabench.data.calendars.calendar import to_dates
from armabench.data.real.sources import DataFile
from armabench.data.tables.codes import combine
from armabench.data.tables.dates import Times
from armabench.data.tables.kinds import Kind, is_missing
from armabench.data.tables.table import ID_NAME, SAMPLE_ROWS, Table

REGULAR = 0.8  # of the file's dates between a series' first and last, the share that it has
NUMERIC = (Kind.NUMBER, Kind.MISSING)


def _split_quality(series: Positions, rank: Positions) -> tuple[int, float]:
    """Return how many rows are distinct by series and date, and how regular the series then are."""
    count, dates = int(series.max()) + 1, int(rank.max()) + 1
    keys = series * dates + rank
    if (keys[1:] > keys[:-1]).all():  # sorted, as large files mostly are
        ends = np.searchsorted(series, np.arange(count + 1))
        return len(keys), len(keys) / float((rank[ends[1:] - 1] - rank[ends[:-1]] + 1).sum())
    first, last = np.full(count, dates), np.zeros(count, np.int64)
    np.minimum.at(first, series, rank)
    np.maximum.at(last, series, rank)
    if count * dates < 8 * len(keys):
        seen = np.zeros(count * dates, bool)
        seen[keys] = True
        distinct = int(np.count_nonzero(seen))
    else:
        distinct = len(pd.unique(keys))
    return distinct, distinct / float((last - first + 1).sum())


def _undated_ids(codes: dict[int, Positions], named: list[int]) -> list[int]:
    """Find the id columns of an undated table.

    Labels in long runs name series, each in one run; others, such as month names, do not.
    """
    rows = len(next(iter(codes.values())))
    runs = {i: np.count_nonzero(np.diff(code)) + 1 for i, code in codes.items()}
    long = [i for i in codes if runs[i] > 1 and 3 * runs[i] <= rows]
    for size in (1, 2, 3):
        for chosen in (
            [[i] for i in sorted(long, key=lambda i: -runs[i])] if size == 1 else [long[:size]]
        ):
            joined = combine([codes[i] for i in chosen]) if chosen else np.zeros(1, int)
            finest = all(runs[i] <= joined.max() + 1 for i in long if i in named)
            if chosen and np.count_nonzero(np.diff(joined)) == joined.max() and finest:
                return chosen
    return [i for i in named if i in codes and runs[i] > 1 and 3 * codes[i].max() < rows]


def _has_ds_and_y(table: Table) -> bool:
    """Tell whether a table's columns are named as Prophet and statsforecast name them."""
    return {"ds", "y"} <= set(table.names.values())


def _may_be_codes(texts: list[str]) -> bool:
    """Tell whether cells could be ids: whole numbers, and such names as NA, which mean no value
    only among values.
    """
    return all(text.isdigit() or (text.isalpha() and is_missing(text)) for text in texts)


def guess_ids(table: Table, free: list[int], times: Times | None, options: DataFile) -> list[int]:
    """Return the fewest columns that make the dates distinct, if the series are then regular."""
    if _has_ds_and_y(table) and (own := [i for i in free if table.names[i] == "unique_id"]):
        return own
    rows, texts = len(table.body), [i for i in free if table.kinds[i] is Kind.TEXT]
    named = [i for i in free if ID_NAME.fullmatch(table.names[i])]
    whole = [i for i in free if table.kinds[i] in NUMERIC and _may_be_codes(table.sample(i))]
    if not options.value and len([i for i in free if table.kinds[i] in NUMERIC]) < 2:
        whole = []  # the only numbers are the values
    named = [i for i in named if i in (*texts, *whole)]
    repeats = times is not None and times.count < rows
    candidates = dict.fromkeys([*named, *texts, *(whole if repeats else [])])
    codes = {i: table.codes(i)[0] for i in candidates if not table.has_blank(i) or i in named}
    # A label that never changes names the one series.
    constant = [i for i in named if i in texts and not codes[i].any()][:1]
    codes = {i: code for i, code in codes.items() if code.any()}
    if not codes:
        return constant
    if times is None:
        return _undated_ids(codes, named) or constant
    if not repeats:  # only a column that is named as an id splits dates that follow each other
        rank = times.ranks()
        split = [
            i
            for i in named
            if i in codes
            and 3 * codes[i].max() < rows
            and _split_quality(codes[i], rank)[1] >= REGULAR
        ]
        return split[:1] or constant
    return _ids_of_repeats(codes, times, named, texts, options) or constant


def _ids_of_repeats(
    codes: dict[int, Positions], times: Times, named: list[int], texts: list[int], options: DataFile
) -> list[int]:
    """Add the most telling column to the ids, until the dates of each series are distinct."""
    rank, chosen, distinct = times.ranks(), list[int](), times.count
    rows = len(rank)
    many_repeats = rows > 1.2 * distinct
    while distinct < rows:
        gains = {}
        for i in (i for i in codes if i not in chosen):
            joined = combine([codes[k] for k in (*chosen, i)])
            found, regular = _split_quality(joined, rank)
            # Sales exports leave most dates out, so there it is enough that the rows are distinct.
            sparse = (
                many_repeats
                and i in (*named, *texts)
                and (i in named or not options.repeats or options.gaps == "zero")
            )
            # Series on different calendars share few dates, and come one under another.
            stacked = i in named and found == rows and (np.diff(joined) >= 0).all()
            # A column that differs in nearly every row numbers the rows, or measures something.
            series = joined.max() + 1
            long = found >= 2 * series - 1 or (i in named and series < found == rows)
            if found > distinct and long and (regular >= REGULAR or sparse or stacked):
                gains[i] = (
                    regular >= REGULAR or i in named,
                    i in (*named, *texts),
                    found,
                    i in named,
                    -series,
                )
                if found == rows and gains[i][:2] == (True, True):
                    break
        if not gains:
            break
        chosen.append(best := max(gains, key=lambda i: gains[i]))
        distinct = gains[best][2]
    return sorted(chosen)


def _only_numbers_rows(table: Table, column: int) -> bool:
    """Tell whether a column only numbers the rows, as pandas and R write their index."""
    sample = table.sample(column)
    counts = any(sample == [str(i + first) for i in range(len(sample))] for first in (0, 1))
    return counts and column == min(table.names)


def _repeats_the_date(table: Table, column: int, times: Times | None) -> bool:
    """Tell whether a column is a year, month, week or weekday beside the date that it was taken
    from.
    """
    texts = table.sample(column)
    if times is None or not times.dated or len(texts) < 8 or not all(map(str.isdigit, texts)):
        return False
    dates = pd.DatetimeIndex(to_dates(times.distinct[times.codes[:SAMPLE_ROWS]]))
    weekday, week = dates.day_of_week, dates.isocalendar()["week"]
    parts = [dates.year, dates.quarter, dates.month, dates.day, dates.day_of_year, dates.hour, week]
    parts += [weekday, weekday + 1, (weekday + 1) % 7, (weekday + 1) % 7 + 1]
    return any(np.array_equal(np.array(texts, dtype=float), part) for part in parts)


def guess_values(table: Table, free: list[int], times: Times | None) -> list[int]:
    numeric = [i for i in free if table.kinds[i] in NUMERIC]
    by_name = {table.names[i]: i for i in numeric}
    if "y" in by_name and _has_ds_and_y(table):
        return [by_name["y"]]
    measured = numeric
    if len(numeric) > 1:
        measured = [
            i
            for i in numeric
            if not _only_numbers_rows(table, i)
            and not _repeats_the_date(table, i, times)
            and not (table.names[i] == "replicate" and not table.codes(i)[0].any())  # `simulate`'s
        ]
    choices = measured or numeric or [i for i in free if table.kinds[i] is not Kind.EMPTY]
    if not choices:
        raise InputError("no column is left for the values; add one, or give it no other role")
    if len(choices) > 1:
        names = listing((table.names[i] for i in choices), 20)
        raise InputError(
            f"several columns hold values: {names}. Set value to one, or to a list; "
            "regressors go under known or past"
        )
    return choices
