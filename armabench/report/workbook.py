"""A forecast as a workbook, in which every cell shows what the frame held."""

from typing import BinaryIO

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from armabench.core.errors import InputError

SHEET_ROWS = 1_048_575
LONGEST_NUMBER = 10**15  # a spreadsheet keeps 15 digits
FIRST_DATE = pd.Timestamp("1900-03-01")  # before this, its day numbers are negative or a day off


def _as_a_sheet_holds(column: pd.Series) -> pd.Series:
    """Turn into text whatever a sheet would round, shift or refuse."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(column.cat.categories.dtype)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    held = pd.api.types.infer_dtype(column)
    if held in ("date", "datetime64"):
        times = column.astype("M8[us]") if held == "date" else column
        if times.dt.tz:
            return times.astype(str)
        column = times.dt.date if (times == times.dt.normalize()).all() else times
        return column.astype(str) if times.min() < FIRST_DATE else column
    if held == "integer":
        too_long = max(-int(column.min()), int(column.max())) >= LONGEST_NUMBER
        return column.astype(str) if too_long else column
    return column if held in ("floating", "string", "empty") else column.astype(str)


def write_workbook(frame: pd.DataFrame, file: BinaryIO) -> None:
    if len(frame) > SHEET_ROWS:
        raise InputError(f"{len(frame):,} rows are more than a sheet holds; write .csv or .parquet")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("forecast")
    sheet.freeze_panes = "A2"
    for letter in "ABCDEFGHIJ":
        sheet.column_dimensions[letter].width = 20

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type = "s"  # never a formula
        return text

    columns = (_as_a_sheet_holds(column) for _, column in frame.items())
    for row in [frame.columns, *zip(*columns, strict=True)]:
        sheet.append(list(map(cell, row)))
    book.save(file)
