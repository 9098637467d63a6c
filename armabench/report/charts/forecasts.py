"""Forecasts drawn against what happened, and fans into the future."""

import math
from collections.abc import Sequence

import numpy as np

from armabench.core.forecast import Forecast
from armabench.core.series import Array, Positions
from armabench.data.calendars.calendar import to_times
from armabench.data.real.observed import Observed
from armabench.report.charts.chart import (
    FAINT,
    INK,
    PALETTE,
    Axis,
    Chart,
    Looks,
    Mark,
    Panel,
    short,
    thinned,
    time_axis,
    times_at,
)
from armabench.store.reader import StoredForecast

CLOSE_UP = 60  # test points that the view starts on


def _bands(times: Positions, forecast: Forecast, colour: str) -> list[Mark]:
    marks = []
    for level, opacity in zip(sorted(forecast.lower, reverse=True), (0.13, 0.18), strict=False):
        lower, upper, label = forecast.lower[level], forecast.upper[level], f"{level:g}% interval"
        if len(lower) == 1:
            marks.append(
                Mark(
                    "spans", times, lower, colour, label, upper, times, width=8, opacity=2 * opacity
                )
            )
        elif not np.isnan(lower).all():
            marks.append(Mark("band", times, lower, colour, label, upper, opacity=opacity))
    return marks


def _paths(run: StoredForecast, most: int, *, bands: bool) -> tuple[Positions, Forecast]:
    """Return forecasts that do not overlap, joined: their positions, and values with NaN between
    paths.
    """
    origins, horizon = run.origins, min(run.forecast.mean.shape[1], most)
    stride = math.ceil(horizon / (origins[1] - origins[0])) if len(origins) > 1 else 1
    rows = np.arange(0, len(origins), stride)[: max(most // horizon, 1)]
    steps = np.arange(horizon + (horizon > 1 and len(rows) > 1))

    def joined(array: Array) -> Array:
        picked = array[rows[:, None], np.minimum(steps, horizon - 1)]
        picked[:, horizon:] = np.nan
        return np.ravel(picked)

    forecast = run.forecast if bands else Forecast(run.forecast.mean)
    return (origins[rows, None] + np.minimum(steps, horizon - 1)).ravel(), forecast.pick(joined)


def _history(series: Observed, start: int, stop: int, most: int, label: str) -> Mark:
    """Draw a series in full from `start` to `stop`, and thinned elsewhere."""
    shown = (
        np.union1d(thinned(series.values, most), np.arange(start, stop))
        if len(series.values) > most
        else np.arange(len(series.values))
    )
    return Mark(
        "line",
        times_at(series.timeline, shown),
        series.values[shown],
        INK,
        label,
        width=0.9,
        opacity=0.75,
    )


def _limits(series: Observed, start: int, stop: int, marks: Sequence[Mark]) -> tuple[Axis, Axis]:
    """Return axes around what lies between two positions."""
    left, right = times_at(series.timeline, np.array([start, stop])).tolist()
    values = np.concatenate([
        np.asarray(y)[(np.asarray(mark.x) >= left) & (np.asarray(mark.x) <= right)]
        for mark in marks
        for y in (mark.y, mark.y2)
        if y is not None
    ])  # fmt: skip
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    room, pad = 0.06 * (high - low) or abs(high) / 10 or 1.0, (right - left) / 50
    return time_axis(series.timeline, (left - pad, right + pad)), Axis(
        limits=(low - room, high + room)
    )


def backtest_chart(
    series: Observed,
    runs: dict[str, StoredForecast],
    looks: Looks,
    subject: str,
    most: int,
    ahead: int,
    *,
    close_up: bool = True,
) -> Chart:
    """Chart a backtest over its series.

    The first model gets bands. The history has about `most` points, and a model `ahead`.
    """
    marks, (best, first_run) = list[Mark](), next(iter(runs.items()))
    for model, run in runs.items():
        positions, forecast = _paths(run, ahead, bands=model == best)
        times, look = times_at(series.timeline, positions), looks[model]
        marks += _bands(times, forecast, look.colour)
        line = look.line(times, forecast.mean, model, 2.4 if model == best else 1.2)
        marks.append(
            line
            if len(times) > 1
            else Mark("dots", times, forecast.mean, look.colour, model, width=3)
        )
    first, horizon = int(positions[0]), first_run.forecast.mean.shape[1]
    last = min(int(positions[-1]), first + max(CLOSE_UP, horizon) - 1)
    before = max((last - first) // 3, min(2 * series.period, CLOSE_UP), 8) if close_up else 8
    start = max(first - before, 0)
    actual = _history(series, start, int(positions[-1]) + 1, most, "actual")
    made = (
        "Each forecast is one step ahead"
        if horizon == 1
        else f"Each path runs {horizon} steps from its origin"
    )
    reading = f"{subject}. {made}, and the bands are {best}'s."
    if ahead < horizon or positions[-1] + horizon < first_run.positions[-1, -1]:
        reading += " Only the first forecasts are drawn; forecasts.csv has all."
    if len(series.values) > most:
        reading += " The history is thinned to its highs and lows."
    if not close_up:
        return Chart(
            "forecast", "Forecasts", reading, [Panel([actual, *marks], time_axis(series.timeline))]
        )
    near = Panel(
        [actual, *marks],
        *_limits(series, start, last, [actual, *marks]),
        "The start of the test part"
        if last + horizon < len(series.values) - 1
        else "The test part",
    )
    edges, span = (
        times_at(series.timeline, np.array([first, len(series.values) - 1])),
        [np.nanmin(series.values), np.nanmax(series.values)],
    )
    shade = Mark("band", edges, [span[0]] * 2, FAINT, y2=[span[1]] * 2, opacity=0.15)
    whole = Panel(
        [shade, _history(series, 0, 0, most, "actual")],
        time_axis(series.timeline),
        title="The whole series, with the test part shaded",
    )
    return Chart("forecast", "Forecasts", reading, [near, whole], height=2.5, subject=subject)


def fan(series: Observed, times: np.ndarray, forecast: Forecast, most: int = 2000) -> Panel:
    """Chart a forecast with its intervals. `times` are its own, on the local clock."""
    n, horizon = len(series.values), len(forecast.mean)
    start = max(n - min(max(5 * horizon, 4 * series.period, 48), most), 0)
    dated = times.dtype.kind == "M"
    past = (
        times_at(series.timeline, np.arange(start, n))
        if dated or not series.timeline.calendar.dated
        else np.arange(start, n)
    )
    ahead = to_times(times) // 1000 if dated else times
    marks = [
        Mark("line", past, series.values[start:], INK, "observed", width=1),
        *_bands(ahead, forecast, PALETTE[0]),
    ]
    marks.append(
        Mark(
            "line" if horizon > 1 else "dots", ahead, forecast.mean, PALETTE[0], "forecast", width=2
        )
    )
    return Panel(marks, Axis(scale="time" if dated else "whole"), title=short(series.name))
