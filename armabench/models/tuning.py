"""Bayesian search over a model's options, judged on the tail of the training part."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from armabench.core.contract import FitContext, Fitted, Forecaster, Series
from armabench.core.errors import LookAheadError, SkipTask, describe
from armabench.evaluation.backtest import actuals, backtest, summary_of
from armabench.evaluation.scheme import Scheme
from armabench.models.base import Range, Tune
from armabench.models.wrappers import rewrap

MOST_FORECASTS = 50_000  # per trial; past this, origins are thinned


def _suggest(trial: Any, name: str, dimension: Range | list[Any]) -> Any:
    if isinstance(dimension, list):  # by index, since Optuna's choices cannot be lists
        return dimension[trial.suggest_categorical(name, range(len(dimension)))]
    whole = isinstance(dimension.low, int) and isinstance(dimension.high, int)
    suggest = trial.suggest_int if whole else trial.suggest_float
    return suggest(name, dimension.low, dimension.high, log=dimension.log)


@dataclass(frozen=True)
class Tuned:
    build: Callable[[dict[str, Any]], Forecaster]
    tune: Tune

    def _search(self, history: Series, context: FitContext) -> list[dict[str, Any]]:
        import optuna

        held_out = max(len(history) // 5, context.horizon)
        step = math.ceil(held_out * context.horizon / MOST_FORECASTS)
        scheme = Scheme(test=held_out, horizon=context.horizon, step=step, levels=[])
        origins = scheme.origins(len(history) - held_out, len(history))
        actual = actuals(history.values, origins, context.horizon)
        if np.isnan(actual).all():
            raise SkipTask("the end of the training part holds no values to tune on")

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        at_random = min(10, max(self.tune.trials // 3, 2))
        sampler = optuna.samplers.TPESampler(seed=context.seed, n_startup_trials=at_random)
        study = optuna.create_study(sampler=sampler)
        trials: list[dict[str, Any]] = []
        problems: list[Exception] = []
        for number in range(1, self.tune.trials + 1):
            trial = study.ask()
            options = {name: _suggest(trial, name, span) for name, span in self.tune.space.items()}
            row = next((row for row in trials if row["options"] == options), None)
            if row is None:
                row = {"options": options, "mse": math.inf, "message": ""}
                try:
                    run = backtest(self.build(options), history, origins, scheme, context.seed)
                    row["mse"] = float(np.nanmean((actual - run.forecast.mean) ** 2))
                except LookAheadError:
                    raise
                except Exception as error:
                    row["message"] = describe(error)
                    problems.append(error)
            study.tell(trial, row["mse"])
            trials.append(row | {"trial": number})
        if all(row["message"] for row in trials):
            raise problems[0]  # as it would without tuning: a skip stays a skip
        return trials

    def fit(self, history: Series, context: FitContext) -> Fitted:
        trials = self._search(history, context)
        best = min(trials, key=lambda row: row["mse"])
        fitted = self.build(best["options"]).fit(history, context)
        inner = summary_of(fitted)
        chosen = ", ".join(
            f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in best["options"].items()
        )
        return rewrap(
            fitted,
            name=f"{inner.name} (tuned: {chosen})".strip(),
            tables=lambda: {**inner.tables(), "trials": trials},
        )
