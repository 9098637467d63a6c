"""From a model's options to the forecaster that the backtest runs."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from armabench.core.contract import FitContext, Fitted, Forecaster
from armabench.core.seeds import derive_seed
from armabench.core.series import Series
from armabench.models.base import Model, RandomModel
from armabench.models.compose.calibrate import Calibrated
from armabench.models.compose.holidays import WithHolidays
from armabench.models.compose.transform import Transformed
from armabench.models.compose.wrapper import Wrapper, learn


def libraries_of(model: Model) -> list[str]:
    """The imports and compilation that belong in no task's time."""
    names = list(model.libraries)
    names += ["optuna"] if model.tune else []
    return names + (["statsmodels.base.transform"] if model.transform == "boxcox" else [])


def needs_panel(model: Model) -> bool:
    """Whether the model has a stage across series, when there are several."""
    return model.learns_across or model.calibrate


@dataclass(frozen=True)
class _Reseeded(Wrapper):
    draw: int

    def _own(self, context: FitContext) -> FitContext:
        return dataclasses.replace(context, seed=derive_seed(context.seed, self.draw))

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Self:
        return super().fit_panel(panel, self._own(context))

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return self.inner.fit(history, self._own(context))


@dataclass(frozen=True)
class _AsPanel:
    """Without a stage across series, a pooled model learns from the one series that it meets."""

    inner: Forecaster

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Forecaster:
        return learn(self.inner, panel, context)

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return self.fit_panel([history.between(0, len(history))], context).fit(history, context)


def assemble(model: Model, metric: str = "mse") -> Forecaster:
    """`metric` is what tuning minimises."""
    forecaster: Forecaster
    if model.tune:
        from armabench.models.compose.tune import Tuned  # it brings SciPy, which `check` can spare

        plain = {"tune": None}
        forecaster = Tuned(
            lambda chosen: assemble(
                model.model_copy(update={"calibrate": False}).with_options(chosen | plain), metric
            ),
            model.tune,
            metric,
            model.learns_across,
        )
    else:
        forecaster = model.forecaster(metric)
        forecaster = _AsPanel(forecaster) if model.learns_across else forecaster
        if model.transform:
            forecaster = Transformed(forecaster, model.transform)
        if model.uses_regressors:
            forecaster = WithHolidays(forecaster)
        if isinstance(model, RandomModel) and model.seed:
            forecaster = _Reseeded(forecaster, model.seed)
    return Calibrated(forecaster) if model.calibrate else forecaster
