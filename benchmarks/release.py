"""This checkout beside an earlier one, in the folder that BENCH_RELEASE names."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from armabench.core.formats import number
from benchmarks.measure import CONFIGS, Rows, cost, write_config
from benchmarks.panels import write_panel

PER_DAY = 288


def _five_minutes(folder: Path) -> None:
    """60 days with a daily and a weekly season, whole and with 2% of the rows left out."""
    rng, t = np.random.default_rng(0), np.arange(60 * PER_DAY)
    seasons = 20 * np.sin(2 * np.pi * t / PER_DAY) + 8 * (t // PER_DAY % 7 > 4)
    values = 100 + seasons + lfilter([1], [1, -0.8], rng.standard_normal(len(t)))
    times = pd.date_range("2024-01-01", periods=len(t), freq="5min")
    frame = pd.DataFrame({"time": times, "value": values.round(2)})
    frame.to_csv(folder / "whole.csv", index=False)
    frame[rng.random(len(t)) > 0.02].to_csv(folder / "gaps.csv", index=False)


def _seconds(folder: Path, checkout: Path, arguments: list[object], repeats: int) -> float:
    start = ("env", f"PYTHONPATH={checkout}", sys.executable, "-P", "-m", "armabench")
    return cost(folder, *start, *arguments, repeats=repeats).seconds


def _table(folder: Path, jobs: dict[str, tuple[list[object], int]]) -> Rows:
    checkouts = CONFIGS.parent.resolve(), Path(os.environ["BENCH_RELEASE"]).resolve()
    yield "job", "seconds", "the earlier release", "ratio"
    for job, (arguments, repeats) in jobs.items():
        ours, earlier = (_seconds(folder, checkout, arguments, repeats) for checkout in checkouts)
        yield job, number(ours), number(earlier), number(ours / earlier)


def short_jobs(scratch: Path) -> Rows:
    """Wall time of whole processes; the median of three."""
    airline = ["simulate", CONFIGS / "airline.yaml", "-o", "short.csv"]
    forecast = ["forecast", "short.csv", "--horizon", 12]
    cheap = write_config(
        scratch,
        replicates=100,
        data={"type": "ar", "T": 50},
        models=["naive", "drift"],
        sweep={"data.phi": [cell / 60 for cell in range(50)]},
    )
    jobs: dict[str, list[object]] = {
        "`check`": ["check", CONFIGS / "ar1.yaml"],
        "`simulate`": airline,
        "`forecast`, by default": forecast,
        "`forecast` with `fast_arima`": [*forecast, "--model", "fast_arima"],
        "`diagnose`": ["diagnose", "short.csv"],
        "`make demo`'s run": ["run", CONFIGS / "ar1.yaml"],
    }
    repeated = {job: (arguments, 3) for job, arguments in jobs.items()}
    write_panel(scratch / "panel.parquet", 1000, 120, "MS", regressors=False)
    many = ["forecast", "panel.parquet", "--horizon", 12, "--model", "fast_arima"]
    once = {"20,000 cheap tasks": ["sweep", cheap], "`fast_arima` on 1,000 monthly series": many}
    yield from _table(scratch, repeated | {job: (arguments, 1) for job, arguments in once.items()})


def long_jobs(scratch: Path) -> Rows:
    """Wall time of whole processes, once each."""
    _five_minutes(scratch)
    day = ["--horizon", PER_DAY]
    setar = ["run", CONFIGS / "setar.yaml", "--set", "data.T=5000", "--set", "replicates=5"]
    jobs: dict[str, list[object]] = {
        "`configs/grid.yaml`": ["sweep", CONFIGS / "grid.yaml"],
        "`setar`, T = 5000, ten steps": [*setar, "--set", "evaluation.horizon=10"],
        "`forecast`, 60 days of 5 minutes": ["forecast", "whole.csv", *day],
    }
    yield from _table(scratch, {job: (arguments, 1) for job, arguments in jobs.items()})
    for name in ("whole", "gaps"):
        for model in ("auto", "fast_arima"):
            arguments = ["forecast", f"{name}.csv", *day, "--model", model]
            seconds = _seconds(scratch, CONFIGS.parent.resolve(), arguments, 1)
            yield f"the same, {name}, `{model}`", number(seconds), "", ""


PARTS = (short_jobs, long_jobs)
