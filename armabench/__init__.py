"""Forecasting experiments from YAML files: `run`, `load`, `forecast`, `diagnose`, `FastArima`."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from armabench.api.estimator import FastArima
    from armabench.api.verbs import diagnose, forecast, load, resume, run
    from armabench.core.contract import FitContext, FitSummary, Forecast, Series
    from armabench.core.errors import InputError, SkipTask

__all__ = [
    "FastArima", "FitContext", "FitSummary", "Forecast", "InputError", "Series", "SkipTask",
    "diagnose", "forecast", "load", "resume", "run",
]  # fmt: skip

_HOMES = {"FastArima": "api.estimator", "InputError": "core.errors", "SkipTask": "core.errors"}


def __getattr__(name: str) -> Any:
    """Imports wait until a name is used, so that `armabench --help` loads no numerical library."""
    if name not in __all__:
        raise AttributeError(f"module 'armabench' has no attribute {name!r}")
    home = _HOMES.get(name, "api.verbs" if name.islower() else "core.contract")
    globals()[name] = getattr(importlib.import_module(f"armabench.{home}"), name)
    return globals()[name]
