"""The step that sets a task's forecasts against what happened, and fills in its outcome."""

import functools
import json

import numpy as np

from armabench.core.errors import attempt
from armabench.core.forecast import DECILE_LEVELS, Forecast
from armabench.core.series import Array, Series
from armabench.data.processes.base import BuiltIn, Draw
from armabench.evaluation.asking import ask
from armabench.evaluation.backtest import actuals
from armabench.evaluation.metrics import PRETRAINING, ExpectedLosses, Optimum, Trial
from armabench.evaluation.scoring import score
from armabench.models import MODELS
from armabench.models.base import Role
from armabench.models.statistical.oracle import Oracle
from armabench.runner.blocks import draw_of, loaded_model, parsed_process, parsed_scheme
from armabench.runner.details import fit_details, lag_response, regressor_effects
from armabench.runner.forecasting import Forecasted
from armabench.runner.jobs import Batch, JobSpec, Task
from armabench.store.conventions import with_realised_divisor
from armabench.store.rows import DRAWN, OK, Details, Outcome, pack, pack_forecast, to_json


@functools.lru_cache(maxsize=2)  # all models of a replicate share it
def _optimal_forecast(draw: Draw, evaluation: str, origins: range) -> Forecast:
    series, scheme = draw.series, parsed_scheme(evaluation)
    optimum = draw.optimum.fit(series, scheme.context(0, rolling=True))
    found = ask(optimum, series, np.array(origins), scheme.horizon).with_levels(DECILE_LEVELS)
    return Forecast(found.mean, found.lower, found.upper, found.median)


@functools.lru_cache(maxsize=2)
def _expected_losses(draw: Draw, origins: range, horizon: int) -> ExpectedLosses:
    return draw.expected_losses(np.array(origins), horizon)


def optimal_forecast(spec: JobSpec, task: Task) -> Forecast | None:
    """Return what the oracle forecasts for another model's task, if its series is simulated."""
    draw = draw_of(spec, task)
    if draw is None or type(loaded_model(spec.model)[0]) is Oracle:
        return None
    return _optimal_forecast(draw, spec.evaluation, task.origins)


def _optimum(spec: JobSpec, task: Task, own: Forecast, actual: Array) -> Optimum | None:
    if (draw := draw_of(spec, task)) is None:
        return None
    optimal = optimal_forecast(spec, task) or own
    if spec.realised_divisor:
        return with_realised_divisor(optimal, actual)
    return Optimum(optimal, _expected_losses(draw, task.origins, task.horizon), draw.continuous)


def _shows_lags(spec: JobSpec) -> bool:
    process, role = parsed_process(spec.data), MODELS.load(json.loads(spec.model)["type"]).role
    is_linear = isinstance(process, BuiltIn) and process.lags_shown > 0
    return is_linear and role not in (Role.BASELINE, Role.FLOOR)


def _details(spec: JobSpec, task: Task, made: Forecasted, actual: Array) -> Details:
    (_, series, origins, scheme), run, forecast = made
    details, traits = Details(notes=list(run.summary.notes)), loaded_model(spec.model)[1]
    is_shared = traits.pooled and (task.data_seed is None or spec.pretrain)
    if run.summary.loss and (task.first or not is_shared):
        details["loss"] = list(map(dict, run.summary.loss))
    if task.detailed:
        test_errors = (actual - forecast.mean)[:, 0] if scheme.step == 1 else None
        details |= fit_details(run, parsed_scheme(spec.evaluation).window, test_errors)
        served = scheme.blocks(origins)[0]
        if traits.uses_regressors and (
            effects := regressor_effects(run, series, served, scheme.horizon)
        ):
            details["effects"] = effects
    if task.first and task.data_seed is not None and _shows_lags(spec):
        # It asks for forecasts that the backtest did not, so a failure here is not the task's.
        found = attempt(lag_response, run.first, parsed_process(spec.data), task.data_seed)
        if isinstance(found, list):
            details["lag_response"] = found
    return details


def scored_outcome(batch: Batch, task: Task, made: Forecasted) -> Outcome:
    (_, series, origins, scheme), run, forecast = made
    spec, summary, draw = batch.spec, run.summary, draw_of(batch.spec, task)
    actual = actuals(series.values, origins, scheme.horizon)
    training = Series(series.values[: origins[0]], series.period)
    trial = Trial(forecast, actual, training, _optimum(spec, task, forecast, actual))
    scores = score(trial, scheme.levels, spec.metric, scheme.overlap)
    shared = sum(learnt.seconds for learnt in batch.learnt) / batch.panel_size
    fit = {"loglik": summary.loglik, "aicc": summary.aicc, "fit_seconds": run.fit_seconds}
    fit |= {PRETRAINING: shared} if spec.pretrain else {"fit_seconds": run.fit_seconds + shared}
    drawn = {DRAWN + name: value for name, value in (draw.coefficients if draw else {}).items()}
    return Outcome(
        task.id,
        OK,
        "; ".join(summary.notes),
        summary.name,
        metrics=to_json(scores.overall | fit | drawn),
        by_step=to_json(scores.by_step if scheme.horizon > 1 else {}),
        details=to_json(_details(spec, task, made, actual)),
        forecast=pack_forecast(forecast, scheme.levels),
        losses=pack(scores.by_origin),
    )
