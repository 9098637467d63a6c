"""The keys of a sweep, and axes on which their values can be read."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armabench.core.names import abridged, as_number, short_keys
from armabench.core.series import Array, Positions
from armabench.core.text import printable
from armabench.report.charts.chart import Axis, short, text_width
from armabench.store.reader import StoredCell

LONGEST_TICK = 42
GAP, LINE = 0.06, 0.17  # in inches: between labels side by side, and a line of them


@dataclass(frozen=True, eq=False)
class SweptKey:
    key: str
    title: str
    labels: list[str]
    numbers: list[float] | None  # where every value is a number, or a list of one
    places: Positions  # each cell's index into the labels
    blocks: bool

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def ticks(self) -> list[str]:
        return abridged(self.labels, LONGEST_TICK)

    @property
    def phrases(self) -> list[str]:
        """The values after their key, unless they are blocks, whose names speak for themselves."""
        return [f"{self.title} = " * (not self.blocks) + label for label in self.labels]


def swept_keys(cells: Sequence[StoredCell]) -> list[SweptKey]:
    """Return the keys that take several values, in the sweep's order. Numbers are sorted."""
    found, keys = [], list(cells[0].settings)
    for key, title in zip(keys, short_keys(keys), strict=True):
        names = [cell.name_of(key) for cell in cells]
        values = {n: as_number(cell.settings[key]) for n, cell in zip(names, cells, strict=True)}
        numbers = {name: value for name, value in values.items() if value is not None}
        numeric = len(set(numbers.values())) == len(values)
        order = sorted(numbers, key=numbers.__getitem__) if numeric else list(values)
        index = {name: place for place, name in enumerate(order)}
        if len(order) > 1:
            places = np.array([index[name] for name in names])
            at = [numbers[name] for name in order] if numeric else None
            blocks = key in ("data", "evaluation") or key.rpartition(".")[0] == "models"
            labels = list(map(printable, order))
            found.append(SweptKey(key, short(title), labels, at, places, blocks))
    return found


def settings_of(keys: Sequence[SweptKey], cells: Positions) -> Positions:
    """Return each cell's place among all settings of these keys. The last key changes fastest."""
    places = np.zeros(len(cells), int)
    for key in keys:
        places = places * len(key) + key.places[cells]
    return places


def setting_names(keys: Sequence[SweptKey]) -> list[str]:
    """Name every setting of these keys, in the order of `settings_of`."""
    return list(map(", ".join, itertools.product(*(key.phrases for key in keys))))


def _apart(inches: Array, labels: Sequence[str]) -> list[int]:
    """Return the labels that can stand at these places along an axis without touching."""
    kept, free = [], -math.inf
    for place, (at, label) in enumerate(zip(inches.tolist(), labels, strict=True)):
        if at - (half := text_width(label) / 2) >= free:
            kept.append(place)
            free = at + half + GAP
    return kept


def number_axis(key: SweptKey, room: float) -> tuple[Axis, Array]:
    """Return an axis `room` inches long for a numeric key, and where each value lies on it.

    It is a log axis if the values span a wide range and it parts the nearest two. Where their
    labels would still touch, the values are spaced evenly, or else only some are labelled.
    """
    x = np.array(key.numbers, float)

    def shares(values: Array) -> Array:
        return np.asarray((values - values[0]) / (values[-1] - values[0]))

    def nearest(values: Array) -> float:
        return float(np.diff(shares(values)).min())

    log = x[-1] >= 8 * x[0] > 0 and nearest(np.log(x)) > 1.5 * nearest(x)
    title = f"{key.title} (log)" if log else key.title
    kept = _apart(room * shares(np.log(x) if log else x), key.labels)
    if len(kept) < len(key) == len(_apart(np.linspace(0, room, len(key)), key.labels)):
        x, log, kept = np.arange(len(key), dtype=float), False, list(range(len(key)))
        title = f"{key.title} (not to scale)"
    names = list(zip(x.tolist(), key.phrases, strict=True))
    ticks = [(float(x[place]), key.labels[place]) for place in kept]
    return Axis(title, "log" if log else "linear", ticks=ticks, names=names), x


def slots_axis(keys: Sequence[SweptKey], room: float, *, upright: bool) -> Axis:
    """Return an axis `room` inches long, with a slot for each setting of these keys.

    If the slots are too narrow for a label each, the ticks name the outer keys alone, and the title
    says what lies between them.
    """
    count = math.prod(map(len, keys))
    depth = next(
        (d for d in range(len(keys), 0, -1) if math.prod(map(len, keys[:d])) * LINE <= room + GAP),
        1,
    )
    labels = list(map(", ".join, itertools.product(*(key.ticks for key in keys[:depth]))))
    size = count // len(labels)
    at = size * np.arange(len(labels)) + (size - 1) / 2
    level = _apart(at * room / count, labels)
    slanted = not upright and len(level) < len(labels) and (len(keys) > 1 or not keys[0].numbers)
    if upright or slanted:
        level = list(range(0, len(labels), math.ceil(len(labels) * LINE / (room + GAP))))
    title = ", ".join(key.title for key in keys[:depth])
    if keys[depth:]:
        title += f"; within each: {', '.join(key.title for key in keys[depth:])}"
    return Axis(
        title,
        limits=(count - 0.5, -0.5) if upright else (-0.5, count - 0.5),  # names read downwards
        ticks=[(float(at[place]), labels[place]) for place in level],
        names=list(enumerate(setting_names(keys))),
        slanted=slanted,
    )
