"""What a user may set on a recurrent network."""

import importlib
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from armabench.core.contract import FitContext, Fitted, Series
from armabench.core.options import Count, Positive, Size
from armabench.kernels.sarima import ENGINE
from armabench.models.base import Model

FITTING = "armabench.models.neural.fitting"


class Recurrent(Model):
    chunk_size: Annotated[Size, Field(le=5000)] | None = Field(
        default=None,
        description="points a forecast sees: 20, more for long seasons, fewer if short",
    )
    hidden_units: Annotated[Size, Field(le=2048)] = 10
    layers: Annotated[Size, Field(le=16)] = 1
    dropout: Annotated[float, Field(ge=0, lt=1)] = Field(default=0.0, description="between layers")
    batch_size: Annotated[Size, Field(le=65_536)] = 64
    learning_rate: Positive | None = Field(
        default=None, description="tuned: by size; textbook: 0.001"
    )
    max_steps: Size | None = Field(default=None, description="tuned: up to 400; textbook: 1000")
    device: str = Field(
        default="cpu",
        pattern=r"^(cpu|auto|mps|cuda(:\d+)?)$",
        description="cpu, cuda, cuda:N, mps or auto",
    )
    recipe: Literal["tuned", "textbook"] = "tuned"
    d: Annotated[Count, Field(le=2)] | None = Field(
        default=None, description="differences; by test"
    )
    D: Annotated[Count, Field(le=1)] | None = Field(
        default=None, description="seasonal ones; by test"
    )

    cell: ClassVar[str]
    needs = (FITTING, ENGINE)
    cost = 2

    @property
    def random(self) -> bool:
        return True

    def fit(self, history: Series, context: FitContext) -> Fitted:
        fitted: Fitted = importlib.import_module(FITTING).fit_network(self, history, context)
        return fitted


class Lstm(Recurrent):
    """A long short-term memory network in PyTorch."""

    cell = "LSTM"


class Gru(Recurrent):
    """A gated recurrent network in PyTorch."""

    cell = "GRU"
