"""The contracts of models and processes. Plug-ins implement these and nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Positions = NDArray[np.int64]


@dataclass(frozen=True)
class Series:
    """Equally spaced values, oldest first. A gap is NaN."""

    values: Array
    period: int = 1

    def __len__(self) -> int:
        return len(self.values)

    def between(self, start: int, stop: int) -> "Series":
        """A copy, so that its holder can reach nothing outside the range."""
        return Series(self.values[start:stop].copy(), self.period)


@dataclass(frozen=True)
class FitContext:
    """A seed for all randomness, and the longest horizon that will be asked for."""

    seed: int = 0
    horizon: int = 1


@dataclass(frozen=True)
class Forecast:
    """Point forecasts, and interval ends by level (80, 95).

    Arrays are (horizon,) from one origin and (origins, horizon) from many.
    A level that is absent, or NaN at some step, is withheld.
    """

    mean: Array
    lower: Mapping[float, Array] = field(default_factory=dict)
    upper: Mapping[float, Array] = field(default_factory=dict)

    @classmethod
    def gaussian(cls, mean: Array, deviation: Array, levels: Sequence[float]) -> "Forecast":
        widths = {level: NormalDist().inv_cdf(0.5 + level / 200) * deviation for level in levels}
        return cls.symmetric(mean, widths)

    @classmethod
    def symmetric(cls, mean: Array, widths: Mapping[float, Array]) -> "Forecast":
        return cls(
            mean,
            {level: mean - width for level, width in widths.items()},
            {level: mean + width for level, width in widths.items()},
        )

    def map(self, function: Callable[[Any], Any]) -> "Forecast":
        """Apply an increasing function, or a selection, to every array."""
        return Forecast(
            function(self.mean),
            {level: function(end) for level, end in self.lower.items()},
            {level: function(end) for level, end in self.upper.items()},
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
    # Makes rows for the report, under "coefficients", "trace", "loss" or "trials".
    tables: Callable[[], Mapping[str, Sequence[Mapping[str, Any]]]] = dict


class Fitted(Protocol):
    """A model whose parameters never change again."""

    def forecast(self, history: Series, horizon: int, levels: Sequence[float]) -> Forecast:
        """Forecast past the end of `history`, which starts where the fitted one did."""


class Forecaster(Protocol):
    """A model's options. Whatever is learnt from data is learnt inside `fit`."""

    def fit(self, history: Series, context: FitContext) -> Fitted: ...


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
        self, series: Series, origins: Positions, horizon: int, levels: Sequence[float]
    ) -> Forecast:
        """Row i may use `series.values[:origins[i]]` only. Origins increase."""

    def forecast(self, history: Series, horizon: int, levels: Sequence[float]) -> Forecast:
        rows = self.forecast_many(history, np.array([len(history)]), horizon, levels)
        return rows.map(lambda array: array[0])


def validation_size(training_size: int) -> int:
    """How many of the last training points every model's validation loss is taken on."""
    return min(max(training_size // 8, min(training_size // 4, 24)), 4000)
