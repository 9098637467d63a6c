"""Bayesian search over a model's options, judged on the tail of the training part."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from armabench.core.contract import DECILE_LEVELS, FitContext, Fitted, Forecaster, summary_of
from armabench.core.errors import LookAheadError, SkipTask, describe
from armabench.core.series import Series
from armabench.core.settings import Settings
from armabench.evaluation.metrics import Trial, metric_table
from armabench.evaluation.scoring import ACTUAL_TOTAL, score
from armabench.models.base import Range, Tune
from armabench.models.compose.inner_backtest import inner_backtest, inner_panel_backtest
from armabench.models.compose.wrapper import learn, with_summary

if TYPE_CHECKING:
    import optuna

MOST_SERIES = 300
# No optimal forecast is known inside a fit, so the loss itself stands in for its excess.
STAND_INS = {"excess_pct": "mse", "excess_crps_pct": "wql"}


def _suggest(trial: "optuna.Trial", name: str, dimension: Range | Sequence[object]) -> object:
    if not isinstance(dimension, Range):  # by index, since Optuna's choices cannot be lists
        return dimension[trial.suggest_categorical(name, range(len(dimension)))]
    whole = isinstance(dimension.low, int) and isinstance(dimension.high, int)
    suggest = trial.suggest_int if whole else trial.suggest_float
    return suggest(name, dimension.low, dimension.high, log=dimension.log)


@dataclass(frozen=True)
class Tuned:
    build: Callable[[Settings], Forecaster]
    tune: Tune
    metric: str
    pooled: bool
    learnt: tuple[Forecaster, list[Settings]] | None = None  # across series, with the trials

    @property
    def _goal(self) -> str:
        return STAND_INS.get(self.metric, self.metric)

    @property
    def _levels(self) -> list[float]:
        if self._goal.startswith("interval_score_"):
            return [float(self._goal.rpartition("_")[2])]
        return list(DECILE_LEVELS) if self._goal == "wql" else []

    def _loss(self, trials: list[Trial]) -> float:
        scores = [score(trial, self._levels, self._goal).overall for trial in trials]
        loss = np.nanmean([found[self._goal] for found in scores])
        if metric_table(self._levels)[self._goal].of_total:
            loss /= np.mean([found[ACTUAL_TOTAL] for found in scores]) or 1.0
        if math.isnan(loss):
            raise SkipTask(f"{self._goal} is undefined on the training part, so it cannot tune")
        return abs(float(loss))

    def _search(self, attempt: Callable[[Forecaster], list[Trial]], seed: int) -> list[Settings]:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        at_random = min(10, max(self.tune.trials // 3, 2))
        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=at_random)
        study = optuna.create_study(sampler=sampler)
        trials: list[Settings] = []
        problems: list[Exception] = []
        for number in range(1, self.tune.trials + 1):
            trial = study.ask()
            options = {name: _suggest(trial, name, span) for name, span in self.tune.space.items()}
            row = next((row for row in trials if row["options"] == options), None)
            if row is None:
                row = {"options": options, "metric": self._goal, "loss": math.inf, "message": ""}
                try:
                    row["loss"] = self._loss(attempt(self.build(options)))
                except LookAheadError:
                    raise
                except Exception as error:
                    row["message"] = describe(error)
                    problems.append(error)
            study.tell(trial, row["loss"])
            trials.append(row | {"trial": number})
        if all(row["message"] for row in trials):
            raise problems[0]  # as it would without tuning: a skip stays a skip
        return trials

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Self:
        if not self.pooled:
            return self
        trials = self._search(
            lambda model: [
                *inner_panel_backtest(model, panel, context, self._levels, MOST_SERIES).values()
            ],
            context.seed,
        )
        best = learn(self.build(_best(trials)), panel, context)
        return dataclasses.replace(self, learnt=(best, trials))

    def fit(self, history: Series, context: FitContext) -> Fitted:
        if self.learnt:
            best, trials = self.learnt
        else:
            held_out = max(len(history) // 5, context.horizon)
            trials = self._search(
                lambda model: [inner_backtest(model, history, held_out, context, self._levels)],
                context.seed,
            )
            best = self.build(_best(trials))
        fitted = best.fit(history, context)
        inner = summary_of(fitted)
        chosen = ", ".join(
            f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in _best(trials).items()
        )
        summary = dataclasses.replace(
            inner,
            name=f"{inner.name} (tuned: {chosen})".strip(),
            tables=lambda: {**inner.tables(), "trials": trials},
        )
        return with_summary(fitted, summary)


def _best(trials: list[Settings]) -> Settings:
    return dict(min(trials, key=lambda row: row["loss"])["options"])
