"""From an experiment's cells to the rows of its record. Equal tasks appear once."""

import dataclasses
import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from armabench.config.blocks import Block
from armabench.config.cells import Cell, too_many_tasks
from armabench.config.experiment import Experiment
from armabench.config.resolved import resolved_config
from armabench.core import limits
from armabench.core.errors import InputError, SkipTask
from armabench.core.seeds import canonical, derive_seed
from armabench.data.calendar import Timeline
from armabench.data.observed import Loaded, Observed, time_span
from armabench.evaluation.scheme import Scheme
from armabench.models import MODELS
from armabench.store.rows import Plan, SeriesRow, pack, to_json


def data_seed(seed: int, replicate: int) -> int:
    """The same for every process and model, so that cells and models are compared in pairs."""
    return derive_seed("data", seed, replicate)


def model_identity(block: Block) -> str:
    """What a model's seed derives from: its options, and not where or how long it may run."""
    options = block.options.model_dump(exclude={"plugin", "timeout", "device"})
    return canonical([block.type.rpartition(":")[2], options])


def series_name(cell: Cell) -> str:
    return cell.data.type.rpartition(":")[2]


@functools.cache
def _yardstick(name: str) -> Block:
    return Block.of(name, MODELS.load(name)())


def _test_start(scheme: Scheme, series: Observed) -> int:
    if not isinstance(scheme.test, str):
        return scheme.test_start(len(series.values))
    assert series.timeline.times is not None
    first = time_span(scheme.test, dated=series.timeline.calendar.dated)[0]
    return int(np.searchsorted(series.timeline.times, first))


def _splits(scheme: Scheme, loaded: Loaded) -> list[tuple[int, int]]:
    """Each series' test start and fits. One that is too short is skipped, unless all are."""
    splits, refusals = [], []
    for series in loaded.series:
        start, fits = _test_start(scheme, series), 0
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


@dataclass(frozen=True)
class _Unit:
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
        self._identities: dict[str, tuple[str, bool]] = {}
        for cell in experiment.cells:
            if not cell.simulated and cell.data.spec not in self.loaded:
                self.loaded[cell.data.spec] = cell.data.options.load()
        entries = sum(
            cell.replicates
            * len(self._models(cell))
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

    def _real_series(self, cell: Cell) -> list[Observed]:
        return self.loaded[cell.data.spec].series

    def _models(self, cell: Cell) -> dict[str, Block]:
        if cell.simulated:
            names = ["oracle", "naive" if cell.data.options.integrated else "mean"]
        else:
            names = ["naive", "seasonal_naive"][
                : 1 + any(s.period > 1 for s in self._real_series(cell))
            ]
        return cell.models | {name: _yardstick(name) for name in names if name not in cell.models}

    def _series_id(self, cell: Cell, key: int) -> int:
        """`key` is a simulated series' seed, or a real one's place in its file."""
        plan = self.plan
        id_ = self._series.setdefault((cell.data.spec, key), len(plan.series))
        if id_ == len(plan.series):
            data = plan.spec(cell.data.spec)
            if cell.simulated:
                period = cell.data.options.season
                row = SeriesRow(id_, data, series_name(cell), key, period, None, None, None)
            else:
                series = self._real_series(cell)[key]
                calendar = canonical(dataclasses.asdict(series.timeline.calendar))
                times = np.asarray(series.timeline.times, dtype="<i8").tobytes()
                points = pack(series.values)
                row = SeriesRow(
                    id_, data, series.name, None, series.period, calendar, times, points
                )
            plan.series.append(row)
        return id_

    def _units(self, cell: Cell) -> list[_Unit]:
        scheme, replicates = cell.evaluation.options, range(cell.replicates)
        if cell.simulated:
            start = scheme.test_start(cell.data.options.T)
            fits = scheme.count_fits(start, cell.data.options.T)
            ids = (self._series_id(cell, data_seed(cell.seed, r)) for r in replicates)
            return [_Unit(id_, replicate, start, fits) for replicate, id_ in enumerate(ids)]
        return [
            _Unit(self._series_id(cell, index), replicate, *split)
            for index, split in enumerate(_splits(scheme, self.loaded[cell.data.spec]))
            for replicate in replicates
        ]

    def _add(self, cell: Cell) -> None:
        plan = self.plan
        cell_id, evaluation = len(plan.cells), plan.spec(cell.evaluation.spec)
        plan.cells.append((cell_id, to_json(cell.settings), plan.spec(cell.data.spec), evaluation))
        models = self._models(cell)
        for block in models.values():
            if block.spec not in self._identities:
                self._identities[block.spec] = (model_identity(block), block.options.random)
        costly_first = sorted(models, key=lambda label: -models[label].options.cost)
        for unit in self._units(cell):
            tasks = {}
            for label in costly_first:
                block = models[label]
                identity, random = self._identities[block.spec]
                seed = (
                    derive_seed(cell.seed, unit.replicate, identity)
                    if random or block.options.tune
                    else 0
                )
                key = (unit.series, plan.spec(block.spec), evaluation, unit.test_start, seed)
                if key not in plan.tasks:
                    plan.tasks[key] = (len(plan.tasks), label, block.options.timeout)
                    trials = block.options.tune.trials if block.options.tune else 0
                    self.fits += unit.fits * (1 + trials)
                tasks[label] = plan.tasks[key][0]
            plan.entries += [(cell_id, unit.replicate, label, tasks[label]) for label in models]


def cell_series(cell: Cell) -> Iterator[tuple[int, Observed]]:
    """The series that a run of this cell would use, each with its replicate."""
    if not cell.simulated:
        yield from ((0, series) for series in cell.data.options.load().series)
        return
    process = cell.data.options
    for replicate in range(cell.replicates):
        values = process.from_seed(data_seed(cell.seed, replicate))
        yield replicate, Observed(series_name(cell), values, process.season, Timeline())
