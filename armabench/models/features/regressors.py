"""A series' `known` and `past` columns as a table that runs over the horizon."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from armabench.core.gaps import carry_forward, observed
from armabench.core.series import HOLIDAYS, Array, Series

LAGS_TRIED = 12
# In units of a column's training range: how far beyond it a value is worth a note, and how far a
# network or a tree's ridge may follow it.
NOTED_EXCESS, FURTHEST_INPUT = 0.1, 1.0


def to_length(column: Array, length: int) -> Array:
    """Fill a column to a length.

    Gaps take the value before, and so does whatever lies past its end.
    """
    if len(column) < length:
        column = np.append(column, np.full(length - len(column), np.nan))
    return carry_forward(column[:length])


def varies(column: Array) -> bool:
    return bool(len(column) and np.fmax.reduce(column) > np.fmin.reduce(column))


def has_regressors(series: Series) -> bool:
    """Tell whether any `known` or `past` column varies beside the series' values."""
    return any(varies(x[: len(series)]) for x in (*series.known.values(), *series.past.values()))


def leading_lag(values: Array, column: Array, least: int) -> int:
    """Return the lag, of `least` or more, at which the column's changes best match the series'."""
    y, x = (np.nan_to_num(np.diff(array)) for array in (values, column))
    y, x = y - y.mean(), x - x.mean()
    lags = range(least, max(min(least + LAGS_TRIED, len(y) // 3), least + 1))
    return max(lags, key=lambda lag: abs(y[lag:] @ x[: max(len(x) - lag, 0)]))


class Column(NamedTuple):
    name: str
    lag: int  # 0 for a known column
    centre: float
    scale: float
    low: float  # its range in the training part, standardised
    high: float

    @property
    def title(self) -> str:
        return f"{self.name}, lag {self.lag}" if self.lag else self.name


def _commonest_label_last(columns: list[Column]) -> list[Column]:
    """Put each category's commonest label last.

    A regression drops that one, and any new label is then taken for it.
    """
    sources = [column.name.partition("=")[0] for column in columns]
    return sorted(
        columns, key=lambda c: (sources.index(c.name.partition("=")[0]), "=" in c.name and c.centre)
    )


def novelties(history: Series) -> list[str]:
    """Say which known columns take values over the horizon that they never took before."""
    notes = []
    for name, column in history.known.items():
        seen, ahead = observed(column[: len(history)]), observed(column[len(history) :])
        if not len(seen) or not len(ahead) or (history.holidays and name == HOLIDAYS):
            continue
        low, high = seen.min(), seen.max()
        beyond = np.maximum(low - ahead, ahead - high)
        if beyond.max() <= NOTED_EXCESS * (high - low):
            continue
        source, _, label = name.partition("=")
        if label and np.isin(observed(column), (0, 1)).all():
            if high == 0:
                notes.append(
                    f"the label {label} of {source} never occurred, so its effect is unknown"
                )
            continue
        span = f"the {low:g} to {high:g}" if low < high else f"the constant {low:g}"
        value = ahead[beyond.argmax()]
        notes.append(
            f"{name} reaches {value:g}, outside {span} seen, so its effect there is a guess"
        )
    return notes


@dataclass(frozen=True)
class Regressors:
    """A past column is taken at least a horizon late, which makes it known at every step."""

    columns: list[Column]
    constant: list[str]  # those that never vary in the training part

    @classmethod
    def of(cls, history: Series, horizon: int) -> Self:
        columns, constant = [], []
        for name, column in (*history.known.items(), *history.past.items()):
            column = column[: len(history)]
            if not varies(column):
                constant.append(name)
                continue
            lag = leading_lag(history.values, column, horizon) if name in history.past else 0
            seen = observed(column)
            centre, scale = float(seen.mean()), float(seen.std())
            low, high = ((float(end) - centre) / scale for end in (seen.min(), seen.max()))
            columns.append(Column(name, lag, centre, scale, low, high))
        return cls(_commonest_label_last(columns), constant)

    def within_range(self, table: Array, margin: float = 0.0) -> Array:
        """Clip each row of `table` to its training range, and `margin` times that on each side."""
        low, high = np.reshape([(c.low, c.high) for c in self.columns], (-1, 2)).T[..., None]
        return np.asarray(table.clip(low - margin * (high - low), high + margin * (high - low)))

    def table(self, series: Series, length: int) -> Array:
        """Return the standardised regressors as (columns, length).

        Before its first value a column is at its mean.
        """
        table = np.zeros((len(self.columns), length))
        for row, (name, lag, centre, scale, *_) in zip(table, self.columns, strict=True):
            column = to_length((series.past if lag else series.known)[name], max(length - lag, 0))
            row[lag:] = np.nan_to_num((column - centre) / scale)
        return table
