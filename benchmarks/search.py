"""Times one library's auto-ARIMA on stdin's series: period, horizon and values, a line each."""

import json
import resource
import sys
import time
import warnings
from typing import Any

import numpy as np


def forecast(name: str, y: Any, period: int, horizon: int) -> Any:
    if name == "statsforecast":
        from statsforecast.models import AutoARIMA

        return AutoARIMA(season_length=period).forecast(y, horizon)["mean"]
    if name == "pmdarima":
        import pmdarima

        return pmdarima.auto_arima(y, m=period, error_action="ignore").predict(horizon)
    from armabench import FastArima

    return FastArima(period=period, average=name == "average").fit(y).forecast(horizon)


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


warnings.simplefilter("ignore")
library, rows = sys.argv[1], [np.array(line.split(), dtype=float) for line in sys.stdin]
warm_up = np.cumsum(np.random.default_rng(0).standard_normal(60))
forecast(library, warm_up, 1 if library == "pmdarima" else 4, 1)  # imports and compilation
loaded, began = peak_megabytes(), time.process_time()
found = [forecast(library, row[2:], int(row[0]), int(row[1])) for row in rows]
seconds, megabytes = time.process_time() - began, peak_megabytes() - loaded
means = [np.asarray(f).reshape(len(f), -1)[:, 0].tolist() for f in found]
print(json.dumps({"seconds": seconds, "megabytes": megabytes, "forecasts": means}))
