"""A record's unfinished tasks as jobs."""

import functools
import itertools
import json
from collections.abc import Iterator

from armabench.data import DATA
from armabench.data.processes.base import Simulated
from armabench.evaluation.scheme import Scheme
from armabench.models import MODELS
from armabench.models.compose.assembly import traits_of
from armabench.runner.jobs import Batch, JobSpec, Learnt, Staged, Task
from armabench.runner.panels import panel_jobs
from armabench.runner.preparing import job_spec
from armabench.store.rows import TaskRow, observed_of
from armabench.store.writer import Writer

DETAILED_SERIES = 20  # the first of a panel, whose fits the report can show


class Queue:
    def __init__(self, writer: Writer) -> None:
        self._writer, self._specs, self._real = writer, writer.spec_texts(), writer.real_series()
        self._sources = writer.meta()["sources"]
        self._data_of = {index: data for data, ids in self._real.items() for index in ids}
        self._series = functools.lru_cache(maxsize=128)(self._read_series)
        self._spec = functools.lru_cache(maxsize=256)(self._make_spec)
        self._process = functools.lru_cache(maxsize=8)(
            lambda data: DATA.build(json.loads(self._specs[data]))
        )
        self._needs_panel = functools.cache(
            lambda model: traits_of(MODELS.build(json.loads(self._specs[model]))).learns_across
        )
        self._prepared: dict[int, bytes | None] = {}

    def _read_series(self, series_id: int) -> tuple[int, Task]:
        """Its data block, and what every task on it shares."""
        row = self._writer.series(series_id)
        task = Task(0, observed_of(row), 0, data_seed=row.seed)
        if row.seed is None:
            place = series_id - self._real[row.data][0]
            return row.data, task._replace(detailed=place < DETAILED_SERIES, first=place == 0)
        if series_id not in self._prepared:
            process = self._process(row.data)
            assert isinstance(process, Simulated)
            self._prepared[series_id] = process.prepared(row.seed)
        return row.data, task._replace(process=self._prepared.get(series_id))

    def _make_spec(self, label: str, model: int, evaluation: int, data: int) -> JobSpec:
        specs, several = self._specs, len(self._real.get(data, ())) > 1
        spec = job_spec(label, specs[model], specs[evaluation], specs[data], 0, several=several)
        return spec._replace(earlier_estimators=self._writer.earlier_estimators)

    def _batch(self, rows: list[TaskRow], learnt: list[Learnt]) -> Batch:
        first, data = rows[0], self._series(rows[0].series)[0]
        spec = self._spec(first.label, first.model, first.evaluation, data)
        tasks = [self._series(r.series)[1]._replace(id=r.id, test_start=r.test_start) for r in rows]
        return Batch(spec._replace(seed=first.seed), tasks, learnt, len(self._real.get(data, [0])))

    def _panel_of(self, rows: list[TaskRow]) -> tuple[int, ...] | None:
        first, data = rows[0], self._data_of.get(rows[0].series)
        if data is None or len(self._real[data]) == 1 or not self._needs_panel(first.model):
            return None
        return data, first.model, first.evaluation, first.seed

    def _staged(self, data: int, batches: list[list[TaskRow]]) -> Staged:
        first, ids = batches[0][0], self._real[data]
        jobs = panel_jobs(
            self._batch([first], []).spec,
            Scheme.model_validate(json.loads(self._specs[first.evaluation])),
            lambda index: self._series(ids[index])[1].series,
            self._writer.test_starts(first, ids),
            shared_cut=self._sources[str(data)]["shared_cut"],
        )
        return Staged(jobs, lambda learnt: (self._batch(rows, learnt) for rows in batches))

    def __iter__(self) -> Iterator[Batch | Staged]:
        for panel, batches in itertools.groupby(self._writer.pending(), self._panel_of):
            if panel:
                yield self._staged(panel[0], list(batches))
            else:
                yield from (self._batch(rows, []) for rows in batches)
