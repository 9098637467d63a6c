"""Every pair of models in every cell, tested on the cases that both finished."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from armabench.core.series import Array, Positions
from armabench.evaluation.significance import diebold_mariano, holm, paired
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
    tasks: Positions
    rank: float


def overlap_of(cell: StoredCell, origins: int) -> int:
    """A distance from the optimum moves with the series, so it is correlated even at one step."""
    return max(cell.scheme.overlap, min(origins // 40, 50) if cell.metric.simulated else 1)


def _within(reader: Reader, cell: StoredCell, own: _Own) -> Array:
    losses = np.mean([reader.origin_losses(task) for task in own.tasks.tolist()], axis=0)
    return np.asarray(
        losses * np.sign(np.nanmean(losses)) if cell.metric.best == "zero" else losses
    )


def _rows(reader: Reader, index: int, models: dict[str, _Own]) -> Iterator[tuple[object, ...]]:
    cell, pairs = reader.cells[index], list(itertools.combinations(models, 2))
    several = any(len(own.series) > 1 for own in models.values())
    losses = {} if several else {model: _within(reader, cell, own) for model, own in models.items()}
    tests, gaps, scores = [], [], []
    for a, b in pairs:
        first, second = models[a].scores, models[b].scores
        if not np.array_equal(models[a].series, models[b].series):
            _, rows_a, rows_b = np.intersect1d(
                models[a].series, models[b].series, return_indices=True
            )
            first, second = first[rows_a], second[rows_b]
        both = ~np.isnan(first + second)
        scores.append(
            (first[both].mean(), second[both].mean()) if both.any() else (math.nan, math.nan)
        )
        gap = (
            first - second if several or len(losses[a]) != len(losses[b]) else losses[a] - losses[b]
        )
        gaps.append(gap := gap[~np.isnan(gap)])
        tests.append(paired(gap) if several else diebold_mariano(gap, overlap_of(cell, len(gap))))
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
    """`model_a` is the better of each pair, and a difference is a's loss minus b's."""
    finished = summary.loc[summary["n"] > 0, ["cell", "model", "mean_rank"]].reset_index(drop=True)
    places = scored[["cell", "model"]].merge(finished.reset_index(), how="left")["index"].to_numpy()
    order = np.lexsort((scored["series_id"].to_numpy(), places))
    series, scores, tasks = (
        scored[name].to_numpy()[order] for name in ("series_id", "score", "task")
    )
    edges = np.searchsorted(places[order], np.arange(len(finished) + 1))

    def own(row: int, rank: float) -> _Own:
        part = slice(edges[row], edges[row + 1])
        ids, values = series[part], scores[part]
        if len(ids) > 1 and ids[0] == ids[1]:  # replicates of real series
            ids, which = np.unique(ids, return_inverse=True)
            values = np.bincount(which, values) / np.bincount(which)
        return _Own(ids, values, tasks[part], rank)

    cells = itertools.groupby(finished.itertuples(), lambda row: row.cell)
    rows = (
        row
        for cell, group in cells
        for row in _rows(reader, cell, {r.model: own(r.Index, r.mean_rank) for r in group})
    )
    parts = []
    while chunk := list(itertools.islice(rows, ROWS_AT_ONCE)):
        parts.append(pd.DataFrame(chunk, columns=[*COLUMNS, *SHARED_SCORES]).copy())
    return (
        pd.concat(parts, ignore_index=True)
        if parts
        else pd.DataFrame(columns=[*COLUMNS, *SHARED_SCORES])
    )
