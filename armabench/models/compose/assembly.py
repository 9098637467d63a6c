"""From a model's options to the whole tree that a backtest runs."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from armabench.core.contract import FitContext, Fitted
from armabench.core.seeds import derive_seed
from armabench.core.series import Series
from armabench.core.settings import Settings
from armabench.core.tree import Forecaster, Traits, survey
from armabench.models.base import Model, SeededModel
from armabench.models.compose.calibrate import Calibrated
from armabench.models.compose.holidays import WithHolidays
from armabench.models.compose.transform import Transformed
from armabench.models.compose.tune import Tuned
from armabench.models.compose.wrapper import Wrapper


@dataclass(frozen=True)
class _Reseeded(Wrapper):
    """Gives a random model another draw than the run's seed would."""

    draw: int

    def _own(self, context: FitContext) -> FitContext:
        return dataclasses.replace(context, seed=derive_seed(context.seed, self.draw))

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Self:
        return super().fit_panel(panel, self._own(context))

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return self.inner.fit(history, self._own(context))


def assemble(model: Model) -> Forecaster:
    """Wrap a model in what the options of every model ask for, from the inside out."""
    tree: Forecaster = model
    if model.tune:
        plain = model.model_copy(update={"calibrate": False})

        def candidate(options: Settings) -> Forecaster:
            return assemble(plain.with_options(options | {"tune": None}))

        tree = Tuned(candidate, model.tune)
    else:
        if model.transform:
            tree = Transformed(tree, model.transform)
        if survey(model).uses_regressors:
            tree = WithHolidays(tree)
        if isinstance(model, SeededModel) and model.seed:
            tree = _Reseeded(tree, model.seed)
    return Calibrated(tree) if model.calibrate else tree


def traits_of(model: Model) -> Traits:
    """Return the traits of a model's whole tree."""
    return survey(assemble(model))
