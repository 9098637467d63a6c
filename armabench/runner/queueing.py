"""A record's unfinished tasks as jobs."""

import functools
import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from armabench.core.errors import SkipTask
from armabench.runner.blocks import parsed_process, parsed_scheme
from armabench.runner.jobs import Batch, JobSpec, Staged, Task
from armabench.runner.preparing import job_spec
from armabench.runner.pretraining import Shelf
from armabench.runner.scheduling import Panel, schedule
from armabench.store.rows import TaskRow, observed_of
from armabench.store.tasks import StoredTasks

DETAILED_SERIES = 20  # the first of a panel, whose fits the report can show


class Queue:
    """Turns the rows of a record into tasks, and has those scheduled."""

    def __init__(self, record: StoredTasks) -> None:
        self._record, self._texts, self._real = record, record.spec_texts(), record.real_series()
        self._sources = record.meta()["sources"]
        self._series = functools.lru_cache(maxsize=128)(self._read_series)
        self._spec = functools.lru_cache(maxsize=256)(self._make_spec)
        self._data_of = {index: data for data, ids in self._real.items() for index in ids}
        self._first_replicates = record.first_replicates()
        self._prepared: dict[int, bytes | None] = {}

    def _read_series(self, series_id: int) -> tuple[int, int, Task]:
        """Return a series' data block, its length, and what every task on it shares."""
        row = self._record.series_row(series_id)
        task = Task(0, observed_of(row), range(0), 0, data_seed=row.seed)
        if row.seed is None:
            place = series_id - self._real[row.data][0]
            task = task._replace(detailed=place < DETAILED_SERIES, first=place == 0)
            return row.data, len(task.series.values), task
        process = parsed_process(self._texts[row.data])
        task = task._replace(first=series_id in self._first_replicates)
        if series_id not in self._prepared:
            self._prepared[series_id] = process.prepared(row.seed)
        return row.data, process.T, task._replace(process=self._prepared[series_id])

    def _make_spec(self, label: str, model: int, evaluation: int, data: int) -> JobSpec:
        texts, real = self._texts, len(self._real.get(data, ()))
        metric = parsed_scheme(texts[evaluation]).ranking(simulated=not real, several=real > 1)
        spec = job_spec(label, texts[model], texts[evaluation], texts[data], 0, metric)
        return spec._replace(realised_divisor=self._record.conventions.realised_divisor)

    def task(self, row: TaskRow) -> Task:
        _, length, task = self._series(row.series)
        scheme = parsed_scheme(self._texts[row.evaluation])
        try:
            origins, skipped = scheme.origin_range(row.test_start, length), ""
        except SkipTask as reason:
            origins, skipped = range(0), str(reason)
        if origins and task.data_seed is None and np.isnan(task.series.values[origins[0]]):
            scored = task.series.values[np.add.outer(origins, range(scheme.horizon))]
            skipped = "the test part holds no values to score" if np.isnan(scored).all() else ""
        return task._replace(id=row.id, origins=origins, horizon=scheme.horizon, skipped=skipped)

    def _kind(self, batch: list[TaskRow]) -> tuple[int, ...]:
        """Return what the batches of one model on one data block have in common."""
        first = batch[0]
        data = self._data_of.get(first.series)
        return (
            self._series(first.series)[0] if data is None else data,
            first.model,
            first.evaluation,
            first.seed,
        )

    def shared_by(self, row: TaskRow) -> tuple[JobSpec, Panel]:
        """Return what a task shares with the others of its model on its data block."""
        data = self._kind([row])[0]
        spec = self._spec(row.label, row.model, row.evaluation, data)._replace(seed=row.seed)
        ids = self._real.get(data, range(1))
        rows = self._record.tasks_like(row, ids) if spec.learns_across and ids[1:] else [row]
        shared_cut = data in self._real and self._sources[str(data)]["shared_cut"]
        return spec, Panel(len(ids), lambda index: self.task(rows[index]), shared_cut)

    def jobs(self, batches: Iterable[list[TaskRow]], shelf: Shelf) -> Iterator[Batch | Staged]:
        for _, group in itertools.groupby(batches, self._kind):
            alike = list(group)
            spec, panel = self.shared_by(alike[0][0])
            for job in schedule(spec, ([*map(self.task, rows)] for rows in alike), panel):
                if isinstance(job, Staged) and spec.pretrain:
                    yield from shelf.through(spec, job)
                else:
                    yield job
