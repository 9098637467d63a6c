"""Every pair of models in every cell, tested."""

import itertools
import math
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from armabench.core.contract import Array
from armabench.evaluation.significance import diebold_mariano, holm, paired
from armabench.store.reader import Stored

CELLS_AT_ONCE = 2000  # bounds the memory of a large sweep
COLUMNS = [
    "cell", "model_a", "model_b", "metric", "test", "n", "difference", "low", "high", "statistic",
    "p_value", "p_holm", "win_rate", "mean_rank_a", "mean_rank_b",
]  # fmt: skip


def _origin_losses(stored: Stored, entries: list[Any]) -> Array:
    """One model's mean squared error at each origin of one series, averaged over replicates."""
    series = stored.series(entries[0].series_id)
    runs = [stored.forecast(entry) for entry in entries]
    actual = series.values[runs[0].positions]
    squares = sum((actual - run.forecast.mean) ** 2 for run in runs) / len(runs)
    scored = np.count_nonzero(~np.isnan(actual), axis=1)
    return np.asarray(np.nansum(squares, axis=1)[scored > 0] / scored[scored > 0])


def _series_scores(entries: list[Any]) -> Array:
    _, series = np.unique([entry.series_id for entry in entries], return_inverse=True)
    return np.bincount(series, [entry.score for entry in entries]) / np.bincount(series)


def compare(stored: Stored, compared: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """`model_a` is the better of each pair, and a difference is a's loss minus b's."""
    parts = []
    for _, entries in compared.groupby(compared["cell"] // CELLS_AT_ONCE):
        rows = _rows(stored, entries, summary[summary["cell"].isin(entries["cell"])])
        parts += [pd.DataFrame(rows, columns=COLUMNS).copy()] if rows else []
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=COLUMNS)


def _rows(stored: Stored, compared: pd.DataFrame, summary: pd.DataFrame) -> list[Any]:
    found: dict[int, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for entry in compared[
        ["cell", "model", "series_id", "task", "test_start", "score"]
    ].itertuples():
        found[entry.cell][entry.model].append(entry)
    ranks: dict[int, dict[str, float]] = defaultdict(dict)
    for cell, model, rank in summary.loc[
        summary["n"] > 0, ["cell", "model", "mean_rank"]
    ].to_numpy():
        ranks[cell][model] = rank

    rows = []
    for index, models in found.items():
        cell = stored.cells[index]
        several = len({entry.series_id for entry in next(iter(models.values()))}) > 1
        losses = {
            model: _series_scores(entries) if several else _origin_losses(stored, entries)
            for model, entries in models.items()
        }
        overlap = math.ceil(cell.evaluation["horizon"] / cell.evaluation["step"])
        pairs = list(itertools.combinations(ranks[index], 2))
        gaps = [losses[a] - losses[b] for a, b in pairs]
        gaps = [gap[~np.isnan(gap)] for gap in gaps]
        tests = [paired(gap) if several else diebold_mariano(gap, overlap) for gap in gaps]
        method = (cell.metric, "paired t") if several else ("mse", "Diebold-Mariano")
        adjusted = holm([test.p_value for test in tests])
        for (a, b), gap, test, p in zip(pairs, gaps, tests, adjusted, strict=True):
            wins = (1 - np.sign(gap).sum() / len(gap)) / 2 if len(gap) else math.nan
            rows.append((index, a, b, *method, *test, p, wins, ranks[index][a], ranks[index][b]))
    return rows
