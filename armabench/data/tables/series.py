"""From points to series: where each ends, what an absent date means, and which calendar it has."""

import dataclasses
from typing import Literal

import numpy as np

from armabench.core.errors import InputError, count, listing
from armabench.core.gaps import carry_forward, first_observed, observed
from armabench.core.series import Array, Positions
from armabench.core.settings import Settings
from armabench.data.calendars.calendar import Calendar, to_dates
from armabench.data.calendars.inference import filled_share, for_absent_zeros, stray_days
from armabench.data.calendars.layout import (
    IrregularTime,
    Layout,
    Layouts,
    seasons_of,
    usual_calendar,
)
from armabench.data.calendars.timeline import Timeline, in_range
from armabench.data.real.observed import Account, Loaded, Observed
from armabench.data.real.sources import DataFile
from armabench.data.tables.kinds import LineError
from armabench.data.tables.labels import merge_spellings
from armabench.data.tables.points import ROLES, Points
from armabench.data.tables.regressors import usual_flags
from armabench.data.tables.rows import (
    Rows,
    in_order,
    last_moment_if_repeated,
    local_times,
    point_time,
    read_rows,
    zone_for,
)

# Counts that are never 0 get a question if this share of their dates is absent. Small counts
# would be 0 by chance now and then, so a few absent dates are enough for them.
MANY_ABSENT, SOME_ABSENT, SMALL_COUNT = 0.15, 0.02, 2


def _refuse_stray(points: Positions, times: Positions) -> None:
    """Refuse a far-off first or last date in the midst of rows that are otherwise in order, as it
    is a typo.
    """
    steps = np.diff(times)
    for end, others in ((len(points) - 1, points[:-1]), (0, points[1:])):
        in_sequence = abs(np.sign(np.diff(others)).sum()) == len(others) - 1
        amid = len(others) > 8 and others.min() < points[end] < others.max()
        if in_sequence and amid and steps[min(end, len(steps) - 1)] > 3 * np.median(steps):
            raise IrregularTime(end, "is out of order, and far from all other dates. Correct it")


def _ask_about_zeros(values: Array, absent: int, account: Account) -> None:
    if absent < 5 or absent < SOME_ABSENT * (absent + len(values)):
        return
    seen, share = observed(values), absent / (absent + len(values))
    if (seen == 0).any() or np.mean(seen < 0) >= 0.05:
        return
    if (seen == np.rint(seen)).all() and (share > MANY_ABSENT or np.abs(seen).min() <= SMALL_COUNT):
        raise InputError(
            f"{absent:,} dates ({share:.0%}) are absent, and the counts are never 0. Are absent "
            "dates zeros, or unknown? Set gaps to zero or missing"
        )
    if share > MANY_ABSENT:  # takings are left out as counts are, but so are failed measurements
        account.notes.append("took absent dates as unknown; if they are zeros, set gaps to zero")


def _alignment(options: DataFile, ends: Positions, *, dated: bool) -> Literal["dates", "ends"]:
    if options.align:
        return options.align
    together = options.gaps == "zero" or np.mean(ends == ends.max()) >= 0.5
    return "dates" if dated and together else "ends"


class _Cutter:
    """Makes each series from its rows."""

    def __init__(self, rows: Rows, options: DataFile, layouts: Layouts) -> None:
        self._rows, self._options, self._layouts = rows, options, layouts
        self._timelines: dict[tuple[int, int], Timeline] = {}
        self._periods: dict[tuple[int, int], tuple[float, ...]] = {}
        zeros = options.gaps == "zero" and (rows.known or rows.past)
        self._usual = usual_flags(rows.known | rows.past, rows.series) if zeros else {}
        self.absent = 0

    def _timeline(self, layout: Layout, start: int) -> Timeline:
        key, whole = (id(layout), start), layout.timeline
        if key not in self._timelines:
            assert whole.times is not None
            self._timelines[key] = Timeline(whole.calendar, whole.times[start:])
        return self._timelines[key]

    def series(self, name: str, own: slice, end: int) -> Observed:
        """Build one series from its rows. `end` is the last time that counts as past."""
        rows, zeros = self._rows, self._options.gaps == "zero"
        layout = self._layouts.of(rows.times[own], end)
        if layout.positions[-1] >= len(layout.positions):
            _refuse_stray(rows.points[own], rows.times[own])
            self.absent += int(layout.positions[-1]) + 1 - len(layout.positions)
        values = layout.spread(rows.values[own], 0.0 if zeros else np.nan)
        assert layout.timeline.times is not None
        # What precedes the first value is no gap. The last step may hold `end` a little early.
        start, stop = first_observed(values), int(layout.timeline.times.searchsorted(end, "right"))
        if layout.positions[-1] + 1 < len(layout):
            stop = len(layout)
        key = (id(layout), stop - start)
        if key not in self._periods:
            self._periods[key] = seasons_of(
                layout.timeline.calendar, stop - start, self._options.period
            )

        def column(name: str, cells: Array) -> Array:
            spread = layout.spread(cells)
            if zeros and len(spread) > len(cells):
                absent = np.arange(len(spread)) < stop  # the future is not made up
                absent[layout.positions] = False
                spread = np.where(absent, self._usual.get(name, carry_forward(spread)), spread)
            return spread[start:]

        return Observed(
            name,
            values[start:stop],
            self._periods[key],
            self._timeline(layout, start),
            {key: column(key, cells[own])[: stop - start] for key, cells in rows.past.items()},
            {key: column(key, cells[own]) for key, cells in rows.known.items()},
        )


def _file_dates(points: Points, options: DataFile, zone: str | None) -> Positions:
    """Return the dates of all series together."""
    if points.times is None:
        return np.zeros(0, np.int64)
    dates = np.unique(local_times(points.times, zone))
    return dates[in_range(dates, options.start, options.end, dated=points.times.dated)]


def _without_stray_days(rows: Rows, dates: Positions, account: Account) -> tuple[Rows, Positions]:
    """Drop the rare days on which a shop is closed as a rule.

    One open Sunday would make a gap of every other, and add Sundays to the forecast.
    """
    if not len(strays := stray_days(dates)):
        return rows, dates
    stray = np.isin(rows.times, strays)
    if np.isnan(rows.values[stray]).all() or stray.all():  # blank rows may be the future
        return rows, dates
    days = listing([str(day) for day in to_dates(strays, "D")], 3)
    account.notes.append(
        f"left out {count(int(stray.sum()), 'point')} on a day of the week that is otherwise "
        f"closed ({days}); gaps set to missing or zero would read every day"
    )
    return rows.take(np.flatnonzero(~stray)), np.setdiff1d(dates, strays)


def _calendar(
    points: Points,
    rows: Rows,
    edges: Positions,
    dates: Positions,
    options: DataFile,
    zone: str | None,
) -> tuple[Calendar, bool]:
    """Return the file's usual calendar, and whether its dates, taken together, fill that."""
    longest = int(np.diff(edges).argmax())
    own, times = slice(edges[longest], edges[longest + 1]), points.times
    dates = dates if times and len(edges) > 2 else rows.times[own]
    usual = usual_calendar(
        dates, rows.times[own], rows.values[own], dated=bool(times and times.dated)
    )
    if options.gaps == "zero":
        usual = for_absent_zeros(usual, dates)
    usual = dataclasses.replace(usual, zone=zone, season=times.season if times else 0)
    if options.gaps in ("zero", "missing"):
        usual = dataclasses.replace(usual, consecutive=False)
    return usual, len(edges) > 2 and filled_share(dates, usual) > 0.5


def _note_early_ends(early: list[str], align: str, options: DataFile, account: Account) -> None:
    if align == "dates":
        which = f"{count(len(early), 'series')} ended earlier ({listing(early, 3)})"
        account.notes.append(f"{which}, and all are cut at the same dates")
    elif not options.align:
        account.notes.append(
            "most series end before the last date, so each is cut from its own end; a fit "
            "across them sees only what precedes the earliest cut, unless you set align: ends"
        )


def _settled(points: Points, options: DataFile, decimal: str) -> Settings:
    """Return the keys that would read the table in the same way, without a guess."""
    table, times = points.table, points.times
    settled = table.settled | ({} if table.is_typed else {"decimal": decimal})
    for role in ("time", "id", "value"):
        if role not in points.shown:
            settled[role] = points.titles(role) or getattr(options, role)
    if times and len(times.formats) == 1:
        settled["date_format"] = times.formats[0]
    return settled


def _time_type(points: Points) -> str | None:
    table, columns = points.table, points.roles.get("time", [])
    if not table.is_typed or len(columns) != 1:
        return None
    return "date" if columns[0] in table.held_dates else str(table.body[columns[0]].dtype)


def to_series(
    points: Points, later: Points | None, options: DataFile, source: str, *, ask: bool
) -> Loaded:
    table, times = points.table, points.times
    account, dated = table.account, bool(times and times.dated)
    if options.timezone and not dated:
        raise InputError("timezone needs dates, and the table has none; set time, or remove it")
    merge_spellings(points)
    zone = zone_for(times, options) if times else None
    unnamed = zone and times and not (options.timezone or times.zone)
    if unnamed and times and times.offsets is not None and np.ptp(times.offsets):
        account.notes.append("the offset changes; set timezone, and seasons follow the local clock")
    if times and not unnamed and zone not in (None, options.timezone or times.zone):
        account.notes.append("the steps are even in UTC, so times keep the zone's last offset")
    rows, decimal = read_rows(points, later, options, zone)
    last_moment = last_moment_if_repeated(rows, points, zone)
    rows = in_order(rows, points, options, zone)
    dates = _file_dates(points, options, zone) if len(points.names) > 1 else rows.times
    if dated and options.gaps == "keep":
        rows, dates = _without_stray_days(rows, dates, account)
    edges = np.searchsorted(rows.series, np.arange(len(points.names) + 1))
    valued = np.flatnonzero(~np.isnan(rows.values)) if np.isnan(rows.values).any() else None
    last = (
        edges[1:] - 1
        if valued is None
        else valued[np.maximum(valued.searchsorted(edges[1:]) - 1, 0)]
    )
    has_values = (edges[:-1] <= last) & (last < edges[1:])
    ends = rows.times[last]
    align = _alignment(options, ends[has_values], dated=dated)
    latest = int(ends[has_values].max())

    usual, sparse = _calendar(points, rows, edges, dates, options, zone)
    usual = dataclasses.replace(usual, last_moment=last_moment)
    cutter, series = _Cutter(rows, options, Layouts(usual, options.gaps, sparse=sparse)), []
    ids = list(zip(*(points.ids[name].tolist() for name in points.ids), strict=True))
    for index, name in enumerate(points.names):
        own = slice(edges[index], last[index] + 1 if points.padded else edges[index + 1])
        end = latest if align == "dates" or options.gaps == "zero" else int(ends[index])
        try:
            found = (
                cutter.series(name, own, end) if has_values[index] else Observed(name, np.zeros(0))
            )
        except IrregularTime as error:
            if (point := rows.points[own.start + error.row]) < 0:
                raise InputError(f"a date of the future values {error}") from None
            raise LineError(points.line(point), f"{point_time(points, point)} {error}") from None
        if ids:
            plain = tuple(x if isinstance(x, int | float) else str(x) for x in ids[index])
            found = dataclasses.replace(found, ids=plain)
        series.append(found)
    if ask and options.gaps == "keep":
        _ask_about_zeros(rows.values, cutter.absent, account)
    if options.gaps == "zero":
        added = sum(len(s.values) for s in series) - int(np.count_nonzero(rows.times <= latest))
        account.notes.append(f"took {count(max(added, 0), 'absent date')} as zeros")
    if not points.padded and (future := int(np.count_nonzero(rows.times > latest))):
        account.notes.append(f"{count(future, 'row')} after the last value taken as the future")
    early = [points.names[i] for i in np.flatnonzero(has_values & (ends < latest))]
    if early and dated and options.gaps != "zero":
        _note_early_ends(early, align, options, account)
    if table.settled.get("encoding", "utf-8") != "utf-8" and not options.encoding:
        account.notes.append(f"took the text as {table.settled['encoding']}")
    roles = {role: points.titles(role) for role in ROLES}
    shared_cut = options.align == "dates" or (dated and not options.align)
    settled, time_type = _settled(points, options, decimal), _time_type(points)
    return Loaded(series, source, settled, account, roles, align, shared_cut, time_type, points.ids)
