"""Points as arrays: in order, on the local clock, one for each series and time."""

import dataclasses
from dataclasses import dataclass

import numpy as np
import pandas as pd

from armabench.core import limits
from armabench.core.errors import InputError, count
from armabench.core.series import Array, Mask, Positions
from armabench.data.calendar import DAY, MINUTE, to_dates
from armabench.data.sources import DataFile
from armabench.data.tables.dates import Times
from armabench.data.tables.kinds import LineError
from armabench.data.tables.labels import folded
from armabench.data.tables.numbers import read_numbers
from armabench.data.tables.points import Points
from armabench.data.tables.regressors import copies_target, read_regressor
from armabench.data.tables.time_columns import as_text
from armabench.data.timeline import in_range, to_local, zone_of


@dataclass(frozen=True)
class Rows:
    points: Positions  # where each came from; -1 from the file of future values
    series: Positions
    times: Positions
    values: Array
    known: dict[str, Array]
    past: dict[str, Array]

    def take(self, rows: Positions | Mask) -> "Rows":
        known, past = (
            {name: column[rows] for name, column in kind.items()}
            for kind in (self.known, self.past)
        )
        return Rows(
            self.points[rows], self.series[rows], self.times[rows], self.values[rows], known, past
        )


def zone_for(times: Times, options: DataFile) -> str | None:
    """Without a zone's name, times that have offsets are put on the last one's even clock."""
    if options.timezone or times.zone or times.offsets is None:
        return (options.timezone or times.zone) if times.dated else None
    if len(times.distinct) > 1 and np.median(np.diff(np.unique(times.distinct))) >= 0.9 * DAY:
        return None  # days stay the days that they were
    minutes = int(times.offsets[times.distinct.argmax()]) // MINUTE
    return (
        f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"
        if minutes
        else "UTC"
    )


def local_times(times: Times, zone: str | None) -> Positions:
    """The distinct times."""
    if zone is None or times.offsets is None:
        return times.distinct
    return to_local(times.distinct - times.offsets, zone)


def _numbering(series: Positions) -> Positions:
    return np.asarray(pd.Series(series).groupby(series).cumcount().to_numpy())


def _future_rows(points: Points, later: Points) -> tuple[Positions, Positions]:
    """Each series, with each of the future file's rows that holds for it."""

    def keys(ids: pd.DataFrame) -> list[tuple[str, ...]]:
        return list(zip(*(map(folded, as_text(ids[name])) for name in ids), strict=True)) or [
            ()
        ] * len(ids)

    shared = [name for name in points.ids if folded(name) in map(folded, later.ids)]
    exact = {key: number for number, key in enumerate(keys(later.ids))}
    groups = np.split(np.argsort(later.series, kind="stable"), np.cumsum(np.bincount(later.series)))
    rows = [groups[exact.get(key, -1)] for key in keys(points.ids[shared])]
    return np.repeat(np.arange(len(rows)), list(map(len, rows))), np.concatenate(rows)


def read_rows(
    points: Points, later: Points | None, options: DataFile, zone: str | None
) -> tuple[Rows, str]:
    """With the decimal mark that the values had."""
    table, own = points.table, points.times
    body, account = table.body, table.account
    times = local_times(own, zone)[own.codes] if own else _numbering(points.series)
    continental = table.delimiter == ";" or any(
        "%d.%m" in spec for spec in (own.formats if own else ())
    )
    prefers = "." if table.delimiter == "," else "," if continental and table.delimiter else None

    def numbers(cells: pd.Series) -> tuple[Array, str]:
        return read_numbers(cells, options.decimal, prefers, options.missing or [])

    # Rows outside start and end are dropped first, so that a fault there does no harm.
    keep = in_range(times, options.start, options.end, dated=bool(own and own.dated))
    in_table = keep.reshape(len(points.values), -1).any(axis=0)
    account.rows_used = int(in_table.sum())
    account.skip(len(body) - account.rows_used, "row", "outside start and end")
    cells = (
        body[points.values[0]]
        if len(points.values) == 1
        else pd.concat([body[i] for i in points.values])
    )
    values, decimal = numbers(cells if keep.all() else cells[keep])
    if np.isnan(values).all():
        raise InputError("every value is missing; check value and missing")
    origin, series = np.arange(len(keep)), points.series
    if not keep.all():
        origin, series, times, body = origin[keep], series[keep], times[keep], body[in_table]
    source = (
        slice(None)
        if len(values) == len(body)
        else (np.cumsum(in_table) - 1)[origin % len(in_table)]
    )
    if later:
        whose, rows = _future_rows(points, later)
        valued = values == values
        last = np.full(len(points.names), times.min() - 1)
        np.maximum.at(last, series[valued], times[valued])
        ahead = (
            local_times(later.times, zone)[later.times.codes[rows]]
            if later.times
            else last[whose] + 1 + _numbering(whose)
        )
        whose, rows, ahead = (array[ahead > last[whose]] for array in (whose, rows, ahead))
        source = np.append(np.arange(len(body))[source], len(body) + rows)
        origin, values = (
            np.append(origin, np.full(len(rows), -1)),
            np.append(values, np.full(len(rows), np.nan)),
        )
        series, times = np.append(series, whose), np.append(times, ahead)

    columns: dict[str, dict[str, Array]] = {"known": {}, "past": {}}
    for role, found in columns.items():
        for place, i in enumerate(points.roles.get(role, [])):
            parts = [
                body[i],
                *(
                    [later.table.body[later.roles[role][place]]]
                    if later and role == "known"
                    else []
                ),
            ]
            is_id = i in points.roles["id"]
            read = read_regressor(
                table.names[i], parts, table.kinds[i], lambda cells: numbers(cells)[0], is_id=is_id
            )
            for name, column in read.items():
                if later and role == "past":
                    column = np.append(column, np.full(len(later.table.body), np.nan))
                found[name] = column[source]
    if (size := sum(map(len, columns.values()))) > limits.REGRESSORS or size * len(
        values
    ) > 2 * limits.FILE_CELLS:
        raise InputError(
            f"{size:,} regressors are over the limit of {limits.REGRESSORS:,}, or too many for this many rows; leave some out"
        )
    for name, column in columns["known"].items():
        if copies_target(column, values):
            account.warnings.append(
                f"{name} all but equals the target; if it is not truly known ahead, move it to past"
            )
    return Rows(origin, series, times, values, columns["known"], columns["past"]), decimal


def _in_order(series: Positions, times: Positions) -> bool:
    """Whether rows run by series, then by time, with no time repeated."""
    later = (series[1:] == series[:-1]) & (times[1:] > times[:-1])
    return bool((later | (series[1:] > series[:-1])).all())


def _clock_repeats(times: Positions, zone: str | None) -> Mask:
    if zone is None:
        return np.zeros(len(times), bool)
    moments = pd.DatetimeIndex(to_dates(times)).tz_localize(
        zone_of(zone), ambiguous="NaT", nonexistent="shift_forward"
    )
    return np.asarray(moments.isna())


def in_order(rows: Rows, points: Points, options: DataFile, zone: str | None) -> Rows:
    """Sorted by series and time, with repeated times merged or refused."""
    if _in_order(rows.series, rows.times):
        return rows
    order = np.argsort(
        rows.series, kind="stable"
    )  # enough, and nearly free, for a file sorted by date
    if _in_order(rows.series[order], rows.times[order]):
        return rows.take(order)
    rows = rows.take(np.lexsort((rows.times, rows.series)))
    repeats = np.append(False, (np.diff(rows.times) == 0) & (np.diff(rows.series) == 0))
    if not repeats.any():
        return rows
    where = np.flatnonzero(repeats)
    by_clock = _clock_repeats(rows.times[where], zone) & ~repeats[where - 1]
    from_future = (rows.points[where] < 0) & (
        rows.points[where - 1] >= 0
    )  # in place of a blank row
    if not options.repeats and not (allowed := by_clock | from_future).all():
        row = where[allowed.argmin()]
        if rows.points[row] < 0:
            raise InputError(
                "the future values repeat a date; give one row for each series and date"
            )
        raise LineError(
            points.line(rows.points[row]),
            f"{point_time(points, rows.points[row])} repeats the date of line {points.line(rows.points[row - 1])}. If the "
            "rows belong to different series, set id to their column; if the clock changed, set "
            "timezone; else set repeats to sum, mean or last",
        )
    merged = int((~from_future).sum())
    if merged:
        how = (
            f"by their {options.repeats}"
            if options.repeats
            else "by their mean, where the clock went back"
        )
        points.table.account.notes.append(
            f"merged {count(merged, 'row')} with a repeated date {how}"
        )
    groups = np.cumsum(~repeats)

    def merge(column: Array, how: str) -> Array:
        grouped = pd.Series(column).groupby(groups)
        return np.asarray(grouped.agg(how).where(grouped.count() > 0).to_numpy())

    return dataclasses.replace(
        rows.take(~repeats),
        values=merge(rows.values, options.repeats or "mean"),
        known={
            name: merge(column, "mean" if merged else "last") for name, column in rows.known.items()
        },
        past={name: merge(column, "mean") for name, column in rows.past.items()},
    )


def point_time(points: Points, point: int) -> str:
    """As the table has it."""
    body = points.table.body
    if points.table.across is not None:
        return str(points.table.across.iloc[point // len(body)])
    return " ".join(str(body[i].iloc[point % len(body)]) for i in points.roles["time"])
