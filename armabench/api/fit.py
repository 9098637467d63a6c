"""`fit`: one model on one series, in this process."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from armabench.api.fitted import FittedModel
from armabench.api.forecast import DEFAULT_MODEL, request_from_data
from armabench.api.inputs import Data, ModelChoice, path_or_frame, scheme_for, source_name
from armabench.core.errors import InputError, listing
from armabench.core.gaps import observed
from armabench.core.observer import SILENT
from armabench.core.series import Series
from armabench.core.settings import Settings
from armabench.data.real.observed import Observed
from armabench.evaluation.backtest import Fit
from armabench.models.compose.assembly import traits_of
from armabench.models.features.regressors import novelties
from armabench.runner.future import Future, spec_ahead, tasks_ahead
from armabench.runner.in_process import fit_here
from armabench.runner.jobs import JobSpec, Task
from armabench.runner.scheduling import Panel

USUAL_HORIZON = 12


def _as_table(series: Series) -> tuple[pd.DataFrame, Settings]:
    """Lay a `Series` out as a table, with the keys that read it back."""
    columns = {"(y)": series.values, **series.known, **series.past}
    frame = pd.DataFrame({name: pd.Series(column) for name, column in columns.items()})
    clock = np.arange(len(frame)) if series.clock is None else series.clock
    keys = {"time": "(time)", "value": "(y)", "id": [], "period": list(series.periods) or 1}
    roles = {"known": list(series.known) or None, "past": list(series.past) or None}
    return frame.head(len(clock)).assign(**{"(time)": clock[: len(frame)]}), keys | roles


def _usual_horizon(series: Observed) -> int:
    reaches = (len(observed(column[len(series.values) :])) for column in series.known.values())
    return min([USUAL_HORIZON, *filter(None, reaches)])


def fit(
    source: "Data | Series | ArrayLike",
    model: ModelChoice = DEFAULT_MODEL,
    *,
    horizon: int | None = None,
    future: "Data | None" = None,
    **data_keys: object,
) -> FittedModel:
    """Fit a model to one series, and return it to look into and to forecast with.

    Args:
        source: an array, a Series, a frame or a file's path.
        model: a type such as "lstm", a block as a dict, or your own class.
        horizon: the steps that it is trained for, if it is trained for a set number. By default
            12, or as far as any `known` columns reach. With the horizon that
            `armabench.forecast` is given, the two agree.
        future: a table with the `known` columns over the horizon, unless `source` has them.
        **data_keys: the keys of a data file, such as `period`, `value` and `known`.

    Example:
        >>> y = np.random.default_rng(0).normal(size=500).cumsum()
        >>> fitted = armabench.fit(y, {"type": "fast_arima", "order": [1, 1, 0]})
        >>> list(fitted.coefficients.index)
        ['ar1', 'sigma']
        >>> fitted.forecast(12).quantile(0.9).shape
        (12,)
    """
    if isinstance(source, Series):
        source, own_keys = _as_table(source)
        data_keys = own_keys | data_keys
    given = path_or_frame(source)
    later = None if future is None else path_or_frame(future)
    request = request_from_data("fit", given, model, later, data_keys, SILENT)[0]
    if len(names := [series.name for series in request.loaded.series]) > 1:
        raise InputError(
            f"{source_name(given)} holds {len(names):,} series ({listing(names, 3)}), and fit "
            "takes one. Keep the rows of one, or use forecast or run"
        )
    for warning in request.loaded.account.warnings:
        warnings.warn(warning, stacklevel=2)
    scheme = scheme_for(
        _usual_horizon(request.loaded.series[0]) if horizon is None else horizon, None
    )
    spec, uses_regressors = spec_ahead(request, scheme), traits_of(request.options).uses_regressors

    def fit_for(spec: JobSpec, steps: int) -> Fit:
        task, _ = next(tasks_ahead(request, steps, needs_known=False))
        return fit_here(spec, task, Panel(1, lambda _: task, shared_cut=False))

    def task_for(steps: int) -> tuple[Task, Future]:
        task, ahead = next(tasks_ahead(request, steps, needs_known=uses_regressors))
        if uses_regressors:
            seen = task.series.as_series(task.horizon).until(task.origins[0], task.horizon)
            for note in novelties(seen):
                warnings.warn(note, stacklevel=3)
        return task, ahead

    return FittedModel(spec, scheme.horizon, fit_for, task_for)
