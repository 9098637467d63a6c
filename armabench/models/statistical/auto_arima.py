"""pmdarima's search, the outside baseline. Its choice is then frozen in our own filter."""

import math
import warnings
from typing import Any, Literal

import numpy as np
from pydantic import Field

from armabench.core.contract import FitContext, FitSummary, Series
from armabench.core.errors import SkipTask
from armabench.core.options import Count, Period, Probability, Size
from armabench.evaluation.frozen_arima import FrozenArima, coefficient_rows
from armabench.kernels.sarima import ENGINE
from armabench.models.base import Model

MIN_LENGTH = 8
# A seasonal fit peaks near this many bytes times n * (2m + 1)^2. The limit is fixed, and not
# the machine's memory, so that a run gives the same rows everywhere.
BYTES_PER_CELL, MEMORY_LIMIT = 20, 4e9


class AutoArima(Model):
    """pmdarima's auto_arima, with its own search arguments."""

    start_p: Count = 2
    d: Count | None = None
    start_q: Count = 2
    max_p: Count = 5
    max_d: Count = 2
    max_q: Count = 5
    start_P: Count = 1
    D: Count | None = None
    start_Q: Count = 1
    max_P: Count = 2
    max_D: Count = 1
    max_Q: Count = 2
    max_order: Count | None = Field(default=5, description="pmdarima ignores it when stepwise")
    m: Period | None = Field(default=None, description="the data's period")
    seasonal: bool = True
    stationary: bool = False
    information_criterion: Literal["aic", "aicc", "bic", "hqic"] = "aic"
    alpha: Probability = 0.05
    test: Literal["kpss", "adf", "pp"] = "kpss"
    seasonal_test: Literal["ocsb", "ch"] = "ocsb"
    stepwise: bool = True
    method: Literal["lbfgs", "bfgs", "newton", "nm", "cg", "ncg", "powell"] = "lbfgs"
    maxiter: Size = 50
    with_intercept: Literal["auto", True, False] = "auto"
    random_search: bool = Field(
        default=False, alias="random", description="try n_fits random orders"
    )
    n_fits: Size = 10
    offset_test_args: dict[str, Any] | None = None
    seasonal_test_args: dict[str, Any] | None = None

    needs = ("pmdarima", ENGINE)
    cost = 3

    @property
    def random(self) -> bool:
        return self.random_search

    def _arguments(self, period: int, seed: int) -> dict[str, Any]:
        arguments = self.model_dump(exclude=set(Model.model_fields))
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

    def fit(self, history: Series, context: FitContext) -> FrozenArima:
        import pmdarima

        from armabench.kernels.sarima.stationarity import holds_two_seasons, rounding_noise

        self.require(history, MIN_LENGTH)
        y, notes = history.values, []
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
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            fits = pmdarima.auto_arima(
                (y - centre) / scale, **self._arguments(period, context.seed)
            )
        return self._freeze(
            fits if isinstance(fits, tuple | list) else [fits], centre, scale, notes
        )

    def _freeze(self, fits: Any, centre: float, scale: float, notes: list[str]) -> FrozenArima:
        model, result = _as_sarima(fits[0], centre, scale), fits[0].arima_res_
        units = result.nobs_effective * math.log(scale)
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
        tables = {
            "coefficients": coefficient_rows(model.coefficients(), model.sigma),
            "trace": trace,
        }
        summary = FitSummary(
            str(trace[0]["model"]), result.llf - units, fits[0].aicc() + 2 * units, notes,
            model.warm_up, model.arma_terms, lambda: tables,
        )  # fmt: skip
        return FrozenArima(model.forecast, summary)


def _as_sarima(fit: Any, centre: float, scale: float) -> Any:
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
