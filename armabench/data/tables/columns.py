"""Which columns hold the times, the ids and the values; and the table as one row a point."""

import functools
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from armabench.core.errors import InputError, listing, suggest
from armabench.core.series import Positions
from armabench.data.sources import DataFile
from armabench.data.tables.codes import encode
from armabench.data.tables.dates import DIGIT_FORMATS
from armabench.data.tables.header import SAMPLE_ROWS, TIME_NAME, Table
from armabench.data.tables.kinds import Kind, LineError
from armabench.data.tables.spelling import MONTHS

ID_NAME = re.compile(r"(?i)(.*[ _])?(id|series|replicate|sku|store|item|code|key)")


@dataclass(frozen=True)
class Points:
    names: list[str]
    series: Positions  # each point's index into `names`
    times: pd.Series | None  # text, indexed by line
    values: pd.Series
    settled: dict[str, Any]

    def only(self, keep: Any) -> "Points":
        times = None if self.times is None else self.times[keep]
        return Points(self.names, self.series[keep], times, self.values[keep], self.settled)


def _plain(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name.strip().casefold())


def _named(table: Table, key: str, wanted: list[str]) -> list[int]:
    found = []
    for name in wanted:
        exact = [i for i, have in table.names.items() if have == name]
        matches = exact or [i for i, have in table.names.items() if _plain(have) == _plain(name)]
        if not matches:
            raise InputError(
                f"{key}: there is no column {name}. {suggest(name, table.names.values())}"
            )
        if len(matches) > 1:
            raise InputError(f"{key}: several columns are called {name}; rename all but one")
        found += matches
    return list(dict.fromkeys(found))


def _counts_rows(column: pd.Series) -> bool:
    """Whether a column only numbers the rows, as pandas and R write their index."""
    sample = column.head(SAMPLE_ROWS).tolist()
    return any(sample == [str(i + first) for i in range(len(sample))] for first in (0, 1))


def _time_columns(table: Table, free: list[int]) -> list[int]:
    body, kinds = table.body.head(SAMPLE_ROWS), table.kinds
    by_name = {_plain(table.names[i]): i for i in free}
    if dated := [i for i in free if kinds[i] is Kind.DATE]:
        varying = [i for i in dated if table.body[i].iloc[0] != table.body[i].iloc[-1]] or dated
        clocks = [i for i in free if body[i].str.fullmatch(r"\d\d?:\d\d(:\d\d)?( ?[AP]M)?").all()]
        return [
            next((i for i in varying if TIME_NAME.fullmatch(table.names[i])), varying[0]),
            *clocks[:1],
        ]
    for parts in (
        ("year", "month", "day"),
        ("year", "month"),
        ("year", "quarter"),
        ("year", "week"),
    ):
        if all(part in by_name for part in parts):
            return [by_name[part] for part in parts]
    numeric = [i for i in free if kinds[i] is Kind.NUMBER]
    if len([i for i in table.names if kinds[i] is not Kind.TEXT]) < 2:
        return []
    named = [
        i
        for i in numeric
        if TIME_NAME.fullmatch(table.names[i]) and _plain(table.names[i]) != "data"
    ]
    yearlike = [
        i
        for i in numeric[:1]
        if any(body[i].str.fullmatch(pattern).all() for pattern in DIGIT_FORMATS)
        and (body[i].is_monotonic_increasing or body[i].is_monotonic_decreasing)
    ]
    return (named or yearlike)[:1]


def _join_time(table: Table, columns: list[int]) -> pd.Series:
    joined = table.body[columns[0]].rename(table.names[columns[0]])
    for i in columns[1:]:
        part, name = table.body[i], _plain(table.names[i])
        if name in ("quarter", "week"):
            joined = joined + f"-{name[0].upper()}" + part.str.lstrip("QqWw")
        else:
            joined = joined + (" " if ":" in part.iloc[0] else "-") + part
    return joined


def _id_columns(table: Table, free: list[int], times: pd.Series | None) -> list[int]:
    """The fewest label columns that tell apart the rows of one date."""
    body = table.body
    named = [i for i in free if ID_NAME.fullmatch(table.names[i])]
    labels = [*named, *(i for i in free if table.kinds[i] is Kind.TEXT and i not in named)]
    if len(labels) == 1 and named and times is not None:
        return named
    codes = {i: encode(body[i])[0] for i in labels}
    varying = [i for i in labels if codes[i].any()]
    if times is None:  # labels in long runs name series; others, such as month names, do not
        return [i for i in varying if 3 * np.count_nonzero(np.diff(codes[i])) < len(body)][:2] or [
            i for i in varying if i in named and 3 * codes[i].max() < len(body)
        ]
    if not varying:
        return named[:1]
    keys = encode(times)[0]
    if keys.max() + 1 == len(keys):  # no date repeats: only a column named as an id splits rows
        return [i for i in varying if i in named and 3 * codes[i].max() < len(body)][:1]
    if len(varying) == 1:
        return varying
    for i in varying:
        if pd.Index(keys * (codes[i].max() + 1) + codes[i]).is_unique and 2 * codes[i].max() < len(
            body
        ):
            return [i]
    return [i for i in varying if 2 * codes[i].max() < len(body)]


def _value_columns(table: Table, free: list[int]) -> list[int]:
    numeric = [i for i in free if table.kinds[i] in (Kind.NUMBER, Kind.MISSING)]
    measured = [
        i
        for i in numeric
        if not ID_NAME.fullmatch(table.names[i])
        and not (i == 0 and _counts_rows(table.body[i]))
        and not (TIME_NAME.fullmatch(table.names[i]) and _plain(table.names[i]) != "data")
    ]
    choices = measured or numeric or free
    if not choices:
        raise InputError("no column is left for the values; set time and value")
    if len(choices) > 1:
        names = listing((table.names[i] for i in choices), 20)
        raise InputError(f"several columns hold values: {names}. Set value to one, or to a list")
    return choices


def _series_of(table: Table, columns: list[int]) -> tuple[Positions, list[str]]:
    if not columns:
        return np.zeros(len(table.body), np.int64), [""]
    for i in columns:
        if (empty := table.body[i] == "").any():
            raise LineError(empty.idxmax(), f"{table.names[i]} is empty. Fill it in, or set id")
    labels = functools.reduce(lambda a, b: a + " / " + b, (table.body[i] for i in columns))
    codes, names = encode(labels)
    return codes, names.tolist()


def _wide_points(table: Table, dates: pd.Series, options: DataFile) -> Points:
    if options.time or options.value:
        raise InputError("dates run across the header, so leave time and value out")
    body, labels = table.body, list(table.names)
    ids = (
        _named(table, "id", options.id or [])
        or [i for i in labels if body[i].is_unique][:1]
        or labels
    )
    codes, names = _series_of(table, ids)
    if not ids:
        codes, names = np.arange(len(body)), [f"row {line}" for line in body.index]
    times = pd.Series(dates.array.take(np.repeat(np.arange(len(dates)), len(body))))
    times.index = np.full(len(times), dates.name)
    settled = {"id": [table.names[i] for i in ids] or None}
    values = pd.concat([body[i] for i in dates.index])
    return Points(names, np.tile(codes, len(dates)), times, values, settled)


def _months_across(table: Table, free: list[int]) -> dict[int, str]:
    """The columns of a table with a year to a row and a month or quarter to a column."""
    named = {i: MONTHS.get(_plain(table.names[i]), _plain(table.names[i]).upper()) for i in free}
    for parts in (set(MONTHS.values()), {"Q1", "Q2", "Q3", "Q4"}):
        if parts <= set(named.values()):
            return {i: name for i, name in named.items() if name in parts}
    return {}


def _year_by_month_points(
    table: Table, years: pd.Series, ids: list[int], months: dict[int, str]
) -> Points:
    codes, labels = _series_of(table, ids)
    times = pd.concat([years + f"-{name}" for name in months.values()])
    values = pd.concat([table.body[i] for i in months])
    given = (values != "").to_numpy()  # the rest of the last year is blank, and is no gap
    names = [label or "value" for label in labels]
    return Points(names, np.tile(codes, len(months))[given], times[given], values[given], {})


def to_points(table: Table, options: DataFile) -> Points:
    if table.body.empty:
        raise InputError("no row holds a number; check the file")
    if table.dates_across is not None:
        return _wide_points(table, table.dates_across, options)
    time, ids, values = (
        _named(table, key, getattr(options, key) or []) for key in ("time", "id", "value")
    )

    def free() -> list[int]:
        return [i for i in table.names if i not in (*time, *ids, *values)]

    time = time or _time_columns(table, free())
    times = _join_time(table, time) if time else None
    ids = ids or _id_columns(table, free(), times)
    if times is not None and not values and (months := _months_across(table, free())):
        return _year_by_month_points(table, times, ids, months)
    values = values or _value_columns(table, free())

    codes, labels = _series_of(table, ids)
    names = [
        " / ".join(filter(None, (label, table.names[i] if len(values) > 1 or not label else "")))
        for i in values
        for label in labels
    ]
    roles = {"time": time, "id": ids, "value": values}
    return Points(
        names,
        (codes + len(labels) * np.arange(len(values))[:, None]).ravel() if values[1:] else codes,
        None if times is None else pd.concat([times] * len(values)) if values[1:] else times,
        pd.concat([table.body[i] for i in values]),
        {key: [table.names[i] for i in columns] or None for key, columns in roles.items()},
    )
