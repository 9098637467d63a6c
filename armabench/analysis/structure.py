"""A series' seasons, and its relation to each regressor."""

import itertools
from dataclasses import dataclass

import numpy as np

from armabench.core.gaps import interpolated
from armabench.core.series import Array, Positions, Series
from armabench.models.features.regressors import leading_lag, to_length, varies
from armabench.models.features.seasons import harmonics

MOST_DOTS, KNOTS = 1500, 7


@dataclass(frozen=True)
class Season:
    period: float
    confirmed: bool
    strength: float  # the share of the variation around the trend that it explains
    profile: Array

    @property
    def finding(self) -> str:
        if not self.confirmed:
            return f"The calendar suggests a season of {self.period:g}, which is not confirmed."
        return (
            f"There is a season of {self.period:g}, which explains {self.strength:.0%} of what is "
            "left around the trend."
        )


@dataclass(frozen=True)
class Relation:
    name: str
    lag: int
    correlation: float
    explained: float  # by a curve through it
    x: Array
    y: Array

    @property
    def finding(self) -> str:
        subject = f"{self.name}, {self.lag} earlier," if self.lag else self.name
        correlation = f"(correlation {self.correlation:.2f})"
        if self.explained < 0.02:
            return f"{subject} shows little relation to the series {correlation}."
        shape = "rising with it" if self.correlation > 0 else "falling as it rises"
        shape = "in a curve" if self.explained > self.correlation**2 + 0.05 else shape
        share = f"{self.explained:.0%} of what the seasons leave"
        return f"{subject} explains {share}, {shape} {correlation}."


def _around_trend(y: Array, width: int) -> Array:
    sums, time = np.append(0.0, np.cumsum(y - y[0])), np.arange(len(y))
    starts = (time - width // 2).clip(0, max(len(y) - width, 0))
    stops = np.minimum(starts + width, len(y))
    return np.asarray(y - y[0] - (sums[stops] - sums[starts]) / (stops - starts))


def _slots(n: int, period: float) -> Positions:
    """Return each point's place in its season. A year of hours goes by the day."""
    return (np.arange(n) % period / max(period / 366, 1)).astype(np.int64)


def _seasonal_part(around: Array, period: float) -> Array:
    slots = _slots(len(around), period)
    return np.asarray((np.bincount(slots, around) / np.maximum(np.bincount(slots), 1))[slots])


def find_seasons(series: Series) -> list[Season]:
    y, seasons = interpolated(series.values), []
    periods = [period for period in series.periods if len(y) >= 2 * period]
    for period in periods:
        around = _around_trend(y, round(period))
        part = _seasonal_part(around, period)
        # Chance alone would explain one part in as many as there are cycles.
        chance, explained = min(period, 366) / len(y), part.var() / (around.var() or 1.0)
        strength = max(float(explained - chance) / (1 - chance), 0.0)
        shorter = [p for p in periods if p <= period]
        confirmed = strength > 0.5 or period in harmonics(series.values, shorter)
        seasons.append(Season(period, confirmed, strength, part[: round(period)]))
        y = y - part * confirmed
    return seasons


def _rest(values: Array, seasons: list[Season]) -> Array:
    """Return the values less their trend and the seasons that were confirmed."""
    for season in seasons:
        if season.confirmed:
            around = _around_trend(values, round(season.period))
            values = values - _seasonal_part(around, season.period)
    return _around_trend(values, max([28, *(round(season.period) for season in seasons)]))


def _relation(name: str, lag: int, x: Array, y: Array, seasons: list[Season]) -> Relation | None:
    """Fit y as a broken line through x.

    Its pieces lose their trend and seasons as y does, or a regressor that has some of its own
    would seem to explain nothing.
    """
    seen = ~np.isnan(x + y)
    if not (varies(x[seen]) and varies(y[seen])):
        return None
    x, rest = interpolated(x), _rest(interpolated(y), seasons)[seen]
    shares = np.linspace(0, 1, min(KNOTS, len(rest) // 20 + 2))
    knots = np.unique(np.quantile(x[seen], shares))
    pieces = np.array([x.clip(low, high) - low for low, high in itertools.pairwise(knots)])
    design = np.column_stack([_rest(piece, seasons)[seen] for piece in pieces])
    line = design.sum(axis=1)
    if line.std() <= 1e-9 * x.std() or not varies(rest):
        return Relation(name, lag, 0.0, 0.0, x[:0], x[:0])
    slopes = np.linalg.lstsq(design, rest)[0]
    left = rest - design @ slopes
    explained = max(float(1 - left.var() / rest.var()) - len(pieces) / len(rest), 0.0)
    effect, stride = (slopes @ pieces)[seen], len(rest) // MOST_DOTS + 1
    dots = x[seen][::stride], (effect - effect.mean() + left)[::stride]
    return Relation(name, lag, float(np.corrcoef(line, rest)[0, 1]), explained, *dots)


def find_relations(series: Series, seasons: list[Season]) -> list[Relation]:
    relations = []
    for name, column in (*series.known.items(), *series.past.items()):
        lag = leading_lag(series.values, column, 1) if name in series.past else 0
        x, y = to_length(column, len(series) - lag), series.values[lag:]
        relations.append(_relation(name, lag, x, y, seasons))
    return [relation for relation in relations if relation]
