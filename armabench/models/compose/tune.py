"""Bayesian search over a model's options, judged on the tail of the training part."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from armabench.core.contract import FitContext, FitSummary, Fitted
from armabench.core.errors import LookAheadError, SkipTask, describe
from armabench.core.forecast import Levels
from armabench.core.options import Range
from armabench.core.series import Series
from armabench.core.settings import Settings
from armabench.core.tree import Forecaster, Traits, survey
from armabench.evaluation.metrics import Trial, metric_table
from armabench.models.base import Tune
from armabench.models.compose.inner_backtest import inner_backtest, inner_panel_backtest
from armabench.models.compose.wrapper import Adjusted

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


def _loss(trials: list[Trial], goal: str, levels: Levels) -> float:
    from armabench.evaluation.scoring import ACTUAL_TOTAL, score  # SciPy, which `check` can spare

    scores = [score(trial, levels, goal).overall for trial in trials]
    loss = np.nanmean([found[goal] for found in scores])
    if metric_table(levels)[goal].of_total:
        loss /= np.mean([found[ACTUAL_TOTAL] for found in scores]) or 1.0
    if math.isnan(loss):
        raise SkipTask(f"{goal} is undefined on the training part, so it cannot tune")
    return abs(float(loss))


@dataclass(frozen=True)
class _WithTrials(Adjusted):
    trials: list[Settings]

    def summarise(self) -> FitSummary:
        inner = super().summarise()
        chosen = ", ".join(
            f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in _best(self.trials).items()
        )
        return dataclasses.replace(
            inner,
            name=f"{inner.name} (tuned: {chosen})".strip(),
            tables=lambda: {**inner.tables(), "trials": self.trials},
        )


@dataclass(frozen=True)
class Tuned(Forecaster):
    """Searches a model's options by inner backtests, and fits it with the best."""

    build: Callable[[Settings], Forecaster]  # the model, with these options changed
    tune: Tune
    learnt: tuple[Forecaster, list[Settings]] | None = None  # across series, with the trials

    @property
    def description(self) -> str:
        return f"tuned over {', '.join(self.tune.space)}, in {self.tune.trials} trials"

    @property
    def children(self) -> Sequence[Forecaster]:
        """The model as it was given, or under each transform, since that changes its tree."""
        transforms = self.tune.space.get("transform")
        if isinstance(transforms, list):
            return [self.build({"transform": name}) for name in transforms]
        return [self.build({})]

    def traits(self) -> Traits:
        return Traits(("optuna",), random=True)

    def _search(
        self, attempt: Callable[[Forecaster], list[Trial]], context: FitContext
    ) -> list[Settings]:
        import optuna

        goal = STAND_INS.get(context.metric, context.metric)
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        at_random = min(10, max(self.tune.trials // 3, 2))
        sampler = optuna.samplers.TPESampler(seed=context.seed, n_startup_trials=at_random)
        study = optuna.create_study(sampler=sampler)
        trials: list[Settings] = []
        problems: list[Exception] = []
        for number in range(1, self.tune.trials + 1):
            trial = study.ask()
            options = {name: _suggest(trial, name, span) for name, span in self.tune.space.items()}
            row = next((row for row in trials if row["options"] == options), None)
            if row is None:
                row = {"options": options, "metric": goal, "loss": math.inf, "message": ""}
                try:
                    row["loss"] = _loss(attempt(self.build(options)), goal, context.levels)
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
        if not survey(self).learns_across:
            return self
        trials = self._search(
            lambda model: [*inner_panel_backtest(model, panel, context, MOST_SERIES).values()],
            context,
        )
        best = self.build(_best(trials)).fit_panel(panel, context)
        return dataclasses.replace(self, learnt=(best, trials))

    def fit(self, history: Series, context: FitContext) -> Fitted:
        if self.learnt:
            best, trials = self.learnt
        else:
            held_out = max(len(history) // 5, context.horizon)
            trials = self._search(
                lambda model: [inner_backtest(model, history, held_out, context)],
                context,
            )
            best = self.build(_best(trials))
        return _WithTrials(best.fit(history, context), trials)


def _best(trials: list[Settings]) -> Settings:
    return dict(min(trials, key=lambda row: row["loss"])["options"])
