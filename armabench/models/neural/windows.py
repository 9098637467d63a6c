"""What a pooled network reads: windows of any series, each scaled by itself."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from armabench.core.series import Array, Positions, Series
from armabench.models.features.calendar import calendar_terms
from armabench.models.features.panel_columns import PanelColumns

STEPS, LONGEST_WINDOW = 14, 1400  # a body reads about this many patches of values
SMALLEST_SPREAD = 1e-3  # of the level, so that a flat window does not blow its targets up


class Batch(NamedTuple):
    patches: np.ndarray  # (origins, steps, features)
    ahead: np.ndarray  # (origins, horizon, features): what is known of each target
    centre: Array  # (origins, 1)
    spread: Array
    origins: Positions


@dataclass(frozen=True)
class Windows:
    length: int
    patch: int
    period: int
    horizon: int
    columns: PanelColumns
    calendar: bool  # whether each target's place in the day, week and year is given

    @classmethod
    def of(cls, panel: Sequence[Series], horizon: int, chunk: int | None) -> Self:
        period = statistics.mode(series.period for series in panel)
        if period == 1:
            wanted = max(12, 2 * horizon)
        elif period % 24 == 0:  # hours or finer: a week
            wanted = 7 * period
        else:
            wanted = period * max(math.ceil(max(60 if period > 4 else 24, 3 * horizon) / period), 3)
        length = chunk or min(wanted, LONGEST_WINDOW, max(map(len, panel)))
        patch = math.ceil(length / STEPS)
        patch = next((n for n in range(patch, period + 1) if period % n == 0), patch)
        calendar = period not in (1, 2, 4, 12) and all(s.times is not None for s in panel)
        return cls(length, patch, period, horizon, PanelColumns.of(panel), calendar)

    def read(self, series: Series, origins: Positions) -> Batch:
        """Cut a window before each origin.

        Row i holds nothing from `origins[i]` on, but for what is known ahead.
        """
        width = math.ceil(self.length / self.patch) * self.patch
        back = origins[:, None] + np.arange(width)
        values = np.concatenate([np.full(width, np.nan), series.values])[back]
        values[:, : width - self.length] = np.nan
        seen = ~np.isnan(values)
        last = values[np.arange(len(values)), width - 1 - seen[:, ::-1].argmax(axis=1)][:, None]
        moved = np.where(seen, values - last, 0.0)  # around the last value, which keeps digits

        def mean(array: Array, of_last: int) -> Array:
            counts = seen[:, -of_last:].sum(axis=1, keepdims=True)
            return np.asarray(
                array[:, -of_last:].sum(axis=1, keepdims=True) / np.maximum(counts, 1)
            )

        centre, level = mean(moved, self.period), mean(moved, width)
        spread = mean(np.abs(moved - level) * seen, width)
        size = np.abs(last + centre)
        spread = np.where(spread > 0, spread, SMALLEST_SPREAD * size)
        unit = np.where(spread > 0, spread, 1.0)
        relative = np.log((unit / (size + unit)).clip(1e-4)) / 2 + 1
        known, past = self.columns.tables(series, len(series) + self.horizon)
        columns = np.pad(np.vstack([known, past]), ((0, 0), (width, 0)))[:, back]
        channels = np.concatenate([[(moved - centre) * seen / unit, seen], columns])
        cut = np.moveaxis(channels.reshape(len(channels), len(origins), -1, self.patch), 0, 2)
        patches = cut.reshape(*cut.shape[:2], -1)
        extra = np.broadcast_to(relative[:, None], (*patches.shape[:2], 1))
        targets, ahead = origins[:, None] + np.arange(self.horizon), []
        if len(known):
            usual = (columns[: len(known)] * seen).sum(axis=2) / np.maximum(seen.sum(axis=1), 1)
            ahead += [*known[:, targets], *(known[:, targets] - usual[..., None])]
        if self.calendar:
            ahead += list(calendar_terms(series, len(series) + self.horizon)[:, targets])
        if ahead:  # effects often go by the level, which is this many spreads
            ahead.append(np.broadcast_to(np.minimum(size / unit, 20) / 5, targets.shape))
        return Batch(
            np.concatenate([patches, extra], axis=2, dtype=np.float32).clip(-20, 20),
            np.stack(ahead, 2, dtype=np.float32)
            if ahead
            else np.zeros((*targets.shape, 0), np.float32),
            last + centre,
            spread,
            origins,
        )
