"""pmdarima's search, the outside baseline. Its choice is then frozen in our own filter."""

import math
import warnings
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from armabench import kernels
from armabench.core import limits
from armabench.core.contract import FitContext, FitSummary, Fitted
from armabench.core.errors import SkipTask
from armabench.core.gaps import interpolated
from armabench.core.options import Count, Order, Period, Size
from armabench.core.series import Array, Series
from armabench.core.settings import Settings
from armabench.core.tree import Traits
from armabench.evaluation.frozen_arima import FrozenArima, coefficient_rows
from armabench.models.base import SeededModel, require_points
from armabench.models.compose.effects import AroundEffect
from armabench.models.compose.gaps import up_to_last_value
from armabench.models.features.regressors import Regressors

if TYPE_CHECKING:
    from armabench.kernels.sarima.model import Sarima
    from armabench.kernels.sarima.result import ArimaFit

MIN_LENGTH = 8
SEASON_TEST_SPARE = 7  # pmdarima's test for D needs this many points beyond two seasons
# A seasonal fit peaks near this many bytes times n * (2m + 1)^2. The limit is fixed, and not
# the machine's memory, so that a run gives the same rows everywhere.
BYTES_PER_CELL, MEMORY_LIMIT = 20, 4e9


class AutoArima(SeededModel):
    """pmdarima's auto_arima, with its own search arguments."""

    start_p: Order = 2
    d: Annotated[Count, Field(le=3)] | None = None
    start_q: Order = 2
    max_p: Order = 5
    max_d: Count = 2
    max_q: Order = 5
    start_P: Order = 1
    D: Annotated[Count, Field(le=3)] | None = None
    start_Q: Order = 1
    max_P: Order = 2
    max_D: Count = 1
    max_Q: Order = 2
    max_order: Count | None = Field(default=5, description="pmdarima ignores it when stepwise")
    m: Period | None = Field(default=None, description="the data's period")
    seasonal: bool = True
    stationary: bool = False
    information_criterion: Literal["aic", "aicc", "bic", "hqic"] = "aic"
    alpha: float = Field(default=0.05, ge=0.01, le=0.1, description="its tables end at 0.01, 0.1")
    test: Literal["kpss", "adf", "pp"] = "kpss"
    seasonal_test: Literal["ocsb", "ch"] = "ocsb"
    stepwise: bool = True
    method: Literal["lbfgs", "bfgs", "newton", "nm", "cg", "ncg", "powell"] = "lbfgs"
    maxiter: Annotated[Size, Field(le=limits.TRAINING_STEPS)] = 50
    with_intercept: Literal["auto", True, False] = "auto"
    random_search: bool = Field(
        default=False, alias="random", description="try n_fits random orders"
    )
    n_fits: Size = 10
    offset_test_args: Settings | None = None
    seasonal_test_args: Settings | None = None

    cost = 3
    revision = 3

    @model_validator(mode="after")
    def _each_option_has_an_effect(self) -> Self:
        if self.stepwise and self.random_search:
            raise ValueError("pmdarima ignores random when stepwise; add stepwise: false")
        if not self.random_search and self.n_fits != type(self).model_fields["n_fits"].default:
            raise ValueError("n_fits counts random orders; add random: true and stepwise: false")
        return self

    def traits(self) -> Traits:
        return Traits(("pmdarima", kernels.SARIMA), self.random_search, uses_regressors=True)

    def _arguments(self, period: int, seed: int) -> Settings:
        arguments = self.model_dump(exclude=set(SeededModel.model_fields))
        for part in "pqPQ":  # pmdarima raises where a start lies above its maximum
            arguments[f"start_{part}"] = min(arguments[f"start_{part}"], arguments[f"max_{part}"])
        return arguments | {
            "m": period,
            "seasonal": period > 1,
            "random_state": seed,
            "return_valid_fits": True,
            "error_action": "ignore",
            # Neither changes an estimate; they skip smoothing and covariances, which we never read.
            "low_memory": True,
            "cov_type": "none",
        }

    def fit(self, history: Series, context: FitContext) -> Fitted:
        import pmdarima

        from armabench.kernels.sarima.stationarity import holds_two_seasons, rounding_noise
        from armabench.models.statistical.linear_effect import LinearEffect

        require_points(history, MIN_LENGTH)
        seen = up_to_last_value(history, 0)
        values, notes = seen.values, []
        y = interpolated(values)  # pmdarima takes no gaps
        period = (self.m or history.period) if self.seasonal else 1
        if period > 1 and not holds_two_seasons(len(y), period):
            notes.append(f"no seasonal terms: {len(y)} points hold at most two seasons of {period}")
            period = 1
        memory = BYTES_PER_CELL * len(y) * (2 * period + 1) ** 2
        if memory > MEMORY_LIMIT:
            raise SkipTask(
                f"pmdarima would need about {memory / 1e9:.0f} GB of memory for period "
                f"{period} and "
                f"{len(y):,} points; use fast_arima, or set seasonal: false"
            )
        if y.std() <= rounding_noise(y):
            raise SkipTask("pmdarima forecasts 0 for a constant series; use fast_arima")
        # Values near 1e-8 or 1e9 change pmdarima's choice, so it gets standardised ones.
        centre, scale = (0.0 if self.with_intercept is False else y.mean()), y.std()
        regressors = Regressors.of(history, context.horizon)
        table = regressors.table(history, len(y))
        # pmdarima fails on columns that are made up of each other.
        kept = np.abs(np.diag(np.linalg.qr(table.T, "r"))) > 1e-6 * math.sqrt(len(y))
        chosen = [c for c, keep in zip(regressors.columns, kept, strict=False) if keep]
        regressors = Regressors(chosen, regressors.constant)
        table = regressors.table(history, len(y))
        arguments = self._arguments(period, context.seed)
        if period > 1 and self.D is None and len(y) < 2 * period + SEASON_TEST_SPARE:
            arguments["D"] = 0
            notes.append(f"D = 0: {len(y)} points are too few for pmdarima's test; set D to choose")
        with warnings.catch_warnings(action="ignore"):
            fits = pmdarima.auto_arima(
                (y - centre) / scale, table.T if len(table) else None, **arguments
            )
        fits = fits if isinstance(fits, tuple | list) else [fits]
        model, result = _as_sarima(fits[0], centre, scale), fits[0].arima_res_
        units = result.nobs_effective * math.log(scale)
        loglik, aicc = result.llf - units, fits[0].aicc() + 2 * units
        first = int("intercept" in result.param_names)
        slopes = scale * np.asarray(result.params)[first : first + len(table)]
        trace = [
            {
                "model": _as_sarima(fit, 0.0, scale).name,
                "criterion": float(getattr(fit, self.information_criterion)()) + 2 * units,
                "converged": bool(fit.arima_res_.mle_retvals.get("converged", True)),
            }
            for fit in fits
        ]
        if not trace[0]["converged"]:
            notes.append(f"pmdarima's chosen fit did not converge in maxiter = {self.maxiter}")
        if np.isnan(values).any():
            exact = _estimated_again(model, values - slopes @ table)
            model, loglik, aicc = exact.model, exact.loglik, exact.aicc
            notes.append("pmdarima chose the order on filled gaps; it was then fitted without them")
        terms = {c.title: s / c.scale for c, s in zip(regressors.columns, slopes, strict=True)}
        rows = coefficient_rows(model.coefficients() | terms, model.sigma)
        summary = FitSummary(
            str(trace[0]["model"]), loglik, aicc, notes, model.warm_up, model.arma_terms,
            lambda: {"coefficients": rows, "trace": trace},
        )  # fmt: skip
        fitted = FrozenArima(model, summary)
        if not len(table):
            return fitted
        linear = LinearEffect(regressors, slopes, seen, values - slopes @ table, model)
        return AroundEffect(fitted, linear.of)


def _estimated_again(model: "Sarima", values: Array) -> "ArimaFit":
    from armabench.kernels.sarima.fitting import fit_arima
    from armabench.kernels.sarima.options import ArimaOptions

    options = ArimaOptions(
        order=[len(model.phi), model.d, len(model.theta)],
        seasonal_order=[len(model.seasonal_phi), model.seasonal_d, len(model.seasonal_theta)],
        constant=model.mean is not None,
    )
    return fit_arima(values, model.period, options)


def _as_sarima(fit: Any, centre: float, scale: float) -> "Sarima":
    from armabench.kernels.sarima.model import Sarima

    result = fit.arima_res_
    named = dict(zip(result.param_names, result.params, strict=True))
    phi, theta, seasonal_phi, seasonal_theta = (
        np.array([value for name, value in named.items() if name.startswith(prefix)])
        for prefix in ("ar.L", "ma.L", "ar.S", "ma.S")
    )
    d, (_, seasonal_d, _, period) = fit.order[1], fit.seasonal_order
    mean = None
    if "intercept" in named:  # pmdarima's intercept is the mean times the AR polynomial at 1
        mean = scale * named["intercept"] / ((1 - phi.sum()) * (1 - seasonal_phi.sum()))
    if centre and not d + seasonal_d:
        mean = (mean or 0.0) + centre
    sigma = scale * math.sqrt(named["sigma2"])
    return Sarima(phi, theta, seasonal_phi, seasonal_theta, d, seasonal_d, period or 1, mean, sigma)
