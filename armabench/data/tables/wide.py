"""Recognising a header under which each row is a series."""

import re

import numpy as np
import pandas as pd

from armabench.data.real.sources import DataFile
from armabench.data.tables.kinds import TEXT, Kind, kind_of
from armabench.data.tables.table import ID_NAME, TIME_NAME

FEWEST_DATES, FEWEST_NUMBERED = 3, 6
_NUMBERED = re.compile(r"(\D{0,8})(\d{1,7})")


def _longest_run(columns: list[int], header: list[str]) -> list[int]:
    """Return the longest run of columns that follow each other, with nothing but unnamed ones
    between.
    """
    runs: list[list[int]] = []
    for i in columns:
        if not runs or any(header[runs[-1][-1] + 1 : i]):
            runs.append([])
        runs[-1].append(i)
    return max(runs, key=len, default=[])


def _dates(header: list[str]) -> list[int]:
    dated = [
        i
        for i, text in enumerate(header)
        if re.fullmatch(r"[12]\d{3}(\d\d){0,2}", text) or kind_of(text) is Kind.DATE
    ]
    run = _longest_run(dated, header)
    others = (
        [text for i, text in enumerate(header) if i not in set(run)]
        if len(run) < 50
        else header[: run[0]]
    )
    if len(run) < FEWEST_DATES or any(kind_of(text) in (Kind.NUMBER, Kind.DATE) for text in others):
        return []
    if all(header[i].isdigit() for i in run):  # years, unless they are merely large values
        steps = np.diff([int(header[i]) for i in run])
        return run if abs(np.sign(steps).sum()) == len(steps) else []
    return run


def _numbered(header: list[str], rows: list[list[str]], ids: list[str]) -> list[int]:
    """Find columns such as V2, V3 or d_1, d_2, beside undated labels that name the rows."""
    found = {i: match for i, text in enumerate(header) if (match := _NUMBERED.fullmatch(text))}
    numeric = [i for i in found if all(kind_of(row[i]) is not Kind.TEXT for row in rows[:3])]
    run = _longest_run([i for i in numeric if header[i] not in ids], header)
    if len(run) < FEWEST_NUMBERED or len({found[i][1] for i in run}) > 1:
        return []
    labels = [[kind_of(row[i]) for row in rows] for i in range(run[0])]
    named = bool(ids) or any(set(kinds) == {Kind.TEXT} for kinds in labels)
    named = named or any(map(ID_NAME.fullmatch, header[: run[0]]))
    timed = any(Kind.DATE in kinds for kinds in labels) or any(
        map(TIME_NAME.fullmatch, header[: run[0]])
    )
    in_order = (np.diff([int(found[i][2]) for i in run]) == 1).all()
    return run if named and in_order and not timed else []


def times_across(header: list[str], rows: list[list[str]], options: DataFile) -> pd.Series | None:
    """Return the dates or step numbers by column. `rows` are the first few under the header."""
    if options.time or options.value:  # they name columns, so the columns are not times
        return None
    if run := _dates(header):
        under = [kind_of(row[i]) for row in rows for i in range(run[0])]
        if not under or 2 * under.count(Kind.DATE) < len(rows) or not header[run[0]].isdigit():
            return pd.Series([header[i] for i in run], run, dtype=TEXT)
    elif rows and (run := _numbered(header, rows, options.id or [])):
        numbers_ids = header[0][:-1] + "2" == header[run[0]]  # V1 holds the names, and V2 step 1
        first = 1 if numbers_ids else int(re.sub(r"\D", "", header[run[0]]))
        return pd.Series(np.arange(len(run)) + first, run)
    return None
