"""Forecasting past the end of the data, as jobs on the same pools as any backtest."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from armabench.core.errors import InputError
from armabench.core.family import PRETRAIN_ON_REAL_DATA
from armabench.core.forecast import Forecast, Levels
from armabench.core.observer import Observer
from armabench.core.seeds import canonical
from armabench.core.series import Array, Positions
from armabench.data.calendars.holidays import Holidays
from armabench.data.real.observed import Loaded, Observed
from armabench.evaluation.scheme import Scheme
from armabench.models import MODELS
from armabench.models.base import Model
from armabench.models.compose.assembly import traits_of
from armabench.runner.dispatch import dispatch
from armabench.runner.jobs import JobSpec, Task
from armabench.runner.pools import Pool
from armabench.runner.preparing import batch_size, compile_kernels, job_spec
from armabench.runner.scheduling import Panel, schedule
from armabench.store.record import Progress
from armabench.store.rows import OK, Outcome, unpack

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Request:
    """Which model is to forecast which data."""

    loaded: Loaded
    data: str  # this block and the model's are JSON text
    label: str
    model: str
    seed: int
    window: int | None = None
    metric: str | None = None
    quantiles: tuple[float, ...] = ()

    @property
    def options(self) -> Model:
        return MODELS.build(json.loads(self.model))

    @property
    def holidays(self) -> Holidays | None:
        data = json.loads(self.data)
        return Holidays(data["holidays"], data.get("dated_by")) if data.get("holidays") else None


class Future(NamedTuple):
    """The steps to come of one series."""

    steps: Positions  # how many positions ahead each lies; a clock change can skip or repeat one
    times: "np.ndarray | pd.DatetimeIndex"


class SeriesForecast(NamedTuple):
    place: int  # among the series that were read
    series: Observed
    times: "np.ndarray | pd.DatetimeIndex"
    forecast: Forecast
    quantiles: dict[float, Array]
    fitted: str
    notes: list[str]
    checked: bool  # as in `FitSummary`


@dataclass(frozen=True)
class Forecasts:
    loaded: Loaded
    label: str
    levels: list[float]
    made: list[SeriesForecast]
    outcomes: list[Outcome]  # for every series
    discontinued: int  # how many of the problems are only series that had ended

    def problems(self) -> list[str]:
        pairs = zip(self.loaded.series, self.outcomes, strict=True)
        return [f"{series.name} {o.status}: {o.message}" for series, o in pairs if o.status != OK]


def _missing_known(series: Observed, future: Future, *, several: bool) -> str:
    """Say which known column has no value at some step to come, if any has none."""
    for name, column in series.known.items():
        ahead = np.append(column[len(series.values) :], np.nan).take(future.steps, mode="clip")
        if np.isnan(ahead).any():
            when = str(future.times[int(np.isnan(ahead).argmax())]).replace("T", " ")
            whose = f" for {series.name}" if several else ""
            return f"{name.partition('=')[0]} is known ahead, and has no value{whose} on {when}"
    return ""


def tasks_ahead(
    request: Request, horizon: int, *, needs_known: bool
) -> Iterator[tuple[Task, Future]]:
    """Yield a task for each series, with one origin at its end.

    With `needs_known`, raise InputError unless the known columns reach over the horizon.
    """
    every, holidays = request.loaded.series, request.holidays
    futures: dict[tuple[int, int], Future] = {}  # a panel's series share their timelines
    for index, series in enumerate(every):
        if not (end := len(series.values)):
            none = Future(np.arange(0), np.arange(0))
            yield Task(index, series, range(0), horizon, "there are no values to fit on"), none
            continue
        if (key := (id(series.timeline), end)) not in futures:
            futures[key] = Future(*series.timeline.ahead(end, horizon))
        reach = max(int(futures[key].steps.max()) + 1, horizon)
        series = series.with_holidays(holidays, reach)
        missing = (
            _missing_known(series, futures[key], several=len(every) > 1) if needs_known else ""
        )
        # One that ended before the others was discontinued, and must not hold them up.
        if missing and not (len(every) > 1 and np.isnan(series.values[-1])):
            raise InputError(
                f"{missing}. Add rows with blank values after the last date, or give them with "
                "--future FILE; or lower the horizon, or move the column to past"
            )
        skipped = missing and f"it ended earlier; {missing}"
        yield Task(index, series, range(end, end + 1), reach, skipped), futures[key]


def spec_ahead(request: Request, scheme: Scheme) -> JobSpec:
    scheme = scheme.model_copy(update={"window": request.window, "metric": request.metric})
    metric = scheme.ranking(simulated=False, several=len(request.loaded.series) > 1)
    evaluation = canonical(scheme.model_dump())
    spec = job_spec(request.label, request.model, evaluation, request.data, request.seed, metric)
    if spec.pretrain and "T" not in json.loads(request.data):
        raise InputError(f"{request.label}: {PRETRAIN_ON_REAL_DATA}")
    return spec._replace(is_scored=False, quantiles=request.quantiles)


def _warn_of_holidays(request: Request, horizon: int, observer: Observer) -> None:
    if holidays := request.holidays:
        ends = {(s.timeline, len(s.values)) for s in request.loaded.series if len(s.values)}
        spans = (timeline.raw(end + np.array([0, horizon - 1])) for timeline, end in ends)
        for warning in holidays.coverage_warning(spans):
            request.loaded.account.warnings.append(warning)
            observer.note(f"WARNING: {warning}.")


def _unpacked(
    task: Task, future: Future, outcome: Outcome, levels: Levels, chances: Sequence[float]
) -> SeriesForecast:
    mean, median, *rest = unpack(outcome.forecast).reshape(-1, task.horizon)[:, future.steps]
    ends, quantiles = rest[: 2 * len(levels)], rest[2 * len(levels) :]
    lower, upper = (dict(zip(levels, ends[side::2], strict=True)) for side in (0, 1))
    return SeriesForecast(
        task.id,
        task.series,
        future.times,
        Forecast(mean, lower, upper, median),
        dict(zip(chances, quantiles, strict=True)),
        outcome.fitted,
        **json.loads(outcome.details),
    )


def forecast_future(request: Request, scheme: Scheme, pool: Pool, observer: Observer) -> Forecasts:
    loaded, model = request.loaded, request.options
    needs_known = traits_of(model).uses_regressors
    tasks, futures = zip(
        *tasks_ahead(request, scheme.horizon, needs_known=needs_known), strict=True
    )
    _warn_of_holidays(request, scheme.horizon, observer)
    compile_kernels([json.loads(request.model)], [], observer)
    size = batch_size(model, len(tasks), sum(len(task.series.values) for task in tasks))
    batches = (tasks[first : first + size] for first in range(0, len(tasks), size))
    panel = Panel(len(tasks), tasks.__getitem__, loaded.shared_cut)
    outcomes: list[Outcome] = []
    jobs = schedule(spec_ahead(request, scheme), batches, panel)
    dispatch(jobs, pool, outcomes.extend, observer, Progress(len(tasks), 0, 0))
    outcomes.sort(key=lambda outcome: outcome.task)
    made = [
        _unpacked(task, future, outcome, scheme.levels, request.quantiles)
        for task, future, outcome in zip(tasks, futures, outcomes, strict=True)
        if outcome.status == OK
    ]
    discontinued = sum(bool(task.skipped and task.origins) for task in tasks)
    return Forecasts(loaded, request.label, scheme.levels, made, outcomes, discontinued)
