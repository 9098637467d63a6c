"""The built-in ARIMA engine as a model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from armabench import kernels
from armabench.core.contract import FitContext, FitSummary, Fitted
from armabench.core.series import Series
from armabench.core.tree import Forecaster, Traits
from armabench.evaluation.frozen_arima import FrozenArima
from armabench.kernels.sarima.options import ArimaOptions
from armabench.models.base import Composite
from armabench.models.compose.effects import AroundEffect
from armabench.models.compose.special_dates import WithSpecialDates

if TYPE_CHECKING:
    from armabench.models.statistical.arima_regression import ArimaRegression

REGRESSION = "armabench.models.statistical.arima_regression"
POSTERIOR = "armabench.posterior.any_arima"


def frozen(fit: "ArimaRegression") -> Fitted:
    errors, model = fit.errors, fit.errors.model
    summary = FitSummary(
        fit.name, errors.loglik, errors.aicc, fit.notes, fit.warm_up, model.arma_terms,
        lambda: {"coefficients": fit.rows(), "trace": errors.trace()},
    )  # fmt: skip
    fitted = fit.posterior.fitted(summary) if fit.posterior else FrozenArima(errors, summary)
    return AroundEffect(fitted, fit.effect) if fit.has_terms else fitted


@dataclass(frozen=True)
class ArimaSearch(Forecaster):
    """The engine's search, around any regressors and Fourier terms."""

    options: ArimaOptions

    revision = 3

    @property
    def description(self) -> str:
        return "regression with ARIMA errors"

    def traits(self) -> Traits:
        more = (kernels.POSTERIOR, POSTERIOR) if self.options.estimate == "posterior" else ()
        return Traits((kernels.SARIMA, REGRESSION, *more), uses_regressors=True)

    def regression(self, history: Series, context: FitContext) -> "ArimaRegression":
        from armabench.models.statistical.arima_regression import ArimaRegression

        return ArimaRegression.of(history, self.options, context.horizon)

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return frozen(self.regression(history, context))


class FastArima(Composite, ArimaOptions):
    """Automatic seasonal ARIMA by exact maximum likelihood. What is left out is searched."""

    cost = 1

    def build(self) -> Forecaster:
        return ArimaSearch(self) if self.order else WithSpecialDates(ArimaSearch(self))
