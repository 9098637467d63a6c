"""Delimited text as a grid of cells, with rows of any length and every line in its place."""

import csv
import re
import statistics
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from armabench.core.errors import InputError
from armabench.core.text import decode
from armabench.data.real.sources import DataFile
from armabench.data.tables.kinds import TEXT, Kind, LineError, check_size, kind_of
from armabench.data.tables.spelling import FOOTNOTE
from armabench.data.tables.table import Grid

SAMPLE_CHARACTERS, SAMPLE_LINES = 100_000, 60
NO_DELIMITER = "\x1f"


def _delimiter(lines: list[str], decimal: str | None) -> str:
    import clevercsv

    # Commas also occur in numbers and dates, so they separate only where nothing else could.
    unquoted = [re.sub('"[^"]*"', "", line) for line in lines]
    reach = {mark: sum(mark in line for line in unquoted) for mark in ",;\t"}
    commas_are_decimal = decimal == "," and all(line.count(",") <= 1 for line in lines)
    outdone = max(reach[";"], reach["\t"]) >= reach[","]
    marks = ";\t|" if commas_are_decimal or outdone else ",;\t|"
    # Titles come first and footers last, so the lines between are the surest guide.
    body = [line[:500] for line in lines[len(lines) // 3 :][:20]]
    dialect = clevercsv.Sniffer().sniff("\n".join(body) + "\n", delimiters=marks)
    # Rows of unequal length, as M4's can be, leave the sniffer without an answer.
    plenty = [mark for mark in marks if all(line.count(mark) > 3 for line in unquoted)]
    return (dialect and dialect.delimiter) or (plenty[0] if plenty else NO_DELIMITER)


def _is_spaced(lines: list[str]) -> bool:
    """Tell whether blanks part the columns, as observatories publish them.

    A date and its time are one cell.
    """
    body = lines[len(lines) // 3 :][:20]
    rows = [line.split() for line in body]
    width = statistics.mode(map(len, rows))
    rows = [row[:width] if _is_remarked(row, width) else row for row in rows]
    aligned = width > 1 and sum(len(row) == width for row in rows) >= 0.8 * len(rows)
    several = any(kind_of(line.strip()) is Kind.TEXT for line in body)
    return aligned and several and all(_is_value(row[-1]) for row in rows if len(row) == width)


def _is_value(text: str) -> bool:
    return kind_of(re.sub(rf"(?<=\d){FOOTNOTE}", "", text)) is not Kind.TEXT


def _is_remarked(row: list[str], width: int) -> bool:
    remark = row[width:]
    return bool(remark) and _is_value(row[width - 1]) and not any(map(_is_value, remark))


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _parse(content: bytes, delimiter: str, width: int, *, spaced: bool) -> pd.DataFrame:
    """Parse delimited text into cells.

    Arrow reads the rows of the usual width. Titles, footers and the like are put back in.
    """
    odd: dict[int, str] = {}

    def set_aside(row: "pyarrow.csv.InvalidRow") -> str:
        odd[row.number] = row.text
        return "skip"

    names = [str(column) for column in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        # One thread, or the rows set aside have no number.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 22),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=b'"' in content,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
        ),
    )
    cells = table.to_pandas(types_mapper=lambda _: TEXT).set_axis(range(width), axis=1)
    if not odd:
        return cells
    for number, text in odd.items():
        if text.count('"') % 2 and re.search(f'(^|{re.escape(delimiter)})"[^"]*$', text):
            raise LineError(number, "a quotation mark is never closed; close or remove it")
    rows = [_split(text, delimiter) for text in odd.values()]
    if spaced:  # a remark after the last column, such as "Provisional", has no header of its own
        rows = [row[:width] if _is_remarked(row, width) else row for row in rows]
    check_size(len(cells) + len(odd), widest := max(map(len, rows)))
    rows = [row + [""] * (widest - len(row)) for row in rows]
    cells.index = np.delete(np.arange(1, len(cells) + len(odd) + 1), np.array(list(odd)) - 1)
    return pd.concat([cells, pd.DataFrame(rows, list(odd), dtype=TEXT)]).sort_index().astype(TEXT)


def read_delimited(path: Path, options: DataFile) -> Grid:
    text, encoding = decode(path.read_bytes(), options.encoding)
    head = [line for line in text[:SAMPLE_CHARACTERS].splitlines() if line.strip()][:SAMPLE_LINES]
    if not head:
        return Grid(pd.DataFrame(), "", {})
    if any(line.lower().startswith(("@relation", "@attribute")) for line in head):
        raise InputError(
            "this is a .tsf (Monash archive) or ARFF file, which is not read; convert it to a CSV "
            "with columns for the series, the date and the value"
        )
    delimiter = _delimiter(head, options.decimal)
    if spaced := delimiter == NO_DELIMITER and _is_spaced(head):
        delimiter, text = "\t", re.sub(r"(?m)^ +| +(?=\r?$)", "", text)
        text, head = re.sub(" +", "\t", text), ["\t".join(line.split()) for line in head]
    if any(f'{delimiter} "' in line for line in head):
        text = text.replace(f'{delimiter} "', f'{delimiter}"')
    width = statistics.mode(len(_split(line, delimiter)) for line in head)
    content = text.encode()
    del text
    check_size(content.count(b"\n"), width)
    return Grid(_parse(content, delimiter, width, spaced=spaced), delimiter, {"encoding": encoding})
