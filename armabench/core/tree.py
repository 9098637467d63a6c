"""A model as a tree of forecasters, and what one walk of that tree tells about it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from armabench.core.contract import FitContext, Fitted
from armabench.core.series import Series


@dataclass(frozen=True)
class Traits:
    """What the runner must know about a forecaster. A tree has a trait if any node has it."""

    libraries: tuple[str, ...] = ()  # imported, with their kernels, before any clock starts
    random: bool = False  # the seed matters; else replicates on real data are one task
    uses_regressors: bool = False
    learns_across: bool = False  # `fit_panel` does something
    pooled: bool = False  # what it learns across series is the model itself
    fits_horizon: bool = False  # a fit serves no longer horizon than its context's
    gains_from_batches: bool = False  # forecasting many series in one call is quicker
    on_gpu: bool = False
    users_model: bool = False  # a plug-in meets the series, and might remember them
    revisions: Mapping[str, int] = field(default_factory=dict)  # by kind; `survey` fills it in

    @property
    def forecasts_in_batches(self) -> bool:
        """Whether to fit many series first. That would hide a plug-in's leak from the audit."""
        return self.gains_from_batches and not self.users_model


class Forecaster(ABC):
    """A way to forecast, before it has met any data. A composite lists its `children`."""

    # Raise it when the same options give other forecasts: `resume` then repeats the tasks.
    revision: ClassVar[int] = 1

    @property
    def kind(self) -> str:
        """The name under which a record keeps its revision: its class's, in snake case."""
        return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(self).__name__).lower().lstrip("_")

    @property
    def description(self) -> str:
        """This node's line in the tree that `check` prints."""
        return self.kind

    @property
    def children(self) -> Sequence["Forecaster"]:
        return ()

    @property
    def is_optional(self) -> bool:
        """Whether most data never needs it, so that its libraries wait until some does."""
        return False

    def traits(self) -> Traits:
        """Return this node's own traits, without its children's."""
        return Traits()

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> "Forecaster":
        """Learn from many series' training parts, and return what then meets each series."""
        return self

    @abstractmethod
    def fit(self, history: Series, context: FitContext) -> Fitted:
        """Learn from one series. Raise SkipTask where the method does not apply to it."""


class Pooled(Forecaster):
    """A forecaster that learns across series. Given one series, it learns from that alone."""

    def traits(self) -> Traits:
        return Traits(learns_across=True, pooled=True, fits_horizon=True)

    @abstractmethod
    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Forecaster: ...

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return self.fit_panel([history], context).fit(history, context)


@dataclass(frozen=True)
class Prefitted(Forecaster):
    """A model that has nothing more to learn from the series that it meets."""

    fitted: Fitted

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return self.fitted


def survey(root: Forecaster) -> Traits:
    """Walk a tree, and return the traits and revisions of all its nodes together."""
    parts = [root.traits(), *map(survey, root.children)]
    flags = {
        name: any(getattr(part, name) for part in parts)
        for name, value in vars(parts[0]).items()
        if isinstance(value, bool)
    }
    libraries = {name: None for part in parts for name in part.libraries if not root.is_optional}
    revisions = {kind: n for part in parts for kind, n in part.revisions.items()}
    return Traits(tuple(libraries), revisions=revisions | {root.kind: root.revision}, **flags)


def has_changed(before: Mapping[str, int], now: Mapping[str, int]) -> bool:
    """Tell whether any part of a tree has another revision than a record gives it."""
    return any(before.get(kind, 1) != revision for kind, revision in now.items())


def outline(root: Forecaster) -> Iterator[str]:
    """Yield a line for each node, with its children indented below it."""
    yield root.description
    for child in root.children:
        yield from (f"  {line}" for line in outline(child))
