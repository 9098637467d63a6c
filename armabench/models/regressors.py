"""A series' `known` and `past` columns as a table that runs over the horizon."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from armabench.core.gaps import carry_forward, observed
from armabench.core.series import Array, Series

LAGS_TRIED = 12


def to_length(column: Array, length: int) -> Array:
    """Gaps take the value before, and so does whatever lies past the column's end."""
    if len(column) < length:
        column = np.append(column, np.full(length - len(column), np.nan))
    return carry_forward(column[:length])


def varies(column: Array) -> bool:
    return bool(len(column) and np.fmax.reduce(column) > np.fmin.reduce(column))


def leading_lag(values: Array, column: Array, least: int) -> int:
    """The lag, of `least` or more, at which the column's changes best match the series'."""
    y, x = (np.nan_to_num(np.diff(array)) for array in (values, column))
    y, x = y - y.mean(), x - x.mean()
    lags = range(least, max(min(least + LAGS_TRIED, len(y) // 3), least + 1))
    return max(lags, key=lambda lag: abs(y[lag:] @ x[: max(len(x) - lag, 0)]))


class Column(NamedTuple):
    name: str
    lag: int  # 0 for a known column
    centre: float
    scale: float

    @property
    def title(self) -> str:
        return f"{self.name}, lag {self.lag}" if self.lag else self.name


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
            columns.append(Column(name, lag, float(seen.mean()), float(seen.std())))
        return cls(columns, constant)

    def table(self, series: Series, length: int) -> Array:
        """Standardised, as (columns, length). Before a column's first value it is at its mean."""
        table = np.zeros((len(self.columns), length))
        for row, (name, lag, centre, scale) in zip(table, self.columns, strict=True):
            column = to_length((series.past if lag else series.known)[name], max(length - lag, 0))
            row[lag:] = np.nan_to_num((column - centre) / scale)
        return table
