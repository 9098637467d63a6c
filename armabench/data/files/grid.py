"""Any supported file as a grid of text cells, indexed by line number."""

import datetime
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from armabench.core.errors import InputError, describe, listing, suggest
from armabench.data.files.delimited import read_delimited
from armabench.data.files.kinds import check_bytes, check_size
from armabench.data.sources import DataFile


@dataclass(frozen=True)
class Grid:
    cells: pd.DataFrame  # stripped, without empty rows
    delimiter: str
    settled: dict[str, Any]


def _cell_text(value: Any, decimal: str) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else repr(value).replace(".", decimal)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _read_workbook(path: Path, options: DataFile) -> tuple[pd.DataFrame, str, dict[str, Any]]:
    with zipfile.ZipFile(path) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()))
    with pd.ExcelFile(path, engine="openpyxl") as book:
        names = [str(name) for name in book.sheet_names]
        choices = {str(n): name for n, name in enumerate(names, 1)} | {n.lower(): n for n in names}
        if options.sheet is None:
            filled = [
                name for name in names if len(pd.read_excel(book, name, header=None, nrows=50)) > 1
            ]
            if len(filled) > 1:
                raise InputError(f"several sheets hold data: {listing(filled)}. Set sheet to one")
            sheet = (filled or names)[0]
        elif not (sheet := choices.get(options.sheet.lower(), "")):
            raise InputError(f"there is no sheet {options.sheet}. {suggest(options.sheet, names)}")
        cells = pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False)
    text = cells.map(lambda value: _cell_text(value, options.decimal or "."))
    return text.astype("str"), "", {"sheet": sheet}


def _read_parquet(path: Path, options: DataFile) -> tuple[pd.DataFrame, str, dict[str, Any]]:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas()
    if not isinstance(frame.index, pd.RangeIndex):
        frame = frame.reset_index(allow_duplicates=True)
    columns = {}
    for index, (name, column) in enumerate(frame.items()):
        is_period = isinstance(column.dtype, pd.PeriodDtype)
        values = pa.table({"cells": column.dt.to_timestamp() if is_period else column})["cells"]
        if not pa.types.is_nested(values.type):
            text = values.cast(pa.large_string()).fill_null("")
            header = pa.array([str(name)], pa.large_string())
            columns[index] = pd.Series(pa.chunked_array([header, *text.chunks]), dtype="str")
    return pd.DataFrame(columns), "", {}


def _stripped(column: pd.Series) -> pd.Series:
    """Looks at the bytes at each cell's ends first: trimming copies, and is seldom needed."""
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


def read_grid(options: DataFile) -> Grid:
    path = Path(options.path)
    if not path.is_file():
        raise InputError("there is no such file; a path in a config is relative to that config")
    check_bytes(path.stat().st_size)
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise InputError(f"{suffix} files are not read; save it as .xlsx or .csv")
    readers = {".xlsx": _read_workbook, ".xlsm": _read_workbook, ".parquet": _read_parquet}
    try:
        cells, delimiter, settled = readers.get(suffix, read_delimited)(path, options)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        raise InputError(f"it cannot be read ({describe(error)}); save it again") from error
    cells = pd.DataFrame(
        {i: _stripped(column) for i, (_, column) in enumerate(cells.items())}, copy=False
    )
    cells.index = pd.RangeIndex(1, len(cells) + 1)
    filled = np.zeros(len(cells), bool)
    for _, column in cells.items():
        if not filled.all():
            filled |= (column != "").to_numpy()
    if not filled.any():
        raise InputError("the file is empty")
    if not filled.all():
        cells = cells[filled]
    return Grid(cells, delimiter, settled)
