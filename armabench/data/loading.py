"""Real data, from its keys to its series."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from armabench.core.errors import InputError
from armabench.core.gaps import last_observed
from armabench.data.calendars.calendar import MINUTE, Calendar, to_times
from armabench.data.calendars.holidays import Holidays
from armabench.data.calendars.layout import seasons_of
from armabench.data.calendars.timeline import Timeline, in_range
from armabench.data.real.observed import Loaded, Observed
from armabench.data.real.sources import DATASETS, DataFile, Dataset, Source

if TYPE_CHECKING:
    import pandas as pd


def _dataset(options: Dataset) -> Loaded:
    from pmdarima import datasets

    values = np.array(getattr(datasets, f"load_{options.name}")(), dtype=float)
    values = values[: last_observed(values) + 1]
    months, minutes, first = DATASETS[options.name]
    calendar = Calendar("month", months) if months else Calendar("time", minutes * MINUTE)
    calendar = calendar if months or minutes else Calendar()
    times = calendar.advance(int(to_times(np.datetime64(first))), np.arange(len(values)))
    keep = in_range(times, options.start, options.end, dated=calendar.dated)
    periods = seasons_of(calendar, int(keep.sum()), options.period)
    series = Observed(options.name, values[keep], periods, Timeline(calendar, times[keep]))
    return Loaded([series], "pmdarima's data sets")


def _table(
    options: DataFile,
    given: "pd.DataFrame | pd.Series | None",
    future: "Path | pd.DataFrame | None",
    ask: bool,
) -> Loaded:
    from armabench.data.files.opening import open_table
    from armabench.data.tables.doubts import one_table
    from armabench.data.tables.kinds import naming
    from armabench.data.tables.points import to_points
    from armabench.data.tables.series import to_series

    name = options.path if given is None else "the DataFrame"
    with naming(name, rows=given is not None):
        table = open_table(Path(options.path) if given is None else given, options)
        with one_table(table.body):
            points = to_points(table, options)
    later = None
    if future is not None:
        is_file = isinstance(future, Path)
        with naming(str(future) if is_file else "future", rows=not is_file):
            later = points.read_future(open_table(future, points.future_options(options)), options)
    with naming(name, rows=given is not None), one_table(table.body):
        return to_series(points, later, options, Path(name).name, ask=ask)


def load(
    options: Source,
    given: "pd.DataFrame | pd.Series | None" = None,
    future: "Path | pd.DataFrame | None" = None,
    *,
    ask: bool = True,
) -> Loaded:
    """Load real data.

    `given` stands in for the file. `future` holds the known columns past the data's end.

    Without `ask`, absent dates are gaps even where they might be zeros.
    """
    if isinstance(options, DataFile):
        loaded = _table(options, given, future, ask)
    elif future is not None:
        raise InputError("future: this data has no known columns; leave it out")
    else:
        assert isinstance(options, Dataset)
        loaded = _dataset(options)
    periods = {series.periods for series in loaded.series}
    settled = loaded.settled | ({"period": list(periods.pop()) or [1]} if len(periods) == 1 else {})
    holidays = Holidays(options.holidays, options.dated_by) if options.holidays else None
    series = [series.with_holidays(holidays) for series in loaded.series]
    if options.label and len(series) == 1 and not series[0].ids:
        series = [dataclasses.replace(series[0], name=options.label)]
    if holidays:
        loaded.account.notes += holidays.regional_note()
        spans = {(s.timeline, len(s.values)) for s in series if s.holidays}
        loaded.account.warnings += holidays.coverage_warning(
            t.raw(np.array([0, n - 1])) for t, n in spans
        )
    return dataclasses.replace(loaded, series=series, settled=settled)
