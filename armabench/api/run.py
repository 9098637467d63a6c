"""`run`, `sweep` and `resume`."""

import importlib
import threading
from collections.abc import Iterable
from pathlib import Path

from armabench.config.experiment import ConfigSource, load_experiment
from armabench.core.observer import Observer
from armabench.runner.lifecycle import resume_run, start_run
from armabench.runner.plan import Planner
from armabench.runner.pools import open_pool
from armabench.store.folder import new_folder
from armabench.store.writer import locked


def run_config(
    config: ConfigSource,
    overrides: Iterable[str],
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    observer: Observer,
) -> Path:
    experiment = load_experiment(config, overrides)
    planner = Planner(experiment)
    for loaded in planner.loaded.values():
        observer.note(loaded.description())
    with open_pool(jobs, scheduler) as pool:
        folder = new_folder(out, experiment.name).resolve()
        with locked(folder):
            # pandas and matplotlib load while the workers work.
            loading = threading.Thread(
                target=importlib.import_module, args=["armabench.report.build"]
            )
            loading.start()
            try:
                start_run(folder, experiment, planner, pool, observer)
            finally:
                loading.join()
    return folder


def resume_folder(
    folder: Path, jobs: int | None, scheduler: str | None, observer: Observer, *, retry_failed: bool
) -> None:
    with locked(folder), open_pool(jobs, scheduler) as pool:
        observer.started(folder)
        resume_run(folder, pool, observer, retry_failed=retry_failed)
