"""The user's own model, behind the options that every model takes."""

import copy
import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self, cast

from pydantic import ConfigDict, JsonValue

from armabench.core.contract import FitContext, Fitted, Forecaster, Row, summary_of
from armabench.core.errors import ContractError, InputError
from armabench.core.plugins import Plugin
from armabench.core.seeds import seed_global_generators
from armabench.core.series import Series
from armabench.core.settings import Settings
from armabench.models.base import RandomModel
from armabench.models.compose.gaps import GapsBridged
from armabench.models.compose.wrapper import learn, require_fitted, with_summary

SHARED_NAMES = ("seed", "calibrate")  # ours, unless the class has an option of that name


def _loss_row(row: Row) -> dict[str, float]:
    keys = ("step", "train", "validation") if "validation" in row else ("step", "train")
    return {key: float(cast(float, row[key])) for key in keys}


@dataclass(frozen=True)
class _Fresh:
    """A new instance for each fit, so that one that returns itself carries nothing over."""

    make: Callable[[], Forecaster]

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> "_Fresh":
        seed_global_generators(context.seed)
        learnt = learn(self.make(), panel, context)
        return _Fresh(lambda: copy.deepcopy(learnt))

    def fit(self, history: Series, context: FitContext) -> Fitted:
        seed_global_generators(context.seed)
        fitted = require_fitted(self.make().fit(history, context))
        summary = summary_of(fitted)
        try:
            loss = [_loss_row(row) for row in summary.loss]
        except (KeyError, TypeError, ValueError):
            raise ContractError(
                "each row of summary.loss needs the numbers step and train"
            ) from None
        # The report's other tables are no part of the contract.
        return with_summary(fitted, dataclasses.replace(summary, tables=dict, loss=loss))


class PluginModel(RandomModel):
    model_config = ConfigDict(extra="allow")  # the constructor's own options

    plugin: Plugin
    own: dict[str, JsonValue] = {}  # those of its options that have one of our names
    cost = 2

    @property
    def random(self) -> bool:
        return bool(getattr(self.plugin.load(), "random", True))

    @property
    def learns_across(self) -> bool:
        return hasattr(self.plugin.load(), "fit_panel")

    @property
    def uses_regressors(self) -> bool:
        return True

    def dump_with(self, changes: Settings) -> Settings:
        own = {k: v for k, v in changes.items() if k in SHARED_NAMES and self.plugin.takes(k)}
        rest = {key: value for key, value in changes.items() if key not in own}
        return super().dump_with(rest | {"own": self.own | own})

    def _instance(self) -> Forecaster:
        method = "fit_panel" if self.learns_across else "fit"
        made: Forecaster = self.plugin.build((self.model_extra or {}) | self.own, (method,))
        return made

    def settled(self) -> Self:
        if self.seed is not None and not self.random:
            raise InputError(f"{self.plugin.class_name} is not random, so it takes no seed")
        self._instance()
        return self

    def _forecaster(self) -> Forecaster:
        fresh = _Fresh(self._instance)
        handles_gaps = getattr(self.plugin.load(), "handles_gaps", False)
        return fresh if handles_gaps else GapsBridged(fresh, fill=True)

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Forecaster:
        return learn(self._forecaster(), panel, context) if self.learns_across else self

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return self._forecaster().fit(history, context)
