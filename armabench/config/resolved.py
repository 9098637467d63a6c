"""A config with every default and guess filled in. Running it repeats the run."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from armabench.config.blocks import Block
from armabench.config.document import to_yaml
from armabench.config.experiment import Experiment
from armabench.core.options import Options
from armabench.core.settings import Settings

Maybe = TypeVar("Maybe", bound=Block[Options] | None)


def _shared(typed: Settings | None, variants: Iterable[Settings | None]) -> Settings | None:
    """Return a block as typed, with the keys on which all cells agree."""
    first, *others = variants
    if first is None or any(o is None or o.get("type") != first.get("type") for o in others):
        return typed
    agreed = {k: v for k, v in first.items() if all(o and o.get(k) == v for o in others)}
    return (typed or {}) | agreed


def _distinct(blocks: Iterable[Maybe]) -> Iterable[Maybe]:
    return {None if block is None else block.spec: block for block in blocks}.values()


def resolved_config(experiment: Experiment, guesses: Mapping[str, Settings]) -> str:
    """Return the config as YAML, with its defaults filled in.

    `guesses` holds the keys that reading settled, by data spec.
    """
    cells, typed = experiment.cells, experiment.values
    data = (b.resolved() | guesses.get(b.spec, {}) for b in _distinct(c.data for c in cells))
    schemes = (b.options.model_dump() for b in _distinct(c.evaluation for c in cells))
    models = {
        label: _shared(
            block,
            (b.resolved() if b else None for b in _distinct(c.models.get(label) for c in cells)),
        )
        for label, block in (typed.get("models") or {}).items()
    }
    values = {
        "name": experiment.name,
        "seed": cells[0].seed,
        "replicates": cells[0].replicates,
        "data": _shared(typed.get("data"), data),
        "models": models,
        "evaluation": _shared(typed.get("evaluation"), schemes),
    }
    if experiment.suite:
        values = {key: values[key] for key in ("name", "models")}
        values |= {"seed": typed.get("seed", 0), "suite": experiment.suite.model_dump()}
    return to_yaml(values | {key: typed[key] for key in ("sweep", "expect") if typed.get(key)})
