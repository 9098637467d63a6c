"""What `estimate: posterior` gains on short real series, alone and inside `auto`."""

from pathlib import Path

from armabench.core.formats import number
from armabench.models.auto.consensus import Adviser, Consensus
from armabench.models.auto.model import ADVISERS
from armabench.models.statistical.fast_arima import FastArima
from benchmarks.ablations import mase
from benchmarks.arima import competition
from benchmarks.measure import Rows, cpu_seconds

SHORT_GROUPS = [("M1", "yearly"), ("M3", "yearly"), ("M1", "quarterly"), ("M3", "quarterly")]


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


PARTS = (real_series,)
