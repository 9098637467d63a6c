"""`score`: how a saved forecast did."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from armabench.analysis.hindsight import Score, score_saved
from armabench.api.inputs import Data, Given, path_or_frame, read_data, source_name
from armabench.core.errors import InputError
from armabench.core.observer import SILENT, Observer
from armabench.data.calendars.calendar import to_dates
from armabench.data.files.opening import open_table
from armabench.data.real.sources import DataFile
from armabench.data.tables.kinds import naming
from armabench.data.tables.numbers import read_numbers
from armabench.data.tables.time_columns import as_text, read_columns


def _saved(source: Given) -> pd.DataFrame:
    """Read a saved forecast as any table is, since it may have been through a spreadsheet."""
    if isinstance(source, Path) and source.suffix.lower() in (".html", ".htm"):
        raise InputError(f"{source} is a page; score a forecast saved as .csv, .xlsx or .parquet")
    keys = DataFile(path="", time=["time"], value=["forecast"], id=["series"])
    with naming(source_name(source), rows=not isinstance(source, Path)):
        table = open_table(source, keys)
        if not {"series", "time", "forecast"} <= set(table.names.values()):
            raise InputError(
                "a forecast has the columns series, time and forecast; give what `forecast` "
                "wrote, and then the actuals"
            )
        times = read_columns(table, table.named("time", keys.time), keys)
        column = pd.Series(times.distinct)
        if times.dated:
            column = pd.Series(
                to_dates(times.distinct - (0 if times.offsets is None else times.offsets))
            )
            column = column if times.offsets is None else column.dt.tz_localize("UTC")
        columns = {
            "series": as_text(table.body[table.named("id", keys.id)[0]]).array,
            "time": column.array.take(times.codes),
        }
        for i, name in table.names.items():
            if re.fullmatch(r"forecast|(lower|upper)_[\d.]+", name):
                columns[name] = read_numbers(
                    table.body[i], None, "," if table.delimiter == ";" else ".", []
                )[0]
        saved = pd.DataFrame(columns)
        if saved.duplicated(["series", "time"]).any():
            raise InputError(
                "a series and time is forecast twice; score one model's forecast from one origin"
            )
    return saved.sort_values("time", kind="stable")


def score_sources(
    forecasts: Given, actuals: Given, options: Mapping[str, object], observer: Observer
) -> Score:
    saved, loaded = _saved(forecasts), read_data("score", actuals, options)[1]
    observer.note(loaded.description())
    return score_saved(saved, loaded)


def score(forecasts: Data, actuals: Data, **data_keys: object) -> Score:
    """Score a saved forecast against what happened.

    The result has the tables `by_series` and `by_step`, and a `sentence` that sums them up.

    Args:
        forecasts: what `forecast` gave, as a frame or a file's path.
        actuals: the data as it is now, with its history, which scales MASE and RMSSE.
        **data_keys: the keys of a data file, such as `time`, `value` and `id`, for `actuals`.

    Example:
        >>> sales = pd.Series(range(1, 25), pd.date_range("2020-01", periods=24, freq="MS"))
        >>> ahead = armabench.forecast(sales[:-3], 3, model="naive")
        >>> armabench.score(ahead, sales).by_step["mae"].tolist()
        [1.0, 2.0, 3.0]
    """
    return score_sources(path_or_frame(forecasts), path_or_frame(actuals), data_keys, SILENT)
