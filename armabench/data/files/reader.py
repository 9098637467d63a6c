"""From a file to its series."""

import dataclasses
from pathlib import Path

import numpy as np
import pandas as pd

from armabench.core.contract import Array, Positions
from armabench.core.errors import InputError, count
from armabench.data.calendar import infer
from armabench.data.files.columns import Points, to_points
from armabench.data.files.dates import Times, read_times
from armabench.data.files.grid import read_grid
from armabench.data.files.header import find_table
from armabench.data.files.kinds import LineError
from armabench.data.files.labels import merge_spellings
from armabench.data.files.numbers import read_numbers
from armabench.data.observed import IrregularTime, Loaded, Observed, Regulariser
from armabench.data.sources import DataFile


def read_file(options: DataFile) -> Loaded:
    try:
        return _read(options)
    except InputError as error:
        line = f":{error.line}" if isinstance(error, LineError) else ""
        raise InputError(f"{options.path}{line}: {error}") from error


def _read(options: DataFile) -> Loaded:
    grid = read_grid(options)
    table = find_table(grid.cells)
    points = to_points(table, options)
    notes = list(table.notes)
    if points.times is None:
        times = Times(pd.Series(points.series).groupby(points.series).cumcount().to_numpy(), False)
        if blank := table.body.index[-1] - table.body.index[0] + 1 - len(table.body):
            notes.append(f"passed over {count(blank, 'empty line')} (write NA for a gap)")
    else:
        longest = points.series == np.bincount(points.series).argmax()
        times = read_times(points.times, options.date_format, longest)
    points = merge_spellings(points, times.values, notes)
    continental = grid.delimiter == ";" or any("%d.%m" in spec for spec in times.formats)
    prefers = "." if grid.delimiter == "," else "," if continental and grid.delimiter else None

    # Rows outside start and end are dropped first, so that a fault there does no harm.
    keep = options.in_range(times.values, dated=times.dated)
    if not keep.all():
        points, times = points.only(keep), dataclasses.replace(times, values=times.values[keep])
    values, decimal = read_numbers(points.values, options.decimal, prefers, options.missing or [])
    if np.isnan(values).all():
        raise InputError("every value is missing; check value and missing")

    series = _split(points, times, values, options)
    settled = grid.settled | points.settled | {"decimal": decimal}
    if len(times.formats) == 1:
        settled["date_format"] = times.formats[0]
    return Loaded(series, Path(options.path).name, settled, notes)


def _in_order(series: Positions, times: Positions) -> bool:
    """Whether rows run by series, then by time, with no time repeated."""
    return bool(
        (
            (series[1:] > series[:-1]) | ((series[1:] == series[:-1]) & (times[1:] > times[:-1]))
        ).all()
    )


def _sort_order(series: Positions, times: Positions) -> Positions:
    rows = np.argsort(series, kind="stable")  # enough, and nearly free, for a file sorted by date
    return rows if _in_order(series[rows], times[rows]) else np.lexsort((times, series))


def _refuse_stray(rows: Positions, times: Positions) -> None:
    """A far-off first or last date, in the midst of rows that are otherwise in order, is a typo."""
    steps = np.diff(times)
    for end, others in ((len(rows) - 1, rows[:-1]), (0, rows[1:])):
        in_order = abs(np.sign(np.diff(others)).sum()) == len(others) - 1
        amid = len(others) > 8 and others.min() < rows[end] < others.max()
        if in_order and amid and steps[min(end, len(steps) - 1)] > 3 * np.median(steps):
            raise IrregularTime(end, "is out of order, and far from all other dates. Correct it")


def _split(points: Points, times: Times, values: Array, options: DataFile) -> list[Observed]:
    def describe(row: int) -> tuple[int, str]:
        assert points.times is not None
        return points.values.index[row], points.times.iloc[row]

    series, at, rows, repeats = (
        points.series,
        times.values,
        np.arange(len(values)),
        np.zeros(0, bool),
    )
    if not _in_order(series, at):
        rows = _sort_order(series, at)
        series, at, values = series[rows], at[rows], values[rows]
        repeats = np.append(False, (np.diff(at) == 0) & (np.diff(series) == 0))
    if repeats.any():
        if not options.repeats:
            (line, text), (before, _) = (describe(rows[repeats.argmax() - k]) for k in (0, 1))
            raise LineError(
                line,
                f"{text} repeats the date of line {before}. If the rows belong to different "
                "series, set id to their column; else set repeats to sum, mean or last",
            )
        groups = pd.Series(values).groupby(np.cumsum(~repeats))
        values = groups.agg(options.repeats).where(groups.count() > 0).to_numpy()
        series, at, rows = series[~repeats], at[~repeats], rows[~repeats]

    edges = np.searchsorted(series, np.arange(len(points.names) + 1))
    longest = int(np.diff(edges).argmax())
    usual = infer(at[edges[longest] : edges[longest + 1]], dated=times.dated)
    regulariser = Regulariser(usual, close_gaps=options.gaps == "close")
    found = []
    for name, start, stop in zip(points.names, edges[:-1], edges[1:], strict=True):
        try:
            found.append(regulariser.series(name, at[start:stop], values[start:stop]))
            if len(found[-1].values) > stop - start:
                _refuse_stray(rows[start:stop], at[start:stop])
        except IrregularTime as error:
            line, text = describe(rows[start + error.row])
            raise LineError(line, f"{text} {error}") from None
    return found
