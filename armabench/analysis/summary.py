"""Each model's means, over every case that it finished: no other model's skips can change them."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from armabench.analysis.ratios import allowing_for_base, as_shares, with_pooled_excess
from armabench.evaluation.metrics import (
    AVOIDABLE,
    PRETRAINING,
    Metric,
    metric_names,
    metric_table,
    summary_names,
    with_intervals,
)
from armabench.evaluation.scoring import ACTUAL_TOTAL
from armabench.evaluation.significance import mean_interval
from armabench.models import FLOOR
from armabench.store.reader import Reader, StoredCell
from armabench.store.rows import FAILED, OK, SKIPPED

UNIT = ["cell", "series_id", "replicate"]
GROUP = ["cell", "model"]
# A model must finish this share of the cases to be called the best.
ENOUGH_CASES = 0.5


def _metrics(reader: Reader) -> list[Metric]:
    return list(metric_table(reader.levels).values())


def _rankings(reader: Reader) -> list[str]:
    return list({cell.metric.name: None for cell in reader.cells})


def pools_squares(reader: Reader, cell: StoredCell) -> bool:
    """Tell whether a root metric is the root of its replicates' mean square.

    The mean of their roots would fall short: from one error each, it is the MAE.
    """
    return cell.simulated and reader.conventions.pools_squares


def _squared(frame: pd.DataFrame, reader: Reader) -> np.ndarray:
    """Mark the rows whose root metrics are averaged as squares."""
    cells = frame["cell"] if "cell" in frame else frame.index.get_level_values("cell")
    return np.asarray(np.take([pools_squares(reader, cell) for cell in reader.cells], cells))


def _raised(frame: pd.DataFrame, names: list[str], power: float, reader: Reader) -> pd.DataFrame:
    powers = np.where(_squared(frame, reader), power, 1.0)
    return frame.assign(**{name: frame[name] ** powers for name in names if name in frame})


def scored_entries(reader: Reader) -> pd.DataFrame:
    """Return the tasks that succeeded, each with its `score` by its cell's metric.

    A share of the actuals' total is over the mean series' total, so that its mean is the whole's.
    Scores are set against each other, so theirs is one total for all of a cell's models. A score
    is a square where `pools_squares`.
    """
    sums, metrics = reader.entries[reader.entries["status"] == OK], _metrics(reader)
    sums = with_pooled_excess(reader.conventions.counted(sums), metrics, ["cell"])
    ok = as_shares(sums, metrics, sums.groupby(GROUP)[ACTUAL_TOTAL].transform("mean"))
    names = np.array([cell.metric.name for cell in reader.cells])[ok["cell"].to_numpy()]
    score = np.full(len(ok), np.nan)
    for name in _rankings(reader):
        values, metric = sums[name], metric_table(reader.levels)[name]
        if metric.of_total:
            total = sums.drop_duplicates(UNIT).groupby("cell")[ACTUAL_TOTAL].mean()
            values = as_shares(sums[[name]], [metric], sums["cell"].map(total))[name]
        if metric.root:
            values = _raised(sums[["cell", name]], [name], 2, reader)[name]
        if metric.best == "zero":
            values = values * np.sign(ok.groupby(GROUP)[name].transform("mean"))
        score = np.where(names == name, values, score)
    return ok.assign(score=score)


def _means(frame: pd.DataFrame, keys: list[str], metrics: Sequence[Metric]) -> pd.DataFrame:
    """Average each metric by group.

    A mean is empty where any case is undefined, since a mean of the rest could not be compared.

    A scaled error is undefined for all models alike, on a constant series, and is needed to rank.
    """
    groups, names = frame.groupby(keys, sort=False), [metric.name for metric in metrics]
    means, strict = groups[names].mean(), [m.name for m in metrics if not m.scaled]
    # A step whose actual is missing is no case at all.
    cases = groups["mse"].count()
    means[strict] = means[strict].mask(groups[strict].count().lt(cases, axis=0))
    return means


def _interval(frame: pd.DataFrame, keys: list[str], metric: Metric, reader: Reader) -> pd.DataFrame:
    """Return a metric's 95% interval: across series where there are several, else the one series'
    own.

    Each simulated replicate is a series. Replicates of a real one differ by a seed alone, so
    they are averaged first.
    """
    columns = [metric.name, metric.base_name] if metric.simulated else [metric.name]
    cases = frame.groupby([*keys, "series_id"])[columns].mean()
    samples = cases[metric.name].groupby(keys)
    n, mean = samples.count(), samples.mean()
    signed = (samples.min() < 0).to_numpy() | (metric.best == "zero")
    skewed = ~signed & (
        _squared(mean.to_frame(), reader)
        if metric.root
        else metric.simulated and reader.conventions.skewed_intervals
    )
    low, high = mean_interval(
        n.to_numpy(), mean.to_numpy(), samples.sem().to_numpy(), skewed=skewed
    )
    if metric.simulated:
        low, high = allowing_for_base(
            (low, high), cases[metric.name], cases[metric.base_name], samples.ngroup().to_numpy()
        )
    low = np.where(signed, low, np.maximum(low, 0))
    ends = pd.DataFrame({f"{metric.name}_low": low, f"{metric.name}_high": high}, index=mean.index)
    if f"{metric.name}_low" in frame:
        ends = ends.fillna(frame.groupby(keys)[list(ends)].mean()[n <= 1])
    return ends


def _averaged(frame: pd.DataFrame, keys: list[str], reader: Reader) -> pd.DataFrame:
    """Return the mean of each metric in each group, with the intervals of those that get one."""
    metrics = metric_table(reader.levels)
    roots = [m.name + end for m in metrics.values() if m.root for end in ("", "_low", "_high")]
    frame = _raised(frame, roots, 2, reader)
    table = _means(frame, keys, list(metrics.values()))
    for name in with_intervals(_rankings(reader)):
        ends = [f"{name}_low", f"{name}_high"]
        if table[name].notna().any():
            table = table.join(_interval(frame, keys, metrics[name], reader))
            table[ends] = table[ends].mask(table[name].isna(), axis=0)
        else:
            table[ends] = np.nan
    return _raised(table, roots, 0.5, reader)


def _places(table: pd.DataFrame, scored: pd.DataFrame) -> pd.Series:
    """Return the key that orders the models.

    One that missed some cases is set against another on its own cases.
    """
    place, most = table["score"].copy(), table["n"].groupby("cell").transform("max")
    uneven = table.index[(table["n"] < most) & (table["n"] > 0)]
    cells = scored[scored["cell"].isin(uneven.get_level_values("cell"))].groupby("cell")
    for cell, entries in cells:
        scores, own = (
            entries.pivot(index=UNIT[1:], columns="model", values="score"),
            table.loc[cell],
        )
        complete = own["n"] == own["n"].max()
        references = own.loc[complete & ~own["is_oracle"], "score"].fillna(np.inf)
        if references.empty:
            continue
        reference = scores[references.idxmin()]
        for model in own.index[~complete & (own["n"] > 0)]:
            shared = scores[model].notna() & reference.notna()
            with np.errstate(invalid="ignore", divide="ignore"):
                ratio = np.float64(scores[model][shared].mean()) / reference[shared].mean()
                place[cell, model] = reference.mean() * ratio
    return place


def _avoidable(scored: pd.DataFrame, oracles: Collection[str]) -> pd.Series:
    """Return each model's excess less the floor's, over the replicates that both finished."""
    excess = scored[[*UNIT, "model", "excess_pct"]]
    floors = excess[(excess["model"] == FLOOR) & (FLOOR in oracles)].drop(columns="model")
    both = excess[~excess["model"].isin(oracles)].merge(floors, on=UNIT, suffixes=("", "_floor"))
    return (
        both.assign(gap=both["excess_pct"] - both["excess_pct_floor"]).groupby(GROUP)["gap"].mean()
    )


def summarise(reader: Reader, scored: pd.DataFrame, oracles: Collection[str]) -> pd.DataFrame:
    """Return a row per cell and model, best first, still with `cell`, `score` and `eligible`."""
    entries, groups = reader.entries, scored.groupby(GROUP)
    table = entries[GROUP].assign(
        failed=entries["status"] == FAILED, skipped=entries["status"] == SKIPPED
    )
    table = table.groupby(GROUP, sort=False).sum().join(_averaged(scored, GROUP, reader))
    table = table.join(groups[["fit_seconds", PRETRAINING, "score"]].mean())
    for name in _rankings(reader):  # undefined somewhere is undefined, and cannot win
        own = np.array([cell.metric.name == name for cell in reader.cells])[
            table.index.get_level_values("cell")
        ]
        table["score"] = table["score"].mask(own & table[name].isna())
    table["n"] = groups.size().reindex(table.index, fill_value=0)
    table["excess_pct_median"] = groups["excess_pct"].median()
    table[AVOIDABLE] = _avoidable(scored, oracles)
    by_sample = scored.groupby([*GROUP, "series_id"])["score"].mean()
    table["mean_rank"] = by_sample.groupby(["cell", "series_id"]).rank().groupby(GROUP).mean()
    table["is_oracle"] = table.index.get_level_values("model").isin(oracles)
    table["place"] = _places(table, scored)
    rooted = np.array([cell.metric.root for cell in reader.cells])[
        table.index.get_level_values("cell")
    ]
    table["score"] = table["score"].mask(rooted, _raised(table, ["score"], 0.5, reader)["score"])
    table["behind"] = (table["n"] < ENOUGH_CASES * table["n"].groupby("cell").transform("max")) | (
        table["n"] == 0
    )
    table = table.reset_index().sort_values(["cell", "behind", "place", "rmse"], kind="stable")
    table["eligible"] = ~table["behind"] & ~table["is_oracle"]
    names = summary_names(reader.levels, _rankings(reader))
    return table[[*GROUP, *names, "score", "eligible"]].reset_index(drop=True)


def by_step(reader: Reader, scored: pd.DataFrame) -> pd.DataFrame:
    """Return a row per cell, model and step, by the summary's rules."""
    metrics, keys = _metrics(reader), [*GROUP, "step"]
    names = [metric.name for metric in metrics] + [m.base_name for m in metrics if m.simulated]
    several = np.array([cell.scheme.horizon > 1 for cell in reader.cells])[scored["cell"]]

    def averaged(frame: pd.DataFrame) -> pd.DataFrame:
        return _averaged(frame, keys, reader).reset_index()

    parts = (
        [averaged(scored.loc[~several, [*GROUP, "series_id", *names]].assign(step=1))]
        if not several.all() or not len(scored)
        else []
    )
    waiting, size = [], 0
    for (cell, model), group in scored[several].groupby(GROUP, sort=False):
        horizon, found = reader.cells[cell].scheme.horizon, reader.by_step(group["task"].tolist())
        absent = [None] * horizon  # only an excess that must be pooled has a base
        frame = pd.DataFrame(
            {
                name: np.array([row.get(name, absent) for row in found], dtype=float).ravel()
                for name in set().union(*found)
            }
        )
        frame = frame.reindex(columns=[*names, ACTUAL_TOTAL]).assign(
            cell=cell, model=model, series_id=np.repeat(group["series_id"].to_numpy(), horizon),
            step=np.tile(np.arange(1, horizon + 1), len(found)),
        )  # fmt: skip
        waiting.append(frame)
        if (size := size + len(frame)) > 200_000:  # bounds the memory of a large panel
            parts, waiting, size = [*parts, averaged(_by_total(waiting, metrics))], [], 0
    parts += [averaged(_by_total(waiting, metrics))] if waiting else []
    table = pd.concat(parts).sort_values("cell", kind="stable")
    usual = [*keys, *metric_names(reader.levels)]
    return table[[*usual, *(name for name in table if name not in usual)]]


def _by_total(frames: list[pd.DataFrame], metrics: Sequence[Metric]) -> pd.DataFrame:
    frame = with_pooled_excess(pd.concat(frames, ignore_index=True), metrics, [*GROUP, "step"])
    return as_shares(
        frame, metrics, frame.groupby([*GROUP, "step"])[ACTUAL_TOTAL].transform("mean")
    )
