"""What a user may set on `boosting`."""

from typing import Annotated, Self

from pydantic import Field, JsonValue, model_validator

from armabench.core import limits
from armabench.core.options import Positive, Size
from armabench.core.plugins import Plugin
from armabench.models.base import SeededModel


class BoostingOptions(SeededModel):
    pooled: bool = Field(default=False, description="one model across all series")
    trees: Annotated[Size, Field(le=limits.TRAINING_STEPS)] | None = Field(
        default=None, description="30 to 200, by the rows"
    )
    leaves: Annotated[Size, Field(ge=2, le=4096)] = Field(default=31, description="in a tree")
    learning_rate: Positive = 0.1
    estimator: str | None = Field(
        default=None, description="a scikit-learn regressor, such as sklearn.linear_model:Ridge"
    )
    options: dict[str, JsonValue] = Field(default={}, description="for that estimator")
    plugin: Plugin | None = None

    revision = 2
    cost = 2
    class_option = "estimator"

    @model_validator(mode="after")
    def _options_go_with_their_estimator(self) -> Self:
        own = ("trees", "leaves", "learning_rate")
        changed = [k for k in own if getattr(self, k) != type(self).model_fields[k].default]
        if self.estimator and changed:
            raise ValueError(
                f"{changed[0]} is for the built-in trees; use options for an estimator"
            )
        if self.options and not self.estimator:
            raise ValueError("options are passed to an estimator; name one, or remove them")
        return self

    def settled(self) -> Self:
        if self.plugin:
            self.plugin.build(self.options, ("fit", "predict"))
        return self
