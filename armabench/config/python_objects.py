"""A config given from Python, as the plain values that YAML would give."""

import dataclasses
import inspect
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from armabench.core import limits
from armabench.core.errors import InputError
from armabench.core.plugins import give
from armabench.data.real.sources import FRAME

if TYPE_CHECKING:
    import pandas as pd


def is_frame(value: object) -> bool:
    """Tell whether it is a table or a column: of pandas, polars, or any that speaks Arrow."""
    pandas = sys.modules.get("pandas")  # whoever has such a frame has imported it
    is_pandas = pandas is not None and isinstance(value, pandas.DataFrame | pandas.Series)
    return is_pandas or (hasattr(value, "__arrow_c_stream__") and not inspect.isclass(value))


def is_data(value: object) -> bool:
    """Tell whether it is a table, a column or an array."""
    return is_frame(value) or (hasattr(value, "__array__") and not inspect.isclass(value))


@dataclasses.dataclass
class Plain:
    """DataFrames are set aside, with a token for their path. Classes become references."""

    frames: "dict[str, pd.DataFrame | pd.Series]" = dataclasses.field(default_factory=dict)
    classes: dict[str, type] = dataclasses.field(default_factory=dict)
    _tokens: dict[int, str] = dataclasses.field(default_factory=dict)  # by a frame's identity

    def _token(self, frame: object) -> str:
        from armabench.data.tables.frames import as_pandas

        if id(frame) not in self._tokens:
            token = self._tokens[id(frame)] = f"{FRAME}{len(self.frames) + 1}>"
            self.frames[token] = as_pandas(frame)
        return self._tokens[id(frame)]

    def _labelled(self, models: Sequence[object]) -> dict[str, object]:
        labelled = {
            str(getattr(m, "__name__", m)): None if isinstance(m, str) else self.of(m, "a model")
            for m in models
        }
        if len(labelled) < len(models) or not all(isinstance(m, str | type) for m in models):
            raise InputError(
                'config: these models need a label each, as in {"models": {"a": A, "b": B}}'
            )
        return labelled

    def of(self, value: object, key: str = "", depth: int = 0) -> object:
        if depth > limits.YAML_DEPTH:
            raise InputError(
                f"config: nesting is deeper than the limit of {limits.YAML_DEPTH}; flatten it"
            )
        if is_data(value) and key in ("data", "path", "frame"):
            return (
                {"type": "csv", "path": self._token(value)} if key == "data" else self._token(value)
            )
        if inspect.isclass(value):
            reference = give(value, self.classes)
            return reference if key in ("type", "module", "estimator") else {"type": reference}
        if isinstance(value, Mapping):
            block = {str(k): self.of(item, str(k), depth + 1) for k, item in value.items()}
            if is_data(value.get("frame")):
                block["path"] = block.pop("frame")
            return {"type": "csv"} | block if str(block.get("path")).startswith(FRAME) else block
        if key == "models" and isinstance(value, list | tuple) and any(map(inspect.isclass, value)):
            return self._labelled(value)
        if hasattr(value, "tolist"):  # NumPy's values
            value = value.tolist()
        if isinstance(value, list | tuple | range):
            return [self.of(item, key, depth + 1) for item in value]
        if hasattr(value, "fit") or hasattr(value, "simulate"):
            name = type(value).__name__
            raise InputError(
                f'config: {key} is an instance; give its class, as {{"type": {name}, "option": 1}}'
            )
        return value if value is None or isinstance(value, str | int | float) else str(value)
