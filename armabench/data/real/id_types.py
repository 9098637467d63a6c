"""The types of id columns, in a form that JSON keeps."""

from typing import TYPE_CHECKING

from armabench.core.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

# A numeric dtype's name, or a category's labels; None where the values alone give the type.
IdType = str | Settings | None


def _type_of(column: "pd.Series") -> IdType:
    if column.dtype == "category":
        labels = column.cat.categories.tolist()
        if all(isinstance(label, str) for label in labels):
            return {"categories": labels, "ordered": bool(column.cat.ordered)}
    special = column.dtype.kind in "iuf" and str(column.dtype) not in ("int64", "float64")
    return str(column.dtype) if special else None


def types_of(ids: "pd.DataFrame | None") -> list[IdType]:
    return [] if ids is None else [_type_of(column) for _, column in ids.items()]


def with_types(ids: "pd.DataFrame", types: object) -> "pd.DataFrame":
    """Give id columns back their types.

    `types` is what `types_of` gave, or None from a record that has none.
    """
    import pandas as pd

    if not isinstance(types, list):
        return ids
    return ids.astype(
        {
            name: pd.CategoricalDtype(**kind) if isinstance(kind, dict) else kind
            for name, kind in zip(ids, types, strict=True)
            if kind
        }
    )
