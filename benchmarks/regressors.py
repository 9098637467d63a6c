"""Load and retail data, and regression with ARIMA errors. CPU seconds on one core."""

import runpy
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import armabench
from armabench.core.formats import number
from benchmarks.measure import CONFIGS, Rows, data_file
from benchmarks.peers import HERE, forecasts_of, has_r

DAYS, DAY = 56, 48


def _columns(frame: pd.DataFrame) -> dict[str, Any]:
    return {
        name: np.asarray(column.to_numpy().tolist() if name == "unique_id" else column)
        for name, column in frame.items()
    }


def electricity(scratch: Path) -> Rows:
    """Victoria's half-hourly demand: the last 56 days, 48 steps from each midnight, one fit."""
    path, known = data_file("vic_electricity.csv"), ["Temperature", "Holiday"]
    scheme = {"test": DAYS * DAY, "horizon": DAY, "step": DAY}
    yield "model", "regressors", "MAE", "cover 95", "CPU s"
    for columns, models in ((known, ["auto", "boosting", "fast_arima"]), (None, ["auto"])):
        data = {"type": "csv", "path": path, "value": "Demand", "known": columns}
        summary = armabench.run(
            {"data": data, "models": models, "evaluation": scheme}, out=scratch, jobs=1
        ).summary
        for row in summary[summary["model"].isin(models)].itertuples():
            yield (
                f"`{row.model}`",
                "yes" if columns else "no",
                number(row.mae),
                f"{row.coverage_95:.1%}",
                number(row.fit_seconds),
            )
    raw = pd.read_csv(path)
    frame = (
        raw[known]
        .astype(float)
        .assign(unique_id=0, ds=pd.to_datetime(raw["Time"]).dt.tz_localize(None), y=raw["Demand"])
    )
    actual, origins = (
        frame["y"].to_numpy()[-DAYS * DAY :],
        range(len(frame) - DAYS * DAY, len(frame), DAY),
    )
    job = {
        "frame": _columns(frame),
        "freq": "30min",
        "lags": [1, 2, 48, 96, 336, 672],
        "windows": [48, 336],
        "trees": 500,
    }
    job |= {
        "calendar": ["hour", "minute", "dayofweek", "dayofyear"],
        "origins": DAYS,
        "horizon": DAY,
    }
    ((found, seconds),) = forecasts_of("lightgbm", "", [job])
    yield (
        "mlforecast with LightGBM",
        "yes",
        number(np.abs(actual - found["forecast"]).mean()),
        "",
        number(seconds),
    )
    inputs = [
        {
            "target": frame["y"].to_numpy()[o - 2048 : o],
            "past_covariates": {k: frame[k].to_numpy()[o - 2048 : o] for k in known},
            "future_covariates": {k: frame[k].to_numpy()[o : o + DAY] for k in known},
        }
        for o in origins
    ]
    ((found, seconds),) = forecasts_of(
        "chronos", "amazon/chronos-2", [{"series": inputs, "horizon": DAY}]
    )
    mean, _, _, low, high = np.array(found).swapaxes(0, 1).reshape(5, -1)
    yield (
        "Chronos-2",
        "yes",
        number(np.abs(actual - mean).mean()),
        f"{np.mean((low <= actual) & (actual <= high)):.1%}",
        number(seconds),
    )


def retail(scratch: Path) -> Rows:
    """The panel that configs/make_retail.py simulates, with 300 items: the last 28 days."""
    frame = runpy.run_path(str(CONFIGS / "make_retail.py"))["retail_panel"](
        stores=5, items=60, seed=7
    )
    frame = frame.dropna(subset="units").assign(unique_id=lambda f: f["store"] + " / " + f["sku"])
    data = {"frame": frame, "id": ["store", "sku"], "value": "units", "known": ["price", "promo"]}
    models = {"auto": {}, "boosting": {"pooled": True}}
    results = armabench.run(
        {"data": data, "models": models, "evaluation": {"test": 28, "horizon": 28}},
        out=scratch,
        jobs=1,
    )
    live = frame[frame.groupby("unique_id")["date"].transform("max") == frame["date"].max()]
    live = live[live.groupby("unique_id")["date"].transform("size") > 40].sort_values(
        ["unique_id", "date"]
    )
    table = live.rename(columns={"date": "ds", "units": "y"})[
        ["unique_id", "ds", "y", "price", "promo"]
    ]
    job = {
        "frame": _columns(table),
        "freq": "D",
        "lags": [1, 7, 14, 28],
        "windows": [7, 28],
        "trees": 300,
    }
    ((found, seconds),) = forecasts_of(
        "lightgbm",
        "",
        [job | {"calendar": ["dayofweek", "dayofyear"], "origins": 1, "horizon": 28}],
    )
    test = live.groupby("unique_id").tail(28)
    scale = (
        live.drop(test.index).groupby("unique_id")["units"].apply(lambda y: (y.diff() ** 2).mean())
    )
    ours, cost = (
        results.forecasts.sort_values(["series", "time"]),
        results.summary.set_index("model")["fit_seconds"],
    )
    ours = ours[ours["series"].isin(test["unique_id"])]
    rivals = {
        f"`{m}`": (ours.loc[ours["model"] == m, "forecast"].to_numpy(), cost[m] * len(scale))
        for m in models
    }
    yield "model", "RMSSE", "bias on promotion days %", "CPU s"
    for name, (forecast, taken) in (
        rivals | {"mlforecast with LightGBM": (np.maximum(found["forecast"], 0), seconds)}
    ).items():
        error, promoted = forecast - test["units"], test["promo"] > 0
        rmsse = np.sqrt((error**2).groupby(test["unique_id"]).mean() / scale[scale > 0]).mean()
        yield (
            name,
            f"{rmsse:.4f}",
            f"{100 * error[promoted].sum() / test['units'][promoted].sum():.1f}",
            number(taken),
        )


def arima_errors(scratch: Path) -> Rows:
    """Whole searches with three regressors, on five draws each."""
    yield "series", "ours", "statsforecast", "R", "times faster than the faster"
    for title, length, period in (("monthly, 144 points", 144, 12), ("2,000 points", 2000, 1)):
        cases = []
        for rng in map(np.random.default_rng, range(5)):
            X = rng.standard_normal((length + 12, 3))
            noise = lfilter([1, 0.4], [1, -0.7], rng.standard_normal(length))
            season = 3 * np.sin(2 * np.pi * np.arange(length) / period) if period > 1 else 0
            cases.append((X[:length] @ [2, -1, 0.5] + noise + season, X))
        for repeat in (cases[:1], cases):  # the first loads the kernels
            began = time.process_time()
            for y, X in repeat:
                armabench.FastArima(period=period).fit(y, X[:length]).forecast(12, X=X[length:])
        ours = time.process_time() - began
        peers = [forecasts_of("regression_arima", "", [{"cases": cases, "period": period}])[0][1]]
        if has_r():
            lines = "".join(
                f"{period} {' '.join(map(str, [*y, *X[:length].T.ravel()]))}\n" for y, X in cases
            )
            peers.append(
                float(
                    subprocess.check_output(
                        ["Rscript", HERE / "regression.R"], input=lines, text=True
                    )
                )
            )
        yield title, number(ours), *map(number, [*peers, None][:2]), number(min(peers) / ours)


PARTS = (electricity, retail, arima_errors)
