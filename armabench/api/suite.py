"""`suite`: models as they were named, into a config that runs the standard suite."""

import inspect
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from armabench.api.run import run
from armabench.core.errors import InputError
from armabench.core.observer import SILENT, Observer
from armabench.core.settings import Settings

if TYPE_CHECKING:
    from armabench.api.results import Results


def _is_module(kind: object) -> bool:
    """Tell a torch module, which has yet to be made a forecaster, from a plug-in."""
    from armabench.core.plugins import Plugin, anchored, is_reference

    if is_reference(kind):
        kind = Plugin.capture(anchored(str(kind), Path.cwd()), Path.cwd()).load()
    return inspect.isclass(kind) and hasattr(kind, "forward") and not hasattr(kind, "fit")


def _block(model: object) -> Settings:
    from armabench.config.document import Document

    if isinstance(model, str) and model.lstrip().startswith("{"):
        (document := Document.parse(model, model)).raise_mistakes()
        model = document.values
    block = dict(model) if isinstance(model, Mapping) else {"type": model}
    if _is_module(block.get("type")):
        return block | {"type": "network", "module": block["type"]}
    return block


def _label(block: Settings) -> str:
    """Name a block by its type or class, and by any options that are plain."""
    kind = block.get("module", block.get("type", "model"))
    words = [str(getattr(kind, "__name__", kind)).rpartition(":")[2]]
    for key, value in block.items():
        if key not in ("type", "module") and isinstance(value, str | int | float):
            words.append(key if value is True else f"{key}={value}")
    return " ".join(words)


def _labelled(models: Iterable[object]) -> Iterator[tuple[str, Settings]]:
    for model in models:
        if isinstance(model, list | tuple):
            yield from _labelled(model)
        elif isinstance(model, Mapping) and "type" not in model:
            for label, given in model.items():
                own = given is None or (isinstance(given, Mapping) and "type" not in given)
                yield str(label), _block({"type": label, **(given or {})} if own else given)
        elif isinstance(model, str) and (
            named := re.fullmatch(r"([^={:]+)=(.+)", model, re.DOTALL)
        ):
            yield named[1], _block(named[2])
        else:
            yield _label(block := _block(model)), block


def suite_config(
    models: Iterable[object], tags: Iterable[str], seed: int, *, quick: bool
) -> Settings:
    blocks: dict[str, Settings] = {}
    for label, block in _labelled(models):
        if label in blocks:
            raise InputError(f"suite: two models are called {label}; name them, as NAME=MODEL")
        blocks[label] = block
    if not blocks:
        raise InputError("suite: give a model, such as fast_arima or file.py:Class")
    options = {"quick": quick, "tags": list(tags)}
    return {"name": "suite", "seed": seed, "suite": options, "models": blocks}


def suite(
    *models: object,
    quick: bool = False,
    tag: str | Iterable[str] = (),
    seed: int = 0,
    overrides: Iterable[str] = (),
    out: str | os.PathLike[str] = "runs",
    jobs: int | None = None,
    scheduler: str | None = None,
    observer: Observer = SILENT,
) -> "Results":
    """Score models on the standard suite, beside the reference results, and write a run folder.

    Args:
        *models: types such as "lstm", blocks as dicts, plug-in classes or torch module classes;
            or a dict of those by label.
        quick: whether to run a tenth of the replicates.
        tag: one or more abilities, such as "seasons", to run only the tasks that test them.
        seed: another gives fresh draws of every task.
        overrides: settings as `--set` takes them, such as "models.lstm.layers=2".
        out: the folder in which the run's own folder is made.
        jobs: the number of worker processes; by default, one for each core.
        scheduler: the address of a Dask scheduler, to run on its workers instead.
        observer: is told of notes and progress; by default nothing is shown.

    Example:
        >>> scores = armabench.suite("theta", quick=True, tag="counts").suite
        >>> scores.loc[scores["source"] == "run", "tag"].tolist()
        ['all', 'counts']
    """
    config = suite_config(models, [tag] if isinstance(tag, str) else tag, seed, quick=quick)
    return run(
        config, overrides=overrides, out=out, jobs=jobs, scheduler=scheduler, observer=observer
    )
