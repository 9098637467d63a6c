"""Backtests inside the training part, by which models are tuned, calibrated and described."""

import math
from collections.abc import Sequence

import numpy as np

from armabench.core.contract import FitContext
from armabench.core.errors import ContractError, SkipTask
from armabench.core.series import Positions, Series
from armabench.core.tree import Forecaster, survey
from armabench.evaluation.backtest import Backtest, actuals, backtest, backtest_batch
from armabench.evaluation.metrics import Trial
from armabench.evaluation.scheme import Scheme

MOST_FORECASTS = 50_000  # from one series; past this, origins are thinned


def _scheme(context: FitContext, step: int) -> Scheme:
    return Scheme.model_construct(
        horizon=context.horizon, step=step, metric=context.metric, levels=context.levels
    )


def _trial(run: Backtest, history: Series, origins: Positions) -> Trial:
    horizon = run.forecast.mean.shape[1]
    padded = np.append(history.values, np.full(horizon, np.nan))
    return Trial(run.forecast, actuals(padded, origins, horizon), history.until(int(origins[0])))


def inner_backtest(
    forecaster: Forecaster, history: Series, held_out: int, context: FitContext, least_step: int = 1
) -> Trial:
    """Forecast the last `held_out` points with a fit that stops before them."""
    horizon, start = context.horizon, len(history) - held_out
    if start < 1 or np.isnan(history.values[start:]).all():
        raise SkipTask("the training part is too short, or ends in gaps, to hold some of it out")
    step = max(math.ceil(held_out * horizon / MOST_FORECASTS), least_step)
    if (period := history.period) > 12 and held_out >= 10 * period and context.step % period == 0:
        step, start = step + -step % period, start + held_out % period  # where real origins lie
    origins = np.arange(start, max(len(history) - horizon, start) + 1, step)
    run = backtest(forecaster, history, origins, _scheme(context, step), context.seed)
    return _trial(run, history, origins)


def inner_panel_backtest(
    forecaster: Forecaster, panel: Sequence[Series], context: FitContext, most: int
) -> dict[int, Trial]:
    """Hold out every series' last horizon, and forecast it for up to `most`, by their position."""
    # Short series keep two thirds of their points, and are judged on fewer steps.
    cuts = {
        i: len(s) - min(context.horizon, len(s) // 3) for i, s in enumerate(panel) if len(s) >= 6
    }
    if not cuts:
        raise SkipTask("the training parts are too short to hold some of them out")
    earlier = [panel[i].until(cut, context.horizon) for i, cut in cuts.items()]
    learnt, scheme = forecaster.fit_panel(earlier, context), _scheme(context, 1)
    tried = list(cuts)[:: math.ceil(len(cuts) / most)]
    tried = [i for i in tried if not np.isnan(panel[i].values[cuts[i] :]).all()]
    size, trials = len(cuts) if survey(forecaster).forecasts_in_batches else 1, {}
    for first in range(0, len(tried), size):
        batch = tried[first : first + size]
        runs = backtest_batch(learnt, [(panel[i], cuts[i]) for i in batch], scheme, context.seed)
        for i, run in zip(batch, runs, strict=True):
            if isinstance(run, Backtest):
                trials[i] = _trial(run, panel[i], np.array([cuts[i]]))
            elif not isinstance(run, SkipTask | ContractError):  # the series' own task says those
                raise run
    if not trials:
        raise SkipTask("no training part is long enough to hold some of it out")
    return trials
