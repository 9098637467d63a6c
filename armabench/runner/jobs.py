"""What is sent to a worker, and what comes back. All of it is plain data."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from armabench.core.contract import FitContext
from armabench.core.series import Series
from armabench.data.real.observed import Observed
from armabench.store.rows import OK, Outcome


class JobSpec(NamedTuple):
    """What all tasks of one model on one data block share. The three blocks are JSON text."""

    label: str
    model: str
    evaluation: str
    data: str
    seed: int
    metric: str  # what ranks, and so what tuning minimises
    timeout: float | None = None
    non_negative: bool | None = False
    learns_across: bool = False
    pretrain: bool | int = False
    on_gpu: bool = False
    classes: bytes | None = None  # those given from Python
    is_scored: bool = True  # else the forecasts reach past the data, and are only handed back
    quantiles: tuple[float, ...] = ()  # which such forecasts give, beside their intervals
    realised_divisor: bool = False  # a resumed run is scored as it began


class Task(NamedTuple):
    """One series, to be forecast from some origins."""

    id: int
    series: Observed
    origins: range
    horizon: int  # a clock change can make it longer than the scheme's
    skipped: str = ""  # why it cannot be done, if planning has found that out
    data_seed: int | None = None  # of a simulated series, which the worker makes
    process: bytes | None = None  # a plug-in's instance for that seed
    detailed: bool = True  # whether to keep coefficients, traces and residual checks
    first: bool = True  # of its panel or replicates, and so the keeper of what those share


class Learnt(NamedTuple):
    """A fit across series. It passes between workers, and is never stored."""

    status: str = OK
    message: str = ""
    forecaster: bytes = b""
    seconds: float = 0.0


class PanelJob(NamedTuple):
    spec: JobSpec
    panel: Sequence[Series]
    context: FitContext


class Batch(NamedTuple):
    spec: JobSpec
    tasks: Sequence[Task]
    learnt: Sequence[Learnt] = ()  # for each fit of a backtest
    panel_size: int = 1


Job = PanelJob | Batch
Result = Learnt | list[Outcome]


class Staged(NamedTuple):
    """Fits across series, and the batches that wait for them."""

    first: Iterator[PanelJob]
    then: Callable[[list[Learnt]], Iterator[Batch]]


def failure(job: Job, status: str, message: str) -> Result:
    if isinstance(job, PanelJob):
        return Learnt(status, message)
    return [Outcome(task.id, status, message) for task in job.tasks]
