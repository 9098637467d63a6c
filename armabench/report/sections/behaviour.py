"""The sections about how one cell's models forecast."""

from armabench.analysis.observations import best_by_horizon, intervals_held
from armabench.core.formats import TextTable, number
from armabench.evaluation.metrics import metric_table
from armabench.report.charts import accuracy
from armabench.report.charts.forecasts import backtest_chart
from armabench.report.page import Section, chart_sections
from armabench.report.sections.subjects import CellView


def across_series(view: CellView) -> list[Section]:
    metric = view.cell.metric if view.cell.metric.scaled else metric_table([])["mase"]
    if not view.cell.several_series:
        return []
    by_series = view.entries.pivot_table(metric.name, "series_id", "model", sort=False).dropna()
    return chart_sections(
        accuracy.distribution(by_series, metric.title, view.run.looks, view.where)
        if len(by_series) > 1
        else None
    )


def forecasts(view: CellView) -> list[Section]:
    series = view.run.reader.series(view.unit["series_id"].iloc[0])
    ahead = max(view.points // 2, view.cell.scheme.horizon)
    return chart_sections(
        backtest_chart(series, view.forecasts(), view.run.looks, view.subject, view.points, ahead)
    )


def by_step(view: CellView) -> list[Section]:
    cell = view.cell
    metrics = [cell.metric, *([metric_table([])["rmse"]] if cell.simulated else [])]
    chart = accuracy.error_by_step(view.steps, metrics, view.run.looks, view.where)
    ranked = view.run.rows_of(view.run.tables.ranked, view.index)
    words = best_by_horizon(view.steps, cell, ranked.loc[ranked["eligible"], "model"].tolist())
    return [Section(chart.title, [*filter(None, [words]), chart])] if chart else []


def intervals(view: CellView) -> list[Section]:
    scheme, series = view.cell.scheme, view.entries["series_id"].nunique()
    origins = len(next(iter(view.forecasts().values())).origins)
    by_model = dict(list(view.steps.groupby("model")))
    rows = [
        [
            model,
            *(
                intervals_held(by_model[model], level, series, origins, scheme.step)
                for level in scheme.levels
            ),
        ]
        for model in view.run.model_order(view.index)
        if model in by_model
    ]
    table = TextTable(
        ["model", *(f"{level:g}% interval" for level in scheme.levels)],
        rows,
        1 + len(scheme.levels),
    )
    reading = (
        f"{view.where}The share of outcomes inside each interval, and the steps at which that is "
        "further from its level than chance explains."
    )
    return [Section("Did the intervals hold?", [table, reading] if scheme.levels else [])]


def regressors(view: CellView) -> list[Section]:
    rows = [
        [
            model,
            e["regressor"],
            e["role"],
            *(number(e[key]) for key in ("mean_shift", "largest_shift", "mae", "mae_without")),
        ]
        for model, details in view.details.items()
        for e in details.get("effects", [])
    ]
    table = TextTable(
        ["model", "regressor", "role", "mean shift", "largest shift", "MAE", "MAE without it"],
        rows,
        3,
    )
    reading = (
        f"{view.subject}: how far test forecasts shift when a regressor is held at its median, "
        "and the error that they then have."
    )
    return [Section("What each regressor contributes", [table, reading] if rows else [])]
