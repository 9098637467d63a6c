"""How good each model is: overall, by step, and across many series."""

import numpy as np
import pandas as pd

from armabench.core.formats import number
from armabench.evaluation.metrics import Metric
from armabench.models import ORACLE
from armabench.models.base import Role
from armabench.report.charts.chart import Axis, Chart, Looks, Mark, Panel, short, wants_log


def metric_axis(metric: Metric, values: pd.Series, highs: pd.Series | None = None) -> Axis:
    title = "% above the optimum" if metric.name == "excess_pct" else metric.title
    if not wants_log(values):
        return Axis(title, from_zero=metric.best == "low")
    top = max(values.max(), min(highs.max(), 3 * values.max()) if highs is not None else 0)
    return Axis(f"{title} (log)", "log", (values.min() / 2.5, top * 1.5))


def which_way(metric: Metric) -> str:
    return "Nearer 0 is better." if metric.best == "zero" else "Lower is better."


def band_opacity(models: int) -> float:
    """Return how opaque a band may be, since many on top of each other would bury the lines."""
    return 0.15 if models <= 3 else 0.08


def ranking(ranked: pd.DataFrame, metric: Metric, looks: Looks, *, bars: bool) -> Chart | None:
    name = metric.name
    rows = ranked[ranked[name].notna() & (ranked["model"] != ORACLE)].reset_index()
    if rows.empty:
        return None
    bars, marks = bars and bool(rows[f"{name}_low"].notna().any()), []
    for y, row in zip(range(len(rows), 0, -1), rows.to_dict("records"), strict=True):
        colour, label = looks[row["model"]].colour, row["model"]
        if bars:
            marks.append(
                Mark(
                    "spans",
                    [row[f"{name}_low"]],
                    [y],
                    colour,
                    label,
                    [y],
                    [row[f"{name}_high"]],
                    width=2.5,
                    opacity=0.55,
                )
            )
        marks.append(
            Mark(
                "dots",
                [row[name]],
                [y],
                colour,
                label,
                width=3,
                texts=[number(row[name], metric.digits)],
            )
        )
    labels = rows["model"].map(lambda model: short(model, 24))
    if "run" in rows:
        labels += "\n" + rows["run"].map(lambda run: short(run, 24))
    ticks = [(len(rows) - i, label) for i, label in enumerate(labels)]
    x = metric_axis(metric, rows[name], rows[f"{name}_high"] if bars else None)
    reading = "Nearer 0 is better" if metric.best == "zero" else "Further left is better"
    reading += ", and the optimum is 0." if metric.simulated else "."
    reading += (
        " Bars are 95% intervals; they can overlap where a paired test finds a difference."
        if bars
        else ""
    )
    for floor in rows.loc[rows["model"].map(looks.roles) == Role.FLOOR, name]:
        marks.append(Mark("line", [floor] * 2, [0.5, len(rows) + 0.9], dash=(1, 3), width=1))
        reading += " The dotted line is the floor: only what lies to its right was avoidable."
    if rows["n"].nunique() > 1:
        reading += " Each dot is over its own cases, and they are not all the same."
    panel = Panel(marks, x, Axis(limits=(0.5, len(rows) + 0.9), ticks=ticks))
    title = "Distance from the optimum" if metric.simulated else "Accuracy"
    height = 0.9 + (0.46 if "run" in rows else 0.36) * len(rows)
    return Chart("ranking", title, reading, [panel], height=height, legend=False)


def error_by_step(
    steps: pd.DataFrame, metrics: list[Metric], looks: Looks, where: str
) -> Chart | None:
    if steps.empty or steps["step"].max() == 1:
        return None
    panels, banded = [], False
    for metric in metrics:
        shown = steps[
            steps[metric.name].notna() & ((steps["model"] != ORACLE) | (not metric.simulated))
        ]
        marks, faint = [], band_opacity(sum(not looks.is_reference(m) for m in set(shown["model"])))
        for model, rows in shown.groupby("model", sort=False):
            marks.append(looks[model].line(rows["step"], rows[metric.name], model))
            low, high = rows.get(f"{metric.name}_low"), rows.get(f"{metric.name}_high")
            if (
                metric is metrics[0]
                and low is not None
                and low.notna().all()
                and not looks.is_reference(model)
            ):
                marks.append(
                    Mark("band", rows["step"], low, looks[model].colour, model, high, opacity=faint)
                )
                banded = True
        if marks:
            panels.append(
                Panel(marks, Axis("steps ahead", "whole"), metric_axis(metric, shown[metric.name]))
            )
    reading = where + which_way(metrics[0]) + (" Bands are 95% intervals." if banded else "")
    chart = Chart("steps", "Error by step", reading, panels, len(panels), subject=where, exact=True)
    return chart if panels else None


def distribution(by_series: pd.DataFrame, title: str, looks: Looks, where: str) -> Chart:
    """Chart how scores spread over the series. `by_series` has a column a model."""
    shares = np.linspace(0, 1, min(len(by_series), 200))
    marks = [looks[m].line(by_series[m].quantile(shares), 100 * shares, m) for m in by_series]
    x = Axis(title, limits=(0, 1.05 * by_series.quantile(0.97).max() or 1))
    reading = (
        f"{where}A curve further up and to the left is better. The worst 3% may lie off the "
        "right edge."
    )
    return Chart(
        "distribution",
        "Accuracy across series",
        reading,
        [Panel(marks, x, Axis("series at or below it (%)", limits=(0, 100)))],
        subject=where,
    )
