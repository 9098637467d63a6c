"""The built-in ARIMA engine as a model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from armabench import kernels
from armabench.core.contract import FitContext, FitSummary, Fitted
from armabench.core.series import Series
from armabench.evaluation.frozen_arima import FrozenArima
from armabench.kernels.sarima.options import ArimaOptions
from armabench.models.base import Model
from armabench.models.compose.effects import around_effect
from armabench.models.compose.special_dates import WithSpecialDates

if TYPE_CHECKING:
    from armabench.models.statistical.arima_regression import ArimaRegression


def frozen(fit: "ArimaRegression") -> Fitted:
    errors, model = fit.errors, fit.errors.model
    summary = FitSummary(
        fit.name, errors.loglik, errors.aicc, fit.notes, model.warm_up, model.arma_terms,
        lambda: {"coefficients": fit.rows(), "trace": errors.trace()},
    )  # fmt: skip
    fitted = FrozenArima(errors.forecast, summary)
    return around_effect(fitted, fit.effect, summary) if fit.has_terms else fitted


@dataclass(frozen=True)
class _Search:
    options: ArimaOptions

    def fit(self, history: Series, context: FitContext) -> Fitted:
        from armabench.models.statistical.arima_regression import ArimaRegression

        return frozen(ArimaRegression.of(history, self.options, context.horizon))


class FastArimaModel(Model, ArimaOptions):
    """Automatic seasonal ARIMA by exact maximum likelihood. What is left out is searched."""

    needs = (kernels.SARIMA, "armabench.models.statistical.arima_regression")
    cost = 1
    revision = 3

    @property
    def uses_regressors(self) -> bool:
        return True

    def fit(self, history: Series, context: FitContext) -> Fitted:
        search = _Search(self)
        return (search if self.order else WithSpecialDates(search)).fit(history, context)
