"""Any supported file, or a DataFrame, as a table."""

from pathlib import Path

import numpy as np
import pandas as pd

from armabench.core.errors import InputError, describe
from armabench.data.files.delimited import read_delimited
from armabench.data.real.sources import DataFile
from armabench.data.tables.frames import frame_table
from armabench.data.tables.header import find_table
from armabench.data.tables.kinds import check_bytes, check_size, holds
from armabench.data.tables.table import Grid, Table


def _read_parquet(path: Path) -> pd.DataFrame:
    """Read a Parquet file, or a folder of them with its partitions as columns."""
    import pyarrow as pa
    from pyarrow import dataset

    parts = dataset.dataset(path, format="parquet")
    if path.is_dir() and parts.files:  # as text, so that the folder `store=007` keeps its zeros
        folders = Path(parts.files[0]).relative_to(path).parent.parts
        keys = [name.partition("=")[0] for name in folders if "=" in name]
        schema = pa.schema([(key, pa.string()) for key in keys if key not in parts.schema.names])
        hive = dataset.partitioning(schema, flavor="hive")
        # Left alone, Arrow takes the first file's types for all, and whole numbers cannot widen.
        own = [part.physical_schema for part in parts.get_fragments()]
        widest = pa.unify_schemas([*own, schema], promote_options="permissive")
        parts = dataset.dataset(path, widest, format="parquet", partitioning=hive)
    check_size(parts.count_rows(), len(parts.schema))
    return parts.to_table().to_pandas(date_as_object=False)


def _stripped(column: pd.Series) -> pd.Series:
    """Strip the cells.

    The bytes at their ends are looked at first, since trimming copies and is seldom needed.
    """
    column = column.fillna("") if column.hasnans else column
    for chunk in column.array.__arrow_array__().chunks:
        _, offsets, content = chunk.buffers()
        edges = np.frombuffer(offsets, np.int64)[chunk.offset : chunk.offset + len(chunk) + 1]
        signed = np.frombuffer(content or b" ", np.int8)  # so that non-ASCII counts as suspect
        if (signed.take(edges[:-1], mode="clip") <= ord(" ")).any() or (
            signed.take(edges[1:] - 1, mode="clip") <= ord(" ")
        ).any():
            return column.str.strip()
    return column


def _tidied(grid: Grid) -> Grid:
    """Strip a grid's cells, index it by line, and drop its empty rows."""
    columns = {i: _stripped(column) for i, (_, column) in enumerate(grid.cells.items())}
    cells = pd.DataFrame(columns, copy=False)
    cells.index = pd.RangeIndex(1, len(cells) + 1)
    filled = np.zeros(len(cells), bool)
    for column in columns.values():
        if not filled.all():
            filled |= ~holds(column, "")
    if not filled.any():
        raise InputError("the file is empty")
    return grid._replace(cells=cells if filled.all() else cells[filled])


def open_table(source: Path | pd.DataFrame | pd.Series, options: DataFile) -> Table:
    if not isinstance(source, Path):
        return frame_table(source, options)
    suffix = source.suffix.lower()
    files = sorted(source.rglob("*.parquet")) if source.is_dir() else [source]
    if not files or not files[0].is_file():
        raise InputError("there is no such file; a path in a config is relative to that config")
    check_bytes(sum(file.stat().st_size for file in files))
    if suffix in (".xls", ".ods", ".numbers"):
        raise InputError(f"{suffix} files are not read; save it as .xlsx or .csv")
    try:
        if suffix == ".parquet" or source.is_dir():
            frame = _read_parquet(source)
        elif suffix in (".xlsx", ".xlsm"):
            from armabench.data.files.workbook import read_workbook

            frame, grid = None, read_workbook(source, options)
        else:
            frame, grid = None, read_delimited(source, options)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        raise InputError(f"it cannot be read ({describe(error)}); save it again") from error
    return find_table(_tidied(grid), options) if frame is None else frame_table(frame, options)
