"""One task's first fit, made in the caller's process so that the caller can keep it."""

import contextlib
import sys
import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from armabench.core.forecast import Forecast
from armabench.core.seeds import keeping_global_generators
from armabench.evaluation.asking import ask
from armabench.evaluation.backtest import Fit, fit_before, floored
from armabench.runner.blocks import loaded_model
from armabench.runner.forecasting import case_of, learn_across
from armabench.runner.jobs import JobSpec, Staged, Task
from armabench.runner.scheduling import Panel, schedule


@contextlib.contextmanager
def _as_in_a_worker() -> Iterator[None]:
    """Give torch one thread, since its sums depend on how many it has, and leave no trace."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(keeping_global_generators())
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        yield


def fit_here(spec: JobSpec, task: Task, panel: Panel) -> Fit:
    loaded_model(spec.model)  # with torch, if it needs that
    with _as_in_a_worker():
        job = next(schedule(spec, [[task]], panel))
        learnt = [learn_across(next(job.first))] if isinstance(job, Staged) else []
        forecasters, series, origins, scheme = case_of(spec, task, learnt)
        first = forecasters[0] if isinstance(forecasters, Sequence) else forecasters
        context = scheme.context(spec.seed, rolling=len(origins) > 1)
        return fit_before(first, series, int(origins[0]), scheme, context)


def forecast_here(spec: JobSpec, task: Task, fit: Fit) -> Forecast:
    """Forecast from the task's first origin, with a fit that was made before it."""
    with _as_in_a_worker():
        series, origin = case_of(spec, task).series, task.origins[0]
        found = ask(fit.fitted, series.between(fit.start, origin), origin - fit.start, task.horizon)
    return floored(found, series.values, np.array([origin]), spec.non_negative)
