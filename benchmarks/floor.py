"""How near the floor each learner comes, and what the posterior gains on real short series."""

import os
from pathlib import Path

import armabench
from armabench.core.formats import number
from armabench.models.auto.consensus import Adviser, Consensus
from armabench.models.auto.model import ADVISERS
from armabench.models.statistical.fast_arima import FastArima
from benchmarks.ablations import ARMA_LENGTHS, mase
from benchmarks.arima import competition
from benchmarks.measure import Rows, cpu_seconds

REPLICATES = int(os.environ.get("BENCH_DRAWS", "1000"))
SEED = 2027  # no constant was chosen on these draws
FAMILY = {"type": "arma", "phi": {"random": 2}, "theta": {"random": 1}}
MODELS = {
    "fitted_oracle": {},
    "pretrained lstm": {"type": "lstm", "pretrain": True},
    "posterior": {"type": "fast_arima", "estimate": "posterior"},
    "simnet": {},
    "fast_arima": {},
    "auto_arima": {},
}
SHORT_GROUPS = [("M1", "yearly"), ("M3", "yearly"), ("M1", "quarterly"), ("M3", "quarterly")]


def short_arma(scratch: Path) -> Rows:
    """Excess % of one forecast from the end of random ARMA(2,1) series, by the points seen."""
    config = {"seed": SEED, "replicates": REPLICATES, "data": FAMILY, "models": MODELS}
    config |= {"evaluation": {"test": 1}, "sweep": {"data.T": [n + 1 for n in ARMA_LENGTHS]}}
    summary = armabench.run(config, out=scratch).summary.set_index("model")
    yield "model", *ARMA_LENGTHS, "cover 95", "ms a fit", "pretraining s"
    for label in MODELS:
        own = summary.loc[label]
        spans = (own["coverage_95"] * 100, own["fit_seconds"] * 1000, own["pretrain_seconds"])
        ranges = (f"{number(x.min())} to {number(x.max())}" if x.any() else "" for x in spans)
        yield label, *map(number, own["excess_pct"]), *ranges


def real_series(scratch: Path) -> Rows:
    """MASE on short competition series. The drift's prior was chosen with M1 yearly in view."""
    posterior = FastArima(estimate="posterior")
    variants = {
        "`fast_arima`": FastArima(),
        "with `estimate: posterior`": posterior,
        "`auto`'s advisers": Consensus(ADVISERS),
        "with the posterior too": Consensus(
            (*ADVISERS, Adviser(posterior, "P", 0.3, smooths=True))
        ),
    }
    groups = [competition(*group) for group in SHORT_GROUPS]
    yield "model", *(" ".join(group) for group in SHORT_GROUPS), "CPU s"
    for title, model in variants.items():
        began = cpu_seconds()
        scores = [f"{mase(model, cases):.3f}" for cases in groups]
        yield title, *scores, number(cpu_seconds() - began)


PARTS = (short_arma, real_series)
