"""`run`, `sweep` and `resume`. Bad input raises `InputError`; a failed model is a row."""

import importlib
import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from armabench.api.load import load
from armabench.api.report import report_run
from armabench.core.observer import SILENT, Observer
from armabench.store.folder import find_run, new_folder
from armabench.store.record import read_record

if TYPE_CHECKING:
    from armabench.api.results import Results
    from armabench.config.experiment import ConfigSource


def run_config(
    config: "ConfigSource",
    overrides: Iterable[str],
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    observer: Observer,
) -> Path:
    from concurrent.futures import ThreadPoolExecutor

    from armabench.config.experiment import load_experiment
    from armabench.runner.lifecycle import start_run
    from armabench.runner.plan import Planner
    from armabench.runner.pools import open_pool

    experiment = load_experiment(config, [overrides] if isinstance(overrides, str) else overrides)
    planner = Planner(experiment)
    for note in planner.notes:
        observer.note(note)
    with open_pool(jobs, scheduler) as pool, ThreadPoolExecutor(1) as loader:
        folder = new_folder(out, experiment.name).resolve()
        # pandas and matplotlib load while the workers work. If that fails, the report's own
        # import fails in the same way, and says so.
        load_report = partial(loader.submit, importlib.import_module, "armabench.report.build")
        start_run(folder, experiment, planner, pool, observer, meanwhile=load_report)
    return folder


def resume_folder(
    folder: Path, jobs: int | None, scheduler: str | None, observer: Observer, *, retry_failed: bool
) -> None:
    with read_record(folder) as record:
        total, done, failed = record.progress()
    if done == total and not (retry_failed and failed):
        observer.note("Every task of this run is finished.")
        return
    from armabench.runner.lifecycle import resume_run
    from armabench.runner.pools import open_pool

    with open_pool(jobs, scheduler) as pool:
        resume_run(folder, pool, observer, retry_failed=retry_failed)


def run(
    config: "ConfigSource",
    *,
    overrides: Iterable[str] = (),
    out: str | os.PathLike[str] = "runs",
    jobs: int | None = None,
    scheduler: str | None = None,
    observer: Observer = SILENT,
) -> "Results":
    """Run a config, with its sweep if it has one, and write its run folder.

    Args:
        config: a YAML file's path, or a dict with its keys. In a dict, `data` may be a frame and
            a model may be a class.
        overrides: settings as `--set` takes them, such as "data.T=500".
        out: the folder in which the run's own folder is made.
        jobs: the number of worker processes; by default, one for each core.
        scheduler: the address of a Dask scheduler, to run on its workers instead.
        observer: is told of notes and progress; by default nothing is shown.

    Example:
        >>> config = {"data": {"type": "ar", "phi": 0.9, "T": 500}, "models": ["fast_arima"]}
        >>> armabench.run(config).summary["model"].tolist()
        ['oracle', 'fast_arima', 'mean']
    """
    folder = run_config(config, overrides, Path(out), jobs, scheduler, observer)
    report_run(folder)
    return load(folder)


def resume(
    folder: str | os.PathLike[str],
    *,
    classes: Iterable[type] = (),
    retry_failed: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    observer: Observer = SILENT,
) -> "Results":
    """Finish an interrupted run, and write its report.

    Args:
        folder: the run's folder, or `latest` beside it.
        classes: the classes that its config held, unchanged and in the same order.
        retry_failed: whether to repeat the tasks that failed, too.
        jobs: the number of worker processes; by default, one for each core.
        scheduler: the address of a Dask scheduler, to run on its workers instead.
        observer: is told of notes and progress; by default nothing is shown.

    Example:
        >>> first = armabench.run({"data": {"type": "white_noise", "T": 100}, "models": ["drift"]})
        >>> armabench.resume(first.folder).summary.equals(first.summary)
        True
    """
    from armabench.core.plugins import give

    together: dict[str, type] = {}
    for kind in classes:
        give(kind, together)
    found = find_run(folder)
    resume_folder(found, jobs, scheduler, observer, retry_failed=retry_failed)
    report_run(found)
    return load(found)
