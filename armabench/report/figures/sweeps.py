"""Figures chosen from what was swept: lines for one key, heat maps for two, panels beyond."""

import dataclasses
import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm, Normalize

from armabench.core.formats import number, short_keys
from armabench.report.figures.accuracy import AXIS_TITLES, wants_log
from armabench.report.figures.style import (
    Colours,
    Picture,
    finish,
    legend,
    log_axis,
    new_figure,
    text,
)
from armabench.store.reader import StoredCell, setting_text

MOST_PANELS, MOST_TICKS, MOST_WRITTEN = 12, 12, 8


@dataclass(frozen=True)
class Axis:
    key: str
    title: str
    labels: list[str]
    numbers: list[float] | None  # where every value is a number, or a list of one
    places: Any  # each cell's index into the labels


def _number(value: Any) -> float | None:
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    return value if type(value) in (int, float) else None


def _label(value: Any) -> str:
    if isinstance(value, dict):
        lines = [setting_text(v) if k == "type" else f"{k} {_brief(v)}" for k, v in value.items()]
        return "\n".join(text(line, 18) for line in lines[:4])
    return text(setting_text(value), 24) if _number(value) is None else f"{_number(value):g}"


def _brief(value: Any) -> str:
    if not isinstance(value, list):
        return setting_text(value)
    return f"({len(value)} terms)" if len(value) > 3 else ", ".join(map(setting_text, value))


def swept_axes(cells: list[StoredCell]) -> list[Axis]:
    """The keys that take several values, those with the most first."""
    axes, keys = [], list(cells[0].settings)
    for key, title in zip(keys, short_keys(keys), strict=True):
        values = {setting_text(cell.settings[key]): cell.settings[key] for cell in cells}
        numeric = all(_number(value) is not None for value in values.values())
        order = (
            sorted(values, key=lambda name: _number(values[name]) or 0) if numeric else list(values)
        )
        index = {name: place for place, name in enumerate(order)}
        places = np.array([index[setting_text(cell.settings[key])] for cell in cells])
        numbers = [_number(values[name]) or 0 for name in order] if numeric else None
        if len(order) > 1:
            axes.append(Axis(key, text(title), [_label(values[n]) for n in order], numbers, places))
    return sorted(axes, key=lambda axis: -len(axis.labels))


def _ticks(target: Any, places: Any, labels: list[str]) -> None:
    stride = math.ceil(len(labels) / MOST_TICKS)
    target.set_ticks(list(places)[::stride], labels[::stride])


def _lines(rows: pd.DataFrame, axis: Axis, metric: str, colours: Colours) -> Picture:
    figure, (axes,) = new_figure(3.6)
    x = np.array(axis.numbers or range(len(axis.labels)), dtype=float)
    if axis.numbers and x[-1] >= 8 * x[0] > 0 and np.diff(x).max() > 2 * np.diff(x).min():
        axes.set_xscale("log")
        axes.minorticks_off()
    handles, models = {}, rows["model"].nunique()
    for index, (model, found) in enumerate(rows.groupby("model", sort=False)):
        found = found.iloc[np.argsort(axis.places[found["cell"]])]
        at, low, high = (
            x[axis.places[found["cell"]]],
            found[f"{metric}_low"],
            found[f"{metric}_high"],
        )
        if axis.numbers:
            marker = "o" if len(x) <= 40 else ""
            (handles[model],) = axes.plot(
                at, found[metric], marker=marker, ms=4, **colours.line(model)
            )
            axes.fill_between(at, low, high, color=colours[model], alpha=0.15, linewidth=0)
        else:  # categories have no order, so no line joins them
            at = at + 0.5 * (index + 0.5 - models / 2) / models
            (handles[model],) = axes.plot(at, found[metric], "o", ms=5, color=colours[model])
            axes.vlines(at, low, high, colours[model], linewidth=2, alpha=0.5)
            axes.set_xlim(-0.5, len(x) - 0.5)
            axes.grid(False, axis="x")
    if log := wants_log(rows[metric]):
        limits = (
            rows[metric].min() / 2.5,
            max(rows[metric].max(), rows[f"{metric}_high"].max()) * 1.4,
        )
        axes.set(yscale="log", ylim=limits)
        log_axis(axes.yaxis, *limits)
    else:
        axes.set_ylim(bottom=0)
    _ticks(axes.xaxis, x, axis.labels)
    axes.set(xlabel=axis.title, ylabel=AXIS_TITLES[metric] + ", log scale" * log)
    legend(figure, handles)
    reading = f"Lower is better. {'Bands' if axis.numbers else 'Bars'} are 95% intervals."
    return finish(figure, "sweep", f"The effect of {axis.title}", reading)


def _heat_map(axes: Any, rows: pd.DataFrame, across: Axis, up: Axis, metric: str, norm: Any) -> Any:
    grid = np.full((len(up.labels), len(across.labels)), np.nan)
    grid[up.places[rows["cell"]], across.places[rows["cell"]]] = rows[metric]
    image = axes.imshow(grid, norm=norm, cmap="cividis_r", origin="lower", aspect="auto")
    if max(grid.shape) <= MOST_WRITTEN:
        for (y, x), value in np.ndenumerate(grid):
            ink = "white" if not np.isnan(value) and norm(value) > 0.45 else "black"
            axes.text(
                x,
                y,
                number(value, 2 if value < 1 or grid.shape[1] > 5 else 3),
                ha="center",
                va="center",
                color=ink,
                size=8,
            )
    for target, axis in ((axes.xaxis, across), (axes.yaxis, up)):
        _ticks(
            target,
            range(len(axis.labels)),
            [label.replace("\n", " ") if axis is up else label for label in axis.labels],
        )
        target.set_label_text(axis.title)
    axes.grid(False)
    axes.label_outer()
    return image


def _heat_maps(rows: pd.DataFrame, swept: list[Axis], metric: str) -> Picture:
    across, up, *others = swept
    models = list(rows["model"].unique())[:4]
    choices = list(
        itertools.islice(
            itertools.product(*(range(len(a.labels)) for a in others)), MOST_PANELS + 1
        )
    )
    shown = choices[: max(MOST_PANELS // len(models), 1)]
    height = max(0.5 + len(shown) * (0.7 + 0.36 * min(len(up.labels), 7)), 2.6)
    figure, panels = new_figure(height, len(shown), len(models))
    values = rows.loc[rows["model"].isin(models), metric]
    norm = (LogNorm if (log := wants_log(values)) else Normalize)(values.min(), values.max())
    for axes, (choice, model) in zip(panels, itertools.product(shown, models), strict=True):
        found, title = rows[rows["model"] == model], [text(model, 24)]
        for axis, place in zip(others, choice, strict=True):
            found = found[axis.places[found["cell"]] == place]
            title.append(f"{axis.title} {axis.labels[place]}")
        image = _heat_map(axes, found, across, up, metric, norm)
        axes.set_title(text(", ".join(title), 100 // len(models)))
    bar = figure.colorbar(image, ax=panels, label=AXIS_TITLES[metric], aspect=12 * height / 2)
    if log:
        log_axis(bar.ax.yaxis, values.min(), values.max())
    reading = "Lighter is better; all panels share one scale. The table above has the intervals."
    if len(shown) < len(choices):
        reading += f" Only the first {len(shown)} settings of the other keys are drawn."
    return finish(figure, "sweep", f"The effect of {' and '.join(a.title for a in swept)}", reading)


def sweep_figure(cells: list[StoredCell], ranked: pd.DataFrame, colours: Colours) -> Picture | None:
    swept, metric = swept_axes(cells), cells[0].metric
    rows = ranked[ranked[metric].notna() & (ranked["model"] != "oracle")]
    order = {model: place for place, model in enumerate(colours.by_model)}
    rows = rows.sort_values("model", key=lambda models: models.map(order), kind="stable")
    # A yardstick's score is often a hundred times the others', and would flatten the picture.
    own = rows[[not colours.is_reference(model) for model in rows["model"]]]
    if len(own) and (len(swept) > 1 or metric == "excess_pct"):
        rows = own
    if rows.empty or not swept:
        return None
    if len(swept) == 1:
        picture = _lines(rows, swept[0], metric, colours)
    else:
        picture = _heat_maps(rows, swept, metric)
    if rows["cell"].nunique() < len(cells):
        blank = " A blank is a cell without a result on this metric."
        return dataclasses.replace(picture, reading=picture.reading + blank)
    return picture
