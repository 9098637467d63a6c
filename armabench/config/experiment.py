"""A whole config: loaded, overridden and checked."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from armabench.config.blocks import validate
from armabench.config.document import Document
from armabench.config.grid import ADDED_MODELS, Cell, anchor, expand
from armabench.config.keys import split_key, with_value
from armabench.config.schema import Bounds
from armabench.core import limits
from armabench.core.errors import InputError, suggest
from armabench.core.text import decode
from armabench.evaluation.scheme import summary_names

ConfigSource = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Experiment:
    name: str
    text: str  # as typed
    values: dict[str, Any]  # with overrides applied and paths made absolute
    cells: list[Cell]
    expect: dict[str, dict[str, dict[str, float]]]

    def resolved(self, guesses: Mapping[str, dict[str, Any]]) -> str:
        """The config with every default and guess that all cells share. Running it repeats the run.

        `guesses` holds the keys that reading settled, by data spec.
        """

        def shared(typed: Any, variants: Iterable[dict[str, Any] | None]) -> Any:
            first, *others = variants
            if first is None or any(
                o is None or o.get("type") != first.get("type") for o in others
            ):
                return typed
            agreed = {k: v for k, v in first.items() if all(o and o.get(k) == v for o in others)}
            return (typed or {}) | agreed

        cells, sweep = self.cells, self.values.get("sweep") or {}
        data = {c.data.spec: c.data for c in cells}
        schemes = {c.evaluation.spec: c.evaluation.options for c in cells}
        models = {
            label: shared(typed, (b and b.resolved() for b in _distinct(cells, label)))
            for label, typed in (self.values.get("models") or {}).items()
        }
        values = {
            "name": self.name,
            "seed": cells[0].seed,
            "replicates": cells[0].replicates,
            "data": shared(
                self.values.get("data"),
                (b.resolved() | guesses.get(s, {}) for s, b in data.items()),
            ),
            "models": models,
            "evaluation": shared(
                self.values.get("evaluation"), (s.model_dump() for s in schemes.values())
            ),
        }
        return to_yaml(values | {k: v for k, v in [("sweep", sweep), ("expect", self.expect)] if v})


def _distinct(cells: list[Cell], label: str) -> list[Any]:
    return list({id(block := cell.models.get(label)): block for cell in cells}.values())


class _Dumper(yaml.SafeDumper):
    """Writes no aliases, and quotes any text that YAML 1.2 would read as something else."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> Any:
        risky = data[:1] in "0123456789+-." or data.lower() in ("true", "false", "null")
        return self.represent_scalar("tag:yaml.org,2002:str", data, "'" if risky else None)

    def represent_list(self, data: Any) -> Any:
        flat = not any(isinstance(item, dict) for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flat)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(list, _Dumper.represent_list)


def to_yaml(values: Any) -> str:
    return yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def _plain(value: Any) -> Any:
    """NumPy values, paths and dates in a config given from Python."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _read(source: ConfigSource) -> tuple[Document, str, Path]:
    if isinstance(source, Mapping):
        values = json.loads(json.dumps(dict(source), default=_plain))
        return Document("config", values), to_yaml(values), Path.cwd()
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


def _override(document: Document, setting: str) -> None:
    key, equals, text = setting.partition("=")
    if not (key := key.strip()) or not equals:
        raise InputError(f"--set {setting}: write it as KEY=VALUE, such as --set data.T=500")
    path, parsed = split_key(key, document.values), Document.parse(text, f"--set {key}")
    parsed.raise_mistakes()
    document.values = with_value(document.values, path, anchor(parsed.values, path, Path.cwd()))
    document.places = {p: place for p, place in document.places.items() if p[: len(path)] != path}
    document.places[path] = (0, "--set")
    if isinstance(sweep := document.values.get("sweep"), dict):  # setting a swept key pins it
        free = {k: values for k, values in sweep.items() if not f"{k}.".startswith(f"{key}.")}
        document.values["sweep"] = free


def _expectations(document: Document, cells: list[Cell]) -> dict[str, Any]:
    rules = document.values.get("expect") or {}
    shape = "must look like {lstm: {excess_pct: {max: 1.0}}}."
    if not isinstance(rules, dict) or not all(isinstance(rule, dict) for rule in rules.values()):
        document.complain(("expect",), shape)
        return {}
    labels = [*{label: None for cell in cells for label in cell.models}, *ADDED_MODELS]
    columns = summary_names([*{x: None for cell in cells for x in cell.evaluation.options.levels}])
    sound = not document.mistakes  # else the labels and levels are not all known
    for label, rule in rules.items():
        if sound and label not in labels:
            document.complain(("expect", label), f"is not a model here. {suggest(label, labels)}")
        for column, bounds in rule.items():
            path = ("expect", label, column)
            if column not in columns and (sound or not column[-1].isdigit()):
                document.complain(path, f"is not a summary column. {suggest(column, columns)}")
            if validate(Bounds, bounds, path, document.complain) == Bounds():
                document.complain(path, "needs min, max or both.")
    return rules


def load_experiment(source: ConfigSource, overrides: Iterable[str] = ()) -> Experiment:
    """Raises InputError with every mistake in the config."""
    document, text, folder = _read(source)
    if not isinstance(document.values, dict):
        raise InputError(
            f"{document.name}: a config is a block with the keys data and models. "
            "`armabench init ar1` writes an example."
        )
    typed = document.values.get("sweep")
    typed = dict(typed) if isinstance(typed, dict) else {}
    document.values = anchor(document.values, (), folder)
    for setting in overrides:
        _override(document, setting)
        if (key := setting.partition("=")[0].strip()).startswith("sweep"):
            typed = {k: v for k, v in typed.items() if not f"sweep.{k}".startswith(key)}
    cells = expand(document, folder, typed)
    expect = _expectations(document, cells)
    document.raise_mistakes()
    name = document.values.get("name") or Path(document.name).stem
    return Experiment(str(name), text, document.values, cells, expect)
