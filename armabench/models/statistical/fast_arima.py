"""The built-in ARIMA engine as a model."""

from armabench.core.contract import FitContext, FitSummary, Series
from armabench.evaluation.frozen_arima import FrozenArima, coefficient_rows
from armabench.kernels.sarima import ENGINE
from armabench.kernels.sarima.options import ArimaOptions
from armabench.models.base import Model


class FastArimaModel(Model, ArimaOptions):
    """Automatic seasonal ARIMA by exact maximum likelihood. What is left out is searched."""

    needs = (ENGINE,)
    cost = 1
    handles_gaps = True

    def fit(self, history: Series, context: FitContext) -> FrozenArima:
        from armabench.kernels.sarima.fitting import fit_arima

        fit = fit_arima(history.values, history.period, self)
        model = fit.model

        def tables() -> dict[str, list[dict[str, object]]]:
            rows = coefficient_rows(model.coefficients(), model.sigma, fit.standard_errors())
            return {"coefficients": rows, "trace": fit.trace()}

        summary = FitSummary(
            fit.name, fit.loglik, fit.aicc, fit.notes, model.warm_up, model.arma_terms, tables
        )
        return FrozenArima(fit.forecast, summary)
