"""Every pair of models in every cell, tested on the cases that both finished."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from armabench.analysis.ratios import allowing_for_base
from armabench.analysis.summary import pools_squares
from armabench.core.gaps import observed
from armabench.core.series import Array, Positions
from armabench.evaluation.metrics import METRICS
from armabench.evaluation.significance import Difference, diebold_mariano, holm, paired
from armabench.models import ORACLE
from armabench.store.reader import Reader, StoredCell

PAIRED, WITHIN = "paired t", "Diebold-Mariano"
ROWS_AT_ONCE = 10_000  # bounds the memory of a large sweep
COLUMNS = [
    "cell", "model_a", "model_b", "metric", "test", "n", "difference", "low", "high", "statistic",
    "p_value", "p_holm", "win_rate", "mean_rank_a", "mean_rank_b",
]  # fmt: skip
SHARED_SCORES = ["score_a", "score_b"]  # each model's mean over the pair's cases


class _Own(NamedTuple):
    """One model's results in a cell."""

    series: Positions
    scores: Array  # a series each, its replicates averaged
    bases: Array  # each series' share of a pooled divisor; NaN where the score has none
    tasks: Positions
    rank: float


def overlap_of(cell: StoredCell, origins: int) -> int:
    """Return how many origins' losses are correlated.

    A distance from the optimum moves with the series, so it is correlated even at one step.
    """
    return max(cell.scheme.overlap, min(origins // 40, 50) if cell.metric.simulated else 1)


def _within(reader: Reader, cell: StoredCell, own: _Own) -> Array:
    losses = np.mean([reader.origin_losses(task) for task in own.tasks.tolist()], axis=0)
    return np.asarray(
        losses * np.sign(np.nanmean(losses)) if cell.metric.best == "zero" else losses
    )


def paired_change(gaps: Array, bases: Array) -> Difference:
    """Test paired gaps between scores, whose interval allows for a divisor that was pooled."""
    test = paired(gaps)
    if len(gaps) < 2 or np.isnan(bases).all():
        return test
    ends = np.array([test.low]), np.array([test.high])
    low, high = allowing_for_base(ends, pd.Series(gaps), pd.Series(bases), np.zeros(len(gaps)))
    return test._replace(low=float(low[0]), high=float(high[0]))


def _rows(reader: Reader, index: int, models: dict[str, _Own]) -> Iterator[tuple[object, ...]]:
    cell, pairs = reader.cells[index], list(itertools.combinations(models, 2))
    several = any(len(own.series) > 1 for own in models.values())
    losses = {} if several else {model: _within(reader, cell, own) for model, own in models.items()}
    tests, gaps, scores = [], [], []
    for a, b in pairs:
        first, second, bases = models[a].scores, models[b].scores, models[a].bases
        if not np.array_equal(models[a].series, models[b].series):
            _, rows_a, rows_b = np.intersect1d(
                models[a].series, models[b].series, return_indices=True
            )
            first, second, bases = first[rows_a], second[rows_b], bases[rows_a]
        both = ~np.isnan(first + second)
        means = (first[both].mean(), second[both].mean()) if both.any() else (math.nan, math.nan)
        gap = first - second
        if cell.metric.root and pools_squares(reader, cell):
            means = (math.sqrt(means[0]), math.sqrt(means[1]))
            gap /= sum(means) or 1.0  # a - b = (a^2 - b^2) / (a + b)
        if not several and len(losses[a]) == len(losses[b]):
            gap = losses[a] - losses[b]
        scores.append(means)
        gaps.append(gap := observed(gap))
        tests.append(
            paired_change(gap, bases[both])
            if several
            else diebold_mariano(gap, overlap_of(cell, len(gap)))
        )
    # That no model equals the oracle is known, and must not cost the other pairs their power.
    adjusted = holm(
        [
            math.nan if ORACLE in pair else test.p_value
            for pair, test in zip(pairs, tests, strict=True)
        ]
    )
    metric = "mse" if cell.metric.name == "rmse" and not several else cell.metric.name
    for (a, b), gap, test, p, shared in zip(pairs, gaps, tests, adjusted, scores, strict=True):
        wins = (1 - np.sign(gap).sum() / len(gap)) / 2 if len(gap) else math.nan
        yield (
            index,
            a,
            b,
            metric,
            PAIRED if several else WITHIN,
            *test,
            p,
            wins,
            models[a].rank,
            models[b].rank,
            *shared,
        )


def compare(reader: Reader, scored: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """Test each pair of models.

    `model_a` is the better of each pair, and a difference is a's loss minus b's.
    """
    finished = summary.loc[summary["n"] > 0, ["cell", "model", "mean_rank"]].reset_index(drop=True)
    places = scored[["cell", "model"]].merge(finished.reset_index(), how="left")["index"].to_numpy()
    order = np.lexsort((scored["series_id"].to_numpy(), places))
    series, scores, tasks = (
        scored[name].to_numpy()[order] for name in ("series_id", "score", "task")
    )
    bases = {m.name: scored[m.base_name].to_numpy()[order] for m in METRICS if m.simulated}
    edges = np.searchsorted(places[order], np.arange(len(finished) + 1))

    def own(row: int, metric: str, rank: float) -> _Own:
        part = slice(edges[row], edges[row + 1])
        ids, values = series[part], scores[part]
        if len(ids) > 1 and ids[0] == ids[1]:  # replicates of real series
            ids, which = np.unique(ids, return_inverse=True)
            values = np.bincount(which, values) / np.bincount(which)
        shares = bases[metric][part] if metric in bases else np.full(len(ids), np.nan)
        return _Own(ids, values, shares, tasks[part], rank)

    cells = itertools.groupby(finished.itertuples(), lambda row: row.cell)
    rows = (
        row
        for cell, group in cells
        for row in _rows(
            reader,
            cell,
            {r.model: own(r.Index, reader.cells[cell].metric.name, r.mean_rank) for r in group},
        )
    )
    parts = []
    while chunk := list(itertools.islice(rows, ROWS_AT_ONCE)):
        parts.append(pd.DataFrame(chunk, columns=[*COLUMNS, *SHARED_SCORES]).copy())
    return (
        pd.concat(parts, ignore_index=True)
        if parts
        else pd.DataFrame(columns=[*COLUMNS, *SHARED_SCORES])
    )
