"""Finding the table in a grid: past titles, extra header rows and notes.

Nothing here drops a row for what a word in it means, and every row that is dropped is counted.
"""

import re

import numpy as np
import pandas as pd

from armabench.core.errors import InputError
from armabench.data.real.observed import Account
from armabench.data.real.sources import DataFile
from armabench.data.tables.doubts import one_table
from armabench.data.tables.kinds import EXTRA_CELLS, Kind, LineError, holds, kind_of, usual_kind
from armabench.data.tables.table import SAMPLE_ROWS, TIME_NAME, Grid, Table, plain_name
from armabench.data.tables.wide import times_across

LONGEST_NOTES = 100
TYPED = (Kind.NUMBER, Kind.DATE)
Cells = list[list[str]]


def _usual_kinds(kinds: list[list[Kind]]) -> list[Kind]:
    rich = [row for row in kinds if any(kind in TYPED for kind in row)]
    usual = [usual_kind(list(column)) for column in zip(*rich, strict=True)]
    for i, column in enumerate(zip(*rich, strict=True)):
        if usual[i] is Kind.DATE and column.count(Kind.EMPTY) > len(rich) / 2:
            usual[i] = Kind.MISSING  # a stray date in a title
        elif usual[i] is Kind.NUMBER and column.count(Kind.DATE) > len(rich) / 4:
            usual[i] = Kind.DATE  # years, and then quarters and months
    return usual


def _first_data_row(rows: Cells, kinds: list[list[Kind]], usual: list[Kind]) -> int:
    dated = [i for i, kind in enumerate(usual) if kind is Kind.DATE][:1]
    keys = dated or [i for i, kind in enumerate(usual) if kind is Kind.NUMBER]
    for index, row in enumerate(kinds):
        is_year = any(re.fullmatch(r"[12]\d{3}", rows[index][i]) for i in dated)
        fitting = any(row[i] is usual[i] for i in keys) or (is_year and row.count(Kind.NUMBER) > 1)
        if any(row[i] is Kind.TEXT for i in keys) or not fitting:
            continue
        lonely = sum(kind in TYPED for kind in row) < min(sum(kind in TYPED for kind in usual), 2)
        header_follows = any(
            later.count(Kind.TEXT) > 1 and not any(kind in TYPED for kind in later)
            for later in kinds[index + 1 : index + 6]
        )
        if not (lonely and header_follows):  # else it is a title's date
            return index
    raise InputError("no row holds a number; check the file")


def _header_by_keys(rows: Cells, options: DataFile) -> int | None:
    """Return the row that holds every column name that was given. A title may hold them too."""
    keys = (options.time, options.value, options.id, options.known, options.past)
    if not (wanted := {plain_name(name) for names in keys for name in names or ()}):
        return None
    matching = [i for i, row in enumerate(rows[:-1]) if wanted <= set(map(plain_name, row))]
    typed = [any(kind_of(text) in TYPED for text in row) for row in rows]
    above_data = [i for i in matching if typed[i + 1] and not typed[i]]
    return next(iter(above_data or matching), None)


def _header_row(rows: Cells, lines: list[int], typed: list[int]) -> int | None:
    """Find the row above the data that names its columns."""
    worded = [i for i, row in enumerate(rows) if any(kind_of(text) is Kind.TEXT for text in row)]
    named = typed[1:] or typed  # an index column often has no name
    full = [i for i in worded if all(rows[i][column] for column in named)]
    for i in reversed(full):
        names_only = Kind.DATE not in map(kind_of, rows[i])  # as "Release date, 15-02-2024" is not
        if names_only and any(
            TIME_NAME.fullmatch(text) or text.lower() == "value" for text in rows[i]
        ):
            return i
    if not full and worded and worded[-1] == len(rows) - 1 and sum(map(bool, rows[-1])) > 1:
        return worded[-1]  # it lacks a name, which must not pass unseen
    while len(full) > 1 and lines[full[-2]] + 1 == lines[full[-1]]:
        full.pop()  # a second header row holds units or tickers
    return full[-1] if full else None


def _notes_at_end(body: pd.DataFrame, usual: list[Kind]) -> int:
    """Count the last rows that hold words, with no date or number where the data has them."""
    typed = [i for i, kind in enumerate(usual) if kind in TYPED]
    for length, row in enumerate(reversed(body.tail(LONGEST_NOTES).to_numpy().tolist())):
        kinds, first = [kind_of(text) for text in row], next(text for text in row if text)
        dated = [i for i in typed if usual[i] is Kind.DATE]
        fitting = any(kinds[i] is usual[i] for i in typed)
        # In a lone column, a single word is more likely a mistyped value than a note.
        is_prose = len(typed) > 1 or dated or re.search(r"[^\W\d]{3}.*[ :]|^#", first)
        is_gap = sum(map(bool, row)) > 1 and len(typed) == 1 and kinds[typed[0]] is Kind.MISSING
        if fitting or is_gap or not is_prose or (kind_of(first) is not Kind.TEXT and not dated):
            return length
    return 0


def _check_width(header: list[str], line: int, body: pd.DataFrame) -> None:
    names = max(i for i, text in enumerate(header) if text) + 1
    for column in body.columns[names:][::-1]:
        extra = ~holds(body[column], "")
        if extra.mean() > 0.5 and len(body) > 1:
            problem = f"the header has {names} names for {column + 1} columns"
            raise LineError(line, f"{problem}. Add the missing names, each in its place")
        if extra.any():
            raise LineError(body.index[extra.argmax()], EXTRA_CELLS)


def _without_repeats_of(header: list[str], body: pd.DataFrame, account: Account) -> pd.DataFrame:
    """Drop the headers that files pasted one under another repeat: every cell of them, and in its
    place.
    """
    rows = np.arange(len(body))
    for i in sorted(body.columns, key=lambda i: not header[i]):
        column = body[i] if len(rows) == len(body) else body[i].iloc[rows]
        if not len(rows := rows[holds(column, header[i])]):
            return body
    account.skip(len(rows), "repeated header")
    return body.drop(body.index[rows])


def _wide_table(cells: pd.DataFrame, header: int, across: pd.Series, account: Account) -> Table:
    row, body = cells.iloc[header], cells.iloc[header + 1 :]
    account.skip(header, "line", "above the header")
    filled = np.zeros(len(body), bool)
    for i in across.index:
        if not filled.all():
            filled |= ~holds(body[i], "")
    account.skip(int((~filled).sum()), "line", "without a value")
    body = _without_repeats_of(row.tolist(), body[filled], account)
    # Units and footnotes reach into the first column of values, and no further.
    words = np.ones(len(body), bool)
    for i in across.index[1:]:
        if words.any():
            words &= holds(body[i], "")
    words[words] = [kind_of(text) is Kind.TEXT for text in body[across.index[0]][words].tolist()]
    account.skip(int(words.sum()), "line", "of units or notes")
    body = body[~words]
    labels = [i for i in body.columns.difference(across.index) if not holds(body[i], "").all()]
    names = {i: row[i] or f"column {i + 1}" for i in labels}
    return Table(body, names, dict.fromkeys(labels, Kind.TEXT), account, across.rename(row.name))


def _long_table(cells: pd.DataFrame, rows: Cells, options: DataFile, account: Account) -> Table:
    lines = cells.index[: len(rows)].tolist()
    kinds = [[kind_of(text) for text in row] for row in rows]
    header = _header_by_keys(rows, options)
    first = 0 if header is None else header + 1
    usual = _usual_kinds(kinds[first:])
    if not usual:
        raise InputError("no row holds a number; check the file")
    start = first + _first_data_row(rows[first:], kinds[first:], usual)
    if header is None:
        typed = [i for i, kind in enumerate(usual) if kind in TYPED and rows[start][i]]
        header = _header_row(rows[:start], lines, typed)
    names = {i: f"column {i + 1}" for i in cells.columns}
    if header is not None:
        # A row with a number under the header is data with a fault, which must not pass unseen.
        described = sum(map(bool, rows[header])) == 2 and start - header > 3  # key and value pairs
        numbers = (i for i in range(header + 1, start) if Kind.NUMBER in kinds[i] and not described)
        start = next(numbers, start)
        # And one that holds no value yet, beside its labels, is a gap.
        while start - 1 > header and Kind.MISSING in kinds[start - 1] and Kind.DATE not in usual:
            start -= 1
        names |= {i: text for i, text in enumerate(rows[header]) if text}
        if start - 1 > header and TIME_NAME.fullmatch(rows[start - 1][0]):
            names[0] = rows[start - 1][0]
        account.skip(start - header - 1, "line", "between the header and the data")
    account.skip(start if header is None else header, "line", "above the table")
    body = cells.iloc[start:]
    notes = _notes_at_end(body, usual)
    account.skip(notes, "line", "of notes at the end")
    body = body.iloc[: len(body) - notes]
    if header is not None:
        with one_table(body):
            _check_width(rows[header], lines[header], body)
        body = _without_repeats_of(rows[header], body, account)
    for i in body.columns:  # a column may be blank for longer than the sample
        if usual[i] is Kind.MISSING:
            given = body[i][~holds(body[i], "")].iloc[:SAMPLE_ROWS]
            usual[i] = usual_kind(list(map(kind_of, given))) if len(given) else Kind.EMPTY
    kept = [
        i
        for i in body.columns
        if usual[i] is not Kind.EMPTY or (header is not None and rows[header][i])
    ]
    return Table(
        body,
        {i: names[i] for i in kept},
        {i: usual[i] for i in kept},
        account,
    )


def find_table(grid: Grid, options: DataFile) -> Table:
    cells, account, table = grid.cells, Account(), None
    sample = max(min(SAMPLE_ROWS, 20_000 // len(cells.columns)), 30)
    rows: Cells = [
        list(row)
        for row in zip(*(c.array[:sample].tolist() for _, c in cells.items()), strict=True)
    ]
    for index, row in enumerate(rows[:-1]):
        if (across := times_across(row, rows[index + 1 : index + 6], options)) is not None:
            table = _wide_table(cells, index, across, account)
        if table or sum(kind_of(text) in TYPED for text in row) > 1:
            break
    table = table or _long_table(cells, rows, options, account)
    if len(lines := table.body.index):
        inside = np.diff(cells.index.searchsorted([lines[0], lines[-1]]))[0]
        account.skip(lines[-1] - lines[0] - inside, "empty line")
    table.delimiter, table.settled, table.day_shift = grid.delimiter, grid.settled, grid.day_shift
    return table
