"""The options that every model takes. Model files import heavy libraries inside `fit` only."""

import enum
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Discriminator, Field, JsonValue, Tag, WrapValidator

from armabench.core.contract import FitContext, Fitted
from armabench.core.errors import SkipTask
from armabench.core.gaps import observed
from armabench.core.options import Count, Options, Positive, Range, Size
from armabench.core.series import Series
from armabench.core.settings import Settings
from armabench.core.tree import Forecaster

SHARED_NAMES = ("seed", "calibrate", "pretrain")  # ours, unless a plug-in has such an option


class Role(enum.StrEnum):
    CONTENDER = enum.auto()
    PRETRAINED = enum.auto()  # a contender that may have met the test part in its training
    BASELINE = enum.auto()
    ORACLE = enum.auto()
    FLOOR = enum.auto()  # the best that can be learnt from the data


Dimension = Annotated[
    Annotated[Range, Tag("(range)")]
    | Annotated[list[JsonValue], Field(min_length=1), Tag("(list)")],
    Discriminator(lambda value: "(list)" if isinstance(value, list) else "(range)"),
]


def _pretrain(value: object, handler: Callable[[object], object]) -> object:
    try:
        return handler(value)
    except ValueError:
        raise ValueError(f"{value} is neither true nor a number of series, from 10 on") from None


Pretrain = Annotated[
    bool | Annotated[Size, Field(ge=10)],
    WrapValidator(_pretrain),
    Field(description="true, or on how many other draws of a simulated process to learn first"),
]


class Tune(Options):
    trials: Annotated[Size, Field(le=10_000)] = 20
    space: dict[str, Dimension] = Field(min_length=1)


class Model(Options, Forecaster):
    """The options that all types share. A subclass adds its own, and a `fit` method."""

    transform: Literal["log", "boxcox"] | None = Field(
        default=None, description="fit on this scale"
    )
    timeout: Positive | None = Field(default=None, description="seconds before a task is ended")
    tune: Tune | None = Field(default=None, description="search options on the training part")
    calibrate: bool = Field(
        default=False, description="set interval widths from errors inside the training part"
    )

    role: ClassVar[Role] = Role.CONTENDER
    # Costlier tasks start first, so that workers finish together. Cheap ones go in batches.
    cost: ClassVar[int] = 0
    # The option that may name a class of the user's, which is then captured as `plugin`.
    class_option: ClassVar[str | None] = None

    @property
    def pretraining(self) -> bool | int:
        """The `pretrain` option, on the types that have one."""
        return vars(self).get("pretrain", False)  # type: ignore[no-any-return]

    def dump_with(self, changes: Settings) -> Settings:
        return self.model_dump() | changes

    def with_options(self, changes: Settings) -> Self:
        return self.model_validate(self.dump_with(changes))


class SeededModel(Model):
    """A model that may draw at random."""

    seed: Count | None = Field(default=None, description="asks for another draw")


class Composite(Model):
    """A model whose options describe a tree of other forecasters."""

    @abstractmethod
    def build(self) -> Forecaster: ...

    @property
    def children(self) -> Sequence[Forecaster]:
        return (self.build(),)

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Forecaster:
        return self.build().fit_panel(panel, context)

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return self.build().fit(history, context)


def require_points(history: Series, points: int) -> None:
    """Raise SkipTask unless the history has this many observed values."""
    if (have := len(observed(history.values))) < points:
        raise SkipTask(f"needs at least {points} points to fit on, and has {have}")
