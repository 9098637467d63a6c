"""How good each model is: overall, by step, and across many series."""

import numpy as np
import pandas as pd

from armabench.core.formats import number
from armabench.report.figures.style import (
    Colours,
    Picture,
    finish,
    legend,
    log_axis,
    new_figure,
    text,
)

AXIS_TITLES = {"excess_pct": "error above the optimum (%)", "rmse": "RMSE", "mase": "MASE"}


def wants_log(values: pd.Series) -> bool:
    return bool(values.min() > 0 and values.max() > 8 * values.min())


def ranking(ranked: pd.DataFrame, metric: str, colours: Colours) -> Picture | None:
    rows = ranked[ranked[metric].notna() & (ranked["model"] != "oracle")].reset_index()
    if rows.empty:
        return None
    figure, (axes,) = new_figure(0.8 + 0.34 * len(rows))
    lows, highs = (rows[f"{metric}_{end}"].fillna(rows[metric]) for end in ("low", "high"))
    if log := wants_log(rows[metric]):
        axes.set_xscale("log")
        left, right = max(lows.min(), rows[metric].min() / 4) / 1.3, highs.max() * 1.6
        axes.set_xlim(left, right)
        log_axis(axes.xaxis, left, right)
    for y, (model, value) in enumerate(zip(rows["model"], rows[metric], strict=True)):
        axes.plot([lows[y], highs[y]], [y, y], color=colours[model], linewidth=2.2, alpha=0.55)
        axes.plot(value, y, "o", color=colours[model], clip_on=False)
        axes.annotate(
            number(value), (value, y), (0, 5), textcoords="offset points", ha="center", size=8
        )
    if not log:
        axes.set_xlim(0, highs.max() * 1.08 or 1)
    labels = rows["run"] + ": " + rows["model"] if "run" in rows else rows["model"]
    axes.set_yticks(range(len(rows)), [text(label, 60) for label in labels])
    axes.set(ylim=(len(rows) - 0.5, -0.8), xlabel=AXIS_TITLES[metric] + ", log scale" * log)
    axes.grid(False, axis="y")
    title = "Distance from the optimum" if metric == "excess_pct" else "Accuracy"
    reading = "Further left is better" + ", and the optimum is 0" * (metric == "excess_pct")
    if (highs > lows).any():
        reading += (
            ". Bars are 95% intervals; they can overlap where a paired test finds a difference"
        )
    reading += "."
    return finish(figure, "ranking", title, reading)


def error_by_step(steps: pd.DataFrame, metric: str, colours: Colours) -> Picture | None:
    if steps.empty or steps["step"].max() == 1:
        return None
    metrics = ["rmse", metric] if metric == "excess_pct" else [metric]
    figure, panels = new_figure(3.0, 1, len(metrics))
    handles = {}
    for axes, name in zip(panels, metrics, strict=True):
        shown = steps[steps["model"] != "oracle"] if name == "excess_pct" else steps
        for model, rows in shown.groupby("model", sort=False):
            marker = "o" if len(rows) <= 30 else ""
            (handles[model],) = axes.plot(
                rows["step"], rows[name], marker=marker, ms=3, **colours.line(model)
            )
        if name == "excess_pct" and wants_log(shown[name]):
            axes.set_yscale("log")
            log_axis(axes.yaxis, shown[name].min(), shown[name].max())
        else:
            axes.set_ylim(bottom=0)
        axes.set(xlabel="steps ahead", ylabel=AXIS_TITLES[name])
        axes.xaxis.get_major_locator().set_params(integer=True)
    legend(figure, handles)
    reading = "Lower is better. Lines that cross mean that the best model depends on the horizon."
    return finish(figure, "steps", "Error by step", reading)


def distribution(by_series: pd.DataFrame, colours: Colours) -> Picture:
    """`by_series` holds MASE, a column a model."""
    figure, (axes,) = new_figure(3.2)
    shares, handles = np.linspace(0, 1, min(len(by_series), 400)), {}
    for model in by_series:
        values = by_series[model].quantile(shares)
        (handles[model],) = axes.plot(values, 100 * shares, **colours.line(model))
    axes.set(xlabel="MASE", ylabel="series at or below it (%)", ylim=(0, 100))
    axes.set_xlim(0, 1.05 * by_series.quantile(0.97).max() or 1)
    legend(figure, handles)
    reading = (
        "A curve further up and to the left is better. The worst 3% may lie off the right edge."
    )
    return finish(figure, "distribution", "Accuracy across series", reading)
