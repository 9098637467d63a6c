"""Every metric, as one table. A new one is an entry in `METRICS`."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from armabench.core.forecast import DECILE_LEVELS, Forecast, Levels, probabilities
from armabench.core.gaps import observed
from armabench.core.series import Array, Series

DECILES = probabilities(DECILE_LEVELS)[:, None, None]
PRETRAINING, AVOIDABLE = "pretrain_seconds", "avoidable_pct"  # two columns of the summary


def deciles_of(forecast: Forecast) -> Array:
    """Return a forecast's deciles in the order of `DECILES`; NaN where the model gave none."""
    if not forecast.lower.keys() >= set(DECILE_LEVELS):
        return np.full((len(DECILES), *forecast.mean.shape), np.nan)
    ends = (side[level] for level in DECILE_LEVELS for side in (forecast.lower, forecast.upper))
    return np.array([forecast.median, *ends])


def pinball(forecast: Forecast, actual: Array) -> Array:
    """Return twice the mean pinball loss over the nine deciles, which approximates the CRPS."""
    errors = actual - deciles_of(forecast)
    return np.asarray((errors * (DECILES - (errors < 0))).sum(axis=0) * (2 / len(DECILES)))


class ExpectedLosses(NamedTuple):
    """The optimal forecast's losses in the long run, by step or by origin and step.

    NaN stands where the process does not know one.
    """

    squared: Array | float = np.nan
    pinball: Array | float = np.nan


class Optimum(NamedTuple):
    """The optimal forecast of a simulated series, with what its process knows about it."""

    forecast: Forecast
    expected: ExpectedLosses = ExpectedLosses()
    continuous: bool = False  # whether no single outcome has a chance above zero


@dataclass(frozen=True)
class Trial:
    """Forecasts beside what happened. Arrays are (origins, horizon)."""

    forecast: Forecast
    actual: Array
    training: Series
    optimal: Optimum | None = None

    @cached_property
    def error(self) -> Array:
        return self.forecast.mean - self.actual

    @cached_property
    def absolute(self) -> Array:
        return np.abs(self.error)

    @cached_property
    def squared(self) -> Array:
        return self.error**2

    @cached_property
    def size(self) -> Array:
        return np.abs(self.actual)

    @cached_property
    def pinball(self) -> Array:
        return pinball(self.forecast, self.actual)

    def naive_error(self, lag: int, power: int) -> float:
        """Return the naive forecast's mean loss on the training part; NaN if that never varies."""
        values = self.training.values
        lag = lag if len(values) > lag else 1
        changes = np.abs(observed(values[lag:] - values[:-lag])) ** power
        return float(changes.mean()) if changes.any() else np.nan

    def missed_by(self, level: float) -> Array:
        lower, upper = self.forecast.lower[level], self.forecast.upper[level]
        return np.maximum(np.maximum(lower - self.actual, self.actual - upper), 0)

    def optimum(self) -> Optimum:
        assert self.optimal is not None
        return self.optimal


@dataclass(frozen=True)
class Metric:
    """The mean of `loss`, over that of `base` if there is one; then its root, if `root`."""

    name: str
    title: str
    meaning: str
    loss: Callable[[Trial], Array]
    base: Callable[[Trial], Array | float] | None = None
    root: bool = False
    # Across series, losses are summed before they are divided by the actuals' total.
    of_total: bool = False
    scaled: bool = False  # by the series' own past, so undefined only where that never varies
    # For an excess over the optimum: the mean of `base`, where the process knows it.
    expected: Callable[[Trial], Array | float] | None = None
    best: Literal["low", "zero", "nominal"] = "low"
    digits: int = 3

    @property
    def simulated(self) -> bool:
        """Whether it needs the optimal forecast."""
        return self.expected is not None

    @property
    def base_name(self) -> str:
        """The stored number that an excess must still be divided by, once it is pooled."""
        return f"{self.name}_base"


def _excess_crps(trial: Trial) -> Array:
    """Return the pinball loss above the optimum's, in hundredths.

    Each decile of a continuous optimal distribution is exceeded just as often as it should be,
    whatever was forecast, so that term of the difference is zero on average. Without it only
    outcomes between the two deciles count: the same expectation, with far less noise. Counts can
    fall on a decile itself, and then the term is not zero.
    """
    optimum = trial.optimum()
    if not optimum.continuous:
        return 100 * (trial.pinball - pinball(optimum.forecast, trial.actual))
    own, optimal = deciles_of(trial.forecast), deciles_of(optimum.forecast)
    between = (trial.actual < own) != (trial.actual < optimal)
    gaps = np.abs(trial.actual - own) * between + 0 * optimal
    return np.asarray(gaps.sum(axis=0) * (200 / len(DECILES)))


def _share(top: Array, bottom: Array, otherwise: float) -> Array:
    return top / np.where(bottom > 0, bottom, otherwise)


METRICS = (
    Metric(
        "excess_pct", "excess %",
        "Excess % is the expected excess of a model's mean squared error over the optimal "
        "forecast's, estimated from the distance between the two forecasts. It is never negative, "
        "while on one test sample a model's RMSE can fall below the oracle's by luck.",
        # The optimum's errors are uncorrelated with anything known at the origin, so the distance
        # between the forecasts estimates the gap between their losses, with far less noise.
        lambda t: 100 * (t.forecast.mean - t.optimum().forecast.mean) ** 2,
        base=lambda t: (t.actual - t.optimum().forecast.mean) ** 2,
        expected=lambda t: t.optimum().expected.squared,
    ),
    Metric("mse", "MSE", "MSE is the mean squared error.", lambda t: t.squared, digits=4),
    Metric(
        "rmse", "RMSE", "RMSE is the root mean squared error, in the data's units.",
        lambda t: t.squared, root=True, digits=4,
    ),
    Metric("mae", "MAE", "MAE is the mean absolute error.", lambda t: t.absolute, digits=4),
    Metric(
        "mape", "MAPE %", "MAPE is the mean absolute error as a percentage of each actual.",
        lambda t: 100 * _share(t.absolute, t.size, np.nan),
    ),
    Metric(
        "smape", "sMAPE %", "sMAPE sets each error against the mean of forecast and actual.",
        lambda t: 200 * _share(t.absolute, t.size + np.abs(t.forecast.mean), 1.0),
    ),
    Metric(
        "mase", "MASE",
        "MASE is the mean absolute error, over that of a (seasonal) naive forecast on the "
        "training part.",
        lambda t: t.absolute, base=lambda t: t.naive_error(t.training.period, 1), scaled=True,
        digits=4,
    ),
    Metric(
        "rmsse", "RMSSE",
        "RMSSE is the root mean squared error, over that of a one-step naive forecast on the "
        "training part.",
        lambda t: t.squared, base=lambda t: t.naive_error(1, 2), root=True, scaled=True, digits=4,
    ),
    Metric(
        "wape", "WAPE %", "WAPE is the total absolute error as a percentage of the actuals' total.",
        lambda t: 100 * t.absolute, of_total=True,
    ),
    Metric(
        "bias", "bias %", "Bias is how far the forecasts' total lies above the actuals' total.",
        lambda t: 100 * t.error, of_total=True, best="zero",
    ),
    Metric(
        "wql", "WQL",
        "WQL is twice the mean pinball loss over the nine deciles, over the mean absolute actual.",
        lambda t: t.pinball, of_total=True,
    ),
    Metric(
        "excess_crps_pct", "excess CRPS %",
        "Excess CRPS % is the expected excess of a model's pinball loss over the optimal "
        "distribution's: a wrong spread shows in it.",
        _excess_crps, base=lambda t: pinball(t.optimum().forecast, t.actual),
        expected=lambda t: t.optimum().expected.pinball,
    ),
)  # fmt: skip


def _of_level(level: float) -> tuple[Metric, Metric]:
    def interval_score(trial: Trial) -> Array:  # Gneiting and Raftery (2007)
        width = trial.forecast.upper[level] - trial.forecast.lower[level]
        return width + trial.missed_by(level) * 200 / (100 - level)

    return (
        Metric(
            f"coverage_{level:g}", f"cover {level:g}",
            "Cover is the share of outcomes inside a prediction interval.",
            lambda trial: 1 - np.sign(trial.missed_by(level)), best="nominal",
        ),
        Metric(
            f"interval_score_{level:g}", f"interval score {level:g}",
            "The interval score is an interval's width, plus a penalty for each miss.",
            interval_score, digits=4,
        ),
    )  # fmt: skip


@functools.lru_cache(maxsize=64)
def _table(levels: tuple[float, ...]) -> dict[str, Metric]:
    pairs = [_of_level(level) for level in levels]
    by_level: Sequence[Metric] = [pair[side] for side in (0, 1) for pair in pairs]
    return {metric.name: metric for metric in (*METRICS, *by_level)}


def metric_table(levels: Levels) -> dict[str, Metric]:
    """Return every metric by its name, in the order of their columns."""
    return _table(tuple(levels))


def with_intervals(rankings: Iterable[str]) -> list[str]:
    """Return the metrics whose means get a 95% interval: the usual ones, and whichever ranks."""
    return list(
        dict.fromkeys(["excess_pct", "rmse", "mase", "rmsse", "excess_crps_pct", *rankings])
    )


def metric_names(levels: Levels) -> list[str]:
    """Return the metrics' columns in every table."""
    first, *others = metric_table(levels)
    return [first, f"{first}_low", f"{first}_high", *others]


def summary_names(levels: Levels, rankings: Iterable[str]) -> list[str]:
    """Return the numeric columns of the summary, any of which an `expect` rule may bound."""
    ends = [f"{name}_{end}" for name in with_intervals(rankings)[1:] for end in ("low", "high")]
    return [
        "n",
        "failed",
        *metric_names(levels),
        "fit_seconds",
        *ends,
        "mean_rank",
        "skipped",
        "excess_pct_median",
        AVOIDABLE,
        PRETRAINING,
    ]
