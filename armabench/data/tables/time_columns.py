"""Which columns hold the time, and reading them: dates, their parts, or a DataFrame's own."""

import dataclasses
import re

import numpy as np
import pandas as pd
from pandas.api import types

from armabench.core.series import Mask, Positions
from armabench.data.calendars.calendar import DAY, HOUR, MINUTE, SECOND, to_times
from armabench.data.real.sources import DataFile
from armabench.data.tables.codes import combine, encode, first_rows
from armabench.data.tables.dates import DIGIT_FORMATS, Times, read_times, week_reading
from armabench.data.tables.kinds import (
    NO_STORED_VALUE,
    TEXT,
    UNCALCULATED,
    Kind,
    LineError,
    holds,
    kind_of,
)
from armabench.data.tables.spelling import MONTHS
from armabench.data.tables.table import SAMPLE_ROWS, TIME_NAME, Table, plain_name

# The parts of a date, with the names that their columns have and the numbers that they can hold.
PARTS = {
    "year": (r"(epi |iso )?(years?|yr|yyyy|yy|jahr|año|ano|année|annee)", 1000, 2200),
    "quarter": (r"quarter|qtr|quartal", 1, 4),
    "month": (r"months?|mo|mon|mm|monat|mes|mois", 1, 12),
    "week": (r"(epi |iso |mmwr )?(week|wk|woche|kw|semana|semaine)( (no|num|number))?", 0, 53),
    "day": (r"days?|dy|dd|tag|dia|día|jour", 1, 31),
    "hour": (r"hours?|hr|hh|stunde|hora|heure|hour ending|he", 0, 24),
    "minute": (r"minutes?|min|mn", 0, 59),
    "second": (r"seconds?|sec", 0, 59),
}
IN_ORDER = ("year", "month", "day", "hour", "minute", "second")
LENGTHS = {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND}
CLOCK = r"\d\d?:\d\d(:\d\d)?( ?[AP]M)?( ?- ?\d\d?:\d\d)?"
# A month in a cell of its own, as in "March", "03-Mar" or the span "Jan-Mar".
MONTH_CELL = rf"(?:\d\d?\W+)?({'|'.join(MONTHS)})(?:\W+(?:{'|'.join(MONTHS)}))?"
YYYYWW = r"(19|20)\d\d([0-4]\d|5[0-3])"
LONGEST_FOOTER = 30


def _part_named(name: str) -> str | None:
    return next(
        (p for p, (words, *_) in PARTS.items() if re.fullmatch(words, plain_name(name))), None
    )


def _mostly(pattern: str, texts: list[str]) -> bool:
    """Tell whether most texts match, since a total at the end, or a typo, does not change what a
    column is.
    """
    return sum(bool(re.fullmatch(pattern, text)) for text in texts) >= 0.75 * len(texts)


def _holds_part(table: Table, column: int, part: str) -> bool:
    _, low, high = PARTS[part]
    texts = table.sample(column)
    return sum(text.isdigit() and low <= int(text) <= high for text in texts) >= 0.9 * len(texts)


def part_in_words(texts: list[str]) -> str | None:
    """Tell whether these cells name months or quarters."""
    words = [text.lower().rstrip(".") for text in texts]
    if _mostly(MONTH_CELL + r"|m(0[1-9]|1[0-2])", words):
        return "month"
    return "quarter" if _mostly(r"(q|qtr|quarter) ?[1-4]", words) else None


def _with_finer_parts(table: Table, free: list[int], parts: list[int]) -> list[int]:
    """Add as many parts of a date, from the columns that follow, as make the rows distinct."""
    labels = [i for i in free[: free.index(max(parts))] if i not in parts]
    for part, i in zip(IN_ORDER[len(parts) :], free[free.index(max(parts)) + 1 : -1], strict=False):
        keys = list(zip(*map(table.sample, [*labels, *parts]), strict=True))
        fitting = table.is_unnamed(i) or _part_named(table.names[i]) == part
        fitting &= set(table.sample(i)) != set("1234")  # quarters, or regions: that is asked
        if len(set(keys)) == len(keys) or not (fitting and _holds_part(table, i, part)):
            break
        parts = [*parts, i]
    return parts


def _parts_by_content(table: Table, free: list[int]) -> list[int]:
    """Find a column of years, with months or quarters in words, or with unnamed parts after it."""
    worded = [
        i for i in free if table.kinds[i] is not Kind.NUMBER and part_in_words(table.sample(i))
    ][:1]
    years = [i for i in free if (worded or table.is_unnamed(i)) and _holds_part(table, i, "year")]
    if worded:  # a year then lasts for several rows, as values near 2000 do not
        years = [i for i in years if 2 * len(set(table.sample(i))) <= len(table.sample(i))]
    parts = _with_finer_parts(table, free, [years[0], *worded]) if years else []
    return parts if len(parts) > 1 else []


def _with_time_of_day(
    table: Table, free: list[int], date: int, named: dict[str | None, int]
) -> list[int]:
    """Return a column of dates, with those that tell apart the rows of one day."""
    if any(re.search(r"[1-9]:|:[1-9]|:0[1-9]", text) for text in table.sample(date)):
        return [date]
    clocks = [i for i in free if _mostly(CLOCK, table.sample(i))][:1]
    hours = [named[p] for p in ("hour", "minute") if p in named and _holds_part(table, named[p], p)]
    if not clocks and "hour" not in named:
        return [date]
    if len(table.codes(date)[1]) == len(table.body):  # a row a day: only a fixed time belongs to it
        return [date, *(i for i in clocks if len(table.codes(i)[1]) == 1)]
    return [date, *(clocks or hours)]


def guess_time(table: Table, free: list[int], *, has_value: bool) -> list[int]:
    """Find the columns that give the time.

    Without `has_value`, the last column of numbers is left for the values, whatever its name.
    """
    numeric = [i for i in free if table.kinds[i] in (Kind.NUMBER, Kind.MISSING)]
    found = _guess_time(table, free)
    if len(found) > 1 and numeric and not has_value and set(numeric) <= set(found):
        return found[:-1]
    return found


def _guess_time(table: Table, free: list[int]) -> list[int]:
    body, kinds = table.body, table.kinds
    named = {_part_named(table.names[i]): i for i in reversed(free)}
    titled = [i for i in free if TIME_NAME.fullmatch(table.names[i])]
    dated = [i for i in free if kinds[i] is Kind.DATE]
    # "03-Mar" beside a column of years is only that year's month.
    dated = [i for i in dated if "year" not in named or not part_in_words(table.sample(i))]
    if dated := dated or [i for i in titled if UNCALCULATED in table.sample(i)]:
        # The finest of several: a time beside its date, or a date beside the day it was exported.
        distinct = {
            i: len(set(table.sample(i))) + (body[i].iloc[0] != body[i].iloc[-1]) for i in dated
        }
        best = max(dated, key=lambda i: (distinct[i], i in titled))
        return _with_time_of_day(table, free, best, named)
    if "year" in named:
        ordered = [
            named[part]
            for part in IN_ORDER[: next((k for k, p in enumerate(IN_ORDER) if p not in named), 6)]
        ]
        if "week" in named and len(ordered) < 3:
            return [named["year"], named["week"]]
        if len(ordered) > 1 or "quarter" in named:
            return ordered if len(ordered) > 1 else [named["year"], named["quarter"]]
    if parts := _parts_by_content(table, free):
        return parts
    if len([i for i in table.names if kinds[i] in (Kind.NUMBER, Kind.MISSING)]) < 2:
        return []
    numeric = [i for i in free if kinds[i] is Kind.NUMBER]
    by_name = [i for i in numeric if i in titled and _keeps_time(table, i)]
    by_form = [
        i
        for i in numeric[:1]
        if any(_mostly(pattern, table.sample(i)) for pattern in (*DIGIT_FORMATS, YYYYWW))
        and _keeps_time(table, i)
    ]
    return (by_name or by_form)[:1]


def _keeps_time(table: Table, column: int) -> bool:
    """Tell whether numbers advance in even steps, as `price_index` and `response_time` do not."""
    texts = [text for text in table.sample(column) if re.fullmatch(r"-?\d+(\.\d+)?", text)]
    steps = np.diff(np.unique(np.array(texts, dtype=float)))
    moves = np.diff(np.array(texts, dtype=float))
    if len(steps) < 2:
        return bool(texts)
    in_order = max(np.mean(moves >= 0), np.mean(moves <= 0)) >= 0.65
    even = (
        np.mean(
            np.isclose(steps, np.median(steps), rtol=0.05)
            | np.isclose(steps, steps.min(), rtol=0.05)
        )
        >= 0.6
    )
    is_year = all(map(re.compile("|".join(DIGIT_FORMATS)).fullmatch, texts))
    name = plain_name(table.names[column])
    whole_name = " " not in name and name not in ("data", "index")
    if (even or (is_year and whole_name)) and (in_order or whole_name):
        return True
    return bool(whole_name and in_order and TIME_NAME.fullmatch(name))


def undated_footer(table: Table, column: int) -> int:
    """Count the last rows that have words, or nothing, in place of a date: totals and the like."""
    if table.is_typed:
        return 0
    cells = table.body[column].array[-LONGEST_FOOTER:].tolist()
    for length, text in enumerate(reversed(cells)):
        is_word = re.search(r"[^\W\d]{3}", text) and kind_of(text) is Kind.TEXT
        is_month = any(
            word.lower() in MONTHS for word in re.findall(r"[^\W\d]+", text)
        ) and re.search(r"\d", text)
        if not (text == "" or (is_word and not is_month)):
            return length
    return 0


def as_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        return column
    if types.is_float_dtype(column) and (column.dropna() % 1 == 0).all():
        column = column.astype("Int64")
    return column.astype(TEXT).fillna("")


def _typed_dates(column: pd.Series) -> Times:
    if column.hasnans:
        raise LineError(
            column.index[column.isna().argmax()], "the date is empty. Fill it in, or drop the row"
        )
    codes, distinct = encode(column)
    if isinstance(distinct.dtype, pd.PeriodDtype):
        distinct = distinct.dt.to_timestamp()
    local = to_times(distinct.dt.tz_localize(None).to_numpy("M8[us]"))
    if (zone := distinct.dt.tz) is None:
        return Times(local, codes)
    offsets = local - to_times(distinct.dt.tz_convert(None).to_numpy("M8[us]"))
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return Times(local, codes, offsets=offsets, zone=name)


def _part_numbers(cells: pd.Series, part: str, title: str) -> Positions:
    codes, distinct = encode(cells)
    words = {
        word: list(dict.fromkeys(MONTHS.values())).index(name) + 1 for word, name in MONTHS.items()
    }
    texts = [text.lower().rstrip(".") for text in as_text(distinct).tolist()]
    digits = [re.fullmatch(r"[a-z]{0,7} ?(\d{1,4})(\.0)?", text) for text in texts]
    texts = [found[1] if (found := re.fullmatch(MONTH_CELL, text)) else text for text in texts]
    numbers = np.array(
        [int(d[1]) if d else words.get(t, -1) for d, t in zip(digits, texts, strict=True)]
    )
    if (wrong := (numbers < PARTS[part][1]) | (numbers > PARTS[part][2])).any():
        row = int((codes == wrong.argmax()).argmax())
        raise LineError(
            cells.index[row],
            f'{title} "{cells.iloc[row]}" is not a {part}. Correct it, or set time',
        )
    return np.asarray(numbers[codes])


def _from_parts(table: Table, columns: list[int], options: DataFile) -> Times:
    """Read times that are spread over columns.

    The first column is a year, or a date that the others give a time of day.
    """
    codes = combine([encode(table.body[i])[0] for i in columns])
    body, is_date = table.body.iloc[first_rows(codes)], table.kinds[columns[0]] is Kind.DATE
    roles = [
        part_in_words(table.sample(i)) or _part_named(table.names[i]) for i in columns[is_date:]
    ]
    if not is_date and roles[1:] == [None] and set(table.sample(columns[1])) == set("1234"):
        roles[1] = "quarter"
    if not is_date and roles[0] is None:
        roles[0] = "year"
    if None in roles or len(set(roles)) < len(roles):
        roles = list(IN_ORDER[3 * is_date :][: len(roles)])
    parts = {
        part: _part_numbers(body[i], part, table.names[i])
        for part, i in zip(roles, columns[is_date:], strict=False)
        if part
    }
    if is_date:
        dates = read_column(body[columns[0]], "", options)
        times = dates.distinct[dates.codes]
    elif "week" in parts and "day" not in parts:
        return dataclasses.replace(week_reading(parts["year"], parts["week"]), codes=codes)
    else:
        month = parts.get("month", 3 * parts.get("quarter", np.ones(1, int)) - 2)
        months = ((parts["year"] - 1970) * 12 + month - 1).astype("M8[M]")
        times = to_times(months) + (parts.get("day", 1) - 1) * DAY
        if (wrong := times >= to_times(months + 1)).any():
            raise LineError(body.index[wrong.argmax()], "that month has no such day. Correct it")
    if "hour" in parts and parts["hour"].min() == 1 and parts["hour"].max() == 24:
        parts["hour"] -= 1  # hours that are named after their end
    for part in ("hour", "minute", "second"):
        times = times + parts.get(part, 0) * LENGTHS[part]
    return Times(times, codes)


def read_column(column: pd.Series, name: str, options: DataFile, day_shift: int = 0) -> Times:
    if isinstance(column.dtype, pd.PeriodDtype) or types.is_datetime64_any_dtype(column):
        return _typed_dates(column)
    codes, distinct = encode(column)
    if UNCALCULATED in distinct.iloc[:SAMPLE_ROWS].tolist():
        raise LineError(column.index[holds(column, UNCALCULATED).argmax()], NO_STORED_VALUE)
    return read_times(as_text(distinct), codes, column.index, name, options.date_format, day_shift)


def read_columns(table: Table, columns: list[int], options: DataFile) -> Times:
    first, name = table.body[columns[0]], table.names[columns[0]]
    has_clock = any(":" in table.sample(i)[0] for i in columns[1:])
    if len(columns) > 1 and not options.date_format and not has_clock:
        return _from_parts(table, columns, options)
    for i in columns[1:]:
        part = as_text(table.body[i])
        first = as_text(first) + (" " if ":" in part.iloc[0] else "-") + part
    return read_column(first, name, options, table.day_shift)


def finest_grain(table: Table, column: int) -> Mask | None:
    """Mark the rows of the finest grain where years, quarters and months share a column; else
    return None.
    """
    texts = [*table.sample(column)[:1], str(table.body[column].iloc[-1])]

    def grain(text: str) -> int:
        return (
            0 if re.fullmatch(r"\d{4}", text) else 1 if re.search(r"(?i)q[1-4]|[1-4]q", text) else 2
        )

    if (
        table.kinds[column] is not Kind.DATE
        or (len(table.body) > 100_000 and len(set(map(grain, texts))) == 1)
        or table.is_typed
    ):
        return None
    codes, distinct = encode(table.body[column])
    if len(distinct) > 5000:
        return None
    grains = np.array([grain(text) for text in distinct.tolist()])
    # Each coarser grain must be a series of its own: a lone year among months is a typo.
    sizes = np.bincount(grains)
    if np.count_nonzero(sizes) < 2 or sizes[sizes > 0].min() < 2 or sizes.argmax() < grains.max():
        return None
    return np.asarray(grains[codes] == grains.max())
