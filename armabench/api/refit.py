"""`Results.fitted`: one of a run's fits, made again from its record."""

import json
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from armabench.api.fitted import FittedModel
from armabench.config.python_objects import Plain
from armabench.core.errors import InputError, listing, suggest
from armabench.core.tree import has_changed
from armabench.data.calendars.timeline import with_zone
from armabench.evaluation.backtest import Fit
from armabench.models.statistical.oracle import Oracle
from armabench.runner.blocks import draw_of, loaded_model
from armabench.runner.future import Future
from armabench.runner.in_process import fit_here
from armabench.runner.jobs import JobSpec, Task
from armabench.runner.lifecycle import require_same_plugins
from armabench.runner.queueing import Queue
from armabench.store.reader import Reader, open_reader
from armabench.store.rows import OK, TaskRow


def _chosen_task(
    reader: Reader, label: str, replicate: int, series: object, cell: Mapping[str, object]
) -> TaskRow:
    """Find the one task that these name. Raise InputError if they name none, or several."""
    rows = reader.entries
    for key, value in cell.items():
        if key not in reader.settings:
            raise InputError(f"cell: {key} is not swept. {suggest(key, reader.settings)}")
        matching = [i for i, c in enumerate(reader.cells) if c.settings[key] == Plain().of(value)]
        if (rows := rows[rows["cell"].isin(matching)]).empty:
            hint = suggest(value, map(str, reader.settings[key].unique()))
            raise InputError(f"no cell has {key} = {value}. {hint}")
    name = None if series is None else str(series)
    for column, wanted in (("model", label), ("replicate", replicate), ("series", name)):
        if wanted is not None and wanted not in (have := rows[column].unique().tolist()):
            raise InputError(f"the run has no {column} {wanted}. {suggest(wanted, map(str, have))}")
        rows = rows if wanted is None else rows[rows[column] == wanted]
    if (rows.groupby("cell")["series"].nunique() > 1).any():
        raise InputError(f"say which series, as series=NAME: {listing(rows['series'].unique())}")
    if rows["task"].nunique() > 1:
        raise InputError(f"say which cell, as cell={reader.cells[rows['cell'].iloc[0]].settings}")
    if (entry := rows.iloc[0])["status"] != OK:
        raise InputError(f"{label} has no fit, as its task {entry['status']}: {entry['message']}")
    return reader.task(entry["task"])


def fitted_from_run(
    folder: Path, label: str, replicate: int, series: object, cell: Mapping[str, object]
) -> FittedModel:
    with open_reader(folder) as reader:
        row, queue = _chosen_task(reader, label, replicate, series, cell), Queue(reader)
        require_same_plugins([reader.spec(row.model)])
        tree, traits = loaded_model(json.dumps(reader.spec(row.model)))
        if isinstance(tree, Oracle):
            require_same_plugins([reader.spec(reader.series_row(row.series).data)])
        spec, task, stored = queue.shared_by(row)[0], queue.task(row), reader.series(row.series)
        if has_changed(reader.about["methods"], traits.revisions):
            warnings.warn(
                f"{label} has changed since this run, so its fit may differ", stacklevel=3
            )
    if not isinstance(tree, Oracle):  # it needs the values alone, and not their process
        task = task._replace(series=stored, data_seed=None)
    elif (draw := draw_of(spec, task)) and not np.allclose(
        draw.values, stored.values, equal_nan=True
    ):
        raise InputError("the process drew parameters without a seed, so its oracle is lost")

    def fit_for(spec: JobSpec, horizon: int) -> Fit:
        with open_reader(folder) as reader:
            panel = Queue(reader).shared_by(row)[1]
            longer = panel._replace(task_at=lambda i: panel.task_at(i)._replace(horizon=horizon))
            return fit_here(spec, task._replace(horizon=horizon), longer)

    def task_for(horizon: int) -> tuple[Task, Future]:
        origin, zone = task.origins[0], stored.timeline.calendar.zone
        if (
            traits.uses_regressors
            and stored.known
            and horizon > (most := len(stored.values) - origin)
        ):
            raise InputError(f"the run holds its known columns for {most} steps; lower the horizon")
        times = stored.timeline.at(origin + np.arange(horizon))
        future = Future(np.arange(horizon), with_zone(times, zone) if zone else times)
        return task._replace(horizon=horizon), future

    return FittedModel(spec, task.horizon, fit_for, task_for)
