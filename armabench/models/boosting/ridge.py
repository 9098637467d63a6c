"""A ridge regression for each step, from which the trees of one series start."""

import math
from typing import Protocol, Self

import numpy as np

from armabench.core.series import Array

MOST_GROUPS, ROWS_PER_FEATURE = 96, 5
KNOTS = (0.1, 0.3, 0.5, 0.7, 0.85, 0.95)
PENALTIES = 10.0 ** np.arange(4, -2.1, -0.5)
RIDGE_SHARE = 0.6


class Estimator(Protocol):
    def fit(self, table: Array, targets: Array) -> object: ...

    def predict(self, table: Array) -> Array: ...


def _ridge(table: Array, targets: Array) -> Array:
    """Fit a ridge regression, with its penalty by generalised cross-validation.

    The first column is a constant.
    """
    means = table.mean(axis=0)
    centred, rest = table - means, targets - targets.mean()
    sizes, axes = np.linalg.eigh(centred.T @ centred)
    along = axes.T @ (centred.T @ rest)
    shrunk = along / (sizes + PENALTIES[:, None])
    squares = rest @ rest - (shrunk * (2 * along - shrunk * sizes)).sum(axis=1)
    # Neighbouring rows are much alike, so each term is charged twice.
    spare = len(rest) - 2 * (sizes / (sizes + PENALTIES[:, None])).sum(axis=1)
    slopes = axes @ shrunk[np.argmin(np.where(spare > 1, squares / spare**2, np.inf))]
    slopes[0] = targets.mean() - means @ slopes
    return np.asarray(slopes)


class StepRidge:
    """A ridge for each group of steps, with the `fit` and `predict` of a scikit-learn regressor."""

    def __init__(self, kinds: list[str]) -> None:
        self._kinds, self._step = kinds, kinds.index("step")

    def _spelt_out(self, table: Array) -> Array:
        columns = [np.ones(len(table))]
        for kind, x, knots in zip(self._kinds, table.T, self._knots, strict=True):
            if kind == "weekday":
                columns += [x == day for day in range(7)]
            elif kind in ("of_day", "of_year"):
                angles = 2 * np.pi * x * np.arange(1, 5)[:, None]
                columns += [*np.sin(angles), *np.cos(angles)]
            elif kind == "curved":
                columns += [x, *np.maximum(x - knots[:, None], 0)]
            elif kind == "linear":
                columns.append(x)
        return np.array(columns).T

    def _groups(self, table: Array) -> np.ndarray:
        return np.asarray(table[:, self._step] // self._steps_per_group, dtype=np.int64)

    def fit(self, table: Array, targets: Array) -> Self:
        self._knots = np.quantile(table[:: max(len(table) // 5000, 1)], KNOTS, axis=0).T
        features = self._spelt_out(table[:1]).shape[1]
        groups = min(max(len(table) // (ROWS_PER_FEATURE * features), 1), MOST_GROUPS)
        self._steps_per_group = math.ceil((table[:, self._step].max() + 1) / groups)
        spread = self._spelt_out(table[:: max(len(table) // 5000, 1)]).std(axis=0)
        self._scales = np.where(spread > 1e-9, spread, np.inf)
        self._scales[0] = 1.0
        places = self._groups(table)
        members = (places == group for group in range(places.max() + 1))
        self._slopes = np.array([
            _ridge(self._spelt_out(table[rows]) / self._scales, targets[rows])
            for rows in (own if own.any() else places >= 0 for own in members)
        ])  # fmt: skip
        return self

    def predict(self, table: Array) -> Array:
        slopes = self._slopes.take(self._groups(table), axis=0, mode="clip")
        return np.asarray(np.einsum("ij,ij->i", self._spelt_out(table) / self._scales, slopes))


class FromRidge:
    """Trees are poor at sums of smooth effects, so they start from a ridge's forecast."""

    def __init__(self, ridge: StepRidge, trees: Estimator) -> None:
        self.ridge, self.trees = ridge, trees

    def fit(self, table: Array, targets: Array) -> Self:
        linear = self.ridge.fit(table, targets).predict(table)
        self.trees.fit(np.column_stack([table, linear]), targets - RIDGE_SHARE * linear)
        return self

    def predict(self, table: Array) -> Array:
        linear = self.ridge.predict(table)
        return RIDGE_SHARE * linear + self.trees.predict(np.column_stack([table, linear]))
