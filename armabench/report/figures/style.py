"""One look for all figures, and one colour a model."""

import contextlib
import io
import itertools
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import dates, ticker
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from armabench.core.contract import Array, Positions
from armabench.core.text import printable

WIDTH, DPI = 7.5, 150
INK, FAINT, SHADE = "#222222", "#8a8a8a", "#f0f0f0"
# Okabe and Ito's palette, then Tol's: distinct under every common colour blindness.
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#999933"]
GREYS = {"mean": "#8a8a8a", "naive": "#a9a9a9", "seasonal_naive": "#666666", "drift": "#8c7b63"}
DASHES = {"oracle": "--", "mean": ":", "naive": ":", "seasonal_naive": "-.", "drift": (0, (6, 2))}
_STYLE = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed place saves measuring every tick label
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-4, 7),
    "grid.color": "#e8e8e8",
    "lines.linewidth": 1.4,
    "legend.frameon": False,
    "xtick.minor.size": 0,
    "ytick.minor.size": 0,
    "text.parse_math": False,  # users' names stay text
}


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    reading: str
    png: bytes


class Colours:
    def __init__(self, types: dict[str, str]) -> None:
        self._types, palette = types, itertools.cycle(PALETTE)
        fixed = {"oracle": "#000000", **GREYS}
        self.by_model = {label: fixed.get(label) or next(palette) for label in types}

    def __getitem__(self, model: str) -> str:
        return self.by_model[model]

    def line(self, model: str) -> dict[str, Any]:
        return {"color": self[model], "linestyle": DASHES.get(model, "-")}

    def is_reference(self, model: str) -> bool:
        return self._types[model] in DASHES


@contextlib.contextmanager
def drawing() -> Iterator[None]:
    """Ignores the user's matplotlibrc, and the warnings of glyphs that the font lacks."""
    defaults = {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"}
    with mpl.rc_context(defaults | _STYLE), warnings.catch_warnings(action="ignore"):  # type: ignore[arg-type]
        yield


def new_figure(
    height: float, rows: int = 1, columns: int = 1, **options: Any
) -> tuple[Figure, Any]:
    figure = Figure((WIDTH, height), DPI, layout="constrained")
    FigureCanvasAgg(figure)
    return figure, figure.subplots(rows, columns, squeeze=False, **options).ravel()


def finish(figure: Figure, name: str, title: str, reading: str) -> Picture:
    canvas: Any = figure.canvas
    canvas.draw()  # `savefig` would lay the figure out and draw it twice
    image, png = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"), io.BytesIO()
    image.save(png, "png", compress_level=3, dpi=(DPI, DPI))
    return Picture(name, title, reading, png.getvalue())


def text(value: object, most: int = 40) -> str:
    shown = " ".join(printable(value).split())
    return shown if len(shown) <= most else f"{shown[: most - 1]}…"


def legend(figure: Figure, handles: dict[str, Any]) -> None:
    """Above the plot, where it hides nothing."""
    labels = [f"\u200b{text(label)}" for label in handles]  # else one that starts with _ is dropped
    longest = max(map(len, labels), default=1)
    columns = min(len(labels), 6, max(100 // (longest + 7), 1))
    figure.legend(list(handles.values()), labels, loc="outside upper center", ncols=max(columns, 1))


def log_axis(axis: Any, low: float, high: float) -> None:
    """Plain numbers on a log scale, at as many round values as its span has room for."""
    decades = np.log10(high / low)
    steps = (1, 1.5, 2, 3, 5, 7) if decades < 1 else (1, 2, 5) if decades < 2.2 else (1,)
    axis.set_major_locator(ticker.LogLocator(subs=steps))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value:g}"))


def time_axis(axes: Any, dated: bool) -> None:
    if dated:
        locator = dates.AutoDateLocator(minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    else:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(7, integer=True))
    axes.margins(x=0.02)


def thinned(values: Array, most: int = 1000) -> Positions:
    """The positions of each stretch's lowest and highest value: the same picture, drawn sooner."""
    if len(values) <= 2 * most:
        return np.arange(len(values))
    size = len(values) // most
    stretches = values[: len(values) // size * size].reshape(-1, size)
    lows = np.nan_to_num(stretches, nan=np.inf).argmin(axis=1)
    highs = np.nan_to_num(stretches, nan=-np.inf).argmax(axis=1)
    picked = np.column_stack([lows, highs]) + size * np.arange(len(stretches))[:, None]
    return np.unique(np.append(picked, len(values) - 1))
