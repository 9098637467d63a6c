"""The step that fits and forecasts. It is the same for a backtest and for the future."""

import functools
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from armabench.core.errors import SkipTask, attempt
from armabench.core.forecast import Forecast
from armabench.core.series import Positions, Series
from armabench.core.tree import Forecaster
from armabench.evaluation.backtest import Backtest, backtest, backtest_batch, floored
from armabench.evaluation.scheme import Scheme
from armabench.models.statistical.oracle import FittedOracle, Oracle
from armabench.runner.blocks import draw_of, loaded_model, parsed_process, scheme_of
from armabench.runner.jobs import Batch, JobSpec, PanelJob, Task
from armabench.runner.pretraining import draw_family


class Case(NamedTuple):
    """A task as a backtest takes it."""

    forecasters: Forecaster | Sequence[Forecaster]
    series: Series
    origins: Positions
    scheme: Scheme


class Forecasted(NamedTuple):
    case: Case
    run: Backtest
    forecast: Forecast  # the run's, cut off at 0 where the data asks for that


def learn_across(job: PanelJob) -> Forecaster:
    if job.spec.pretrain:
        return loaded_model(job.spec.model)[0].fit_panel(draw_family(job), job.context)
    if not job.panel:
        raise SkipTask("no series has values before the earliest cut; set align: ends")
    return loaded_model(job.spec.model)[0].fit_panel(job.panel, job.context)


@functools.lru_cache(maxsize=2)
def _unpickled(forecaster: bytes) -> Forecaster:
    learnt: Forecaster = pickle.loads(forecaster)
    return learnt


def case_of(spec: JobSpec, task: Task, learnt: Sequence[Forecaster] = ()) -> Case:
    """Put together what a task forecasts, and with what. `learnt` has one for each fit."""
    if task.skipped:
        raise SkipTask(task.skipped)
    tree, scheme, observed = loaded_model(spec.model)[0], scheme_of(spec, task.horizon), task.series
    origins = np.arange(task.origins.start, task.origins.stop, task.origins.step)
    if len(learnt) == 1:  # one serves every fit
        tree, learnt = learnt[0], ()
    if (draw := draw_of(spec, task)) is None:
        beyond = max(task.origins[-1] + task.horizon - len(observed.values), 0)
        return Case(learnt or tree, observed.as_series(beyond), origins, scheme)
    if isinstance(tree, FittedOracle):
        tree = tree.knowing(parsed_process(spec.data).floor())
    elif isinstance(tree, Oracle):
        tree = tree.knowing(draw.optimum)
        scheme = scheme.model_copy(update={"window": None, "refit": "never"})
    return Case(tree, replace(draw.series, name=observed.name), origins, scheme)


def _finished(spec: JobSpec, case: Case, run: Backtest) -> Forecasted:
    forecast = floored(run.forecast, case.series.values, case.origins, spec.non_negative)
    return Forecasted(case, run, forecast)


def _alone(spec: JobSpec, task: Task, learnt: Sequence[Forecaster]) -> Forecasted:
    case = case_of(spec, task, learnt)
    return _finished(spec, case, backtest(*case, spec.seed))


def _together(batch: Batch, learnt: Sequence[Forecaster]) -> dict[int, Forecasted | Exception]:
    """Forecast, by task, those series with one origin and the usual horizon in a single call."""
    spec, horizon = batch.spec, min(task.horizon for task in batch.tasks)
    tasks = [
        t for t in batch.tasks if len(t.origins) == 1 and t.horizon == horizon and not t.skipped
    ]
    cases = [case_of(spec, task, learnt) for task in tasks]
    forecaster = learnt[0] if learnt else loaded_model(spec.model)[0]
    ends = [(case.series, int(case.origins[0])) for case in cases]
    runs = backtest_batch(forecaster, ends, scheme_of(spec, horizon), spec.seed)
    return {
        task.id: _finished(spec, case, run) if isinstance(run, Backtest) else run
        for task, case, run in zip(tasks, cases, runs, strict=True)
    }


def forecast_tasks(batch: Batch) -> Iterator[Forecasted | Exception]:
    """Yield each task's forecasts, or the error that it failed with."""
    learnt = [_unpickled(one.forecaster) for one in batch.learnt]
    in_batches = len(batch.tasks) > 1 and loaded_model(batch.spec.model)[1].forecasts_in_batches
    done = _together(batch, learnt) if in_batches else {}
    for task in batch.tasks:
        yield done.pop(task.id) if task.id in done else attempt(_alone, batch.spec, task, learnt)
