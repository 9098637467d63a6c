"""A job's blocks as objects. Neighbouring tasks share most of them, so they are cached by text."""

import functools
import json

from armabench.core.plugins import plugins_in
from armabench.core.tree import Forecaster, Traits, survey
from armabench.data import DATA
from armabench.data.processes.base import Draw, Simulated
from armabench.evaluation.scheme import Scheme
from armabench.kernels.cache import load_library
from armabench.models import MODELS
from armabench.models.compose.assembly import assemble
from armabench.runner.jobs import JobSpec, Task


@functools.lru_cache(maxsize=64)
def loaded_model(text: str) -> tuple[Forecaster, Traits]:
    """Return a model's tree and traits, with all that it needs imported."""
    tree = assemble(MODELS.build(block := json.loads(text)))
    for name in (traits := survey(tree)).libraries:
        load_library(name)
    for plugin in plugins_in(block):
        plugin.load()
    return tree, traits


@functools.lru_cache(maxsize=64)
def parsed_scheme(text: str) -> Scheme:
    return Scheme.model_validate(json.loads(text))


@functools.lru_cache(maxsize=64)
def _scheme(text: str, metric: str, horizon: int) -> Scheme:
    return parsed_scheme(text).model_copy(update={"metric": metric, "horizon": horizon})


def scheme_of(spec: JobSpec, horizon: int) -> Scheme:
    """Return a job's scheme at a task's horizon, with the metric that ranks filled in."""
    return _scheme(spec.evaluation, spec.metric, horizon)


@functools.lru_cache(maxsize=64)
def parsed_process(text: str) -> Simulated:
    process = DATA.build(json.loads(text))
    assert isinstance(process, Simulated)
    return process


@functools.lru_cache(maxsize=2)
def _draw(text: str, seed: int, prepared: bytes | None) -> Draw:
    return parsed_process(text).replicate(seed, prepared)


def draw_of(spec: JobSpec, task: Task) -> Draw | None:
    """Simulate a task's series, unless it is a real one."""
    return None if task.data_seed is None else _draw(spec.data, task.data_seed, task.process)
