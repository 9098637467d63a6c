"""One task, from its specs to its outcome. Runs in a worker process."""

import functools
import gc
import json
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from armabench.core.contract import Array, Series, validation_size
from armabench.core.errors import SkipTask, describe
from armabench.data import DATA
from armabench.evaluation.asking import from_origins
from armabench.evaluation.backtest import Backtest, actuals, backtest
from armabench.evaluation.metrics import mase_scale, score
from armabench.evaluation.scheme import Scheme
from armabench.evaluation.white_noise import check_white_noise
from armabench.models import MODELS
from armabench.models.assembly import assemble, load_libraries
from armabench.models.base import Model
from armabench.models.oracle import Known, Oracle
from armabench.store.rows import (
    FAILED,
    OK,
    SKIPPED,
    Outcome,
    Task,
    pack,
    pack_forecast,
    to_json,
    unpack,
)

# Specs are JSON text, so they serve as cache keys: neighbouring tasks share most of their work.


@functools.lru_cache(maxsize=64)
def _model(spec: str) -> Any:
    model = MODELS.build(json.loads(spec))
    load_libraries(model)
    return model


@functools.lru_cache(maxsize=64)
def _scheme(spec: str) -> Scheme:
    return Scheme.model_validate(json.loads(spec))


@functools.lru_cache(maxsize=64)
def _process(spec: str) -> Any:
    return DATA.build(json.loads(spec))


@functools.lru_cache(maxsize=2)
def _simulated(spec: str, seed: int) -> Array:
    values: Array = _process(spec).from_seed(seed)
    return values


@functools.lru_cache(maxsize=2)
def _optimal(spec: str, seed: int, evaluation: str, test_start: int) -> Array:
    process, scheme = _process(spec), _scheme(evaluation)
    series = Series(_simulated(spec, seed), process.season)
    origins = scheme.origins(test_start, len(series))
    return from_origins(process.optimum(), series, origins, scheme.horizon, ()).mean


def _details(run: Backtest, window: int | None, test_errors: Array | None) -> dict[str, Any]:
    """What the report tells about a fit. `window` keeps the oracle to others' validation points."""
    summary, history = run.summary, run.first_history
    details: dict[str, Any] = {"notes": list(summary.notes), **summary.tables()}
    if (residuals := run.residuals()) is not None:
        tail = residuals[-max(validation_size(min(len(history), window or len(history))), 1) :]
        if len(tail := tail[~np.isnan(tail)]):
            details["validation_mse"] = float(np.mean(tail**2))
        source, check = "training", check_white_noise(residuals, history.period, summary.arma_terms)
    else:
        source = "test"
        check = None if test_errors is None else check_white_noise(test_errors, history.period)
    if check:
        details["residuals"] = vars(check) | {"source": source, "verdict": check.verdict}
    return details


def _evaluate(task: Task, series: Series, model: Model, ready: Callable[[], None]) -> Outcome:
    assert task.test_start is not None
    scheme = _scheme(task.evaluation)
    origins = scheme.origins(task.test_start, len(series))
    actual = actuals(series.values, origins, scheme.horizon)
    if np.isnan(actual).all():
        raise SkipTask("the test part holds no values to score")
    optimal = None
    if task.data_seed is not None and not isinstance(model, Oracle):
        optimal = _optimal(task.data, task.data_seed, task.evaluation, task.test_start)
    ready()
    if isinstance(model, Oracle):
        whole_past = scheme.model_copy(update={"window": None, "refit": "never"})
        run = backtest(Known(_process(task.data).optimum()), series, origins, whole_past, 0)
        optimal = run.forecast.mean
    else:
        run = backtest(assemble(model), series, origins, scheme, task.seed)
    training = Series(series.values[: task.test_start], series.period)
    metrics, by_step = score(run.forecast, actual, optimal, mase_scale(training))
    summary = run.summary
    fit = {"loglik": summary.loglik, "aicc": summary.aicc, "fit_seconds": run.fit_seconds}
    test_errors = (actual - run.forecast.mean)[:, 0] if scheme.step == 1 else None
    return Outcome(
        task.id,
        OK,
        message="; ".join(summary.notes),
        fitted=summary.name,
        metrics=to_json(metrics | fit),
        by_step=to_json(by_step if scheme.horizon > 1 else {}),
        details=to_json(_details(run, scheme.window, test_errors)),
        forecast=pack_forecast(run.forecast, scheme.levels),
    )


def _forecast_ahead(task: Task, series: Series, model: Model, ready: Callable[[], None]) -> Outcome:
    scheme = _scheme(task.evaluation)
    ready()
    run = backtest(assemble(model), series, np.array([len(series)]), scheme, task.seed)
    forecast = pack_forecast(run.forecast, scheme.levels)
    return Outcome(task.id, OK, "; ".join(run.summary.notes), run.summary.name, forecast=forecast)


def execute(task: Task, ready: Callable[[], None] = lambda: None) -> Outcome:
    """Never raises: a model that fails is a row with its reason.

    `ready` is called where a timeout starts to count: after the imports and the simulation, which
    a worker may or may not have done before.
    """
    simulated = None
    try:
        gc.disable()  # collecting while torch or pmdarima is imported adds a fifth to that time
        model = _model(task.model)
        gc.enable()
        if task.data_seed is not None:
            simulated = pack(_simulated(task.data, task.data_seed))
        series = Series(unpack(simulated or task.points or b""), task.period)
        job = _forecast_ahead if task.test_start is None else _evaluate
        with warnings.catch_warnings(action="ignore"):  # a bad result is caught, and is a row
            outcome = job(task, series, model, ready)
    except SkipTask as reason:
        outcome = Outcome(task.id, SKIPPED, describe(reason))
    except (Exception, SystemExit) as error:
        outcome = Outcome(task.id, FAILED, describe(error)[:2000])
    gc.enable()
    return outcome._replace(simulated=simulated)
