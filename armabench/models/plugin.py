"""The user's own model, behind the options that every model takes."""

import random
import sys
from typing import Any

import numpy as np
from pydantic import ConfigDict

from armabench.core.contract import FitContext, Fitted, Series
from armabench.core.plugins import Plugin
from armabench.models.base import Model
from armabench.models.wrappers import rewrap


class PluginModel(Model):
    model_config = ConfigDict(extra="allow")  # the constructor's own options

    plugin: Plugin
    cost = 2

    @property
    def random(self) -> bool:
        return bool(getattr(self.plugin.load(), "random", True))

    def instance(self) -> Any:
        return self.plugin.build(self.model_extra or {}, methods=("fit",))

    def fit(self, history: Series, context: FitContext) -> Fitted:
        # For plug-ins that draw from global generators in place of `context.seed`.
        random.seed(context.seed)
        np.random.seed(context.seed)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            torch.manual_seed(context.seed)
        # A new instance for each fit, so that one that returns itself carries nothing over.
        fitted = self.instance().fit(history, context)
        return rewrap(fitted, tables=dict)  # the report's tables are no part of the contract
