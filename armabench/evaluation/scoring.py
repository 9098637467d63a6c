"""The metrics of one backtest. A missing actual is not scored, and an undefined metric is NaN."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from armabench.core.forecast import Levels
from armabench.core.series import Array
from armabench.evaluation.metrics import METRICS, Metric, Trial, metric_table
from armabench.evaluation.significance import MIN_ORIGINS, diebold_mariano

BATCHES = 20
WITH_OWN_INTERVAL = ("excess_pct", "rmse")
ACTUAL_TOTAL, ORACLE_Z = "actual_total", "oracle_z"


@dataclass(frozen=True)
class Scores:
    """A share of the actuals' total is held as a sum, beside that total.

    Where the optimum's expected loss is unknown, an excess is held undivided, beside the loss
    that the optimum had here. One series' loss is too noisy to divide by: the ratio's mean would
    lie far above the truth.
    """

    overall: dict[str, float]
    by_step: dict[str, Array]
    by_origin: Array  # the ranking metric's loss, which a test within one series needs


def score(trial: Trial, levels: Levels, ranking: str, overlap: int = 1) -> Scores:
    """Score one model's forecasts of one series.

    `overlap` is how many origins one forecast spans.
    """
    known = trial.optimal is not None
    metrics = [metric for metric in metric_table(levels).values() if known or not metric.simulated]
    scored = ~np.isnan(trial.actual)
    complete = scored.all()

    def totals(loss: Array) -> Array:
        """Return the total loss, followed by each step's."""
        sums = np.add.reduce(loss if complete else np.where(scored, loss, 0.0))
        return np.concatenate([[np.add.reduce(sums)], sums])

    counts = totals(scored.astype(float))
    rows, overall = {ACTUAL_TOTAL: totals(trial.size)}, dict[str, float]()
    with np.errstate(invalid="ignore", divide="ignore"):
        for metric in metrics:
            loss, (base, realised) = metric.loss(trial), _base(metric, trial)
            row = totals(loss)
            if realised is not None:
                mean_base, pooled = totals(np.asarray(base)) / counts, totals(realised) > 0
                row /= counts * np.where(pooled, 1.0, mean_base)
                rows[metric.base_name] = np.where(pooled, mean_base, np.nan)
            elif not metric.of_total:
                row /= totals(base) if isinstance(base, np.ndarray) else counts * base
            rows[metric.name] = np.sqrt(row) if metric.root else row
            if metric.name in WITH_OWN_INTERVAL:
                overall |= _own_interval(metric, loss, base, scored)
            if metric.name == ranking:
                usual = np.nanmean(trial.size if metric.of_total else base)
                by_origin = np.where(scored, loss, 0.0).sum(axis=1) / scored.sum(axis=1) / usual
    overall |= {name: float(row[0]) for name, row in rows.items()}
    if trial.optimal is not None:
        above = trial.squared - (trial.actual - trial.optimal.forecast.mean) ** 2
        gaps = np.nan_to_num(above).mean(axis=1)
        test = diebold_mariano(gaps, overlap)
        z = math.copysign(special.ndtri(test.p_value / 2 + 1e-300), test.difference)
        # Rare counts can be 0 throughout, and a gap that never varies then shows nothing.
        overall[ORACLE_Z] = z if np.ptp(gaps) > 1e-9 * abs(test.difference) else np.nan
    return Scores(overall, {name: row[1:] for name, row in rows.items()}, by_origin)


def _base(metric: Metric, trial: Trial) -> tuple[Array | float, Array | None]:
    """Return what a loss is divided by, and 1 wherever a realised loss stands in for an expected
    one.
    """
    if metric.base is None or metric.expected is None:
        return metric.base(trial) if metric.base else 1.0, None
    expected = np.broadcast_to(metric.expected(trial), trial.actual.shape)
    if not (unknown := np.isnan(expected)).any():
        return expected, None
    return np.where(unknown, metric.base(trial), expected), unknown.astype(float)


def _own_interval(
    metric: Metric, loss: Array, base: Array | float, scored: np.ndarray
) -> dict[str, float]:
    if len(loss) < MIN_ORIGINS:
        return {}
    ends = ratio_interval(np.where(scored, loss, 0.0), np.where(scored, base, 0.0))
    low, high = (end**0.5 if metric.root else end for end in ends)
    return {f"{metric.name}_low": low, f"{metric.name}_high": high}


def ratio_interval(top: Array, bottom: Array) -> tuple[float, float]:
    """Return a 95% interval for sum(top) / sum(bottom), from the noise of the test sample alone.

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


def stored_names(levels: Levels) -> list[str]:
    """Return the keys that `Scores.overall` can have."""
    ends = [f"{name}_{end}" for name in WITH_OWN_INTERVAL for end in ("low", "high")]
    bases = [metric.base_name for metric in METRICS if metric.simulated]
    return [*metric_table(levels), *ends, *bases, ACTUAL_TOTAL, ORACLE_Z]
