"""Any supported file as a grid of text cells, indexed by line number."""

import csv
import datetime
import io
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from armabench.core import limits
from armabench.core.errors import InputError, describe, listing, suggest
from armabench.core.text import decode
from armabench.data.files.cells import EXTRA_CELLS, LineError
from armabench.data.sources import DataFile

SAMPLE_CHARACTERS = 100_000
NO_DELIMITER = "\x1f"


@dataclass(frozen=True)
class Grid:
    cells: pd.DataFrame  # stripped, without empty rows
    delimiter: str
    settled: dict[str, Any]


def _check_size(rows: int, columns: int) -> None:
    if rows > limits.FILE_ROWS or rows * columns > limits.FILE_CELLS:
        raise InputError(
            f"{rows:,} rows of {columns:,} columns are over the limit of {limits.FILE_ROWS:,} rows "
            f"and {limits.FILE_CELLS:,} cells; split the file, or drop columns"
        )


def _check_bytes(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise InputError(f"{size:,} bytes are over the limit of {limits.FILE_BYTES:,}; split it")


def _delimiter(lines: list[str], decimal: str | None) -> str:
    import clevercsv

    # Commas also occur in numbers and dates, so they separate only where nothing else could.
    unquoted = [re.sub('"[^"]*"', "", line) for line in lines]
    reach = {mark: sum(mark in line for line in unquoted) for mark in ",;\t"}
    commas_are_decimal = decimal == "," and all(line.count(",") <= 1 for line in lines)
    outdone = max(reach[";"], reach["\t"]) >= reach[","]
    marks = ";\t|" if commas_are_decimal or outdone else ",;\t|"
    # Titles come first and footers last, so the lines between are the surest guide.
    body = [line[:2000] for line in lines[len(lines) // 3 :][:20]]
    dialect = clevercsv.Sniffer().sniff("\n".join(body) + "\n", delimiters=marks)
    return (dialect and dialect.delimiter) or NO_DELIMITER


def _read_text(path: Path, options: DataFile) -> tuple[pd.DataFrame, str, dict[str, Any]]:
    text, encoding = decode(path.read_bytes(), options.encoding)
    head = [line for line in text[:SAMPLE_CHARACTERS].splitlines() if line.strip()][:200]
    delimiter = _delimiter(head[:60], options.decimal)
    sample = head + text[-SAMPLE_CHARACTERS // 10 :].splitlines()[1:][-20:]
    if len(head) < 3:  # very long lines
        sample = text.splitlines()[:5]
    width = max(len(next(csv.reader([line], delimiter=delimiter), [])) for line in ["", *sample])
    _check_size(max(text.count("\n"), text.count("\r")), width)
    try:
        cells = pd.read_csv(
            io.StringIO(text), sep=delimiter, header=None, names=range(max(width, 1)), dtype="str",
            na_filter=False, skip_blank_lines=False, skipinitialspace=True, index_col=False,
        )  # fmt: skip
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+), saw (\d+)", str(error)):
            raise LineError(int(found[1]), EXTRA_CELLS) from None
        line = int(found[1]) + 1 if (found := re.search(r"row (\d+)", str(error))) else 1
        raise LineError(line, "a quotation mark is never closed; close or remove it") from None
    return cells, delimiter, {"encoding": encoding}


def _cell_text(value: Any, decimal: str) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else repr(value).replace(".", decimal)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _read_workbook(path: Path, options: DataFile) -> tuple[pd.DataFrame, str, dict[str, Any]]:
    with zipfile.ZipFile(path) as archive:
        _check_bytes(sum(member.file_size for member in archive.infolist()))
    with pd.ExcelFile(path, engine="openpyxl") as book:
        names = [str(name) for name in book.sheet_names]
        choices = {str(n): name for n, name in enumerate(names, 1)} | {n.lower(): n for n in names}
        if options.sheet is None:
            filled = [name for name in names if len(book.parse(name, header=None, nrows=50)) > 1]
            if len(filled) > 1:
                raise InputError(f"several sheets hold data: {listing(filled)}. Set sheet to one")
            sheet = (filled or names)[0]
        elif not (sheet := choices.get(options.sheet.lower(), "")):
            raise InputError(f"there is no sheet {options.sheet}. {suggest(options.sheet, names)}")
        cells = book.parse(sheet, header=None, dtype=object, na_filter=False)
    text = cells.map(lambda value: _cell_text(value, options.decimal or "."))
    return text.astype("str"), "", {"sheet": sheet}


def _read_parquet(path: Path, options: DataFile) -> tuple[pd.DataFrame, str, dict[str, Any]]:
    import pyarrow as pa
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        _check_size(file.metadata.num_rows, file.metadata.num_columns)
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


def read_grid(options: DataFile) -> Grid:
    path = Path(options.path)
    if not path.is_file():
        raise InputError("there is no such file; a path in a config is relative to that config")
    _check_bytes(path.stat().st_size)
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise InputError(f"{suffix} files are not read; save it as .xlsx or .csv")
    readers = {".xlsx": _read_workbook, ".xlsm": _read_workbook, ".parquet": _read_parquet}
    try:
        cells, delimiter, settled = readers.get(suffix, _read_text)(path, options)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        raise InputError(f"it cannot be read ({describe(error)}); save it again") from error
    cells = pd.DataFrame({i: cells[c].fillna("").str.strip() for i, c in enumerate(cells.columns)})
    cells.index = pd.RangeIndex(1, len(cells) + 1)
    filled = (cells != "").any(axis=1)
    if not filled.any():
        raise InputError("the file is empty")
    if not filled.all():
        cells = cells[filled]
    return Grid(cells, delimiter, settled)
