"""Whole commands, from a cold process, beside what any tool in their place would cost."""

import statistics
import sys
from pathlib import Path

from armabench.core.formats import number
from benchmarks.measure import (
    AGAINST,
    ARMABENCH,
    CONFIGS,
    PLAIN_SCRIPT,
    Rows,
    against,
    cost,
    python_cost,
)

AR1 = CONFIGS / "ar1.yaml"
WITH_FAST_ARIMA = ("--set", "models={lstm: {chunk_size: 20, hidden_units: 10}, fast_arima: }")
BARE_PMDARIMA = """
import numpy, pmdarima
y = numpy.loadtxt("series.csv", delimiter=",", skiprows=1, usecols=3)
pmdarima.auto_arima(y[:16000], d=0, max_p=3, max_q=3)
"""
BARE_DIAGNOSIS = """
import pandas, matplotlib.pyplot as plt
from statsmodels.graphics.tsaplots import plot_acf, plot_pacf
from statsmodels.tsa.api import STL, adfuller, kpss, seasonal_decompose
y = pandas.read_csv("short.csv", index_col="time", parse_dates=True)["value"]
for v in (y, y.diff(12).diff().dropna()):
    kpss(v), adfuller(v), plot_acf(v).savefig("a.png"), plot_pacf(v).savefig("a.png")
STL(y).fit().plot().savefig("a.png"), seasonal_decompose(y).plot().savefig("a.png")
"""


def start_up(scratch: Path) -> Rows:
    """The light commands and short inputs; the median of 5 or 9 runs."""
    yield AGAINST
    cost(scratch, ARMABENCH, "run", CONFIGS / "smoke.yaml")
    cost(scratch, ARMABENCH, "simulate", CONFIGS / "airline.yaml", "-o", "short.csv")
    imports = {"typer and rich": "typer, rich", "pandas": "pandas", "pmdarima": "pmdarima"}
    bare = {
        name: python_cost(scratch, f"import {code}", 9).seconds for name, code in imports.items()
    }
    jobs: list[tuple[list[object], str]] = [
        (["--help"], "typer and rich"),
        (["init"], "typer and rich"),
        (["models"], "pandas"),
        (["check", AR1], "pandas"),
        (["report", "runs/latest"], "pandas"),
        (["resume", "runs/latest"], "pandas"),
        (["simulate", AR1], "pmdarima"),
        (["forecast", "short.csv", "--horizon", 12], "pmdarima"),
    ]
    for arguments, baseline in jobs:
        seconds = cost(scratch, ARMABENCH, *arguments, repeats=9).seconds
        yield against(f"`{arguments[0]}`", seconds, f"import {baseline}", bare[baseline])
    fit = "import numpy; y = numpy.loadtxt('short.csv', delimiter=',', skiprows=1, usecols=3); "
    ours = python_cost(
        scratch, fit + "import armabench; armabench.FastArima(period=12).fit(y).forecast(12)", 5
    )
    theirs = python_cost(scratch, fit + "import pmdarima; pmdarima.auto_arima(y, m=12).predict(12)")
    yield against("`FastArima`, 144 points", ours.seconds, "pmdarima", theirs.seconds)
    ours = cost(scratch, ARMABENCH, "diagnose", "short.csv", repeats=5)
    yield against(
        "`diagnose`",
        ours.seconds,
        "a statsmodels script",
        python_cost(scratch, BARE_DIAGNOSIS, 5).seconds,
    )


def main_job(scratch: Path) -> Rows:
    """configs/ar1.yaml, beside baselines on the same series."""
    yield *AGAINST, "peak MB"
    cost(scratch, ARMABENCH, "simulate", AR1, "-o", "series.csv")
    bare = python_cost(scratch, BARE_PMDARIMA, 5).seconds
    for job, ours in [
        ("`run`", cost(scratch, ARMABENCH, "run", AR1, repeats=5)),
        (
            "`armabench.run`",
            python_cost(scratch, f"import armabench; armabench.run({str(AR1)!r}).summary", 5),
        ),
    ]:
        yield *against(job, ours.seconds, "pmdarima import and fit", bare), number(ours.megabytes)
    pairs = []
    for seed in range(11, 16):
        chosen = ("--set", f"seed={seed}", *WITH_FAST_ARIMA)
        cost(scratch, ARMABENCH, "simulate", AR1, *chosen, "-o", "series.csv")
        plain = cost(scratch, sys.executable, PLAIN_SCRIPT, "--series", "series.csv")
        pairs.append((cost(scratch, ARMABENCH, "run", AR1, *chosen), plain.seconds))
    ratio = statistics.median(ours.seconds / plain for ours, plain in pairs)
    short, plain_seconds = next(pair for pair in pairs if pair[0].seconds / pair[1] == ratio)
    job = "`run` with `fast_arima`, median of 5 seeds"
    yield *against(job, short.seconds, "plain script", plain_seconds), number(short.megabytes)
    long = cost(scratch, ARMABENCH, "run", AR1, *WITH_FAST_ARIMA, "--set", "data.T=200000")
    yield (
        *against("the same, T = 200000", long.seconds, "T = 20000", short.seconds),
        number(long.megabytes),
    )


PARTS = (start_up, main_job)
