"""Forecasting experiments: `run`, `suite`, `load`, `forecast`, `fit`, `diagnose` and more."""

import importlib
from typing import TYPE_CHECKING

from armabench.core.version import __version__ as __version__

if TYPE_CHECKING:
    from armabench.api.diagnose import diagnose
    from armabench.api.estimator import FastArima
    from armabench.api.fit import fit
    from armabench.api.forecast import forecast
    from armabench.api.load import load
    from armabench.api.run import resume, run
    from armabench.api.score import score
    from armabench.api.suite import suite
    from armabench.core.contract import FitContext, FitSummary
    from armabench.core.errors import InputError, SkipTask
    from armabench.core.forecast import Forecast
    from armabench.core.series import Series

_HOMES = {
    "FastArima": "api.estimator",
    "FitContext": "core.contract",
    "FitSummary": "core.contract",
    "Forecast": "core.forecast",
    "InputError": "core.errors",
    "Series": "core.series",
    "SkipTask": "core.errors",
    "diagnose": "api.diagnose",
    "fit": "api.fit",
    "forecast": "api.forecast",
    "load": "api.load",
    "resume": "api.run",
    "run": "api.run",
    "score": "api.score",
    "suite": "api.suite",
}
__all__ = [
    "FastArima", "FitContext", "FitSummary", "Forecast", "InputError", "Series", "SkipTask",
    "diagnose", "fit", "forecast", "load", "resume", "run", "score", "suite",
]  # fmt: skip


def __getattr__(name: str) -> object:
    """Import a public name at its first use, so that `--help` loads no numerical library."""
    if name not in _HOMES:
        raise AttributeError(f"module 'armabench' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"armabench.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    """List the names that are not imported yet as well, so that a notebook can complete them."""
    return sorted({*globals(), *__all__})
