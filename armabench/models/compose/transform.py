"""Fitting on the log or Box-Cox scale."""

import contextlib
import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from armabench.core.contract import FitContext, FitSummary, Fitted
from armabench.core.derived import Mapped
from armabench.core.distributions import Distribution
from armabench.core.errors import SkipTask
from armabench.core.gaps import carry_forward, last_observed
from armabench.core.series import Array, Positions, Series
from armabench.core.tree import Traits
from armabench.models.compose.wrapper import Adjusted, Restore, Wrapper

LARGEST_LOG = 300.0


@functools.cache
def _quadrature() -> tuple[Array, Array]:
    """Return the Gauss-Hermite points and weights for a mean over the standard normal."""
    scores, weights = np.polynomial.hermite_e.hermegauss(9)
    return scores, weights / weights.sum()


@dataclass(frozen=True)
class Scale:
    kind: str
    power: float
    unit: float  # keeps digits in tiny or huge units

    @classmethod
    def of(cls, kind: str, history: Series) -> Self:
        cls(kind, 0.0, 1.0).into(history)
        power = 0.0 if kind == "log" else _guerrero(history.values, history.period)
        return cls(kind, power, float(np.nanmean(history.values)) if power else 1.0)

    @property
    def name(self) -> str:
        return f"Box-Cox {self.power:g}" if self.power else "log"

    def into(self, series: Series) -> Series:
        if (series.values <= 0).any():
            raise SkipTask(
                f"transform: {self.kind} needs values above 0, and the series has others"
            )
        logs = np.log(series.values / self.unit)
        return series.with_values(np.expm1(self.power * logs) / self.power if self.power else logs)

    def back(self, z: Array) -> Array:
        if not self.power:
            return np.exp(np.minimum(z, LARGEST_LOG))
        return np.asarray(self.unit * np.maximum(1 + self.power * z, 0) ** (1 / self.power))


@dataclass(frozen=True)
class _OnScale(Adjusted):
    scale: Scale
    widest: float  # the largest deviation that the mean allows for

    def summarise(self) -> FitSummary:
        inner, scale = super().summarise(), self.scale.name
        loss = [{"scale": scale, **row} for row in inner.loss]
        return dataclasses.replace(inner, name=f"{inner.name} on {scale} scale".strip(), loss=loss)

    def adjust(self, series: Series, origins: Positions, horizon: int) -> tuple[Series, Restore]:
        return self.scale.into(series), self._restore

    def _restore(self, found: Distribution) -> Distribution:
        """Average the outcomes in the data's units, as if they were normal on our scale."""
        scores, weights = _quadrature()
        deviation = np.nan_to_num(found.deviation()).clip(max=self.widest)
        outcomes = found.mean[..., None] + deviation[..., None] * scores
        return Mapped(self.scale.back(outcomes) @ weights, found, self.scale.back)


@dataclass(frozen=True)
class Transformed(Wrapper):
    """Fits on the log or Box-Cox scale, and returns the distribution to the data's units."""

    transform: str

    revision = 2

    @property
    def description(self) -> str:
        return f"on the {self.transform} scale"

    def traits(self) -> Traits:
        return Traits(("statsmodels.base.transform",) if self.transform == "boxcox" else ())

    def _all_into(self, panel: Sequence[Series]) -> list[Series]:
        suitable = []
        for series in panel:
            with contextlib.suppress(SkipTask):  # that series' own task will say so
                suitable.append(Scale.of(self.transform, series).into(series))
        return suitable

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Self:
        suitable = self._all_into(panel) or [Scale.of(self.transform, panel[0]).into(panel[0])]
        return super().fit_panel(suitable, context)

    def fit(self, history: Series, context: FitContext) -> Fitted:
        scale = Scale.of(self.transform, history)
        seen = scale.into(history)
        # A mean in the data's units grows as exp(s^2 / 2). Far beyond any spread that the series
        # has shown, a remote tail would make it millions of times the median.
        widest = 1.5 * max(float(np.nanstd(seen.values)), 1.0)
        return _OnScale(self.inner.fit(seen, context), scale, widest)


def _guerrero(values: Array, period: int) -> float:
    """Find the power in [0, 2] that best steadies the spread between seasons (Guerrero 1993)."""
    from statsmodels.base.transform import BoxCox

    known, window = (
        carry_forward(values[: last_observed(values) + 1]),
        max(period, 2),
    )
    if len(known) < 2 * window or not np.ptp(known):
        return 1.0
    options = {"method": "guerrero", "bounds": (0, 2), "window_length": window}
    return round(float(BoxCox().transform_boxcox(known / known.mean(), **options)[1]), 3)
