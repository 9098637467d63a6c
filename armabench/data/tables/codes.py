"""Numbering the distinct cells of a column, quickly for the two shapes that large files have."""

import numpy as np
import pandas as pd

from armabench.core.series import Mask, Positions

GLANCE = 1000


def _mask(compared: object) -> Mask:
    return np.asarray(compared, dtype=bool)


def encode(column: pd.Series) -> tuple[Positions, pd.Series]:
    """Return each row's number, and the distinct cells in their order of appearance."""
    cells, head = column.array, column.array[:GLANCE]
    if len(cells) > GLANCE and isinstance(column.dtype, pd.StringDtype):
        if 10 * np.count_nonzero(_mask(head[1:] != head[:-1])) < GLANCE:  # runs of ids
            starts = np.flatnonzero(np.append(True, _mask(cells[1:] != cells[:-1])))
            codes, distinct = pd.factorize(cells.take(starts))
            return np.repeat(codes, np.diff(starts, append=len(cells))), pd.Series(distinct)
        if (head[1:] > head[:-1]).all() and (cells[1:] > cells[:-1]).all():
            return np.arange(len(cells)), pd.Series(cells)  # rising dates, which never repeat
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    return codes, pd.Series(distinct.array)


def combine(codes: list[Positions]) -> Positions:
    """Return one number for each combination, in order of appearance."""
    joined = codes[0]
    for more in codes[1:]:
        joined = pd.factorize(joined * (int(more.max()) + 1) + more)[0]
    return joined


def first_rows(codes: Positions) -> Positions:
    """Return where each code first appears, for codes that are numbered in that order."""
    highest = np.maximum.accumulate(codes)
    return np.flatnonzero(np.append(True, highest[1:] > highest[:-1]))
