"""A forecast as a fan chart, or as a page for someone who will act on it."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from armabench.core.errors import count, listing
from armabench.core.forecast import Forecast
from armabench.core.formats import TextTable
from armabench.data.real.observed import Observed
from armabench.report.charts.chart import Chart, Panel
from armabench.report.charts.forecasts import fan
from armabench.report.page import MOST_ROWS, Chooser, Part, Section, render

MOST_FANS, MOST_WARNINGS = 6, 3
MEDIAN = (
    "The median is as likely to be exceeded as not. It is given where it differs from the "
    "forecast, as when large outcomes pull the expected value up."
)
UNCHECKED = (
    "the ranges are the model's own, and have not been checked against held-out data. They are "
    "often too narrow"
)


class Fan(NamedTuple):
    series: Observed
    times: "np.ndarray | pd.DatetimeIndex"
    forecast: Forecast
    notes: Sequence[str]
    checked: bool  # whether its intervals were set from errors on held-out data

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


def _rounder(forecast: Forecast) -> tuple[int, float]:
    """Return the decimals to show and the widest level. Finer digits would be false precision."""
    level = max(forecast.lower, default=0.0)
    width = np.fmin.reduce(forecast.upper[level] - forecast.lower[level]) if level else math.nan
    size = width / 10 if width > 0 else np.abs(forecast.mean).max() / 1000
    return -math.floor(math.log10(size)) if size > 0 else 0, level


def _is_skewed(forecast: Forecast) -> bool:
    """Tell whether the median differs from the mean in the digits that are shown."""
    return bool((np.abs(forecast.mean - forecast.median) >= 10.0 ** -_rounder(forecast)[0]).any())


def _view(
    one: Fan, points: int, caveats: list[str], *, captioned: bool = True
) -> tuple[str, list[Section]]:
    forecast, (decimals, level) = one.forecast, _rounder(one.forecast)

    def shown(value: float) -> str:
        return "" if math.isnan(value) else f"{round(value, decimals) + 0:,.{max(decimals, 0)}f}"

    def span(level: float, step: int) -> str:
        return " to ".join(
            filter(None, (shown(side[level][step]) for side in (forecast.lower, forecast.upper)))
        )

    times = [
        re.sub(r"(:\d\d):00", r"\1", str(time).replace("T", " "), count=1)
        for time in one.times[:MOST_ROWS]
    ]
    centres = {"forecast": forecast.mean} | (
        {"median": forecast.median} if _is_skewed(forecast) else {}
    )
    rows = [
        [
            time,
            *(shown(values[i]) for values in centres.values()),
            *(span(x, i) for x in forecast.lower),
        ]
        for i, time in enumerate(times)
    ]
    headers = ["when", *centres, *(f"{x:g}% likely within" for x in forecast.lower)]
    range_ = f", and {level:g}% likely within {span(level, 0)}" if level and span(level, 0) else ""
    sentence = f"{one.series.name}: {shown(forecast.mean[0])} is expected for {times[0]}{range_}."
    sentence += (
        f" For {times[-1]}, it is {shown(forecast.mean[len(times) - 1])}." if len(times) > 1 else ""
    )
    chart = Chart("fan", "", sentence if captioned else "", [one.panel(points)], height=3.4)
    table = TextTable(headers, rows, total=len(forecast.mean))
    return sentence, [Section("", [chart, *map(_sentence, caveats), table])]


def _sentence(note: str) -> str:
    return f"Note: {note}."


def forecast_page(
    title: str,
    fans: Sequence[Fan],
    model: str,
    data: str,
    problems: Sequence[str],
) -> str:
    """Write the page. A caveat on every series is given once, and any other with its own."""
    points = max(min(200_000 // len(fans), 2000), 60)
    caveats = [[*one.notes, *([] if one.checked else [UNCHECKED])] for one in fans]
    whose = defaultdict(list)
    for one, own in zip(fans, caveats, strict=True):
        for caveat in dict.fromkeys(own):
            whose[caveat].append(one.series.name)
    shared = [caveat for caveat, names in whose.items() if len(names) == len(fans)]
    if len(fans) == 1:
        lead, body = _view(fans[0], points, [], captioned=False)
    else:
        steps = count(len(fans[0].forecast.mean), "step")
        lead = f"{count(len(fans), 'series')}, each forecast {steps} ahead."
        views = (
            _view(one, points, [caveat for caveat in own if caveat not in shared])[1]
            for one, own in zip(fans, caveats, strict=True)
        )
        body = [
            Section("Find a series", [Chooser("series", [one.series.name for one in fans], views)])
        ]
    trust: list[Part] = [
        f"The forecast, by {model}, is the expected value. About 1 outcome in 5 should fall "
        "outside an 80% range, and 1 in 20 outside a 95% one. Ranges assume that the future "
        "behaves like the past: they allow for no event that the data has never shown.",
        *([MEDIAN] if any(_is_skewed(one.forecast) for one in fans) else []),
        *map(_sentence, shared),
    ]
    rarest_first = sorted(whose.keys() - set(shared), key=lambda c: (len(whose[c]), c))
    if rows := [[c, listing(whose[c], 20), f"{len(whose[c]):,}"] for c in rarest_first[:MOST_ROWS]]:
        trust.append(TextTable(["note", "holds for", "series"], rows, labels=2))
        trust.append("Each series has all of its own notes under its chart.")
    sections = [*body, Section("How far to trust it", trust), Section("The data", [data])]
    warnings = problems[:MOST_WARNINGS]
    if rest := problems[MOST_WARNINGS:]:
        warnings = [*warnings, f"And {len(rest):,} more, which are listed at the end."]
        sections.append(Section("More warnings", [TextTable(["warning"], [[p] for p in rest])]))
    return render(title, [lead], sections, warnings)
