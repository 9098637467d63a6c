"""Finding the table in a grid: past titles, extra header rows and footers."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from armabench.core.errors import InputError, count
from armabench.data.files.kinds import EXTRA_CELLS, Kind, LineError, kind_of

SAMPLE_ROWS, LONGEST_FOOTER = 200, 30
TIME_NAME = re.compile(
    r"(?i)(.*[ _])?(date|datetime|time|timestamp|period|year|month|quarter|week|day|datum|jahr|"
    r"monat|fecha|data|ds|t|step|index)"
)
TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt|average|mean|count|rows|records)\b.*")
TYPED = (Kind.NUMBER, Kind.DATE)


@dataclass(frozen=True)
class Table:
    body: pd.DataFrame  # columns are numbered; the index is the line
    names: dict[int, str]
    kinds: dict[int, Kind]
    dates_across: pd.Series | None = None  # the header's dates, by column
    notes: tuple[str, ...] = ()


def _usual_kind(kinds: list[Kind]) -> Kind:
    telling: list[Kind] = [kind for kind in kinds if kind not in (Kind.EMPTY, Kind.MISSING)]
    if not telling:
        return Kind.MISSING
    return max((Kind.DATE, Kind.NUMBER, Kind.TEXT), key=telling.count)


def _dates_across(row: list[str]) -> list[int]:
    """The columns of a header's run of dates, if it ends in one."""
    filled = [i for i, text in enumerate(row) if text]
    run: list[int] = []
    for i in reversed(filled):
        if kind_of(row[i]) is not Kind.DATE and not re.fullmatch(r"[12]\d{3}(\d\d){0,2}", row[i]):
            if run or not TOTAL.fullmatch(row[i]):
                break
        else:
            run.insert(0, i)
    labels = [row[i] for i in filled if i < min(run, default=0)]
    if len(run) < 3 or any(kind_of(label) in TYPED for label in labels):
        return []
    if all(row[i].isdigit() for i in run):  # years, unless they are merely large values
        steps = np.diff([int(row[i]) for i in run])
        return run if abs(np.sign(steps).sum()) == len(steps) else []
    return run


def _first_data_row(kinds: list[list[Kind]], usual: list[Kind]) -> int:
    keys = [i for i, kind in enumerate(usual) if kind is Kind.DATE][:1]
    keys = keys or [i for i, kind in enumerate(usual) if kind is Kind.NUMBER]
    for index, row in enumerate(kinds):
        if any(row[i] is Kind.TEXT for i in keys) or not any(row[i] is usual[i] for i in keys):
            continue
        lonely = sum(kind in TYPED for kind in row) < min(sum(kind in TYPED for kind in usual), 2)
        header_follows = any(
            later.count(Kind.TEXT) > 1 and not any(kind in TYPED for kind in later)
            for later in kinds[index + 1 : index + 6]
        )
        if not (lonely and header_follows):  # else it is a title's date
            return index
    raise InputError("no row holds a number; check the file, or set sheet")


def _header_row(rows: list[list[str]], lines: list[int], typed: list[int]) -> int | None:
    """Of the rows above the data, the one that names its columns."""
    named = typed[1:] or typed  # an index column often has no name
    full = [i for i, row in enumerate(rows) if all(row[column] for column in named)]
    full = [i for i in full if any(kind_of(text) is Kind.TEXT for text in rows[i])]
    for i in reversed(full):
        if any(TIME_NAME.fullmatch(text) or text.lower() == "value" for text in rows[i]):
            return i
    while len(full) > 1 and lines[full[-2]] + 1 == lines[full[-1]]:
        full.pop()  # a second header row holds units or tickers
    return full[-1] if full else None


def _footer_length(body: pd.DataFrame, usual: list[Kind]) -> int:
    typed = [i for i, kind in enumerate(usual) if kind in TYPED]
    for length, row in enumerate(reversed(body.tail(LONGEST_FOOTER).to_numpy().tolist())):
        kinds, first = [kind_of(text) for text in row], next(text for text in row if text)
        dates = [kinds[i] for i in typed if usual[i] is Kind.DATE]
        if Kind.DATE in dates:
            return length
        undated_sum = dates == [Kind.EMPTY] and Kind.TEXT not in usual
        prose = not any(kinds[i] is usual[i] for i in typed) and kind_of(first) is Kind.TEXT
        prose = prose and (len(typed) > 1 or bool(re.search(r"[^\W\d]{3}.*[ :]|^#", first)))
        if not (TOTAL.fullmatch(first) or undated_sum or prose):
            return length
    return 0


def find_table(cells: pd.DataFrame) -> Table:
    rows, lines = cells.head(SAMPLE_ROWS).to_numpy().tolist(), cells.index[:SAMPLE_ROWS].tolist()
    for index, row in enumerate(rows[:-1]):
        if columns := _dates_across(row):
            return _wide_table(cells, index, columns)
        if sum(kind_of(text) in TYPED for text in row) > 1:
            break
    kinds = [[kind_of(text) for text in row] for row in rows]
    rich = [row for row in kinds if any(kind in TYPED for kind in row)]
    usual = [_usual_kind(list(column)) for column in zip(*rich, strict=True)]
    for i, column in enumerate(zip(*rich, strict=True)):
        if usual[i] is Kind.DATE and 2 * column.count(Kind.DATE) < len(rich):
            usual[i] = Kind.MISSING  # a stray date in a title
    start = _first_data_row(kinds, usual)
    typed = [
        i for i, kind in enumerate(usual) if kind in TYPED and kinds[start][i] is not Kind.EMPTY
    ]
    header = _header_row(rows[:start], lines, typed)
    names = {i: f"column {i + 1}" for i in cells.columns}
    if header is not None:
        # A row with a number under the header is data with a fault, which must not pass unseen.
        start = next(
            i for i in range(header + 1, start + 1) if i == start or Kind.NUMBER in kinds[i]
        )
        names |= {i: text for i, text in enumerate(rows[header]) if text}
        if TIME_NAME.fullmatch(rows[start - 1][0]):
            names[0] = rows[start - 1][0]
    body = cells.iloc[start:]
    footer = _footer_length(body, usual)
    body = body.iloc[: len(body) - footer]
    if header is not None:
        body = _without_repeats_of(rows[header], body)
    kept = [i for i in body.columns if usual[i] is not Kind.MISSING or (body[i] != "").any()]
    notes = (f"passed over a footer of {count(footer, 'line')}",) if footer else ()
    return Table(body, {i: names[i] for i in kept}, {i: usual[i] for i in kept}, notes=notes)


def _without_repeats_of(header: list[str], body: pd.DataFrame) -> pd.DataFrame:
    last = max(i for i, text in enumerate(header) if text)
    for column in body.columns[last + 1 :]:
        if (extra := body[column] != "").any():
            raise LineError(extra.idxmax(), EXTRA_CELLS)
    repeated = body[last] == header[last]  # files pasted one under another
    return body[~repeated] if repeated.any() else body


def _wide_table(cells: pd.DataFrame, header: int, dated: list[int]) -> Table:
    row, body = cells.iloc[header], cells.iloc[header + 1 :]
    body = body[(body[dated] != "").any(axis=1)]  # footers, and rows with no data
    labels = [i for i in range(dated[0]) if (body[i] != "").any()]
    dates = row[dated].astype("str")
    names = {i: row[i] or f"column {i + 1}" for i in labels}
    return Table(body, names, dict.fromkeys(labels, Kind.TEXT), dates_across=dates)
