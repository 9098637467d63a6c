"""Forecasts as long tables, with ids and dates of the types that they came in."""

import contextlib
import datetime
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from armabench.core.forecast import Forecast, Levels
from armabench.data.calendars.timeline import with_zone, zone_of
from armabench.data.real.id_types import with_types
from armabench.store.reader import Reader
from armabench.store.rows import OK

ROWS_PER_FRAME = 500_000
Columns = Mapping[str, "np.ndarray | pd.DatetimeIndex"]
OWN_NAMES = (
    "series",
    "time",
    "forecast",
    "model",
    "replicate",
    "origin",
    "step",
    "actual",
    "status",
    "message",
    "fitted",
)


def forecast_columns(forecast: Forecast, levels: Levels) -> dict[str, np.ndarray]:
    columns = {"forecast": forecast.mean.ravel()}
    for level in levels:
        for side, ends in (("lower", forecast.lower), ("upper", forecast.upper)):
            given = ends[level].ravel() if level in ends else np.full(forecast.mean.size, np.nan)
            columns[f"{side}_{level:g}"] = given
    return columns


def long_frame(keys: pd.DataFrame, parts: Sequence[Columns]) -> pd.DataFrame:
    """Return each row of `keys` repeated beside its part's arrays."""
    rows = np.repeat(np.arange(len(parts)), [len(part["forecast"]) for part in parts])
    columns = {name: keys[name].array.take(rows) for name in keys}
    for name in parts[0]:
        arrays = [part[name] for part in parts]
        if len({(type(array), array.dtype.kind) for array in arrays}) > 1:  # dated and undated
            arrays = [np.asarray(array.astype(str)) for array in arrays]
        columns[name] = (
            arrays[0].append(arrays[1:])
            if isinstance(arrays[0], pd.Index)
            else np.concatenate(arrays)
        )
    return pd.DataFrame(columns, copy=False)


def as_given(times: pd.Series, time_type: str | None) -> pd.Series:
    """Give times the type of the DataFrame column that they were read from."""
    if time_type is None or times.dtype.kind != "M":
        return times
    if time_type == "date":
        return times.dt.date
    if time_type.startswith("period["):
        return times.dt.to_period(pd.api.types.pandas_dtype(time_type).freq)
    unit, _, zone = time_type.partition("[")[2].rstrip("]").partition(", ")
    if "/" in zone and isinstance(times.dt.tz, datetime.timezone):  # read on one of its offsets
        with contextlib.suppress(ValueError):
            times = times.dt.tz_convert(zone_of(zone))
    return times.dt.as_unit(unit) if time_type.startswith("datetime64[") else times


def id_columns(names: pd.Series, ids: pd.DataFrame) -> pd.DataFrame:
    """Return the `series` column, and beside it each id column where there are several."""
    if ids.shape[1] == 1 and (ids.iloc[:, 0].astype(str).to_numpy() == names.to_numpy()).all():
        return pd.DataFrame({"series": ids.iloc[:, 0].array})
    titles = {name: f"{name}_id" if name in OWN_NAMES else name for name in ids}
    beside = ids.rename(columns=titles).reset_index(drop=True) if ids.shape[1] > 1 else None
    return pd.concat([names.rename("series").reset_index(drop=True), beside], axis=1)


def with_ids(reader: Reader, frame: pd.DataFrame) -> pd.DataFrame:
    """Return the frame with its id columns in place of `series_id`."""
    titles = {tuple(source["ids"]) for source in reader.about["sources"].values()}
    if (
        len(titles) != 1
        or not (names := titles.pop())
        or any(cell.simulated for cell in reader.cells)
    ):
        return frame.drop(columns="series_id")
    known = pd.DataFrame.from_dict(reader.series_ids(), orient="index", columns=list(names))
    types = [source.get("id_types") for source in reader.about["sources"].values()]
    known = with_types(known, types[0]) if types.count(types[0]) == len(types) else known
    ids, place = (
        id_columns(frame["series"], known.loc[frame["series_id"]]),
        frame.columns.get_loc("series"),
    )
    frame = frame.drop(columns=["series", "series_id"]).reset_index(drop=True)
    return pd.concat([frame.iloc[:, :place], ids, frame.iloc[:, place:]], axis=1)


def forecast_frames(reader: Reader) -> Iterator[pd.DataFrame]:
    """Yield the stored forecasts in pieces, since a sweep's need not fit in memory."""
    ok = reader.entries[reader.entries["status"] == OK]
    keys = with_ids(
        reader, reader.with_settings(ok[["cell", "series", "series_id", "replicate", "model"]])
    )
    time_type = next((source["time_type"] for source in reader.about["sources"].values()), None)
    first, size, parts = 0, 0, list[Columns]()
    shared: tuple[object, Columns] = (None, {})  # the columns that all models have in common

    def frame() -> pd.DataFrame:
        whole = long_frame(keys.iloc[first : first + len(parts)], parts)
        return whole.assign(time=as_given(whole["time"], time_type))

    for cell, series_id, task, start in (
        ok[["cell", "series_id", "task", "test_start"]].to_numpy().tolist()
    ):
        if size >= ROWS_PER_FRAME:
            yield frame()
            first, size, parts = first + len(parts), 0, []
        run = reader.forecast(cell, task, start)
        if shared[0] != (cell, series_id):
            series, positions = reader.series(series_id), run.positions.ravel()
            origin, times = (
                np.repeat(run.origins, run.forecast.mean.shape[1]),
                series.timeline.at(positions),
            )
            zone = series.timeline.calendar.zone
            columns = {
                "origin": origin,
                "step": positions - origin + 1,
                "time": with_zone(times, zone) if zone else times,
            }
            shared = ((cell, series_id), columns | {"actual": series.values[positions]})
        parts.append({**shared[1], **forecast_columns(run.forecast, reader.levels)})
        size += run.forecast.mean.size
    if parts:
        yield frame()
    else:
        numbers = forecast_columns(Forecast(np.zeros(0)), reader.levels)
        yield pd.DataFrame(columns=[*keys, "origin", "step", "time", "actual", *numbers])
