"""A whole config: loaded, overridden and checked."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from armabench.config.blocks import check_options
from armabench.config.cells import Cell, anchor, expand_grid, suite_cells
from armabench.config.document import Document, to_yaml
from armabench.config.overrides import apply_override
from armabench.config.python_objects import Plain
from armabench.config.schema import Bounds
from armabench.config.suite import Suite
from armabench.core import limits
from armabench.core.errors import InputError, suggest
from armabench.core.plugins import blocks_in, plugins_in
from armabench.core.settings import Settings
from armabench.core.text import decode
from armabench.data.real.sources import FRAME, Source
from armabench.evaluation.metrics import summary_names
from armabench.models import ADDED_MODELS

if TYPE_CHECKING:
    import pandas as pd

    from armabench.data.real.observed import Loaded

ConfigSource = str | os.PathLike[str] | Mapping[str, object]


@dataclass(frozen=True)
class Experiment:
    name: str
    text: str  # as typed
    values: Settings  # with overrides applied and paths made absolute
    cells: list[Cell]
    expect: dict[str, dict[str, dict[str, float]]]
    path: Path | None
    frames: "dict[str, pd.DataFrame | pd.Series]"  # by the token that stands for their path
    suite: Suite | None = None

    def load(self, source: Source) -> "Loaded":
        from armabench.data.loading import load

        return load(source, self.frames.get(getattr(source, "path", "")))

    def inputs(self) -> list[Path]:
        """Return every file that a run of it reads."""
        blocks = {b.spec: b for cell in self.cells for b in (cell.data, *cell.models.values())}
        return [*filter(None, [self.path]), *files_of(block.as_spec() for block in blocks.values())]


def files_of(specs: Iterable[Settings]) -> list[Path]:
    """Return the data and code that these blocks name."""
    paths = []
    for spec in specs:
        paths += [spec["path"]] if spec.get("type") == "csv" else []
        paths += [block["model"] for block in blocks_in(spec) if block.get("type") == "chronos"]
        paths += [path for plugin in plugins_in(spec) for path in plugin.fingerprints]
    return [Path(path) for path in paths if not path.startswith(FRAME)]


def _read(source: ConfigSource, plain: Plain) -> tuple[Document, str, Path]:
    if isinstance(source, Mapping):
        values = plain.of(source)
        return Document("config", values), to_yaml(values), Path.cwd()
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            'a config is a path or a dict, such as {"data": frame, "models": ["auto"]}'
        )
    path = Path(source)
    if not path.is_file():
        raise InputError(f"{path}: there is no such config. `armabench init` lists examples.")
    if (size := path.stat().st_size) > limits.YAML_BYTES:
        raise InputError(
            f"{path}: {size:,} bytes are over a config's limit of {limits.YAML_BYTES:,}"
        )
    try:
        text = decode(path.read_bytes())[0]
    except InputError:
        raise InputError(f"{path}: this is not a text file; save the config as UTF-8") from None
    return Document.parse(text, str(path)), text, path.resolve().parent


def _expectations(document: Document, cells: list[Cell]) -> Settings:
    rules = document.values.get("expect") or {}
    shape = "must look like {lstm: {excess_pct: {max: 1.0}}}."
    if not isinstance(rules, dict) or not all(isinstance(rule, dict) for rule in rules.values()):
        document.complain(("expect",), shape)
        return {}
    labels = [*{label: None for cell in cells for label in cell.models}, *ADDED_MODELS]
    schemes = [cell.evaluation.options for cell in cells]
    levels = [*{level: None for scheme in schemes for level in scheme.levels}]
    columns = summary_names(levels, {scheme.metric for scheme in schemes if scheme.metric})
    sound = not document.mistakes  # else the labels and levels are not all known
    for label, rule in rules.items():
        if sound and label not in labels:
            document.complain(("expect", label), f"is not a model here. {suggest(label, labels)}")
        for column, bounds in rule.items():
            path = ("expect", label, column)
            if column not in columns and (sound or not column[-1].isdigit()):
                document.complain(path, f"is not a summary column. {suggest(column, columns)}")
            if check_options(Bounds, bounds, path, document.complain) == Bounds():
                document.complain(path, "needs min, max or both.")
    return rules


def load_experiment(source: ConfigSource, overrides: Iterable[str] = ()) -> Experiment:
    """Read a config and apply its overrides. Raises InputError with every mistake in it."""
    document, text, folder = _read(source, plain := Plain())
    if not isinstance(document.values, dict):
        raise InputError(
            f"{document.name}: a config is a block with the keys data and models. "
            "`armabench init ar1` writes an example."
        )
    typed = document.values.get("sweep")
    typed = dict(typed) if isinstance(typed, dict) else {}
    document.values = anchor(document.values, (), folder)
    for setting in overrides:
        for key in apply_override(document, setting):
            typed.pop(key, None)
    suite = None
    if "suite" in document.values:
        suite = check_options(Suite, document.values["suite"], ("suite",), document.complain)
        document.raise_mistakes()
    cells = suite_cells(document, folder, suite) if suite else expand_grid(document, folder, typed)
    expect = _expectations(document, cells)
    document.raise_mistakes()
    name = document.values.get("name") or Path(document.name).stem
    path = None if isinstance(source, Mapping) else Path(source).resolve()
    return Experiment(str(name), text, document.values, cells, expect, path, plain.frames, suite)
