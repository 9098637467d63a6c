"""From a series to fitted smoothing models: scaling, first guesses, and the criterion."""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from armabench.core.series import Array, Positions
from armabench.kernels.smoothing.estimation import fit_form
from armabench.kernels.smoothing.prediction import predict
from armabench.kernels.smoothing.recursions import ADD, CES, ETS, MULTIPLY, NONE, THETA

# Each first season is a parameter up to here, as in R. Longer ones stay as they were decomposed.
LONGEST_FREE_SEASON = 24
SEARCH_TOLERANCE, FINAL_TOLERANCE = 2e-2, 1e-4
PATHS = 1000
GRID = 2.0**30  # rounding gives the optimiser the very same input whatever the units


class Form(NamedTuple):
    kind: int = ETS
    error: int = ADD
    trend: int = NONE
    damped: int = 0
    season: int = NONE
    period: int = 1

    @property
    def name(self) -> str:
        if self.kind == CES:
            return f"CES({'full' if self.season else 'no'} season)"
        error, trend, season = ("NAM"[part] for part in (self.error, self.trend, self.season))
        return f"ETS({error},{trend}{'d' if self.damped else ''},{season})"

    @property
    def is_relative(self) -> bool:
        """Whether it depends on where zero is."""
        return self.kind == CES or MULTIPLY in (self.error, self.trend, self.season)

    @property
    def parameters(self) -> int:
        """The number of parameters, with the first state and the variance."""
        if self.kind != ETS:
            return 4 if self.kind == THETA else 5 if self.season else 3
        return 3 + 2 * bool(self.trend) + self.damped + (self.period if self.season else 0)


@functools.lru_cache(maxsize=8)
def _noise(paths: int, horizon: int) -> Array:
    """Draw the noise of paths, so that a step's draws do not depend on the horizon."""
    return np.ascontiguousarray(np.random.default_rng(0).standard_normal((horizon, paths)).T)


@dataclass(frozen=True)
class Smoother:
    form: Form
    p: Array
    first: Array  # the state before the first value, in scaled units
    sigma2: float
    centre: float
    scale: float
    loglik: float = math.nan
    aicc: float = math.nan

    def _predict(self, y: Array, origins: Positions, noise: Array, paths: Array) -> Array:
        scaled, form = (y - self.centre) / self.scale, np.array(self.form)
        return predict(scaled, form, self.p, self.first, self.sigma2, origins, noise, paths)

    def forecast(self, y: Array, origins: Positions, horizon: int) -> tuple[Array, Array]:
        """Return means and variances, each row from the values before its origin."""
        form = self.form
        simulated = form.trend == MULTIPLY or (form.season == MULTIPLY and form.error == ADD)
        noise = _noise(PATHS if simulated else 0, horizon)
        mean, variance = self._predict(y, origins, noise, np.zeros((0, 0, 0)))
        return self.centre + self.scale * mean, self.scale**2 * np.maximum(variance, 0)

    def errors(self, y: Array, origins: Positions, shocks: Array) -> Array:
        """Return the forecast errors that unit shocks, (paths, origins, horizon), lead to."""
        paths = shocks.copy()
        mean = self._predict(y, origins, _noise(0, shocks.shape[2]), paths)[0]
        return np.asarray(self.scale * (paths - mean))


def seasonal_figures(y: Array, period: int, *, multiplicative: bool) -> Array:
    """Return the classical decomposition's season, from the first value on. `y` has no gaps."""
    window = np.ones(period) if period % 2 else np.concatenate([[0.5], np.ones(period - 1), [0.5]])
    trend, half = np.convolve(y, window / period, "valid"), period // 2
    middle = y[half : half + len(trend)]
    slots = (np.arange(len(trend)) + half) % period
    sums = np.bincount(slots, middle / trend if multiplicative else middle - trend, period)
    figures = sums / np.maximum(np.bincount(slots, minlength=period), 1)
    return np.asarray(figures / figures.mean() if multiplicative else figures - figures.mean())


def _free(low: float, high: float, value: float) -> float:
    return math.atanh(2 * (value - low) / (high - low) - 1)


class Sample:
    """One series, ready for any form. `filled` is `y` without gaps, for first guesses only."""

    def __init__(self, y: Array, filled: Array) -> None:
        self._y, self._filled = y, filled
        self.used = len(y) - int(np.count_nonzero(np.isnan(y)))
        self._change = float(np.abs(filled[1:] - filled[:-1]).mean()) or 1.0
        self._scaled = functools.cache(self._scale)
        self._starts = functools.cache(self._start)
        self._free: dict[Form, Array] = {}

    def _scale(self, relative: bool) -> tuple[Array, float, float]:
        centre = 0.0 if relative else float(self._filled[0])
        scale = (float(np.abs(self._filled).mean()) if relative else self._change) or 1.0
        return np.rint((self._y - centre) * (GRID / scale)) / GRID, centre, scale

    def _start(self, relative: bool, season: int, period: int) -> tuple[Array, float, float, float]:
        """Return the seasons, and the first values' mean, intercept and slope without them."""
        _, centre, scale = self._scaled(relative)
        y, figures = (self._filled[: max(12 * period, 10)] - centre) / scale, np.zeros(1)
        if season:
            figures = seasonal_figures(y, period, multiplicative=season == MULTIPLY)
            repeated = np.resize(figures, len(y))
            y = y / repeated if season == MULTIPLY else y - repeated
        head = y[: max(10, 2 * period)]
        time, mean = np.arange(len(head)) - (len(head) - 1) / 2, float(head.mean())
        slope = float(time @ head / (time @ time))
        return figures, mean, mean - slope * (len(head) + 1) / 2, slope

    def _guess(self, form: Form) -> tuple[Array, list[float]]:
        """Return the first state, and where the free parameters start."""
        figures, mean, intercept, slope = self._starts(form.is_relative, form.season, form.period)
        if form.kind == THETA:
            return np.array([0, 0, 0, 0, 1.0]), [0.0, 0.0, 0.0]
        if form.kind == CES:
            free = [_free(0.01, 1.8, 1.3), _free(0.01, 1.9, 1.0)]
            free += [_free(0.01, 1.5, 1.3), _free(0.01, 1.5, 1.0)] if form.season else []
            return np.concatenate([[mean, mean / 1.1], figures, figures / 1.1]), free
        if not form.trend or (form.is_relative and intercept < 0.2 * mean):
            intercept, slope = mean, 0.0
        slope = 1 + slope / intercept if form.trend == MULTIPLY else slope
        free = [-0.3] + [-1.2] * (bool(form.trend) + bool(form.season)) + [1.0] * form.damped
        free += [0.0] * (1 + bool(form.trend))
        if form.season and form.period <= LONGEST_FREE_SEASON:
            free += [0.0] * (form.period - 1)
        return np.concatenate([[intercept, slope], figures]), free

    def fit(self, form: Form, tolerance: float = FINAL_TOLERANCE) -> Smoother:
        """Fit one form. A second call for it goes on from where the first stopped."""
        y, centre, scale = self._scaled(form.is_relative)
        guess, start = self._guess(form)
        free = self._free.setdefault(form, np.array(start))
        found = fit_form(y, np.array(form), guess, self._change / scale, free, tolerance)
        n, k = self.used, form.parameters
        deviance = float(found[0]) + 2 * n * math.log(scale)
        aicc = deviance + 2 * k + 2 * k * (k + 1) / max(n - k - 1, 0.1)
        sigma2 = float(found[1]) / max(n - k + 1, 1)  # corrected for the parameters, as in R
        return Smoother(form, found[2:6], found[6:], sigma2, centre, scale, -deviance / 2, aicc)

    def search(self, forms: list[Form]) -> list[Smoother]:
        """Return every form that can be fitted, best first by AICc.

        The best is fitted to the end.
        """
        fits = [self.fit(form, SEARCH_TOLERANCE) for form in forms]
        fits = sorted((fit for fit in fits if math.isfinite(fit.aicc)), key=lambda fit: fit.aicc)
        return [self.fit(fits[0].form), *fits[1:]] if fits else []
