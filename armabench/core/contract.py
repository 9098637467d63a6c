"""What a fit is given, and what it returns. docs/plugins.md has the same for users' classes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from armabench.core.forecast import USUAL_LEVELS, Forecast, Levels
from armabench.core.series import Positions, Series

Row = Mapping[str, object]


@dataclass(frozen=True)
class FitContext:
    """A seed for all randomness, and what will be asked of the fitted model.

    Args:
        seed: the source of every random draw.
        horizon: the most steps that will be forecast.
        step: the distance between origins, the first being the history's end; 0 if it is alone.
        metric: what the forecasts are judged by, and so what tuning minimises.
        levels: the intervals that will be read, which a plug-in is then asked for.

    Example:
        >>> FitContext(seed=1, horizon=12).step
        0
    """

    seed: int = 0
    horizon: int = 1
    step: int = 0
    metric: str = "mse"
    levels: Levels = USUAL_LEVELS


@dataclass(frozen=True)
class FitSummary:
    """What a fitted model may say about itself, as its `summary` attribute.

    Args:
        name: what was fitted, such as "AR(2)".
        loglik: the maximised log-likelihood.
        aicc: the corrected Akaike criterion.
        notes: remarks for the user, each without its full stop.
        warm_up: the first origin from which in-sample forecasts mean something; None if they
            never do.
        arma_terms: how many ARMA coefficients there are, which cost the residual check degrees
            of freedom.
        tables: makes a built-in model's rows for the report, under "coefficients", "trace" or
            "trials".
        loss: a row for each check during training, with `step`, `train` and perhaps `validation`.
        checked: whether the intervals were set from errors on held-out data, real or simulated.

    Example:
        >>> FitSummary("AR(2)", loglik=-12.5).name
        'AR(2)'
    """

    name: str = ""
    loglik: float | None = None
    aicc: float | None = None
    notes: Sequence[str] = ()
    warm_up: int | None = None
    arma_terms: int = 0
    tables: Callable[[], Mapping[str, Sequence[Row]]] = dict
    loss: Sequence[Row] = ()
    checked: bool = False


class Fitted(ABC):
    """A model whose parameters never change again. A composite lists its `children`."""

    summary: FitSummary  # a composite has none of its own, and overrides `summarise`

    @property
    def children(self) -> Sequence["Fitted"]:
        return ()

    @property
    def in_one_pass(self) -> bool:
        """Whether a forecast is made beside data from after its origin, and so must be audited."""
        return any(child.in_one_pass for child in self.children) or not self.children

    def parts(self) -> Mapping[str, object]:
        """Return, as "module" or "estimator", what this node holds for a user to look into."""
        return {}

    def summarise(self) -> FitSummary:
        """Describe the fit, with the notes of everything that it is made of."""
        return self.summary

    def walk(self) -> Iterator["Fitted"]:
        """Yield this node and all below it, the outermost first."""
        yield self
        for child in self.children:
            yield from child.walk()

    @abstractmethod
    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        """Forecast (origins, horizon). Row i may use `series.until(origins[i], horizon)` only.

        The series starts where the fitted one did, and ends at the last origin. Origins increase.
        """

    @property
    def batch_key(self) -> Hashable:
        """Fits with equal keys can be passed to one call of `forecast_batch`."""
        return type(self)

    @classmethod
    def forecast_batch(
        cls, fits: Sequence[Self], histories: Sequence[Series], horizon: int
    ) -> list[Forecast]:
        """Forecast from each history's end. A model that is slow to start does so in one call."""
        pairs = zip(fits, histories, strict=True)
        return [fit.forecast(series, np.array([len(series)]), horizon) for fit, series in pairs]


def forecast_together(
    fits: Sequence[Fitted], histories: Sequence[Series], horizon: int
) -> list[Forecast]:
    """Forecast from each history's end with its own fit, in as few batches as those allow."""
    groups: dict[Hashable, list[int]] = {}
    for place, fit in enumerate(fits):
        groups.setdefault(fit.batch_key, []).append(place)
    found: dict[int, Forecast] = {}
    for places in groups.values():
        alike = [fits[place] for place in places]
        forecasts = alike[0].forecast_batch(alike, [histories[place] for place in places], horizon)
        found.update(zip(places, forecasts, strict=True))
    return [found[place] for place in range(len(fits))]


def validation_size(training_size: int) -> int:
    """Return how many of the last training points every model's validation loss is taken on."""
    return min(max(training_size // 8, min(training_size // 4, 24)), 4000)
