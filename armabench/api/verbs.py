"""The Python interface. Bad input raises `armabench.InputError`; a failed model is a row."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from armabench.core.errors import InputError
from armabench.core.observer import SILENT, Observer
from armabench.store.folder import find_run

if TYPE_CHECKING:
    import pandas as pd

    from armabench.analysis.diagnosis import Diagnosis
    from armabench.analysis.results import Results

PathLike = str | os.PathLike[str]


def _several(texts: Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _path(source: object) -> Path:
    if not isinstance(source, str | os.PathLike):
        kind = type(source).__name__
        raise InputError(f"give a file's path, not a {kind}; for values in memory, use FastArima")
    return Path(source)


def run(
    config: PathLike | Mapping[str, Any],
    *,
    overrides: Iterable[str] = (),
    out: PathLike = "runs",
    jobs: int | None = None,
    scheduler: str | None = None,
    observer: Observer = SILENT,
) -> "Results":
    """Run a config, given as a file or a dict, with its sweep if it has one.

    `overrides` are written as `--set` takes them, such as "data.T=500".
    """
    from armabench.api.report import report_run
    from armabench.api.run import run_config

    folder = run_config(config, _several(overrides), Path(out), jobs, scheduler, observer)
    report_run(folder)
    return load(folder)


def resume(
    folder: PathLike,
    *,
    retry_failed: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    observer: Observer = SILENT,
) -> "Results":
    """Finish an interrupted run."""
    from armabench.api.report import report_run
    from armabench.api.run import resume_folder

    found = find_run(folder)
    resume_folder(found, jobs, scheduler, observer, retry_failed=retry_failed)
    report_run(found)
    return load(found)


def load(folder: PathLike) -> "Results":
    """Open a run folder. Nothing in it is executed or changed."""
    from armabench.analysis.results import Results
    from armabench.store.record import read_record

    with read_record(found := find_run(folder)):  # refuses a damaged or newer record now
        return Results(found)


def forecast(
    source: PathLike,
    horizon: int,
    *,
    model: str | dict[str, Any] | None = None,
    levels: float | Sequence[float] = (80, 95),
    jobs: int | None = None,
    **file_options: Any,
) -> "pd.DataFrame":
    """Forecast past the end of a data file, or of a run's data with its best model.

    `file_options` are the keys of `csv` data. A series that cannot be forecast gives a warning.
    """
    from armabench.api.forecast import forecast_source

    ahead = forecast_source(_path(source), horizon, model, levels, jobs, file_options, SILENT)
    for problem in ahead.problems():
        warnings.warn(problem, stacklevel=2)
    return ahead.frame()


def diagnose(
    source: PathLike,
    *,
    series: Iterable[str] = (),
    decomposition: str = "auto",
    out: PathLike = "runs",
    **file_options: Any,
) -> "dict[str, Diagnosis]":
    """Diagnose the series of a data file or config, by name, and write their page under `out`."""
    from armabench.api.diagnose import diagnose_source

    found = diagnose_source(
        _path(source), _several(series), decomposition, Path(out), file_options, SILENT
    )
    return {observed.name: diagnosis for observed, diagnosis in found.series}
