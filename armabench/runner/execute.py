"""One job, from its specs to its result. Runs in a worker process."""

import functools
import gc
import json
import pickle
import time
import warnings
from collections.abc import Callable, Sequence

import numpy as np

from armabench.core.contract import FitContext
from armabench.core.errors import LookAheadError, SkipTask, describe
from armabench.core.forecast import DECILE_LEVELS, Forecast
from armabench.core.plugins import plugins_in, receive_given
from armabench.core.series import Array, Positions, Series
from armabench.core.tree import Forecaster, Traits, survey
from armabench.data import DATA
from armabench.data.processes.base import Draw, Simulated
from armabench.evaluation.asking import ask
from armabench.evaluation.audit import differ, numbers_of
from armabench.evaluation.backtest import Backtest, actuals, backtest, floored
from armabench.evaluation.conformance import OTHERS_FUTURES
from armabench.evaluation.metrics import ExpectedLosses, Optimum, Trial
from armabench.evaluation.scheme import Scheme
from armabench.evaluation.scoring import score
from armabench.kernels.cache import load_library
from armabench.models import MODELS
from armabench.models.base import Model, Role
from armabench.models.compose.assembly import assemble, traits_of
from armabench.models.features.regressors import novelties
from armabench.models.statistical.oracle import Oracle
from armabench.runner.details import fit_details, regressor_effects
from armabench.runner.jobs import Batch, Job, JobSpec, Learnt, PanelJob, Result, Task, failure
from armabench.store.migrations import as_before_format_3
from armabench.store.rows import (
    DRAWN,
    FAILED,
    OK,
    SKIPPED,
    Details,
    Outcome,
    pack,
    pack_forecast,
    to_json,
    unpack_forecast,
)

# Specs are JSON text, so they serve as cache keys: neighbouring tasks share most of their work.


@functools.lru_cache(maxsize=1)  # a cluster's worker outlives a run, and a name may be reused
def _receive(classes: bytes) -> None:
    receive_given(pickle.loads(classes))


@functools.lru_cache(maxsize=64)
def _model(spec: str) -> Model:
    model = MODELS.build(block := json.loads(spec))
    for name in traits_of(model).libraries:
        load_library(name)
    for plugin in plugins_in(block):
        plugin.load()
    return model


@functools.lru_cache(maxsize=64)
def _tree(spec: str) -> tuple[Forecaster, Traits]:
    return (tree := assemble(_model(spec))), survey(tree)


@functools.lru_cache(maxsize=64)
def _scheme(spec: str) -> Scheme:
    return Scheme.model_validate(json.loads(spec))


@functools.lru_cache(maxsize=64)
def _process(spec: str) -> Simulated:
    process = DATA.build(json.loads(spec))
    assert isinstance(process, Simulated)
    return process


@functools.lru_cache(maxsize=2)
def _draw(spec: str, seed: int, prepared: bytes | None) -> Draw:
    return _process(spec).replicate(seed, prepared)


@functools.lru_cache(maxsize=2)
def _optimal(
    spec: str, seed: int, prepared: bytes | None, evaluation: str, test_start: int
) -> Forecast:
    draw, scheme = _draw(spec, seed, prepared), _scheme(evaluation)
    series = Series(draw.values, _process(spec).season)
    origins = scheme.origins(test_start, len(series))
    optimum = draw.optimum.fit(series, scheme.context(0, rolling=True))
    return ask(optimum, series, origins, scheme.horizon).with_levels(DECILE_LEVELS)


@functools.lru_cache(maxsize=2)
def _expected(
    spec: str, seed: int, prepared: bytes | None, evaluation: str, test_start: int
) -> ExpectedLosses:
    draw, scheme = _draw(spec, seed, prepared), _scheme(evaluation)
    return draw.expected_losses(scheme.origins(test_start, len(draw.values)), scheme.horizon)


@functools.lru_cache(maxsize=2)
def _unpickled(forecaster: bytes) -> Forecaster:
    learnt: Forecaster = pickle.loads(forecaster)
    return learnt


def _status_of(error: BaseException) -> tuple[str, str]:
    return (SKIPPED if isinstance(error, SkipTask) else FAILED), describe(error)[:2000]


def _ranking(spec: JobSpec, *, simulated: bool) -> str:
    return _scheme(spec.evaluation).ranking(simulated=simulated, several=spec.several)


def _learn(job: PanelJob, model: Model) -> Learnt:
    import cloudpickle

    if not job.panel:
        raise SkipTask("no series has values before the earliest cut; set align: ends")
    spec, began = job.spec, time.process_time()
    context = FitContext(
        spec.seed,
        (scheme := _scheme(spec.evaluation)).horizon,
        job.step,
        _ranking(spec, simulated=False),
        scheme.levels,
    )
    learnt = assemble(model).fit_panel(job.panel, context)
    return Learnt(forecaster=cloudpickle.dumps(learnt), seconds=time.process_time() - began)


class _BatchRun:
    def __init__(self, batch: Batch, model: Model, ready: Callable[[], None]) -> None:
        self._batch, self._spec, self._model, self._ready = batch, batch.spec, model, ready
        self._ranking = _ranking(batch.spec, simulated=batch.tasks[0].data_seed is not None)
        self._scheme = _scheme(batch.spec.evaluation).model_copy(update={"metric": self._ranking})
        tree, self._traits = _tree(batch.spec.model)
        self._forecasters: Sequence[Forecaster] | Forecaster = [
            _unpickled(learnt.forecaster) for learnt in batch.learnt
        ] or tree

    def _case(self, task: Task) -> tuple[Series, Positions, Scheme]:
        scheme, observed = self._scheme, task.series
        if task.data_seed is not None:
            series = Series(
                _draw(self._spec.data, task.data_seed, task.process).values,
                observed.period,
                observed.name,
            )
        elif task.test_start is None:
            scheme = scheme.model_copy(update={"horizon": task.horizon}) if task.horizon else scheme
            return observed.as_series(scheme.horizon), np.array([len(observed.values)]), scheme
        else:
            series = observed.as_series()
        assert task.test_start is not None
        return series, scheme.origins(task.test_start, len(series)), scheme

    def _backtest(self, task: Task, series: Series, origins: Positions, scheme: Scheme) -> Backtest:
        spec, forecasters = self._spec, self._forecasters
        if isinstance(self._model, Oracle):
            assert task.data_seed is not None
            forecasters = self._model.knowing(
                _draw(spec.data, task.data_seed, task.process).optimum
            )
            scheme = scheme.model_copy(update={"window": None, "refit": "never"})
        return backtest(forecasters, series, origins, scheme, spec.seed)

    def _optimum(self, task: Task, optimal: Forecast, actual: Array) -> Optimum:
        spec = self._spec
        if spec.earlier_estimators:
            return as_before_format_3(optimal, actual)
        replicate = (spec.data, task.data_seed, task.process)
        expected = _expected(*replicate, spec.evaluation, task.test_start)
        return Optimum(optimal, expected, _draw(*replicate).continuous)

    def _outcome(self, task: Task) -> Outcome:
        spec, optimal, drawn = self._spec, None, {}
        series, origins, scheme = self._case(task)
        if task.test_start is not None:
            actual = actuals(series.values, origins, scheme.horizon)
            if np.isnan(actual).all():
                raise SkipTask("the test part holds no values to score")
            if task.data_seed is not None:
                drawn = _draw(spec.data, task.data_seed, task.process).coefficients
                if self._model.role is not Role.ORACLE:
                    optimal = _optimal(
                        spec.data,
                        task.data_seed,
                        task.process,
                        spec.evaluation,
                        task.test_start,
                    )
        self._ready()
        run = self._backtest(task, series, origins, scheme)
        forecast, summary = (
            floored(run.forecast, series.values, origins, spec.non_negative),
            run.summary,
        )
        ahead = task.test_start is None and self._traits.uses_regressors
        outcome = Outcome(
            task.id,
            OK,
            "; ".join([*summary.notes, *(novelties(run.first.history) if ahead else ())]),
            summary.name,
            forecast=pack_forecast(forecast, scheme.levels),
        )
        if task.test_start is None:
            return outcome._replace(
                details=to_json({"point": summary.point, "checked": summary.checked})
            )
        optimal = forecast if self._model.role is Role.ORACLE else optimal
        optimum = self._optimum(task, optimal, actual) if optimal else None
        training = Series(series.values[: task.test_start], series.period)
        scores = score(
            Trial(forecast, actual, training, optimum), scheme.levels, self._ranking, scheme.overlap
        )
        shared = sum(learnt.seconds for learnt in self._batch.learnt) / self._batch.panel_size
        fit = {
            "loglik": summary.loglik,
            "aicc": summary.aicc,
            "fit_seconds": run.fit_seconds + shared,
        }
        details = Details(notes=list(summary.notes))
        if summary.loss and (task.first or not self._traits.pooled):
            details["loss"] = list(map(dict, summary.loss))
        if task.detailed:
            details |= fit_details(
                run, scheme.window, (actual - forecast.mean)[:, 0] if scheme.step == 1 else None
            )
            if self._traits.uses_regressors and (
                effects := regressor_effects(run, series, scheme.blocks(origins)[0], scheme.horizon)
            ):
                details["effects"] = effects
        return outcome._replace(
            metrics=to_json(
                scores.overall | fit | {DRAWN + name: value for name, value in drawn.items()}
            ),
            by_step=to_json(scores.by_step if scheme.horizon > 1 else {}),
            details=to_json(details),
            losses=pack(scores.by_origin),
        )

    def _attempt(self, task: Task) -> Outcome:
        simulated = None
        try:
            if task.data_seed is not None:
                simulated = pack(_draw(self._spec.data, task.data_seed, task.process).values)
            outcome = self._outcome(task)
        except (Exception, SystemExit) as error:
            outcome = Outcome(task.id, *_status_of(error))
        return outcome._replace(simulated=simulated) if simulated else outcome

    def _audit_across(self, outcomes: list[Outcome]) -> None:
        """The first series again, now that a plug-in has met the others' later values."""
        done = [
            (task, outcome)
            for task, outcome in zip(self._batch.tasks, outcomes, strict=True)
            if outcome.forecast
        ]
        if len(done) > 1:
            task, first = done[0]
            horizon = task.horizon or self._scheme.horizon
            before, after = (
                unpack_forecast(outcome.forecast, horizon, self._scheme.levels)
                for outcome in (first, self._outcome(task._replace(detailed=False)))
            )
            if differ(numbers_of(after), numbers_of(before), task.series.values[: task.test_start]):
                raise LookAheadError(OTHERS_FUTURES)

    def outcomes(self) -> list[Outcome]:
        outcomes = [self._attempt(task) for task in self._batch.tasks]
        if self._batch.learnt and self._traits.users_model:
            self._audit_across(outcomes)
        return outcomes


def execute(job: Job, ready: Callable[[], None] = lambda: None) -> Result:
    """Never raises: a model that fails is a row with its reason.

    `ready` is called where a timeout starts to count: after the imports and the simulation, which
    a worker may or may not have done before.
    """
    try:
        gc.disable()  # collecting while torch or pmdarima is imported adds a fifth to that time
        if job.spec.classes:
            _receive(job.spec.classes)
        model = _model(job.spec.model)
        gc.enable()
        with warnings.catch_warnings(action="ignore"):  # a bad result is caught, and is a row
            if isinstance(job, PanelJob):
                ready()
                return _learn(job, model)
            if lost := next((learnt for learnt in job.learnt if learnt.status != OK), None):
                return failure(job, lost.status, lost.message)
            return _BatchRun(job, model, ready).outcomes()
    except (Exception, SystemExit) as error:
        return failure(job, *_status_of(error))
    finally:
        gc.enable()
