"""The curves of many cells, from plain rows: a frame for each of thousands would take minutes."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from armabench.evaluation.metrics import Metric
from armabench.models import ORACLE
from armabench.report.charts import fits
from armabench.report.charts.accuracy import which_way
from armabench.report.charts.chart import Axis, Chart, Looks, Panel, wants_log
from armabench.report.charts.forecasts import backtest_chart
from armabench.report.page import Section, chart_sections
from armabench.report.sections.subjects import RunView

Columns = dict[str, np.ndarray[Any, Any]]


def _by_cell(frame: pd.DataFrame, names: Sequence[str], cells: list[int]) -> Iterator[Columns]:
    """Yield these columns of each cell's rows, since every table is in the order of its cells."""
    columns, own = {name: frame[name].to_numpy() for name in names}, frame["cell"].to_numpy()
    for start, stop in zip(own.searchsorted(cells), own.searchsorted(cells, "right"), strict=True):
        yield {name: values[start:stop] for name, values in columns.items()}


def _steps(steps: Columns, metric: Metric, looks: Looks, where: str) -> Chart | None:
    values, models = steps[metric.name].astype(float), steps["model"]
    shown = np.isfinite(values) & ((models != ORACLE) | (not metric.simulated))
    if not shown.any() or steps["step"].max() == 1:
        return None
    marks = [
        looks[model].line(steps["step"][models == model], values[models == model], model)
        for model in dict.fromkeys(models[shown])
    ]
    y = Axis(f"{metric.title} (log)", "log") if wants_log(values[shown]) else Axis(metric.title)
    panels = [Panel(marks, Axis("steps ahead", "whole"), y)]
    reading = where + which_way(metric)
    return Chart("steps", "Error by step", reading, panels, subject=where, exact=True)


def of_cells(run: RunView, cells: list[int], points: int) -> Iterator[list[Section]]:
    """Yield each cell's training curves and forecasts on its first series, and errors by step."""
    if not cells:
        return
    reader, tables, looks = run.reader, run.tables, run.looks
    trained = set(reader.tasks_with_loss_curves())
    keys = ["series_id", "replicate", "series", "model", "task", "test_start"]
    for index, entries, ranked, steps in zip(
        cells,
        _by_cell(tables.scored, keys, cells),
        _by_cell(tables.ranked, ["model"], cells),
        _by_cell(tables.steps, ["model", "step", *run.digest["ranked_by"]], cells),
        strict=True,
    ):
        cell, rows = reader.cells[index], zip(*entries.values(), strict=True)
        (series_id, _, name), unit = next(itertools.groupby(rows, lambda row: row[:3]))
        tasks = {model: (task, start) for *_, model, task, start in unit}
        order = sorted((m for m in ranked["model"] if m in tasks), key=lambda m: m == ORACLE)
        subject, ids = f"Series {name}, where {cell.label}", [task for task, _ in tasks.values()]
        details = dict(zip(tasks, reader.details(ids), strict=True)) if trained & set(ids) else {}
        forecasts = {model: reader.forecast(index, *tasks[model]) for model in order}
        ahead = max(points // 2, cell.scheme.horizon)
        yield chart_sections(
            fits.loss_curves(details, looks, subject),
            backtest_chart(
                reader.series(series_id), forecasts, looks, subject, points, ahead, close_up=False
            ),
            _steps(steps, cell.metric, looks, f"Where {cell.label}. "),
        )
