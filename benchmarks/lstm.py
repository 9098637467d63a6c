"""How near the LSTM comes to the optimum, and at what cost."""

import statistics
import time
from pathlib import Path
from typing import Any

import pandas as pd
import torch

import armabench
from armabench.core.formats import number
from benchmarks.arima import competition
from benchmarks.measure import STANDARD, Rows

UNTUNED: dict[str, dict[str, Any]] = {
    "AR(3)": {"type": "ar", "phi": [-0.4, 0.3, 0.25]},
    "MA(3)": {"type": "ma", "theta": [0.6, -0.2, 0.3]},
    "ARIMA(1,1,1)": {"type": "arima", "phi": [0.6], "theta": [-0.3], "mu": 0.1},
    "SAR(1)(1)[12]": {"type": "sarima", "phi": [0.4], "seasonal_phi": [0.5], "period": 12},
}


def _plain_loop_seconds() -> float:
    """The training loop of plain_script.py, without its validation passes."""
    windows = torch.randn(14000).unfold(0, 21, 1)
    lstm, head = torch.nn.LSTM(1, 10, batch_first=True), torch.nn.Linear(10, 1)
    optimiser = torch.optim.Adam([*lstm.parameters(), *head.parameters()])
    began = time.process_time()
    for _ in range(10):
        for batch in torch.split(windows[torch.randperm(len(windows))], 128):
            optimiser.zero_grad()
            forecast = head(lstm(batch[:, :-1, None])[0][:, -1])[:, 0]
            ((forecast - batch[:, -1]) ** 2).mean().backward()
            optimiser.step()
    return time.process_time() - began


def excess(scratch: Path) -> Rows:
    """Default settings, T = 20000, the mean of 5 replicates."""
    torch.set_num_threads(1)
    plain = statistics.median(_plain_loop_seconds() for _ in range(3))
    yield (
        "process",
        "LSTM excess %",
        "fit (s)",
        f"of the plain loop's {number(plain)} s",
        "fast_arima excess %",
    )
    processes = {name: {"type": "arma", **keys} for name, keys in STANDARD.items()}
    nonlinear = {name: {"type": name} for name in ("setar", "nonlinear_ar")}
    for name, data in (processes | UNTUNED | nonlinear).items():
        config = {"replicates": 5, "data": data | {"T": 20000}, "models": ["lstm", "fast_arima"]}
        summary = armabench.run(config, out=scratch, jobs=1).summary.set_index("model")
        found, seconds = summary["excess_pct"], summary["fit_seconds"]["lstm"]
        yield name, *map(number, (found["lstm"], seconds, seconds / plain, found["fast_arima"]))


def convergence(scratch: Path) -> Rows:
    """Networks that the recipe was not searched for; 3 replicates."""
    ar1, ar8 = ({"type": "arma", **STANDARD[name]} for name in ("AR(1)", "AR(8)"))
    bodies = Path(__file__).with_name("bodies.py")
    cases: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
        f"{name}, AR(8), T = 20000": (
            ar8 | {"T": 20000},
            {"type": "network", "module": f"{bodies}:{name}"},
        )
        for name in ("Lstm", "Gru", "Convolution", "Mlp", "Transformer")
    }
    cases["`lstm` at rate 0.001, AR(1), T = 2000"] = (ar1, {"type": "lstm", "learning_rate": 0.001})
    yield "network", "excess %", "steps", "fit (s)"
    for name, (data, model) in cases.items():
        config = {"replicates": 3, "data": data, "models": {"own": model}}
        results = armabench.run(config, out=scratch)
        row, steps = (
            results.summary.set_index("model").loc["own"],
            results.loss.groupby("replicate")["step"].max(),
        )
        yield (
            name,
            number(row["excess_pct"]),
            f"{steps.min():,} to {steps.max():,}",
            number(row["fit_seconds"], 2),
        )


def horizons(scratch: Path) -> Rows:
    """Mean excess % at ten steps on the nonlinear processes (T = 5000), and on a short AR(1)."""
    models = ["lstm", "mlp", "fast_arima"]
    yield "process", "T", "horizon", "replicates", *models, "mean"
    for data, horizon, replicates in (
        ({"type": "setar", "T": 5000}, 10, 10),
        ({"type": "nonlinear_ar", "T": 5000}, 10, 10),
        ({"type": "ar", "phi": 0.5, "T": 2000}, 1, 20),
    ):
        config = {"replicates": replicates, "data": data, "models": models}
        summary = armabench.run(config | {"evaluation": {"horizon": horizon}}, out=scratch).summary
        found = summary.set_index("model")["excess_pct"][[*models, "mean"]]
        yield data["type"], data["T"], horizon, replicates, *map(number, found)


def recipes(scratch: Path) -> Rows:
    """Mean excess % of the tuned recipe / the textbook one; 5 replicates. Study 1 has T = 20000."""
    lengths = [200, 2000]
    models = {"tuned": {"type": "lstm"}, "textbook": {"type": "lstm", "recipe": "textbook"}}
    yield "process", *(f"T = {length}" for length in lengths)
    for name, keys in STANDARD.items():
        config = {"replicates": 5, "data": {"type": "arma", **keys}, "models": models}
        summary = armabench.run(config | {"sweep": {"data.T": lengths}}, out=scratch).summary
        found = summary.pivot(index="data.T", columns="model", values="excess_pct")
        yield name, *(f"{number(row.tuned)} / {number(row.textbook)}" for row in found.itertuples())


def m3_sample(scratch: Path) -> Rows:
    """Mean MASE on 100 monthly M3 series, with the last 18 months held out."""
    frames = [
        pd.DataFrame({"id": f"s{index}", "y": [*case["y"], *case["actual"]]}).reset_index(names="t")
        for index, case in enumerate(competition("M3", "monthly")[7::14][:100])
    ]
    pd.concat(frames).to_csv(scratch / "m3.csv", index=False)
    models = ["lstm", "fast_arima", "seasonal_naive"]
    yield "horizon", *models
    for horizon in (1, 18):
        data = {"type": "csv", "path": scratch / "m3.csv", "period": 12}
        config = {"data": data, "models": models, "evaluation": {"test": 18, "horizon": horizon}}
        mase = armabench.run(config, out=scratch).summary.set_index("model")["mase"]
        yield horizon, *(number(mase[model]) for model in models)


PARTS = (excess, convergence, horizons, recipes, m3_sample)
