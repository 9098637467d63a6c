"""The model types and their options, for `armabench models`."""

from collections.abc import Iterator

from armabench.models import MODELS
from armabench.models.base import Model


def model_options() -> Iterator[tuple[str, str, list[tuple[str, object, str]]]]:
    """Yield each type with its description, and its options as name, default and meaning."""
    kinds = {name: MODELS.load(name) for name in MODELS} | {"every model": Model}
    for name, kind in kinds.items():
        options = [
            (
                field.alias or key,
                "needed" if field.is_required() else field.default,
                field.description or "",
            )
            for key, field in kind.model_fields.items()
            if (kind is Model or key not in Model.model_fields) and key != "plugin"
        ]
        yield name, kind.__doc__ or "", options
