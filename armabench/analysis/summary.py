"""Models are compared only where all of them succeeded. The rest is counted, never averaged."""

import numpy as np
import pandas as pd

from armabench.evaluation.scheme import summary_names
from armabench.evaluation.significance import t_margin
from armabench.store.reader import Stored

UNIT = ["cell", "series_id", "replicate"]
GROUP = ["cell", "model"]


def _averaged_metrics(stored: Stored) -> list[str]:
    """All but the ends of intervals, which are computed anew."""
    return [name for name in stored.metrics if not name.endswith(("_low", "_high"))]


def _shared(ok: pd.DataFrame) -> pd.DataFrame:
    models = ok.groupby("cell")["model"].transform("nunique")
    return ok[ok.groupby(UNIT)["task"].transform("size") == models]


def compared_entries(stored: Stored) -> pd.DataFrame:
    """With each entry's `score` by its cell's metric.

    A model that never succeeded does not empty the comparison; nor, in turn, do the models
    with the fewest successes.
    """
    ok = stored.entries[stored.entries["status"] == "ok"]
    parts = [_shared(ok)]
    for _, rest in ok[~ok["cell"].isin(parts[0]["cell"])].groupby("cell"):
        while (shared := _shared(rest)).empty:
            rest = rest[rest["model"] != rest["model"].value_counts().idxmin()]
        parts.append(shared)
    compared = pd.concat(parts).sort_index()
    cells = compared["cell"].to_numpy()
    metric = np.array([cell.metric for cell in stored.cells])[cells]
    score = np.select([metric == name for name in ("excess_pct", "mase")],
                      [compared["excess_pct"], compared["mase"]], compared["rmse"])  # fmt: skip
    return compared.assign(score=score)


def _interval(compared: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Across series where there are several; else the one series' own, if it has any.

    Each simulated replicate is a series. Replicates of a real one differ by a seed alone, so
    they are averaged first.
    """
    samples = compared.groupby([*GROUP, "series_id"])[metric].mean().groupby(GROUP)
    n, mean = samples.count(), samples.mean()
    margin = t_margin(n.to_numpy(), samples.sem().to_numpy())
    ends = pd.DataFrame({f"{metric}_low": (mean - margin).clip(0), f"{metric}_high": mean + margin})
    if f"{metric}_low" in compared:
        ends = ends.fillna(compared.groupby(GROUP)[list(ends)].mean()[n <= 1])
    return ends


def summarise(stored: Stored, compared: pd.DataFrame) -> pd.DataFrame:
    """A row per cell and model, best first, with `cell` and `score` still in it."""
    entries = stored.entries
    table = entries[GROUP].assign(
        failed=entries["status"] == "failed", skipped=entries["status"] == "skipped"
    )
    table = table.groupby(GROUP, sort=False).sum()
    groups = compared.groupby(GROUP)
    means = _averaged_metrics(stored)
    table = table.join(groups[[*means, "fit_seconds", "score"]].mean())
    # A mean over only the series where it is defined would not be comparable between models.
    # MASE is undefined for all models alike, on a constant series, and is needed to rank.
    strict = [name for name in means if name != "mase"]
    undefined = groups[strict].count().lt(groups.size(), axis=0)
    table[strict] = table[strict].mask(undefined.reindex(table.index, fill_value=False))
    table["n"] = groups.size().reindex(table.index, fill_value=0)
    by_sample = compared.groupby([*GROUP, "series_id"])["score"].mean()
    table["mean_rank"] = by_sample.groupby(["cell", "series_id"]).rank().groupby(GROUP).mean()
    for metric in ("excess_pct", "rmse", "mase"):
        table = table.join(_interval(compared, metric))
    table = table.reset_index().sort_values(["cell", "score", "rmse"], kind="stable")
    return table[[*GROUP, *summary_names(stored.levels), "score"]].reset_index(drop=True)


def by_step(stored: Stored, compared: pd.DataFrame) -> pd.DataFrame:
    """A row per cell, model and step."""
    names = _averaged_metrics(stored)
    several = np.array([cell.evaluation["horizon"] > 1 for cell in stored.cells])[compared["cell"]]
    parts = [compared.loc[~several, [*GROUP, *names]].assign(step=1)]
    for (cell, model), group in compared[several].groupby(GROUP, sort=False):
        horizon, found = (
            stored.cells[cell].evaluation["horizon"],
            stored.json_column("by_step", group),
        )
        columns = {n: np.array([row[n] for row in found], dtype=float).ravel() for n in found[0]}
        steps = np.tile(np.arange(1, horizon + 1), len(found))
        means = pd.DataFrame(columns).groupby(steps).mean()
        parts.append(means.assign(cell=cell, model=model, step=means.index))
    table = pd.concat(parts).groupby([*GROUP, "step"], sort=False)[names].mean().reset_index()
    return table.sort_values("cell", kind="stable")
