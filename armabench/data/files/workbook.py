"""One sheet of an xlsx workbook as a grid of text cells."""

import contextlib
import datetime
import warnings
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
from openpyxl.utils import range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH

from armabench.core.errors import InputError, listing, suggest
from armabench.data.real.sources import DataFile
from armabench.data.tables.kinds import TEXT, UNCALCULATED, check_bytes, check_size
from armabench.data.tables.table import Grid

DAYS_TO_1904 = 1462


def _cell_text(value: object, decimal: str) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else repr(value).replace(".", decimal)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _choose(book: openpyxl.Workbook, wanted: str | None) -> str:
    names = [sheet.title for sheet in book.worksheets]
    if wanted is not None:
        choices = {str(n): name for n, name in enumerate(names, 1)} | {n.lower(): n for n in names}
        if wanted.lower() not in choices:
            raise InputError(f"there is no sheet {wanted}. {suggest(wanted, names)}")
        return str(choices[wanted.lower()])
    shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    filled = [
        sheet.title
        for sheet in shown
        if sum(set(row) - {None} != set() for row in sheet.iter_rows(1, 50, values_only=True)) > 1
    ]
    if len(filled) > 1:
        raise InputError(f"several sheets hold data: {listing(filled)}. Set sheet to one")
    return str(filled[0] if filled else (shown or book.worksheets)[0].title)


def _needs_a_closer_look(archive: zipfile.ZipFile) -> bool:
    """Tell whether a workbook has merged cells or formulas, which only openpyxl's slower way of
    reading sees.
    """
    sheets = [
        name for name in archive.namelist() if "worksheets/" in name and name.endswith(".xml")
    ]
    return any(b"mergeCell" in (xml := archive.read(name)) or b"f>" in xml for name in sheets)


def _mend(path: Path, title: str, rows: list[list[object]], blank: set[tuple[int, int]]) -> None:
    """Fill merged cells downwards, and mark formulas that were never calculated."""
    sheet = openpyxl.load_workbook(path)[title]
    for row, column in blank:
        if sheet.cell(row + 1, column + 1).data_type == "f":
            rows[row][column] = UNCALCULATED
    for merged in sheet.merged_cells.ranges:
        left, top, _, bottom = range_boundaries(str(merged))
        for cells in rows[top:bottom]:
            if left <= len(cells) and any(cell is not None for cell in cells):
                cells[left - 1] = rows[top - 1][left - 1]


def read_workbook(path: Path, options: DataFile) -> Grid:
    with zipfile.ZipFile(path) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()))
        closer_look = _needs_a_closer_look(archive)
    with (
        warnings.catch_warnings(action="ignore"),  # of styles and extensions, which we never read
        contextlib.closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
    ):
        sheet = book[title := _choose(book, options.sheet)]
        sheet.reset_dimensions()  # some writers state a wrong size
        rows: list[list[object]] = []
        blank, width = set(), 0
        for cells in sheet.iter_rows():
            # A formula that gave empty text has the type of text; an uncalculated one has none.
            blank |= {
                (len(rows), i)
                for i, cell in enumerate(cells if closer_look else ())
                if cell.value is None and cell.data_type == "n" and hasattr(cell, "row")
            }
            rows.append([cell.value for cell in cells])
            check_size(len(rows), width := max(width, len(cells)))
        if closer_look:
            _mend(path, title, rows, blank)
        day_shift = DAYS_TO_1904 if book.epoch == MAC_EPOCH else 0
    mark = options.decimal or "."
    texts = [[_cell_text(value, mark) for value in row] + [""] * (width - len(row)) for row in rows]
    return Grid(pd.DataFrame(texts, dtype=TEXT), "", {"sheet": title}, day_shift)
