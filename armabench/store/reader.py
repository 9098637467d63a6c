"""A record's contents as objects and frames, whichever format version it was written in."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from armabench.core.forecast import Forecast
from armabench.core.formats import setting_text
from armabench.core.names import identity, names_by_identity, swept_values
from armabench.core.series import Array, Positions
from armabench.core.settings import Settings
from armabench.data.real.observed import Observed
from armabench.evaluation.metrics import PRETRAINING, Metric, metric_table
from armabench.evaluation.scheme import Scheme
from armabench.evaluation.scoring import stored_names
from armabench.store.migrations import migrate
from armabench.store.record import FORMAT_VERSION, Source, damaged, read_record
from armabench.store.rows import (
    DRAWN,
    DamagedRow,
    Details,
    SeriesRow,
    TaskRow,
    observed_of,
    unpack,
    unpack_forecast,
)
from armabench.store.tasks import StoredTasks

_ENTRIES = """
    SELECT cell, series.id, series.name, replicate, entries.label, entries.task, test_start,
        status, message, fitted, metrics
    FROM entries JOIN tasks ON tasks.id = entries.task JOIN series ON series.id = tasks.series
    JOIN outcomes ON outcomes.task = entries.task ORDER BY entries.rowid
"""
_COLUMNS = ["cell", "series_id", "series", "replicate", "model", "task", "test_start"]


@dataclass(frozen=True)
class StoredCell:
    settings: Settings
    scheme: Scheme
    simulated: bool
    several_series: bool
    data: int = 0  # its spec
    length: int = 0  # of its longest real series
    names: dict[str, str] = field(default_factory=dict)  # each swept key's value, in short

    @cached_property
    def metric(self) -> Metric:
        """What ranks the models."""
        name = self.scheme.ranking(simulated=self.simulated, several=self.several_series)
        return metric_table(self.scheme.levels)[name]

    @property
    def label(self) -> str:
        return ", ".join(f"{key} = {self.name_of(key)}" for key in self.settings)

    def name_of(self, key: str) -> str:
        return self.names.get(key) or setting_text(self.settings[key])


@dataclass(frozen=True)
class StoredForecast:
    origins: Positions
    forecast: Forecast

    @property
    def positions(self) -> Positions:
        return self.origins[:, None] + np.arange(self.forecast.mean.shape[1])


class Reader(StoredTasks):
    """Valid while its record is open."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection)
        self.about = self.meta()
        self._specs: dict[int, Settings] = {}
        self._last_series: tuple[int, Observed] | None = None

    def spec(self, spec_id: int) -> Settings:
        if spec_id not in self._specs:
            self._specs[spec_id] = json.loads(
                self._value("SELECT json FROM specs WHERE id = ?", spec_id) or ""
            )
        return self._specs[spec_id]

    def source(self, cell: StoredCell) -> Source | None:
        return self.about["sources"].get(str(cell.data))

    @cached_property
    def cells(self) -> list[StoredCell]:
        query = """SELECT data, count(*), max(length(points)) / 8 FROM series
            WHERE seed IS NULL GROUP BY 1"""
        real = {data: (series, length) for data, series, length in self._rows(query)}
        rows = self._rows("SELECT settings, data, evaluation FROM cells ORDER BY id")
        schemes = {
            spec: Scheme.model_validate(self.spec(spec)) for spec in {row[2] for row in rows}
        }
        settings = [json.loads(row[0]) for row in rows]
        names = names_by_identity(swept_values(settings))
        return [
            StoredCell(own, schemes[scheme], not series, series > 1, data, length, short)
            for own, (_, data, scheme) in zip(settings, rows, strict=True)
            for short in [{key: names[key][identity(value)] for key, value in own.items()}]
            for series, length in [real.get(data, (0, 0))]
        ]

    @cached_property
    def levels(self) -> list[float]:
        return list({level: None for cell in self.cells for level in cell.scheme.levels})

    @cached_property
    def entries(self) -> pd.DataFrame:
        """A row per finished cell, series, replicate and model, with the numbers as stored."""
        names = [*stored_names(self.levels), "loglik", "aicc", "fit_seconds", PRETRAINING]
        cursor, parts = self.connection.execute(_ENTRIES), list[pd.DataFrame]()
        # In pieces, since a row takes far more memory as Python objects than in a frame.
        while (rows := cursor.fetchmany(5000)) or not parts:
            part = pd.DataFrame(rows, columns=[*_COLUMNS, "status", "message", "fitted", "metrics"])
            text = f"[{','.join(part.pop('metrics'))}]"
            parsed = json.loads(text)
            drawn = (
                sorted({k for row in parsed for k in row if k.startswith(DRAWN)})
                if DRAWN in text
                else []
            )
            parts.append(part.join(pd.DataFrame(parsed, columns=[*names, *drawn], dtype=float)))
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
        """Return the frame with the swept keys in place of its `cell` column."""
        keys = self.settings.iloc[frame["cell"].to_numpy(int)].reset_index(drop=True)
        return pd.concat([keys, frame.drop(columns="cell").reset_index(drop=True)], axis=1)

    def series(self, series_id: int) -> Observed:
        """Read a series. A simulated one has values only once some task has finished on it."""
        if self._last_series is None or self._last_series[0] != series_id:
            row = self._rows("SELECT * FROM series WHERE id = ?", int(series_id))[0]
            self._last_series = (series_id, observed_of(SeriesRow(*row)))
        return self._last_series[1]

    def series_ids(self) -> dict[int, list[object]]:
        """Return what the id columns hold, for each series that has any."""
        query = "SELECT id, json_extract(about, '$.ids') FROM series WHERE about IS NOT NULL"
        return {id_: json.loads(ids) for id_, ids in self._rows(query)}

    def task(self, task_id: int) -> TaskRow:
        return TaskRow(*self._rows("SELECT * FROM tasks WHERE id = ?", int(task_id))[0])

    def forecast(self, cell: int, task: int, test_start: int) -> StoredForecast:
        """Read the forecasts of a task whose status is ok."""
        scheme = self.cells[cell].scheme
        content = self._value("SELECT forecast FROM outcomes WHERE task = ?", int(task))
        forecast = unpack_forecast(content, scheme.horizon, scheme.levels)
        return StoredForecast(test_start + scheme.step * np.arange(len(forecast.mean)), forecast)

    def origin_losses(self, task: int) -> Array:
        """Read a task's loss at each origin, by the metric that ranks; empty if it is not known."""
        return unpack(self._value("SELECT losses FROM outcomes WHERE task = ?", int(task)) or b"")

    def _json_column(self, column: str, tasks: Sequence[int]) -> list[Settings]:
        query = f"SELECT {column} FROM json_each(?) AS wanted JOIN outcomes ON task = wanted.value"
        rows = self._rows(f"{query} ORDER BY wanted.key", json.dumps(list(map(int, tasks))))
        parsed: list[Settings] = json.loads(f"[{','.join(text for (text,) in rows)}]")
        return parsed

    def details(self, tasks: Sequence[int]) -> list[Details]:
        return self._json_column("details", tasks)  # type: ignore[return-value]

    def by_step(self, tasks: Sequence[int]) -> list[dict[str, list[float | None]]]:
        return self._json_column("by_step", tasks)

    def tasks_with_loss_curves(self) -> list[int]:
        return [
            task
            for (task,) in self._rows(
                "SELECT task FROM outcomes WHERE instr(details, '\"loss\":[')"
            )
        ]

    def seeded_models(self) -> set[str]:
        """Return the labels whose fits depend on a seed."""
        query = "SELECT DISTINCT entries.label FROM entries JOIN tasks ON id = task WHERE seed != 0"
        return {label for (label,) in self._rows(query)}

    def model_specs(self) -> dict[str, Settings]:
        """Return every label of the run in its order, with its (first) block."""
        query = """SELECT entries.label, model, min(entries.rowid) AS first
            FROM entries JOIN tasks ON tasks.id = task GROUP BY entries.label ORDER BY first"""
        return {label: self.spec(model) for label, model, _ in self._rows(query)}


@contextlib.contextmanager
def open_reader(folder: Path) -> Iterator[Reader]:
    with read_record(folder) as record, contextlib.ExitStack() as stack:
        connection, (total, done, _) = record.connection, record.progress()
        if (finding := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise damaged(folder, finding.splitlines()[-1])
        try:
            if done < total or record.version < FORMAT_VERSION:
                # A copy: reading must neither hold up a run that is still going, nor change one.
                connection = stack.enter_context(contextlib.closing(sqlite3.connect("")))
                connection.execute("PRAGMA trusted_schema = OFF")
                record.connection.backup(connection)
                migrate(connection)
            connection.execute("BEGIN")
            yield Reader(connection)
        except DamagedRow as error:
            raise damaged(folder, error) from None
