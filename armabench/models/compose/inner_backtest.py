"""Backtests inside the training part, by which models are tuned, calibrated and described."""

import math
from collections.abc import Sequence

import numpy as np

from armabench.core.contract import FitContext
from armabench.core.errors import ContractError, SkipTask
from armabench.core.series import Series
from armabench.core.tree import Forecaster
from armabench.evaluation.backtest import backtest
from armabench.evaluation.metrics import Trial
from armabench.evaluation.scheme import Scheme

MOST_FORECASTS = 50_000  # from one series; past this, origins are thinned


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
    scheme = Scheme.model_construct(
        horizon=horizon, step=step, metric=context.metric, levels=context.levels
    )
    run = backtest(forecaster, history, origins, scheme, context.seed)
    padded = np.append(history.values, np.full(horizon, np.nan))
    actual = padded[origins[:, None] + np.arange(horizon)]
    return Trial(run.forecast, actual, history.until(start))


def inner_panel_backtest(
    forecaster: Forecaster, panel: Sequence[Series], context: FitContext, most: int
) -> dict[int, Trial]:
    """Hold out every series' last horizon, and forecast it for up to `most`, by their position."""
    horizon = context.horizon
    # Short series keep two thirds of their points, and are judged on fewer steps.
    cases = [
        (i, min(horizon, len(series) // 3)) for i, series in enumerate(panel) if len(series) >= 6
    ]
    if not cases:
        raise SkipTask("the training parts are too short to hold some of them out")
    earlier = [panel[i].until(len(panel[i]) - held, horizon) for i, held in cases]
    learnt, trials = forecaster.fit_panel(earlier, context), {}
    stride = math.ceil(len(cases) / most)
    for i, held in cases[::stride]:
        try:
            trials[i] = inner_backtest(learnt, panel[i], held, context)
        except (SkipTask, ContractError):  # the series' own task will say so
            continue
    if not trials:
        raise SkipTask("no training part is long enough to hold some of it out")
    return trials
