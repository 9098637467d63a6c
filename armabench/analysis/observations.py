"""What a cell's numbers show, in words: intervals, training, and the horizon."""

import itertools
import math

import pandas as pd

from armabench.core.errors import listing
from armabench.store.reader import StoredCell
from armabench.store.rows import Details

TOLERATED = 0.02  # a coverage this near its level holds, however much evidence there is


def _spans(steps: list[int]) -> str:
    runs = [
        [s for _, s in run] for _, run in itertools.groupby(enumerate(steps), lambda x: x[1] - x[0])
    ]
    words = [f"{run[0]}" if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs]
    return f"step{'s' if len(steps) > 1 else ''} {listing(words, 4)}"


def intervals_held(steps: pd.DataFrame, level: float, independent: float) -> str:
    """`steps` are one model's rows. `independent` is how many separate trials a step has had."""
    coverage, nominal = steps.set_index("step")[f"coverage_{level:g}"], level / 100
    if coverage.isna().all():
        return "none given"
    margin = max(2.5 * math.sqrt(nominal * (1 - nominal) / max(independent, 1)), TOLERATED)
    misses = {
        "too narrow": coverage.index[coverage < nominal - margin].tolist(),
        "too wide": coverage.index[coverage > nominal + margin].tolist(),
        "withheld": coverage.index[coverage.isna()].tolist(),
    }
    words = [
        fault if len(at) == len(coverage) else f"{fault} at {_spans(at)}"
        for fault, at in misses.items()
        if at
    ]
    if not words:
        words = [
            "too few outcomes to tell"
            if margin > 0.15
            else "held at every step"
            if len(coverage) > 1
            else "held"
        ]
    return f"{coverage.mean():.0%}: {'; '.join(words)}"


def training_went(model: str, details: Details) -> str:
    curve = details["loss"]
    last, kept = int(curve[-1]["step"]), int(curve[-1].get("kept", curve[-1]["step"]))
    scores = [row.get("validation") or row["train"] for row in curve]
    earlier = scores[max(len(scores) * 3 // 4 - 1, 0)]
    if kept == 0:
        state = "never improved on its start"
    elif kept < last:
        state = "began to overfit"
    elif scores[-1] < 0.98 * earlier:
        state = "was still improving, so more steps may help"
    else:
        state = "converged" if scores[-1] <= 1.05 * min(scores) else "ended above its lowest loss"
    return f"{model} {state}; the weights of step {kept:,} of {last:,} were kept."


def best_by_horizon(steps: pd.DataFrame, cell: StoredCell, contenders: list[str]) -> str:
    rows = steps[steps["model"].isin(contenders)].dropna(subset=cell.metric.name).reset_index()
    if rows["model"].nunique() < 2:
        return ""
    best = rows.loc[rows[cell.metric.name].abs().groupby(rows["step"]).idxmin()]
    if best["model"].nunique() == 1:
        return f"The best model does not change with the horizon: {best['model'].iloc[0]} leads at every step."
    parts = [
        f"{model} at {_spans(own['step'].tolist())}"
        for model, own in best.groupby("model", sort=False)
    ]
    return (
        f"The best model changes with the horizon: {'; '.join(parts)}. These leads are not tested."
    )
