"""What must be settled before any job is sent: compiled kernels, and each model's spec."""

import json
from collections.abc import Iterable

from armabench.core.observer import Observer
from armabench.core.plugins import pack_given, plugins_in
from armabench.core.settings import Settings
from armabench.data import DATA
from armabench.data.processes.base import Simulated
from armabench.kernels.cache import ensure_compiled
from armabench.models import MODELS
from armabench.models.base import Model
from armabench.models.compose.assembly import traits_of
from armabench.runner.jobs import JobSpec

MOST_IN_BATCH, POINTS_IN_BATCH, FEWEST_BATCHES = 64, 100_000, 16


def compile_kernels(
    models: Iterable[Settings], data: Iterable[Settings], observer: Observer
) -> None:
    """Compile here, before any worker needs to, so that it happens once and the user is told."""
    modules = {name for spec in models for name in traits_of(MODELS.build(spec)).libraries}
    for kind in map(DATA.load, {spec["type"] for spec in data}):
        modules |= set(kind.needs) if issubclass(kind, Simulated) else set()
    for module in sorted(modules):
        ensure_compiled(module, observer.note)


def batch_size(model: Model, series: int, points: int) -> int:
    """Return how many real series go to a worker at once. That never depends on the workers."""
    traits = traits_of(model)
    if model.timeout or (
        model.cost > 1 and not traits.learns_across and not traits.gains_from_batches
    ):
        return 1
    if traits.learns_across:
        by_count = max(series // FEWEST_BATCHES, 4)
    else:
        by_count = MOST_IN_BATCH if traits.gains_from_batches else series // FEWEST_BATCHES
    return max(min(by_count, MOST_IN_BATCH, POINTS_IN_BATCH * series // max(points, 1)), 1)


def job_spec(label: str, model: str, evaluation: str, data: str, seed: int, metric: str) -> JobSpec:
    """Gather what the jobs of one model on one data block share."""
    blocks = json.loads(model), json.loads(data)
    options = MODELS.build(blocks[0])
    traits, given = (
        traits_of(options),
        [p.reference for b in blocks for p in plugins_in(b) if p.is_given],
    )
    return JobSpec(
        label,
        model,
        evaluation,
        data,
        seed,
        metric,
        timeout=options.timeout,
        non_negative=False if "plugin" in blocks[1] else blocks[1].get("non_negative", False),
        learns_across=traits.learns_across,
        pretrain=options.pretraining,
        on_gpu=traits.on_gpu,
        classes=pack_given(given) if given else None,
    )
