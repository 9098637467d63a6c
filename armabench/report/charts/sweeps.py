"""Charts chosen from what was swept: curves over a number, dots over names, and heat maps."""

import dataclasses
import itertools
import math

import numpy as np
import pandas as pd

from armabench.core.errors import listing
from armabench.core.formats import number, setting_text
from armabench.core.names import short_keys
from armabench.core.series import Positions
from armabench.evaluation.metrics import Metric
from armabench.models import ORACLE
from armabench.report.charts.accuracy import band_opacity, metric_axis, which_way
from armabench.report.charts.chart import Axis, Chart, Looks, Mark, Panel, short, wants_log
from armabench.store.reader import StoredCell

MOST_PANELS, MOST_TICKS, MOST_WRITTEN, MOST_TILES = 12, 12, 8, 2500
LIGHT, DARK = np.array([254, 232, 120]), np.array([20, 50, 110])  # the best tile, and the worst


@dataclasses.dataclass(frozen=True)
class SweptKey:
    title: str
    labels: list[str]
    numbers: list[float] | None  # where every value is a number, or a list of one
    places: Positions  # each cell's index into the labels

    @property
    def x(self) -> np.ndarray:
        return np.array(self.numbers or range(len(self.labels)), dtype=float)

    def ticks(self, at: np.ndarray) -> list[tuple[float, str]]:
        return list(zip(at.tolist(), self.labels, strict=True))[:: math.ceil(len(at) / MOST_TICKS)]


def _number(value: object) -> float | None:
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def _label(value: object) -> str:
    if isinstance(value, dict):
        lines = [setting_text(v) if k == "type" else f"{k} {_brief(v)}" for k, v in value.items()]
        return "\n".join(short(line, 18) for line in lines[:4])
    return short(setting_text(value), 24) if _number(value) is None else f"{_number(value):g}"


def _brief(value: object) -> str:
    if not isinstance(value, list):
        return setting_text(value)
    return f"({len(value)} terms)" if len(value) > 3 else ", ".join(map(setting_text, value))


def swept_keys(cells: list[StoredCell]) -> list[SweptKey]:
    """Return the keys that take several values: numbers first, and then those with the most."""
    found, keys = [], list(cells[0].settings)
    for key, title in zip(keys, short_keys(keys), strict=True):
        texts = [setting_text(cell.settings[key]) for cell in cells]
        values = {text: cell.settings[key] for text, cell in zip(texts, cells, strict=True)}
        numeric = all(_number(value) is not None for value in values.values())
        order = (
            sorted(values, key=lambda name: _number(values[name]) or 0) if numeric else list(values)
        )
        index = {name: place for place, name in enumerate(order)}
        numbers = [_number(values[name]) or 0 for name in order] if numeric else None
        if len(order) > 1:
            found.append(
                SweptKey(
                    short(title),
                    [_label(values[n]) for n in order],
                    numbers,
                    np.array([index[t] for t in texts]),
                )
            )
    return sorted(found, key=lambda key: (not key.numbers, -len(key.labels)))


def _curves(
    rows: pd.DataFrame, key: SweptKey, metric: Metric, looks: Looks, y: Axis, title: str
) -> Panel:
    x, marks, models = key.x, [], rows["model"].nunique()
    for index, (model, found) in enumerate(rows.groupby("model", sort=False)):
        found = found.iloc[np.argsort(key.places[found["cell"]])]
        at, look = x[key.places[found["cell"]]], looks[model]
        low, high = found[f"{metric.name}_low"], found[f"{metric.name}_high"]
        if key.numbers:
            marks += [
                look.line(at, found[metric.name], model),
                Mark("band", at, low, look.colour, model, high, opacity=band_opacity(models)),
            ]
        else:  # names have no order, so no line joins them
            at = at + 0.5 * (index + 0.5 - models / 2) / models
            marks.append(Mark("spans", at, low, look.colour, model, high, at, width=2, opacity=0.5))
        marks += (
            [Mark("dots", at, found[metric.name], look.colour, model, width=2.2)]
            if len(x) <= 40
            else []
        )
    uneven = key.numbers and x[-1] >= 8 * x[0] > 0 and np.diff(x).max() > 2 * np.diff(x).min()
    axis = Axis(
        key.title,
        "log" if uneven else "linear",
        None if key.numbers else (-0.5, len(x) - 0.5),
        key.ticks(x),
    )
    return Panel(marks, axis, y, title)


def _slices(
    rows: pd.DataFrame, others: list[SweptKey], most: int
) -> tuple[list[tuple[str, pd.DataFrame]], str]:
    """Return the rows for each setting of the other keys, and a remark if there are too many to
    draw.
    """
    found = []
    for choice in itertools.islice(
        itertools.product(*(range(len(key.labels)) for key in others)), most
    ):
        chosen = np.ones(len(rows), bool)
        for key, place in zip(others, choice, strict=True):
            chosen &= key.places[rows["cell"]] == place
        title = ", ".join(
            f"{key.title} {key.labels[place]}" for key, place in zip(others, choice, strict=True)
        )
        found.append((title, rows[chosen]))
    total = math.prod(len(key.labels) for key in others)
    return (
        found,
        f" Only the first {most} of {total:,} settings of the other keys are drawn."
        if total > most
        else "",
    )


def _tiles(
    rows: pd.DataFrame,
    across: SweptKey,
    up: SweptKey,
    fills: list[str],
    texts: list[str],
    title: str,
) -> Panel:
    written = max(len(across.labels), len(up.labels)) <= MOST_WRITTEN
    tiles = Mark(
        "tiles",
        across.places[rows["cell"]],
        up.places[rows["cell"]],
        fills=fills,
        texts=texts if written else (),
    )
    x, y = (
        Axis(k.title, limits=(-0.5, len(k.labels) - 0.5), ticks=k.ticks(np.arange(len(k.labels))))
        for k in (across, up)
    )
    return Panel([tiles], x, y, short(title, 48))


def _heat_maps(
    rows: pd.DataFrame,
    keys: list[SweptKey],
    metric: Metric,
    looks: Looks,
    winners: pd.DataFrame,
    drawn: list[str],
) -> Chart:
    """Chart a metric over two swept keys.

    Every model has a map, and those that are `drawn` as curves set the colours' range.
    """
    across, up, *others = keys
    models, name = list(rows["model"].unique()), metric.name
    scale = np.log(rows[name]) if wants_log(rows[name]) else rows[name].abs()
    usual = scale[rows["model"].isin(drawn)]
    shares = ((scale - usual.min()) / (np.ptp(usual) or 1.0)).clip(0, 1).to_numpy()[:, None]
    rows = rows.assign(
        fill=[
            "#{:02x}{:02x}{:02x}".format(*rgb)
            for rgb in np.rint(LIGHT + shares * (DARK - LIGHT)).astype(int).tolist()
        ]
    )
    most, panels = max(MOST_PANELS // (len(models) + 1), 1), []
    slices, remark = _slices(rows, others, most)
    for (where, part), (_, best) in zip(slices, _slices(winners, others, most)[0], strict=True):
        if len(models) > 1:
            names = best["model"].tolist()
            panels.append(
                _tiles(
                    best,
                    across,
                    up,
                    [looks[m].colour for m in names],
                    [short(m, 10) for m in names],
                    ", ".join(filter(None, ["The winner", where])),
                )
            )
        for model in models:
            own = part[part["model"] == model]
            texts = [
                number(value, 2 if abs(value) < 1 or len(across.labels) > 5 else 3)
                for value in own[name]
            ]
            panels.append(
                _tiles(
                    own,
                    across,
                    up,
                    own["fill"].tolist(),
                    texts,
                    ", ".join(filter(None, [short(model, 24), where])),
                )
            )
    if len(models) > 1 and not panels[0].marks[0].texts:  # tiles too small for names need a key
        winning = winners["model"].unique()
        key = [Mark("dots", [np.nan], [np.nan], looks[m].colour, m, width=4) for m in winning]
        panels[0] = dataclasses.replace(panels[0], marks=[*panels[0].marks, *key])
    best, worst = (number(rows.loc[row, name]) for row in (usual.idxmin(), usual.idxmax()))
    reading = (
        f"Each model's {metric.title} on one scale, from {best} (light, and best) to {worst} or "
        f"worse (dark).{remark}"
    )
    return Chart(
        "sweep-map",
        "Maps of the sweep",
        reading,
        panels,
        min(len(panels), 2),
        1.0 + 0.36 * min(len(up.labels), 7),
    )


def sweep_charts(
    cells: list[StoredCell], ranked: pd.DataFrame, looks: Looks, *, bars: bool
) -> list[Chart]:
    keys, metric = swept_keys(cells), cells[0].metric
    rows = ranked[ranked[metric.name].notna() & (ranked["model"] != ORACLE)]
    order = {model: place for place, model in enumerate(looks)}
    rows = rows.sort_values("model", key=lambda models: models.map(order), kind="stable")
    rows = (
        rows if bars else rows.assign(**{f"{metric.name}_{end}": np.nan for end in ("low", "high")})
    )
    winners = ranked[ranked["eligible"]].drop_duplicates("cell")
    # A baseline's score is often a hundred times the others', and would flatten the picture.
    models, won = list(rows["model"].unique()), set(winners["model"])
    drawn = [m for m in models if m in won or not looks.is_reference(m)]
    drawn = drawn if drawn and (len(keys) > 1 or metric.simulated) else models
    every, rows = rows, rows[rows["model"].isin(drawn)]
    if rows.empty or not keys:
        return []
    first, *others = keys
    slices, remark = _slices(rows, others, MOST_PANELS)
    y = metric_axis(metric, rows[metric.name], rows[f"{metric.name}_high"])
    if not y.limits:  # the panels share one scale
        ends = rows[[metric.name, f"{metric.name}_low", f"{metric.name}_high"]].to_numpy(float)
        low, high = min(np.nanmin(ends), 0), max(min(np.nanmax(ends), 3 * ends[:, 0].max()), 0)
        y = dataclasses.replace(y, limits=(1.08 * low, 1.08 * high) if high > low else None)
    bars = bool(rows[f"{metric.name}_low"].notna().any())
    panels = [
        _curves(part, first, metric, looks, y, short(where, 48))
        for where, part in slices
        if len(part)
    ]
    reading = which_way(metric) + (
        f" {'Bands' if first.numbers else 'Bars'} are 95% intervals." if bars else ""
    )
    reading += (
        " A blank is a cell without a result on this metric."
        if rows["cell"].nunique() < len(cells)
        else ""
    )
    if left_out := [model for model in models if model not in drawn]:
        reading += f" Baselines that win no cell are left out: {listing(left_out)}."
    charts = [
        Chart(
            "sweep",
            f"The effect of {first.title}",
            reading + remark,
            panels,
            min(len(panels), 2 + (len(panels) % 3 == 0)),
            3.4 if len(panels) == 1 else 2.4,
        )
    ]
    if others and len(first.labels) * len(others[0].labels) <= MOST_TILES:
        charts.append(_heat_maps(every, keys, metric, looks, winners, drawn))
    return charts
