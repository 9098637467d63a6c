"""A forecast as a workbook, as a fan chart, or as a page for someone who will act on it."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

import numpy as np
import pandas as pd

from armabench.core.contract import Forecast
from armabench.core.errors import InputError, count
from armabench.core.formats import TextTable
from armabench.data.observed import Observed
from armabench.report.charts.chart import Chart, Panel
from armabench.report.charts.forecasts import fan
from armabench.report.page import MOST_ROWS, Chooser, Section, render

MOST_FANS, MOST_WARNINGS, SHEET_ROWS = 6, 3, 1_048_575


class Fan(NamedTuple):
    series: Observed
    times: "np.ndarray | pd.DatetimeIndex"
    forecast: Forecast
    notes: Sequence[str]

    def panel(self, most: int = 2000) -> Panel:
        local = (
            self.times.tz_localize(None).to_numpy()
            if isinstance(self.times, pd.Index)
            else self.times
        )
        return fan(self.series, local, self.forecast, most)


def fan_chart(fans: Sequence[Fan]) -> Chart:
    panels = [one.panel() for one in fans[:MOST_FANS]]
    return Chart("fan", "", "", panels, min(len(panels), 2), 3.4 if len(panels) <= 2 else 2.2)


def write_workbook(frame: pd.DataFrame, file: BinaryIO) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if len(frame) > SHEET_ROWS:
        raise InputError(f"{len(frame):,} rows are more than a sheet holds; write .csv or .parquet")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("forecast")
    sheet.freeze_panes = "A2"
    for letter in "ABCDEFGHIJ":
        sheet.column_dimensions[letter].width = 20

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return None if value != value else value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type = "s"  # never a formula
        return text

    times = frame["time"]
    if times.dtype.kind == "M":  # a sheet has no offsets, so those stay text
        times = (
            times.astype(str)
            if times.dt.tz
            else times.dt.date
            if (times == times.dt.normalize()).all()
            else times
        )
    for row in [frame.columns, *frame.assign(time=times).itertuples(index=False)]:
        sheet.append(list(map(cell, row)))
    book.save(file)


def _rounder(forecast: Forecast) -> tuple[int, float]:
    """Decimals, and the widest level. Digits far finer than the interval are false precision."""
    level = max(forecast.lower, default=0.0)
    width = np.fmin.reduce(forecast.upper[level] - forecast.lower[level]) if level else math.nan
    size = width / 10 if width > 0 else np.abs(forecast.mean).max() / 1000
    return -math.floor(math.log10(size)) if size > 0 else 0, level


def _view(one: Fan, points: int, *, captioned: bool = True) -> tuple[str, list[Section]]:
    forecast, (decimals, level) = one.forecast, _rounder(one.forecast)

    def shown(value: float) -> str:
        return "" if value != value else f"{round(value, decimals) + 0:,.{max(decimals, 0)}f}"

    def span(level: float, step: int) -> str:
        return " to ".join(
            filter(None, (shown(side[level][step]) for side in (forecast.lower, forecast.upper)))
        )

    times = [
        re.sub(r"(:\d\d):00", r"\1", str(time).replace("T", " "), count=1)
        for time in one.times[:MOST_ROWS]
    ]
    rows = [
        [time, shown(forecast.mean[i]), *(span(x, i) for x in forecast.lower)]
        for i, time in enumerate(times)
    ]
    headers = ["when", "forecast", *(f"{x:g}% likely within" for x in forecast.lower)]
    range_ = f", and {level:g}% likely within {span(level, 0)}" if level and span(level, 0) else ""
    sentence = f"{one.series.name}: {shown(forecast.mean[0])} is expected for {times[0]}{range_}."
    sentence += (
        f" For {times[-1]}, it is {shown(forecast.mean[len(times) - 1])}." if len(times) > 1 else ""
    )
    chart = Chart("fan", "", sentence if captioned else "", [one.panel(points)], height=3.4)
    return sentence, [Section("", [chart, TextTable(headers, rows, total=len(forecast.mean))])]


def forecast_page(
    title: str, fans: Sequence[Fan], model: str, data: str, problems: Sequence[str]
) -> str:
    points, steps = (
        max(min(200_000 // len(fans), 2000), 60),
        count(len(fans[0].forecast.mean), "step"),
    )
    if len(fans) == 1:
        lead, body = _view(fans[0], points, captioned=False)
    else:
        lead = f"{count(len(fans), 'series')}, each forecast {steps} ahead."
        views: Iterator[list[Section]] = (_view(one, points)[1] for one in fans)
        body = [
            Section("Find a series", [Chooser("series", [one.series.name for one in fans], views)])
        ]
    notes = Counter(note for one in fans for note in one.notes).most_common(8)
    checked = any("training part" in note for note, _ in notes)
    trust = [
        "The forecast is the expected value, and outcomes will differ from it. About 1 in 5 should "
        "fall outside an 80% range, and 1 in 20 outside a 95% one. Ranges assume that the future "
        "behaves like the past: they allow for no event that the data has never shown.",
        *(f"{model}{f', on {n:,} series' if len(fans) > 1 else ''}: {note}." for note, n in notes),
    ]
    if not checked:
        trust.append(
            f"The ranges are {model}'s own, and this page has not checked them against held-out "
            "data. They are often too narrow."
        )
    sections = [*body, Section("How far to trust it", list(trust)), Section("The data", [data])]
    warnings = problems[:MOST_WARNINGS]
    if rest := problems[MOST_WARNINGS:]:
        warnings = [*warnings, f"And {len(rest):,} more, which are listed at the end."]
        sections.append(Section("More warnings", [TextTable(["warning"], [[p] for p in rest])]))
    return render(title, [lead], sections, warnings)
