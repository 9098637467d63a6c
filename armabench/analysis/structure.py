"""A series' seasons, and its relation to each regressor."""

from dataclasses import dataclass

import numpy as np

from armabench.core.series import Array, Series
from armabench.models.regressors import leading_lag, to_length, varies
from armabench.models.seasons import harmonics, interpolated

MOST_DOTS, BINS = 1500, 12


@dataclass(frozen=True)
class Season:
    period: float
    confirmed: bool
    strength: float  # the share of the variation around the trend that it explains
    profile: Array

    @property
    def finding(self) -> str:
        if not self.confirmed:
            return (
                f"The calendar suggests a season of {self.period:g}, which the data does not show."
            )
        return f"There is a season of {self.period:g}, which explains {self.strength:.0%} of what is left around the trend."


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
        if self.explained < 0.02:
            return f"{subject} shows little relation to the series (correlation {self.correlation:.2f})."
        shape = (
            "in a curve"
            if self.explained > self.correlation**2 + 0.05
            else "rising with it"
            if self.correlation > 0
            else "falling as it rises"
        )
        return f"{subject} explains {self.explained:.0%} of what the seasons leave, {shape} (correlation {self.correlation:.2f})."


def _around_trend(y: Array, width: int) -> Array:
    sums, time = np.append(0.0, np.cumsum(y - y[0])), np.arange(len(y))
    starts = (time - width // 2).clip(0, max(len(y) - width, 0))
    stops = np.minimum(starts + width, len(y))
    return np.asarray(y - y[0] - (sums[stops] - sums[starts]) / (stops - starts))


def _group_means(values: Array, groups: np.ndarray) -> Array:
    return np.asarray(np.bincount(groups, values) / np.maximum(np.bincount(groups), 1))


def find_seasons(series: Series) -> tuple[list[Season], Array]:
    """With the values less their trend and the seasons that were confirmed."""
    y, seasons = interpolated(series.values), []
    periods = [period for period in series.periods if len(y) >= 2 * period]
    for period in periods:
        confirmed = period in harmonics(series.values, [p for p in periods if p <= period])
        places = np.arange(len(y)) % period
        slots = (places / max(period / 366, 1)).astype(np.int64)  # a year of hours goes by the day
        around = _around_trend(y, round(period))
        profile = _group_means(around, slots)
        # Chance alone would explain one part in as many as there are cycles.
        chance, explained = len(profile) / len(y), profile[slots].var() / (around.var() or 1.0)
        strength = max((explained - chance) / (1 - chance), 0.0)
        confirmed = confirmed or strength > 0.5
        seasons.append(
            Season(
                period,
                bool(confirmed),
                float(strength),
                profile[
                    (np.arange(round(period)) / max(period / 366, 1))
                    .astype(np.int64)
                    .clip(max=len(profile) - 1)
                ],
            )
        )
        y = y - profile[slots] * confirmed
    return seasons, _around_trend(y, max(round(max(periods, default=0)), 28))


def find_relations(series: Series, rest: Array) -> list[Relation]:
    relations = []
    for name, column in (*series.known.items(), *series.past.items()):
        lag = leading_lag(series.values, column, 1) if name in series.past else 0
        x, y = to_length(column, len(series) - lag), rest[lag:]
        seen = ~np.isnan(x + series.values[lag:])
        x, y = x[seen], y[seen]
        if varies(x) and varies(y):
            bins = np.searchsorted(
                np.unique(np.quantile(x, np.linspace(0, 1, min(BINS, len(x) // 10 + 2) + 1))), x
            )
            explained = _group_means(y, bins)[bins].var() / y.var() - len(np.unique(bins)) / len(y)
            stride = len(x) // MOST_DOTS + 1
            relations.append(
                Relation(
                    name,
                    lag,
                    float(np.corrcoef(x, y)[0, 1]),
                    max(float(explained), 0.0),
                    x[::stride],
                    y[::stride],
                )
            )
    return relations
