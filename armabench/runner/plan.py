"""From an experiment's cells to the rows of its record. Equal tasks appear once."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from armabench.config.blocks import Block, ModelBlock
from armabench.config.cells import Cell, too_many_tasks
from armabench.config.experiment import Experiment
from armabench.config.resolved import resolved_config
from armabench.core import limits
from armabench.core.errors import InputError, SkipTask, listing
from armabench.core.seeds import derive_seed
from armabench.data.calendars.timeline import time_span
from armabench.data.processes.base import Simulated
from armabench.data.real.observed import Loaded, Observed
from armabench.data.real.sources import Source
from armabench.evaluation.scheme import Scheme
from armabench.models import MODELS, ORACLE
from armabench.models.base import Model, Role
from armabench.models.compose.assembly import traits_of
from armabench.runner.preparing import batch_size
from armabench.store.rows import CellRow, EntryRow, Plan, SeriesRow, TaskRow, to_json


def data_seed(seed: int, replicate: int) -> int:
    """Return a replicate's seed, which is the same for every process and model, so that they are
    compared in pairs.
    """
    return derive_seed("data", seed, replicate)


def model_seed(model: Model, seed: int, replicate: int) -> int:
    """Return a model's seed, which is the same whatever its options, so that changing one shows its
    effect and not a seed's.
    """
    if model.pretraining:  # one training, whose draws this seed chooses, serves every replicate
        return derive_seed("model", seed, 0)
    return derive_seed("model", seed, replicate) if traits_of(model).random else 0


def series_name(cell: Cell) -> str:
    return cell.data.options.label or cell.data.type.rpartition(":")[2]


def baseline_of(process: Simulated) -> str:
    return "naive" if process.integrated else "mean"


def unused_regressors(models: dict[str, Model], loaded: Loaded) -> list[str]:
    has_any = any(series.known or series.past for series in loaded.series)
    blind = [
        label
        for label, m in models.items()
        if m.role is not Role.BASELINE and not traits_of(m).uses_regressors
    ]
    return [f"Regressors are not used by {listing(blind)}."] if has_any and blind else []


@functools.cache
def _baseline(name: str) -> ModelBlock:
    return Block.of(name, MODELS.load(name)())


def _test_starts(scheme: Scheme, loaded: Loaded) -> list[int]:
    lengths = [len(series.values) for series in loaded.series]
    longest = loaded.series[int(np.argmax(lengths))]
    dated = longest.timeline.calendar.dated
    if isinstance(scheme.test, str):
        first = time_span(scheme.test, dated=dated)[0]
    elif loaded.align == "dates" and scheme.test_start(max(lengths)) > 0:
        first = int(longest.timeline.raw(np.array([scheme.test_start(max(lengths))]))[0])
    else:
        return [scheme.test_start(length) for length in lengths]
    return [
        0
        if (times := series.timeline.times) is None
        else min(int(times.searchsorted(first)), length)
        for series, length in zip(loaded.series, lengths, strict=True)
    ]


def _splits(scheme: Scheme, loaded: Loaded) -> list[tuple[int, int]]:
    """Return each series' test start and fits. One that is too short is skipped, unless all are."""
    splits, refusals = [], []
    for series, start in zip(loaded.series, _test_starts(scheme, loaded), strict=True):
        fits = 0
        try:
            fits = scheme.count_fits(start, len(series.values))
            if np.isnan(series.values[start:]).all():
                raise SkipTask("the test part holds no values to score; set end, or raise test")
        except SkipTask as refusal:
            refusals.append(refusal)
        splits.append((start, fits))
    if len(refusals) == len(splits):
        raise InputError(f"{loaded.source}: {refusals[0]}")
    return splits


class _Unit(NamedTuple):
    series: int
    replicate: int
    test_start: int
    fits: int  # for one model, before tuning


class Planner:
    def __init__(self, experiment: Experiment) -> None:
        self.plan = Plan()
        self.loaded: dict[str, Loaded] = {}  # by data spec
        self.fits = 0
        self._series: dict[tuple[str, int], int] = {}
        self._tasks: dict[tuple[int, ...], int] = {}
        self._seeds: dict[tuple[str, int, int], int] = {}
        notes = []
        for cell in experiment.cells:
            if isinstance(source := cell.data.options, Source):
                if cell.data.spec not in self.loaded:
                    self.loaded[cell.data.spec] = experiment.load(source)
                    notes.append(self.loaded[cell.data.spec].description())
                notes += unused_regressors(
                    {k: b.options for k, b in cell.models.items()}, self.loaded[cell.data.spec]
                )
        self.notes = list(dict.fromkeys(notes))
        entries = sum(
            cell.replicates
            * len(self.models(cell))
            * (1 if cell.simulated else len(self._real_series(cell)))
            for cell in experiment.cells
        )
        if entries > limits.TASKS:
            raise InputError(too_many_tasks(entries, "The cells, series, replicates and models"))
        for cell in experiment.cells:
            self._add(cell)
        self.resolved = resolved_config(
            experiment, {spec: data.settled for spec, data in self.loaded.items()}
        )

    def release(self) -> None:
        """Forget the plan, once the record holds it all."""
        self.plan, self.loaded, self._tasks = Plan(), {}, {}

    def _real_series(self, cell: Cell) -> list[Observed]:
        return self.loaded[cell.data.spec].series

    def models(self, cell: Cell) -> dict[str, ModelBlock]:
        if isinstance(process := cell.data.options, Simulated):
            names = [ORACLE, baseline_of(process)]
        else:
            seasonal = any(series.period > 1 for series in self._real_series(cell))
            names = ["naive", "seasonal_naive"] if seasonal else ["naive"]
        return cell.models | {name: _baseline(name) for name in names if name not in cell.models}

    def _series_id(self, cell: Cell, key: int) -> int:
        """Return a series' id.

        `key` is a simulated series' seed, or a real one's place in its file.
        """
        plan = self.plan
        id_ = self._series.setdefault((cell.data.spec, key), len(plan.series))
        if id_ == len(plan.series):
            data = plan.spec(cell.data.spec)
            if isinstance(process := cell.data.options, Simulated):
                plan.series.append(
                    (SeriesRow(id_, data, series_name(cell), key, process.season), None)
                )
            else:
                series = self._real_series(cell)[key]
                plan.series.append((SeriesRow(id_, data, series.name, None, series.period), series))
        return id_

    def _units(self, cell: Cell) -> list[_Unit]:
        scheme, replicates = cell.evaluation.options, range(cell.replicates)
        if isinstance(process := cell.data.options, Simulated):
            start = scheme.test_start(process.T)
            fits = scheme.count_fits(start, process.T)
            ids = (self._series_id(cell, data_seed(cell.seed, r)) for r in replicates)
            return [_Unit(id_, replicate, start, fits) for replicate, id_ in enumerate(ids)]
        return [
            _Unit(self._series_id(cell, index), replicate, *split)
            for index, split in enumerate(_splits(scheme, self.loaded[cell.data.spec]))
            for replicate in replicates
        ]

    def _task(self, cell: Cell, unit: _Unit, label: str, block: ModelBlock, size: int) -> int:
        """Return a task's id.

        A new task joins the batch before it, if that is of its kind and has room.
        """
        plan, options = self.plan, block.options
        if (key := (block.spec, cell.seed, unit.replicate)) not in self._seeds:
            self._seeds[key] = model_seed(options, cell.seed, unit.replicate)
        kind = (plan.spec(block.spec), plan.spec(cell.evaluation.spec), self._seeds[key])
        id_ = self._tasks.setdefault((unit.series, unit.test_start, *kind), len(plan.tasks))
        if id_ == len(plan.tasks):
            batch = id_
            if size > 1 and unit.series != self._series[cell.data.spec, 0]:
                last = plan.tasks[-1]
                alike = (last.model, last.evaluation, last.seed) == kind
                batch = last.batch if alike and id_ - last.batch < size else id_
            model, evaluation, seed = kind
            plan.tasks.append(
                TaskRow(
                    id_,
                    label,
                    options.timeout,
                    unit.series,
                    model,
                    evaluation,
                    unit.test_start,
                    seed,
                    batch,
                )
            )
            self.fits += unit.fits * (1 + (options.tune.trials if options.tune else 0))
        return id_

    def _add(self, cell: Cell) -> None:
        plan, models, units = self.plan, self.models(cell), self._units(cell)
        cell_id = len(plan.cells)
        plan.cells.append(
            CellRow(
                cell_id,
                to_json(cell.settings),
                plan.spec(cell.data.spec),
                plan.spec(cell.evaluation.spec),
            )
        )
        costly_first = sorted(
            models,
            key=lambda k: (not traits_of(models[k].options).learns_across, -models[k].options.cost),
        )
        if cell.simulated:
            # A series' tasks are neighbours, so that a worker simulates it once. But all tasks of a
            # pretrained model wait together for its one training.
            waiting = [label for label in costly_first if models[label].options.pretraining]
            order = [(u, label) for label in waiting for u in units]
            order += [(u, label) for u in units for label in costly_first if label not in waiting]
            sizes = dict.fromkeys(models, 1)
        else:
            series = self._real_series(cell)
            points = sum(len(s.values) for s in series)
            sizes = {
                label: batch_size(b.options, len(series), points) for label, b in models.items()
            }
            order = [
                (u, label)
                for label in costly_first
                for u in sorted(units, key=lambda u: u.replicate)
            ]
        tasks = {
            (u, label): self._task(cell, u, label, models[label], sizes[label])
            for u, label in order
        }
        plan.entries += [
            EntryRow(cell_id, u.replicate, label, tasks[u, label])
            for u in units
            for label in models
        ]


def cell_series(experiment: Experiment, cell: Cell) -> Iterator[tuple[int, Observed]]:
    """Yield the series that a run of this cell would use, each with its replicate."""
    if not isinstance(process := cell.data.options, Simulated):
        yield from ((0, series) for series in experiment.load(process).series)
        return
    for replicate in range(cell.replicates):
        seed = data_seed(cell.seed, replicate)
        drawn = process.replicate(seed, process.prepared(seed)).series
        name, past, known = series_name(cell), dict(drawn.past), dict(drawn.known)
        yield replicate, Observed(name, drawn.values, drawn.periods, past=past, known=known)
