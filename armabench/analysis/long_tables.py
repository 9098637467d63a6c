"""Forecasts as long tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from armabench.core.contract import Forecast
from armabench.store.reader import Stored

ROWS_PER_FRAME = 500_000


def forecast_columns(forecast: Forecast, levels: list[float]) -> dict[str, Any]:
    columns = {"forecast": forecast.mean.ravel()}
    for level in levels:
        for side, ends in (("lower", forecast.lower), ("upper", forecast.upper)):
            given = ends[level].ravel() if level in ends else np.full(forecast.mean.size, np.nan)
            columns[f"{side}_{level:g}"] = given
    return columns


def long_frame(keys: pd.DataFrame, parts: list[dict[str, Any]]) -> pd.DataFrame:
    """Each row of `keys` repeated beside its part's arrays."""
    rows = np.repeat(np.arange(len(parts)), [len(part["forecast"]) for part in parts])
    columns: dict[str, Any] = {name: keys[name].array.take(rows) for name in keys}
    for name in parts[0]:
        arrays = [part[name] for part in parts]
        if len({array.dtype.kind for array in arrays}) > 1:  # dated and undated series together
            arrays = [array.astype(str) for array in arrays]
        columns[name] = np.concatenate(arrays)
    return pd.DataFrame(columns, copy=False)


def forecast_frames(stored: Stored) -> Iterator[pd.DataFrame]:
    """In pieces, since a sweep's forecasts need not fit in memory."""
    ok = stored.entries[stored.entries["status"] == "ok"]
    keys = stored.with_settings(ok[["cell", "series", "replicate", "model"]])
    rows: list[int] = []
    parts: list[dict[str, Any]] = []
    shared: tuple[Any, dict[str, Any]] = (None, {})  # the columns that all models have in common
    size = 0
    for row, entry in enumerate(ok[["cell", "series_id", "task", "test_start"]].itertuples()):
        series = stored.series(entry.series_id)
        if size >= ROWS_PER_FRAME:
            yield long_frame(keys.iloc[rows], parts)
            rows, parts, size = [], [], 0
        run = stored.forecast(entry)
        if shared[0] != (entry.cell, entry.series_id):
            positions, horizon = run.positions.ravel(), run.forecast.mean.shape[1]
            origin = np.repeat(run.origins, horizon)
            columns = {"origin": origin, "step": positions - origin + 1}
            columns |= {"time": series.timeline.at(positions), "actual": series.values[positions]}
            shared = ((entry.cell, entry.series_id), columns)
        rows.append(row)
        parts.append(shared[1] | forecast_columns(run.forecast, stored.levels))
        size += run.forecast.mean.size
    if parts:
        yield long_frame(keys.iloc[rows], parts)
    else:
        numbers = forecast_columns(Forecast(np.zeros(0)), stored.levels)
        yield pd.DataFrame(columns=[*keys, "origin", "step", "time", "actual", *numbers])
