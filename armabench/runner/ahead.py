"""Forecasting past the end of the data, as tasks on the same pools as any backtest."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from armabench.analysis.long_tables import forecast_columns, long_frame
from armabench.core.contract import Forecast
from armabench.core.observer import Observer
from armabench.core.seeds import canonical
from armabench.data.observed import Observed
from armabench.evaluation.scheme import Scheme
from armabench.runner.dispatch import dispatch
from armabench.runner.lifecycle import compile_if_needed
from armabench.runner.pools import Pool
from armabench.store.rows import OK, Outcome, Task, pack, unpack_forecast


@dataclass(frozen=True)
class Request:
    series: list[Observed]
    label: str
    model: str  # a spec
    seed: int
    window: int | None = None


@dataclass(frozen=True)
class Ahead:
    forecasts: list[tuple[Observed, Forecast]]
    outcomes: list[tuple[Observed, Outcome]]
    levels: list[float]

    def frame(self) -> pd.DataFrame:
        parts = [
            {"time": series.timeline.at(len(series.values) + np.arange(len(forecast.mean)))}
            | forecast_columns(forecast, self.levels)
            for series, forecast in self.forecasts
        ]
        return long_frame(pd.DataFrame({"series": [s.name for s, _ in self.forecasts]}), parts)

    def problems(self) -> list[str]:
        return [f"{s.name} {o.status}: {o.message}" for s, o in self.outcomes if o.status != OK]


def forecast_ahead(request: Request, scheme: Scheme, pool: Pool, observer: Observer) -> Ahead:
    evaluation = canonical(scheme.model_dump() | {"window": request.window})
    spec = json.loads(request.model)
    compile_if_needed([spec], observer)
    tasks = (
        Task(
            index, request.label, request.model, evaluation, "", None, pack(series.values),
            series.period, None, request.seed, spec["timeout"],
        )
        for index, series in enumerate(request.series)
    )  # fmt: skip
    outcomes: dict[int, Outcome] = {}

    def keep(batch: Sequence[Outcome]) -> None:
        outcomes.update((outcome.task, outcome) for outcome in batch)

    dispatch(tasks, pool, keep, observer, (len(request.series), 0, 0))
    paired = [(series, outcomes[index]) for index, series in enumerate(request.series)]
    forecasts = [
        (series, unpack_forecast(outcome.forecast, scheme.horizon, scheme.levels).map(np.ravel))
        for series, outcome in paired
        if outcome.forecast
    ]
    return Ahead(forecasts, paired, scheme.levels)
