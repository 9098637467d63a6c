"""A row for each origin and step, holding only what that origin knew.

Every value is read at a position before the origin, and every known column at or before the
target, so no row can look ahead.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from armabench.core.gaps import carry_forward, observed
from armabench.core.series import Array, Positions, Series
from armabench.models.features.calendar import calendar_places
from armabench.models.features.panel_columns import PanelColumns
from armabench.models.features.regressors import leading_lag

MOST_FLAGS, CYCLES_AVERAGED = 3, 4
YEAR = np.timedelta64(360, "D")  # a period this long is the year


class Rows(NamedTuple):
    table: np.ndarray  # (rows, features)
    kinds: list[str]  # of each column: "step", "linear", "curved", "age" or a place in the calendar
    centre: Array  # a target is (value - centre) / scale
    scale: Array
    noise: Array  # the recent size of changes, in the data's units


class _Sums:
    """Means over any stretch before a position, passing over gaps."""

    def __init__(self, values: Array, weights: Array | None = None) -> None:
        seen = ~np.isnan(values) * (1.0 if weights is None else weights)
        self._totals = np.concatenate([[0.0], np.cumsum(np.where(seen > 0, values, 0.0))])
        self._counts = np.concatenate([[0.0], np.cumsum(seen)])

    def mean(self, stops: Positions, width: int) -> Array:
        stops = np.maximum(stops, 0)
        starts = np.maximum(stops - width, 0)
        counts = self._counts[stops] - self._counts[starts]
        return np.asarray(
            (self._totals[stops] - self._totals[starts]) / np.where(counts, counts, np.nan)
        )


@dataclass(frozen=True)
class Features:
    cycles: list[int]  # the seasons shorter than a year, or the only one
    year: int  # its steps, in whole shorter seasons; 0 unless the data holds it beside them
    window: int  # over which the level is taken
    horizon: int
    relative: bool  # targets are ratios to the level; else differences
    dated: bool
    columns: PanelColumns
    leads: list[int]  # for each past column, the lag at which it says most

    @classmethod
    def of(cls, panel: Sequence[Series], horizon: int) -> Self:
        period = statistics.mode(series.period for series in panel)
        longest = max((series for series in panel if series.period == period), key=len)
        periods = [p for p in longest.periods if len(longest) >= 2 * p]
        dated, year = all(series.times is not None for series in panel), 0
        times = longest.times
        if len(periods) > 1 and times is not None and times[round(periods[-1])] - times[0] >= YEAR:
            *periods, longer = periods
            year = int(longer // periods[-1] * periods[-1])
        cycles = [round(p) for p in periods]
        window = max(cycles, default=1) * math.ceil(12 / max(cycles, default=1))
        window = 28 if cycles == [7] else window
        relative = all(np.nanmin(s.values) >= 0 for s in panel)
        columns = PanelColumns.of(panel)
        leads = [leading_lag(longest.values, longest.past[c.name], 1) for c in columns.past]
        return cls(cycles, year, window, horizon, relative, dated, columns, leads)

    def rows(self, series: Series, origins: Positions, steps: Positions) -> Rows:
        """Return a row of features for each pair of origin and step.

        `steps` count from 0. The value before each origin is observed.
        """
        first, targets = series.values[0], origins + steps
        raw = series.values - first  # sums of values near 1e9 would lose their digits
        y = carry_forward(raw, self.cycles[0]) if self.cycles else raw
        y, sums, window = np.where(~np.isnan(y), y, carry_forward(raw)), _Sums(raw), self.window
        level, long = sums.mean(origins, window), sums.mean(origins, 4 * window)
        lag = self.cycles[0] if self.cycles else 1
        changes = np.abs(y - y[np.maximum(np.arange(len(y)) - lag, 0)])
        noise = _Sums(np.append(np.nan, changes[1:])).mean(origins, 4 * window)
        noise = np.nan_to_num(noise)
        if self.relative:
            scale = np.abs(first + 0.75 * level + 0.25 * long) + 0.05 * noise
        else:
            scale = noise
        unit = np.where(scale > 0, scale, np.inf)
        columns: list[tuple[str, Array]] = [("step", steps.astype(float))]

        def add_value(value: Array, kind: str = "linear") -> None:
            columns.append((kind, np.nan_to_num((value - level) / unit, posinf=0, neginf=0)))

        def at(positions: Positions) -> Array:
            return np.where(positions >= 0, y[np.maximum(positions, 0)], np.nan)

        for back in (1, 2, 3) if self.cycles else range(1, 9):
            add_value(at(origins - back))
        for width in sorted({max(window // 4, 2), lag, 4 * window, 12 * window} - {1, window}):
            add_value(sums.mean(origins, width))
        same_times = [targets - (steps // cycle + 1) * cycle for cycle in self.cycles]
        for cycle, latest in zip(self.cycles, same_times, strict=True):
            earlier = np.array([at(latest - k * cycle) for k in range(2 * CYCLES_AVERAGED)])
            for value in (*earlier[:2], at(origins - 1 - cycle), sums.mean(origins - cycle, lag)):
                add_value(value)
            for count in (CYCLES_AVERAGED, 2 * CYCLES_AVERAGED):  # each against its own level
                around = [sums.mean(origins - k * cycle, cycle) for k in range(count)]
                shapes = earlier[:count] - around
                add_value(level + np.nansum(shapes, 0) / np.maximum((~np.isnan(shapes)).sum(0), 1))
        if self.year:
            then = targets - (steps // self.year + 1) * self.year
            before = sums.mean(then - steps, window)
            add_value(level + at(then) - before)
            add_value(level + sums.mean(np.minimum(then + lag // 2 + 1, origins), lag) - before)
        columns += [("linear", noise / unit), ("age", np.log(np.minimum(origins, 4 * window)))]
        if self.relative:
            zeros = _Sums(np.where(~np.isnan(raw), series.values == 0, np.nan))
            columns += [
                ("linear", zeros.mean(origins, width)) for width in (window // 2, 4 * window)
            ]
        if self.dated:
            places = calendar_places(series, len(y) + self.horizon)[:, targets]
            kinds = ("of_day", "weekday", "of_month", "of_year")
            wanted = (True, True, self.cycles == [7], bool(self.year) or lag in (4, 12, 52))
            columns += [(k, p) for k, p, keep in zip(kinds, places, wanted, strict=True) if keep]
        else:
            columns += [("of_day", targets % cycle / cycle) for cycle in self.cycles]

        known, past = self.columns.tables(series, len(y) + self.horizon)
        flags = 0
        for about, x in zip(self.columns.known, known, strict=True):
            own, kind = _Sums(x), "linear" if about.is_flag else "curved"
            usual = own.mean(origins, window)
            earlier_times = [np.maximum(t, 0) for t in (*same_times, origins - 1)]
            columns += [
                (kind, value) for value in (x[targets], usual, *(x[t] for t in earlier_times))
            ]
            if lag >= 24:  # a building, or a body, feels the weather of the hours before
                columns += [(kind, own.mean(targets + 1, width)) for width in (lag // 6, lag)]
            else:
                columns.append((kind, x[np.maximum(targets - 1, 0)]))
            if about.is_flag and (flags := flags + 1) <= MOST_FLAGS:  # this series' own response
                with_flag, without = (
                    _Sums(raw, side[: len(y)]).mean(origins, 12 * window) for side in (x, 1 - x)
                )
                lately = _Sums(raw, 1 - x[: len(y)]).mean(origins, window)
                add_value(lately + x[targets] * np.nan_to_num(with_flag - without))
            elif about.is_positive:  # a price counts against its own usual level
                offset = about.centre / about.scale
                ratio = (x[targets] + offset) / np.maximum(
                    own.mean(origins, 4 * window) + offset, 1e-12
                )
                columns.append(("linear", np.log(ratio.clip(0.05, 20))))
            elif not about.is_flag:
                columns.append(("linear", x[targets] - usual))
        for x, lead in zip(past, self.leads, strict=True):
            recent = [
                origins - 1,
                origins - 2,
                *(np.minimum(targets - k, origins - 1) for k in (lead, lead + 1)),
            ]
            columns += [("linear", x[np.maximum(t, 0)]) for t in (*recent, *same_times[:1])]
            columns.append(("linear", _Sums(x).mean(origins, window)))
        table = np.nan_to_num(np.array([value for _, value in columns]).T)
        return Rows(table, [kind for kind, _ in columns], first + level, scale, noise)


def typical_change(series: Series) -> float:
    """Return the root mean square of the changes, which RMSSE divides by."""
    changes = np.diff(observed(series.values))
    return float(np.sqrt(np.mean(changes**2))) if len(changes) else 0.0
