"""`auto` on real data sets of many kinds, and what each of its parts is worth."""

from pathlib import Path
from typing import Any

import numpy as np
import yaml

import armabench
from armabench.core.formats import number
from benchmarks.measure import Rows, cpu_seconds, data_file

# Nothing was chosen on the others.
CHOSEN_ON = ("bicimad", "buildings", "heart_rate", "sunspots", "transformer_1", "uk_flights")
HELD_OUT = ("bitcoin", "gasoline", "spanish_fuel", "taxi", "turbine", "wikipedia")
MODELS = {
    "`auto`": "auto",
    "`simnet`": "simnet",
    "`fast_arima`": "fast_arima",
    "Chronos-2": "chronos",
}


def geometric_mean(values: Any) -> Any:
    return np.exp(np.log(values).mean(axis=0))


def config_of(name: str) -> dict[str, Any]:
    path = data_file(f"field/{name}.yaml")
    config: dict[str, Any] = yaml.safe_load(path.read_text())
    config["data"]["path"] = path.with_name(config["data"]["path"])
    return config


def _scores(name: str, model: str, scratch: Path) -> list[float]:
    """WQL and the 95% interval score over the baseline's, the coverage, and a whole run's time."""
    began = cpu_seconds()
    results = armabench.run(config_of(name) | {"models": [model]}, out=scratch, jobs=1)
    rows = results.summary.set_index("model")
    own, base = (
        rows.loc[model],
        rows.loc["seasonal_naive" if "seasonal_naive" in rows.index else "naive"],
    )
    ratios = own[["wql", "interval_score_95"]] / base[["wql", "interval_score_95"]]
    return [*ratios, own["coverage_95"], cpu_seconds() - began]


def accuracy(scratch: Path) -> Rows:
    """WQL over seasonal naive's (naive's without a season); the means are geometric."""
    yield "data", *MODELS
    table = []
    for name in (*CHOSEN_ON, *HELD_OUT):
        table.append([_scores(name, model, scratch) for model in MODELS.values()])
        yield f"`{name}`", *(f"{scores[0]:.3f}" for scores in table[-1])
    wql, interval_score, coverage, seconds = np.moveaxis(np.array(table), 2, 0)
    for title, part in (("the first six", wql[:6]), ("the held-out six", wql[6:]), ("all", wql)):
        yield title, *(f"{x:.3f}" for x in geometric_mean(part))
    yield "cover 95", *(f"{x:.1%}" for x in coverage.mean(axis=0))
    yield "95% interval score", *(f"{x:.3f}" for x in geometric_mean(interval_score))
    yield "CPU s", *map(number, seconds.sum(axis=0))


PARTS = (accuracy,)
