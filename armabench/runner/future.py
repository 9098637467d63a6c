"""Forecasting past the end of the data, as jobs on the same pools as any backtest."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from armabench.core.errors import InputError
from armabench.core.forecast import Forecast
from armabench.core.observer import Observer
from armabench.core.seeds import canonical
from armabench.core.series import Positions
from armabench.data.calendars.holidays import Holidays
from armabench.data.real.observed import Loaded, Observed
from armabench.evaluation.scheme import Scheme
from armabench.models import MODELS
from armabench.models.base import Model
from armabench.models.compose.assembly import traits_of
from armabench.runner.dispatch import dispatch
from armabench.runner.jobs import Batch, Learnt, Staged, Task
from armabench.runner.panels import panel_jobs
from armabench.runner.pools import Pool
from armabench.runner.preparing import batch_size, compile_kernels, job_spec
from armabench.store.record import Progress
from armabench.store.rows import OK, SKIPPED, Outcome, unpack_forecast

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Request:
    loaded: Loaded
    data: str  # specs
    label: str
    model: str
    seed: int
    window: int | None = None
    metric: str | None = None

    @property
    def options(self) -> Model:
        return MODELS.build(json.loads(self.model))


class SeriesForecast(NamedTuple):
    place: int  # among the series that were read
    series: Observed
    times: "np.ndarray | pd.DatetimeIndex"
    forecast: Forecast


@dataclass(frozen=True)
class Forecasts:
    loaded: Loaded
    label: str
    levels: list[float]
    made: list[SeriesForecast]
    outcomes: list[Outcome]  # for every series
    discontinued: int  # how many of the problems are only series that had ended
    calibrated: bool  # whether the model set its intervals from errors inside the training part

    def problems(self) -> list[str]:
        pairs = zip(self.loaded.series, self.outcomes, strict=True)
        return [f"{series.name} {o.status}: {o.message}" for series, o in pairs if o.status != OK]


def _missing_known(
    series: Observed, steps: Positions, times: "np.ndarray | pd.DatetimeIndex", several: bool
) -> str | None:
    for name, column in series.known.items():
        ahead = np.append(column[len(series.values) :], np.nan).take(steps, mode="clip")
        if np.isnan(ahead).any():
            when = str(times[int(np.isnan(ahead).argmax())]).replace("T", " ")
            whose = f" for {series.name}" if several else ""
            return f"{name.partition('=')[0]} is known ahead, and has no value{whose} on {when}"
    return None


def forecast_future(request: Request, scheme: Scheme, pool: Pool, observer: Observer) -> Forecasts:
    loaded, data, model = request.loaded, json.loads(request.data), request.options
    scheme = scheme.model_copy(update={"window": request.window, "metric": request.metric})
    traits = traits_of(model)
    several, tasks, futures = len(loaded.series) > 1, [], {}
    outcomes: dict[int, Outcome] = {}
    holidays = Holidays(data["holidays"], data.get("dated_by")) if data.get("holidays") else None
    for index, series in enumerate(loaded.series):
        key, horizon = (id(series.timeline), len(series.values)), None
        if key[1]:
            if key not in futures:
                futures[key] = series.timeline.ahead(key[1], scheme.horizon)
            steps, times = futures[key]
            horizon = int(steps.max()) + 1 if steps.max() >= scheme.horizon else None
            series = series.with_holidays(holidays, horizon or scheme.horizon)
            if traits.uses_regressors and (
                missing := _missing_known(series, steps, times, several)
            ):
                # One that ended before the others was discontinued, and must not hold them up.
                if not (several and np.isnan(series.values[-1])):
                    raise InputError(
                        f"{missing}. Add rows with blank values after the last date, or give them "
                        "with --future FILE; or lower the horizon, or move the column to past"
                    )
                outcomes[index] = Outcome(index, SKIPPED, f"it ended earlier; {missing}")
        tasks.append(Task(index, series, None, horizon))
    if holidays:
        ahead = {(s.timeline, len(s.values)) for s in loaded.series if len(s.values)}
        for warning in holidays.coverage_warning(
            t.raw(n + np.array([0, scheme.horizon - 1])) for t, n in ahead
        ):
            loaded.account.warnings.append(warning)
            observer.note(f"WARNING: {warning}.")
    compile_kernels([json.loads(request.model)], [], observer)
    spec = job_spec(
        request.label,
        request.model,
        canonical(scheme.model_dump()),
        request.data,
        request.seed,
        several=several,
    )
    size = batch_size(model, len(tasks), sum(len(task.series.values) for task in tasks))

    discontinued = len(outcomes)
    wanted = [task for task in tasks if task.id not in outcomes]

    def batches(learnt: list[Learnt]) -> Iterator[Batch]:
        return (Batch(spec, wanted[i : i + size], learnt) for i in range(0, len(wanted), size))

    work: Iterator[Batch | Staged] = batches([])
    if several and traits.learns_across:
        longest = scheme.model_copy(
            update={"horizon": max(t.horizon or scheme.horizon for t in tasks)}
        )
        first = panel_jobs(
            spec._replace(evaluation=canonical(longest.model_dump())), longest,
            lambda index: tasks[index].series, [None] * len(tasks), shared_cut=loaded.shared_cut,
        )  # fmt: skip
        work = iter([Staged(first, batches)])
    dispatch(
        work,
        pool,
        lambda done: outcomes.update((o.task, o) for o in done),
        observer,
        Progress(len(wanted), 0, 0),
    )
    made = []
    for task, series in zip(tasks, loaded.series, strict=True):
        if content := outcomes[task.id].forecast:
            steps, times = futures[id(series.timeline), len(series.values)]
            forecast = unpack_forecast(content, task.horizon or scheme.horizon, scheme.levels)
            made.append(
                SeriesForecast(task.id, series, times, forecast.pick(itemgetter((0, steps))))
            )
    return Forecasts(
        loaded,
        request.label,
        scheme.levels,
        made,
        [outcomes[t.id] for t in tasks],
        discontinued,
        model.calibrate,
    )
