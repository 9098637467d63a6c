"""What a cell's numbers show, in words: intervals, training, and the horizon."""

import itertools
import math

import numpy as np
import pandas as pd
from scipy import special

from armabench.core.errors import listing
from armabench.core.series import Array
from armabench.store.reader import StoredCell
from armabench.store.rows import Details

TOLERATED = 0.02  # a coverage this near its level holds, however much evidence there is
ENOUGH_TRIALS = 30  # fewer could hide a bad miss


def _spans(steps: list[int]) -> str:
    runs = [
        [s for _, s in run] for _, run in itertools.groupby(enumerate(steps), lambda x: x[1] - x[0])
    ]
    words = [f"{run[0]}" if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs]
    return f"step{'s' if len(steps) > 1 else ''} {listing(words, 4)}"


def _missed(coverage: Array, trials: Array, nominal: float) -> dict[str, Array]:
    """Return where a binomial test, at 5% over all the steps, finds too few hits or too many."""
    hits, misses, alpha = coverage * trials, (1 - coverage) * trials, 0.025 / len(coverage)
    far = np.abs(coverage - nominal) > TOLERATED
    return {
        "too narrow": far & (special.betainc(misses + 1e-9, hits + 1, 1 - nominal) < alpha),
        "too wide": far & (special.betainc(hits + 1e-9, misses + 1, nominal) < alpha),
    }


def intervals_held(steps: pd.DataFrame, level: float, series: int, origins: int, gap: int) -> str:
    """Say whether one model's intervals held their level.

    `steps` are one model's rows, and `gap` is the distance between origins.
    """
    coverage, at = steps[f"coverage_{level:g}"].to_numpy(float), steps["step"].to_numpy()
    if np.isnan(coverage).all():
        return "none given"
    # Forecasts whose spans overlap share their errors, and count as one trial.
    trials, mean = series * np.maximum(origins / np.ceil(at / gap), 1), np.nanmean(coverage)
    faults = _missed(coverage, trials, level / 100) | {"withheld": np.isnan(coverage)}
    words = [
        fault if found.all() else f"{fault} at {_spans(at[found].tolist())}"
        for fault, found in faults.items()
        if found.any()
    ]
    if not words:
        overall = _missed(np.array([mean]), trials.mean(keepdims=True), level / 100)
        words = [f"{fault} overall" for fault, found in overall.items() if found.any()]
    if not words and trials.mean() < ENOUGH_TRIALS:
        needed = math.ceil(ENOUGH_TRIALS / series / np.mean(1 / np.ceil(at / gap)))
        miss = mean - level / 100
        hint = f"looks too {'wide' if miss > 0 else 'narrow'}" if abs(miss) > 0.1 else "plausible"
        words = [f"{hint}; a test takes {needed:,} origins"]
    held = "held at every step" if len(at) > 1 else "held"
    return f"{mean:.0%}: {'; '.join(words) or held}"


def training_went(model: str, details: Details) -> str:
    """Say how a network's training went.

    A curve alone cannot show convergence, so only training itself can give that verdict.
    """
    curve = details["loss"]
    last = int(curve[-1]["step"])
    if verdict := curve[-1].get("verdict"):
        return (
            f"{model} {verdict}; the weights of step {curve[-1]['kept']:,} of {last:,} were kept."
        )
    lowest = min(curve, key=lambda row: row.get("validation") or row["train"] or math.inf)
    return f"{model} had its lowest loss at step {int(lowest['step']):,} of {last:,}."


def best_by_horizon(steps: pd.DataFrame, cell: StoredCell, contenders: list[str]) -> str:
    rows = steps[steps["model"].isin(contenders)].dropna(subset=cell.metric.name).reset_index()
    if rows["model"].nunique() < 2:
        return ""
    best = rows.loc[rows[cell.metric.name].abs().groupby(rows["step"]).idxmin()]
    if best["model"].nunique() == 1:
        leader = best["model"].iloc[0]
        return f"The best model does not change with the horizon: {leader} leads at every step."
    parts = [
        f"{model} at {_spans(own['step'].tolist())}"
        for model, own in best.groupby("model", sort=False)
    ]
    leads = "; ".join(parts)
    return f"The best model changes with the horizon: {leads}. These leads are not tested."
