"""Checking one block of a config, and putting pydantic's findings into plain words."""

import json
import typing
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from armabench.config.document import Document, KeyPath
from armabench.core.errors import InputError, suggest
from armabench.core.options import Options, Range
from armabench.core.plugins import Plugin, is_reference
from armabench.core.registry import Registry
from armabench.core.seeds import canonical
from armabench.core.settings import Settings
from armabench.models import MODELS, ORACLES
from armabench.models.base import SHARED_NAMES, Model, Tune

Complain = Callable[[KeyPath, str], None]
Kind = TypeVar("Kind", bound=Options, covariant=True)
INTERNAL = ("plugin", "own")  # keys that checking adds, and no config holds
_EXPECTED = {
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "string_type": "text",
    "dict_type": "a block of keys",
    "model_type": "a block of keys",
    "list_type": "a list",
}


def _as_typed(spec: Settings) -> Settings:
    typed = {key: value for key, value in spec.items() if key not in INTERNAL}
    typed |= spec.get("own", {})
    if "members" in spec and "plugin" not in spec:
        typed["members"] = list(map(_as_typed, spec["members"]))
    return typed


@dataclass(frozen=True)
class Block(Generic[Kind]):
    type: str
    options: Kind
    spec: str  # canonical JSON with every default: equal specs mean equal work

    @staticmethod
    def of(type_name: str, options: Kind) -> "Block[Kind]":  # type: ignore[misc]
        return Block(type_name, options, canonical({"type": type_name} | options.model_dump()))

    def as_spec(self) -> Settings:
        return {"type": self.type, **self.options.model_dump()}

    def resolved(self) -> Settings:
        return _as_typed(self.as_spec())


ModelBlock = Block[Model]


def _shown(value: object) -> str:
    return json.dumps(value, default=str, separators=(",", ":"))[:60]


def _nested(annotation: object) -> Iterator[type[Options]]:
    if isinstance(annotation, type) and issubclass(annotation, Options):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _nested(argument)


def _option_names(kind: type[Options], location: tuple[int | str, ...]) -> list[str]:
    """List the options of the block that holds the last key of `location`."""
    for key in location[:-1]:
        if key in kind.model_fields:
            kind = next(_nested(kind.model_fields[str(key)].annotation), kind)
    return [
        field.alias or name for name, field in kind.model_fields.items() if name not in INTERNAL
    ]


def _message(error: ErrorDetails, kind: type[Options]) -> str:
    location, given = error["loc"], error["input"]
    if error["type"] == "extra_forbidden":
        return f"is not an option. {suggest(location[-1], _option_names(kind, location))}"
    if error["type"] == "missing":
        return "is missing. Add it."
    if error["type"] == "value_error":
        return f": {error['ctx']['error']}."
    if error["type"] in _EXPECTED:
        return f"must be {_EXPECTED[error['type']]}, not {_shown(given)}."
    if bounds := error.get("ctx", {}).keys() & {"ge", "le"}:
        bound = error["ctx"][side := bounds.pop()]
        shown = f"{int(bound):,}" if bound == int(bound) else f"{bound:g}"
        return f"must be at {'least' if side == 'ge' else 'most'} {shown}, not {_shown(given)}."
    rule = error["msg"].split(" should ", 1)[-1].split(" after validation")[0]
    return f"must {rule}, not {_shown(given)}."


def check_options(
    kind: type[Kind], values: object, path: KeyPath, complain: Complain
) -> Kind | None:
    """Validate options, or return None after complaining of each mistake."""
    try:
        return kind.model_validate({} if values is None else values)
    except ValidationError as failure:
        for error in failure.errors():
            inner = tuple(
                part for part in error["loc"] if part not in ("(range)", "(list)", "(block)")
            )
            if inner != ("plugin",):  # the key that names its class has its own complaint
                complain((*path, *inner), _message(error, kind))
        return None


def require_options(kind: type[Kind], values: Settings, origin: str) -> Kind:
    """Validate options that were given as flags or keywords.

    Raises InputError with every mistake.
    """
    document = Document(origin)
    options = check_options(kind, values, (), document.complain)
    document.raise_mistakes()
    assert options is not None
    return options


def _members(members: object, path: KeyPath, folder: Path, complain: Complain) -> object:
    """Return an ensemble's members as whole specs; None if any has a mistake."""
    if not isinstance(members, list):
        return members
    blocks = [
        check_block(MODELS, {"type": m} if isinstance(m, str) else m, (*path, i), folder, complain)
        for i, m in enumerate(members)
    ]
    for index, block in enumerate(blocks):
        if block and (block.type in ORACLES or block.options.timeout or block.options.pretraining):
            cure = "cannot be the oracle, be pretrained, or have a timeout of its own. Remove that."
            complain((*path, index), cure)
    return [block.as_spec() for block in blocks if block] if all(blocks) else None


def _with_classes(kind: type[Options], type_name: str, options: Settings, folder: Path) -> Settings:
    """Return the options with the user's class captured, if the block names one."""
    key = getattr(kind, "class_option", None)
    reference = type_name if is_reference(type_name) else options.get(key or "")
    if reference is None:
        return options
    if not is_reference(reference):
        raise InputError(f"{key} names a class, as file.py:Class or package.module:Class.")
    plugin, added = Plugin.capture(reference, folder), {}
    if "own" in kind.model_fields:
        added["own"] = {k: options.pop(k) for k in SHARED_NAMES if k in options and plugin.takes(k)}
    return options | added | {"plugin": plugin}


def check_block(
    registry: Registry[Kind], values: object, path: KeyPath, folder: Path, complain: Complain
) -> Block[Kind] | None:
    """Validate a data or model block by the class that its `type` names."""
    if not isinstance(values, dict):
        complain(path, f"must be a block of keys, not {_shown(values)}.")
        return None
    type_name, options = values.get("type"), {k: v for k, v in values.items() if k != "type"}
    if isinstance(type_name, str) and type_name.lower() in registry:
        type_name = type_name.lower()
    if type_name is None:
        is_file = "path" in options and "csv" in registry
        cure = "Add type: csv, which reads xlsx and parquet too." if is_file else None
        complain((*path, "type"), f"is missing. {cure or suggest('', registry)}")
        return None
    if not (is_reference(type_name) or (isinstance(type_name, str) and type_name in registry)):
        own = "Your own class is written file.py:Class."
        complain(
            (*path, "type"), f": {type_name} is not a type. {suggest(type_name, registry)} {own}"
        )
        return None
    kind = registry.load(type_name)
    if "members" in kind.model_fields and "members" in options:
        options["members"] = _members(options["members"], (*path, "members"), folder, complain)
        if options["members"] is None:
            return None
    try:
        checked = check_options(
            kind, _with_classes(kind, type_name, options, folder), path, complain
        )
        if checked is None:
            return None
        checked = checked.settled()
        if isinstance(checked, Model) and checked.tune:
            _check_space(checked, checked.tune, (*path, "tune", "space"), complain)
    except InputError as error:
        complain(path, f": {error}")
        return None
    return Block.of(type_name, checked)


def _check_space(model: Model, tune: Tune, path: KeyPath, complain: Complain) -> None:
    """Check that every end and choice of a search is a valid option, and that a fractional range
    allows fractions.
    """
    for name, span in tune.space.items():
        values: list[object] = [span.low, span.high] if isinstance(span, Range) else list(span)
        if isinstance(span, Range) and float in (type(span.low), type(span.high)):
            values.append(span.low + (span.high - span.low) / 2**0.5)
        for value in values:
            options = model.dump_with({name: value, "tune": None})
            if trial := check_options(type(model), options, path, complain):
                trial.settled()
