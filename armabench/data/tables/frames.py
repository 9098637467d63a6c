"""A DataFrame or Series as a table. Its numbers and dates stay what they are."""

import datetime
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from armabench.core.errors import InputError
from armabench.data.real.sources import DataFile
from armabench.data.tables.kinds import (
    TEXT,
    Kind,
    check_size,
    holds,
    is_missing,
    kind_of,
    usual_kind,
)
from armabench.data.tables.table import SAMPLE_ROWS, Table
from armabench.data.tables.wide import times_across


def _from_array(array: Any) -> pd.Series:
    is_list = isinstance(array, list | tuple)
    values = np.asanyarray(array, dtype=object if is_list else None)  # with its mask, if any
    if values.ndim != 1:
        raise InputError(f"an array must be one series, and this has the shape {values.shape}")
    return pd.Series(values).infer_objects()


def _from_arrow(table: Any) -> pd.DataFrame | pd.Series:
    import pyarrow as pa

    def kept(kind: pa.DataType) -> pd.ArrowDtype | None:
        """Keep days as days, so that a forecast's come back as days too."""
        return pd.ArrowDtype(kind) if pa.types.is_date(kind) else None

    def signed(field: pa.Field) -> pa.Field:
        """Give a category signed codes. Polars' are unsigned, which pyarrow 22 cannot convert."""
        if not pa.types.is_dictionary(kind := field.type):
            return field
        return field.with_type(pa.dictionary(pa.int32(), kind.value_type, kind.ordered))

    try:
        rows = pa.chunked_array(table)
    except pa.ArrowInvalid as error:
        raise InputError(f"Arrow cannot read a column ({error}); cast it to Float64") from None
    if not pa.types.is_struct(rows.type):
        return rows.to_pandas(types_mapper=kept).rename(getattr(table, "name", None) or None)
    whole = table if isinstance(table, pa.Table) else pa.Table.from_struct_array(rows)
    schema = pa.schema(map(signed, whole.schema), whole.schema.metadata)
    return whole.cast(schema).to_pandas(types_mapper=kept)


def as_pandas(table: Any) -> pd.DataFrame | pd.Series:
    """Return a table, a column or an array as pandas holds it."""
    if isinstance(table, pd.DataFrame | pd.Series):
        return table
    return _from_arrow(table) if hasattr(table, "__arrow_c_stream__") else _from_array(table)


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Make a frame's index a column, unless it only numbers the rows."""
    index = frame.index
    if index.nlevels == 1 and index.name is None and types.is_integer_dtype(index):
        is_own = len(index) > 1 and index[0] != 0 and len(frame.columns) == 1
        if not (is_own and (isinstance(index, pd.RangeIndex) or (np.diff(index) == 1).all())):
            return frame
    unnamed = "time" if index.nlevels == 1 and "time" not in frame else None
    names = [name or unnamed or f"index {i + 1}" for i, name in enumerate(index.names)]
    repeated = [i for i, name in enumerate(names) if name in frame.columns]  # set_index(drop=False)
    if len(repeated) == len(names):
        return frame
    return frame.rename_axis(names).droplevel(repeated).reset_index()


def _typed(column: pd.Series) -> tuple[pd.Series, Kind] | None:
    """Return a column with its kind; None for lists, bytes or the like, which can have no role."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        kind = _typed(pd.Series(column.cat.categories))
        return kind and (
            column if kind[1] is Kind.TEXT else column.astype(object).infer_objects(),
            kind[1],
        )
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind == "M":
        import pyarrow as pa

        return pa.array(column).to_pandas(date_as_object=False), Kind.DATE
    held = types.infer_dtype(column.iloc[:SAMPLE_ROWS] if column.dtype != object else column)
    held = "string" if isinstance(column.dtype, pd.StringDtype) else held
    if held in ("period", "datetime64") or types.is_datetime64_any_dtype(column):
        return column, Kind.DATE
    if held in ("date", "datetime"):
        return pd.to_datetime(
            column, utc=getattr(column.iloc[0], "tzinfo", None) is not None
        ), Kind.DATE
    if held == "boolean":
        return column.astype(TEXT).fillna(""), Kind.TEXT
    if types.is_numeric_dtype(column) and held != "complex":
        return column, Kind.NUMBER
    if held == "decimal" and not column.hasnans and all(x == int(x) for x in column):
        return pd.to_numeric(column.map(int)), Kind.NUMBER  # long ids would merge as floats
    if held in ("integer", "floating", "decimal", "mixed-integer-float", "empty"):
        return pd.to_numeric(column), Kind.NUMBER
    if held == "bytes" or not all(map(types.is_scalar, column.iloc[:SAMPLE_ROWS])):
        return None
    text = column.astype(TEXT).fillna("")
    head = text.iloc[:SAMPLE_ROWS]
    if all(map(is_missing, head)):  # an event's name may be blank for longer than the sample
        head = text[~holds(text, "")].iloc[:SAMPLE_ROWS]
    return text, usual_kind([kind_of(cell.strip()) for cell in head])


def _title(name: object) -> str:
    if isinstance(name, datetime.datetime):
        return name.isoformat(" ").removesuffix(" 00:00:00")
    return " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)


def frame_table(source: pd.DataFrame | pd.Series, options: DataFile) -> Table:
    if isinstance(source, pd.Series):
        source = source.to_frame("value" if source.name is None else source.name)
    frame = _with_index(source)
    if frame.empty:
        raise InputError("it has no rows or no columns")
    check_size(*frame.shape)
    header, lines = list(map(_title, frame.columns)), pd.RangeIndex(len(frame))
    found = {i: typed for i, (_, column) in enumerate(frame.items()) if (typed := _typed(column))}
    body = pd.DataFrame({i: column.set_axis(lines) for i, (column, _) in found.items()}, copy=False)
    first_rows = [[_title(cell) for cell in row] for row in frame.head(5).itertuples(index=False)]
    across = times_across(header, first_rows, options)
    kinds = {i: kind for i, (_, kind) in found.items() if across is None or i not in across.index}
    days = frozenset(i for i in kinds if type(frame.iat[0, i]) is datetime.date)
    categories = frozenset(i for i in kinds if frame.dtypes.iloc[i] == "category")
    names = {i: header[i] for i in kinds}
    return Table(
        body, names, kinds, across=across, is_typed=True, held_dates=days, categories=categories
    )
