"""Options given as flags or keywords, checked as a config's blocks are."""

from pathlib import Path
from typing import Any

from armabench.config.blocks import Block, check_block, require_options
from armabench.config.cells import anchor
from armabench.config.document import Document
from armabench.core.errors import InputError
from armabench.data.observed import Loaded
from armabench.data.sources import DataFile
from armabench.evaluation.scheme import Scheme
from armabench.models import MODELS


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value not in (None, [], ())}


def read_data(command: str, path: Path, options: dict[str, Any]) -> Loaded:
    values = given(options) | {"path": str(path)}
    source: DataFile = require_options(DataFile, values, command)
    return source.load()


def refuse_file_options(options: dict[str, Any], subject: str) -> None:
    if names := list(given(options)):
        raise InputError(f"{', '.join(names)}: this applies to a data file, and not to {subject}")


def scheme_for(horizon: int, levels: Any) -> Scheme:
    values = {"horizon": horizon} | ({} if levels is None else {"levels": levels})
    scheme: Scheme = require_options(Scheme, values, "forecast")
    return scheme


def model_block(model: str | dict[str, Any]) -> Block:
    """A type, or a block with `type` and options; on the command line, that block as YAML."""
    if isinstance(model, str):
        model = (
            Document.parse(model, "--model").values if model.startswith("{") else {"type": model}
        )
    values = anchor(model, ("model",), Path.cwd())
    document = Document("forecast")
    block = check_block(MODELS, values, ("model",), Path.cwd(), document.complain)
    document.raise_mistakes()
    assert block is not None
    if block.type == "oracle":
        raise InputError("the oracle needs simulated data; choose another model")
    return block
