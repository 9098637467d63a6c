"""Sweeps: throughput, parallel gain, and the runner's own cost a task."""

import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from armabench.core.formats import number
from benchmarks.measure import (
    AGAINST,
    ARMABENCH,
    CONFIGS,
    PLAIN_SCRIPT,
    Rows,
    against,
    cost,
    write_config,
)

SERIES, PLAIN_SERIES, CHEAP_TASKS = 100, 8, 100_000


def throughput(scratch: Path) -> Rows:
    """An LSTM and fast_arima on AR(1) series of 20000 points, on two cores."""
    yield AGAINST
    data = {"type": "ar", "phi": 0.5, "T": 20000}
    config = write_config(
        scratch, replicates=SERIES, data=data, models=["lstm", "fast_arima"], sweep={"seed": [21]}
    )
    two, one = (
        cost(scratch, ARMABENCH, "sweep", config, "--jobs", jobs).seconds for jobs in (2, 1)
    )
    cost(
        scratch,
        ARMABENCH,
        "simulate",
        config,
        "--set",
        f"replicates={PLAIN_SERIES}",
        "-o",
        "all.csv",
    )
    for replicate, rows in pd.read_csv(scratch / "all.csv").groupby("replicate"):
        rows.to_csv(scratch / f"{replicate}.csv")
    with ThreadPoolExecutor(2) as both_cores:
        runs = both_cores.map(
            lambda r: cost(scratch, sys.executable, PLAIN_SCRIPT, "--series", f"{r}.csv").seconds,
            range(PLAIN_SERIES),
        )
        plain = sum(runs) / 2 / PLAIN_SERIES
    yield against(
        f"a series, of {SERIES}",
        two / SERIES,
        f"plain script, two at a time, on {PLAIN_SERIES}",
        plain,
    )
    yield against("two workers", two, "one worker", one)
    yield (
        "`configs/grid.yaml`",
        number(cost(scratch, ARMABENCH, "sweep", CONFIGS / "grid.yaml").seconds),
        "",
        "",
        "",
    )


def _round_trip() -> float:
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(abs, range(100)))
        began = time.perf_counter()
        list(pool.map(abs, range(20_000)))
        return (time.perf_counter() - began) / 20_000


def overhead(scratch: Path) -> Rows:
    """100,000 cheap tasks. Ours is the whole command: the tasks' own work and the report too."""
    yield "grid", "ms a task", "bare pool", "ratio", "coordinator MB", "resume (s)"
    bare = _round_trip()
    for cells in (50, 25_000):
        sweep = {"data.phi": [0.9 * cell / cells for cell in range(cells)]}
        replicates, data = CHEAP_TASKS // cells // 4, {"type": "ar", "T": 50}
        config = write_config(
            scratch, replicates=replicates, data=data, models=["naive", "drift"], sweep=sweep
        )
        run = cost(scratch, ARMABENCH, "sweep", config)
        resumed = cost(scratch, ARMABENCH, "resume", "runs/latest")
        each = run.seconds / CHEAP_TASKS
        figures = (1000 * each, 1000 * bare, each / bare, run.own_megabytes, resumed.seconds)
        yield f"{cells:,} cells x {replicates} replicates", *map(number, figures)


PARTS = (throughput, overhead)
