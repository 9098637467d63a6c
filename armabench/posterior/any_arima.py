"""`estimate: posterior`: the mean over an ARIMA's coefficients, its orders and one difference."""

import zlib
from dataclasses import dataclass

import numpy as np

from armabench.core.contract import FitSummary, Fitted
from armabench.core.derived import Mapped
from armabench.core.errors import SkipTask
from armabench.core.forecast import Forecast
from armabench.core.gaps import observed
from armabench.core.series import Array, Positions, Series
from armabench.kernels.posterior.chain import DICE, run_chain
from armabench.kernels.sarima.fitting import free_form
from armabench.kernels.sarima.model import difference
from armabench.kernels.sarima.result import ArimaFit
from armabench.kernels.sarima.standardise import GRID
from armabench.kernels.sarima.stationarity import holds_two_seasons
from armabench.posterior.forms import ABSENT, FLAT, ArimaForm, Trend
from armabench.posterior.predictive import Posterior
from armabench.posterior.priors import Prior, from_partials
from armabench.posterior.regression import Regression

# The chance that each partial autocorrelation is not 0: of phi, theta, and their seasonal terms.
# Accuracy changes by a few percent at most between sensible choices.
CHANCES = ((0.85, 0.55, 0.15), (0.6, 0.2, 0.05), (0.4,), (0.6,))
FURTHER = 0.05  # the same, for lags beyond those, as far as the likelihood's best order reaches
ROOT_ODDS = 1 / 3  # of one more difference
STATES, BURN_IN = 200, 0.1


def _steps(length: int) -> int:
    """Give a short series more steps: they are cheap, and its posterior is wide."""
    return 2500 + 150_000 // (length + 20)


def _drift_precision(fit: ArimaFit, y: Array) -> float:
    """Return the precision of a drift's prior, in units of the noise.

    It reaches as far as the series' own drift, or a steep trend would be taken for more noise.
    """
    changes = observed(
        difference(y, int(not fit.model.seasonal_d), fit.model.seasonal_d, fit.model.period)
    )
    variance = changes.var() if len(changes) > 1 else 0.0
    return float(variance / (variance + changes.mean() ** 2)) if variance else 1.0


def _trends(fit: ArimaFit, y: Array) -> list[Trend]:
    """Return one trend where the options settle it, and else the three that the chain weighs."""
    options, model = fit.options, fit.model
    d, seasonal = model.d, (model.seasonal_d, model.period)
    p, given_d, _ = options.order or (None, None, None)
    if (
        (p, given_d, options.constant) == (None, None, None)
        and options.max_d
        and options.max_p != 0
    ):
        d = 0 if model.seasonal_d else max(d - 1, 0)
        drift = ABSENT if d + model.seasonal_d else _drift_precision(fit, y)
        rooted = [Trend(d + 1, *seasonal, precision) for precision in (ABSENT, drift)]
        return [Trend(d, *seasonal, FLAT), *rooted]
    usual = (FLAT, _drift_precision(fit, y), ABSENT)[min(d + model.seasonal_d, 2)]
    return [Trend(d, *seasonal, {True: FLAT, False: ABSENT, None: usual}[options.constant])]


def _chances(fit: ArimaFit, best: list[Array], length: int) -> list[list[float]]:
    """Return each polynomial's chances. The terms of an order that was given are certain."""
    options, period = fit.options, fit.model.period
    given = [*(options.order or [None] * 3)[::2], *(options.seasonal_order or [None] * 3)[::2]]
    seasons = length // (3 * period) if holds_two_seasons(length, period) else 0
    most = [options.max_p, options.max_q, min(options.max_P, seasons), min(options.max_Q, seasons)]
    blocks = []
    for order, bound, usual, partials in zip(given, most, CHANCES, best, strict=True):
        chances = list(usual[:bound]) if order is None else [1.0] * order
        blocks.append(chances + [FURTHER] * (len(partials) - len(chances)))
    return blocks


def _ar_of(partials: Array) -> Array:
    """Return the AR coefficients; where the first partial is 1, those of the changes."""
    of_changes = -np.roll(partials * (partials != 1), -1, axis=1)
    return from_partials(np.where(partials[:, :1] == 1, of_changes, partials))


def _ma_of(partials: Array) -> Array:
    return -from_partials(partials)


@dataclass(frozen=True)
class ArimaPosterior:
    posterior: Posterior
    centre: float
    scale: float
    warm_up: int

    @classmethod
    def around(cls, fit: ArimaFit, y: Array) -> "ArimaPosterior":
        """Run the chain from the likelihood's best model of these values."""
        model, trends = fit.model, _trends(fit, y)
        blocks = (model.phi, -model.theta, model.seasonal_phi, -model.seasonal_theta)
        best = [np.tanh(free_form(block)) for block in blocks]
        if has_root := model.d > trends[0].d:
            best[0] = np.append(1.0, -best[0])
        chances = _chances(fit, best, len(y))
        orders = np.array([len(block) for block in chances])

        keeps_level = trends[0].precision == ABSENT and not model.warm_up
        centre, scale = 0.0 if keeps_level else float(y[0]), fit.series.scale
        rows = np.rint((y[None] - centre) * (GRID / scale)) / GRID
        # Series then differ in their sampling errors, which so average out over a panel.
        rng = np.random.default_rng(zlib.crc32(np.argsort(rows, kind="stable").tobytes()))
        states = np.zeros((_steps(len(y)), orders.sum() + 1))
        padded = (
            np.pad(own, (0, order - len(own))) for own, order in zip(best, orders, strict=True)
        )
        states[0] = np.concatenate([*padded, [2 * has_root]])
        plain, rooted, drifting = ((*t.for_filter(rows), t.precision) for t in (trends * 3)[:3])
        run_chain(
            (plain, rooted, drifting), orders, model.period, np.hstack(chances),
            ROOT_ODDS if trends[1:] else 0.0, states, rng.random((len(states), DICE)),
            np.asarray(rng.standard_normal(states.shape)),
        )  # fmt: skip

        kept = states[np.linspace(BURN_IN * len(states), len(states) - 1, STATES).astype(int)]
        priors = list(map(Prior, orders.tolist(), (_ar_of, _ma_of, from_partials, _ma_of)))
        regression = Regression(ArimaForm(priors, trends))
        posterior = Posterior(regression, kept, np.full(STATES, 1 / STATES), rows)
        return cls(posterior, centre, scale, len(trends[-1].delta))

    def fitted(self, summary: FitSummary) -> Fitted:
        return _PosteriorFit(self, summary)


@dataclass(frozen=True)
class _PosteriorFit(Fitted):
    model: ArimaPosterior
    summary: FitSummary

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        model = self.model
        if origins[0] < model.warm_up:
            raise SkipTask(f"the model needs {model.warm_up} values before its first forecast")

        def in_units(x: Array) -> Array:
            return model.centre + model.scale * x

        rows = np.append((series.values - model.centre) / model.scale, np.zeros(horizon))[None]
        found = model.posterior.distribution(rows, origins, horizon)
        return Forecast.of(Mapped(in_units(found.mean), found, in_units))
