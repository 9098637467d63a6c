"""Any series by name: its history, each model's forecasts, and their errors."""

import itertools
from collections.abc import Iterator

import numpy as np

from armabench.core.formats import TextTable, number
from armabench.evaluation.metrics import metric_table
from armabench.report.charts.forecasts import backtest_chart
from armabench.report.page import Chooser, Part, Section
from armabench.report.sections.subjects import RunView
from armabench.store.reader import StoredForecast
from armabench.store.rows import OK

MOST_VIEWS = 50_000
# Points to a series: all of a small panel's, and on a large one as many as keep the page small.
SMALL_PAGE_POINTS, LARGE_PAGE_POINTS, USUAL_POINTS, MOST_POINTS = 100_000, 2_400_000, 300, 4000
SHOWN = ("rmse", "mae", "mase", "bias")


def find_a_series(run: RunView) -> list[Section]:
    reader, entries = run.reader, run.tables.entries
    several = np.array([cell.several_series for cell in reader.cells])[entries["cell"]]
    entries = entries[several & (entries["replicate"] == 0)]
    cases = entries.drop_duplicates(["cell", "series_id"])
    if cases.empty:
        return []
    total, cases = len(cases), cases.head(MOST_VIEWS)
    points = int(
        np.clip(
            SMALL_PAGE_POINTS / len(cases),
            min(USUAL_POINTS, LARGE_PAGE_POINTS / len(cases)),
            MOST_POINTS,
        )
    )
    names = [
        name + (f", where {label}" if (label := reader.cells[cell].label) else "")
        for cell, name in zip(cases["cell"], cases["series"], strict=True)
    ]
    table = metric_table(reader.levels)
    metrics = [table[name] for name in dict.fromkeys([reader.cells[0].metric.name, *SHOWN])]
    keys = ["cell", "series_id", "model", "task", "test_start", "status", "message", "fitted"]
    rows = entries[[*keys, *(metric.name for metric in metrics)]].itertuples(index=False, name=None)

    def views() -> Iterator[list[Section]]:
        orders: dict[int, list[str]] = {}
        for name, ((cell, series_id), group) in zip(
            names, itertools.groupby(rows, lambda row: row[:2]), strict=False
        ):
            order = orders.get(cell) or orders.setdefault(cell, run.model_order(cell))
            runs, lines = dict[str, StoredForecast](), []
            for _, _, model, task, start, status, message, fitted, *values in sorted(
                group, key=lambda row: order.index(row[2])
            ):
                about = fitted if status == OK else f"{status}: {message}"
                lines.append(
                    [
                        model,
                        about,
                        *(number(v, m.digits) for v, m in zip(values, metrics, strict=True)),
                    ]
                )
                runs |= {model: reader.forecast(cell, task, start)} if status == OK else {}
            parts: list[Part] = [
                TextTable(["model", "fitted", *(m.title for m in metrics)], lines, 2)
            ]
            if runs:
                parts.insert(
                    0,
                    backtest_chart(
                        reader.series(series_id), runs, run.looks, name, points, close_up=False
                    ),
                )
            yield [Section(name, parts)]

    remark = (
        [f"The first {MOST_VIEWS:,} of {total:,}; scores.csv has all."]
        if total > MOST_VIEWS
        else []
    )
    return [Section("Find a series", [*remark, Chooser("series", names, views())])]
