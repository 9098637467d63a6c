"""Real data: many series, many rows, and refitting."""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import armabench
from armabench.core.formats import number
from armabench.data.loading import load
from armabench.data.real.sources import DataFile
from benchmarks.arima import competition
from benchmarks.measure import AGAINST, ARMABENCH, Rows, against, cost, write_config
from benchmarks.peers import statsforecast_python

STATSFORECAST = """
import pandas
from statsforecast import StatsForecast
from statsforecast.models import AutoARIMA
table = pandas.read_csv("m3.csv", parse_dates=["ds"])
models = StatsForecast([AutoARIMA(season_length=12)], freq="MS", n_jobs=-1)
models.forecast(df=table, h=18, level=[80, 95]).to_csv("theirs.csv")
"""


def _panel(path: Path, series: int, length: int, frequency: str) -> Path:
    rng = np.random.default_rng(series)
    season = 5 * np.sin(2 * np.pi * np.arange(length) / 12) * (frequency == "MS")
    values = 100 + rng.normal(size=(series, length)).cumsum(axis=1) + season
    dates = pd.date_range("1980-01-01", periods=length, freq=frequency).astype(str)
    names = np.repeat([f"item{i}" for i in range(series)], length)
    frame = pd.DataFrame(
        {"id": names, "date": np.tile(dates, series), "y": values.ravel().round(3)}
    )
    frame.to_csv(path, index=False)
    return path


def m3_forecast(scratch: Path) -> Rows:
    """`forecast` with fast_arima on all monthly M3 series; whole processes, on all cores."""
    yield AGAINST
    frames = [
        pd.DataFrame(
            {"unique_id": f"M{i}", "ds": pd.date_range("1990", periods=len(y), freq="MS"), "y": y}
        )
        for i, y in enumerate(case["y"] for case in competition("M3", "monthly"))
    ]
    pd.concat(frames).to_csv(scratch / "m3.csv", index=False)
    command = ("forecast", "m3.csv", "--horizon", 18, "--model", "fast_arima")
    ours = cost(scratch, ARMABENCH, *command, repeats=3)
    theirs = cost(scratch, statsforecast_python(), "-c", STATSFORECAST)
    yield against("1,428 series", ours.seconds, "statsforecast", theirs.seconds)


def reading(scratch: Path) -> Rows:
    """Reading a file into series, inside one process."""
    yield AGAINST
    for series, length, frequency in [
        (1, 100, "MS"),
        (200, 500, "MS"),
        (1000, 500, "MS"),
        (10_000, 500, "MS"),
        (1, 5_000_000, "min"),
    ]:
        path = _panel(scratch / "x.csv", series, length, frequency)
        seconds = []
        for read in (
            partial(load, DataFile(path=str(path))),
            partial(pd.read_csv, path, parse_dates=["date"]),
        ):
            runs = []
            for _ in range(3):
                began = time.perf_counter()
                read()
                runs.append(time.perf_counter() - began)
            seconds.append(min(runs))
        yield against(
            f"{series:,} series of {length:,}", seconds[0], "`pandas.read_csv`", seconds[1]
        )


def growth(scratch: Path) -> Rows:
    """Whole commands at one size and at ten times it."""
    yield "job", "seconds", "ten times (s)", "time ratio", "memory ratio", "report.html (MB)"
    models = {"data": {"type": "csv", "path": "x.csv"}, "models": ["fast_arima"]}
    config = write_config(scratch, **models, evaluation={"test": 12, "horizon": 12})
    forecast = ("forecast", "x.csv", "--horizon", 12, "--period", 1, "--model", "fast_arima")
    for job, arguments, sizes in [
        ("`forecast`, 1,000 series of 500", forecast, [(1000, 500, "D"), (10_000, 500, "D")]),
        (
            "`forecast`, one series of 500,000",
            forecast,
            [(1, 500_000, "min"), (1, 5_000_000, "min")],
        ),
        ("`run`, 1,000 monthly series", ("run", config), [(1000, 96, "MS"), (10_000, 96, "MS")]),
    ]:
        costs = []
        for shape in sizes:
            _panel(scratch / "x.csv", *shape)
            costs.append(cost(scratch, ARMABENCH, *arguments))
        small, large = costs
        ratios = (large.seconds / small.seconds, large.megabytes / small.megabytes)
        page = scratch / "runs/latest/report.html"
        size = number(page.stat().st_size / 1e6) if page.exists() else ""
        yield job, *map(number, (small.seconds, large.seconds, *ratios)), size


def refitting(scratch: Path) -> Rows:
    """fast_arima searched anew at 30 origins of 414 monthly points, against one pmdarima search."""
    yield AGAINST
    data = {"type": "dataset", "name": "sunspots", "start": "1949-07"}
    seconds = {}
    for model, refit in (("fast_arima", 1), ("auto_arima", "never")):
        config = {"data": data, "models": [model], "evaluation": {"test": 30, "refit": refit}}
        seconds[model] = armabench.run(config, out=scratch).summary.set_index("model")[
            "fit_seconds"
        ][model]
    yield against("30 searches", seconds["fast_arima"], "one by pmdarima", seconds["auto_arima"])


PARTS = (m3_forecast, reading, growth, refitting)
