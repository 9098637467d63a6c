"""Charts chosen from what was swept: each key's effect, and curves or dots along one key."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from armabench.core.errors import listing
from armabench.core.formats import number
from armabench.evaluation.metrics import Metric
from armabench.models import ORACLE
from armabench.report.charts.accuracy import band_opacity, metric_axis, which_way
from armabench.report.charts.chart import Axis, Chart, Looks, Mark, Panel, panel_room, text_width
from armabench.report.charts.sweep_maps import heat_maps
from armabench.report.charts.swept_keys import (
    SweptKey,
    number_axis,
    setting_names,
    settings_of,
    slots_axis,
    swept_keys,
)
from armabench.store.reader import StoredCell

MOST_PANELS, MOST_DOTS, MOST_ROWS = 24, 40, 160
METRIC_TICKS, TALLEST = 0.35, 18  # in inches: those labels' width, and a list of names


def _averaged(
    rows: pd.DataFrame, kept: Sequence[SweptKey], keys: Sequence[SweptKey]
) -> pd.DataFrame:
    """Return each model's mean at each setting of the `kept` keys, over the other keys.

    A setting of the others counts only if the model has a result there wherever it has any, since
    a failure would otherwise pass for an effect.
    """
    cells, others = rows["cell"].to_numpy(), [key for key in keys if key not in kept]
    rows = rows.assign(own=settings_of(kept, cells), other=settings_of(others, cells))
    found = rows.groupby(["model", "other"])["own"].transform("size")
    complete = rows[found == rows.groupby("model")["own"].transform("nunique")]
    means = complete.groupby(["model", "own"], sort=False).agg({"cell": "first", "value": "mean"})
    return means.reset_index().assign(low=np.nan, high=np.nan)


def _metric_axis(rows: pd.DataFrame, metric: Metric) -> Axis:
    """Return one scale for all panels. A very wide interval may run off it."""
    axis = metric_axis(metric, rows["value"], rows["high"])
    # A small panel has room for the metric's short title alone.
    axis = dataclasses.replace(axis, title=metric.title + " (log)" * (axis.scale == "log"))
    if axis.limits:
        return axis
    ends = rows[["value", "low", "high"]].to_numpy(float)
    reach = 3 * np.abs(ends[:, 0]).max()
    low, high = np.clip(np.nanmin(ends), -reach, 0), np.clip(np.nanmax(ends), 0, reach)
    return dataclasses.replace(axis, limits=(1.08 * low, 1.08 * high) if high > low else None)


def _along(
    rows: pd.DataFrame, key: SweptKey, looks: Looks, metric: Axis, title: str, room: float
) -> Panel:
    """Chart the models along one key: as curves over numbers, or as a row of dots for each name."""
    rows = rows.assign(place=key.places[rows["cell"]])
    groups = [
        (str(model), own.set_index("place").reindex(range(len(key))))  # a gap breaks a line
        for model, own in rows.groupby("model", sort=False)
    ]
    marks = []
    if key.numbers:
        axis, x = number_axis(key, 0.95 * room)
        for model, own in groups:
            look, faint = looks[model], band_opacity(len(groups))
            marks.append(look.line(x, own["value"], model))
            if own["low"].notna().any():
                marks += [
                    Mark("band", x, own["low"], look.colour, model, own["high"], opacity=faint)
                ]
            if len(key) <= MOST_DOTS:
                marks.append(Mark("dots", x, own["value"], look.colour, model, width=2.2))
        return Panel(marks, axis, metric, title)
    for index, (model, own) in enumerate(groups):
        y = np.arange(len(key)) + 0.6 * (index + 0.5 - len(groups) / 2) / len(groups)
        colour = looks[model].colour
        if own["low"].notna().any():
            marks += [Mark("spans", own["low"], y, colour, model, y, own["high"], opacity=0.5)]
        marks.append(Mark("dots", own["value"], y, colour, model, width=2.2))
    height = float(np.clip(len(key) * np.clip(0.07 * len(groups), 0.22, 0.45), 1.2, TALLEST))
    return Panel(marks, metric, slots_axis([key], height, upright=True), title, height + 0.9)


def _grid(keys: Sequence[SweptKey], panels: int, *, shared: bool) -> tuple[int, float]:
    """Return how many panels along these keys stand side by side, and the inches inside each."""
    margin = max(METRIC_TICKS if key.numbers else max(map(text_width, key.ticks)) for key in keys)
    most = max((n for n in (2, 3) if panel_room(n, margin, shared=shared) > 1.6), default=1)
    columns = min(panels, 2 if panels == 4 else 3, most)
    return columns, panel_room(columns, margin, shared=shared)


def _effects(
    rows: pd.DataFrame, keys: list[SweptKey], metric: Metric, looks: Looks
) -> tuple[Chart | None, list[SweptKey]]:
    """Chart the mean at each value of each key, and return the keys by the size of their effect."""
    means = [(key, own) for key in keys if len(own := _averaged(rows, [key], keys))]
    if not means:
        return None, keys
    axis = _metric_axis(pd.concat(own for _, own in means), metric)
    log = axis.scale == "log"

    contenders = [model for model in rows["model"].unique() if not looks.is_reference(model)]

    def size(own: pd.DataFrame) -> float:
        own = own[chosen] if (chosen := own["model"].isin(contenders)).any() else own
        values = (np.log(own["value"]) if log else own["value"]).groupby(own["model"])
        return float((values.max() - values.min()).mean())

    means.sort(key=lambda pair: -size(pair[1]))
    # A long list of names would stretch the curves beside it.
    listed = any(not key.numbers and len(key) > 8 for key in keys)
    (columns, room), panels = _grid(keys, 1 if listed else len(means), shared=False), []
    for key, own in means:
        effect = (
            f"\N{MULTIPLICATION SIGN}{number(math.exp(size(own)))}" if log else number(size(own))
        )
        panels.append(_along(own, key, looks, axis, f"{key.title}: effect {effect}", room))
    reading = (
        f"Each model's {metric.title} at each value of one key, as a mean over the other keys. The "
        "largest effect comes first. It is measured from a model's lowest mean to its highest, and "
        f"averaged over the models{' other than baselines' * bool(contenders)}. {which_way(metric)}"
    )
    if len(rows) < rows["model"].nunique() * len(keys[0].places):
        reading += " A mean leaves out the settings at which its model lacks a result."
    chart = Chart(
        "sweep-effects",
        "The effect of each key",
        reading,
        panels,
        columns,
        2.5,
        subject="Means over the other swept keys",
        exact=True,
    )
    ordered = [key for key, _ in means]
    return chart, ordered + [key for key in keys if key not in ordered]


def _curves(rows: pd.DataFrame, keys: list[SweptKey], metric: Metric, looks: Looks) -> Chart | None:
    """Chart the cells along one key, in a panel for each setting of the others.

    Where those are too many, the last of the `keys`, whose effect is least, are averaged over.
    """
    cells = math.prod(map(len, keys))

    def most(key: SweptKey) -> int:  # panels, each of which has a row for each name
        return MOST_PANELS if key.numbers else min(MOST_ROWS // len(key), MOST_PANELS)

    able = [key for key in keys if cells // len(key) <= most(key)] or [max(keys, key=len)]
    first = max(able, key=lambda key: (bool(key.numbers) and len(key) > 2, len(key)))
    apart, merged = list[SweptKey](), list[SweptKey]()
    for key in keys:
        if key is not first:
            fits = len(key) * math.prod(map(len, apart)) <= most(first)
            (apart if fits else merged).append(key)
    complete = rows["cell"].nunique() == len(first.places)
    rows = _averaged(rows, [first, *apart], keys) if merged else rows
    if rows.empty:
        return None
    apart.sort(key=len, reverse=True)
    names, axis = setting_names(apart), _metric_axis(rows, metric)
    columns, room = _grid([first], len(names), shared=True)
    panels = [
        _along(part, first, looks, axis, names[place], room)
        for place, part in rows.groupby(settings_of(apart, rows["cell"].to_numpy()))
    ]
    means = f"Means over {listing([key.title for key in merged])}" if merged else ""
    reading = which_way(metric) + f" {means}; the maps have every cell." * bool(merged)
    if rows["low"].notna().any():
        reading += f" {'Bands' if first.numbers else 'Bars'} are 95% intervals."
    reading += " A blank is a cell without a result on this metric." * (not complete)
    return Chart(
        "sweep",
        f"The effect of {first.title}",
        reading,
        panels,
        columns,
        3.4 if len(panels) == 1 else 2.4 if len(panels) <= 9 else 1.8,
        subject=means,
        shared_y=True,
        exact=True,
    )


def sweep_charts(
    cells: list[StoredCell], ranked: pd.DataFrame, looks: Looks, *, bars: bool
) -> list[Chart]:
    keys, metric = swept_keys(cells), cells[0].metric
    every = ranked[np.isfinite(ranked[metric.name]) & (ranked["model"] != ORACLE)]
    order = {model: place for place, model in enumerate(looks)}
    every = every.sort_values("model", key=lambda models: models.map(order), kind="stable")
    winners = ranked[ranked["eligible"]].drop_duplicates("cell")
    # A baseline's score is often a hundred times the others', and would flatten the picture.
    models, won = list(every["model"].unique()), set(winners["model"])
    drawn = [m for m in models if m in won or not looks.is_reference(m)]
    drawn = drawn if drawn and (len(keys) > 1 or metric.simulated) else models
    if not (drawn and keys):
        return []
    rows = every.loc[every["model"].isin(drawn), ["cell", "model"]].assign(
        value=every[metric.name],
        **{end: every[f"{metric.name}_{end}"] if bars else np.nan for end in ("low", "high")},
    )
    effects, ordered = _effects(rows, keys, metric, looks) if keys[1:] else (None, keys)
    left_out = listing([model for model in models if model not in drawn])
    remark = f" Baselines that win no cell are left out: {left_out}." * (drawn != models)
    charts = [
        dataclasses.replace(chart, reading=chart.reading + remark)
        for chart in (effects, _curves(rows, ordered, metric, looks))
        if chart
    ]
    return charts + ([heat_maps(every, keys, metric, looks, winners, drawn)] if keys[1:] else [])
