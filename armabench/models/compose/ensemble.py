"""The `ensemble` type: a combination of models that the user names."""

from functools import cached_property
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from armabench.core import limits
from armabench.core.settings import Settings
from armabench.core.tree import Forecaster
from armabench.models import MODELS
from armabench.models.base import Composite, SeededModel
from armabench.models.compose.assembly import assemble
from armabench.models.compose.combine import Combined, Member


def _as_block(member: object) -> object:
    return {"type": member} if isinstance(member, str) else member


class Ensemble(Composite, SeededModel):
    """The mean or median of other models' forecasts."""

    members: list[Annotated[Settings, BeforeValidator(_as_block)]] = Field(
        min_length=1, max_length=limits.ENSEMBLE_MEMBERS, description="types or blocks"
    )
    combine: Literal["mean", "median"] = "mean"

    cost = 2
    revision = 2

    @cached_property
    def _members(self) -> list[Member]:
        return [
            Member(assemble(MODELS.build(block)), block["type"].rpartition(":")[2])
            for block in self.members
        ]

    def build(self) -> Forecaster:
        return Combined(self._members, self.combine)
