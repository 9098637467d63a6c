"""Many series, at one size and at ten times it. Whole processes on both cores."""

from pathlib import Path

import numpy as np
import pandas as pd

from armabench.core.formats import number
from benchmarks.measure import ARMABENCH, CONFIGS, Cost, Rows, cost, python_cost, write_config

HEADER = ("job", "seconds", "ten times (s)", "time ratio", "its peak MB")


def write_panel(path: Path, series: int, length: int, freq: str, regressors: bool) -> None:
    rng, t = np.random.default_rng(series), np.arange(length)
    shape = (series, length)
    price, promo = rng.integers(8, 13, shape), (rng.random(shape) < 0.1).astype(np.int8)
    values = 50 + 9 * np.sin(2 * np.pi * t / (7 if freq == "D" else 12)) + rng.normal(0, 3, shape)
    frame = pd.DataFrame(
        {
            "item": pd.Categorical.from_codes(
                np.repeat(np.arange(series), length), [f"item {i}" for i in range(series)]
            ),
            "date": np.tile(pd.date_range("2015-01-01", periods=length, freq=freq), series),
            "sales": (values + regressors * (15 * promo - price)).round(1).ravel(),
        }
    )
    extra = {"price": price.ravel(), "promo": promo.ravel()} if regressors else {}
    frame.assign(**extra).to_parquet(path)


def _row(job: str, small: Cost, large: Cost) -> list[object]:
    figures = (small.seconds, large.seconds, large.seconds / small.seconds, large.megabytes)
    return [job, *map(number, figures)]


def backtest(scratch: Path) -> Rows:
    """Read, backtest with the pooled ridge of configs/peers.py, and report."""
    yield HEADER
    config, costs = (
        write_config(
            scratch,
            data={"type": "csv", "path": "panel.parquet", "known": ["price", "promo"]},
            models={"ridge": {"type": f"{CONFIGS.resolve() / 'peers.py'}:PooledRidge"}},
            evaluation={"test": 14, "horizon": 14},
        ),
        [],
    )
    for series in (3000, 30_000):
        write_panel(scratch / "panel.parquet", series, 500, "D", regressors=True)
        costs.append(cost(scratch, ARMABENCH, "run", config))
    yield _row("`run`, 3,000 series of 500 days, two regressors", *costs)


def forecast(scratch: Path) -> Rows:
    """The default forecast of 12 steps."""
    yield HEADER
    costs = []
    for series in (3000, 30_000):
        write_panel(scratch / "panel.parquet", series, 48, "MS", regressors=False)
        costs.append(cost(scratch, ARMABENCH, "forecast", "panel.parquet", "--horizon", 12))
    yield _row("`forecast`, 3,000 series of 48 months", *costs)


def frames(scratch: Path) -> Rows:
    """`armabench.forecast` with `theta` on 1,000 series; the median of three."""
    write_panel(scratch / "panel.parquet", 1000, 120, "MS", regressors=False)
    yield "given", "seconds"
    for name, given in {"a file": "{!r}", "a DataFrame": "pandas.read_parquet({!r})"}.items():
        call = f"armabench.forecast({given.format('panel.parquet')}, 12, model='theta')"
        yield name, number(python_cost(scratch, f"import armabench, pandas; {call}", 3).seconds)


PARTS = (backtest, forecast, frames)
