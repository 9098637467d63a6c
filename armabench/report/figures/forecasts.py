"""Forecasts drawn against what happened, and fans into the future."""

import math
from typing import Any, BinaryIO

import numpy as np

from armabench.core.contract import Forecast
from armabench.data.observed import Observed
from armabench.report.figures.style import (
    FAINT,
    INK,
    PALETTE,
    SHADE,
    Colours,
    Picture,
    drawing,
    finish,
    legend,
    new_figure,
    text,
    thinned,
    time_axis,
)
from armabench.store.reader import StoredForecast

CLOSE_UP = 60  # test points
MOST_FANS = 6


def _bands(axes: Any, times: Any, forecast: Forecast, colour: str) -> dict[str, Any]:
    handles = {}
    for level, opacity in zip(sorted(forecast.lower, reverse=True), (0.13, 0.18), strict=False):
        lower, upper = forecast.lower[level], forecast.upper[level]
        if np.isnan(lower).all():
            continue
        if len(lower) == 1:
            band = axes.vlines(times, lower, upper, colour, linewidth=8, alpha=2 * opacity)
        else:
            band = axes.fill_between(times, lower, upper, color=colour, alpha=opacity, linewidth=0)
        handles[f"{level:g}% interval"] = band
    return handles


def _paths(run: StoredForecast, most: int) -> tuple[Any, Forecast]:
    """Forecasts that do not overlap, joined: their positions, and values with NaN between paths."""
    origins, horizon = run.origins, run.forecast.mean.shape[1]
    stride = math.ceil(horizon / (origins[1] - origins[0])) if len(origins) > 1 else 1
    rows = np.arange(0, len(origins), stride)
    rows = rows[origins[rows] - origins[0] <= max(most - horizon, 0)]
    gap = ((0, 0), (0, int(horizon > 1)))
    positions = np.pad(run.positions[rows], gap, mode="edge").ravel()
    return positions, run.forecast.map(
        lambda a: np.pad(a[rows], gap, constant_values=np.nan).ravel()
    )


def _close_up(
    axes: Any, series: Observed, runs: dict[str, StoredForecast], colours: Colours
) -> dict[str, Any]:
    """The first model gets bands."""
    lines: dict[str, Any] = {}
    bands: dict[str, Any] = {}
    for index, (model, run) in enumerate(runs.items()):
        positions, forecast = _paths(run, CLOSE_UP)
        times = series.timeline.at(positions)
        style = colours.line(model) | {"linewidth": 2.6 if index == 0 else 1.1}  # all stay visible
        (lines[model],) = axes.plot(times, forecast.mean, marker="o" * (len(times) == 1), **style)
        bands = _bands(axes, times, forecast, colours[model]) if index == 0 else bands
    lead = max((positions[-1] - positions[0]) // 3, 8)
    shown = np.arange(max(positions[0] - lead, 0), positions[-1] + 1)
    dots = {"marker": "o", "markersize": 2.5, "markerfacecolor": INK, "markeredgewidth": 0}
    (actual,) = axes.plot(
        series.timeline.at(shown), series.values[shown], color="#555555", linewidth=0.6, **dots
    )
    time_axis(axes, series.timeline.calendar.dated)
    return {"actual": actual, **lines, **bands}


def backtest_figure(
    series: Observed, runs: dict[str, StoredForecast], colours: Colours, subject: str
) -> Picture:
    figure, (close, whole) = new_figure(5.0, 2, height_ratios=[3, 2])
    legend(figure, _close_up(close, series, runs, colours))
    close.set_title(
        "The start of the test part"
        if len(series.values) - next(iter(runs.values())).origins[0] > CLOSE_UP
        else "The test part"
    )

    best, run = next(iter(runs.items()))
    at, shown = series.timeline.at, thinned(series.values)
    whole.axvspan(*at(np.array([run.origins[0], len(series.values) - 1])), color=SHADE, zorder=0)
    whole.plot(at(shown), series.values[shown], color=FAINT, linewidth=0.7)
    positions, forecast = _paths(run, len(series.values))
    shown = thinned(forecast.mean, 250)
    whole.plot(at(positions[shown]), forecast.mean[shown], color=colours[best], linewidth=0.9)
    whole.set_title("The whole series, with the test part shaded")
    time_axis(whole, series.timeline.calendar.dated)
    horizon = run.forecast.mean.shape[1]
    made = (
        "Each forecast is one step ahead"
        if horizon == 1
        else f"Each path runs {horizon} steps from its origin"
    )
    reading = f"{subject}. {made}. The bands and the lower panel show {best}."
    return finish(figure, "forecast", "Forecasts", reading)


def extremes_figure(
    cases: list[tuple[str, Observed, dict[str, StoredForecast]]], colours: Colours, best: str
) -> Picture:
    figure, panels = new_figure(0.6 + 1.7 * math.ceil(len(cases) / 2), math.ceil(len(cases) / 2), 2)
    handles: dict[str, Any] = {}
    for axes, (title, series, runs) in zip(panels, cases, strict=False):
        handles |= _close_up(axes, series, runs, colours)
        axes.set_title(text(title, 48))
    legend(figure, handles)
    reading = f"The series on which {best} has its lowest MASE (left) and its highest (right)."
    return finish(figure, "extremes", "The best and the worst few", reading)


def draw_fans(cases: list[tuple[Observed, Forecast]], file: BinaryIO, kind: str) -> None:
    with drawing():
        _fans(cases[:MOST_FANS]).savefig(file, format=kind)


def _fans(cases: list[tuple[Observed, Forecast]]) -> Any:
    columns = min(len(cases), 2)
    rows = math.ceil(len(cases) / columns)
    figure, panels = new_figure(3.4 if rows == 1 else 0.5 + 2.0 * rows, rows, columns)
    handles: dict[str, Any] = {}
    for axes, (series, forecast) in zip(panels, cases, strict=False):
        n, horizon = len(series.values), len(forecast.mean)
        past = np.arange(max(n - max(5 * horizon, 4 * series.period, 48), 0), n)
        ahead = series.timeline.at(np.arange(n, n + horizon))
        (handles["observed"],) = axes.plot(
            series.timeline.at(past), series.values[past], color=INK, lw=1
        )
        (handles["forecast"],) = axes.plot(
            ahead, forecast.mean, color=PALETTE[0], marker="o" * (horizon == 1)
        )
        handles |= _bands(axes, ahead, forecast, PALETTE[0])
        axes.set_title(text(series.name))
        time_axis(axes, series.timeline.calendar.dated)
    for axes in panels[len(cases) :]:
        axes.set_visible(False)
    legend(figure, handles)
    return figure
