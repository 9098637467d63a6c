"""The life of a run: planning it, filling its record, and picking it up again."""

import datetime
import platform
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

from armabench import __version__
from armabench.config.experiment import Experiment
from armabench.core.observer import Observer
from armabench.core.plugins import Plugin
from armabench.core.seeds import canonical, fingerprint
from armabench.data import DATA
from armabench.kernels.cache import ensure_compiled
from armabench.kernels.sarima import ENGINE
from armabench.models import MODELS
from armabench.runner.dispatch import dispatch
from armabench.runner.plan import Planner
from armabench.runner.pools import Pool
from armabench.store.folder import mark_latest
from armabench.store.record import read_record
from armabench.store.writer import Writer, write_record

PACKAGES = ("numpy", "scipy", "pandas", "numba", "torch", "statsmodels", "pmdarima", "optuna")


def versions() -> dict[str, str]:
    own = {"armabench": __version__, "python": platform.python_version()}
    return own | {name: metadata.version(name) for name in PACKAGES}


def _meta(experiment: Experiment, planner: Planner) -> dict[str, Any]:
    plan = planner.plan
    specs = list(plan.specs)
    # Real data is known by its values and dates, simulated data by its process and seed.
    contents = sorted(
        {
            fingerprint(row.points + row.times)
            if row.points and row.times
            else f"{specs[row.data]}{row.seed}"
            for row in plan.series
        }
    )
    return {
        "name": experiment.name,
        "started": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "config": experiment.text,
        "resolved": planner.resolved,
        "expect": experiment.expect,
        "data_notes": [loaded.description() for loaded in planner.loaded.values()],
        "data_fingerprint": fingerprint(canonical(contents).encode()),
        "versions": versions(),
        "platform": f"{platform.system()} {platform.machine()}",
    }


def compile_if_needed(specs: Iterable[dict[str, Any]], observer: Observer) -> None:
    """Here, before any worker starts, so that it happens once and the user is told."""
    for name in {spec.get("type", "") for spec in specs}:
        for registry in (DATA, MODELS):
            if name in registry and ENGINE in getattr(registry.load(name), "needs", ()):
                return ensure_compiled(observer.note)


def require_same_plugins(specs: Iterable[dict[str, Any]]) -> None:
    for spec in specs:
        if "plugin" in spec:
            Plugin.model_validate(spec["plugin"]).require_unchanged()


def _finish(writer: Writer, pool: Pool, observer: Observer) -> None:
    counts = writer.progress()
    if counts[1] < counts[0]:
        compile_if_needed(writer.specs().values(), observer)
        dispatch(writer.pending(), pool, writer.add, observer, counts)


def start_run(
    folder: Path, experiment: Experiment, planner: Planner, pool: Pool, observer: Observer
) -> None:
    meta = _meta(experiment, planner)
    for name, text in (("config.yaml", meta["config"]), ("resolved.yaml", meta["resolved"])):
        (folder / name).write_text(text, encoding="utf-8", newline="")
    with write_record(folder) as writer:
        writer.create(planner.plan, meta)
        mark_latest(folder)
        observer.started(folder)
        _finish(writer, pool, observer)


def resume_run(folder: Path, pool: Pool, observer: Observer, *, retry_failed: bool) -> None:
    with read_record(folder) as record:
        total, done, failed = record.progress()
        if done == total and not (retry_failed and failed):
            observer.note("Every task of this run is finished.")
            return
        require_same_plugins(record.specs().values())
        before = record.meta()["versions"]
    for name, version in versions().items():
        if before.get(name) != version:
            observer.note(
                f"{name} was {before.get(name)} when this run began, and is {version} now."
            )
    with write_record(folder) as writer:
        if retry_failed:
            writer.forget_failures()
        _finish(writer, pool, observer)
