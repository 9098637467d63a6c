"""A finished search, read in the series' own units. Whatever costs time is computed on demand."""

import math
from functools import cached_property

import numpy as np

from armabench.core.series import Array, Positions
from armabench.kernels.sarima.estimation import CONSTANT, likelihoods
from armabench.kernels.sarima.model import Sarima
from armabench.kernels.sarima.options import ArimaOptions
from armabench.kernels.sarima.search import (
    BOUNDARY,
    CONVERGED,
    CRITERION,
    DEVIANCE,
    PARAMETERS,
    SCORE,
    VARIANCE,
)
from armabench.kernels.sarima.standardise import Standardised

SMALLEST_WEIGHT = 1e-3
HESSIAN_STEP = 1e-4


class ArimaFit:
    def __init__(
        self, series: Standardised, table: Array, best: int, options: ArimaOptions, notes: list[str]
    ) -> None:
        self.series, self._table, self._best, self.options = series, table, best, options
        self._given_notes, self.notes = notes, list(notes)
        self.used = series.used
        self.model = self._model(best)
        self._units = 2 * series.used * math.log(series.scale)  # what scaling took off -2 log L
        self.loglik = -0.5 * (float(table[best, DEVIANCE]) + self._units)
        self.converged = bool(table[best, CONVERGED])
        if self._one_order and table[:, DEVIANCE].min() < table[best, DEVIANCE] - 0.2:
            self.notes.append("the likelihood has a second maximum, higher by less than 2")
        if not self.converged:
            self.notes.append("the likelihood was still rising when the optimiser stopped")

    @classmethod
    def exact(cls, series: Standardised, options: ArimaOptions, notes: list[str]) -> "ArimaFit":
        """Return the model of a series whose differences never vary. It has no likelihood."""
        row = np.zeros((1, PARAMETERS + 1))
        row[0, CONSTANT], row[0, CONVERGED] = bool(series.centre), True
        row[0, DEVIANCE] = row[0, CRITERION] = math.nan
        return cls(series, row, 0, options, [*notes, "the series follows its pattern exactly"])

    @property
    def _one_order(self) -> bool:
        """Whether the rows are several starts of a given order, and not different orders."""
        return list(self._table[0, :5]) == list(self._table[-1, :5])

    def _model(self, index: int) -> Sarima:
        series, row = self.series, self._table[index]
        p, q, seasonal_p, seasonal_q, constant = map(int, row[: CONSTANT + 1].tolist())
        c, terms = row[PARAMETERS:], p + q + seasonal_p + seasonal_q
        return Sarima(
            c[:p], c[p : p + q], c[p + q : p + q + seasonal_p], c[p + q + seasonal_p : terms],
            series.d, series.seasonal_d, series.period,
            series.centre + series.scale * float(c[terms]) if constant else None,
            series.scale * math.sqrt(row[VARIANCE]),
        )  # fmt: skip

    @property
    def _parameters(self) -> int:
        return self.model.arma_terms + (self.model.mean is not None) + self.series.regressors + 1

    @property
    def varies(self) -> bool:
        return not math.isnan(self.loglik)

    @property
    def spare(self) -> int:
        """The noise variance's degrees of freedom."""
        return max(self.used - self._parameters + 1, 1)

    def with_best(self, series: Standardised, row: Array) -> "ArimaFit":
        """Return the same search, with the winner estimated again."""
        table = self._table.copy()
        table[self._best, : len(row)] = row
        table[self._best, SCORE] = self._table[self._best, SCORE]
        return ArimaFit(series, table, self._best, self.options, self._given_notes)

    @property
    def aic(self) -> float:
        return -2 * self.loglik + 2 * self._parameters

    @property
    def aicc(self) -> float:
        k = self._parameters
        return self.aic + 2 * k * (k + 1) / max(self.used - k - 1, 1)

    @property
    def bic(self) -> float:
        return -2 * self.loglik + self._parameters * math.log(self.used)

    @cached_property
    def weights(self) -> dict[int, float]:
        """Each candidate's share of the forecast, by its row."""
        scores = self._table[:, SCORE]
        if not self.options.average or self._one_order:
            return {self._best: 1.0}
        akaike = np.exp(-0.5 * (scores - scores[self._best]))
        kept = np.flatnonzero(akaike >= SMALLEST_WEIGHT)
        return dict(zip(kept.tolist(), (akaike[kept] / akaike[kept].sum()).tolist(), strict=True))

    @property
    def name(self) -> str:
        others = len(self.weights) - 1
        return f"{self.model.name}, averaged with {others} more" if others else self.model.name

    def forecast(self, y: Array, origins: Positions, horizon: int) -> tuple[Array, Array]:
        """Return means and variances; when averaging, those of the mixture."""
        if len(self.weights) == 1:
            return self.model.forecast(y, origins, horizon)
        weights = np.array(list(self.weights.values()))
        means, variances = np.swapaxes(
            [self._model(row).forecast(y, origins, horizon) for row in self.weights], 0, 1
        )
        mean = np.tensordot(weights, means, 1)
        return mean, np.tensordot(weights, variances + (means - mean) ** 2, 1)

    def response(self, horizon: int) -> Array:
        """Return the response to a shock; when averaging, the weighted mean of the models'."""
        parts = (w * self._model(row).response(horizon) for row, w in self.weights.items())
        return np.asarray(sum(parts))

    def trace(self) -> list[dict[str, object]]:
        """Return every order tried, in that sequence; of several starts, the one kept."""
        rows: dict[str, dict[str, object]] = {}
        for index, row in enumerate(self._table[:, :PARAMETERS].tolist()):
            name, criterion = self._model(index).name, row[CRITERION] + self._units
            if name not in rows or index == self._best:
                rows[name] = {
                    "model": name,
                    "criterion": criterion,
                    "converged": bool(row[CONVERGED]),
                    "near_unit_root": bool(row[BOUNDARY]),
                    "weight": self.weights.get(index, 0.0),
                }
        return list(rows.values())

    def standard_errors(self) -> dict[str, float]:
        """Return standard errors from the likelihood's curvature; NaN where that is no maximum, as
        at a unit root.
        """
        names = list(self.model.coefficients())
        k = len(names)
        errors = np.full(k, np.nan)
        if k and self.series.varies:
            row = self._table[self._best]
            unit, (i, j) = HESSIAN_STEP * np.eye(k), np.triu_indices(k, 1)
            steps = np.concatenate([unit, unit[i] + unit[j]])
            points = row[PARAMETERS : PARAMETERS + k] + np.concatenate(
                [steps, -steps, 0 * unit[:1]]
            )
            values = likelihoods(self.series.data, row[:5].astype(np.int64), points)
            bends = 2 * values[-1] - values[: len(steps)] - values[len(steps) : -1]
            information = np.diag(bends[:k])
            information[i, j] = information[j, i] = (bends[k:] - bends[i] - bends[j]) / 2
            if np.isfinite(information).all() and np.linalg.eigvalsh(information)[0] > 0:
                errors = HESSIAN_STEP * np.sqrt(np.diag(np.linalg.inv(information)))
            if self.model.mean is not None:
                errors[-1] *= self.series.scale / self.model.steps_per_difference
        return dict(zip(names, errors.tolist(), strict=True))
