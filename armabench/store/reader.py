"""A record's contents as objects and frames."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from armabench.core.contract import Forecast, Positions
from armabench.data.calendar import Calendar, Timeline
from armabench.data.observed import Observed
from armabench.evaluation.scheme import metric_names
from armabench.store.record import Record, damaged, read_record
from armabench.store.rows import DamagedRow, unpack, unpack_forecast

_ENTRIES = """
    SELECT cell, series.id, series.name, replicate, entries.label, entries.task, test_start,
        status, message, fitted, metrics
    FROM entries JOIN tasks ON tasks.id = entries.task JOIN series ON series.id = tasks.series
    JOIN outcomes ON outcomes.task = entries.task ORDER BY entries.rowid
"""
_COLUMNS = ["cell", "series_id", "series", "replicate", "model", "task", "test_start"]


@dataclass(frozen=True)
class StoredCell:
    settings: dict[str, Any]
    evaluation: dict[str, Any]
    simulated: bool
    several_series: bool

    @property
    def metric(self) -> str:
        """What ranks the models. Series in different units can only be pooled by MASE."""
        return "excess_pct" if self.simulated else "mase" if self.several_series else "rmse"

    @property
    def label(self) -> str:
        return ", ".join(f"{key} = {setting_text(value)}" for key, value in self.settings.items())


@dataclass(frozen=True)
class StoredForecast:
    origins: Positions
    forecast: Forecast

    @property
    def positions(self) -> Positions:
        return self.origins[:, None] + np.arange(self.forecast.mean.shape[1])


def setting_text(value: Any) -> str:
    """As it would be typed in YAML."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {setting_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(setting_text, value))}]"
    return value if isinstance(value, str) else json.dumps(value)


class Stored:
    """Valid while its record is open."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.meta = record.meta()
        self._specs: dict[int, Any] = {}
        self._last_series: tuple[int, Observed] | None = None

    def spec(self, spec_id: int) -> Any:
        if spec_id not in self._specs:
            text = self.record.value("SELECT json FROM specs WHERE id = ?", spec_id)
            self._specs[spec_id] = json.loads(text or "")
        return self._specs[spec_id]

    @cached_property
    def cells(self) -> list[StoredCell]:
        real = dict(
            self.record.rows("SELECT data, count(*) FROM series WHERE seed IS NULL GROUP BY 1")
        )
        return [
            StoredCell(
                json.loads(settings), self.spec(scheme), data not in real, real.get(data, 0) > 1
            )
            for settings, data, scheme in self.record.rows(
                "SELECT settings, data, evaluation FROM cells ORDER BY id"
            )
        ]

    @cached_property
    def levels(self) -> list[float]:
        return list({level: None for cell in self.cells for level in cell.evaluation["levels"]})

    @cached_property
    def metrics(self) -> list[str]:
        return metric_names(self.levels)

    @cached_property
    def entries(self) -> pd.DataFrame:
        """A row per finished cell, series, replicate and model."""
        names = [*self.metrics, "loglik", "aicc", "fit_seconds", "rmse_low", "rmse_high"]
        cursor, parts = self.record.connection.execute(_ENTRIES), list[pd.DataFrame]()
        # In pieces, since a row takes far more memory as Python objects than in a frame.
        while (rows := cursor.fetchmany(5000)) or not parts:
            part = pd.DataFrame(rows, columns=[*_COLUMNS, "status", "message", "fitted", "metrics"])
            parsed = json.loads(f"[{','.join(part.pop('metrics'))}]")
            parts.append(part.join(pd.DataFrame(parsed, columns=names).astype(float)))
        whole = {name: int for name in _COLUMNS if name not in ("series", "model")}
        return pd.concat(parts, ignore_index=True).astype(whole)

    @cached_property
    def settings(self) -> pd.DataFrame:
        """The swept keys by cell: numbers as numbers, and anything else as it would be typed."""
        columns = {}
        for key in self.cells[0].settings:
            values = [cell.settings[key] for cell in self.cells]
            numeric = all(type(value) in (int, float) for value in values)
            columns[key] = values if numeric else [setting_text(value) for value in values]
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self.cells)))

    def with_settings(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame with the swept keys in place of its `cell` column."""
        keys = self.settings.iloc[frame["cell"].to_numpy(int)].reset_index(drop=True)
        return pd.concat([keys, frame.drop(columns="cell").reset_index(drop=True)], axis=1)

    def series(self, series_id: int) -> Observed:
        """Of a series that some task has finished on."""
        if self._last_series is None or self._last_series[0] != series_id:
            query = "SELECT name, points, period, calendar, times FROM series WHERE id = ?"
            name, points, period, calendar, times = self.record.rows(query, int(series_id))[0]
            timeline = Timeline()
            if calendar:
                timeline = Timeline(Calendar(**json.loads(calendar)), np.frombuffer(times, "<i8"))
            found = Observed(name, unpack(points), period, timeline)
            self._last_series = (series_id, found)
        return self._last_series[1]

    def forecast(self, entry: Any) -> StoredForecast:
        """For a row of `entries` whose status is ok."""
        scheme = self.cells[entry.cell].evaluation
        content = self.record.value("SELECT forecast FROM outcomes WHERE task = ?", int(entry.task))
        forecast = unpack_forecast(content, scheme["horizon"], scheme["levels"])
        return StoredForecast(
            entry.test_start + scheme["step"] * np.arange(len(forecast.mean)), forecast
        )

    def json_column(self, column: str, entries: pd.DataFrame) -> list[dict[str, Any]]:
        texts = self.record.outcome_column(column, entries["task"].tolist())
        parsed: list[dict[str, Any]] = json.loads(f"[{','.join(texts)}]")
        return parsed

    def seeded_models(self) -> set[str]:
        """The labels whose fits depend on a seed."""
        query = "SELECT DISTINCT entries.label FROM entries JOIN tasks ON id = task WHERE seed != 0"
        return {label for (label,) in self.record.rows(query)}

    def model_types(self) -> dict[str, str]:
        """Every label of the run in its order, with its (first) type."""
        query = """SELECT entries.label, model, min(entries.rowid) AS first
            FROM entries JOIN tasks ON tasks.id = task GROUP BY entries.label ORDER BY first"""
        return {label: self.spec(model)["type"] for label, model, _ in self.record.rows(query)}


@contextlib.contextmanager
def open_stored(folder: Path) -> Iterator[Stored]:
    with read_record(folder) as record:
        record.connection.execute("BEGIN")  # one view of a run that may still be going
        if (finding := record.value("PRAGMA quick_check(1)")) != "ok":
            raise damaged(folder, finding.splitlines()[-1])
        try:
            yield Stored(record)
        except DamagedRow as error:
            raise damaged(folder, error) from None
