"""The user's own model, behind the options that every model takes."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from pydantic import ConfigDict, JsonValue

from armabench.core.contract import FitContext, Fitted
from armabench.core.errors import ContractError, InputError
from armabench.core.plugins import Plugin
from armabench.core.seeds import seed_global_generators
from armabench.core.series import Series
from armabench.core.settings import Settings
from armabench.core.tree import Forecaster, Pooled, Traits
from armabench.evaluation.plugin_fit import PluginFit
from armabench.models.base import SHARED_NAMES, Composite, Pretrain, SeededModel
from armabench.models.compose.gaps import GapsBridged
from armabench.models.compose.joined_steps import JoinedSteps


@dataclass(frozen=True)
class _Fresh(Forecaster):
    """Fits a new instance each time, so that one that returns itself carries nothing over."""

    make: Callable[[], Any]

    @property
    def description(self) -> str:
        return "a new instance for each fit"

    def fit(self, history: Series, context: FitContext) -> Fitted:
        seed_global_generators(context.seed)
        return PluginFit(self.make().fit(history.between(0, len(history)), context), context)


@dataclass(frozen=True)
class _AcrossSeries(Pooled):
    """Calls the class's `fit_panel`, and gives each series a copy of what that returns."""

    make: Callable[[], Any]

    @property
    def description(self) -> str:
        return "one instance across series, copied for each fit"

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Forecaster:
        seed_global_generators(context.seed)
        learnt = self.make().fit_panel([s.between(0, len(s)) for s in panel], context)
        if not callable(getattr(learnt, "fit", None)):
            raise ContractError("fit_panel must return an object with a fit method")
        return _Fresh(lambda: copy.deepcopy(learnt))


class PluginModel(Composite, SeededModel):
    model_config = ConfigDict(extra="allow")  # the constructor's own options

    plugin: Plugin
    own: dict[str, JsonValue] = {}  # those of its options that have one of our names
    pretrain: Pretrain = False
    cost = 2

    @property
    def kind(self) -> str:
        return self.plugin.reference

    @property
    def description(self) -> str:
        return self.plugin.class_name

    def traits(self) -> Traits:
        random = bool(getattr(self.plugin.load(), "random", True))
        return Traits(random=random, uses_regressors=True, fits_horizon=True, users_model=True)

    @property
    def _has_fit_panel(self) -> bool:
        return hasattr(self.plugin.load(), "fit_panel")

    def dump_with(self, changes: Settings) -> Settings:
        own = {k: v for k, v in changes.items() if k in SHARED_NAMES and self.plugin.takes(k)}
        rest = {key: value for key, value in changes.items() if key not in own}
        return super().dump_with(rest | {"own": self.own | own})

    def _instance(self) -> Any:
        method = "fit_panel" if self._has_fit_panel else "fit"
        return self.plugin.build((self.model_extra or {}) | self.own, (method,))

    def settled(self) -> Self:
        if self.seed is not None and not self.traits().random:
            raise InputError(f"{self.plugin.class_name} is not random, so it takes no seed")
        if self.pretrain and not self._has_fit_panel:
            raise InputError(f"{self.plugin.class_name} needs a fit_panel method to be pretrained")
        self._instance()
        return self

    def build(self) -> Forecaster:
        own = JoinedSteps((_AcrossSeries if self._has_fit_panel else _Fresh)(self._instance))
        handles_gaps = getattr(self.plugin.load(), "handles_gaps", False)
        return own if handles_gaps else GapsBridged(own, fill=True)
