"""From tasks to jobs, for `run` and `forecast` alike.

A model that learns across series does so first, on training parts that are cut so that none holds
another's future.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from armabench.core.errors import SkipTask
from armabench.core.sampling import shuffled_by_content
from armabench.core.series import Array, Positions, Series
from armabench.data.real.observed import Observed
from armabench.evaluation.backtest import training_start
from armabench.runner.blocks import scheme_of
from armabench.runner.jobs import Batch, JobSpec, Learnt, PanelJob, Staged, Task

MOST_SERIES, MOST_POINTS = 5000, 3_000_000


class Panel(NamedTuple):
    """All series of a data block, whether or not their tasks are still to be done."""

    size: int
    task_at: Callable[[int], Task]
    shared_cut: bool  # whether all stop at the date of the earliest origin that a fit serves


def _sample(lengths: Positions, training_part: Callable[[int], Array]) -> Sequence[int]:
    if len(lengths) <= MOST_SERIES and lengths.sum() <= MOST_POINTS:
        return range(len(lengths))
    order = shuffled_by_content(map(training_part, range(len(lengths))))[:MOST_SERIES]
    fitting = max(int(np.count_nonzero(np.cumsum(lengths[order]) <= MOST_POINTS)), 2)
    return sorted(order[:fitting].tolist())


def _panel_jobs(spec: JobSpec, panel: Panel) -> Iterator[PanelJob]:
    """Yield a job for each fit."""
    stops, lengths, dates, rolling, horizon = [], [], dict[int, int](), False, 1
    for task in map(panel.task_at, range(panel.size)):
        stops.append(own := scheme_of(spec, task.horizon).fit_origins(task.origins))
        lengths.append(len(task.series.values))
        rolling, horizon = rolling or len(task.origins) > 1, max(horizon, task.horizon)
        if panel.shared_cut and own:
            for fit, date in enumerate(task.series.timeline.raw(np.array(own)).tolist()):
                dates[fit] = min(dates.get(fit, date), date)

    def stop_of(index: int, series: Observed, fit: int) -> int:
        times, own = series.timeline.times, stops[index]
        if panel.shared_cut and times is not None:
            return min(int(times.searchsorted(dates[fit])), len(series.values))
        return own[min(fit, len(own) - 1)] if own else 0

    def first_part(index: int) -> Array:
        series = panel.task_at(index).series
        return series.values[: stop_of(index, series, 0)]

    sample = [(i, panel.task_at(i).series) for i in _sample(np.array(lengths), first_part)]
    scheme = scheme_of(spec, horizon)
    for fit in range(max(map(len, stops))):
        parts: list[Series] = []
        for index, series in sample:
            stop = stop_of(index, series, fit)
            with contextlib.suppress(SkipTask):  # it has no value yet, and so nothing to teach
                start = training_start(series.values, stop, scheme.window)
                parts.append(series.as_series(horizon).until(stop, horizon, start))
        yield PanelJob(spec, parts, scheme.context(spec.seed, rolling=rolling))


def schedule(
    spec: JobSpec, batches: Iterable[Sequence[Task]], panel: Panel
) -> Iterator[Batch | Staged]:
    """Yield the jobs of one model on one data block."""

    def given(learnt: Sequence[Learnt]) -> Iterator[Batch]:
        return (Batch(spec, tasks, learnt, panel.size) for tasks in batches)

    if spec.pretrain:  # its worker draws the series
        task = panel.task_at(0)
        context = scheme_of(spec, task.horizon).context(spec.seed, rolling=len(task.origins) > 1)
        yield Staged(iter([PanelJob(spec, (), context)]), given)
    elif panel.size > 1 and spec.learns_across:
        yield Staged(_panel_jobs(spec, panel), given)
    else:
        yield from given(())
