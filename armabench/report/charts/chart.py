"""A chart as plain data, and one look for each model."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from armabench.core.series import Array, Positions
from armabench.core.text import printable
from armabench.data.calendars.timeline import Timeline
from armabench.models.base import Role

INK, FAINT = "ink", "#8a8a8a"  # ink is dark on paper, and light on a dark page
# Okabe and Ito's palette, then Tol's: distinct under the common kinds of colour blindness.
PALETTE = [
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#AA3377", "#999933",
    "#7B68EE", "#44AA99", "#A0522D", "#EE6677",
]  # fmt: skip
GREYS = ["#8a8a8a", "#a39a8a", "#7d8a99", "#9a8a99"]
DASHES = [(), (6, 3), (1, 3), (8, 3, 2, 3), (3, 3)]  # in points, on and off
WIDTH = 7.5  # of a picture, in inches


@dataclass(frozen=True)
class Mark:
    """| kind | draws |
    |---|---|
    | line, dots | (x, y); NaN breaks a line. Dots may have `texts` |
    | band | from y to y2 along x |
    | spans | segments from (x, y) to (x2, y2) |
    | tiles | unit squares at (x, y), with `fills`, `texts`, and the `values` behind them |
    """

    kind: Literal["line", "dots", "band", "spans", "tiles"]
    x: ArrayLike
    y: ArrayLike
    colour: str = INK
    label: str = ""  # in the legend, where it switches all marks of that label
    y2: ArrayLike | None = None
    x2: ArrayLike | None = None
    dash: tuple[int, ...] = ()
    width: float = 1.5
    opacity: float = 1.0
    texts: Sequence[str] = ()
    fills: Sequence[str] = ()
    values: ArrayLike | None = None


@dataclass(frozen=True)
class Axis:
    title: str = ""
    scale: Literal["linear", "log", "time", "whole"] = "linear"  # times are milliseconds
    limits: tuple[float, float] | None = None
    ticks: Sequence[tuple[float, str]] = ()
    from_zero: bool = False
    names: Sequence[tuple[float, str]] = ()  # for the pointer, if the ticks name only some places
    slanted: bool = False  # its ticks' labels


@dataclass(frozen=True)
class ColourBar:
    title: str
    colours: Sequence[str]  # evenly spaced, with even shades between them
    ticks: Sequence[tuple[float, str]]  # from 0 to 1


@dataclass(frozen=True)
class Panel:
    marks: Sequence[Mark]
    x: Axis = Axis()
    y: Axis = Axis()
    title: str = ""
    height: float | None = None  # in place of the chart's


@dataclass(frozen=True)
class Chart:
    name: str  # of its file
    title: str
    reading: str  # how to read it
    panels: Sequence[Panel]
    columns: int = 1
    height: float = 3.0  # of a row of panels, in inches
    legend: bool = True
    subject: str = ""  # its series or cell, for a picture that is seen without its caption
    colour_bar: ColourBar | None = None
    shared_y: bool = False  # all panels have one y axis, which is labelled once in each row
    exact: bool = False  # its numbers are results, which a page may not round to save space

    @property
    def heights(self) -> list[float]:
        """Each row's, in inches."""
        own = [panel.height or self.height for panel in self.panels]
        return [max(own[at : at + self.columns]) for at in range(0, len(own), self.columns)]


@dataclass(frozen=True)
class Look:
    colour: str
    dash: tuple[int, ...] = ()

    def line(self, x: ArrayLike, y: ArrayLike, label: str, width: float = 1.5) -> Mark:
        return Mark("line", x, y, self.colour, label, dash=self.dash, width=width)


class Looks(dict[str, Look]):
    def __init__(self, roles: Mapping[str, Role]) -> None:
        self.roles = roles
        own = (Look(colour, dash) for dash in itertools.cycle(DASHES) for colour in PALETTE)
        grey = itertools.cycle(map(Look, GREYS, [DASHES[2], DASHES[3], DASHES[4], DASHES[1]]))
        known = {Role.ORACLE: Look(INK, DASHES[1]), Role.FLOOR: Look(INK, DASHES[2])}
        for label, role in roles.items():
            self[label] = known.get(role) or next(grey if role is Role.BASELINE else own)

    def is_reference(self, model: str) -> bool:
        return self.roles[model] in (Role.ORACLE, Role.BASELINE)


def short(value: object, most: int = 40) -> str:
    shown = " ".join(printable(value).split())
    return shown if len(shown) <= most else f"{shown[: most - 1]}…"


def text_width(text: str) -> float:
    """Estimate the width of a tick's label, in inches."""
    return sum(0.04 if c in " .,-()[]fijlrt" else 0.125 if c > "\u2e7f" else 0.08 for c in text)


def panel_room(columns: int, margin: float, *, shared: bool = True) -> float:
    """Estimate the inches inside a panel whose y axis has labels `margin` wide."""
    labelled = 1 if shared else columns
    return (WIDTH - labelled * (margin + 0.35)) / columns - 0.15


def wants_log(values: ArrayLike) -> bool:
    return bool(np.nanmin(values) > 0 and np.nanmax(values) > 8 * np.nanmin(values))


def time_axis(timeline: Timeline, limits: tuple[float, float] | None = None) -> Axis:
    return Axis(scale="time" if timeline.calendar.dated else "whole", limits=limits)


def times_at(timeline: Timeline, positions: Positions) -> Positions:
    times = timeline.raw(positions)
    return times // 1000 if timeline.calendar.dated else times


def thinned(values: Array, most: int) -> Positions:
    """Return where each stretch is lowest and highest: the same picture, in fewer points."""
    if len(values) <= most:
        return np.arange(len(values))
    size = -(-2 * len(values) // most)
    stretches = np.append(values, np.full(-len(values) % size, np.nan)).reshape(-1, size)
    gaps = np.isnan(stretches)
    lows, highs = (
        np.where(gaps, np.inf, stretches).argmin(axis=1),
        np.where(gaps, -np.inf, stretches).argmax(axis=1),
    )
    picked = np.column_stack([lows, highs]) + size * np.arange(len(stretches))[:, None]
    return np.unique(np.append(picked, len(values) - 1))


def correlogram(values: ArrayLike, band: ArrayLike, colour: str, title: str) -> Panel:
    """Chart correlations by lag, from lag 1."""
    lags = np.arange(1, np.size(values) + 1)
    edges, band = (
        np.repeat(lags, 2) + np.tile([-0.5, 0.5], len(lags)),
        np.repeat(np.broadcast_to(band, len(lags)), 2),
    )
    marks = [
        Mark("band", edges, -band, FAINT, y2=band, opacity=0.2),
        Mark("spans", lags, 0 * lags, colour, x2=lags, y2=values, width=2 if len(lags) < 60 else 1),
    ]
    return Panel(marks, Axis("lag", "whole"), title=title)
