"""Metrics that are ratios of means: each case is divided by a mean over many, never by its own."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from armabench.core.series import Array
from armabench.evaluation.metrics import Metric
from armabench.evaluation.significance import mean_interval, with_noisy_divisor


def as_shares(frame: pd.DataFrame, metrics: Sequence[Metric], total: pd.Series) -> pd.DataFrame:
    """Divide each metric that is stored as a sum by a total of the actuals."""
    return frame.assign(
        **{m.name: frame[m.name] / total.where(total > 0) for m in metrics if m.of_total}
    )


def with_pooled_excess(
    frame: pd.DataFrame, metrics: Sequence[Metric], keys: list[str]
) -> pd.DataFrame:
    """Divide each excess that is stored undivided by the optimum's mean loss over the replicates.

    `keys` name the groups to pool over. Each base becomes the share of that mean which its own
    replicate had, and stays empty where the expected loss was known.
    """
    changed = {}
    for metric in metrics:
        if metric.simulated and (base := frame[metric.base_name]).notna().any():
            # Models share a replicate's base, which counts once. A skipped task has none.
            cases = frame[[*keys, "series_id"]].assign(has_base=base.notna())
            once = base.mask(cases.duplicated())
            pooled = once.groupby([frame[key] for key in keys]).transform("mean")
            divisor = pooled.where(pooled > 0).mask(base.isna(), 1.0)
            share = changed[metric.base_name] = base / divisor
            changed[metric.name] = frame[metric.name] / divisor
            for end in (f"{metric.name}_low", f"{metric.name}_high"):
                if end in frame:  # it was over the replicate's own base
                    changed[end] = frame[end] * share.fillna(1.0)
    return frame.assign(**changed) if changed else frame


def allowing_for_base(
    ends: tuple[Array, Array], values: pd.Series, shares: pd.Series, groups: Array
) -> tuple[Array, Array]:
    """Widen the interval of each group's mean of `values` by the noise of their pooled divisor.

    `shares` are the bases that `with_pooled_excess` leaves, and `groups` number the rows from 0.
    """
    if shares.isna().all():
        return ends
    own, base = values.groupby(groups), shares.groupby(groups)
    products = (values - own.transform("mean")) * (shares - base.transform("mean"))
    correlation = products.groupby(groups).sum() / ((own.count() - 1) * own.std() * base.std())
    n = base.count().to_numpy()
    divisor = mean_interval(n, np.ones(len(n)), (base.sem() / base.mean()).to_numpy(), skewed=True)
    # A few replicates can look perfectly correlated by chance, and would then seem to cancel.
    trusted = np.nan_to_num(correlation.to_numpy()).clip(-1, 1) * (n - 2).clip(0) / (n + 2)
    return with_noisy_divisor(own.mean().to_numpy(), ends, divisor, trusted)
