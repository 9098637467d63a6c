"""What the linear processes share: random coefficients, gaps, regressors, and their floor."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

import numpy as np
from pydantic import Discriminator, Field, Tag, model_validator

from armabench.core import limits
from armabench.core.contract import FitSummary, Fitted
from armabench.core.dependence import linear_errors
from armabench.core.derived import Mapped
from armabench.core.distributions import Generated
from armabench.core.errors import SkipTask
from armabench.core.forecast import Forecast
from armabench.core.options import Options, Range, Size
from armabench.core.seeds import derive_seed
from armabench.core.series import Array, Positions, Series
from armabench.core.tree import Forecaster
from armabench.data.processes.base import (
    FEWEST_LAGS,
    MOST_LAGS,
    Coefficients,
    persistence,
    require_stationary,
)
from armabench.data.processes.noise import Noisy
from armabench.evaluation.frozen_arima import FrozenArima, LinearModel, coefficient_rows
from armabench.evaluation.metrics import ExpectedLosses
from armabench.posterior.priors import Prior, from_partials, uniform_partials, within_ranges

if TYPE_CHECKING:
    from armabench.posterior.forms import Form

QUANTILE_DRAWS = 100_000
LARGEST_PARTIAL = 0.9
POLYNOMIALS = ("phi", "theta", "seasonal_phi", "seasonal_theta")


class Random(Options):
    """A number of coefficients that are drawn for each replicate."""

    random: Annotated[Size, Field(le=50)]

    def draw(self, rng: np.random.Generator) -> Array:
        """Draw a stationary AR's coefficients, from uniform partial autocorrelations."""
        partials = rng.uniform(-LARGEST_PARTIAL, LARGEST_PARTIAL, (1, self.random))
        return from_partials(partials).ravel()


Terms = Annotated[
    Annotated[Random, Tag("(block)")] | Annotated[Coefficients, Tag("(list)")],
    Discriminator(lambda value: "(block)" if isinstance(value, dict | Random) else "(list)"),
]


class Linear(Noisy):
    """A process that is linear in its noise. A key that its type lacks is empty."""

    missing: float = Field(default=0.0, ge=0, le=0.9, description="the share of gaps")
    beta: Annotated[Coefficients, Field(max_length=50)] = Field(
        default_factory=list, description="the effects of known regressors x1, x2 and so on"
    )

    longest_with_floor: ClassVar[int] = limits.FLOOR_LENGTH

    def terms(self, name: str) -> list[float]:
        given = vars(self).get(name, [])
        return [] if isinstance(given, Random) else given

    @model_validator(mode="after")
    def _has_an_exact_optimum(self) -> Self:
        require_stationary("phi", self.terms("phi"), "; for a unit root, use type: arima with d")
        require_stationary("seasonal_phi", self.terms("seasonal_phi"), "; for a unit root, use D")
        if self.df and self.missing:
            raise ValueError(
                "across gaps, student_t noise has no exact optimum; remove it, or missing"
            )
        for name in ("theta", "seasonal_theta"):
            if self.df and persistence([-c for c in self.terms(name)]) > 1 + 1e-9:
                raise ValueError(
                    f"{name} is not invertible, so with student_t noise no exact optimum is "
                    f"known: use noise: normal, or a smaller {name}"
                )
        return self

    def realised(self, seed: int) -> tuple[Self, dict[str, float]]:
        process, named = super().realised(seed)
        drawn = {
            name: (sign * given.draw(np.random.default_rng(derive_seed(name, seed)))).tolist()
            for name, sign in (("phi", 1), ("theta", -1))
            if isinstance(given := vars(self).get(name), Random)
        }
        named |= {f"{k}_{lag}": c for k, terms in drawn.items() for lag, c in enumerate(terms, 1)}
        return process.model_copy(update=drawn) if drawn else process, named

    @abstractmethod
    def model(self) -> LinearModel: ...

    @property
    def warm_up(self) -> int:
        """How many values the optimum needs before its first forecast."""
        return 0

    @property
    def lags_shown(self) -> int:
        plain = (vars(self).get(name, []) for name in POLYNOMIALS[:2])
        order = max(terms.random if isinstance(terms, Random) else len(terms) for terms in plain)
        return min(max(FEWEST_LAGS, 2 * self.season + 2, order + 5), MOST_LAGS)

    def series(self, seed: int) -> Series:
        """Add the regressors' effects, and take values out at random.

        The last value stays, so that some forecast can be scored, and so do the first ones.
        """
        values = super().series(seed).values
        known = {}
        for number, effect in enumerate(self.beta, 1):
            known[f"x{number}"] = np.random.default_rng([seed, 0, number]).standard_normal(self.T)
            values += effect * known[f"x{number}"]
        if self.missing:
            inner = values[max(self.warm_up, 1) : -1]
            inner[np.random.default_rng([seed, 0, 0, 1]).random(len(inner)) < self.missing] = np.nan
        return Series(values, self.season, known=known)

    def prior(self, name: str, otherwise: Range | None = None) -> Prior:
        """Return what is known of a key: how it is drawn, and if it is fixed, only its form."""
        given, sign = vars(self).get(name, []), -1 if "theta" in name else 1
        ranges = {(*place, 0)[1]: span for place, span in self.ranges.items() if place[0] == name}
        if isinstance(given, Random):
            return uniform_partials(given.random, sign, LARGEST_PARTIAL)
        if isinstance(given, list):
            return within_ranges(given, ranges) if ranges else uniform_partials(len(given), sign)
        return within_ranges([given], ranges or ({0: otherwise} if otherwise else {}))

    def form_of(self, priors: dict[str, Prior]) -> "Form":
        """Return the process as a form that is built anew for each value of these keys."""
        from armabench.posterior.forms import AnyForm

        def build(values: Sequence[Array]) -> LinearModel | None:
            keys = {
                name: own.item() if isinstance(vars(self)[name], float) else own.tolist()
                for name, own in zip(priors, values, strict=True)
            }
            process = self.model_copy(update=keys | {"mu": 0.0, "sigma": 1.0})
            return process.model() if persistence(process.terms("phi")) < 0.999 else None

        return AnyForm(list(priors.values()), build)

    @abstractmethod
    def form(self) -> "Form": ...

    def floor(self) -> Forecaster:
        from armabench.posterior.floor import Floor
        from armabench.posterior.regression import Regression

        if self.longest_with_floor < self.T:
            raise SkipTask(f"the floor is computed on up to {self.longest_with_floor:,} points")
        if ("df",) in self.ranges:
            raise SkipTask("the floor needs one df, and not a range")
        return Floor(Regression(self.form(), len(self.beta), self.df), self.warm_up)

    def optimum_from(self, name: str, coefficients: dict[str, float], seed: int) -> Fitted:
        effects = {f"x{number}": effect for number, effect in enumerate(self.beta, 1)}
        rows = coefficient_rows(coefficients | effects, self.sigma)
        summary = FitSummary(name, warm_up=self.warm_up, tables=lambda: {"coefficients": rows})
        model = self.model()
        plain = _HeavyTailed(self, model, summary, seed) if self.df else FrozenArima(model, summary)
        return _WithEffects(plain, effects, summary) if effects else plain

    def expected_losses(self, values: Array, origins: Positions, horizon: int) -> ExpectedLosses:
        variance = self.model().forecast(values[: origins[-1]], origins, horizon)[1]
        pinball = self.noise_pinball * np.sqrt(variance)
        if self.df:
            pinball[:, 1:] = np.nan  # a sum of t's has no closed form
        return ExpectedLosses(variance, pinball)


@dataclass(frozen=True)
class _WithEffects(Fitted):
    """The forecast of a series less its regressors' effects, with those put back."""

    inner: Fitted
    effects: dict[str, float]
    summary: FitSummary

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        total = np.array(list(self.effects.values())) @ [series.known[x] for x in self.effects]
        rest = series.with_values(series.values - total[: len(series)])
        found = self.inner.forecast(rest, origins, horizon).distribution
        return Forecast.of(Mapped.shifted(found, total[origins[:, None] + np.arange(horizon)]))


@dataclass(frozen=True)
class _HeavyTailed(Fitted):
    """The same mean and variance as under normal noise, with the quantiles of a sum of t's."""

    process: Linear
    model: LinearModel
    summary: FitSummary
    seed: int

    def _standard_quantiles(self, p: Array, horizon: int) -> Array:
        """Return (len(p), horizon) in deviations: exact at the first step, and then simulated."""
        quantiles = np.tile(self.process.noise_quantile(p)[:, None], horizon)
        if horizon > 1:
            rng, error = np.random.default_rng(self.seed), np.zeros(QUANTILE_DRAWS)
            for step, weight in enumerate(response := np.abs(self.model.response(horizon))):
                error += weight * self.process.draw(rng, QUANTILE_DRAWS)
                if step:
                    sizes = np.quantile(np.abs(error), np.abs(2 * p - 1)) * np.sign(p - 0.5)
                    quantiles[:, step] = sizes / np.linalg.norm(response[: step + 1])
        return quantiles

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        mean, variance = self.model.forecast(series.values, origins, horizon)

        def quantile(p: Array) -> Array:
            return mean + self._standard_quantiles(p, horizon)[:, None] * np.sqrt(variance)

        def paths(n: int, rng: np.random.Generator) -> Array:
            shocks = self.process.draw(rng, (n, *mean.shape))
            return mean + linear_errors(self.model.response(horizon), variance, shocks, rng)

        return Forecast.of(Generated(mean, quantile, paths))
