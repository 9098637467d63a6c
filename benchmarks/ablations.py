"""What each part of `auto` is worth: the recipe without it, inside one process."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from armabench import FitContext, Series
from armabench.core.contract import Fitted
from armabench.core.formats import number
from armabench.core.tree import Forecaster
from armabench.data.loading import load
from armabench.data.processes.arima import Arma
from armabench.data.processes.linear import Random
from armabench.data.real.sources import DataFile
from armabench.evaluation.asking import ask
from armabench.evaluation.backtest import actuals, backtest, floored
from armabench.evaluation.metrics import pinball
from armabench.evaluation.scheme import Scheme
from armabench.models.auto.consensus import Adviser, Consensus
from armabench.models.auto.model import ADVISERS, Auto
from armabench.models.compose.latest import OnLatest
from armabench.models.compose.wrapper import Wrapper
from armabench.models.simnet.model import Simnet
from armabench.models.statistical.baselines import SeasonalNaive
from armabench.models.statistical.ets import Ets
from armabench.models.statistical.fast_arima import FastArima
from benchmarks.accuracy import GROUPS
from benchmarks.arima import competition
from benchmarks.field import CHOSEN_ON, config_of, geometric_mean
from benchmarks.measure import Rows, cpu_seconds

ARMA_LENGTHS, ARMA_DRAWS = (30, 50, 100, 200), int(os.environ.get("BENCH_DRAWS", "1000"))


class _EachAlone(Wrapper):
    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Self:
        return self

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return self.inner.fit(history, context)


def _without(*names: str) -> Consensus:
    return Consensus([adviser for adviser in ADVISERS if adviser.name not in names])


VARIANTS: dict[str, Forecaster] = {
    "`auto`": Auto(),
    "no special dates or rounding, as in all below": Consensus(ADVISERS),
    "no adapting across series": _EachAlone(Consensus(ADVISERS)),
    **{f"no {adviser.name}": _without(adviser.name) for adviser in ADVISERS},
    "no adviser, and no adapting across series": _EachAlone(Consensus(())),
    "no adviser, and no adapting at all: `simnet`": Simnet(),
    "with ETS too": Consensus((*ADVISERS, Adviser(OnLatest(Ets()), "ETS", 0.15, smooths=True))),
}


def _pinball_loss(model: Forecaster, name: str) -> float:
    config = config_of(name)
    source = DataFile(
        **{k: v for k, v in config["data"].items() if k not in ("type", "path")},
        path=str(config["data"]["path"]),
    )
    scheme, total = Scheme(**config["evaluation"]), 0.0
    panel = [observed.as_series() for observed in load(source).series]
    n, test = len(panel[0]), config["evaluation"]["test"]
    origins = np.arange(n - test, n - scheme.horizon + 1, scheme.step)
    context = FitContext(horizon=scheme.horizon)
    learnt = [
        model.fit_panel([s.until(int(block[0])) for s in panel], context) if panel[1:] else model
        for block in scheme.blocks(origins)
    ]
    for series in panel:
        found = backtest(learnt, series, origins, scheme, 0).forecast
        found = floored(found, series.values, origins, None)
        total += np.nansum(pinball(found, actuals(series.values, origins, scheme.horizon)))
    return total


def mase(model: Forecaster, cases: list[dict[str, Any]]) -> float:
    period, horizon = cases[0]["period"], cases[0]["horizon"]
    panel, context, ratios = [Series(c["y"], period) for c in cases], FitContext(0, horizon), []
    learnt = model.fit_panel(panel, context)
    for series, case in zip(panel, cases, strict=True):
        mean = ask(learnt.fit(series, context), series, len(series), horizon).mean[0].clip(0)
        scale = np.abs(series.values[period:] - series.values[:-period]).mean()
        ratios.append(np.abs(mean - case["actual"]).mean() / scale)
    return float(np.mean(ratios))


def arma_excess(model: Forecaster, length: int, first_seed: int = 0) -> float:
    """The excess % of one step from the end of random ARMA(2,1) series, whose noise is 1."""
    process, squares = Arma(T=length, phi=Random(random=2), theta=Random(random=1)), []
    for seed in range(first_seed, first_seed + ARMA_DRAWS):
        draw = process.replicate(seed * 1000 + length)
        series = Series(draw.values)
        own, best = (
            ask(m.fit(series, FitContext()), series, length, 1) for m in (model, draw.optimum)
        )
        squares.append((own.mean - best.mean) ** 2)
    return 100 * float(np.mean(squares))


def parts(scratch: Path) -> Rows:
    """On the data that the recipe was chosen on: six field sets, M1 and M3, and ARMA series."""
    groups = [competition(*group) for group in GROUPS if group[0] != "Tourism"]
    baselines = [_pinball_loss(SeasonalNaive(), name) for name in CHOSEN_ON]
    yield "recipe", "field WQL", "M1, M3 MASE", "ARMA, 50", "ARMA, 200", "CPU s"
    for title, model in VARIANTS.items():
        began = cpu_seconds()
        field = geometric_mean(np.divide([_pinball_loss(model, n) for n in CHOSEN_ON], baselines))
        scaled = geometric_mean([mase(model, cases) for cases in groups])
        excess = [f"{arma_excess(model, length):.1f}" for length in (50, 200)]
        yield title, f"{field:.3f}", f"{scaled:.3f}", *excess, number(cpu_seconds() - began)


def short_arma(scratch: Path) -> Rows:
    """Excess % on random ARMA(2,1), by the number of points, on held-out draws."""
    yield "model", *ARMA_LENGTHS
    for name, model in {"auto": Auto(), "simnet": Simnet(), "fast_arima": FastArima()}.items():
        yield f"`{name}`", *(f"{arma_excess(model, n, 10**6):.1f}" for n in ARMA_LENGTHS)


PARTS = (parts, short_arma)
