"""A fitted model in the user's hands: to look into, and to forecast with."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from armabench.api.inputs import scheme_for
from armabench.core.contract import FitSummary, Fitted
from armabench.core.derived import Selected
from armabench.core.errors import InputError, SkipTask
from armabench.core.forecast import USUAL_LEVELS, Forecast, Levels, with_deciles
from armabench.core.pickling import Picklable
from armabench.core.plugins import plugins_in, receive_given
from armabench.core.seeds import canonical
from armabench.evaluation.backtest import Fit
from armabench.evaluation.plugin_fit import PluginFit
from armabench.models.compose.combine import combinations_in
from armabench.runner.blocks import loaded_model, parsed_scheme
from armabench.runner.future import Future
from armabench.runner.in_process import forecast_here
from armabench.runner.jobs import JobSpec, Task


class FitView(Picklable):
    """What a fitted model, or one member of it, has learnt."""

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted

    @property
    def summary(self) -> FitSummary:
        """The fit's `name`, `notes`, `loglik` and `aicc`, and a network's `loss` curve."""
        return self._fitted.summarise()

    def _column(self, name: str) -> pd.Series:
        rows = self.summary.tables().get("coefficients", [])
        return pd.Series({row["term"]: row[name] for row in rows}, dtype=float)

    @property
    def coefficients(self) -> pd.Series:
        """The estimates by term, with the noise's `sigma`. Empty for a model that has none."""
        return self._column("value")

    @property
    def standard_errors(self) -> pd.Series:
        """The standard errors of `coefficients`; NaN where the model gives none."""
        return self._column("error")

    @property
    def members(self) -> dict[str, "FitView"]:
        """The models that `auto` or an ensemble combines, by name, at any depth."""
        found: dict[str, FitView] = {}
        for combination in combinations_in(self._fitted):
            for member in combination.used:
                if not combinations_in(member.fitted):
                    taken = member.name in found
                    found[f"{member.name} {len(found) + 1}" if taken else member.name] = FitView(
                        member.fitted
                    )
        return found

    def _part(self, name: str) -> Any:
        held = [node.parts()[name] for node in self._fitted.walk() if name in node.parts()]
        if len(held) != 1:
            cure = "; choose among its members" if held else ""
            raise AttributeError(f"{self!r} has {len(held) or 'no'} {name}s{cure}")
        return held[0]

    @property
    def module(self) -> Any:
        """A network's torch module, with the weights that forecast."""
        return self._part("module")

    @property
    def estimator(self) -> Any:
        """What `boosting` regresses with, or the object that a plug-in's `fit` returned."""
        return self._part("estimator")

    def __repr__(self) -> str:
        return f"<fitted {self.summary.name or 'model'}>"


class FittedModel(FitView):
    """A model fitted to one series, as `armabench.fit` and `Results.fitted` return it."""

    def __init__(
        self,
        spec: JobSpec,
        horizon: int,
        fit_for: Callable[[JobSpec, int], Fit],
        task_for: Callable[[int], tuple[Task, Future]],
    ) -> None:
        self._spec, self._fit_for, self._task_for = spec, fit_for, task_for
        self._horizon, self._fits = horizon, dict[tuple[JobSpec, int], Fit]()
        super().__init__(self._fit(spec, horizon).fitted)
        plugins = plugins_in(json.loads(spec.model))
        self._given = {plugin.reference: plugin.load() for plugin in plugins if plugin.is_given}

    def __setstate__(self, state: bytes) -> None:
        super().__setstate__(state)
        receive_given(self._given)  # a class from Python has no file to be loaded from

    def _fit(self, spec: JobSpec, horizon: int) -> Fit:
        if (spec, horizon) not in self._fits:
            try:
                self._fits[spec, horizon] = self._fit_for(spec, horizon)
            except SkipTask as reason:
                raise InputError(f"{spec.label} cannot be fitted: {reason}") from None
        return self._fits[spec, horizon]

    def _spec_for(self, levels: Levels) -> JobSpec:
        """Return a spec whose fit has these levels. Only a plug-in must know them beforehand."""
        scheme = parsed_scheme(self._spec.evaluation)
        has_plugin = any(isinstance(node, PluginFit) for node in self._fitted.walk())
        if not has_plugin or set(levels) <= set(with_deciles(scheme.levels)):
            return self._spec
        return self._spec._replace(evaluation=canonical(scheme.model_dump() | {"levels": levels}))

    def forecast(self, horizon: int, levels: float | Sequence[float] = USUAL_LEVELS) -> Forecast:
        """Forecast past the end of the values that the model was fitted on.

        Args:
            horizon: how many steps. A model that is trained for a set horizon, as `auto` and
                `boosting` are, is fitted again for a longer one, which changes no shorter one.
            levels: the intervals that the result's `lower` and `upper` hold, in percent. A plug-in
                is fitted again for a level that it has not been asked for.

        Example:
            >>> ahead = armabench.fit([3, 5, 7, 9, 11], model="drift").forecast(2)
            >>> ahead.mean.tolist(), ahead.sample(100, rng=0).shape
            ([13.0, 15.0], (100, 2))
        """
        scheme = scheme_for(horizon, levels)
        task, future = self._task_for(scheme.horizon)
        spec = self._spec_for(scheme.levels)
        is_bound = loaded_model(spec.model)[1].fits_horizon
        fit = self._fit(spec, max(task.horizon, self._horizon) if is_bound else self._horizon)
        found = forecast_here(spec, task, fit).distribution
        return Forecast.of(
            Selected.of(found, np.array([0]), future.steps), scheme.levels, flat=True
        )

    def times(self, horizon: int) -> pd.Index:
        """Return the dates of the steps that `forecast` gives, or their positions without dates.

        Args:
            horizon: how many steps.

        Example:
            >>> armabench.fit([3, 5, 7, 9, 11], model="naive").times(2).tolist()
            [5, 6]
        """
        return pd.Index(self._task_for(scheme_for(horizon, None).horizon)[1].times)
