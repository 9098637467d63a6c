"""The cells of a config: one, or the product of its `sweep` lists."""

import itertools
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from armabench.config.blocks import Block, ModelBlock, check_block, check_options
from armabench.config.document import Document, KeyPath
from armabench.config.keys import split_key, with_value
from armabench.config.schema import TopLevel
from armabench.config.suite import Suite
from armabench.core import limits
from armabench.core.errors import InputError, SkipTask, suggest
from armabench.core.family import PRETRAIN_ON_REAL_DATA, family_size
from armabench.core.plugins import anchored, blocks_in, is_reference
from armabench.core.registry import Registry
from armabench.core.seeds import canonical, derive_seed
from armabench.core.settings import Settings
from armabench.data import DATA
from armabench.data.processes.base import Simulated
from armabench.data.real.sources import FRAME, Source
from armabench.evaluation.metrics import metric_table
from armabench.evaluation.scheme import Scheme
from armabench.models import ADDED_MODELS, MODELS, ORACLES

SWEEPABLE = ("seed", "replicates", "data", "models", "evaluation")


@dataclass(frozen=True)
class Cell:
    settings: Settings  # the swept keys, as typed
    seed: int
    replicates: int
    data: Block[Simulated | Source]
    models: dict[str, ModelBlock]
    evaluation: Block[Scheme]

    @property
    def simulated(self) -> bool:
        return isinstance(self.data.options, Simulated)


def anchor(values: Any, path: KeyPath, folder: Path) -> Any:
    """Return the value for `path`, with the files that it names made absolute."""
    if path == ("data", "path") and isinstance(values, str) and not values.startswith(FRAME):
        return str((folder / Path(values).expanduser()).resolve())
    if path[-1:] in [("type",), ("module",), ("estimator",)] and is_reference(values):
        return anchored(values, folder)
    if path[-1:] == ("members",) and isinstance(values, list):
        members = ({"type": member} if isinstance(member, str) else member for member in values)
        return [anchor(member, ("member",), folder) for member in members]
    if (
        isinstance(values, dict)
        and values.get("type") == "chronos"
        and (folder / str(values.get("model", "?"))).is_dir()
    ):
        values = values | {"model": str((folder / values["model"]).resolve())}
    if path[:1] == ("sweep",) and len(path) == 2 and isinstance(values, list):
        return [anchor(value, split_key(str(path[1]), None), folder) for value in values]
    if path == ("models",) and isinstance(values, list) and all(isinstance(v, str) for v in values):
        values = dict.fromkeys(values)
    if path[:1] == ("models",) and len(path) == 2 and isinstance(values, dict | None):
        values = {"type": path[1]} | (values or {})
    if isinstance(values, dict) and len(path) < 3:
        return {key: anchor(value, (*path, key), folder) for key, value in values.items()}
    return values


def _axes(document: Document) -> dict[str, list[object]]:
    sweep = document.values.get("sweep") or {}
    if not isinstance(sweep, dict):
        document.complain(("sweep",), "must map keys to lists, such as data.T: [500, 2000].")
        return {}
    axes = {}
    for key, values in sweep.items():
        if (top := key.partition(".")[0]) not in SWEEPABLE:
            document.complain(("sweep", key), f"cannot be swept. {suggest(top, SWEEPABLE)}")
        elif not isinstance(values, list) or not values:
            document.complain(("sweep", key), "must be a list of one or more values.")
        elif len({canonical(value) for value in values}) < len(values):
            document.complain(("sweep", key), "lists a value twice. Remove one.")
        else:
            axes[key] = values
    return axes


def too_many_tasks(tasks: int, reason: str) -> str:
    return (
        f"{reason} make {tasks:,} tasks, over the limit of {limits.TASKS:,}. "
        "Split the work into several runs."
    )


def _refuse_oversize(document: Document, axes: dict[str, list[object]]) -> None:
    cells = math.prod(len(values) for values in axes.values())
    given = axes.get("replicates", [document.values.get("replicates")])
    repeats = [r if isinstance(r, int | float) and 1 <= r < math.inf else 1 for r in given]
    models = document.values.get("models")
    size = max(len(models) if isinstance(models, dict) else 1, 1) + 1  # one baseline at least
    tasks = cells * int(sum(repeats)) // len(repeats) * size
    if tasks > limits.TASKS:
        reason = f"{cells:,} cells of {max(repeats):,.0f} replicates and {size} or more models"
        document.complain(
            ("sweep" if axes else "replicates",), f": {too_many_tasks(tasks, reason)}"
        )
        document.raise_mistakes()


def _unsuited(block: ModelBlock, data: Simulated | Source) -> tuple[str, str] | None:
    """Return an option that learns across series of the other kind than the data has, and why."""
    pretrain = block.options.pretraining
    if not isinstance(data, Simulated):
        return ("pretrain", PRETRAIN_ON_REAL_DATA) if pretrain else None
    if any(part.get("pooled") and part["type"] in MODELS for part in blocks_in(block.as_spec())):
        return "pooled", (
            "a replicate is one series, with none to pool. Remove it; a network can instead "
            "learn from other draws of the process, with pretrain: true"
        )
    if family_size(pretrain, data.T) * data.T > limits.PRETRAINING_POINTS:
        limit = f"{limits.PRETRAINING_POINTS:,}"
        return "pretrain", f"its series hold more than the limit of {limit} points; lower it, or T"
    return None


class _CellChecker:
    """Cells share most of their blocks, so each distinct block is checked once."""

    def __init__(self, document: Document, folder: Path) -> None:
        self._document, self._folder = document, folder
        self._checked: dict[tuple[KeyPath, str], Block[Any] | None] = {}
        self._typed_at: dict[KeyPath, KeyPath] = {}

    def _complain(self, path: KeyPath, message: str) -> None:
        at = None
        for swept, place in self._typed_at.items():
            if path[: len(swept)] == swept:
                at = (*place, *path[len(swept) :])
            elif swept[: len(path)] == path and at is None:
                at = place
        self._document.complain(path, message, at)

    def _block(self, path: KeyPath, values: object) -> Block[Any] | None:
        key = (path, canonical(values))
        if key not in self._checked:
            if path == ("evaluation",):
                scheme = check_options(Scheme, values, path, self._complain)
                self._checked[key] = (
                    Block("", scheme, canonical(scheme.model_dump())) if scheme else None
                )
            else:
                registry: Registry[Any] = DATA if path == ("data",) else MODELS
                self._checked[key] = check_block(
                    registry, values, path, self._folder, self._complain
                )
        return self._checked[key]

    def _models(self, values: object, simulated: bool) -> dict[str, ModelBlock]:
        if not isinstance(values, dict) or not values:
            self._complain(("models",), "must name at least one model, such as fast_arima.")
            return {}
        models = {}
        for label, options in values.items():
            typed = (
                {"type": label} | (options or {}) if isinstance(options, dict | None) else options
            )
            if (block := self._block(("models", label), typed)) is None:
                continue
            if label in ADDED_MODELS and block.type != label:
                self._complain(
                    ("models", label), "is the name of a baseline. Choose another label."
                )
            if block.type in ORACLES and label != block.type:
                self._complain(
                    ("models", label), f"is the {block.type}, whose label is always {block.type}."
                )
            if block.type in ORACLES and not simulated:
                self._complain(("models", label), "needs simulated data. Remove it.")
            models[label] = block
        return models

    def check(
        self, values: Settings, settings: Settings, typed_at: dict[KeyPath, KeyPath]
    ) -> Cell | None:
        self._typed_at = typed_at
        top = check_options(TopLevel, values, (), self._complain)
        data = None
        if values.get("data") is None:
            self._complain(("data",), "is missing. Add a line such as data: {type: ar, phi: 0.5}.")
        else:
            data = self._block(("data",), values["data"])
        simulated = data is None or isinstance(data.options, Simulated)
        models = self._models(values.get("models"), simulated)
        evaluation = self._block(("evaluation",), values.get("evaluation"))
        if not (top and data and models and evaluation):
            return None
        wanted = evaluation.options.metric
        if wanted and not simulated and metric_table(evaluation.options.levels)[wanted].simulated:
            self._complain(
                ("evaluation", "metric"), "needs simulated data. Choose another, such as rmse."
            )
        for label, block in models.items():
            if mistake := _unsuited(block, data.options):
                self._complain(("models", label, mistake[0]), f": {mistake[1]}.")
        if simulated:
            scheme, length = evaluation.options, data.options.T
            try:
                scheme.origin_range(scheme.test_start(length), length)
            except (InputError, SkipTask) as error:
                self._complain(("evaluation", "test"), f": {error}.")
        return Cell(settings, top.seed, top.replicates, data, models, evaluation)


def expand_grid(document: Document, folder: Path, typed: Settings) -> list[Cell]:
    """Return a cell for each combination of the swept keys.

    Mistakes go to the document. `typed` is the sweep before its paths were made absolute.
    """
    axes = _axes(document)
    _refuse_oversize(document, axes)
    paths = {key: split_key(key, document.values) for key in axes}
    outer_first = sorted(axes, key=lambda key: len(paths[key]))
    checker, cells = _CellChecker(document, folder), []
    for choice in itertools.product(*(range(len(values)) for values in axes.values())):
        chosen, values = dict(zip(axes, choice, strict=True)), document.values
        for key in outer_first:
            values = with_value(values, paths[key], axes[key][chosen[key]])
        settings = {key: typed.get(key, axes[key])[index] for key, index in chosen.items()}
        places: dict[KeyPath, KeyPath] = {paths[k]: ("sweep", k, chosen[k]) for k in outer_first}
        if cell := checker.check(values, settings, places):
            cells.append(cell)
    return cells


def suite_cells(document: Document, folder: Path, suite: Suite) -> list[Cell]:
    """Return a cell for each task of the standard suite. Each has draws of its own."""
    for key in document.values.keys() & {"data", "evaluation", "replicates", "sweep"}:
        document.complain((key,), "is set by the suite's frozen tasks. Remove it, or suite.")
    top = check_options(TopLevel, document.values, (), document.complain)
    document.raise_mistakes()
    assert top is not None
    checker, cells = _CellChecker(document, folder), list[Cell]()
    for name, task in suite.tasks.items():
        values = document.values | {"data": task.data | {"label": name}}
        values |= {"seed": derive_seed("suite", name, top.seed), "replicates": suite.replicates}
        cell = checker.check(values | {"evaluation": task.evaluation}, {"task": name}, {})
        for label in cell.models if cell else ():
            if label in ("baseline", "floor") or label.endswith("(reference)"):
                document.complain(
                    ("models", label), "names a row of the suite's own. Choose another label."
                )
        document.raise_mistakes()  # the next task would only repeat them
        cells += filter(None, [cell])
    return cells
