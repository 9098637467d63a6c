"""Data and options given as flags or keywords, checked as a config's blocks are."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Protocol, TypeAlias

from pydantic import Field

from armabench.config.blocks import Block, ModelBlock, check_block, require_options
from armabench.config.cells import anchor
from armabench.config.document import Document
from armabench.config.python_objects import Plain, is_data
from armabench.core.errors import InputError
from armabench.core.options import OneOrMore, Options, Probability
from armabench.core.settings import Settings
from armabench.data.real.observed import Loaded
from armabench.data.real.sources import FRAME, DataFile
from armabench.evaluation.scheme import Scheme
from armabench.models import MODELS, ORACLES

if TYPE_CHECKING:
    import pandas as pd


class ArrowStream(Protocol):
    """A table or column of polars, Arrow or the like."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


PathLike = str | os.PathLike[str]
Data: TypeAlias = "PathLike | pd.DataFrame | pd.Series | ArrowStream"
Given: TypeAlias = "Path | pd.DataFrame | pd.Series"
ModelChoice = str | type | Mapping[str, object]


def as_list(texts: Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def path_or_frame(source: object) -> Given:
    """Take a path as it is, and any table or array of values as pandas holds it."""
    if isinstance(source, str | os.PathLike):
        return Path(source)
    if is_data(source) or isinstance(source, list | tuple):
        from armabench.data.tables.frames import as_pandas

        return as_pandas(source)
    kind, cure = type(source), "; call its collect() first" if hasattr(source, "collect") else ""
    name = f"{kind.__module__.partition('.')[0]}.{kind.__name__}".removeprefix("builtins.")
    raise InputError(f"give a file's path, a DataFrame, a Series or an array, not a {name}{cure}")


def source_name(source: Given) -> str:
    return str(source) if isinstance(source, Path) else "the DataFrame"


def given(options: Mapping[str, object]) -> Settings:
    plain = {key: Plain().of(value) for key, value in options.items()}
    return {key: value for key, value in plain.items() if value is not None}


def read_data(
    command: str, source: Given, options: Mapping[str, object], future: "Given | None" = None
) -> tuple[Block[DataFile], Loaded]:
    from armabench.data.loading import load

    is_file = isinstance(source, Path)
    keys = require_options(
        DataFile, given(options) | {"path": str(source) if is_file else f"{FRAME}1>"}, command
    )
    return Block.of("csv", keys), load(keys, None if is_file else source, future)


def refuse_file_options(options: Mapping[str, object], subject: str) -> None:
    if names := list(given(options)):
        raise InputError(f"{', '.join(names)}: this applies to a data file, and not to {subject}")


def scheme_for(horizon: int, levels: object) -> Scheme:
    values: Settings = {"horizon": horizon} | (
        {} if levels is None else {"levels": Plain().of(levels)}
    )
    return require_options(Scheme, values, "forecast")


class _Quantiles(Options):
    quantiles: Annotated[OneOrMore[Probability], Field(max_length=99)]


def chances_of(quantiles: object) -> tuple[float, ...]:
    """Check the probabilities of the quantiles that were asked for, and drop any repeats."""
    given = require_options(_Quantiles, {"quantiles": Plain().of(quantiles)}, "forecast").quantiles
    return tuple(dict.fromkeys(given))


def model_block(model: ModelChoice) -> ModelBlock:
    """Read a model from a type, a class, or a block with `type` and options, as a dict or YAML."""
    if isinstance(model, str):
        values = (
            Document.parse(model, "--model").values if model.startswith("{") else {"type": model}
        )
    elif not isinstance(values := Plain().of(model, "model"), dict):
        raise InputError('model must be a type such as "ets", a class, or a dict with "type"')
    document = Document("forecast")
    block = check_block(
        MODELS, anchor(values, ("model",), Path.cwd()), ("model",), Path.cwd(), document.complain
    )
    document.raise_mistakes()
    assert block is not None
    if block.type in ORACLES:
        raise InputError(f"the {block.type} needs simulated data; choose another model")
    return block
