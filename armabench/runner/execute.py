"""A worker's job, from its blocks to its result: learn across series, forecast, score."""

import functools
import pickle
import time
import warnings
from collections.abc import Callable

import numpy as np

from armabench.core.errors import LookAheadError, SkipTask, attempt, describe
from armabench.core.forecast import probabilities
from armabench.core.garbage import collection_paused
from armabench.core.plugins import receive_given
from armabench.evaluation.audit import differ, numbers_of
from armabench.evaluation.conformance import OTHERS_FUTURES
from armabench.models.features.regressors import novelties
from armabench.runner.blocks import draw_of, loaded_model
from armabench.runner.forecasting import Forecasted, forecast_tasks, learn_across
from armabench.runner.jobs import Batch, Job, Learnt, PanelJob, Result, Task, failure
from armabench.runner.scoring import optimal_forecast, scored_outcome
from armabench.store.rows import FAILED, OK, SKIPPED, Drawn, Outcome, pack, to_json


@functools.lru_cache(maxsize=1)  # a cluster's worker outlives a run, and a name may be reused
def _receive(classes: bytes) -> None:
    receive_given(pickle.loads(classes))


def _status_of(error: BaseException) -> tuple[str, str]:
    return (SKIPPED if isinstance(error, SkipTask) else FAILED), describe(error)[:2000]


def _learn(job: PanelJob) -> Learnt:
    import cloudpickle

    began = time.process_time()
    return Learnt(
        forecaster=cloudpickle.dumps(learn_across(job)), seconds=time.process_time() - began
    )


def _unscored_outcome(batch: Batch, task: Task, made: Forecasted) -> Outcome:
    """Hand a forecast of the future back, with what its reader should know."""
    summary, levels = made.run.summary, made.case.scheme.levels
    uses_regressors = loaded_model(batch.spec.model)[1].uses_regressors
    notes = [*summary.notes, *(novelties(made.run.first.history) if uses_regressors else ())]
    details = to_json({"notes": notes, "checked": summary.checked})
    chances = np.append(probabilities(levels), batch.spec.quantiles)
    forecast = pack([made.forecast.mean, *made.forecast.quantile(chances)])
    return Outcome(task.id, OK, fitted=summary.name, details=details, forecast=forecast)


def _audit_across(batch: Batch, task: Task, before: Forecasted) -> None:
    """Forecast a series again, now that a plug-in has met the others' later values."""
    (after,) = forecast_tasks(batch._replace(tasks=[task]))
    if isinstance(after, Exception):
        raise after
    past = before.case.series.values[: task.origins[0]]
    if differ(numbers_of(after.forecast), numbers_of(before.forecast), past):
        raise LookAheadError(OTHERS_FUTURES)


def _outcomes(batch: Batch) -> list[Outcome]:
    finish = scored_outcome if batch.spec.is_scored else _unscored_outcome
    outcomes, first, succeeded = [], None, 0
    for task, made in zip(batch.tasks, forecast_tasks(batch), strict=True):
        outcome = made if isinstance(made, Exception) else attempt(finish, batch, task, made)
        if isinstance(outcome, Exception):
            outcome = Outcome(task.id, *_status_of(outcome))
        if isinstance(made, Forecasted):
            first, succeeded = first or (task, made), succeeded + 1
        draw = draw_of(batch.spec, task)
        outcomes.append(outcome._replace(simulated=Drawn.of(draw.series)) if draw else outcome)
    if first and succeeded > 1 and batch.learnt and loaded_model(batch.spec.model)[1].users_model:
        _audit_across(batch, *first)
    return outcomes


def execute(job: Job, ready: Callable[[], None] = lambda: None) -> Result:
    """Run a job, and never raise: a model that fails is a row with its reason.

    `ready` is called where a timeout starts to count: after the imports, the simulation and the
    optimal forecast, which a worker may or may not have done before.
    """
    try:
        with collection_paused():
            if job.spec.classes:
                _receive(job.spec.classes)
            loaded_model(job.spec.model)
        with warnings.catch_warnings(action="ignore"):  # a bad result is caught, and is a row
            if isinstance(job, PanelJob):
                ready()
                return _learn(job)
            if lost := next((learnt for learnt in job.learnt if learnt.status != OK), None):
                return failure(job, lost.status, lost.message)
            optimal_forecast(job.spec, job.tasks[0])  # a job with a timeout has only this task
            ready()
            return _outcomes(job)
    except (Exception, SystemExit) as error:
        return failure(job, *_status_of(error))
