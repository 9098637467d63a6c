"""Charts as PNG, PDF or SVG, by matplotlib."""

import contextlib
import functools
import io
import textwrap
import warnings
from collections.abc import Iterator
from typing import TypedDict

import matplotlib as mpl
import numpy as np
from matplotlib import dates, font_manager, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from armabench.report.charts.chart import (
    INK,
    WIDTH,
    Axis,
    Chart,
    ColourBar,
    Mark,
    Panel,
    panel_room,
    short,
    text_width,
)

DPI, DAY_IN_MS, USUAL_FONT = 150, 86_400_000, "DejaVu Sans"
TITLE_CHARACTER = 0.078  # its usual width in inches
MOST_PIXELS = 16_000  # a taller picture gets fewer to the inch
BAR_HEIGHT = 0.6  # in inches, with its labels
SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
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
    "axes.xmargin": 0.02,
    "axes.formatter.limits": (-4, 7),
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "lines.scale_dashes": False,
    "xtick.minor.size": 0,
    "ytick.minor.size": 0,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "text.parse_math": False,  # users' names stay text
}


@functools.cache
def _font_with(character: str) -> str | None:
    """Find a font with this character: the usual one if it has it, else any on this machine that
    does.
    """
    installed = sorted(
        font_manager.fontManager.ttflist, key=lambda f: (f.name != USUAL_FONT, "Sans" not in f.name)
    )
    having = (
        f.name
        for f in installed
        if "Last Resort" not in f.name
        and font_manager.get_font(f.fname).get_char_index(ord(character))
    )
    return next(having, None)


@contextlib.contextmanager
def _drawing(chart: Chart) -> Iterator[None]:
    """Draw without the user's matplotlibrc, and without warnings of glyphs that no font has."""
    texts = [chart.subject]
    for panel in chart.panels:
        texts += [panel.title, *(mark.label for mark in panel.marks)]
        for axis in (panel.x, panel.y):
            texts += [axis.title, *(text for _, text in axis.ticks)]
    unusual = sorted(c for c in set("".join(texts)) if c > "\u052f")  # past Cyrillic
    fonts = dict.fromkeys([USUAL_FONT, *filter(None, map(_font_with, unusual))])
    defaults = {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"}
    style = defaults | _STYLE | {"font.family": list(fonts)}
    with mpl.rc_context(style), warnings.catch_warnings(action="ignore"):  # type: ignore[arg-type]
        yield


class _Ink(TypedDict):
    color: str
    alpha: float


def _draw(axes: Axes, mark: Mark, unit: float) -> Artist | None:
    x, y = np.asarray(mark.x, dtype=float) / unit, np.asarray(mark.y, dtype=float)
    style = _Ink(color="#222222" if mark.colour == INK else mark.colour, alpha=mark.opacity)
    if mark.kind == "line":
        return axes.plot(x, y, lw=mark.width, ls=(0, mark.dash) if mark.dash else "-", **style)[0]
    if mark.kind == "band":
        return axes.fill_between(x, y, np.asarray(mark.y2, dtype=float), linewidth=0, **style)
    if mark.kind == "spans":
        ends = np.array(
            [[x, np.asarray(mark.x2) / unit, x * np.nan], [y, mark.y2, y * np.nan]], dtype=float
        )
        return axes.plot(
            *(end.T.ravel() for end in ends), lw=mark.width, solid_capstyle="butt", **style
        )[0]
    if mark.kind == "dots":
        for point, text in zip(zip(x, y, strict=True), mark.texts, strict=False):
            axes.annotate(text, point, (0, 5), textcoords="offset points", ha="center", size=8)
        return axes.plot(x, y, "o", ms=2 * mark.width, markeredgewidth=0, **style)[0]
    axes.grid(False)
    corners = np.column_stack([x, y])[:, None] + SQUARE
    fills = list(mark.fills)
    axes.add_collection(PolyCollection(corners, facecolors=fills, edgecolors="face", linewidth=0.2))
    for across, up, text, fill in zip(x, y, mark.texts, fills, strict=False):
        ink = "black" if np.dot(to_rgb(fill), (0.3, 0.59, 0.11)) > 0.55 else "white"
        axes.text(across, up, text, ha="center", va="center", color=ink, size=8, in_layout=False)
    return Rectangle((0, 0), 1, 1, color=fills[0]) if fills else None


def _set_axis(axes: Axes, side: str, axis: Axis, columns: int = 1) -> None:
    target, unit = getattr(axes, f"{side}axis"), DAY_IN_MS if axis.scale == "time" else 1
    axes.set(
        **{f"{side}label": axis.title, f"{side}scale": "log" if axis.scale == "log" else "linear"}
    )
    if axis.limits or axis.from_zero:
        axes.set(**{f"{side}lim": np.divide(axis.limits, unit) if axis.limits else (0, None)})
    target.set_minor_locator(ticker.NullLocator())
    if axis.ticks:
        slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if axis.slanted else {}
        target.set_ticks(*zip(*axis.ticks, strict=True), **slant)
    elif axis.scale == "time":
        locator = dates.AutoDateLocator(minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
        target.set_major_locator(locator)
        target.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    elif axis.scale == "log":  # plain numbers, at as many round values as there is room for
        decades = columns * np.ptp(np.log10(target.get_view_interval()))
        target.set_major_locator(
            ticker.LogLocator(
                subs=(1, 1.5, 2, 3, 5, 7) if decades < 1 else (1, 2, 5) if decades < 2.2 else (1,)
            )
        )
        target.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value:g}"))
    elif axis.scale == "whole":
        target.set_major_locator(ticker.MaxNLocator(7, integer=True))


def _colour_bar(figure: Figure, bar: ColourBar) -> None:
    shades = ScalarMappable(cmap=LinearSegmentedColormap.from_list("", list(bar.colours)))
    drawn = figure.colorbar(
        shades,
        ax=figure.axes,
        location="bottom",
        shrink=0.6,
        aspect=35,
        pad=0.12 / figure.get_figheight(),
        label=bar.title,
    )
    drawn.set_ticks([at for at, _ in bar.ticks], labels=[text for _, text in bar.ticks])


def _title(panel: Panel, chart: Chart) -> str:
    """Wrap a panel's title to its width, but not between a key and its value."""
    margin = max((text_width(text) for _, text in panel.y.ticks), default=0)
    room = panel_room(chart.columns, margin, shared=chart.shared_y) / TITLE_CHARACTER
    joined = panel.title.replace(" = ", "\xa0=\xa0")
    return textwrap.fill(joined, max(int(room), 12)).replace("\xa0", " ")


def _figure(chart: Chart) -> Figure:
    height = sum(chart.heights) + BAR_HEIGHT * bool(chart.colour_bar)
    figure, handles = (
        Figure((WIDTH, height), min(DPI, MOST_PIXELS / height), layout="constrained"),
        {},
    )
    lined = set[str]()
    grid = figure.add_gridspec(len(chart.heights), chart.columns, height_ratios=chart.heights)
    for index, panel in enumerate(chart.panels):
        axes = figure.add_subplot(grid[index], title=_title(panel, chart))
        for mark in panel.marks:
            drawn = _draw(axes, mark, DAY_IN_MS if panel.x.scale == "time" else 1)
            if mark.label and drawn and (mark.label not in lined or mark.kind == "line"):
                handles[mark.label] = drawn  # a line is the best key, or else the mark on top
                lined |= {mark.label} if mark.kind == "line" else set()
        _set_axis(axes, "x", panel.x, chart.columns)
        _set_axis(axes, "y", panel.y)
        if chart.shared_y and index % chart.columns:
            axes.set_ylabel("")
            axes.tick_params(labelleft=False)
    if chart.colour_bar:
        _colour_bar(figure, chart.colour_bar)
    if handles and chart.legend:
        labels = [
            f"\u200b{short(label)}" for label in handles
        ]  # else one that starts with _ is dropped
        columns = min(len(labels), 6, max(100 // (max(map(len, labels)) + 7), 1))
        figure.legend(list(handles.values()), labels, loc="outside upper center", ncols=columns)
    if chart.subject:
        figure.supxlabel(short(chart.subject, 120), x=0.01, ha="left", size=8, color="#555555")
    return figure


def picture(chart: Chart, kind: str = "png") -> bytes:
    content = io.BytesIO()
    with _drawing(chart):
        figure = _figure(chart)
        if kind != "png":
            figure.savefig(content, format=kind)
            return content.getvalue()
        canvas = FigureCanvasAgg(figure)
        canvas.draw()  # type: ignore[no-untyped-call]  # `savefig` would lay it out and draw it twice
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]
    image.save(content, "png", compress_level=2, dpi=(figure.dpi, figure.dpi))
    return content.getvalue()
