"""From a model's options to the forecaster that the backtest runs."""

from armabench.core.contract import Forecaster
from armabench.core.registry import load_library
from armabench.models.base import Model
from armabench.models.plugin import PluginModel
from armabench.models.tuning import Tuned
from armabench.models.wrappers import GapsFilled, Transformed


def load_libraries(model: Model) -> None:
    """Do the imports and compilation that belong in no task's time."""
    for name in model.needs:
        load_library(name)
    if model.tune:
        load_library("optuna")
    if model.transform == "boxcox":
        load_library("statsmodels.base.transform")
    if isinstance(model, PluginModel):
        model.plugin.load()


def assemble(model: Model) -> Forecaster:
    if model.tune:
        return Tuned(
            lambda chosen: assemble(model.with_options(chosen | {"tune": None})), model.tune
        )
    handles_gaps = model.handles_gaps
    if isinstance(model, PluginModel):
        handles_gaps = getattr(model.plugin.load(), "handles_gaps", False)
    forecaster: Forecaster = model if handles_gaps else GapsFilled(model)
    return Transformed(forecaster, model.transform) if model.transform else forecaster
