"""The options that every model takes. Model files import heavy libraries inside `fit` only."""

import enum
from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Discriminator, Field, JsonValue, Tag, model_validator

from armabench.core.contract import FitContext, Fitted, Forecaster
from armabench.core.errors import SkipTask
from armabench.core.gaps import observed
from armabench.core.options import Count, Options, Positive, Size
from armabench.core.series import Series
from armabench.core.settings import Settings


class Role(enum.StrEnum):
    CONTENDER = enum.auto()
    PRETRAINED = enum.auto()  # a contender that may have met the test part in its training
    BASELINE = enum.auto()
    ORACLE = enum.auto()


class Range(Options):
    """Whole numbers if both ends are whole numbers."""

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low > self.high:
            raise ValueError("low is above high")
        if self.log and self.low <= 0:
            raise ValueError("a log range needs low above 0")
        return self


Dimension = Annotated[
    Annotated[Range, Tag("(range)")]
    | Annotated[list[JsonValue], Field(min_length=1), Tag("(list)")],
    Discriminator(lambda value: "(list)" if isinstance(value, list) else "(range)"),
]


class Tune(Options):
    trials: Annotated[Size, Field(le=10_000)] = 20
    space: dict[str, Dimension] = Field(min_length=1)


class Model(Options):
    """The options that all types share."""

    transform: Literal["log", "boxcox"] | None = Field(
        default=None, description="fit on this scale"
    )
    timeout: Positive | None = Field(default=None, description="seconds before a task is ended")
    tune: Tune | None = Field(default=None, description="search options on the training part")
    calibrate: bool = Field(
        default=False, description="set interval widths from errors inside the training part"
    )

    role: ClassVar[Role] = Role.CONTENDER
    # Raise it when the same options give other forecasts: `resume` then repeats the model's tasks.
    revision: ClassVar[int] = 1
    # Imported, and their kernels loaded, before any clock starts.
    needs: ClassVar[tuple[str, ...]] = ()
    # Costlier tasks start first, so that workers finish together. Cheap ones go in batches.
    cost: ClassVar[int] = 0
    # The option that may name a class of the user's, which is then captured as `plugin`.
    class_option: ClassVar[str | None] = None

    @property
    def libraries(self) -> tuple[str, ...]:
        return self.needs

    @property
    def random(self) -> bool:
        """Whether the seed matters. If not, replicates on real data are one task."""
        return False

    @property
    def learns_across(self) -> bool:
        """Whether `fit_panel` does anything."""
        return False

    @property
    def uses_regressors(self) -> bool:
        return False

    @property
    def on_gpu(self) -> bool:
        return False

    @property
    def gains_from_batches(self) -> bool:
        """Whether it has `anticipate`, and needs no stage across series to make use of it."""
        return False

    def forecaster(self, metric: str) -> Forecaster:
        """What is fitted: the model itself, unless it has members that may tune by `metric`."""
        return self

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Forecaster:
        return self

    def fit(self, history: Series, context: FitContext) -> Fitted:
        raise NotImplementedError

    def dump_with(self, changes: Settings) -> Settings:
        return self.model_dump() | changes

    def with_options(self, changes: Settings) -> Self:
        return self.model_validate(self.dump_with(changes))


class RandomModel(Model):
    seed: Count | None = Field(default=None, description="asks for another draw")

    @property
    def random(self) -> bool:
        return True


def require_points(history: Series, points: int) -> None:
    """Gaps do not count."""
    if (have := len(observed(history.values))) < points:
        raise SkipTask(f"needs at least {points} points to fit on, and has {have}")
