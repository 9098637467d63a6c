"""Accuracy of one backtest. A missing actual is not scored, and an undefined metric is NaN."""

import numpy as np
from scipy import special

from armabench.core.contract import Array, Forecast, Series
from armabench.evaluation.significance import MIN_ORIGINS

BATCHES = 20


def mase_scale(training: Series) -> float:
    """The in-sample error of the (seasonal) naive forecast (Hyndman and Koehler 2006)."""
    lag = training.period if len(training) > training.period else 1
    changes = np.abs(training.values[lag:] - training.values[:-lag])
    changes = changes[~np.isnan(changes)]
    return float(changes.mean()) if changes.any() else np.nan


def score(
    forecast: Forecast, actual: Array, optimal: Array | None, scale: float
) -> tuple[dict[str, float], dict[str, Array]]:
    """Metrics over all forecasts, and by step. Arrays are (origins, horizon)."""
    scored = ~np.isnan(actual)
    absolute, size = np.abs(actual - forecast.mean), np.abs(actual)
    both = size + np.abs(forecast.mean)
    losses = {
        "mse": absolute**2,
        "mae": absolute,
        "mape": 100 * absolute / np.where(size > 0, size, np.nan),
        "smape": 200 * absolute / np.where(both > 0, both, 1.0),
    }
    for level, lower in forecast.lower.items():
        upper = forecast.upper[level]
        missed_by = np.maximum(lower - actual, 0) + np.maximum(actual - upper, 0)
        # The interval score of Gneiting and Raftery (2007).
        losses[f"interval_score_{level:g}"] = upper - lower + missed_by * 200 / (100 - level)
        losses[f"coverage_{level:g}"] = 1 - np.sign(missed_by)  # NaN if withheld
    if optimal is not None:
        # The optimum's errors are uncorrelated with anything known at the origin, so the distance
        # between the forecasts estimates the gap between their losses, with far less noise.
        losses["distance"], losses["floor"] = (
            (forecast.mean - optimal) ** 2,
            (actual - optimal) ** 2,
        )

    sums = np.array([np.where(scored, loss, 0.0).sum(axis=0) for loss in losses.values()])
    counts = scored.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        table = np.column_stack([sums.sum(axis=1) / counts.sum(), sums / counts])
        means = dict(zip(losses, table, strict=True))
        means["rmse"], means["mase"] = np.sqrt(means["mse"]), means["mae"] / scale
        if optimal is not None:
            means["excess_pct"] = 100 * means.pop("distance") / means.pop("floor")
    overall = {name: float(row[0]) for name, row in means.items()}

    squares = np.where(scored, losses["mse"], 0.0)
    low, high = ratio_interval(squares, scored.astype(float))
    overall["rmse_low"], overall["rmse_high"] = low**0.5, high**0.5
    if optimal is not None:
        low, high = ratio_interval(losses["distance"], losses["floor"])
        overall["excess_pct_low"], overall["excess_pct_high"] = 100 * low, 100 * high
    return overall, {name: row[1:] for name, row in means.items()}


def ratio_interval(top: Array, bottom: Array) -> tuple[float, float]:
    """A 95% interval for sum(top) / sum(bottom), from the noise of the test sample alone.

    Sums over long batches of origins are nearly independent, which allows for autocorrelation.
    The delta method works on the log scale, so the interval is never negative.
    """
    origins, horizon = top.shape
    batches = min(BATCHES, origins // max(horizon, 2))
    if origins < MIN_ORIGINS or batches < 3 or not bottom.sum() > 0:
        return np.nan, np.nan
    if not top.any():
        return 0.0, 0.0
    edges = np.arange(batches) * origins // batches
    tops, bottoms = (np.add.reduceat(part.sum(axis=1), edges) for part in (top, bottom))
    error = np.std(tops / tops.mean() - bottoms / bottoms.mean(), ddof=1) / np.sqrt(batches)
    ratio, factor = tops.sum() / bottoms.sum(), np.exp(special.stdtrit(batches - 1, 0.975) * error)
    return float(ratio / factor), float(ratio * factor)
