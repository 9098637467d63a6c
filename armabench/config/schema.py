"""The top level of a config, and the JSON Schema of all of it for editors."""

from typing import Annotated, TypeVar, cast

from pydantic import Field

from armabench.config.suite import Suite
from armabench.core import limits
from armabench.core.options import Count, Options, Range, Size, Text
from armabench.core.registry import Registry
from armabench.core.settings import Settings
from armabench.data import DATA
from armabench.data.processes.ranges import Ranged
from armabench.evaluation.scheme import Scheme
from armabench.models import MODELS

Kind = TypeVar("Kind", bound=Options)
ANY_VALUE = {"$ref": "#/$defs/JsonValue"}


class Bounds(Options):
    min: float | None = None
    max: float | None = None


class TopLevel(Options):
    """A config's top keys. Its blocks are checked apart, each by the class that its type names."""

    name: Text | None = Field(default=None, description="the file's stem")
    seed: Count = 0
    replicates: Annotated[Size, Field(le=limits.TASKS)] = 1
    data: object = None
    models: object = None
    evaluation: object = None
    sweep: object = None
    suite: object = None
    expect: object = None


def _as_typed(schema: object) -> object:
    """Widen pydantic's schema to what configs may hold: one value where a list is meant."""
    if isinstance(schema, list):
        return [_as_typed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    names = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum"}
    widened = {names.get(key, key): _as_typed(value) for key, value in schema.items()}
    # A list of any values, such as tuning's choices, has no short form.
    if widened.get("type") == "array" and widened.get("items", ANY_VALUE) != ANY_VALUE:
        return {"anyOf": [widened, widened["items"]]}
    if widened.get("type") == "string" and not widened.keys() & {"enum", "const", "pattern"}:
        widened["type"] = ["string", "integer"]
    return widened


def _with_ranges(schema: object, span: Settings) -> object:
    """Widen a process's schema, so that a range may stand for any fractional number."""
    if isinstance(schema, list):
        return [_with_ranges(item, span) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("type") == "number":
        about = {key: schema[key] for key in ("description", "default") if key in schema}
        return about | {"anyOf": [schema, span]}
    return {key: _with_ranges(value, span) for key, value in schema.items()}


def json_schema() -> Settings:
    definitions: Settings = {}

    def schema_of(kind: type[Options]) -> Settings:
        schema = cast(Settings, _as_typed(kind.model_json_schema()))
        definitions.update(schema.pop("$defs", {}))
        return schema

    def typed(registry: Registry[Kind]) -> Settings:
        """Return the schema of a block, which must suit the class that its `type` names.

        A plug-in's may hold anything.
        """
        rules = []
        for name in registry:
            definitions[name] = schema_of(registry.load(name))
            if issubclass(registry.load(name), Ranged):
                definitions[name] = _with_ranges(definitions[name], schema_of(Range))
            definitions[name].pop("required", None)  # a sweep may supply the key
            definitions[name]["properties"].pop("plugin", None)
            if "members" in definitions[name]["properties"]:
                definitions[name]["properties"]["members"] = {"type": "array", "minItems": 1}
            definitions[name]["properties"]["type"] = {"const": name}
            has_type = {"properties": {"type": {"const": name}}, "required": ["type"]}
            rules.append({"if": has_type, "then": {"$ref": f"#/$defs/{name}"}})
        known = {"anyOf": [{"enum": list(registry)}, {"type": "string", "pattern": ":"}]}
        return {"type": "object", "properties": {"type": known}, "allOf": rules}

    model, empty = typed(MODELS), {"type": "null"}
    by_label = {
        name: {"if": {"type": "object", "required": ["type"]}, "then": model}
        | {"else": {"anyOf": [empty, {"$ref": f"#/$defs/{name}"}]}}
        for name in MODELS
    }
    top = schema_of(TopLevel)
    top["properties"] |= {
        "data": typed(DATA) | {"required": ["type"]},
        "models": {"properties": by_label, "additionalProperties": {"anyOf": [empty, model]}},
        "evaluation": schema_of(Scheme),
        "sweep": {"type": "object", "additionalProperties": {"type": "array", "minItems": 1}},
        "suite": {"anyOf": [empty, schema_of(Suite)]},
        "expect": {"additionalProperties": {"additionalProperties": schema_of(Bounds)}},
    }
    version = "https://json-schema.org/draft/2020-12/schema"
    about = {"title": "armabench config", "description": "One experiment, or a grid of them."}
    return {"$schema": version, **top, **about, "$defs": definitions}
