"""Signs that a guessed layout is a misread. Each asks, with keys that work on that file."""

import contextlib
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from armabench.core.errors import InputError, listing
from armabench.data.calendars.calendar import months_of
from armabench.data.real.sources import DataFile
from armabench.data.tables.codes import combine
from armabench.data.tables.dates import Times
from armabench.data.tables.kinds import Kind, LineError, kind_of
from armabench.data.tables.spelling import MONTHS
from armabench.data.tables.table import ID_NAME, SAMPLE_ROWS, Table
from armabench.data.tables.time_columns import part_in_words

NEARBY_LINES = 10
PARTS_OF_YEAR = (("quarter", 4), ("month", 12))
# A year beside another number, three short numbers, a time of day, or a month beside a number.
_TIME = re.compile(
    r"(?<!\d)(19|20)\d\d\D{1,8}\d\d?(?!\d)|(?<!\d)\d\d?\D{1,8}(19|20)\d\d(?!\d)|(19|20)\d{6}\D\d\d"
    r"|(?<!\d)\d\d?\D\d\d?\D\d\d(?!\d)|\d:\d\d|(19|20)\d\d\D{1,4}(19|20)\d\d"
    rf"|\b({'|'.join(MONTHS)})\W{{0,2}}\d|\d\W{{0,2}}({'|'.join(MONTHS)})\b",
    re.IGNORECASE,
)


def doubt_undated(table: Table, unused: list[int]) -> None:
    """Ask whether a table was meant to have no dates, as its rows are then taken in their order and
    have no season.
    """
    for i in unused:
        texts = table.sample(i) if table.kinds[i] is Kind.TEXT else []
        timelike = sum(bool(_TIME.search(text)) for text in texts) > 0.8 * len(texts)
        if len(set(texts)) > 2 and (timelike or part_in_words(texts)):
            name = table.names[i]
            raise LineError(
                table.body.index[0],
                f'{name} looks like times, but "{texts[0][:60]}" is not a whole date in a known '
                f"spelling. Write one date in each cell, as 2022-01-03; or, if a strptime format "
                f'fits, set time to {name} and date_format to that; or set time to "" to take the '
                "rows in their order",
            )


def doubt_fiscal_year(table: Table, columns: list[int], times: Times) -> None:
    """Ask about rows that step back from December to January under one year's name, as a fiscal
    year's do.
    """
    if len(columns) != 2 or not times.dated or table.kinds[columns[0]] is Kind.DATE:
        return
    steps = np.diff(months_of(times.distinct[times.codes[:SAMPLE_ROWS]]))
    size = np.median(steps) if len(steps) else 0
    if size in (1, 3) and (back := steps == size - 12).any() and (steps == size + 12).any():
        year = table.names[columns[0]]
        raise LineError(
            table.body.index[back.argmax() + 1],
            f"the months start again within one {year}, as in a fiscal year, so these rows would "
            f"be put out of order. Write the calendar year under {year}",
        )


def _part_of_year(table: Table, column: int, *, yearly: bool) -> str | None:
    """Say what the labels look like, if they could be the months or quarters of a year."""
    labels = [str(label) for label in table.codes(column)[1].iloc[:60]]
    numbered = {
        part
        for part, last in PARTS_OF_YEAR
        if {x.lstrip("0") for x in labels} == set(map(str, range(1, last + 1)))
    }
    if numbered and yearly and not ID_NAME.fullmatch(table.names[column]):
        return numbered.pop()
    return part_in_words(labels) if len(labels) > 3 else None


def doubt_ids(
    table: Table,
    roles: dict[str, list[int]],
    unused: list[int],
    times: Times | None,
    options: DataFile,
) -> None:
    """Check guessed ids: they should be no part of the date, and have no rival."""
    ids, yearly = roles["id"], times is not None and times.formats == ("%Y",)
    for i in ids if yearly or times is None or not times.dated else ():
        if part := _part_of_year(table, i, yearly=yearly):
            name, all_ids = table.names[i], listing(table.names[k] for k in ids)
            year = table.names[roles["time"][0]] if yearly else ""
            cure = (
                f"set time to both {year} and {name}" if yearly else "add a column of whole dates"
            )
            raise InputError(
                f"{name} looks like {part}s, which would each become a series. If that is meant, "
                f"set id to {all_ids}; if not, {cure}"
            )
    if not (ids and times and options.repeats):
        return
    rows = combine([times.ranks(), *(table.codes(i)[0] for i in ids)])
    rivals = [
        i
        for i in unused
        if table.kinds[i] is Kind.TEXT
        and not table.has_blank(i)
        and len(table.codes(i)[1]) ** 2 <= len(rows)
        and combine([rows, table.codes(i)[0]]).max() > rows.max()
    ]
    if rivals:
        names = listing(table.names[i] for i in sorted([*ids, *rivals]))
        raise InputError(
            f"the rows could be split into series by any of {names}. Set id to one or more of "
            'them, or to "" for a single series'
        )


@contextlib.contextmanager
def one_table(body: pd.DataFrame) -> Iterator[None]:
    """Blame a second header for a faulty line that lies beside it, since no key would mend that."""
    try:
        yield
    except LineError as error:
        near = body.loc[error.line - NEARBY_LINES : error.line + NEARBY_LINES].fillna("")
        kinds = [[kind_of(str(cell)) for cell in row] for row in near.to_numpy().tolist()]
        rows = dict(zip(near.index, kinds, strict=True))
        for line, row in rows.items():
            above, below = rows.get(line - 1, []), rows.get(line + 1, [])
            names_only = set(row) <= {Kind.TEXT, Kind.EMPTY} and not {Kind.NUMBER, Kind.DATE} & {
                *above
            }
            header = row.count(Kind.TEXT) > 1 and Kind.NUMBER in below
            title = not below and Kind.NUMBER in rows.get(
                line + 2, []
            )  # its header was passed over
            if names_only and (header or title):
                raise LineError(
                    line,
                    "another table seems to start here. If the file holds several tables, save "
                    "each as a file of its own; if not, correct or remove this line",
                ) from None
        raise
