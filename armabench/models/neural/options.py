"""What a user may set on a network."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, JsonValue, model_validator

from armabench.core import limits
from armabench.core.errors import InputError
from armabench.core.options import Count, Positive, Size
from armabench.core.plugins import Plugin
from armabench.models.base import Pretrain, SeededModel
from armabench.models.neural.devices import Device


class Neural(SeededModel):
    chunk_size: Annotated[Size, Field(le=5000)] | None = Field(
        default=None,
        description="points a forecast sees: 20, more for long seasons, fewer if short",
    )
    batch_size: Annotated[Size, Field(le=65_536)] | None = Field(
        default=None, description="64; pooled or pretrained, 256"
    )
    learning_rate: Positive | None = Field(
        default=None, description="tuned: by size; textbook: 0.001"
    )
    max_steps: Annotated[Size, Field(le=limits.TRAINING_STEPS)] | None = Field(
        default=None, description="until it has converged; textbook: 1000"
    )
    device: Device = "cpu"
    recipe: Literal["tuned", "textbook"] = "tuned"
    d: Annotated[Count, Field(le=2)] | None = Field(
        default=None, description="differences; by test"
    )
    D: Annotated[Count, Field(le=1)] | None = Field(
        default=None, description="seasonal ones; by test"
    )
    pooled: bool = Field(default=False, description="one network across all series")
    pretrain: Pretrain = False

    title: ClassVar[str]
    cost = 2
    revision = 3

    @model_validator(mode="after")
    def _across_series_has_its_own_recipe(self) -> Self:
        if self.pooled and self.pretrain:
            raise ValueError("pooled is for real series, and pretrain for simulated; keep one")
        if self.across and (self.recipe != "tuned" or self.d is not None or self.D is not None):
            raise ValueError(
                f"a {self.across} network scales each window itself; remove recipe, d and D"
            )
        return self

    @property
    def across(self) -> str:
        """How it learns across series, if it does."""
        return "pooled" if self.pooled else "pretrained" if self.pretrain else ""

    @property
    def batch(self) -> int:
        return self.batch_size or (256 if self.across else 64)


class BuiltIn(Neural):
    hidden_units: Annotated[Size, Field(le=2048)] | None = Field(
        default=None, description="10, or 32 in an mlp; pooled, 64 and 128; pretrained, 32 and 128"
    )
    layers: Annotated[Size, Field(le=16)] = 1
    dropout: Annotated[float, Field(ge=0, lt=1)] = Field(default=0.0, description="between layers")

    usual_units: ClassVar[dict[str, int]] = {"": 10, "pooled": 64, "pretrained": 32}

    @property
    def units(self) -> int:
        return self.hidden_units or self.usual_units[self.across]

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        weights = 8 * self.units**2 * self.layers
        cells = self.batch * (self.chunk_size or 20) * self.units * self.layers
        if weights > limits.NETWORK_WEIGHTS:
            raise ValueError(
                f"about {weights:,} weights are over the limit of {limits.NETWORK_WEIGHTS:,}; "
                "lower hidden_units or layers"
            )
        if cells > limits.NETWORK_BATCH_CELLS:
            raise ValueError(
                f"batch_size x chunk_size x hidden_units x layers is {cells:,}, over the limit of "
                f"{limits.NETWORK_BATCH_CELLS:,}; lower one of them"
            )
        return self


class Recurrent(BuiltIn):
    start: Literal["delay_line", "torch"] | None = Field(
        default=None,
        description="the first weights: delay_line; textbook and pooled have their own",
    )

    @model_validator(mode="after")
    def _across_series_starts_as_torch_does(self) -> Self:
        if self.across and self.start == "delay_line":
            raise ValueError(f"a {self.across} network has no delay line; remove start")
        return self

    @property
    def has_delay_line(self) -> bool:
        return self.start == "delay_line" or (self.start is None and self.recipe == "tuned")


class FeedForward(BuiltIn):
    layers: Annotated[Size, Field(le=16)] = 2

    title = "MLP"
    usual_units = {"": 32, "pooled": 128, "pretrained": 128}


class OwnNetwork(Neural):
    module: str = Field(description="file.py:Class; see docs/plugins.md")
    options: dict[str, JsonValue] = Field(default={}, description="for its constructor")
    plugin: Plugin

    title = "network"
    class_option = "module"

    def settled(self) -> Self:
        for size in ("steps", "features", "outputs"):
            if not self.plugin.takes(size):
                raise InputError(
                    f"{self.plugin.class_name} must take steps, features and outputs, and map "
                    "(batch, steps, features) to (batch, outputs); see docs/plugins.md"
                )
        self.plugin.build({"steps": 20, "features": 1, "outputs": 1} | self.options, ("forward",))
        return self
