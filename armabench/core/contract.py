"""The contracts of models and processes. Plug-ins implement these and nothing else."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Literal, Protocol

import numpy as np

from armabench.core.series import Array, Positions, Series

Levels = Sequence[float]
Row = Mapping[str, object]
# With the median, the ends of these intervals are the nine deciles.
DECILE_LEVELS = (20.0, 40.0, 60.0, 80.0)


@dataclass(frozen=True)
class FitContext:
    """A seed for all randomness, and what will be asked of the fitted model."""

    seed: int = 0
    horizon: int = 1  # the longest
    step: int = 0  # between origins, the first being the history's end; 0 if that is the only one
    metric: str = "mse"  # what the forecasts are judged by, and so what tuning minimises


@functools.cache
def normal_score(level: float) -> float:
    """Half the width, in standard deviations, of a normal interval."""
    return NormalDist().inv_cdf(0.5 + level / 200)


@dataclass(frozen=True)
class Forecast:
    """Point forecasts, and interval ends by level (80, 95).

    Arrays are (horizon,) from one origin and (origins, horizon) from many.
    A level that is absent, or NaN at some step, is withheld.
    """

    mean: Array
    lower: Mapping[float, Array] = field(default_factory=dict)
    upper: Mapping[float, Array] = field(default_factory=dict)
    median: Array | None = None  # where it is not the point forecast

    @classmethod
    def gaussian(cls, mean: Array, deviation: Array, levels: Levels) -> "Forecast":
        return cls.symmetric(mean, {level: normal_score(level) * deviation for level in levels})

    @classmethod
    def symmetric(cls, mean: Array, widths: Mapping[float, Array]) -> "Forecast":
        return cls(
            mean,
            {level: mean - width for level, width in widths.items()},
            {level: mean + width for level, width in widths.items()},
        )

    @classmethod
    def from_quantiles(cls, mean: Array, quantiles: Array, levels: Levels) -> "Forecast":
        """`quantiles` has an array for each of `probabilities(levels)`."""
        lower, upper = (dict(zip(levels, quantiles[side::2], strict=True)) for side in (1, 2))
        return cls(mean, lower, upper, quantiles[0])

    @property
    def middle(self) -> Array:
        return self.mean if self.median is None else self.median

    def map(self, function: Callable[[Array], Array]) -> "Forecast":
        """Apply an increasing function, or a selection, to every array."""
        return Forecast(
            function(self.mean),
            {level: function(end) for level, end in self.lower.items()},
            {level: function(end) for level, end in self.upper.items()},
            None if self.median is None else function(self.median),
        )


def probabilities(levels: Levels) -> Array:
    """Of the median, then of each level's lower and upper end."""
    return np.array([0.5, *(0.5 + side * level / 200 for level in levels for side in (-1, 1))])


def merge(parts: Sequence[Forecast], function: Callable[[list[Array]], Array]) -> Forecast:
    """One forecast from several with the same levels, array by array."""
    skewed = any(part.median is not None for part in parts)
    return Forecast(
        function([part.mean for part in parts]),
        {level: function([part.lower[level] for part in parts]) for level in parts[0].lower},
        {level: function([part.upper[level] for part in parts]) for level in parts[0].upper},
        function([part.middle for part in parts]) if skewed else None,
    )


@dataclass(frozen=True)
class FitSummary:
    """What a fitted model may say about itself, as its `summary` attribute."""

    name: str = ""
    loglik: float | None = None
    aicc: float | None = None
    notes: Sequence[str] = ()
    # The first origin from which in-sample forecasts mean something; None if they never do.
    warm_up: int | None = None
    # ARMA coefficients, which cost the residual check degrees of freedom.
    arma_terms: int = 0
    # Makes rows for the report, under "coefficients", "trace" or "trials".
    tables: Callable[[], Mapping[str, Sequence[Row]]] = dict
    # A row for each check during training: `step`, `train` and, if there is one, `validation`.
    loss: Sequence[Row] = ()
    # What the point forecast is of its distribution. A blend mixes means and medians.
    point: Literal["mean", "median", "blend"] = "mean"


class Fitted(Protocol):
    """A model whose parameters never change again."""

    def forecast(self, history: Series, horizon: int, levels: Levels) -> Forecast:
        """Forecast past the end of `history`, which starts where the fitted one did."""


class Process(Fitted, Protocol):
    """A simulated process. Its `forecast` is the optimal one."""

    def simulate(self, length: int, rng: np.random.Generator) -> Array: ...


class OnePassFitted(ABC):
    """A fitted model that forecasts many origins at once.

    `forecast_many` holds data from after its origins, so the backtest audits it.
    """

    summary: FitSummary

    @abstractmethod
    def forecast_many(
        self, series: Series, origins: Positions, horizon: int, levels: Levels
    ) -> Forecast:
        """Row i may use `series.until(origins[i], horizon)` only. Origins increase."""

    def forecast(self, history: Series, horizon: int, levels: Levels) -> Forecast:
        rows = self.forecast_many(history, np.array([len(history)]), horizon, levels)
        return rows.map(lambda array: array[0])


def summary_of(fitted: object) -> FitSummary:
    summary = getattr(fitted, "summary", None)
    return summary if isinstance(summary, FitSummary) else FitSummary()


def validation_size(training_size: int) -> int:
    """How many of the last training points every model's validation loss is taken on."""
    return min(max(training_size // 8, min(training_size // 4, 24)), 4000)
