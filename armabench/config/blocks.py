"""Checking one block of a config, and putting pydantic's findings into plain words."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from armabench.config.document import Document, KeyPath
from armabench.core.errors import InputError, suggest
from armabench.core.options import Options
from armabench.core.plugins import Plugin, is_reference
from armabench.core.registry import Registry
from armabench.core.seeds import canonical
from armabench.models.base import Model, Range, Tune

Complain = Callable[[KeyPath, str], None]
_EXPECTED = {
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "string_type": "text",
    "dict_type": "a block of keys",
    "model_type": "a block of keys",
    "list_type": "a list",
}


@dataclass(frozen=True)
class Block:
    type: str
    options: Any
    spec: str  # canonical JSON with every default: equal specs mean equal work

    @classmethod
    def of(cls, type_name: str, options: Options) -> "Block":
        return cls(type_name, options, canonical({"type": type_name} | options.model_dump()))

    def resolved(self) -> dict[str, Any]:
        return {"type": self.type, **self.options.model_dump(exclude={"plugin"})}


def _shown(value: Any) -> str:
    return canonical(value)[:60]


def _message(error: Any, kind: type[Options]) -> str:
    location, given = error["loc"], error["input"]
    if error["type"] == "extra_forbidden":
        owner = kind if len(location) == 1 else Tune if len(location) == 2 else Range
        names = [field.alias or name for name, field in owner.model_fields.items()]
        return f"is not an option. {suggest(location[-1], names)}"
    if error["type"] == "missing":
        return "is missing. Add it."
    if error["type"] == "value_error":
        return f": {error['ctx']['error']}."
    if error["type"] in _EXPECTED:
        return f"must be {_EXPECTED[error['type']]}, not {_shown(given)}."
    if bounds := error.get("ctx", {}).keys() & {"ge", "le"}:
        bound = error["ctx"][side := bounds.pop()]
        shown = f"{bound:,}" if isinstance(bound, int) else f"{bound:g}"
        return f"must be at {'least' if side == 'ge' else 'most'} {shown}, not {_shown(given)}."
    rule = error["msg"].split(" should ", 1)[-1].split(" after validation")[0]
    return f"must {rule}, not {_shown(given)}."


def check_options(kind: type[Options], values: Any, path: KeyPath, complain: Complain) -> Any:
    """The options, or None after complaining of each mistake."""
    try:
        return kind.model_validate({} if values is None else values)
    except ValidationError as failure:
        for error in failure.errors():
            inner = tuple(part for part in error["loc"] if part not in ("(range)", "(list)"))
            complain((*path, *inner), _message(error, kind))
        return None


def require_options(kind: type[Options], values: dict[str, Any], origin: str) -> Any:
    """For options given as flags or keywords. Raises InputError with every mistake."""
    document = Document(origin)
    options = check_options(kind, values, (), document.complain)
    document.raise_mistakes()
    return options


def check_block(
    registry: Registry, values: Any, path: KeyPath, folder: Path, complain: Complain
) -> Block | None:
    """A data or model block, by the class that its `type` names."""
    if not isinstance(values, dict):
        complain(path, f"must be a block of keys, not {_shown(values)}.")
        return None
    type_name, options = values.get("type"), {k: v for k, v in values.items() if k != "type"}
    if isinstance(type_name, str) and type_name.lower() in registry:
        type_name = type_name.lower()
    if type_name is None:
        complain((*path, "type"), f"is missing. {suggest('', registry)}")
        return None
    if not (is_reference(type_name) or (isinstance(type_name, str) and type_name in registry)):
        own = "Your own class is written file.py:Class."
        complain(
            (*path, "type"), f": {type_name} is not a type. {suggest(type_name, registry)} {own}"
        )
        return None
    try:
        if is_reference(type_name):
            options["plugin"] = Plugin.capture(type_name, folder)
        checked = check_options(registry.load(type_name), options, path, complain)
        if checked is None:
            return None
        if is_reference(type_name):
            checked.instance()
        if isinstance(checked, Model) and checked.tune:
            _check_space(checked, checked.tune, (*path, "tune", "space"), complain)
    except InputError as error:
        complain(path, f": {error}")
        return None
    return Block.of(type_name, checked)


def _check_space(model: Model, tune: Tune, path: KeyPath, complain: Complain) -> None:
    """Every end and choice must be a valid option, and a fractional range must allow fractions."""
    for name, span in tune.space.items():
        values = span
        if isinstance(span, Range):
            values = [span.low, span.high]
            if float in (type(span.low), type(span.high)):
                values.append(span.low + (span.high - span.low) / 2**0.5)
        for value in values:
            options = model.model_dump() | {name: value, "tune": None}
            if trial := check_options(type(model), options, path, complain):
                getattr(trial, "instance", lambda: None)()
