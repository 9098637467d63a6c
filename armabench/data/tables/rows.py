"""Points as arrays: in order, on the local clock, one for each series and time."""

import dataclasses
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from armabench.core import limits
from armabench.core.errors import InputError, count, listing
from armabench.core.series import Array, Mask, Positions
from armabench.data.calendars.calendar import DAY, HOUR, MINUTE, YEAR, to_dates
from armabench.data.calendars.timeline import in_range, to_local, zone_of
from armabench.data.real.observed import Account
from armabench.data.real.sources import DataFile
from armabench.data.tables.dates import Times
from armabench.data.tables.kinds import LineError
from armabench.data.tables.points import Points
from armabench.data.tables.regressors import copies_target, read_labels, ticks_as_flags
from armabench.data.tables.table import folded
from armabench.data.tables.time_columns import as_text


@dataclass(frozen=True)
class Rows:
    points: Positions  # where each came from; -1 from the file of future values
    series: Positions
    times: Positions
    values: Array
    known: dict[str, Array] = field(default_factory=dict)
    past: dict[str, Array] = field(default_factory=dict)

    def take(self, rows: Positions | Mask) -> "Rows":
        known, past = (
            {name: column[rows] for name, column in kind.items()}
            for kind in (self.known, self.past)
        )
        return Rows(
            self.points[rows], self.series[rows], self.times[rows], self.values[rows], known, past
        )


def _offset_name(offset: int) -> str:
    hours, minutes = divmod(abs(offset) // MINUTE, 60)
    return f"{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}" if offset else "UTC"


def _even_clock(times: Times, zone: str, *, converted: bool) -> str:
    """Return the zone; or its last offset, for steps of several hours that ignore its clock
    changes.

    A change moves those by a part of a step, so no position could follow the clock.
    """
    if (times.offsets is None and not times.universal) or len(times.distinct) < 3:
        return zone
    universal = np.unique(times.distinct - (0 if times.offsets is None else times.offsets))
    steps = np.diff(universal)
    if not len(steps) or not HOUR < steps.min() < 0.9 * DAY or (steps % steps.min()).any():
        return zone
    last = len(universal) - 1
    if converted and (times.offsets is None or not times.offsets.any()):
        # Times that were kept in UTC will ignore the next change too.
        universal = np.append(universal, universal[-1] + 30 * DAY * np.arange(1, 13))
    offsets = to_local(universal, zone) - universal
    return _offset_name(int(offsets[last])) if np.ptp(offsets) else zone


def zone_for(times: Times, options: DataFile) -> str | None:
    """Choose the zone of the data.

    Without a zone's name, times that have offsets are put on the last one's even clock.
    """
    if options.timezone or times.zone or times.offsets is None:
        zone = (options.timezone or times.zone) if times.dated else None
        return zone and _even_clock(times, zone, converted=zone != times.zone)
    if len(times.distinct) > 1 and np.median(np.diff(np.unique(times.distinct))) >= 0.9 * DAY:
        return None  # days stay the days that they were
    return _offset_name(int(times.offsets[times.distinct.argmax()]))


def local_times(times: Times, zone: str | None) -> Positions:
    """Return the distinct times on the local clock."""
    if zone is None or (times.offsets is None and not times.universal):
        return times.distinct
    return to_local(times.distinct - (0 if times.offsets is None else times.offsets), zone)


def _numbering(series: Positions) -> Positions:
    return np.asarray(pd.Series(series).groupby(series).cumcount().to_numpy())


def _future_rows(points: Points, later: Points) -> tuple[Positions, Positions]:
    """Return each series, with each of the future file's rows that holds for it."""

    def keys(ids: pd.DataFrame) -> list[tuple[str, ...]]:
        columns = [map(folded, as_text(ids[name])) for name in ids]
        return list(zip(*columns, strict=True)) or [()] * len(ids)

    shared = [name for name in points.ids if folded(name) in map(folded, later.ids)]
    exact = {key: number for number, key in enumerate(keys(later.ids))}
    groups = np.split(np.argsort(later.series, kind="stable"), np.cumsum(np.bincount(later.series)))
    rows = [groups[exact.get(key, -1)] for key in keys(points.ids[shared])]
    return np.repeat(np.arange(len(rows)), list(map(len, rows))), np.concatenate(rows)


def _with_future(
    rows: Rows, points: Points, later: Points, zone: str | None
) -> tuple[Rows, Positions]:
    """Add the future file's rows that follow each series' last value, and say which those are."""
    whose, picked = _future_rows(points, later)
    valued = ~np.isnan(rows.values)
    last = np.full(len(points.names), rows.times.min() - 1)
    np.maximum.at(last, rows.series[valued], rows.times[valued])
    if later.times:
        times = local_times(later.times, zone)[later.times.codes[picked]]
    else:
        times = last[whose] + 1 + _numbering(whose)
    whose, picked, times = (array[times > last[whose]] for array in (whose, picked, times))
    return Rows(
        np.append(rows.points, np.full(len(picked), -1)),
        np.append(rows.series, whose),
        np.append(rows.times, times),
        np.append(rows.values, np.full(len(picked), np.nan)),
    ), picked


def _regressors(
    points: Points,
    role: str,
    body: pd.DataFrame,
    later: Points | None,
    valued: Mask,
    options: DataFile,
) -> dict[str, Array]:
    """Read the regressors.

    Each runs over the rows of `body`, and then over those of the future file.
    """
    found, extra = dict[str, Array](), len(valued) - len(body)
    for place, i in enumerate(points.roles.get(role, [])):
        name, ahead = points.table.names[i], pd.Series(np.full(extra, np.nan))
        if later and role == "known":
            ahead = later.table.body[later.roles[role][place]]
        if points.has_labels(i):
            cells = pd.concat([as_text(body[i]), as_text(ahead)]) if extra else as_text(body[i])
            found |= read_labels(name, cells, valued)
        else:
            numbers = np.append(points.regressor(body[i], options), ahead.to_numpy(float))
            found[name] = ticks_as_flags(numbers, valued)
    return found


def _check_regressors(rows: Rows, account: Account) -> None:
    size = len(rows.known) + len(rows.past)
    if size > limits.REGRESSORS or size * len(rows.values) > 2 * limits.FILE_CELLS:
        raise InputError(
            f"{size:,} regressors are over the limit of {limits.REGRESSORS:,}, or too many for "
            "this many rows; leave some out"
        )
    for name, column in rows.known.items():
        if copies_target(column, rows.values):
            account.warnings.append(
                f"{name} all but equals the target; if it is not truly known ahead, move it to past"
            )


def read_rows(
    points: Points, later: Points | None, options: DataFile, zone: str | None
) -> tuple[Rows, str]:
    """Read a table's rows, and return them with the decimal mark that the values had."""
    own, body, account = points.times, points.table.body, points.table.account
    times = local_times(own, zone)[own.codes] if own else _numbering(points.series)
    # Rows outside start and end are dropped first, so that a fault there does no harm.
    keep = in_range(times, options.start, options.end, dated=bool(own and own.dated))
    in_table = np.asarray(keep.reshape(len(points.values), -1).any(axis=0))
    account.rows_used = int(in_table.sum())
    account.skip(len(body) - account.rows_used, "row", "outside start and end")
    columns = [body[i] for i in points.values]
    cells = columns[0] if len(columns) == 1 else pd.concat(columns)
    values, decimal = points.numbers(cells if keep.all() else cells[keep], options)
    if np.isnan(values).all():
        raise InputError("every value is missing; check value and missing")
    rows = Rows(np.arange(len(keep)), points.series, times, values)
    if not keep.all():
        rows = Rows(np.flatnonzero(keep), points.series[keep], times[keep], values)
        body = body[in_table]
    if not (options.known or options.past):
        return rows, decimal

    source = (np.cumsum(in_table) - 1)[rows.points % len(in_table)]  # each point's row of `body`
    valued = np.zeros(len(body) + (len(later.table.body) if later else 0), bool)
    valued[source[~np.isnan(values)]] = True
    if later:
        rows, picked = _with_future(rows, points, later, zone)
        source = np.append(source, len(body) + picked)
    known, past = (
        {name: column[source] for name, column in found.items()}
        for found in (
            _regressors(points, r, body, later, valued, options) for r in ("known", "past")
        )
    )
    rows = dataclasses.replace(rows, known=known, past=past)
    _check_regressors(rows, account)
    return rows, decimal


def _in_order(series: Positions, times: Positions) -> bool:
    """Tell whether rows run by series, then by time, with no time repeated."""
    later = (series[1:] == series[:-1]) & (times[1:] > times[:-1])
    return bool((later | (series[1:] > series[:-1])).all())


def _clock_repeats(times: Positions, zone: str | None) -> Mask:
    if zone is None:
        return np.zeros(len(times), bool)
    moments = pd.DatetimeIndex(to_dates(times)).tz_localize(
        zone_of(zone), ambiguous="NaT", nonexistent="shift_forward"
    )
    return np.asarray(moments.isna())


def _cures_for_repeats(rows: Rows, repeated: Positions, points: Points, zone: str | None) -> str:
    """Name only the keys that could settle these repeated rows."""
    table, taken = points.table, {i for columns in points.roles.values() for i in columns}
    pairs, cures = rows.points[[repeated, repeated - 1]] % len(table.body), []
    for i in (i for i in table.names if i not in taken and i not in points.values):
        codes, labels = table.codes(i)
        tells_apart = (codes[pairs[0]] != codes[pairs[1]]).all() and not table.has_blank(i)
        if tells_apart and 2 * len(labels) <= len(codes):
            names = listing([*points.titles("id"), table.names[i]])
            cures.append(f"if the rows belong to different series, set id to {names}")
            break
    times = rows.times[repeated]
    at_night = (times % DAY < 4 * HOUR).all() and (rows.times % DAY).any()
    if zone is None and at_night and len(np.unique(times // YEAR)) >= len(np.unique(times // DAY)):
        cures.append("if the clock went back, set timezone")
    sentence = "; ".join([*cures, "to merge such rows, set repeats to sum, mean or last"])
    return sentence[0].upper() + sentence[1:]


def last_moment_if_repeated(rows: Rows, points: Points, zone: str | None) -> int | None:
    """Return the last value's time in UTC, if the clock shows it twice and so cannot tell what
    follows.
    """
    if zone is None or points.times is None:
        return None
    valued = ~np.isnan(rows.values)
    latest = rows.times[valued].max()
    if not _clock_repeats(np.array([latest]), zone)[0]:
        return None
    own, recent = points.times, rows.take(valued & (rows.times > latest - HOUR))
    if own.offsets is not None or own.universal:
        universal = own.distinct - (0 if own.offsets is None else own.offsets)
        return int(universal[own.codes[recent.points]].max())
    again = pd.DataFrame({"series": recent.series, "time": recent.times}).duplicated().to_numpy()
    last = pd.Timestamp(to_dates(recent.times[again].max() if again.any() else latest)[()])
    return int(last.tz_localize(zone_of(zone), ambiguous=not again.any()).value // 1000)


def in_order(rows: Rows, points: Points, options: DataFile, zone: str | None) -> Rows:
    """Sort rows by series and time, and merge or refuse repeated times."""
    if _in_order(rows.series, rows.times):
        return rows
    # Enough, and nearly free, for a file sorted by date.
    order = np.argsort(rows.series, kind="stable")
    if _in_order(rows.series[order], rows.times[order]):
        return rows.take(order)
    rows = rows.take(np.lexsort((rows.times, rows.series)))
    repeats = np.append(False, (np.diff(rows.times) == 0) & (np.diff(rows.series) == 0))
    if not repeats.any():
        return rows
    where = np.flatnonzero(repeats)
    by_clock = _clock_repeats(rows.times[where], zone) & ~repeats[where - 1]
    from_future = (rows.points[where] < 0) & (rows.points[where - 1] >= 0)  # for a blank row
    if not options.repeats and not (allowed := by_clock | from_future).all():
        row = where[allowed.argmin()]
        if rows.points[row] < 0:
            raise InputError(
                "the future values repeat a date; give one row for each series and date"
            )
        point, earlier = rows.points[row], points.line(rows.points[row - 1])
        raise LineError(
            points.line(point),
            f"{point_time(points, point)} repeats the date of line {earlier}. "
            + _cures_for_repeats(rows, where, points, zone),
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

    def merge_known(column: Array) -> Array:
        """Merge a known column's repeated rows.

        The future file's value takes the place of a blank row's.
        """
        column, replaced = column.copy(), where[from_future]
        column[replaced[~np.isnan(column[replaced])] - 1] = np.nan
        return merge(column, "mean")

    return dataclasses.replace(
        rows.take(~repeats),
        values=merge(rows.values, options.repeats or "mean"),
        known={name: merge_known(column) for name, column in rows.known.items()},
        past={name: merge(column, "mean") for name, column in rows.past.items()},
    )


def point_time(points: Points, point: int) -> str:
    """Return a point's time as the table spells it."""
    body = points.table.body
    if points.table.across is not None:
        return str(points.table.across.iloc[point // len(body)])
    return " ".join(str(body[i].iloc[point % len(body)]) for i in points.roles["time"])
