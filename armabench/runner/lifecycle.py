"""The life of a run: planning it, filling its record, and picking it up again."""

import contextlib
import datetime
import hashlib
import platform
from collections.abc import Callable, Iterable
from importlib import metadata
from pathlib import Path

from armabench.config.experiment import Experiment
from armabench.config.suite import Suite, standard
from armabench.core.errors import listing
from armabench.core.observer import Observer
from armabench.core.plugins import plugins_in
from armabench.core.seeds import canonical, fingerprint
from armabench.core.settings import Settings
from armabench.core.tree import has_changed
from armabench.core.version import __version__
from armabench.data.processes.base import Simulated
from armabench.data.real.id_types import types_of
from armabench.data.real.observed import Loaded, Observed
from armabench.models import MODELS
from armabench.models.compose.assembly import traits_of
from armabench.runner.dispatch import dispatch
from armabench.runner.plan import Planner, baseline_of
from armabench.runner.pools import Pool
from armabench.runner.preparing import compile_kernels
from armabench.runner.pretraining import Shelf
from armabench.runner.queueing import Queue
from armabench.store.folder import mark_latest
from armabench.store.migrations import migrate
from armabench.store.record import FORMAT_VERSION, Meta, Source, SuiteRun, read_record
from armabench.store.rows import pack
from armabench.store.writer import Writer, locked, write_record

PACKAGES = (
    "numpy", "scipy", "pandas", "numba", "torch", "statsmodels", "pmdarima", "optuna",
    "scikit-learn", "holidays",
)  # fmt: skip


def versions() -> dict[str, str]:
    own = {"armabench": __version__, "python": platform.python_version()}
    return own | {name: metadata.version(name) for name in PACKAGES}


def _methods(models: Iterable[Settings]) -> dict[str, int]:
    """Return the revision of each kind of forecaster in these models' trees."""
    trees = (traits_of(MODELS.build(spec)) for spec in models)
    return {kind: number for tree in trees for kind, number in tree.revisions.items()}


def series_fingerprint(series: Observed) -> str:
    times = series.timeline.times
    dates = b"" if times is None else times[: len(series.values)].astype("<i8").tobytes()
    return hashlib.sha256(pack(series.values) + dates).hexdigest()


def _source(loaded: Loaded) -> Source:
    source = Source(
        ids=loaded.id_names,
        shared_cut=loaded.shared_cut,
        time_type=loaded.time_type,
        description=loaded.description(),
    )
    if any(types := types_of(loaded.id_table)):
        source["id_types"] = types
    return source


def _suite_run(experiment: Experiment, suite: Suite) -> SuiteRun:
    every, processes = standard().tasks, [cell.data.options for cell in experiment.cells]
    tags = {tag: [n for n, task in every.items() if tag in task.tags] for tag in standard().tags}
    baselines = [baseline_of(process) for process in processes if isinstance(process, Simulated)]
    return SuiteRun(
        version=suite.version,
        seed=int(experiment.values.get("seed", 0)),
        quick=suite.quick,
        whole=suite.tasks.keys() == every.keys(),
        models=list(experiment.cells[0].models),
        tags={tag: names for tag, names in tags.items() if set(names) <= suite.tasks.keys()},
        baselines=dict(zip(suite.tasks, baselines, strict=True)),
    )


def _meta(experiment: Experiment, planner: Planner) -> Meta:
    plan = planner.plan
    specs = list(plan.specs)
    # Real data is known by its values and dates, simulated data by its process and seed.
    contents = {
        series_fingerprint(real) if real else f"{specs[row.data]}{row.seed}"
        for row, real in plan.series
    }
    sources = {str(plan.specs[spec]): _source(loaded) for spec, loaded in planner.loaded.items()}
    models = {
        block.spec: block for cell in experiment.cells for block in planner.models(cell).values()
    }
    return Meta(
        name=experiment.name,
        started=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        config=experiment.text,
        config_path=str(experiment.path) if experiment.path else None,
        resolved=planner.resolved,
        expect=experiment.expect,
        data_notes=planner.notes,
        data_fingerprint=fingerprint(canonical(sorted(contents)).encode()),
        sources=sources,
        methods=_methods(block.as_spec() for block in models.values()),
        versions=versions(),
        platform=f"{platform.system()} {platform.machine()}",
        first_format=FORMAT_VERSION,
        revision=0,
    )


def require_same_plugins(specs: Iterable[Settings]) -> None:
    for spec in specs:
        for plugin in plugins_in(spec):
            plugin.require_unchanged()


def _finish(writer: Writer, pool: Pool, observer: Observer) -> None:
    progress = writer.progress()
    if progress.done < progress.total:
        specs, models = writer.specs(), set(writer.model_specs())
        data = (spec for id_, spec in specs.items() if id_ not in models and "type" in spec)
        compile_kernels((specs[id_] for id_ in models), data, observer)
        shelf = Shelf(writer.meta())
        dispatch(Queue(writer).jobs(writer.pending(), shelf), pool, writer.add, observer, progress)
        shelf.clear()


def start_run(
    folder: Path,
    experiment: Experiment,
    planner: Planner,
    pool: Pool,
    observer: Observer,
    meanwhile: Callable[[], object],
) -> None:
    """Write a planned run's record, and fill it. `meanwhile` is called as the workers start."""
    pool.warm_up()
    meta = _meta(experiment, planner)
    if experiment.suite:
        meta["suite"] = _suite_run(experiment, experiment.suite)
    for number, (token, frame) in enumerate(experiment.frames.items()):
        # So that resolved.yaml repeats the run. A frame that parquet cannot hold is in the record.
        with contextlib.suppress(ValueError, TypeError, NotImplementedError):
            name = f"data{number or ''}.parquet"
            table = frame if frame.ndim == 2 else frame.to_frame(frame.name or "value")
            table.rename(columns=str).to_parquet(folder / name)
            meta["resolved"] = meta["resolved"].replace(token, name)
    for name, text in (("config.yaml", meta["config"]), ("resolved.yaml", meta["resolved"])):
        (folder / name).write_text(text, encoding="utf-8", newline="")
    with locked(folder), write_record(folder) as writer:
        writer.create(planner.plan, meta)
        planner.release()
        mark_latest(folder)
        observer.started(folder)
        meanwhile()
        _finish(writer, pool, observer)


def _repeat_changed_models(writer: Writer, observer: Observer) -> None:
    """Forget the outcomes of models that have changed, so that no label stands for two methods."""
    specs, before = writer.specs(), writer.meta()["methods"]
    now = {id_: _methods([specs[id_]]) for id_ in writer.model_specs()}
    changed = [id_ for id_, methods in now.items() if has_changed(before, methods)]
    if changed:
        current = before | {name: n for methods in now.values() for name, n in methods.items()}
        if labels := writer.forget_models(changed, current):
            observer.note(
                f"Changed since this run began, and so repeated in full: {listing(labels)}."
            )


def resume_run(folder: Path, pool: Pool, observer: Observer, *, retry_failed: bool) -> None:
    with read_record(folder) as record:
        require_same_plugins(record.specs().values())
        before = record.meta()["versions"]
    with locked(folder), write_record(folder) as writer:
        observer.started(folder)
        for name, version in versions().items():
            if before.get(name, version) != version:
                observer.note(
                    f"{name} was {before[name]} when this run began, and is {version} now."
                )
        migrate(writer.connection)
        if retry_failed:
            writer.forget_failures()
        _repeat_changed_models(writer, observer)
        _finish(writer, pool, observer)
