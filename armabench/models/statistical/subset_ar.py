"""An autoregression on only the lags whose partial autocorrelation is significant."""

from typing import Annotated

import numpy as np
from pydantic import Field

from armabench import kernels
from armabench.core.contract import FitContext, FitSummary
from armabench.core.distributions import normal_score
from armabench.core.errors import SkipTask
from armabench.core.gaps import interpolated, observed
from armabench.core.options import Probability, Size
from armabench.core.series import Array, Series
from armabench.core.tree import Traits
from armabench.evaluation.frozen_arima import FrozenArima, coefficient_rows
from armabench.models.base import Model, require_points
from armabench.models.compose.gaps import up_to_last_value

# Least squares on a trend gives a root just past 1, which is pulled back to this.
LARGEST_ROOT = 0.9999
# One further out comes from a few wild values, and Yule and Walker's estimate is taken.
WILD_ROOT = 1.02


def _largest_root(phi: Array) -> float:
    if np.abs(phi).sum() < LARGEST_ROOT:
        return 0.0
    return float(np.abs(np.roots(np.append(1.0, -phi))).max())


def _least_squares(y: Array, lags: np.ndarray) -> tuple[Array, float]:
    """Return the coefficients by lag and the intercept, from the rows without a gap."""
    rows = np.arange(lags.max(initial=0), len(y))
    table = np.column_stack([y[rows], np.ones(len(rows)), y[rows[:, None] - lags]])
    table = table[~np.isnan(table).any(axis=1)]
    if len(table) < len(lags) + 3:
        raise SkipTask("too few values have all their lags observed; use fast_arima")
    solution, phi = np.linalg.lstsq(table[:, 1:], table[:, 0])[0], np.zeros(lags.max(initial=0))
    phi[lags - 1] = solution[1:]
    return phi, float(solution[0])


def _yule_walker(y: Array, lags: np.ndarray) -> Array:
    gamma = np.array([y[k:] @ y[: len(y) - k] for k in range(lags.max() + 1)])
    phi = np.zeros(lags.max())
    phi[lags - 1] = np.linalg.solve(gamma[np.abs(lags[:, None] - lags)], gamma[lags])
    return phi


class SubsetAr(Model):
    """Least squares on the lags whose PACF is significant, kept stationary."""

    max_lag: Annotated[Size, Field(le=1000)] | None = Field(
        default=None,
        description="20, or two seasons if that is more; at most a third of the series",
    )
    alpha: Probability = Field(default=0.05, description="the level of each lag's test")

    revision = 2

    def traits(self) -> Traits:
        return Traits(("armabench.core.correlation", kernels.SARIMA))

    def fit(self, history: Series, context: FitContext) -> FrozenArima:
        from armabench.core.correlation import partial_autocorrelations
        from armabench.kernels.sarima.model import Sarima

        require_points(history, 8)
        values = up_to_last_value(history, 0).values
        seen = observed(values)
        centre, scale = seen[0] + (seen - seen[0]).mean(), seen.std() or 1.0
        y, none = (values - centre) / scale, np.zeros(0)
        most = min(self.max_lag or min(max(20, 2 * history.period), 1000), len(seen) // 3)
        filled = interpolated(y)
        partial = partial_autocorrelations(filled, most) if np.ptp(seen) else np.zeros(most)
        band = normal_score(100 - 100 * self.alpha) / np.sqrt(len(seen))
        lags = np.flatnonzero(np.abs(partial) > band) + 1
        phi, intercept = _least_squares(y, lags)
        root, notes = _largest_root(phi), []
        if root > WILD_ROOT:
            phi, intercept = _yule_walker(filled, lags), 0.0
            root = _largest_root(phi)
            notes.append("least squares was explosive, so these are Yule-Walker estimates")
        if root > LARGEST_ROOT:
            drift = intercept + (phi.sum() - 1) * y[-1]  # the step that it takes from here
            phi *= (LARGEST_ROOT / root) ** np.arange(1, len(phi) + 1)
            intercept = drift - (phi.sum() - 1) * y[-1]
        mean = centre + scale * intercept / (1 - phi.sum())
        origins = np.arange(len(phi), len(y))
        expected, variance = Sarima(phi, none, none, none, mean=mean).forecast(values, origins, 1)
        errors = observed((values[origins] - expected[:, 0]) / np.sqrt(variance[:, 0]))
        sigma = float(np.sqrt(errors @ errors / (len(errors) - len(lags) - 1)))
        terms = {f"ar{lag}": float(phi[lag - 1]) for lag in lags}
        summary = FitSummary(
            f"AR({','.join(map(str, lags)) or 0})",
            notes=notes,
            warm_up=max(len(phi), 1),
            arma_terms=len(lags),
            tables=lambda: {"coefficients": coefficient_rows(terms, sigma)},
        )
        return FrozenArima(Sarima(phi, none, none, none, mean=mean, sigma=sigma), summary)
