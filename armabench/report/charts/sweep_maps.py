"""Every cell of a sweep as a tile, in a map for each model and one of the winners."""

import dataclasses
import itertools
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from armabench.core.formats import number
from armabench.evaluation.metrics import Metric
from armabench.report.charts.chart import (
    Axis,
    Chart,
    ColourBar,
    Looks,
    Mark,
    Panel,
    panel_room,
    short,
    text_width,
    wants_log,
)
from armabench.report.charts.swept_keys import LINE, SweptKey, settings_of, slots_axis

LIGHT, DARK = np.array([254, 232, 120]), np.array([20, 50, 110])  # the best tile, and the worst
GREYS = ["#8a8a8a", "#d0d0d0", "#4a4a4a", "#b3a384"]  # a tile has no dashes to tell baselines apart
MOST_ROWS, MOST_TILES = 42, 250_000
ROW, TALLEST = 0.3, 7.2  # in inches: a row of tiles where there are few, and a whole map


def _sides(keys: Sequence[SweptKey]) -> tuple[list[SweptKey], list[SweptKey]]:
    """Share the keys between a map's columns and its rows, each with the outermost first.

    Names and nested keys make long labels, so the rows take all that they can hold.
    """
    first, *rows = sorted(keys, key=lambda key: len(key) * (-1 if key.numbers else 1))
    columns = [first]
    while len(rows) > 1 and math.prod(map(len, rows)) > MOST_ROWS:
        smallest = min(rows, key=len)
        if len(smallest) * math.prod(map(len, columns)) > 2 * math.prod(map(len, rows)):
            break
        rows, columns = [key for key in rows if key is not smallest], [smallest, *columns]
    return columns, sorted(rows, key=lambda key: (bool(key.numbers), len(key)))


def _colours(shares: np.ndarray) -> list[str]:
    colours = np.rint(LIGHT + shares[:, None] * (DARK - LIGHT)).astype(int).tolist()
    return ["#{:02x}{:02x}{:02x}".format(*rgb) for rgb in colours]


def _shades(values: pd.Series, usual: pd.Series, metric: Metric) -> tuple[list[str], ColourBar]:
    """Colour the values on the range of the `usual` ones, and return the key to those colours."""
    sizes, log = values.abs(), wants_log(values[usual].abs())
    scaled = np.log(sizes.clip(lower=sizes[usual].min())) if log else sizes
    low, span = scaled[usual].min(), np.ptp(scaled[usual])
    even = np.linspace(0, 1, 5 if span else 1)
    levels = np.exp(low + even * span) if log else low + even * span
    for digits in range(1, 16):  # the roundest numbers that lie near those levels
        own = np.where(np.isin(even, (0, 1)), max(digits, 3), digits)
        ticks = np.array([float(f"{v:.{n}g}") for v, n in zip(levels, own, strict=True)])
        at = ((np.log(ticks) if log else ticks) - low) / (span or math.inf)
        if np.abs(at - even).max() < 0.06:
            break
    texts = [f"{tick:.15g}" for tick in ticks]
    texts[-1] = "≥ " * bool(sizes.max() > sizes[usual].max()) + texts[-1]
    title = "absolute " * bool(values.min() < 0) + metric.title + " (log)" * log
    bar = ColourBar(
        title, _colours(np.array([0, 1])), list(zip(at.clip(0, 1).tolist(), texts, strict=True))
    )
    return _colours(((scaled - low) / (span or 1)).clip(0, 1).to_numpy()), bar


def _if_they_fit(texts: list[str], room: float) -> list[str]:
    return texts if room > 0 and 0.9 * max(map(text_width, texts), default=0) < room else []


def _layout(
    across: list[SweptKey], up: list[SweptKey], maps: int
) -> tuple[Axis, Axis, int, float, float]:
    """Return the axes, the number of maps in a row, their height, and the room in a tile."""
    wide, tall = math.prod(map(len, across)), math.prod(map(len, up))
    height = min(tall * (ROW if tall <= 8 else 0.19), TALLEST if tall <= MOST_ROWS else 3.6)
    y = slots_axis(up, height, upright=True)
    if len(up) == 1 and up[0].numbers and y.limits:  # numbers rise upwards
        y = dataclasses.replace(y, limits=(y.limits[1], y.limits[0]))
    margin = max(text_width(text) for _, text in y.ticks)
    least = max(0.36 * min(wide, 12), 1.4)
    fitting = [n for n in (1, 2, 3) if n <= maps and panel_room(n, margin) >= least]
    columns = min(fitting or [1], key=lambda n: math.ceil(maps / n))
    x = slots_axis(across, room := panel_room(columns, margin), upright=False)
    below = 0.7 * max(text_width(text) for _, text in x.ticks) if x.slanted else 0
    return x, y, columns, height + below + 0.8, room / wide * (height / tall > 0.9 * LINE)


def heat_maps(
    rows: pd.DataFrame,
    keys: Sequence[SweptKey],
    metric: Metric,
    looks: Looks,
    winners: pd.DataFrame,
    drawn: list[str],
) -> Chart:
    """Chart a metric over all the swept keys.

    Every model has a map, and those that are `drawn` as curves set the colours' range.
    """
    across, up = _sides(keys)
    every = list(rows["model"].unique())
    models = sorted(every, key=lambda model: model not in drawn)
    models = models[: max(MOST_TILES // len(keys[0].places), 1)]
    contest = len(every) > 1 and len(winners) > 0
    x, y, columns, height, room = _layout(across, up, len(models) + contest)
    fills, bar = _shades(rows[metric.name], rows["model"].isin(drawn), metric)
    rows = rows.assign(fill=fills)

    def tiles(own: pd.DataFrame, fills: list[str], texts: list[str], label: str = "") -> Mark:
        at = (settings_of(side, own["cell"].to_numpy()) for side in (across, up))
        values = own[metric.name].to_numpy()
        return Mark(
            "tiles", next(at), next(at), label=label, fills=fills, texts=texts, values=values
        )

    panels = []
    if contest:
        named = bool(_if_they_fit(list(winners["model"].unique()), room))
        greys = itertools.cycle(GREYS)
        colours = {m: next(greys) if looks.is_reference(m) else looks[m].colour for m in every}
        marks = [
            tiles(own, [colours[model]] * len(own), [short(model)] * len(own) * named, model)
            for model in every
            if len(own := winners[winners["model"] == model])
        ]
        panels.append(Panel(marks, x, y, "The winner"))
    for model in models:
        own = rows[rows["model"] == model]
        texts = _if_they_fit([number(v, metric.digits) for v in own[metric.name]], room)
        texts = texts or _if_they_fit([number(v, 2) for v in own[metric.name]], room)
        panels.append(Panel([tiles(own, own["fill"].tolist(), texts)], x, y, short(model, 80)))
    reading = f"Each model's {metric.title} in every cell, on one scale: light is best."
    if len(models) < len(every):
        reading += f" Only {len(models)} of {len(every)} models are drawn; summary.csv has all."
    return Chart(
        "sweep-map",
        "Maps of the sweep",
        reading,
        panels,
        columns,
        height,
        colour_bar=bar,
        shared_y=True,
        exact=True,
    )
