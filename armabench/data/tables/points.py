"""A table as one row a point: its series, time, value and regressors."""

import contextlib
import dataclasses
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pandas.api import types

from armabench.core.errors import InputError, listing
from armabench.core.series import Array, Mask, Positions
from armabench.data.real.sources import DataFile
from armabench.data.tables.codes import combine, first_rows
from armabench.data.tables.dates import Times
from armabench.data.tables.doubts import doubt_fiscal_year, doubt_ids, doubt_undated
from armabench.data.tables.kinds import Kind, LineError, kind_of
from armabench.data.tables.numbers import likely_mark, read_numbers
from armabench.data.tables.regressors import holds_labels, words_as_digits
from armabench.data.tables.roles import guess_ids, guess_values
from armabench.data.tables.spelling import MONTHS
from armabench.data.tables.table import Table, plain_name
from armabench.data.tables.time_columns import (
    as_text,
    finest_grain,
    guess_time,
    read_column,
    read_columns,
    undated_footer,
)

ROLES = ("time", "value", "id", "known", "past")


@dataclass
class Points:
    """Points are the table's rows, once for each of the `values` columns in turn."""

    table: Table
    roles: dict[str, list[int]]
    names: list[str]
    series: Positions  # each point's index into `names`
    times: Times | None  # with a code for each point
    values: list[int]
    ids: pd.DataFrame  # a row for each of `names`
    # Whether blank values at a series' end only fill out the table, and are no future dates.
    padded: bool = False
    shown: dict[str, list[str]] = field(default_factory=dict)  # roles that are no column's

    def titles(self, role: str) -> list[str]:
        return self.shown.get(role) or [self.table.names[i] for i in self.roles.get(role, [])]

    def line(self, point: int) -> int:
        return int(self.table.body.index[point % len(self.table.body)])

    def has_labels(self, column: int) -> bool:
        """Tell whether a column is a category.

        An id that is also a regressor is one, even where it is a number.
        """
        return column in self.roles["id"] or holds_labels(self.table, column)

    def numbers(self, cells: pd.Series, options: DataFile) -> tuple[Array, str]:
        """Parse a column as numbers, and return them with the decimal mark that was found."""
        likely = likely_mark(self.table.delimiter, self.times.formats if self.times else ())
        return read_numbers(cells, options.decimal, likely, options.missing or [])

    def regressor(self, cells: pd.Series, options: DataFile) -> Array:
        """Read a numeric regressor's cells, among which a flag may be spelt in words."""
        try:
            return self.numbers(cells, options)[0]
        except LineError:
            return self.numbers(words_as_digits(cells), options)[0]

    def future_options(self, options: DataFile) -> DataFile:
        keys = {"known": options.known, "missing": options.missing, "encoding": options.encoding}
        return DataFile(path="").model_copy(update=keys)

    def _future_times(self, table: Table, roles: dict[str, list[int]]) -> Times | None:
        """Read the future's times under the data's own names, or else from any column of dates."""
        if not (titles := self.titles("time")):
            return None
        if not set(map(plain_name, titles)) <= set(map(plain_name, table.names.values())):
            free = [i for i in table.names if i not in (*roles["id"], *roles["known"])]
            roles["time"] = guess_time(table, free, has_value=True)
        columns = roles["time"] = roles.get("time") or table.named("time", titles)
        if self.times and self.times.formats:  # a few dates can fit two calendars
            like = DataFile(path="", date_format=self.times.formats[0])
            with contextlib.suppress(InputError):
                return read_columns(table, columns, like)
        return read_columns(table, columns, DataFile(path=""))

    def read_future(self, table: Table, options: DataFile) -> "Points":
        """Read the known columns' later rows.

        Without the id columns, they hold for every series.
        """
        if not options.known:
            raise InputError("there is nothing to read from it; name its columns under known")
        have = set(map(plain_name, table.names.values()))
        ids = [name for name in self.titles("id") if plain_name(name) in have]
        roles = {"id": table.named("id", ids), "known": table.named("known", options.known)}
        times = self._future_times(table, roles)
        series, names, id_table = _series_of(table, roles["id"])
        later = Points(table, roles, names, series, times, [], id_table)
        table.body = table.body.copy()
        for own, i in zip(self.roles["known"], roles["known"], strict=True):
            if not self.has_labels(own):  # here, so that a fault is told with this file's name
                table.body[i] = later.regressor(table.body[i], options)
        return later


def _series_of(table: Table, columns: list[int]) -> tuple[Positions, list[str], pd.DataFrame]:
    if not columns:
        return np.zeros(len(table.body), np.int64), [""], pd.DataFrame(index=[0])
    for i in columns:
        if table.has_blank(i):
            blank = table.body[i].isna().to_numpy() | (as_text(table.body[i]) == "").to_numpy(bool)
            raise LineError(
                table.body.index[blank.argmax()],
                f"{table.names[i]} is empty. Fill it in, or set id",
            )
    codes = combine([table.codes(i)[0] for i in columns])
    rows = first_rows(codes)
    ids = pd.DataFrame(
        {table.names[i]: table.codes(i)[1].array.take(table.codes(i)[0][rows]) for i in columns}
    )
    names = [
        " / ".join(parts)
        for parts in zip(*(as_text(ids[name]).tolist() for name in ids), strict=True)
    ]
    return codes, names, ids


def _wide_points(table: Table, across: pd.Series, options: DataFile) -> Points:
    if options.known or options.past:
        raise InputError(
            "each row is a series, so no column can be a regressor; give a row for each date"
        )
    body, labels = table.body, [i for i in table.names if i < across.index[0]]
    ids = (
        table.named("id", options.id)
        or [i for i in labels if body[i].is_unique and not table.has_blank(i)][:1]
    )
    ids = ids or [i for i in labels if not table.has_blank(i)]
    codes, names, id_table = _series_of(table, ids)
    if not ids:
        codes, names = np.arange(len(body)), [f"row {line}" for line in body.index]
        id_table = pd.DataFrame(index=codes)
    if types.is_integer_dtype(across):
        times = Times(across.to_numpy(), np.arange(len(across)), dated=False)
    else:
        times = read_column(across.set_axis(np.full(len(across), across.name or 0)), "", options)
    times = dataclasses.replace(times, codes=np.repeat(times.codes, len(body)))
    if after := [table.names[i] for i in table.names if i > across.index[0]]:
        table.account.notes.append(f"not used: {listing(after)}")
    shown = {"time": ["the header"], "value": ["a series to a row"]}
    series = np.tile(codes, len(across))
    return Points(
        table, {"id": ids}, names, series, times, list(across.index), id_table, True, shown
    )


def _months_across(table: Table, free: list[int]) -> dict[int, int]:
    """Return the columns of a table with a year to a row, each with the month that it starts in."""
    months = {name: number for number, name in enumerate(dict.fromkeys(MONTHS.values()))}
    named = {
        i: MONTHS.get(plain_name(table.names[i]), plain_name(table.names[i]).upper()) for i in free
    }
    for parts in (months, {"Q1": 0, "Q2": 3, "Q3": 6, "Q4": 9}):
        if parts.keys() <= set(named.values()):
            return {i: parts[name] for i, name in named.items() if name in parts}
    return {}


def _keep_rows(table: Table, keep: Mask | slice, noun: str, reason: str) -> None:
    before, table.body = len(table.body), table.body[keep]
    table.account.skip(before - len(table.body), noun, reason)
    table.forget_codes()


def _drop_undated_total(table: Table, values: list[int]) -> None:
    """Drop an undated table's last row if it has a label of its own and is the others' total."""
    body = table.body
    labelled = [
        i for i in body.columns if i not in values and kind_of(str(body[i].iloc[-1])) is Kind.TEXT
    ]
    if (
        table.is_typed
        or len(body) < 4
        or not any((body[i] == body[i].iloc[-1]).sum() == 1 for i in labelled)
    ):
        return
    numbers = pd.to_numeric(
        body[values[0]].str.replace(r"[^-\d.]", "", regex=True), errors="coerce"
    ).to_numpy(float, na_value=np.nan)
    parts = np.nan_to_num(numbers[:-1])
    if np.count_nonzero(parts) > 2 and np.isclose(parts.sum(), numbers[-1], rtol=1e-3, atol=0):
        _keep_rows(table, slice(-1), "last row", "that is the sum of the others")


def _require_distinct(table: Table, roles: dict[str, list[int]]) -> None:
    taken: dict[int, str] = {}
    for role, columns in roles.items():
        for i in columns:
            # An id may also be a category that a pooled model learns from.
            if taken.setdefault(i, role) != role and (taken[i], role) != ("id", "known"):
                raise InputError(
                    f"{table.names[i]} is given as both {taken[i]} and {role}; keep one"
                )


def to_points(table: Table, options: DataFile) -> Points:
    if table.body.empty:
        raise InputError("no row holds a number; check the file")
    if table.across is not None:
        return _wide_points(table, table.across, options)
    roles = {role: table.named(role, getattr(options, role)) for role in ROLES}
    _require_distinct(table, roles)

    def free() -> list[int]:
        return [i for i in table.names if not any(i in columns for columns in roles.values())]

    times = None
    if options.time is None:  # an empty list says that there is none
        roles["time"] = guess_time(table, free(), has_value=bool(roles["value"]))
    if roles["time"]:
        if footer := undated_footer(table, roles["time"][0]):
            _keep_rows(table, slice(-footer), "last row", "without a date")
        if (
            len(roles["time"]) == 1
            and (finest := finest_grain(table, roles["time"][0])) is not None
        ):
            _keep_rows(table, finest, "row", "of years and quarters, beside finer dates")
        times = read_columns(table, roles["time"], options)
        if options.time is None:
            doubt_fiscal_year(table, roles["time"], times)
    months = _months_across(table, free()) if times and not roles["value"] else {}
    if options.id is None:
        candidates = [i for i in free() if i not in months]
        roles["id"] = guess_ids(table, candidates, times, options)
        doubt_ids(table, roles, [i for i in candidates if i not in roles["id"]], times, options)
    if options.time is None and times is None:
        doubt_undated(table, free())
    values = list(months) or roles["value"] or guess_values(table, free(), times)
    roles["value"] = [] if months else values
    if times is None and not roles["id"]:
        _drop_undated_total(table, values)
    if unused := [
        table.names[i] for i in free() if i not in values and table.kinds[i] is not Kind.EMPTY
    ]:
        table.account.notes.append(f"not used: {listing(unused)} (known or past would use them)")

    codes, labels, ids = _series_of(table, roles["id"])
    if times and months:
        starts = (
            times.distinct.view("M8[us]").astype("M8[M]") + np.array(list(months.values()))[:, None]
        )
        every = (times.codes + len(times.distinct) * np.arange(len(months))[:, None]).ravel()
        times = Times(starts.astype("M8[us]").view(np.int64).ravel(), every)
        names, shown = (
            [label or "value" for label in labels],
            {"value": ["the months across the header"]},
        )
        return Points(
            table, roles, names, np.tile(codes, len(months)), times, values, ids, True, shown
        )
    names = [
        " / ".join(filter(None, (label, table.names[i] if len(values) > 1 or not label else "")))
        for i in values
        for label in labels
    ]
    if len(values) > 1:
        codes = (codes + len(labels) * np.arange(len(values))[:, None]).ravel()
        times = times and dataclasses.replace(times, codes=np.tile(times.codes, len(values)))
        ids = pd.concat([ids] * len(values), ignore_index=True)
    return Points(table, roles, names, codes, times, values, ids)
