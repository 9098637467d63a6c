"""`auto` on public collections, beside statsforecast and Chronos-2. CPU time on one core."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import armabench
from armabench.core.formats import number
from armabench.evaluation.asking import ask
from benchmarks.arima import FREQUENCIES, competition
from benchmarks.measure import Rows, cpu_seconds, data_file
from benchmarks.peers import Case, forecasts_of

GROUPS = [(name, frequency) for name in ("M1", "M3", "Tourism") for frequency in FREQUENCIES]
COLUMNS = ["forecast", "lower_80", "upper_80", "lower_95", "upper_95"]
CLASSICAL = ("AutoARIMA", "AutoETS", "AutoCES", "DynamicOptimizedTheta")
# statsforecast's ARIMA takes most of an hour on all series, so its time is taken from every nth.
STRIDE = int(os.environ.get("BENCH_STRIDE", "20"))


def _ours(cases: list[Case], model: Any) -> tuple[Any, float]:
    """Through the Python interface, with the start and the imports of its worker."""
    ids = np.repeat([f"s{i}" for i in range(len(cases))], [len(case["y"]) for case in cases])
    frame = pd.DataFrame({"id": ids, "y": np.concatenate([case["y"] for case in cases])})
    began, horizon = cpu_seconds(), cases[0]["horizon"]
    found = armabench.forecast(frame, horizon, model=model, period=cases[0]["period"], jobs=1)
    return found[COLUMNS].to_numpy().reshape(len(cases), horizon, 5).swapaxes(
        1, 2
    ), cpu_seconds() - began


def _each_alone(cases: list[Case]) -> tuple[Any, float]:
    """What `auto` gives a file with one series, without starting a process for each."""
    from armabench.models import MODELS
    from armabench.models.compose.assembly import assemble

    began, model, found = cpu_seconds(), assemble(MODELS.build({"type": "auto"})), []
    for case in cases:
        history, horizon = armabench.Series(case["y"], case["period"]), case["horizon"]
        fitted = model.fit(history, armabench.FitContext(0, horizon))
        f = armabench.Forecast.of(
            ask(fitted, history, len(history), horizon).distribution, flat=True
        )
        table = np.array([f.mean, f.lower[80], f.upper[80], f.lower[95], f.upper[95]])
        found.append(np.maximum(table, 0) if case["y"].min() >= 0 else table)
    return np.array(found), cpu_seconds() - began


def _peer(library: str, name: str, groups: list[list[Case]]) -> list[tuple[Any, float]]:
    jobs = [
        {"series": [c["y"] for c in g], "period": g[0]["period"], "horizon": g[0]["horizon"]}
        for g in groups
    ]
    return [(np.array(found), seconds) for found, seconds in forecasts_of(library, name, jobs)]


def _scores(cases: list[Case], found: Any) -> list[float]:
    """MASE, both coverages, and the 95% interval score over the MASE scale."""
    actual, lag = np.array([case["actual"] for case in cases]), cases[0]["period"]
    scale = np.array([[np.abs(case["y"][lag:] - case["y"][:-lag]).mean()] for case in cases])
    mean, low80, high80, low, high = found.swapaxes(0, 1)
    missed = np.maximum(np.maximum(low - actual, actual - high), 0)
    inside80 = (low80 <= actual) & (actual <= high80)
    return [
        np.mean(x)
        for x in (
            np.abs(actual - mean) / scale,
            inside80,
            missed == 0,
            (high - low + 40 * missed) / scale,
        )
    ]


def _row(name: str, groups: list[list[Case]], results: list[tuple[Any, float]]) -> list[object]:
    mase, cover80, cover95, score = np.array(
        [_scores(g, f) for g, (f, _) in zip(groups, results, strict=True)]
    ).T
    overall, interval_score = (np.exp(np.log(x).mean()) for x in (mase, score))
    cover = [
        f"{cover80.mean():.1%}",
        f"{cover95.mean():.1%} ({cover95.min():.1%})",
        number(interval_score),
    ]
    return [
        name,
        *(f"{x:.3f}" for x in (*mase, overall)),
        *cover,
        number(sum(s for _, s in results)),
    ]


HEADER = [
    "model",
    *(f"{n[:4]} {f[0].upper()}" for n, f in GROUPS),
    "all",
    "cover 80",
    "cover 95 (worst)",
    "score",
    "CPU s",
]


def default(scratch: Path) -> Rows:
    """MASE on the nine groups, a file each; `all` and the interval score are geometric means."""
    groups = [competition(*group) for group in GROUPS]
    yield HEADER
    yield _row("`auto`", groups, [_ours(g, "auto") for g in groups])
    yield _row("`auto`, each series alone", groups, [_each_alone(g) for g in groups])
    yield _row("`simnet`", groups, [_ours(g, "simnet") for g in groups])
    yield _row("Chronos-2", groups, _peer("chronos", "amazon/chronos-2", groups))


def others(scratch: Path) -> Rows:
    """The same for our other models."""
    groups = [competition(*group) for group in GROUPS]
    yield HEADER
    models = {
        "pooled `lstm`": {"type": "lstm", "pooled": True},
        "`ets`": "ets",
        "`ces`": "ces",
        "`theta`": "theta",
        "`theta`, optimised": {"type": "theta", "optimised": True},
    }
    for name, model in models.items():
        yield _row(name, groups, [_ours(g, model) for g in groups])


def peers(scratch: Path) -> Rows:
    """The same for statsforecast, without its imports."""
    groups = [competition(*group) for group in GROUPS]
    yield HEADER
    for name in (*CLASSICAL[1:], "Theta"):
        yield _row(f"statsforecast {name}", groups, _peer("statsforecast", name, groups))
    samples = [group[::STRIDE] for group in groups]
    timed = zip(groups, samples, _peer("statsforecast", CLASSICAL[0], samples), strict=True)
    seconds = sum(taken * len(group) / len(sample) for group, sample, (_, taken) in timed)
    yield [
        f"statsforecast AutoARIMA, timed on every {STRIDE}th",
        *[""] * (len(HEADER) - 2),
        number(seconds),
    ]


def fits(scratch: Path) -> Rows:
    """Fit and forecast alone, in milliseconds a series, on every 20th series of the nine groups."""
    from armabench.kernels.cache import load_library
    from armabench.models import MODELS

    groups = [competition(*group)[::20] for group in GROUPS]
    cases = [case for group in groups for case in group]
    yield "model", "ours", "statsforecast", "its time", "times faster"
    for spec, name in (
        ({"type": "ets"}, "AutoETS"),
        ({"type": "ces"}, "AutoCES"),
        ({"type": "theta"}, "Theta"),
        ({"type": "theta", "optimised": True}, "DynamicOptimizedTheta"),
    ):
        model = MODELS.build(spec)
        load_library(model.traits().libraries[0])
        began = cpu_seconds()
        for case in cases:
            history = armabench.Series(case["y"], case["period"])
            fitted = model.fit(history, armabench.FitContext())
            ask(fitted, history, len(history), case["horizon"]).table()
        own, theirs = (
            cpu_seconds() - began,
            sum(s for _, s in _peer("statsforecast", name, groups)),
        )
        yield (
            ", ".join(map(str, spec.values())).replace("True", "optimised"),
            number(1000 * own / len(cases)),
            name,
            number(1000 * theirs / len(cases)),
            number(theirs / own),
        )


def m4_hourly(scratch: Path) -> Rows:
    """The M4 competition's 414 hourly series, 48 steps. Its best entry had a MASE of 0.801."""
    train, test = (
        pd.read_csv(data_file(f"m4_hourly_{part}.csv"), index_col=0).to_numpy()
        for part in ("train", "test")
    )
    cases = [
        {"y": y[~np.isnan(y)], "actual": a, "period": 24, "horizon": 48}
        for y, a in zip(train, test, strict=True)
    ]
    yield "model", "MASE", "cover 95", "CPU s"
    for name, model in {
        "`auto`": "auto",
        "pooled `lstm`": {"type": "lstm", "pooled": True},
    }.items():
        found, seconds = _ours(cases, model)
        mase, _, cover, _ = _scores(cases, found)
        yield name, f"{mase:.3f}", f"{cover:.1%}", number(seconds)


def car_parts(scratch: Path) -> Rows:
    """2,509 series of monthly sales, 75% zeros: the last 12 months."""
    data = {"type": "csv", "path": data_file("carparts.csv")}
    config = {
        "data": data,
        "models": ["auto", "intermittent", "fast_arima"],
        "evaluation": {"test": 12, "horizon": 12},
    }
    yield "model", "WQL", "RMSSE", "bias %", "cover 95"
    for row in armabench.run(config, out=scratch).summary.itertuples():
        yield (
            f"`{row.model}`",
            f"{row.wql:.3f}",
            f"{row.rmsse:.3f}",
            f"{row.bias:.1f}",
            f"{row.coverage_95:.1%}",
        )


PARTS = (default, others, peers, fits, m4_hourly, car_parts)
