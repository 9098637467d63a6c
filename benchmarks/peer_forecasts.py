"""Runs one peer on the job pickled on stdin, in an environment that need not have armabench.

Writes its forecasts, as (series, 5, steps) with the 80% and 95% ends, and the CPU seconds that
they took, without imports or compilation.
"""

import pickle
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

Job = dict[str, Any]
ENDS = ("lo-80", "hi-80", "lo-95", "hi-95")


def statsforecast(name: str) -> Callable[[Job], Any]:
    from statsforecast import models

    def forecast(y: Any, period: int, horizon: int) -> Any:
        try:
            found = getattr(models, name)(season_length=period).forecast(y, horizon, level=[80, 95])
        except Exception:  # it has no model for a few short series
            return np.full((5, horizon), y[-1])
        return [found[key] for key in ("mean", *ENDS)]

    forecast(50 + np.random.default_rng(0).standard_normal(60).cumsum(), 4, 2)
    return lambda job: [forecast(y, job["period"], job["horizon"]) for y in job["series"]]


def regression_arima(_: str) -> Callable[[Job], Any]:
    from statsforecast.models import AutoARIMA

    def forecast(y: Any, X: Any, period: int) -> Any:
        return AutoARIMA(season_length=period).forecast(
            y, len(X) - len(y), X[: len(y)], X[len(y) :]
        )["mean"]

    rng = np.random.default_rng(0)
    forecast(rng.standard_normal(60), rng.standard_normal((62, 1)), 4)
    return lambda job: [forecast(y, X, job["period"]) for y, X in job["cases"]]


def lightgbm(_: str) -> Callable[[Job], Any]:
    """One fit, and recursive forecasts from each origin, as mlforecast's own guides set it up."""
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.lag_transforms import RollingMean

    def forecast(job: Job) -> Any:
        lags = job["lags"]
        model = MLForecast(
            LGBMRegressor(n_estimators=job["trees"], learning_rate=0.05, n_jobs=1, verbosity=-1),
            job["freq"],
            lags=lags,
            lag_transforms={1: [RollingMean(size) for size in job["windows"]]},
            date_features=job["calendar"],
        )
        return (
            model.cross_validation(
                job["frame"],
                job["origins"],
                job["horizon"],
                static_features=[],
                refit=False,
                dropna=False,
            )
            .rename(columns={"LGBMRegressor": "forecast"})
            .to_dict("list")
        )

    return forecast


def chronos(name: str) -> Callable[[Job], Any]:
    import torch
    from chronos import BaseChronosPipeline

    torch.set_num_threads(1)
    pipeline = BaseChronosPipeline.from_pretrained(name)

    def forecast(job: Job) -> Any:
        found = pipeline.predict_quantiles(
            job["series"], job["horizon"], [0.5, 0.1, 0.9, 0.025, 0.975]
        )
        return [np.asarray(grid).reshape(job["horizon"], 5).T for grid in found[0]]

    return forecast


warnings.simplefilter("ignore")
library, model_name = sys.argv[1:]
peer = globals()[library](model_name)
results = []
for job in pickle.load(sys.stdin.buffer):
    if "frame" in job:  # as plain columns, since pandas' own pickles do not cross versions
        job["frame"] = pd.DataFrame(job["frame"])
    began = time.process_time()
    forecasts = peer(job)
    seconds = time.process_time() - began
    if isinstance(forecasts, dict):
        forecasts = {"unique_id": forecasts["unique_id"], "forecast": forecasts["forecast"]}
    results.append((forecasts, seconds))
pickle.dump(results, sys.stdout.buffer)
