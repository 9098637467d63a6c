"""The options that every model takes. Model files import heavy libraries inside `fit` only."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from armabench.core.contract import FitContext, Fitted, Series
from armabench.core.errors import SkipTask
from armabench.core.options import Options, Positive, Size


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
    Annotated[Range, Tag("(range)")] | Annotated[list[Any], Field(min_length=1), Tag("(list)")],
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

    # Imported, and their `prepare()` called if they have one, before any clock starts.
    needs: ClassVar[tuple[str, ...]] = ()
    # Costlier tasks start first, so that workers finish together.
    cost: ClassVar[int] = 0
    handles_gaps: ClassVar[bool] = False

    @property
    def random(self) -> bool:
        """Whether the seed matters. If not, replicates on real data are one task."""
        return False

    def fit(self, history: Series, context: FitContext) -> Fitted:
        raise NotImplementedError

    def with_options(self, changes: dict[str, Any]) -> Self:
        return self.model_validate(self.model_dump() | changes)

    def require(self, history: Series, points: int) -> None:
        if len(history) < points:
            raise SkipTask(f"needs at least {points} points to fit on, and has {len(history)}")
