"""Any series by name: its history, each model's forecasts, and their errors."""

import itertools
from collections.abc import Iterator

import numpy as np

from armabench.core.formats import TextTable, number
from armabench.data.real.observed import Observed
from armabench.evaluation.metrics import metric_table
from armabench.report.charts.chart import Chart, Looks
from armabench.report.charts.forecasts import backtest_chart
from armabench.report.page import Chooser, Part, Section
from armabench.report.sections.subjects import RunView
from armabench.store.reader import StoredForecast
from armabench.store.rows import OK

MOST_VIEWS = 50_000
# A number takes about 4 bytes of the page. A series gets its share of a small page, but no fewer
# than the usual count unless the page would pass its limit.
SMALL_PAGE, LARGEST_PAGE, USUAL_NUMBERS, MOST_NUMBERS = 300_000, 4_400_000, 1500, 20_000
SHOWN = ("rmse", "mae", "mase", "bias")


def _chart(
    series: Observed, runs: dict[str, StoredForecast], looks: Looks, name: str, numbers: int
) -> Chart:
    """Chart one series in about this many numbers.

    The forecasts may take most of them, and the history gets the rest.
    """
    lines = len(runs) + 5  # with the actuals, and the ends of two bands
    ahead = max(int(0.7 * numbers / lines), 4)
    tested = len(series.values) - int(next(iter(runs.values())).origins[0])
    rest = max(numbers - lines * min(ahead, tested), 40)
    most = rest if len(series.values) <= rest else rest // 2  # uneven times cost as much again
    return backtest_chart(series, runs, looks, name, most, ahead, close_up=False)


def find_a_series(run: RunView) -> list[Section]:
    reader, entries = run.reader, run.tables.entries
    several = np.array([cell.several_series for cell in reader.cells])[entries["cell"]]
    entries = entries[several & (entries["replicate"] == 0)]
    cases = entries.drop_duplicates(["cell", "series_id"])
    if cases.empty:
        return []
    total, cases = len(cases), cases.head(MOST_VIEWS)
    numbers = min(max(SMALL_PAGE // len(cases), USUAL_NUMBERS), MOST_NUMBERS)
    # Each model's row in the table costs as much as a dozen numbers.
    numbers = min(numbers, LARGEST_PAGE // len(cases) - 12 * max(len(run.looks) - 4, 0))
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
                parts.insert(0, _chart(reader.series(series_id), runs, run.looks, name, numbers))
            yield [Section(name, parts)]

    remark = (
        [f"The first {MOST_VIEWS:,} of {total:,}; scores.csv has all."]
        if total > MOST_VIEWS
        else []
    )
    return [Section("Find a series", [*remark, Chooser("series", names, views())])]
